/* Who is behind a total: the holders of memory, the programs that slept, the neighbours. */
#pragma once

#include "report/analysis/invocations/invocation.h"

/* An invocation, or all that goes by one name. Whoever makes a list says what its amounts are. */
typedef struct {
    int64_t amount;
    const Invocation *invocation; /* or null. Of several, the one with the largest part */
    const char *name;             /* or null for a single invocation */
    const Process *process;       /* where only one of the invocation's is meant */
    const Wait *wait;             /* what the invocation mostly slept for, where that was seen */
    int64_t count;                /* of the parts that were added under its name */
    int64_t largest_part;
} Contributor;

/* When its process began to work, if all the time that it was held is taken to have come first. */
static inline int64_t victim_start_ns(const Contributor *victim)
{
    const Process *process = victim->process;
    return process->start_ns +
           invocation_held_between_ns(victim->invocation, process->start_ns, process->end_ns);
}

static inline GArray *contributors_new(void)
{
    return g_array_new(false, true, sizeof(Contributor));
}

static inline Contributor *contributor_at(const GArray *contributors, size_t index)
{
    return &g_array_index(contributors, Contributor, index);
}

/* Returns the new one, for its other fields to be set. */
Contributor *contributors_add(GArray *contributors, int64_t amount, const Invocation *invocation);
/* Puts the largest first, and returns its argument. */
GArray *contributors_sort(GArray *contributors);
/* The sum of the amounts from the index `first` on. */
int64_t contributors_sum(const GArray *contributors, size_t first);

/* Sums parts by name. */
typedef struct {
    GArray *contributors;
    GHashTable *positions;
} Tally;

Tally tally_start(void);
void tally_add(Tally *tally, const char *name, const Invocation *invocation, int64_t amount);
/* A new array of Contributor, the largest first. */
GArray *tally_finish(Tally *tally);
