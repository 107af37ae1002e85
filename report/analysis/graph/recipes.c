/* Where the makefile does not tell which jobs are lines of one recipe, they show by a pattern: one
 * tool is always followed at once by another. */
#include "report/analysis/graph/steps.h"

#include <string.h>

#include "report/analysis/graph/lines.h"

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
    Pattern key = {invocation->parent, invocation->tool, .first = index};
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

/* The first pass finds each tool's leader, and the second pairs their runs. */
static int32_t *follow_patterns(const Invocations *invocations, Pattern *const *patterns)
{
    g_autofree int32_t *ends_on = g_new(int32_t, invocations->count);
    for (size_t i = 0; i < invocations->count; i++)
        ends_on[i] = patterns[i] != nullptr ? patterns[i]->driver : NONE;
    g_autofree int32_t *previous = lines_match_ends(invocations, ends_on, ends_on);
    for (size_t i = 0; i < invocations->count; i++) {
        if (patterns[i] != nullptr && previous[i] != NONE)
            vote(patterns[i], patterns[previous[i]]);
    }
    for (size_t i = 0; i < invocations->count; i++) {
        if (patterns[i] != nullptr && previous[i] != NONE &&
            patterns[previous[i]] == patterns[i]->leader)
            patterns[i]->followed++;
    }
    g_autofree int32_t *starts_from = g_new(int32_t, invocations->count);
    bool any = false;
    for (size_t i = 0; i < invocations->count; i++) {
        bool follows = patterns[i] != nullptr && is_later_line(patterns[i]);
        ends_on[i] = patterns[i] != nullptr ? patterns[i]->first : NONE;
        starts_from[i] = follows ? patterns[i]->leader->first : NONE;
        any |= follows;
    }
    return any ? lines_match_ends(invocations, ends_on, starts_from)
               : g_steal_pointer(&starts_from);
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
