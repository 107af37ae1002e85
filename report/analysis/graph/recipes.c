/* Make starts each line of a recipe as a process of its own, in the slot of the line before. Where
 * the makefile does not tell, such lines show by a pattern: one tool is always followed at once by
 * another. */
#include "report/analysis/graph/steps.h"

#include <string.h>

#include "base/clock.h"
#include "base/heap.h"

/* Make needs about a millisecond for this, and more on a busy machine. */
constexpr int64_t MOST_LINE_GAP_NS = 50 * NS_PER_MS;
/* Fewer repeats happen by chance. */
constexpr int LEAST_REPEATS = 4;
/* Jobs that end together can swap their followers, so the pattern need not be perfect. */
constexpr double LEAST_FOLLOWING_SHARE = 0.8;

/* The runs of one tool under one driver, and which other tool they follow. */
typedef struct Pattern {
    int32_t driver;
    const char *tool;
    int32_t first;
    int32_t runs;
    struct Pattern *leader; /* whose end most of its runs followed, by a running majority vote */
    int32_t votes;
    int32_t followed;
    int32_t last_ended; /* the top of a stack of its runs that no line has continued yet */
} Pattern;

static guint pattern_hash(const void *key)
{
    const Pattern *pattern = key;
    return g_str_hash(pattern->tool) * 31 + (guint)pattern->driver;
}

static gboolean pattern_equal(const void *a, const void *b)
{
    const Pattern *x = a, *y = b;
    return x->driver == y->driver && strcmp(x->tool, y->tool) == 0;
}

static Pattern *pattern_of(GHashTable *patterns, const Invocation *invocation, int32_t index)
{
    Pattern key = {invocation->parent, invocation->tool, .first = index, .last_ended = NONE};
    Pattern *pattern = g_hash_table_lookup(patterns, &key);
    if (pattern == nullptr)
        g_hash_table_add(patterns, pattern = g_memdup2(&key, sizeof key));
    pattern->runs++;
    return pattern;
}

static void vote(Pattern *pattern, Pattern *leader)
{
    if (pattern->votes == 0)
        pattern->leader = leader;
    pattern->votes += pattern->leader == leader ? 1 : -1;
}

/* Where every slot is refilled at once, the last line of a recipe is also followed by the first
 * of the next. The first line is the one that ran first. */
static bool is_later_line(const Pattern *pattern)
{
    const Pattern *leader = pattern->leader;
    return leader != nullptr && leader->first < pattern->first &&
           pattern->followed >= LEAST_REPEATS &&
           pattern->followed >= LEAST_FOLLOWING_SHARE * MAX(pattern->runs, leader->runs);
}

/* Gives each start the latest end before it that no other start has taken. The ends wait on a stack
 * for each driver, or with `by_pattern` on one for each tool. */
static void match_ends(const Invocations *invocations, Pattern *const *patterns, bool by_pattern,
                       int32_t *previous)
{
    const Invocation *all = invocations->items;
    g_autofree int32_t *below = g_new(int32_t, invocations->count);
    g_autofree int32_t *driver_tops = g_new(int32_t, invocations->count);
    g_auto(Heap) running = {};
    for (size_t rank = 0; rank < invocations->count; rank++) {
        int32_t i = invocations_launched(invocations, rank);
        previous[i] = driver_tops[i] = NONE;
        if (patterns[i] == nullptr)
            continue;
        int64_t launch_ns = invocation_launch_ns(&all[i]);
        while (heap_has_due(&running, (double)launch_ns)) {
            int32_t ended = heap_pop(&running);
            int32_t *top =
                by_pattern ? &patterns[ended]->last_ended : &driver_tops[all[ended].parent];
            below[ended] = *top;
            *top = ended;
        }
        heap_push(&running, (double)all[i].end_ns, i);
        if (by_pattern && !is_later_line(patterns[i]))
            continue;
        int32_t *top = by_pattern ? &patterns[i]->leader->last_ended : &driver_tops[all[i].parent];
        if (*top != NONE && launch_ns - all[*top].end_ns <= MOST_LINE_GAP_NS) {
            previous[i] = *top;
            *top = below[*top];
        }
    }
}

/* The first pass finds each tool's leader, and the second pairs their runs. */
static int32_t *follow_patterns(const Invocations *invocations, Pattern *const *patterns)
{
    int32_t *previous = g_new(int32_t, invocations->count);
    match_ends(invocations, patterns, false, previous);
    for (size_t i = 0; i < invocations->count; i++) {
        if (previous[i] != NONE)
            vote(patterns[i], patterns[previous[i]]);
    }
    bool any = false;
    for (size_t i = 0; i < invocations->count; i++) {
        if (previous[i] != NONE && patterns[previous[i]] == patterns[i]->leader) {
            patterns[i]->followed++;
            any |= is_later_line(patterns[i]);
        }
        previous[i] = NONE;
    }
    if (any)
        match_ends(invocations, patterns, true, previous);
    return previous;
}

int32_t *recipes_find(const Invocations *invocations, const Scheduling *scheduling)
{
    size_t count = invocations->count;
    g_autoptr(GHashTable) by_tool =
        g_hash_table_new_full(pattern_hash, pattern_equal, g_free, nullptr);
    g_autofree Pattern **patterns = g_new0(Pattern *, count);
    for (size_t rank = 0; rank < count; rank++) {
        const int32_t i = invocations_launched(invocations, rank);
        const Invocation *invocation = &invocations->items[i];
        if (invocation->parent != NONE && scheduling[invocation->parent].starts_each_line)
            patterns[i] = pattern_of(by_tool, invocation, (int32_t)rank);
    }
    return follow_patterns(invocations, patterns);
}
