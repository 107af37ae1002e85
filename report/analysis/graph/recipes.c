/* Make starts each line of a recipe as a process of its own, in the slot of the line before. Such
 * lines show by their habit: one tool is always followed at once by another. */
#include <string.h>

#include "base/clock.h"
#include "base/heap.h"
#include "report/analysis/graph/passes.h"

/* Make needs about a millisecond for this, and more on a busy machine. */
constexpr int64_t MOST_GAP_NS = 50 * NS_PER_MS;
/* Fewer repeats happen by chance. */
enum { LEAST_REPEATS = 4 };
/* Jobs that end together can swap their followers, so the habit need not be perfect. */
constexpr double LEAST_SHARE = 0.8;
/* A run in under this share of the most memory that its tool took is another use of that tool. */
constexpr double LIGHT_SHARE = 0.25;

/* The runs of one tool under one driver. */
typedef struct Habit {
    int32_t driver;
    const char *tool;
    bool light;
    int64_t most_bytes;
    int32_t first;
    int32_t runs;
    struct Habit *leader; /* whose end most of its runs followed, by a running majority vote */
    int32_t votes;
    int32_t followed;
    int32_t last_ended; /* tops a stack of its runs that no line has continued yet */
} Habit;

static guint habit_hash(const void *key)
{
    const Habit *habit = key;
    return g_str_hash(habit->tool) * 31 + (guint)habit->driver;
}

static gboolean habit_equal(const void *a, const void *b)
{
    const Habit *x = a, *y = b;
    return x->driver == y->driver && x->light == y->light && strcmp(x->tool, y->tool) == 0;
}

static Habit *habit_of(GHashTable *habits, const Invocation *invocation, int32_t index,
                       const char *tool, bool light)
{
    Habit key = {invocation->parent, tool, light, .first = index, .last_ended = NONE};
    Habit *habit = g_hash_table_lookup(habits, &key);
    if (habit == nullptr)
        g_hash_table_add(habits, habit = g_memdup2(&key, sizeof key));
    habit->runs++;
    habit->most_bytes = MAX(habit->most_bytes, invocation->usage.peak_rss_bytes);
    return habit;
}

static void vote(Habit *habit, Habit *leader)
{
    if (habit->votes == 0)
        habit->leader = leader;
    habit->votes += habit->leader == leader ? 1 : -1;
}

/* Where every slot is refilled at once, the last line of a recipe is also followed by the first
 * of the next. The first line is the one that ran first. */
static bool is_later_line(const Habit *habit)
{
    const Habit *leader = habit->leader;
    return leader != nullptr && leader->first < habit->first && habit->followed >= LEAST_REPEATS &&
           habit->followed >= LEAST_SHARE * MAX(habit->runs, leader->runs);
}

/* Gives each start the latest end before it that no other start has taken. The ends wait on a stack
 * for each driver, or with `by_habit` on one for each tool. */
static void match_ends(const Profile *profile, Habit *const *habits, bool by_habit,
                       int32_t *previous)
{
    const Invocation *all = profile->invocations->items;
    g_autofree int32_t *below = g_new(int32_t, profile->invocations->count);
    g_autofree int32_t *driver_tops = g_new(int32_t, profile->invocations->count);
    g_auto(Heap) running = {};
    for (int32_t i = 0; i < (int32_t)profile->invocations->count; i++) {
        previous[i] = driver_tops[i] = NONE;
        if (habits[i] == nullptr)
            continue;
        while (heap_has_due(&running, (double)all[i].start_ns)) {
            int32_t ended = heap_pop(&running);
            int32_t *top = by_habit ? &habits[ended]->last_ended : &driver_tops[all[ended].parent];
            below[ended] = *top;
            *top = ended;
        }
        heap_push(&running, (double)all[i].end_ns, i);
        if (by_habit && !is_later_line(habits[i]))
            continue;
        int32_t *top = by_habit ? &habits[i]->leader->last_ended : &driver_tops[all[i].parent];
        if (*top != NONE && all[i].start_ns - all[*top].end_ns <= MOST_GAP_NS) {
            previous[i] = *top;
            *top = below[*top];
        }
    }
}

/* Fills in `previous`, and returns whether any of the habits is that of a later line. */
static bool follow_habits(const Profile *profile, Habit *const *habits, int32_t *previous)
{
    match_ends(profile, habits, false, previous);
    for (size_t i = 0; i < profile->invocations->count; i++) {
        if (previous[i] != NONE)
            vote(habits[i], habits[previous[i]]);
    }
    bool any = false;
    for (size_t i = 0; i < profile->invocations->count; i++) {
        if (previous[i] != NONE && habits[previous[i]] == habits[i]->leader) {
            habits[i]->followed++;
            any |= is_later_line(habits[i]);
        }
        previous[i] = NONE;
    }
    if (any)
        match_ends(profile, habits, true, previous);
    return any;
}

/* Names can hide a habit: each recipe runs the test that it has just built, or two lines use one
 * interpreter. So programs that ran once count as one, and a tool's light runs as another. */
static void regroup(const Profile *profile, Habit **habits, GHashTable *table)
{
    for (int32_t i = 0; i < (int32_t)profile->invocations->count; i++) {
        if (habits[i] == nullptr)
            continue;
        const Invocation *invocation = &profile->invocations->items[i];
        bool light =
            (double)invocation->usage.peak_rss_bytes < LIGHT_SHARE * (double)habits[i]->most_bytes;
        habits[i] =
            habit_of(table, invocation, i, habits[i]->runs > 1 ? invocation->tool : "", light);
    }
}

int32_t *recipes_find(const Profile *profile, const bool *schedules)
{
    size_t count = profile->invocations->count;
    g_autoptr(GHashTable) by_tool = g_hash_table_new_full(habit_hash, habit_equal, g_free, nullptr);
    g_autoptr(GHashTable) by_use = g_hash_table_new_full(habit_hash, habit_equal, g_free, nullptr);
    g_autofree Habit **habits = g_new0(Habit *, count);
    for (size_t i = 0; i < count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        if (invocation->parent != NONE && schedules[invocation->parent] &&
            g_str_has_suffix(profile->invocations->items[invocation->parent].tool, "make"))
            habits[i] = habit_of(by_tool, invocation, (int32_t)i, invocation->tool, false);
    }
    int32_t *previous = g_new(int32_t, count);
    if (!follow_habits(profile, habits, previous)) {
        regroup(profile, habits, by_use);
        follow_habits(profile, habits, previous);
    }
    return previous;
}
