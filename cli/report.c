#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"
#include "cli/analysis.h"
#include "cli/config.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/recordings.h"
#include "recording/read/load.h"
#include "report/format/formats.h"
#include "report/format/run.h"

/* A typing mistake leaves about this much of a name's start or end as it was. */
enum { SHARED_LETTERS = 3, MAX_SUGGESTIONS = 5 };

static const char *report_formats(size_t index)
{
    return FORMATS[index].name;
}

static const char *phase_choices(size_t index)
{
    return index < PHASE_COUNT ? PHASE_NAMES[index] : nullptr;
}

static const char *sort_choices(size_t index)
{
    return METRIC_WEIGHTED + index < METRIC_COUNT ? METRICS[METRIC_WEIGHTED + index].name : nullptr;
}

static const char *row_choices(size_t index)
{
    return (const char *[]){"invocations", "stages", nullptr}[index];
}

static const Option OPTIONS[] = {
    {"stage", 0, OPTION_TEXT, "PATH", "Only this stage and those inside it", nullptr},
    {"phase", 0, OPTION_LIST, "LIST", "Only these phases, such as compile,link", phase_choices},
    {"depth", 0, OPTION_TEXT, "N", "Sum the stages by their first N names", nullptr},
    {"sort", 0, OPTION_TEXT, "METRIC", "Order by cpu, memory, read, start, ...", sort_choices},
    {"top", 0, OPTION_TEXT, "N", "Show N stages and N invocations", nullptr},
    {"all", 0, OPTION_FLAG, nullptr, "Show every stage and finding", nullptr},
    {"helpers", 0, OPTION_FLAG, nullptr, "Split invocations into cc1, as, ld, ...", nullptr},
    {"rows", 0, OPTION_TEXT, "WHAT", "For csv: invocations (the default) or stages", row_choices},
    {"config", 0, OPTION_FILE, "FILE", "Use this file's stage rules", nullptr},
    {},
};

/* A metric may also be called by its key in JSON or by its heading. */
static bool parse_sort(const char *text, MetricId *sort, GError **error)
{
    g_autofree char *word = g_strdelimit(g_strdup(text), "- ", '_');
    g_autofree char *heading = g_strdelimit(g_strdup(word), "_", ' ');
    for (*sort = METRIC_WEIGHTED; *sort < METRIC_COUNT; (*sort)++) {
        if (g_str_equal(word, METRICS[*sort].key) || g_str_equal(heading, METRICS[*sort].heading))
            return true;
    }
    int index = options_choose("--sort", word, sort_choices, error);
    *sort = METRIC_WEIGHTED + index;
    return index >= 0;
}

static bool parse_phases(const char *text, unsigned *phases, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text ?: "", ",", -1);
    for (char **word = words; *word != nullptr; word++) {
        int phase = options_choose("--phase", g_strstrip(*word), phase_choices, error);
        if (phase < 0)
            return false;
        *phases |= 1U << phase;
    }
    return true;
}

static bool parse_selection(const Options *options, Selection *selection, GError **error)
{
    const char *sort = option_text(options, "sort");
    int rows = options_choose("--rows", option_text(options, "rows"), row_choices, error);
    selection->all = option_flag(options, "all");
    selection->helpers = option_flag(options, "helpers");
    selection->stage_rows = rows > 0;
    return rows >= 0 && option_count(options, "depth", &selection->depth, error) &&
           option_count(options, "top", &selection->limit, error) &&
           (sort == nullptr || parse_sort(sort, &selection->sort, error)) &&
           parse_phases(option_text(options, "phase"), &selection->phases, error);
}

static bool is_alike(const char *name, const char *typed)
{
    size_t length = strlen(name), typed_length = strlen(typed);
    if (MIN(length, typed_length) < SHARED_LETTERS)
        return g_ascii_strncasecmp(name, typed, MAX(typed_length, 1)) == 0;
    return strcasestr(name, typed) != nullptr ||
           g_ascii_strncasecmp(name, typed, SHARED_LETTERS) == 0 ||
           strcmp(name + length - SHARED_LETTERS, typed + typed_length - SHARED_LETTERS) == 0;
}

/* New text: the paths that end in a name like `typed`, or "". */
static char *suggest(const Profile *profile, const char *typed)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_null_terminated(1, g_free, true);
    for (size_t i = 0; i < profile->stages->count && paths->len < MAX_SUGGESTIONS; i++) {
        g_autoptr(GString) path = g_string_new(nullptr);
        const char **name = profile->stages->items[i].path;
        for (; *name != nullptr && !is_alike(*name, typed); name++)
            g_string_append_printf(path, "%s/", *name);
        if (*name != nullptr && !g_ptr_array_find_with_equal_func(
                                    paths, g_string_append(path, *name)->str, g_str_equal, nullptr))
            g_ptr_array_add(paths, g_strdup(path->str));
    }
    return g_strjoinv(", ", (char **)paths->pdata);
}

/* Cuts any phase off the end of `name`, and returns its bit or 0. */
static unsigned cut_phase(char *name)
{
    char *blank = strrchr(name, ' ');
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        if (strcmp(blank != nullptr ? blank + 1 : name, PHASE_NAMES[phase]) == 0) {
            *(blank ?: name) = '\0';
            return 1U << phase;
        }
    }
    return 0;
}

/* `name` is a path, a phase, or both as the tables print them. The selection borrows it, and it may
 * be cut short. */
static bool select_stage_named(const Profile *profile, Selection *selection, char *name,
                               GError **error)
{
    selection->stage = g_strstrip(name);
    if (phases_in_path(profile, name) != 0)
        return true;
    selection->phases = cut_phase(name) ?: selection->phases;
    selection->stage = *g_strchomp(name) != '\0' ? name : nullptr;
    if (phases_in_path(profile, selection->stage) != 0)
        return true;
    g_autofree char *alike = suggest(profile, path_name(name));
    return fail(error, "the build has no stage '%s'%s%s; `buildstat report --all` lists them all",
                name, *alike != '\0' ? ", but has " : "", alike);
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

static bool write_report(Report report, const Format *format, const Options *options,
                         GError **error)
{
    Output output;
    if (!output_open(&output, options->output, error))
        return false;
    g_auto(Progress) progress = {};
    /* What goes to a terminal or a pager shows its own progress. */
    if (lseek(fileno(output.stream), 0, SEEK_CUR) >= 0 && !isatty(fileno(output.stream)))
        progress_show(&progress, "writing the report");
    g_auto(Rows) rows = rows_query(report.profile, &report.selection, format->query);
    report.rows = &rows;
    format->write(&report, output.stream);
    return output_close(&output, error);
}

static bool report_on_files(const Options *options, GError **error)
{
    Report report = {};
    if (!parse_selection(options, &report.selection, error))
        return false;
    g_autoptr(Config) config = config_load(option_text(options, "config"), error);
    if (config == nullptr)
        return false;
    const Format *format = FORMATS;
    while (strcmp(format->name, options->format) != 0)
        format++;
    g_autoptr(Analysis) analysis =
        analysis_open_steps((const char *const *)options->files, MAX(options->file_count, 1),
                            config_rules(config), format->level, error);
    if (analysis == nullptr)
        return false;
    analysis_judge_completion(analysis, previous_run_of(analysis->recording));
    report.analysis = analysis;
    report.profile = &analysis->profile;
    char *stage = option_text(options, "stage");
    return (stage == nullptr ||
            select_stage_named(report.profile, &report.selection, stage, error)) &&
           write_report(report, format, options, error);
}

const Subcommand REPORT_COMMAND = {
    .name = "report",
    .purpose = "Show a recording: text, JSON, Markdown, HTML, CSV, trace, OpenMetrics",
    .operands = "[FILE...]",
    .summary = "Shows a recorded build. FILE defaults to the latest recording made here.\n"
               "Several FILEs are shown as the steps of one build.",
    .examples =
        "  buildstat report --all                      every stage of the latest build here\n"
        "  buildstat report --stage stage2/gcc         what is inside one stage\n"
        "  buildstat report --sort memory --top 20     what needed the most memory\n"
        "  buildstat report --phase link --helpers     the links, split into ld, lto1 and so on\n"
        "  buildstat report -o build.html              a page to explore in a browser",
    .options = OPTIONS,
    .formats = report_formats,
    .max_files = SIZE_MAX,
    .run = report_on_files,
};
