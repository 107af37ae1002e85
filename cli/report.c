#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/recordings.h"
#include "recording/read/load.h"
#include "report/format/command_line.h"
#include "report/format/formats.h"
#include "report/format/stage_name.h"

static const char EXAMPLES[] =
    "Examples:\n"
    "  buildstat report --all                      every stage of the latest build here\n"
    "  buildstat report --stage stage2/gcc         what is inside one stage\n"
    "  buildstat report --sort memory --top 20     what needed the most memory\n"
    "  buildstat report --phase link --helpers     the links, split into ld, lto1 and so on\n"
    "  buildstat report -o build.html              a page to explore in a browser";

typedef struct {
    char *config;
    char *stage;
    char *phases;
    char *sort;
    char *depth;
    char *top;
    char *rows;
    gboolean all;
    gboolean helpers;
} Request;

static void request_clear(Request *request)
{
    g_free(request->config);
    g_free(request->stage);
    g_free(request->phases);
    g_free(request->sort);
    g_free(request->depth);
    g_free(request->top);
    g_free(request->rows);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static bool parse_request(Request *request, Options *options, int argc, char **argv, GError **error)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME, flag = G_OPTION_ARG_NONE;
    const GOptionEntry entries[] = {
        {"stage", 0, 0, text, &request->stage, "Only this stage and those inside it", "PATH"},
        {"phase", 0, 0, text, &request->phases, "Only these phases, such as compile,link", "LIST"},
        {"depth", 0, 0, text, &request->depth, "Sum the stages by their first N names", "N"},
        {"sort", 0, 0, text, &request->sort, "Order by cpu, memory, read, start, ...", "METRIC"},
        {"top", 0, 0, text, &request->top, "Show N stages and N invocations", "N"},
        {"all", 0, 0, flag, &request->all, "Show every stage and finding", nullptr},
        {"helpers", 0, 0, flag, &request->helpers, "Split invocations into cc1, as, ld, ...",
         nullptr},
        {"rows", 0, 0, text, &request->rows, "For csv: invocations (the default) or stages",
         "WHAT"},
        {"config", 0, 0, text, &request->config, "Use this file's stage rules", "FILE"},
        {},
    };
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, nullptr, true);
    for (const Format *format = FORMATS; format->name != nullptr; format++)
        g_ptr_array_add(names, (char *)format->name);
    Synopsis synopsis = {
        .name = "buildstat report",
        .operands = "[FILE...]",
        .summary = "Shows a recorded build. FILE defaults to the latest recording made here.\n"
                   "Several FILEs are shown as the steps of one build.",
        .examples = EXAMPLES,
        .formats = (const char *const *)names->pdata,
        .max_files = SIZE_MAX,
    };
    return options_parse(options, &synopsis, entries, argc, argv, error);
}

static bool parse_count(const char *option, const char *text, uint32_t *count, GError **error)
{
    guint64 value = 0;
    if (text != nullptr && !g_ascii_string_to_unsigned(text, 10, 1, INT32_MAX, &value, nullptr))
        return fail(error, "%s takes a whole number from 1 up, not '%s'", option, text);
    *count = (uint32_t)value;
    return true;
}

/* "cpu" for cpu_s, "memory" for peak_memory_bytes. */
static char *short_key(Measure measure)
{
    const char *key = measure == MEASURE_MEMORY ? "memory_bytes" : measure_key(measure);
    bool has_unit = measure_unit(measure) != UNIT_COUNT;
    return has_unit ? g_strndup(key, (size_t)(strrchr(key, '_') - key)) : g_strdup(key);
}

/* A metric may also be called by its key in JSON or by its heading. */
static bool parse_sort(const char *text, Measure *sort, GError **error)
{
    g_autofree char *word = g_strdelimit(g_strdup(text), "- ", '_');
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, true);
    for (*sort = MEASURE_WEIGHTED; *sort < MEASURE_COUNT; (*sort)++) {
        g_autofree char *heading = g_strdelimit(g_strdup(measure_heading(*sort)), " ", '_');
        if (strcmp(word, measure_key(*sort)) == 0 || strcmp(word, heading) == 0)
            return true;
        g_ptr_array_add(names, short_key(*sort));
    }
    int index = options_choose("--sort", word, (const char *const *)names->pdata, error);
    *sort = MEASURE_WEIGHTED + index;
    return index >= 0;
}

static bool parse_phases(const char *text, unsigned *phases, GError **error)
{
    const char *names[PHASE_COUNT + 1] = {nullptr};
    memcpy(names, PHASE_NAMES, sizeof PHASE_NAMES);
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word != nullptr; word++) {
        int phase = options_choose("--phase", g_strstrip(*word), names, error);
        if (phase < 0)
            return false;
        *phases |= 1U << phase;
    }
    return true;
}

static bool parse_selection(const Request *request, Selection *selection, GError **error)
{
    static const char *const ROWS[] = {"invocations", "stages", nullptr};
    int rows = options_choose("--rows", request->rows ?: ROWS[0], ROWS, error);
    *selection =
        (Selection){.all = request->all, .helpers = request->helpers, .stage_rows = rows > 0};
    return rows >= 0 && parse_count("--depth", request->depth, &selection->depth, error) &&
           parse_count("--top", request->top, &selection->limit, error) &&
           (request->sort == nullptr || parse_sort(request->sort, &selection->sort, error)) &&
           (request->phases == nullptr || parse_phases(request->phases, &selection->phases, error));
}

/* For a build that is running: the header of the latest success of the same command, or null. */
static Recording *previous_run_of(const Recording *recording)
{
    if (!recording->running)
        return nullptr;
    g_autofree char *command = command_line(recording, recording->run.command, SIZE_MAX);
    g_autoptr(GPtrArray) paths = recordings_list(recording->run.directory);
    for (size_t i = 0; i < paths->len; i++) {
        g_autoptr(Recording) other = recording_open_header(paths->pdata[i], nullptr);
        if (other == nullptr || other->run.wait_status != 0)
            continue;
        g_autofree char *other_command = command_line(other, other->run.command, SIZE_MAX);
        if (strcmp(command, other_command) == 0)
            return g_steal_pointer(&other);
    }
    return nullptr;
}

static bool write_report(const Report *report, const Format *format, const Options *options,
                         GError **error)
{
    g_autoptr(Output) output = output_open(options->output, error);
    if (output == nullptr)
        return false;
    /* What goes to a terminal or a pager shows its own progress. */
    bool is_file =
        lseek(fileno(output->stream), 0, SEEK_CUR) >= 0 && !isatty(fileno(output->stream));
    g_autoptr(Progress) progress = is_file ? progress_start("writing the report") : nullptr;
    format->write(report, output->stream);
    return output_finish(output, error);
}

static bool report_on_files(int argc, char **argv, GError **error)
{
    g_auto(Request) request = {};
    g_auto(Options) options = {};
    Report report = {};
    if (!parse_request(&request, &options, argc, argv, error) ||
        !parse_selection(&request, &report.selection, error))
        return false;
    g_autoptr(Config) config =
        request.config != nullptr ? config_load(request.config, error) : nullptr;
    if (request.config != nullptr && config == nullptr)
        return false;
    const Format *format = FORMATS;
    while (strcmp(format->name, options.format) != 0)
        format++;
    g_autoptr(Analysis) analysis =
        analysis_open_steps((const char *const *)options.files, MAX(options.file_count, 1), config,
                            format->level, error);
    if (analysis == nullptr)
        return false;
    analysis_judge_completion(analysis, previous_run_of(analysis->recording));
    report.analysis = analysis;
    report.profile = &analysis->profile;
    return (request.stage == nullptr || select_stage_named(&report, request.stage, error)) &&
           write_report(&report, format, &options, error);
}

int command_report(int argc, char **argv)
{
    g_autoptr(GError) error = nullptr;
    return report_on_files(argc, argv, &error) ? 0 : refuse(error);
}
