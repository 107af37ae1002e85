#include "base/error.h"
#include "cli/analysis.h"
#include "cli/config.h"
#include "cli/output.h"
#include "cli/quantity.h"
#include "report/analysis/query/rollup.h"
#include "report/format/comparison.h"
#include "report/format/html/page.h"
#include "report/format/warnings.h"

static const Option OPTIONS[] = {
    {"config", 0, OPTION_FILE, "YAML", "Use these stage rules for every side", nullptr},
    {},
};

/* Holds one run in memory at a time. `page` is null for other formats. */
static bool add_runs(RunSet *set, ComparisonPage *page, const char *path, const StageRules *rules,
                     GError **error)
{
    AnalysisLevel level = page != nullptr ? ANALYSE_PROFILE : ANALYSE_FIGURES;
    g_autoptr(GPtrArray) runs = runs_list(path, error);
    for (guint i = 0; runs != nullptr && i < runs->len; i++) {
        g_autoptr(Analysis) run = analysis_open(runs->pdata[i], rules, level, error);
        if (run == nullptr)
            return false;
        if (page == nullptr) {
            recording_drop_processes(run->recording); /* to make room for what the set keeps */
        } else if (i == 0) {
            g_autoptr(GArray) tree = stage_tree(&run->profile);
            comparison_page_add(page, set->name, &run->profile, tree);
        }
        run_set_add(set, &run->profile);
    }
    return runs != nullptr;
}

static bool output_comparisons(const Options *options, GPtrArray *sets, ComparisonPage *page,
                               GError **error)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < sets->len; i++)
        warn_about_run_set(warnings, sets->pdata[i]);
    g_autoptr(GPtrArray) comparisons = comparisons_build(sets);
    for (guint i = 0; i < comparisons->len; i++)
        warn_about_comparison(warnings, comparisons->pdata[i]);
    g_autoptr(Document) document = comparisons->len == 1
                                       ? comparison_document(comparisons->pdata[0], warnings)
                                       : ranking_document(comparisons, warnings);
    g_autoptr(json_object) json = comparisons_json(comparisons, warnings);
    if (page == nullptr)
        return output_answer(options, document, json, error);
    Output output;
    if (!output_open(&output, options->output, error))
        return false;
    comparison_page_write(page, document, output.stream);
    return output_close(&output, error);
}

/* A label cannot be mended once it is recorded, so a bad one costs only its own figure. */
static void read_price(RunSet *set)
{
    g_autoptr(GError) error = nullptr;
    if (set->price_label != nullptr && !parse_price(set->price_label, &set->price_per_hour, &error))
        complain("%s: no cost per build, because its price_per_hour %s", set->name, error->message);
    set->currency = price_currency(set->price_label ?: "");
}

static bool compare(const Options *options, GError **error)
{
    if (options->file_count < 2)
        return fail(error, "compare needs two or more sides, each a recording or a folder of runs");
    const char *config_path = option_text(options, "config");
    g_autoptr(Config) config = config_load(config_path, error);
    if (config == nullptr)
        return false;
    const StageRules *rules = config_path != nullptr ? &config->rules : nullptr;
    g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func((GDestroyNotify)run_set_free);
    g_autoptr(ComparisonPage) page =
        g_str_equal(options->format, "html") ? comparison_page_new(options->file_count) : nullptr;
    for (size_t i = 0; i < options->file_count; i++) {
        RunSet *set = run_set_new(options->files[i]);
        g_ptr_array_add(sets, set);
        if (!add_runs(set, page, options->files[i], rules, error))
            return false;
        read_price(set);
    }
    return output_comparisons(options, sets, page, error);
}

const Subcommand COMPARE_COMMAND = {
    .name = "compare",
    .purpose = "Why one run or host is slower than another",
    .operands = "A B...",
    .summary = "Explains why one build took longer than another, or ranks three or more.\n"
               "Each side is a recording, or a folder of repeated runs.",
    .examples = "  buildstat compare laptop.buildstat server.buildstat\n"
                "  buildstat compare before/ after/ --format markdown\n"
                "  buildstat compare hosts/*.buildstat",
    .options = OPTIONS,
    .formats = page_formats,
    .max_files = SIZE_MAX,
    .run = compare,
};
