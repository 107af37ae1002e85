#include "report/format/html/data.h"

#include <string.h>

#include "base/clock.h"
#include "report/analysis/query/rollup.h"
#include "report/format/caches.h"
#include "report/format/html/advice_data.h"
#include "report/format/html/details.h"
#include "report/format/html/series.h"
#include "report/format/html/terms.h"
#include "report/format/tracks.h"

/* However many invocations there are, this share of the room is kept for their names, commands and
 * details. The details get this share of that. */
constexpr double MIN_TEXT_SHARE = 0.2;
constexpr double DETAILS_SHARE = 0.4;
/* The columns of one of the kernel's invocations take 11 bytes. Where they would take half of the
 * room, times are kept in these steps, which makes that 7. */
constexpr size_t COLUMN_BYTES = 11;
constexpr int64_t COARSE_STEP_NS = 100 * NS_PER_US;
/* The page shows no finer time of a stage. */
constexpr int64_t STAGE_STEP_NS = 10 * NS_PER_US;

typedef struct {
    const Profile *profile;
    JsonWriter *facts;
    Packer *figures;
    int64_t steps[UNIT_COUNT + 1]; /* by Unit */
} Columns;

/* `figure` is an expression in `each`, an invocation, and `i`, its index. */
#define WRITE_COLUMN(columns, key, heading, unit, figure)                                         \
    do {                                                                                          \
        json_write_row((columns)->facts,                                                          \
                       packed_field(key, heading, unit, (columns)->steps[unit]));                 \
        for (size_t i = 0; i < (columns)->profile->invocations->count; i++) {                     \
            [[maybe_unused]] const Invocation *each = &(columns)->profile->invocations->items[i]; \
            packer_add_number((columns)->figures, figure);                                        \
        }                                                                                         \
    } while (0)

/* Both ends are rounded, not the length, so that neighbours in a lane never come to overlap. */
static int64_t steps_between(const Columns *columns, int64_t start_ns, int64_t end_ns)
{
    return in_steps(end_ns, columns->steps[UNIT_NS]) - in_steps(start_ns, columns->steps[UNIT_NS]);
}

static int64_t wall_steps(const Columns *columns, int32_t index)
{
    const Invocations *invocations = columns->profile->invocations;
    int64_t steps = 0;
    for (uint32_t i = 0; i < invocation_span_count(&invocations->items[index]); i++) {
        ActiveSpan span = invocation_span(invocations, index, i);
        steps += steps_between(columns, span.start_ns, span.end_ns);
    }
    return steps;
}

/* Each stretch for which the governor held an invocation, before its start or as a gap in its bar.
 */
static void write_holds(JsonWriter *facts, const Invocations *invocations)
{
    json_write_array(facts, "holds");
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        const Holds *holds = invocations->items[i].holds;
        for (uint32_t k = 0; holds != nullptr && k < holds->count; k++) {
            int64_t start_ns = in_steps(holds->spans[k].start_ns, NS_PER_US) * NS_PER_US;
            int64_t end_ns = in_steps(holds->spans[k].end_ns, NS_PER_US) * NS_PER_US;
            json_write_row(
                facts,
                json_of({"invocation", json_count(i)}, {"start_s", json_seconds(start_ns)},
                        {"end_s", json_seconds(end_ns)},
                        {"is_pause", json_object_new_boolean(k > 0 || holds->delay_ns == 0)}));
        }
    }
}

/* Each with the invocations that have a process of its own or of its descendants. */
static void write_daemons(JsonWriter *facts, const Invocations *invocations)
{
    const Recording *recording = invocations->recording;
    json_write_array(facts, "daemons");
    if (recording->daemon_count == 0)
        return;
    g_autofree json_object **of_process = g_new0(json_object *, recording->process_count);
    g_autofree bool *is_listed = g_new0(bool, invocations->count);
    for (size_t i = 0; i < recording->daemon_count; i++) {
        json_object **served = &of_process[recording->daemons[i].process];
        *served = *served ?: json_object_new_array();
    }
    for (size_t i = 0; i < recording->process_count; i++) {
        int64_t parent = recording->processes[i].parent;
        int32_t invocation = invocations->of_process[i];
        of_process[i] = of_process[i] ?: parent != NONE ? of_process[parent] : nullptr;
        if (of_process[i] != nullptr && !is_listed[invocation])
            json_object_array_add(of_process[i], json_count(invocation));
        is_listed[invocation] |= of_process[i] != nullptr;
    }
    for (size_t i = 0; i < recording->daemon_count; i++) {
        const Daemon *daemon = &recording->daemons[i];
        json_write_row(facts,
                       json_of({"name", json_text(daemon->name)},
                               {"cpu_s", json_seconds(daemon->cpu_ns)},
                               {"invocations", g_steal_pointer(&of_process[daemon->process])}));
    }
}

static void write_indices(JsonWriter *facts, const char *key, const GArray *indices)
{
    json_write_array(facts, key);
    for (size_t i = 0; i < indices->len; i++)
        json_write_row(facts, json_count(g_array_index(indices, int32_t, i)));
}

/* A new array of int32_t: the invocations of which the OOM killer took a process. */
static GArray *list_killed(const Profile *profile)
{
    GArray *killed = g_array_new(false, false, sizeof(int32_t));
    for (size_t i = 0; i < profile->verdicts->victims->len; i++) {
        const Invocation *each = contributor_at(profile->verdicts->victims, i)->invocation;
        g_array_append_vals(killed, &(int32_t){each - profile->invocations->items}, 1);
    }
    return killed;
}

/* The same, and what brought the build down. */
static GArray *list_failed(const Profile *profile)
{
    GArray *failed = list_killed(profile);
    g_autoptr(GArray) failures = failures_find(profile);
    for (size_t i = 0; i < failures->len; i++) {
        const Invocation *each = g_array_index(failures, Failure, i).invocation;
        g_array_append_vals(failed, &(int32_t){each - profile->invocations->items}, 1);
    }
    return failed;
}

static void write_columns(Columns *c, Texts *texts, size_t first_leaf)
{
    g_autofree int32_t *lanes = lanes_assign(c->profile);
    WRITE_COLUMN(c, "start_s", nullptr, UNIT_NS,
                 steps_between(c, i > 0 ? each[-1].start_ns : 0, each->start_ns));
    WRITE_COLUMN(c, "wall_s", "wall", UNIT_NS, wall_steps(c, (int32_t)i));
    WRITE_COLUMN(c, "weighted_s", "weighted", UNIT_NS,
                 in_steps(each->weighted_ns, c->steps[UNIT_NS]));
    WRITE_COLUMN(c, "lane", nullptr, UNIT_COUNT, lanes[i]);
    WRITE_COLUMN(c, "stage", nullptr, UNIT_COUNT,
                 first_leaf + stage_index_of(c->profile->stages, each));
    WRITE_COLUMN(c, "kind", nullptr, UNIT_COUNT, each->kind);
    WRITE_COLUMN(c, "tool", nullptr, UNIT_COUNT, texts_number(texts, each->tool));
    for (MetricId id = METRIC_USAGE; id < METRIC_COUNT; id++) {
        if (is_column_metric(id))
            WRITE_COLUMN(c, METRICS[id].key, METRICS[id].heading, METRICS[id].unit,
                         in_steps(usage_get(&each->usage, id), c->steps[METRICS[id].unit]));
    }
}

/* Without keys, which would be most of the text of a large tree. */
static json_object *describe_node(const StageNode *node, bool is_leaf)
{
    json_object *row = json_object_new_array();
    json_object_array_add(
        row, json_text(strcmp(node->name, TOP_STAGE) == 0 ? TOP_STAGE_LABEL : node->name));
    json_object_array_add(row, json_object_new_int(node->parent));
    json_object_array_add(row, json_object_new_boolean(is_leaf));
    json_object_array_add(row, json_text(BOUND_NAMES[node->bound]));
    for (MetricId id = METRIC_WEIGHTED; id < METRIC_COUNT; id++) {
        int64_t value = stage_metric(&node->figures, id);
        if (METRICS[id].unit == UNIT_NS && value > STAGE_STEP_NS)
            value -= value % STAGE_STEP_NS;
        if (METRICS[id].description != nullptr)
            json_object_array_add(row, json_figure(value, METRICS[id].unit));
    }
    return row;
}

static void write_stages(JsonWriter *facts, const GArray *tree, size_t first_leaf)
{
    json_write_array(facts, "stage_metrics");
    for (MetricId id = METRIC_WEIGHTED; id < METRIC_COUNT; id++) {
        if (METRICS[id].description != nullptr)
            json_write_row(facts, json_text(METRICS[id].key));
    }
    json_write_array(facts, "stages");
    for (size_t i = 0; i < tree->len; i++)
        json_write_row(facts, describe_node(&g_array_index(tree, StageNode, i), i >= first_leaf));
}

static void write_overview(JsonWriter *facts, const Profile *profile)
{
    const Recording *recording = profile->recording;
    json_write_member(facts, "wall_s", json_seconds(recording->run.wall_ns));
    json_write_member(facts, "cpus", json_number(host_cpus(&recording->host)));
    json_write_member(facts, "memory_bytes", json_count(recording->host.memory_bytes));
    json_write_member(facts, "phases", json_texts(PHASE_NAMES, PHASE_COUNT));
    json_write_member(facts, "kinds", json_texts(KIND_NAMES, KIND_COUNT));
    json_write_member(facts, "bounds", json_texts(BOUND_NAMES, BOUND_COUNT));
    json_write_member(facts, "invocation_count", json_count((int64_t)profile->invocations->count));
    json_write_member(facts, "cache_results", json_texts(CACHE_RESULT_NAMES, CACHE_RESULT_COUNT));
    json_write_member(facts, "terms", terms_as_json());
    json_write_member(facts, "details", details_fields());
    json_write_member(facts, "slices", series_of_slices(profile));
    json_write_member(facts, "cores", series_of_cores(recording));
    write_holds(facts, profile->invocations);
    write_daemons(facts, profile->invocations);
    write_indices(facts, "critical_path", profile->graph->critical_path);
}

void html_write_data(FILE *stream, const PageBuild *build, size_t room_bytes)
{
    const Profile *profile = build->profile;
    const Analysis *analysis = build->analysis;
    const GArray *tree = build->tree;
    Packer *facts = packer_new(), *figures = packer_new();
    g_autoptr(GArray) failed = list_failed(profile);
    Texts texts = texts_new(profile, failed);
    JsonWriter writer = {.stream = facts->input};
    write_overview(&writer, profile);
    g_autoptr(GArray) killed = list_killed(profile);
    write_indices(&writer, "failed", failed);
    write_indices(&writer, "killed", killed);
    json_write_member(&writer, "side", json_object_get(build->side));
    size_t first_leaf = tree->len - profile->stages->count;
    write_stages(&writer, tree, first_leaf);
    json_write_array(&writer, "columns");
    Columns columns = {profile, &writer, .figures = figures};
    memcpy(columns.steps, FINEST_STEPS, sizeof columns.steps);
    if (profile->invocations->count * COLUMN_BYTES > room_bytes / 2)
        columns.steps[UNIT_NS] = COARSE_STEP_NS;
    write_columns(&columns, &texts, first_leaf);
    size_t left_bytes = room_bytes - MIN(facts->packed->len + figures->packed->len, room_bytes);
    left_bytes = MAX(left_bytes, (size_t)((double)room_bytes * MIN_TEXT_SHARE));
    Packer *details = details_pack(&texts, analysis != nullptr ? &analysis->causes : nullptr,
                                   (size_t)((double)left_bytes * DETAILS_SHARE));
    left_bytes -= MIN(details->packed->len, left_bytes / 2);

    fputs("<div class=\"build\" hidden>\n", stream);
    packer_finish(figures, stream, "figures");
    packer_finish(details, stream, "details");
    texts_finish(&texts, stream, left_bytes);
    /* The curve is waited for last, so that it has the most time. */
    if (analysis != nullptr)
        json_write_member(&writer, "advice",
                          json_of({"peak", peak_data(profile)},
                                  {"findings", findings_data(analysis)},
                                  {"curve", curve_data(analysis)}));
    json_write_end(&writer);
    packer_finish(facts, stream, "facts");
    fputs("</div>\n", stream);
}
