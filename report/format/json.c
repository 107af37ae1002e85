/* The report as JSON. Scripts rely on its keys: add to them, but change none. */
#include "report/analysis/labels.h"
#include "report/format/blind_spots.h"
#include "report/format/caches.h"
#include "report/format/daemons.h"
#include "report/format/failures.h"
#include "report/format/findings.h"
#include "report/format/forecast.h"
#include "report/format/governor.h"
#include "report/format/json_row.h"
#include "report/format/report.h"
#include "report/format/run.h"
#include "report/format/verdict_text.h"

enum { JSON_SCHEMA = 1 };

static json_object *with_verdict(json_object *object, const Verdict *verdict)
{
    json_object *shares = json_object_new_object(), *gains = json_object_new_object();
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        json_set(shares, BOUND_NAMES[bound], json_number(verdict->shares[bound]));
        json_set(gains, BOUND_NAMES[bound], json_number(verdict->gains[bound]));
    }
    return json_with(object, {"bound", json_text(BOUND_NAMES[verdict->bound])}, {"shares", shares},
                     {"gains", gains});
}

static json_object *progress_json(const Report *report)
{
    Completion completion = report->analysis->completion;
    return json_of({"done", json_number(completion.done)},
                   {"remaining_s", json_seconds(completion.remaining_ns)},
                   {"previous_wall_s", json_seconds(report->analysis->previous->run.wall_ns)});
}

static json_object *capture_json(const Profile *profile)
{
    g_autoptr(GPtrArray) blind_spots = blind_spots_describe(profile);
    const Run *run = &profile->recording->run;
    return json_of({"method", json_text(run->method)}, {"cgroup", json_text(run->cgroup)},
                   {"lost_events", json_count(run->lost_events)}, {"files", json_text(run->files)},
                   {"lost_file_events", json_count(run->lost_file_events)},
                   {"unattributed_cpu_s", json_seconds(profile->stages->unattributed_cpu_ns)},
                   {"daemons", daemons_as_json(profile)},
                   {"blind_spots", json_phrases(blind_spots)}, {"version", json_text(run->version)},
                   {"stopped_s", json_seconds(run->stopped_ns)},
                   {"own_cpu_s", json_seconds(run->recorder_cpu_ns)},
                   {"own_peak_rss_bytes", json_count(run->recorder_peak_rss_bytes)});
}

static json_object *host_json(const Host *host)
{
    json_object *object = json_of({"cpus", json_number(host_cpus(host))});
#define INTEGER(name) json_set(object, #name, json_count(host->name));
#define TEXT(name) json_set(object, #name, json_text(host->name));
    HOST_FIELDS(INTEGER, TEXT)
#undef INTEGER
#undef TEXT
    return object;
}

static json_object *totals_json(const Profile *profile)
{
    json_object *object =
        json_of({"wall_s", json_seconds(recording_elapsed_ns(profile->recording))},
                {"paused_s", json_seconds(profile->recording->paused_ns)},
                {"processes", json_count((int64_t)profile->recording->process_count)},
                {"invocations", json_count((int64_t)profile->invocations->count)},
                {"peak_memory_bytes", json_count(profile->stages->peak_memory_bytes)},
                {"peak_memory_at_s", json_seconds(profile->stages->peak_memory_time_ns)});
    json_with_usage(object, &profile->stages->total);
    return json_with(
        object, {"cancelled_write_bytes", json_count(profile->recording->cancelled_write_bytes)});
}

static json_object *verdict_json(const Verdicts *verdicts)
{
    static const char *const CONFIDENCES[] = {"low", "medium", "high"};
    static const char *const SERIAL_CAUSES[SERIAL_CAUSE_COUNT] = {[SERIAL_DEPENDENCIES] =
                                                                      "dependencies",
                                                                  [SERIAL_CONFIGURE] = "configure",
                                                                  [SERIAL_SLOTS] = "jobs",
                                                                  [SERIAL_LIMIT] = "limit",
                                                                  [SERIAL_LOCK] = "lock",
                                                                  [SERIAL_SCRIPT] = "script"};
    bool is_serial = verdicts->whole.bound == BOUND_SERIAL;
    json_object *object = with_verdict(json_object_new_object(), &verdicts->whole);
    return json_with(
        object, {"confidence", json_text(CONFIDENCES[confidence_despite(verdicts->doubt)])},
        {"doubt", json_text(doubt_text(verdicts->doubt))},
        {"serial_from", json_text(is_serial ? SERIAL_CAUSES[verdicts->serial.cause] : nullptr)});
}

static json_object *stage_json(const Rollup *rollup, const Stage *stage)
{
    json_object *object = json_of({"path", json_texts(stage->path, stage->depth)},
                                  {"phase", json_text(PHASE_NAMES[stage->phase])},
                                  {"invocations", json_count(stage->invocation_count)});
    for (MetricId metric = METRIC_WEIGHTED; metric < METRIC_USAGE; metric++)
        json_set(object, METRICS[metric].key,
                 json_figure(stage_metric(stage, metric), METRICS[metric].unit));
    return with_verdict(json_with_usage(object, &stage->usage), rollup_verdict(rollup, stage));
}

static json_object *helpers_json(const HelperIndex *index, const Invocation *invocation)
{
    g_autoptr(GArray) helpers = helpers_of(index, invocation);
    json_object *array = json_object_new_array();
    for (size_t i = 0; i < helpers->len; i++) {
        const Helper *helper = &g_array_index(helpers, Helper, i);
        json_object *object = json_of({"tool", json_text(helper->tool)},
                                      {"processes", json_count(helper->process_count)},
                                      {"wall_s", json_seconds(helper->wall_ns)});
        json_object_array_add(array, json_with_usage(object, &helper->usage));
    }
    return array;
}

static void add_invocation(GString *row, const Profile *profile, const Invocation *invocation)
{
    const Recording *recording = profile->recording;
    const Stage *stage = stage_of(profile->stages, invocation);
    g_autofree char *name = invocation_label(invocation);
    row_add_text(row, "name", name);
    row_add_text(row, "tool", invocation->tool);
    row_add_text(row, "kind", KIND_NAMES[invocation->kind]);
    row_add_texts(row, "inputs", invocation->inputs, invocation->input_count);
    row_add_text(row, "output", invocation->output);
    row_add_texts(row, "stage", stage->path, stage->depth);
    row_add_text(row, "phase", PHASE_NAMES[stage->phase]);
    row_add_seconds(row, "start_s", invocation->start_ns);
    row_add_seconds(row, "wall_s", invocation_wall_ns(invocation));
    row_add_seconds(row, "weighted_s", invocation->weighted_ns);
    if (invocation->holds != nullptr)
        row_add_seconds(row, "held_s", invocation_held_ns(invocation));
    row_add_usage(row, &invocation->usage);
    row_add_count(row, "exit", shell_status(invocation->wait_status));
    row_add_text(row, "cache", CACHE_RESULT_NAMES[invocation->cache_result]);
    row_add_text(row, "directory", invocation_directory(profile->invocations, invocation));
    g_auto(Words) words = {};
    words_read(&words, recording, invocation_command(profile->invocations, invocation));
    row_add_texts(row, "command", (const char *const *)words.argv, words.count);
    if (invocation->exec != NONE && recording->execs[invocation->exec].truncated == 1)
        row_add_boolean(row, "truncated", true);
}

static void add_needs(GString *row, const Needs *needs, size_t invocation, const int32_t *positions)
{
    size_t count;
    const Need *own = needs_of(needs, invocation, &count);
    bool is_known = needs->inputs[invocation] > INPUTS_UNKNOWN;
    for (size_t i = 0; i < count; i++)
        is_known |= own[i].source != EDGE_INFERRED;
    if (!is_known) {
        row_add_value(row, "needs", nullptr);
        return;
    }
    row_open(row, "needs", '[');
    for (size_t i = 0; i < count; i++) {
        if (own[i].source != EDGE_INFERRED && positions[own[i].maker] != NONE)
            row_add_count(row, nullptr, positions[own[i].maker]);
    }
    g_string_append_c(row, ']');
}

typedef struct {
    const Report *report;
    const int32_t *positions; /* by invocation */
} Listing;

static void invocation_row(GString *row, const void *data, size_t index)
{
    const Report *report = ((const Listing *)data)->report;
    const int32_t *positions = ((const Listing *)data)->positions;
    const Profile *profile = report->profile;
    const Invocation *invocation = report->rows->invocations->pdata[index];
    row_open(row, nullptr, '{');
    add_invocation(row, profile, invocation);
    row_add_count(row, "parent", invocation->parent != NONE ? positions[invocation->parent] : NONE);
    add_needs(row, profile->graph->needs, (size_t)(invocation - profile->invocations->items),
              positions);
    if (report->rows->helpers != nullptr)
        row_add_value(row, "helpers", helpers_json(report->rows->helpers, invocation));
    g_string_append_c(row, '}');
}

/* And all that refers to them. Indices count within the list as it is written, whatever was
 * selected. */
static void write_invocations(JsonWriter *writer, const Report *report)
{
    const Profile *profile = report->profile;
    const GPtrArray *rows = report->rows->invocations;
    g_autofree int32_t *positions = g_new(int32_t, profile->invocations->count);
    for (size_t i = 0; i < profile->invocations->count; i++)
        positions[i] = NONE;
    for (size_t i = 0; i < rows->len; i++)
        positions[(const Invocation *)rows->pdata[i] - profile->invocations->items] = (int32_t)i;

    json_write_array(writer, "invocations");
    json_write_rows(writer, invocation_row, &(Listing){report, positions}, rows->len);
    json_write_array(writer, "critical_path");
    for (size_t i = 0; i < profile->graph->critical_path->len; i++) {
        int32_t position = positions[g_array_index(profile->graph->critical_path, int32_t, i)];
        if (position != NONE)
            json_write_row(writer, json_count(position));
    }
    json_write_array(writer, "failures");
    for (guint i = 0; i < report->analysis->failures->len; i++) {
        const Failure *failure = &g_array_index(report->analysis->failures, Failure, i);
        g_autofree char *text = failure_text(profile, failure);
        int32_t position = positions[failure->invocation - profile->invocations->items];
        json_write_row(writer,
                       json_of({"invocation", json_count(position)}, {"text", json_text(text)}));
    }
    const GArray *findings = report->analysis->findings;
    json_write_array(writer, "findings");
    for (size_t i = 0; i < findings->len; i++)
        json_write_row(writer, finding_json(&g_array_index(findings, Finding, i),
                                            profile->invocations, positions));
}

void write_json(const Report *report, FILE *stream)
{
    const Profile *profile = report->profile;
    const Recording *recording = profile->recording;
    JsonWriter writer = {.stream = stream};
    json_write_member(&writer, "schema", json_count(JSON_SCHEMA));
    g_autoptr(json_object) run = run_json(recording);
    json_object_object_foreach(run, key, value)
        json_write_member(&writer, key, json_object_get(value));
    if (report->analysis->previous != nullptr)
        json_write_member(&writer, "progress", progress_json(report));
    json_write_member(&writer, "capture", capture_json(profile));
    json_write_member(&writer, "host", host_json(&recording->host));
    json_write_member(&writer, "totals", totals_json(profile));
    json_write_member(&writer, "verdict", verdict_json(profile->verdicts));
    json_write_member(&writer, "cache", caches_as_json(profile));

    const GPtrArray *stages = report->rows->stages;
    json_write_array(&writer, "stages");
    for (size_t i = 0; i < stages->len; i++)
        json_write_row(&writer, stage_json(report->rows->rollup, stages->pdata[i]));
    write_invocations(&writer, report);
    json_write_member(&writer, "remedies",
                      remedies_as_json(profile, analysis_remedies(report->analysis)));
    json_write_member(&writer, "governor",
                      governor_as_json(profile, analysis_remedies(report->analysis)));
    json_write_end(&writer);
}
