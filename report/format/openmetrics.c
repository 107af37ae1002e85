/* Gauges in the text that both OpenMetrics and Prometheus's older format accept. No sample has a
 * timestamp, which the textfile collector and the Pushgateway would refuse. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "report/analysis/labels.h"
#include "report/format/exports.h"
#include "report/format/formats.h"
#include "report/format/printable.h"

/* Whatever the build, these keep it to a few hundred series of a modest length. */
enum { MOST_STAGES = 20, MOST_LABELS = 16, LONGEST_NAME = 64, LONGEST_VALUE = 120 };
/* Git's shortest abbreviation of a commit. */
enum { SHORTEST_IDENTIFIER = 7 };

#define OTHER_STAGES "(other)"
static const char *const OWN_LABELS[] = {"bound",   "phase", "stage",    "host", "cpu_model",
                                         "capture", "le",    "quantile", nullptr};

typedef struct {
    FILE *stream;
    GString *labels;      /* the user's, on every series; each pair starts with a comma */
    GString *identifiers; /* the user's that differ from run to run */
    GString *name;        /* of the family being written */
} Exposition;

static void add_label(GString *labels, const char *name, const char *value)
{
    g_autofree char *safe = printable(value ?: "", true);
    g_autoptr(GString) text = g_string_new(nullptr);
    printable_append_shortened(text, safe, LONGEST_VALUE, "...");
    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "\"", "\\\"", 0);
    g_string_append_printf(labels, ",%s=\"%s\"", name, text->str);
}

static char *label_name(const char *key)
{
    g_autofree char *name =
        g_strcanon(g_strndup(key, LONGEST_NAME), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    bool usable = g_ascii_isalpha(*name) && !g_strv_contains(OWN_LABELS, name);
    return g_strconcat(usable ? "" : "label_", name, nullptr);
}

/* A commit's hash or a run's number on every series would start them all afresh with each build. */
static bool is_identifier(const char *value)
{
    return strlen(value) >= SHORTEST_IDENTIFIER &&
           value[strspn(value, G_CSET_DIGITS "abcdefABCDEF-")] == '\0';
}

static void add_user_labels(Exposition *out, const Recording *recording)
{
    g_autoptr(GPtrArray) labels = distinct_labels(recording);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (size_t i = 0; i < MIN(labels->len, MOST_LABELS); i++) {
        const Label *label = labels->pdata[i];
        char *name = label_name(label->key);
        if (g_hash_table_add(names, name))
            add_label(is_identifier(label->value) ? out->identifiers : out->labels, name,
                      label->value);
    }
}

static void start_family(Exposition *out, const char *prefix, const char *name, const char *help)
{
    const char *whole = g_string_append(g_string_assign(out->name, prefix), name)->str;
    fprintf(out->stream, "# HELP %s %s\n# TYPE %s gauge\n", whole, help, whole);
}

/* What is unknown, which is any negative value, has no series. */
static void write_sample(Exposition *out, const char *own_labels, double value)
{
    g_autofree char *labels = g_strconcat(own_labels, out->labels->str, nullptr);
    if (value >= 0 && *labels != '\0')
        fprintf(out->stream, "%s{%s} %.15g\n", out->name->str, labels + 1, value);
    else if (value >= 0)
        fprintf(out->stream, "%s %.15g\n", out->name->str, value);
}

static void write_gauge(Exposition *out, const char *name, const char *help, double value)
{
    start_family(out, "buildstat_", name, help);
    write_sample(out, "", value);
}

static const struct {
    Measure measure;
    const char *name;
    const char *help;
} GAUGES[] = {
    {MEASURE_WEIGHTED, "wall_seconds", "Wall time; a part's is its share of the build's."},
    {MEASURE_OF(cpu_ns), "cpu_seconds", "User and system CPU time."},
    {MEASURE_MEMORY, "peak_memory_bytes", "The most memory needed at one moment."},
    {MEASURE_OF(read_bytes), "read_bytes", "Read from storage."},
    {MEASURE_OF(write_bytes), "write_bytes", "Written to storage."},
    {MEASURE_OF(major_faults), "major_faults", "Page faults that needed the disk."},
};

/* `labels` has an entry for each of the rows. */
static void write_rows(Exposition *out, const char *prefix, const Stage *rows, char **labels)
{
    for (size_t g = 0; g < G_N_ELEMENTS(GAUGES); g++) {
        double scale = measure_unit(GAUGES[g].measure) == UNIT_NS ? NS_PER_S : 1;
        start_family(out, prefix, GAUGES[g].name, GAUGES[g].help);
        for (size_t i = 0; labels[i] != nullptr; i++)
            write_sample(out, labels[i],
                         (double)measure_stage(GAUGES[g].measure, &rows[i]) / scale);
    }
}

static char *label_of(const char *name, const char *value)
{
    GString *label = g_string_new(nullptr);
    add_label(label, name, value);
    return g_string_free(label, false);
}

static void write_build(Exposition *out, const Profile *profile)
{
    const Recording *recording = profile->recording;
    add_label(out->identifiers, "host", recording->host.name);
    add_label(out->identifiers, "cpu_model", recording->host.cpu_model);
    add_label(out->identifiers, "capture", recording->run.method);
    start_family(out, "buildstat_", "build_info", "What the build was, and where it ran.");
    write_sample(out, out->identifiers->str, 1);
    write_gauge(out, "start_time_seconds", "When the build started, in Unix time.",
                (double)recording->run.started_unix_s);
    write_gauge(out, "exit_status", "As a shell gives it; absent if the recording was cut short.",
                (double)shell_status(recording->run.wait_status));
    write_gauge(out, "processes", "Processes that the build ran.",
                (double)recording->process_count);
    write_gauge(out, "host_cpus", "Cores that the build was allowed.", host_cpus(&recording->host));
    write_gauge(out, "host_memory_bytes", "Memory that the build was allowed.",
                (double)recording->host.memory_bytes);
    write_gauge(out, "paused_seconds", "The part of the wall time for which the build was stopped.",
                seconds_from_ns(recording->paused_ns));
    Stage whole = profile_as_stage(profile);
    whole.weighted_ns = recording_elapsed_ns(recording);
    write_rows(out, "buildstat_", &whole, (char *[]){"", nullptr});

    start_family(out, "buildstat_", "bound_ratio", "The share of wall time that each bound held.");
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        g_autofree char *label = label_of("bound", BOUND_NAMES[bound]);
        write_sample(out, label, round(profile->verdicts->whole.shares[bound] * 1e6) / 1e6);
    }
}

static void write_phases(Exposition *out, const Profile *profile)
{
    int64_t weighted_ns[PHASE_COUNT] = {};
    for (size_t i = 0; i < profile->stages->count; i++)
        weighted_ns[profile->stages->items[i].phase] += profile->stages->items[i].weighted_ns;
    start_family(out, "buildstat_", "phase_wall_seconds", "Each phase's share of the wall time.");
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        g_autofree char *label = label_of("phase", PHASE_NAMES[phase]);
        write_sample(out, label, seconds_from_ns(weighted_ns[phase]));
    }
}

/* The heaviest stages, and the rest as one, so that the series add up to the build's. */
static void write_stages(Exposition *out, const Profile *profile, uint32_t depth)
{
    g_autoptr(Rollup) rollup = rollup_to_depth(profile, depth, false);
    g_autoptr(GPtrArray) stages = order_stages(rollup, MEASURE_WEIGHTED, 0);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    Stage rows[MOST_STAGES + 1], rest = {.peak_memory_bytes = UNKNOWN, .usage = USAGE_UNKNOWN};
    g_autofree char *rest_label = label_of("stage", OTHER_STAGES);
    for (size_t i = 0; i < stages->len; i++) {
        const Stage *stage = stages->pdata[i];
        g_autofree char *path = labels->len < MOST_STAGES ? stage_path(stage) : nullptr;
        g_autofree char *label = label_of("stage", path ?: OTHER_STAGES);
        /* Two long names can be shortened alike, and a series may not appear twice. */
        if (g_str_equal(label, rest_label) ||
            g_ptr_array_find_with_equal_func(labels, label, g_str_equal, nullptr)) {
            rest.weighted_ns += stage->weighted_ns;
            usage_fold(&rest.usage, &stage->usage);
        } else {
            rows[labels->len] = *stage;
            g_ptr_array_add(labels, g_steal_pointer(&label));
        }
    }
    rows[labels->len] = rest;
    if (labels->len < stages->len)
        g_ptr_array_add(labels, g_strdup(rest_label));
    g_ptr_array_add(labels, nullptr);
    write_rows(out, "buildstat_stage_", rows, (char **)labels->pdata);
}

void write_openmetrics(const Report *report, FILE *stream)
{
    g_autoptr(GString) labels = g_string_new(nullptr), identifiers = g_string_new(nullptr),
                       name = g_string_new(nullptr);
    Exposition out = {stream, labels, identifiers, name};
    add_user_labels(&out, report->profile->recording);
    write_build(&out, report->profile);
    write_phases(&out, report->profile);
    write_stages(&out, report->profile, report->selection.depth ?: 1);
    fputs("# EOF\n", stream);
}
