#include "base/error.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/quantity.h"
#include "cli/runs.h"
#include "report/analysis/query/stage_tree.h"
#include "report/format/comparison.h"
#include "report/format/html/comparison.h"

static const Option OPTIONS[] = {
    {"config", 0, OPTION_FILE, "YAML", "Use these stage rules for every side", nullptr},
    {},
};

typedef struct {
    Side *side;
    ComparisonPage *page; /* Null for other formats */
} Reading;

static void add_run(const Profile *profile, void *data)
{
    Reading *reading = data;
    if (reading->page != nullptr && reading->side->runs->len == 0) {
        g_autoptr(GArray) tree = stage_tree(profile);
        comparison_page_add(reading->page, reading->side->name, profile, tree);
    }
    side_add_run(reading->side, profile);
}

static bool output_page(const char *path, ComparisonPage *page, const Document *document,
                        GError **error)
{
    Output output;
    if (!output_open(&output, path, error))
        return false;
    comparison_page_write(page, document, output.stream);
    return output_close(&output, error);
}

/* A label cannot be mended once it is recorded, so a bad one costs only its own figure. */
static void read_price(Side *side)
{
    g_autoptr(GError) error = nullptr;
    if (side->price_label != nullptr &&
        !parse_price(side->price_label, &side->price_per_hour, &error))
        complain("%s: no cost per build, because its price_per_hour %s", side->name,
                 error->message);
}

static bool compare(const Options *options, GError **error)
{
    const char *config_path = option_text(options, "config");
    if (options->file_count < 2)
        return fail(error, "compare needs two or more sides, each a recording or a folder of runs");
    g_autoptr(Config) config = config_path != nullptr ? config_load(config_path, error) : nullptr;
    if (config_path != nullptr && config == nullptr)
        return false;
    g_autoptr(GPtrArray) sides = g_ptr_array_new_with_free_func((GDestroyNotify)side_free);
    g_autoptr(ComparisonPage) page =
        g_str_equal(options->format, "html") ? comparison_page_new(options->file_count) : nullptr;
    for (size_t i = 0; i < options->file_count; i++) {
        Side *side = side_new(options->files[i]);
        g_ptr_array_add(sides, side);
        RunReader reader = {config, page != nullptr ? ANALYSE_PROFILE : ANALYSE_FIGURES, add_run,
                            &(Reading){side, page}, .drops_processes = page == nullptr};
        if (!runs_visit(options->files[i], &reader, error))
            return false;
        read_price(side);
    }
    g_auto(ComparisonAnswer) answer = comparison_answer(sides);
    if (page != nullptr)
        return output_page(options->output, page, answer.document, error);
    return output_answer(options, answer.document, answer.json, error);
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
