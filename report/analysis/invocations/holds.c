/* Takes the time for which the governor held an invocation out of its life. An invocation is held
 * while one of its processes or children is, and none of its children runs. So a recipe's shell is
 * held along with its compiler. */
#include "report/analysis/invocations/parts.h"

#include "base/order.h"

/* A hold passes up through so many parents, which keeps the work in proportion to the holds. */
constexpr int MOST_HELD_LEVELS = 8;
/* All of a build tool's jobs are held for a moment each time that one ends. */
constexpr int64_t SHORTEST_TOOL_HOLD_NS = 20 * NS_PER_MS;

typedef struct {
    int64_t time_ns;
    int held;    /* in the number of its processes and children that are held */
    int running; /* and of its children that are not */
} Change;

/* Of one invocation. */
typedef struct {
    GArray *changes;        /* of Change; null unless it or a descendant was held */
    int64_t first_child_ns; /* the earliest start among its children */
    int levels;             /* that its children's holds have passed up through */
    bool was_stopped;       /* one of its own processes was */
    bool was_paused;
    bool is_counted; /* it or an invocation above it counts as a held job */
} HoldNotes;

static void add_span(GArray *changes, int64_t start_ns, int64_t end_ns, int held, int running)
{
    g_array_append_vals(changes, ((Change[]){{start_ns, held, running}, {end_ns, -held, -running}}),
                        2);
}

/* A fork that is held before its exec already counts as the program that it becomes. */
static int32_t invocation_of_hold(const Invocations *invocations, const Hold *hold)
{
    const Recording *recording = invocations->recording;
    const Process *process = &recording->processes[hold->process];
    int64_t time_ns = hold->start_ns + (hold->time_ns - hold->start_ns) / 2;
    if (process->exec_count > 0)
        time_ns = MAX(time_ns, recording->execs[process->first_exec].time_ns);
    return invocation_at(invocations, hold->process, time_ns);
}

static void note_holds(const Invocations *invocations, HoldNotes *notes)
{
    const Recording *recording = invocations->recording;
    for (size_t i = 0; i < recording->hold_count; i++) {
        const Hold *hold = &recording->holds[i];
        int32_t index = invocation_of_hold(invocations, hold);
        for (int32_t up = index; up != NONE && notes[up].changes == nullptr;
             up = invocations->items[up].parent)
            notes[up] =
                (HoldNotes){g_array_new(false, false, sizeof(Change)), .first_child_ns = INT64_MAX};
        add_span(notes[index].changes, hold->start_ns, hold->time_ns, 1, 0);
        notes[index].was_stopped = true;
        notes[index].was_paused |= hold->is_pause > 0;
    }
}

static int by_time(const void *a, const void *b)
{
    return COMPARE(((const Change *)a)->time_ns, ((const Change *)b)->time_ns);
}

static void keep_span(Holds *holds, const Invocation *invocation, int64_t start_ns, int64_t end_ns)
{
    start_ns = MAX(start_ns, invocation->start_ns);
    end_ns = MIN(end_ns, invocation->end_ns);
    if (end_ns - start_ns <= (invocation->role == ROLE_BUILD_TOOL ? SHORTEST_TOOL_HOLD_NS : 0))
        return;
    holds->spans[holds->count++] = (HeldSpan){start_ns, end_ns, holds->paused_ns};
    holds->paused_ns += end_ns - start_ns;
}

/* New, with all of its time as paused_ns. */
static Holds *merge_changes(const Invocation *invocation, GArray *changes)
{
    g_array_sort(changes, by_time);
    const Change *all = (const Change *)changes->data;
    Holds *holds = g_malloc0(sizeof(Holds) + changes->len / 2 * sizeof(HeldSpan));
    int64_t since_ns = UNKNOWN;
    Change sum = {};
    for (size_t i = 0; i < changes->len; i++) {
        sum.held += all[i].held;
        sum.running += all[i].running;
        bool is_held = sum.held > 0 && sum.running == 0;
        if ((i + 1 < changes->len && all[i + 1].time_ns == all[i].time_ns) ||
            is_held == (since_ns != UNKNOWN))
            continue;
        if (!is_held)
            keep_span(holds, invocation, since_ns, all[i].time_ns);
        since_ns = is_held ? all[i].time_ns : UNKNOWN;
    }
    return g_realloc(holds, sizeof(Holds) + holds->count * sizeof(HeldSpan));
}

/* Null where it was never held. One that worked on beside its held children was not. */
static Holds *find_holds(Invocations *invocations, const Invocation *invocation,
                         const HoldNotes *notes)
{
    if (notes->changes == nullptr)
        return nullptr;
    Holds *holds = merge_changes(invocation, notes->changes);
    g_ptr_array_add(invocations->holds, holds);
    int64_t rest_ns = invocation->end_ns - invocation->start_ns - holds->paused_ns;
    bool worked_on = !notes->was_stopped && invocation->usage.cpu_ns > rest_ns + START_UP_NS;
    return holds->count > 0 && !worked_on ? holds : nullptr;
}

static void pass_up(const Invocation *child, const HoldNotes *own, HoldNotes *parent)
{
    add_span(parent->changes, invocation_launch_ns(child), child->end_ns, 0, 1);
    parent->first_child_ns = MIN(parent->first_child_ns, child->start_ns);
    if (child->holds == nullptr || own->levels == MOST_HELD_LEVELS)
        return;
    parent->levels = MAX(parent->levels, own->levels + 1);
    for (uint32_t i = 0; i < child->holds->count; i++)
        add_span(parent->changes, child->holds->spans[i].start_ns, child->holds->spans[i].end_ns, 1,
                 -1);
}

/* The moment that it ran before its first hold is taken to come just after. */
static void delay_start(Invocation *invocation, Holds *holds, int64_t first_child_ns)
{
    const HeldSpan *first = holds->spans;
    int64_t delay_ns = first->end_ns - first->start_ns;
    if (first->start_ns - invocation->start_ns > START_UP_NS ||
        invocation->start_ns + delay_ns > first_child_ns)
        return;
    holds->delay_ns = delay_ns;
    holds->paused_ns -= delay_ns;
    invocation->start_ns += delay_ns;
    if (invocation->replaced_ns < first->end_ns)
        invocation->replaced_ns = MIN(invocation->replaced_ns + delay_ns, first->end_ns);
}

/* A job that was stopped along with its children counts once. */
static void count_held_jobs(Invocations *invocations, HoldNotes *notes)
{
    HeldJobs *jobs = &invocations->held_jobs;
    for (size_t i = 1; i < invocations->count; i++) {
        const Invocation *each = &invocations->items[i];
        notes[i].is_counted = notes[MAX(each->parent, 0)].is_counted;
        if (notes[i].is_counted || !notes[i].was_stopped || each->holds == nullptr)
            continue;
        notes[i].is_counted = true;
        jobs->count++;
        jobs->paused_count += notes[i].was_paused;
        jobs->held_ns = MIN(jobs->held_ns + invocation_held_ns(each), MAX_FIGURE);
    }
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const ActiveSpan *)a)->start_ns, ((const ActiveSpan *)b)->start_ns);
}

/* The sort is stable, so parents stay first. */
static void order_by_start(Invocations *invocations)
{
    size_t count = invocations->count;
    g_autoptr(GArray) order = g_array_sized_new(false, false, sizeof(ActiveSpan), count);
    for (size_t i = 0; i < count; i++)
        g_array_append_vals(order, &(ActiveSpan){i, .start_ns = invocations->items[i].start_ns}, 1);
    g_array_sort(order, by_start);
    g_autofree Invocation *before = invocations->items;
    int32_t *moved = invocations->by_launch = g_new0(int32_t, count);
    invocations->items = g_new(Invocation, count);
    for (size_t i = 0; i < count; i++) {
        int32_t index = g_array_index(order, ActiveSpan, i).invocation;
        moved[index] = (int32_t)i;
        invocations->items[i] = before[index];
        invocations->items[i].parent = i > 0 ? moved[MAX(before[index].parent, 0)] : NONE;
    }
    invocations_renumber(invocations, moved);
}

static GArray *list_active_spans(const Invocations *invocations)
{
    GArray *spans = g_array_sized_new(false, false, sizeof(ActiveSpan), invocations->count);
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        for (uint32_t k = 0; k < invocation_span_count(&invocations->items[i]); k++) {
            ActiveSpan span = invocation_span(invocations, i, k);
            g_array_append_val(spans, span);
        }
    }
    g_array_sort(spans, by_start);
    return spans;
}

void invocations_remove_holds(Invocations *invocations)
{
    if (invocations->recording->hold_count == 0)
        return;
    g_autofree HoldNotes *notes = g_new0(HoldNotes, invocations->count);
    note_holds(invocations, notes);
    for (size_t i = invocations->count; i-- > 1;) {
        Invocation *each = &invocations->items[i];
        Holds *holds = find_holds(invocations, each, &notes[i]);
        each->holds = holds;
        if (holds != nullptr)
            delay_start(each, holds, notes[i].first_child_ns);
        if (each->parent != NONE && notes[each->parent].changes != nullptr)
            pass_up(each, &notes[i], &notes[each->parent]);
        g_clear_pointer(&notes[i].changes, g_array_unref);
    }
    g_clear_pointer(&notes[0].changes, g_array_unref);
    count_held_jobs(invocations, notes);
    order_by_start(invocations);
    invocations->active_spans = list_active_spans(invocations);
}
