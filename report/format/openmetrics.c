/* Gauges in the text that both OpenMetrics and Prometheus's older format accept. No sample has a
 * timestamp, which the textfile collector and the Pushgateway would refuse. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "report/analysis/labels.h"
#include "report/format/printable.h"
#include "report/format/report.h"
#include "report/format/run.h"

/* Whatever the build, these keep it to a few hundred series of a modest length. */
enum {
    MAX_EXPORTED_STAGES = 20,
    MAX_EXPORTED_LABELS = 16,
    MAX_LABEL_NAME_BYTES = 64,
    MAX_LABEL_VALUE_WIDTH = 120
};
/* Git's shortest abbreviation of a commit. */
enum { MIN_IDENTIFIER_BYTES = 7 };

#define OTHER_STAGES "(other)"
static const char *const OWN_LABELS[] = {"bound",   "phase", "stage",    "host", "cpu_model",
                                         "capture", "le",    "quantile", nullptr};

typedef struct {
    FILE *stream;
    GString *labels; /* of every series; each pair starts with a comma */
    char family[2 * MAX_LABEL_NAME_BYTES];
} Exposition;

static char *label_value(const char *text)
{
    return printable_within(text ?: "", true, MAX_LABEL_VALUE_WIDTH, "...");
}

static void add_label(GString *labels, const char *name, const char *text)
{
    g_autofree char *value = label_value(text);
    g_autoptr(GString) escaped = g_string_new(value);
    g_string_replace(escaped, "\\", "\\\\", 0);
    g_string_replace(escaped, "\"", "\\\"", 0);
    g_string_append_printf(labels, ",%s=\"%s\"", name, escaped->str);
}

static char *label_name(const char *key)
{
    g_autofree char *name = g_strcanon(g_strndup(key, MAX_LABEL_NAME_BYTES),
                                       G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    bool usable = g_ascii_isalpha(*name) && !g_strv_contains(OWN_LABELS, name);
    return g_strconcat(usable ? "" : "label_", name, nullptr);
}

/* A commit's hash or a run's number on every series would start them all afresh with each build. */
static bool is_identifier(const char *value)
{
    return strlen(value) >= MIN_IDENTIFIER_BYTES &&
           value[strspn(value, G_CSET_DIGITS "abcdefABCDEF-")] == '\0';
}

static void add_user_labels(const Recording *recording, GString *identifiers, GString *others)
{
    g_autoptr(GTree) labels = labels_by_key(recording);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    GTreeNode *label = g_tree_node_first(labels);
    for (int i = 0; i < MAX_EXPORTED_LABELS && label != nullptr;
         i++, label = g_tree_node_next(label)) {
        char *name = label_name(g_tree_node_key(label));
        const char *value = g_tree_node_value(label);
        if (g_hash_table_add(names, name))
            add_label(is_identifier(value) ? identifiers : others, name, value);
    }
}

static void start_family(Exposition *out, const char *name, const char *help)
{
    snprintf(out->family, sizeof out->family, "buildstat_%s", name);
    fprintf(out->stream, "# HELP %s %s\n# TYPE %s gauge\n", out->family, help, out->family);
}

/* The series has its own `label` unless that is null. A negative value is unknown, and has none. */
static void write_sample(Exposition *out, const char *label, const char *text, double value)
{
    g_autoptr(GString) labels = g_string_new(nullptr);
    if (label != nullptr)
        add_label(labels, label, text);
    g_string_append(labels, out->labels->str);
    if (value >= 0 && labels->len > 0)
        fprintf(out->stream, "%s{%s} %.15g\n", out->family, labels->str + 1, value);
    else if (value >= 0)
        fprintf(out->stream, "%s %.15g\n", out->family, value);
}

static void write_gauge(Exposition *out, const char *name, const char *help, double value)
{
    start_family(out, name, help);
    write_sample(out, nullptr, nullptr, value);
}

/* Writes times, then sizes, then counts. `names` is null for the whole build. */
static void write_metrics(Exposition *out, const Stage *rows, size_t count, char *const *names)
{
    for (Unit unit = UNIT_NS; unit <= UNIT_COUNT; unit++) {
        for (MetricId id = METRIC_WEIGHTED; id < METRIC_COUNT; id++) {
            if (METRICS[id].unit != unit || METRICS[id].description == nullptr)
                continue;
            const Metric *called = &METRICS[id == METRIC_WEIGHTED ? METRIC_WALL : id];
            g_autofree char *name = g_strconcat(names != nullptr ? "stage_" : "",
                                                unit == UNIT_NS ? called->name : called->key,
                                                unit == UNIT_NS ? "_seconds" : "", nullptr);
            start_family(out, name, METRICS[id].description);
            for (size_t i = 0; i < count; i++)
                write_sample(out, names != nullptr ? "stage" : nullptr,
                             names != nullptr ? names[i] : nullptr,
                             (double)stage_metric(&rows[i], id) / (unit == UNIT_NS ? NS_PER_S : 1));
        }
    }
}

static void write_build(Exposition *out, const Profile *profile)
{
    const Recording *recording = profile->recording;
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
    write_metrics(out, &whole, 1, nullptr);

    start_family(out, "bound_ratio", "The share of wall time that each bound held.");
    for (Bound bound = 0; bound < BOUND_COUNT; bound++)
        write_sample(out, "bound", BOUND_NAMES[bound],
                     round(profile->verdicts->whole.shares[bound] * 1e6) / 1e6);
}

/* The heaviest stages, and the rest as one, so that the series add up to the build's. */
static void write_stages(Exposition *out, const GPtrArray *stages)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    Stage rows[MAX_EXPORTED_STAGES + 1],
        rest = {.peak_memory_bytes = UNKNOWN, .usage = USAGE_UNKNOWN};
    for (size_t i = 0; i < stages->len; i++) {
        const Stage *stage = stages->pdata[i];
        g_autofree char *path = names->len < MAX_EXPORTED_STAGES ? stage_path(stage) : nullptr;
        g_autofree char *name = label_value(path ?: OTHER_STAGES);
        /* Two long names can be shortened alike, and a series may not appear twice. */
        if (g_str_equal(name, OTHER_STAGES) ||
            g_ptr_array_find_with_equal_func(names, name, g_str_equal, nullptr)) {
            rest.weighted_ns += stage->weighted_ns;
            usage_fold(&rest.usage, &stage->usage);
        } else {
            rows[names->len] = *stage;
            g_ptr_array_add(names, g_steal_pointer(&name));
        }
    }
    rows[names->len] = rest;
    if (names->len < stages->len)
        g_ptr_array_add(names, g_strdup(OTHER_STAGES));
    write_metrics(out, rows, names->len, (char **)names->pdata);
}

void write_openmetrics(const Report *report, FILE *stream)
{
    const Recording *recording = report->profile->recording;
    g_autoptr(GString) labels = g_string_new(nullptr), info = g_string_new(nullptr);
    add_user_labels(recording, info, labels);
    add_label(info, "host", recording->host.name);
    add_label(info, "cpu_model", recording->host.cpu_model);
    add_label(info, "capture", recording->run.method);
    Exposition out = {.stream = stream, .labels = g_string_append(info, labels->str)};
    write_gauge(&out, "build_info", "What the build was, and where it ran.", 1);

    out.labels = labels;
    write_build(&out, report->profile);
    start_family(&out, "phase_wall_seconds", "Each phase's share of the wall time.");
    for (Phase phase = 0; phase < PHASE_COUNT; phase++)
        write_sample(&out, "phase", PHASE_NAMES[phase],
                     seconds_from_ns(report->rows->phase_weighted_ns[phase]));
    write_stages(&out, report->rows->stages);
    fputs("# EOF\n", stream);
}
