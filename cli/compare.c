#include "base/error.h"
#include "cli/analysis.h"
#include "cli/config.h"
#include "cli/output.h"
#include "cli/quantity.h"
#include "cli/runs.h"
#include "report/format/comparison.h"
#include "report/format/html/page.h"
#include "report/format/warnings.h"

static const Option OPTIONS[] = {
    {"config", 0, OPTION_FILE, "YAML", "Use these stage rules for every side", nullptr},
    {},
};

/* Holds one run in memory at a time. */
static bool add_runs(RunSet *set, const char *path, const StageRules *rules, GError **error)
{
    g_autoptr(GPtrArray) runs = runs_list(path, error);
    for (guint i = 0; runs != nullptr && i < runs->len; i++) {
        g_autoptr(Analysis) run = analysis_open(runs->pdata[i], rules, ANALYSE_FIGURES, error);
        if (run == nullptr)
            return false;
        recording_drop_processes(run->recording); /* to make room for what the set keeps */
        run_set_add(set, &run->profile);
    }
    return runs != nullptr;
}

/* Which runs to draw is known only once all are read, so those are read again. */
static bool write_page(const GPtrArray *sets, const Document *document, const StageRules *rules,
                       FILE *stream, GError **error)
{
    comparison_page_start(document, stream);
    for (guint i = 0; i < MIN(sets->len, MOST_TIMELINES); i++) {
        const RunSet *set = sets->pdata[i];
        g_autoptr(Analysis) run = analysis_open(set->median->path, rules, ANALYSE_PROFILE, error);
        if (run == nullptr)
            return false;
        comparison_page_add(sets, i, &run->profile, stream);
    }
    comparison_page_end(stream);
    return true;
}

static bool output_comparisons(const Options *options, GPtrArray *sets, const StageRules *rules,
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
    if (!g_str_equal(options->format, "html"))
        return output_answer(options, document, json, error);
    Output output;
    if (!output_open(&output, options->output, error))
        return false;
    if (write_page(sets, document, rules, output.stream, error))
        return output_close(&output, error);
    output_abandon(&output);
    return false;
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
    g_autoptr(Config) config = config_load(option_text(options, "config"), error);
    if (config == nullptr)
        return false;
    const StageRules *rules = config_rules(config);
    g_autoptr(GPtrArray) sets = g_ptr_array_new_with_free_func((GDestroyNotify)run_set_free);
    for (size_t i = 0; i < options->file_count; i++) {
        RunSet *set = run_set_new(options->files[i]);
        g_ptr_array_add(sets, set);
        if (!add_runs(set, options->files[i], rules, error))
            return false;
        read_price(set);
    }
    return output_comparisons(options, sets, rules, error);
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
