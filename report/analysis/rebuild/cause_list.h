/* The root causes of a build's work, with what each one cost. */
#pragma once

#include "report/analysis/rebuild/reasons.h"
#include "report/analysis/rebuild/triggers.h"

typedef struct {
    Explanation root;
    const Task *task;     /* the first that it set off; null if other causes have all its work */
    size_t root_count;    /* the tasks that it set off directly */
    bool has_other_files; /* than the root's, which is the first */
    const RecordedFile *rewritten; /* by a rule that runs every time, with the same contents */
    size_t compiles, links, others;
    int64_t cpu_ns;
    int32_t number; /* in the order in which they were found */
} RootCause;

typedef struct {
    const Tasks *tasks;
    GArray *items;        /* of RootCause, the costliest first. Each task counts for one */
    RootCause total;      /* only its counts and time */
    size_t sharing_count; /* of the changed files without work; some of them end the items */
    int32_t *of_task;     /* the index of each one's cause, or NONE */
    bool is_clean;        /* no compile or link found an output of an earlier build */
} Causes;

/* Once each task has its cause: counts their invocations, drops those without any, and sorts them.
 */
void cause_list_finish(Causes *causes, Triggers *triggers);

static inline const RootCause *cause_at(const Causes *causes, size_t index)
{
    return &g_array_index(causes->items, RootCause, index);
}

/* Null for one that is no work, or where causes were not looked for. */
static inline const RootCause *cause_of_invocation(const Causes *causes, int32_t invocation)
{
    if (causes->of_task == nullptr || !task_of(causes->tasks, invocation)->is_work)
        return nullptr;
    int32_t index = causes->of_task[causes->tasks->of_invocation[invocation]];
    return index != NONE ? cause_at(causes, index) : nullptr;
}

/* Without a baseline, a changed flag would look like a rule that runs every time. */
static inline bool is_sure_without_baseline(const RootCause *cause)
{
    return cause->root.reason <= REASON_FUTURE || cause->root.reason == REASON_MISSING;
}

static inline size_t cause_invocations(const RootCause *cause)
{
    return cause->compiles + cause->links + cause->others;
}
