#include "report/format/html/data.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "report/analysis/graph/graph.h"
#include "report/analysis/query/rollup.h"
#include "report/format/forecast.h"
#include "report/format/html/texts.h"
#include "report/format/phrases.h"
#include "report/format/tracks.h"

/* However many invocations there are, this share of the room is kept for names and commands. */
constexpr double MIN_TEXT_SHARE = 1.0 / 3;
/* This many holders fit beside the curve, and a bar of this share of the largest still shows. */
enum { MAX_PEAK_HOLDERS = 9 };
constexpr double MIN_HOLDER_SHARE = 0.02;
/* Steps times cores. 256 cores still get a step for each pixel of a wide screen. */
enum { MAX_CORE_CELLS = 400000 };

/* The resolution of a column of figures, by its unit. The page shows nothing finer. */
static const int64_t STEPS[] = {[UNIT_NS] = NS_PER_US, [UNIT_BYTES] = 1024, [UNIT_COUNT] = 1};
/* Likewise for a stage's times. */
constexpr int64_t STAGE_STEP_NS = 10 * NS_PER_US;

typedef struct {
    const Profile *profile;
    JsonWriter *facts;
    Packer *figures;
} Columns;

/* Only those with a heading are listed in an invocation's details. */
static void start_column(Columns *columns, const char *key, const char *heading, Unit unit)
{
    json_write_row(columns->facts, json_of({"key", json_text(key)}, {"heading", json_text(heading)},
                                           {"scale", json_figure(STEPS[unit], unit)}));
}

static int64_t in_steps(int64_t figure, Unit unit)
{
    return figure < 0 ? UNKNOWN : (figure + STEPS[unit] - 1) / STEPS[unit];
}

/* `figure` is an expression in `each`, an invocation, and `i`, its index. */
#define WRITE_COLUMN(columns, key, heading, unit, figure)                                         \
    do {                                                                                          \
        start_column(columns, key, heading, unit);                                                \
        for (size_t i = 0; i < (columns)->profile->invocations->count; i++) {                     \
            [[maybe_unused]] const Invocation *each = &(columns)->profile->invocations->items[i]; \
            packer_add_number((columns)->figures, figure);                                        \
        }                                                                                         \
    } while (0)

/* Both ends are rounded, not the length, so that neighbours in a lane never come to overlap. */
static int64_t steps_between(int64_t start_ns, int64_t end_ns)
{
    return in_steps(end_ns, UNIT_NS) - in_steps(start_ns, UNIT_NS);
}

static int64_t wall_steps(const Invocations *invocations, int32_t index)
{
    int64_t steps = 0;
    for (uint32_t i = 0; i < invocation_span_count(&invocations->items[index]); i++) {
        ActiveSpan span = invocation_span(invocations, index, i);
        steps += steps_between(span.start_ns, span.end_ns);
    }
    return steps;
}

static json_object *rounded_time(int64_t time_ns)
{
    return json_seconds(in_steps(time_ns, UNIT_NS) * STEPS[UNIT_NS]);
}

/* The gaps in the invocations' bars. */
static void write_pauses(JsonWriter *facts, const Invocations *invocations)
{
    json_write_array(facts, "pauses");
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        for (uint32_t k = 1; k < invocation_span_count(&invocations->items[i]); k++)
            json_write_row(
                facts,
                json_of({"invocation", json_count(i)},
                        {"start_s", rounded_time(invocation_span(invocations, i, k - 1).end_ns)},
                        {"end_s", rounded_time(invocation_span(invocations, i, k).start_ns)}));
    }
}

static void write_columns(Columns *c, Texts *texts, size_t first_leaf)
{
    const Exec *execs = c->profile->recording->execs;
    g_autofree int32_t *lanes = lanes_assign(c->profile);
    WRITE_COLUMN(c, "start_s", nullptr, UNIT_NS,
                 steps_between(i > 0 ? each[-1].start_ns : 0, each->start_ns));
    WRITE_COLUMN(c, "wall_s", "wall", UNIT_NS, wall_steps(c->profile->invocations, (int32_t)i));
    WRITE_COLUMN(c, "weighted_s", "weighted", UNIT_NS, in_steps(each->weighted_ns, UNIT_NS));
    WRITE_COLUMN(c, "lane", nullptr, UNIT_COUNT, lanes[i]);
    WRITE_COLUMN(c, "stage", nullptr, UNIT_COUNT,
                 first_leaf + stage_index_of(c->profile->stages, each));
    WRITE_COLUMN(c, "kind", nullptr, UNIT_COUNT, each->kind);
    WRITE_COLUMN(c, "tool", nullptr, UNIT_COUNT, texts_number(texts, each->tool));
    WRITE_COLUMN(c, "wait_status", nullptr, UNIT_COUNT, each->wait_status);
    WRITE_COLUMN(c, "truncated", nullptr, UNIT_COUNT,
                 each->exec != NONE && execs[each->exec].truncated > 0);
    for (MetricId id = METRIC_USAGE; id < METRIC_COUNT; id++)
        WRITE_COLUMN(c, METRICS[id].key, METRICS[id].heading, METRICS[id].unit,
                     in_steps(usage_get(&each->usage, id), METRICS[id].unit));
}

static json_object *describe_node(const StageNode *node, bool is_leaf)
{
    json_object *row =
        json_of({"name", json_text(strcmp(node->name, TOP_STAGE) == 0 ? "(top)" : node->name)},
                {"parent", json_object_new_int(node->parent)},
                {"is_phase", json_object_new_boolean(is_leaf)});
    for (MetricId id = METRIC_WEIGHTED; id < METRIC_COUNT; id++) {
        int64_t value = stage_metric(&node->figures, id);
        if (METRICS[id].unit == UNIT_NS && value > STAGE_STEP_NS)
            value -= value % STAGE_STEP_NS;
        if (METRICS[id].description != nullptr)
            json_set(row, METRICS[id].key, json_figure(value, METRICS[id].unit));
    }
    return json_with(row, {"bound", json_text(BOUND_NAMES[node->bound])});
}

static json_object *describe_peak(const Profile *profile)
{
    json_object *holders = json_object_new_array();
    const MemoryUse *memory = &profile->verdicts->memory;
    const GArray *largest = memory->holders;
    int64_t unlisted_count = 0;
    for (size_t i = 0; i < largest->len; i++) {
        const Contributor *holder = contributor_at(largest, i);
        if (i >= MAX_PEAK_HOLDERS ||
            holder->amount < contributor_at(largest, 0)->amount * MIN_HOLDER_SHARE) {
            unlisted_count++;
            continue;
        }
        json_object_array_add(
            holders,
            json_of({"invocation", json_count(holder->invocation - profile->invocations->items)},
                    {"bytes", json_count(holder->amount)}));
    }
    g_autofree char *files = describe_tmpfs(memory);
    return json_of({"unlisted", json_count(unlisted_count)},
                   {"bytes", json_count(profile->stages->peak_memory_bytes)},
                   {"time_s", json_seconds(profile->stages->peak_memory_time_ns)},
                   {"tmpfs", json_text(files)}, {"tmpfs_bytes", json_count(memory->tmpfs_bytes)},
                   {"holders", holders});
}

/* The levels over time that the page draws. */
static json_object *series_of_slices(const Timeline *timeline)
{
    json_object *object = json_object_new_object(), *ends = json_object_new_array();
    for (size_t i = 0; i < timeline->count; i++)
        json_object_array_add(ends, json_seconds(timeline->slices[i].end_ns));
    json_set(object, "end_s", ends);

    for (const Series *series = TIMELINE_SERIES; series->key != nullptr; series++) {
        json_object *values = json_object_new_array();
        for (size_t i = 0; i < timeline->count; i++)
            json_object_array_add(values, json_number(series_value(series, &timeline->slices[i])));
        json_set(object, series->key, values);
    }

    json_object *bounds = json_object_new_array();
    for (size_t bound = 0; bound < BOUND_COUNT; bound++) {
        json_object *shares = json_object_new_array();
        for (size_t i = 0; i < timeline->count; i++) {
            double share = timeline->slices[i].verdict.shares[bound];
            json_object_array_add(shares, json_number(round(100 * share) / 100));
        }
        json_object_array_add(bounds, shares);
    }
    return json_with(object, {"shares", bounds});
}

typedef struct {
    json_object *percents; /* Null for a core that was never sampled */
    int64_t busy_ns;
    int64_t shown_ns; /* busy_ns at the end of the last step */
} CoreSeries;

static void end_step(CoreSeries *cores, size_t count, int64_t length_ns)
{
    for (CoreSeries *core = cores; core < cores + count; core++) {
        double percent = 100 * (double)(core->busy_ns - core->shown_ns) / (double)length_ns;
        if (core->percents != nullptr)
            json_object_array_add(core->percents, json_count(lround(CLAMP(percent, 0, 100))));
        core->shown_ns = core->busy_ns;
    }
}

static json_object *series_of_cores(const Recording *recording)
{
    const CoreSample *samples = recording->core_samples;
    size_t sample_count = recording->core_sample_count, core_count = 1;
    for (size_t i = 0; i < sample_count; i++)
        core_count = MAX(core_count, (size_t)samples[i].core + 1);
    g_autofree CoreSeries *cores = g_new0(CoreSeries, core_count);
    for (size_t i = 0; i < sample_count; i++)
        cores[samples[i].core].percents =
            cores[samples[i].core].percents ?: json_object_new_array();

    json_object *ends = json_object_new_array(), *busy = json_object_new_array();
    int64_t shortest_ns = recording->run.wall_ns / (int64_t)(MAX_CORE_CELLS / core_count);
    int64_t start_ns = 0;
    for (size_t i = 0; i < sample_count; i++) {
        int64_t time_ns = samples[i].time_ns;
        bool last = i + 1 == sample_count;
        cores[samples[i].core].busy_ns = samples[i].busy_ns;
        if ((last || samples[i + 1].time_ns > time_ns) &&
            time_ns - start_ns > (last ? 0 : shortest_ns)) {
            end_step(cores, core_count, time_ns - start_ns);
            json_object_array_add(ends, json_seconds(time_ns));
            start_ns = time_ns;
        }
    }
    for (size_t i = 0; i < core_count; i++) {
        if (cores[i].percents != nullptr)
            json_object_array_add(busy, cores[i].percents);
    }
    return json_of({"end_s", ends}, {"busy", busy});
}

static void write_overview(JsonWriter *facts, const Profile *profile, const char *title)
{
    const Recording *recording = profile->recording;
    json_write_member(facts, "title", json_text(title));
    json_write_member(facts, "wall_s", json_seconds(recording->run.wall_ns));
    json_write_member(facts, "cpus", json_number(host_cpus(&recording->host)));
    json_write_member(facts, "memory_bytes", json_count(recording->host.memory_bytes));
    json_write_member(facts, "phases", json_texts(PHASE_NAMES, PHASE_COUNT));
    json_write_member(facts, "kinds", json_texts(KIND_NAMES, KIND_COUNT));
    json_write_member(facts, "bounds", json_texts(BOUND_NAMES, BOUND_COUNT));
    json_write_member(facts, "invocation_count", json_count((int64_t)profile->invocations->count));
    json_write_member(facts, "slices", series_of_slices(&profile->verdicts->timeline));
    json_write_member(facts, "cores", series_of_cores(recording));
    json_write_member(facts, "peak", title == nullptr ? describe_peak(profile) : nullptr);
    write_pauses(facts, profile->invocations);
    json_write_array(facts, "critical_path");
    for (size_t i = 0; i < profile->graph->critical_path->len; i++)
        json_write_row(facts, json_count(g_array_index(profile->graph->critical_path, int32_t, i)));
}

void html_write_data(FILE *stream, const Profile *profile, const GArray *tree, const char *title,
                     const Analysis *analysis, size_t room_bytes)
{
    Packer *facts = packer_new(), *figures = packer_new();
    Texts texts = texts_new(profile);
    JsonWriter writer = {.stream = facts->input};
    write_overview(&writer, profile, title);
    json_write_array(&writer, "stages");
    size_t first_leaf = tree->len - profile->stages->count;
    for (size_t i = 0; i < tree->len; i++)
        json_write_row(&writer, describe_node(&g_array_index(tree, StageNode, i), i >= first_leaf));
    json_write_array(&writer, "columns");
    write_columns(&(Columns){profile, &writer, figures}, &texts, first_leaf);
    size_t left_bytes = room_bytes - MIN(facts->packed->len + figures->packed->len, room_bytes);

    fputs("<div class=\"build\" hidden>\n", stream);
    packer_finish(figures, stream, "figures");
    texts_finish(&texts, stream, MAX(left_bytes, (size_t)(room_bytes * MIN_TEXT_SHARE)));
    /* The curve is waited for last, so that it has the most time. */
    const Curve *curve = analysis != nullptr ? analysis_curve(analysis) : nullptr;
    if (curve != nullptr)
        json_write_member(
            &writer, "curve",
            json_of({"points", curve_as_json(curve)}, {"knee", json_count((int64_t)curve->knee)}));
    json_write_end(&writer);
    packer_finish(facts, stream, "facts");
    fputs("</div>\n", stream);
}
