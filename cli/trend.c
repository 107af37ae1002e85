/* buildstat trend: many runs in order, and where they changed. */
#include <sys/stat.h>

#include "base/error.h"
#include "base/side_task.h"
#include "cli/analysis.h"
#include "cli/config.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/recordings.h"
#include "cli/runs.h"
#include "recording/read/load.h"
#include "report/format/phrases.h"
#include "report/format/trend/trend.h"

/* About 40 recordings of the kernel's build, each of which takes 0.2 s of CPU to read in full. */
constexpr int64_t MOST_BUDGET_BYTES = 256 << 20;
/* The totals of a long history take their own time, so it gets less. */
constexpr int64_t LEAST_BUDGET_BYTES = 80 << 20;
constexpr int64_t BYTES_PER_BUDGET_BYTE = 20;

static const Option OPTIONS[] = {
    {"all", 'a', OPTION_FLAG, nullptr, "Read every run in full, however large the history",
     nullptr},
    {"baselines", 0, OPTION_TEXT, "N", "Only list up to N runs to check the latest one against",
     nullptr},
    {"config", 0, OPTION_FILE, "YAML", "Use these stage rules for every run", nullptr},
    {},
};

/* A recording's totals, or else the error. */
typedef struct {
    char *path;
    TrendRun *run;
    GError *error;
} Entry;

static void entry_clear(Entry *entry)
{
    g_free(entry->path);
    g_clear_pointer(&entry->run, trend_run_free);
    g_clear_error(&entry->error);
}

static void read_entries(void *data, size_t first, size_t end)
{
    for (Entry *entry = (Entry *)data + first; entry < (Entry *)data + end; entry++) {
        g_autoptr(Recording) recording = recording_open_totals(entry->path, &entry->error);
        struct stat status;
        if (recording != nullptr)
            entry->run =
                trend_run_new(recording, stat(entry->path, &status) == 0 ? status.st_size : 0);
    }
}

static bool add_entries(GArray *entries, const GPtrArray *paths, GHashTable *seen)
{
    for (guint i = 0; paths != nullptr && i < paths->len; i++) {
        if (g_hash_table_add(seen, g_canonicalize_filename(paths->pdata[i], nullptr)))
            g_array_append_vals(entries, &(Entry){.path = g_strdup(paths->pdata[i])}, 1);
    }
    return paths != nullptr;
}

static bool list_entries(GArray *entries, const Options *options, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (size_t i = 0; i < options->file_count; i++) {
        g_autoptr(GPtrArray) paths = runs_list(options->files[i], error);
        if (!add_entries(entries, paths, seen))
            return false;
    }
    if (options->file_count == 0) {
        g_autoptr(GPtrArray) paths = recordings_list(".");
        add_entries(entries, paths, seen);
    }
    return entries->len > 0 ||
           fail(error, "no recording was made in this directory: name some, or a folder of them");
}

/* A damaged run costs a history only itself, but a name that is no run at all is a mistake. */
static GPtrArray *read_runs(const Options *options, GPtrArray *warnings, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Entry));
    g_array_set_clear_func(entries, (GDestroyNotify)entry_clear);
    if (!list_entries(entries, options, error))
        return nullptr;
    run_in_halves(read_entries, entries->data, entries->len);

    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)trend_run_free);
    for (guint i = 0; i < entries->len; i++) {
        Entry *entry = &g_array_index(entries, Entry, i);
        bool is_last_chance = runs->len == 0 && i + 1 == entries->len;
        if (entry->run != nullptr) {
            g_ptr_array_add(runs, g_steal_pointer(&entry->run));
        } else if (file_is_run(entry->path) && !is_last_chance) {
            warn_about_damage(warnings, entry->error);
        } else {
            g_propagate_error(error, g_steal_pointer(&entry->error));
            return nullptr;
        }
    }
    return g_steal_pointer(&runs);
}

static bool read_in_full(const char *path, RunSet *set, const void *rules, GError **error)
{
    Recording *recording = recording_open(path, error);
    g_autoptr(Analysis) analysis =
        recording != nullptr ? analysis_new(recording, rules, ANALYSE_FIGURES, error) : nullptr;
    if (analysis == nullptr)
        return false;
    recording_drop_processes(recording); /* to make room for what the set keeps */
    run_set_add(set, &analysis->profile);
    return true;
}

static int64_t budget_bytes(const GPtrArray *runs)
{
    int64_t left_bytes = MOST_BUDGET_BYTES;
    for (guint i = 0; i < runs->len; i++)
        left_bytes -= ((const TrendRun *)runs->pdata[i])->file_bytes / BYTES_PER_BUDGET_BYTE;
    return MAX(left_bytes, LEAST_BUDGET_BYTES);
}

static Trend *find_trend(const Options *options, GPtrArray *warnings, GError **error)
{
    g_autoptr(Config) config = config_load(option_text(options, "config"), error);
    if (config == nullptr)
        return nullptr;
    g_auto(Progress) progress = {};
    progress_show(&progress, "reading the recordings");
    g_autoptr(GPtrArray) runs = read_runs(options, warnings, error);
    if (runs == nullptr)
        return nullptr;
    progress_show(&progress, "comparing the runs");
    return trend_new(runs,
                     (RunReader){read_in_full, config_rules(config),
                                 option_flag(options, "all") ? INT64_MAX : budget_bytes(runs)});
}

/* The paths are for a script to open, so they are written as they are. */
static bool output_baselines(const Options *options, const Trend *trend, uint32_t most,
                             GError **error)
{
    Output output;
    if (!output_open(&output, options->output, error))
        return false;
    g_autoptr(GPtrArray) runs = trend_baselines(trend, most);
    for (guint i = 0; i < runs->len; i++)
        fprintf(output.stream, "%s\n", ((const TrendRun *)runs->pdata[i])->path);
    return output_close(&output, error);
}

static Medium medium_of(const Options *options)
{
    if (!g_str_equal(options->format, "text"))
        return (Medium){.is_html = g_str_equal(options->format, "html"), .unicode = true};
    Terminal terminal = terminal_of(stdout);
    return (Medium){.unicode = terminal.unicode, .width = options->output ? 0 : terminal.width};
}

static bool show_trend(const Options *options, GError **error)
{
    uint32_t baselines;
    if (!option_count(options, "baselines", &baselines, error))
        return false;
    if (baselines > 0 && !g_str_equal(options->format, "text"))
        return fail(error, "--baselines lists paths, one on each line, and has no other format");
    g_autoptr(GPtrArray) warnings = phrases_new();
    g_autoptr(Trend) trend = find_trend(options, warnings, error);
    if (trend == nullptr)
        return false;
    if (baselines > 0)
        return output_baselines(options, trend, baselines, error);
    warn_about_trend(warnings, trend);
    bool is_json = g_str_equal(options->format, "json");
    g_autoptr(json_object) json = is_json ? trend_json(trend, warnings) : nullptr;
    g_autoptr(Document) document =
        is_json ? nullptr : trend_document(trend, warnings, medium_of(options));
    return output_answer(options, document, json, error);
}

const Subcommand TREND_COMMAND = {
    .name = "trend",
    .purpose = "Many runs in order, and where they changed",
    .operands = "[FILE|FOLDER...]",
    .summary = "Charts the time and memory of many runs, and finds their steps and slow growth.\n"
               "Record with --label commit=... to have each step named. Other hosts and unlike\n"
               "builds are kept apart. The default is the recordings made in this directory.",
    .examples = "  buildstat trend history/\n"
                "  buildstat trend history/ branch.buildstat -o trend.html\n"
                "  buildstat trend history/ --format json | jq '.steps[] | {commit, ratio, cause}'",
    .options = OPTIONS,
    .formats = page_formats,
    .max_files = SIZE_MAX,
    .run = show_trend,
};
