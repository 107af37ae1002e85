/* The Trace Event Format, which Perfetto and chrome://tracing open. Events on one thread must not
 * overlap, so a thread here is a lane; and a process is a group of tracks. */
#include <math.h>

#include "base/clock.h"
#include "report/analysis/labels.h"
#include "report/format/json_row.h"
#include "report/format/report.h"
#include "report/format/run.h"
#include "report/format/tracks.h"

typedef enum { GROUP_JOBS = 1, GROUP_RESOURCES, GROUP_DRIVERS, GROUP_END } Group;

static const char *const GROUP_NAMES[GROUP_END] = {nullptr, "Jobs", "Resources", "Drivers"};

/* Some viewers need thread ids that are unique in the trace, and unlike any process id. */
enum { THREADS_PER_GROUP = 1 << 24 };

/* A viewer holds the whole trace in memory, so the more commands there are, the shorter. */
enum {
    ALL_COMMANDS_BYTES = 32 << 20,
    MAX_EVENT_COMMAND_BYTES = 4096,
    MIN_EVENT_COMMAND_BYTES = 100
};

typedef struct {
    const Profile *profile;
    JsonWriter writer;
    const int32_t *lanes;
    const bool *critical;
    GString *event; /* the one at hand */
} Trace;

static Group group_of(const Invocation *invocation)
{
    return invocation->kind == KIND_DRIVER ? GROUP_DRIVERS : GROUP_JOBS;
}

static GString *start_event(Trace *trace, const char *phase, const char *name, Group group,
                            int32_t lane, int64_t time_ns)
{
    GString *event = g_string_assign(trace->event, "{");
    row_add_text(event, "ph", phase);
    row_add_text(event, "name", name);
    row_add_count(event, "pid", group);
    row_add_count(event, "tid", (int64_t)group * THREADS_PER_GROUP + lane);
    row_add_count(event, "ts", time_ns / NS_PER_US);
    return event;
}

static void end_event(Trace *trace, GString *event)
{
    json_write_spelt_row(&trace->writer, g_string_append_c(event, '}'));
}

static void write_event(Trace *trace, GString *event, json_object *arguments)
{
    row_add_value(event, "args", arguments);
    end_event(trace, event);
}

static void write_names(Trace *trace)
{
    int32_t named[GROUP_END] = {};
    for (Group group = GROUP_JOBS; group < GROUP_END; group++) {
        write_event(trace, start_event(trace, "M", "process_name", group, 0, 0),
                    json_of({"name", json_text(GROUP_NAMES[group])}));
        write_event(trace, start_event(trace, "M", "process_sort_index", group, 0, 0),
                    json_of({"sort_index", json_count(group)}));
    }
    for (size_t i = 0; i < trace->profile->invocations->count; i++) {
        Group group = group_of(&trace->profile->invocations->items[i]);
        if (trace->lanes[i] < named[group])
            continue;
        g_autofree char *name = g_strdup_printf("lane %d", ++named[group]);
        write_event(trace, start_event(trace, "M", "thread_name", group, trace->lanes[i], 0),
                    json_of({"name", json_text(name)}));
        write_event(trace, start_event(trace, "M", "thread_sort_index", group, trace->lanes[i], 0),
                    json_of({"sort_index", json_count(trace->lanes[i])}));
    }
}

static void write_counters(Trace *trace, const Slice *slice, int64_t time_ns)
{
    for (const Series *series = TIMELINE_SERIES; series->key != nullptr; series++) {
        double value = series_value(series, trace->profile, slice);
        if (!isnan(value))
            write_event(trace, start_event(trace, "C", series->key, GROUP_RESOURCES, 0, time_ns),
                        json_of({"value", json_number(value)}));
    }
    json_object *shares = json_object_new_object();
    for (Bound bound = 0; bound < BOUND_COUNT; bound++)
        json_set(shares, BOUND_NAMES[bound],
                 json_number(round(100 * slice->verdict.shares[bound])));
    write_event(trace, start_event(trace, "C", "bound_percent", GROUP_RESOURCES, 0, time_ns),
                shares);
}

static void describe(const Trace *trace, const Invocation *invocation, const char *command)
{
    const Profile *profile = trace->profile;
    GString *event = trace->event;
    g_autofree char *stage = stage_path(stage_of(profile->stages, invocation));
    row_add_text(event, "stage", stage);
    row_add_boolean(event, "critical", trace->critical[invocation - profile->invocations->items]);
    row_add_count(event, "exit", shell_status(invocation->wait_status));
    row_add_seconds(event, "weighted_s", invocation->weighted_ns);
    row_add_usage(event, &invocation->usage);
    row_add_text(event, "directory", invocation_directory(profile->invocations, invocation));
    row_add_text(event, "command", command);
}

/* An arrow's end binds to the event that is open on its thread at that time. */
static void write_arrow_end(Trace *trace, const char *phase, const Invocation *at, int64_t id)
{
    const Invocations *invocations = trace->profile->invocations;
    ActiveSpan span = invocation_span(invocations, (int32_t)(at - invocations->items), 0);
    GString *event = start_event(trace, phase, "critical path", group_of(at),
                                 trace->lanes[span.invocation], (span.start_ns + span.end_ns) / 2);
    row_add_text(event, "cat", "critical");
    row_add_count(event, "id", id);
    if (*phase == 'f')
        row_add_text(event, "bp", "e");
    end_event(trace, event);
}

/* One that was paused has an event for each stretch in which it ran. The first has its figures. */
static void write_spans(Trace *trace, int32_t index, const char *command)
{
    const Profile *profile = trace->profile;
    const Invocation *invocation = &profile->invocations->items[index];
    g_autofree char *name = invocation_label(invocation);
    for (uint32_t i = 0; i < invocation_span_count(invocation); i++) {
        ActiveSpan span = invocation_span(profile->invocations, index, i);
        GString *event =
            start_event(trace, "X", name, group_of(invocation), trace->lanes[index], span.start_ns);
        row_add_count(event, "dur", span.end_ns / NS_PER_US - span.start_ns / NS_PER_US);
        row_add_text(event, "cat", PHASE_NAMES[stage_of(profile->stages, invocation)->phase]);
        row_open(event, "args", '{');
        if (i == 0)
            describe(trace, invocation, command);
        else
            row_add_boolean(event, "resumed", true);
        end_event(trace, g_string_append_c(event, '}'));
    }
}

static void write_invocations(Trace *trace, const GPtrArray *invocations)
{
    const Profile *profile = trace->profile;
    const Invocation *previous = nullptr; /* on the critical path */
    g_autoptr(GString) command = g_string_new(nullptr);
    g_auto(Words) words = {};
    size_t command_bytes = CLAMP(ALL_COMMANDS_BYTES / (invocations->len + 1),
                                 MIN_EVENT_COMMAND_BYTES, MAX_EVENT_COMMAND_BYTES);
    for (size_t i = 0; i < invocations->len && !ferror(trace->writer.stream); i++) {
        const Invocation *each = invocations->pdata[i];
        size_t index = each - profile->invocations->items;
        command_line_assign(command, &words, profile->recording,
                            invocation_command(profile->invocations, each), command_bytes);
        write_spans(trace, (int32_t)index, command->str);
        if (trace->critical[index] && previous != nullptr && previous->end_ns <= each->start_ns) {
            write_arrow_end(trace, "s", previous, (int64_t)index);
            write_arrow_end(trace, "f", each, (int64_t)index);
        }
        previous = trace->critical[index] ? each : previous;
    }
}

void write_trace(const Report *report, FILE *stream)
{
    const Profile *profile = report->profile;
    const Timeline *timeline = &profile->verdicts->timeline;
    g_autofree int32_t *lanes = lanes_assign(profile);
    g_autoptr(GString) event = g_string_new(nullptr);
    Trace trace = {profile, {.stream = stream}, lanes, report->rows->critical, event};
    json_write_array(&trace.writer, "traceEvents");
    write_names(&trace);
    write_invocations(&trace, report->rows->invocations);
    /* A counter holds its value until its next event, so the last slice needs two. */
    for (size_t i = 0; i < timeline->count; i++) {
        write_counters(&trace, &timeline->slices[i], timeline->slices[i].start_ns);
        if (i + 1 == timeline->count)
            write_counters(&trace, &timeline->slices[i], timeline->slices[i].end_ns);
    }
    json_write_member(&trace.writer, "displayTimeUnit", json_text("ms"));
    json_write_end(&trace.writer);
}
