/* buildstat headers: what each header costs, and where a precompiled one would pay. */
#include "report/format/headers.h"

#include "cli/analysis.h"
#include "cli/output.h"
#include "cli/recordings.h"
#include "recording/read/load.h"
#include "report/analysis/predict/remedies.h"
#include "report/format/html/page.h"

enum { DEFAULT_TOP = 15, CHAINED_HEADERS = 100 };
/* Some rebuilds make nearly everything, and are the better for being newer. */
constexpr double FULLER_FACTOR = 1.5;

static const Option OPTIONS[] = {
    {"top", 0, OPTION_TEXT, "N", "Show N headers", nullptr},
    {"all", 0, OPTION_FLAG, nullptr, "Show every header and target", nullptr},
    {},
};

typedef struct {
    const ParseTimes *times;
    HeaderCosts *costs;
} CostsTask;

static void find_costs(void *data)
{
    CostsTask *task = data;
    task->costs = header_costs_find(task->times, CHAINED_HEADERS);
}

static bool write_report(const Options *options, const HeaderReport *report,
                         const ParseTimes *times, GError **error)
{
    bool is_page = g_str_equal(options->format, "html");
    if (!is_page && !g_str_equal(options->format, "json")) {
        g_autoptr(Document) document = headers_as_document(report);
        return output_answer(options, document, nullptr, error);
    }
    Output output;
    if (!output_open(&output, options->output, error))
        return false;
    if (is_page)
        headers_page_write(report, times, output.stream);
    else
        headers_write_json(report, output.stream);
    return output_close(&output, error);
}

/* A rebuild shows only a part of what a header costs. So this gives the latest full build here, if
 * the latest recording is a much smaller one. Otherwise null. */
static char *find_fuller_build(void)
{
    g_autoptr(GPtrArray) paths = recordings_list(".");
    g_autoptr(Recording) latest =
        paths->len > 0 ? recording_open_header(paths->pdata[0], nullptr) : nullptr;
    if (latest == nullptr || latest->run.outputs == UNKNOWN ||
        (latest->run.outputs > 0 && !recording_is_incremental(latest)))
        return nullptr;
    for (guint i = 1; i < paths->len; i++) {
        g_autoptr(Recording) older = recording_open_header(paths->pdata[i], nullptr);
        if (older != nullptr && recording_is_full_build(older) &&
            (double)older->run.outputs > FULLER_FACTOR * (double)latest->run.outputs)
            return g_strdup(paths->pdata[i]);
    }
    return nullptr;
}

static bool headers(const Options *options, GError **error)
{
    uint32_t top = 0;
    if (!option_count(options, "top", &top, error))
        return false;
    g_autofree char *fuller = options->files[0] == nullptr ? find_fuller_build() : nullptr;
    g_autoptr(Analysis) analysis =
        analysis_open(fuller ?: options->files[0], nullptr, ANALYSE_PROFILE, error);
    if (analysis == nullptr)
        return false;
    const Profile *profile = &analysis->profile;
    g_autoptr(Units) units = units_find(profile->invocations);
    g_autoptr(ParseTimes) times = parse_times_estimate(units);
    CostsTask task = {.times = times};
    g_autoptr(SideTask) costing = side_task_start(find_costs, &task);
    g_autoptr(Precompilations) precompilations = precompilations_find(times, profile);
    side_task_wait(costing);
    g_autoptr(HeaderCosts) costs = task.costs;
    bool shows_all = option_flag(options, "all");
    size_t default_top = shows_all ? SIZE_MAX : DEFAULT_TOP;
    HeaderReport report = {
        profile, units, costs, precompilations, .top = top ?: default_top, .shows_all = shows_all};
    report.is_before_latest = fuller != nullptr;
    Prediction prediction;
    if (precompilations->suggested_count > 0 && has_time_to_gain(profile)) {
        g_autoptr(Model) model = model_new(profile);
        prediction = model_estimate(model, (Machine){.changes = precompilations->changes});
        report.precompiled = &prediction;
    }
    return write_report(options, &report, times, error);
}

const Subcommand HEADERS_COMMAND = {
    .name = "headers",
    .purpose = "What each header costs, and what to precompile",
    .operands = "[FILE]",
    .summary = "Shows what each C or C++ header costs to include and to touch, and how it\n"
               "arrives. For each target that a precompiled header would speed up, it gives\n"
               "the gain and the lines to add.",
    .examples = "  buildstat headers\n"
                "  buildstat headers build.buildstat --top 40\n"
                "  buildstat headers -o headers.html",
    .options = OPTIONS,
    .formats = page_formats,
    .max_files = 1,
    .run = headers,
};
