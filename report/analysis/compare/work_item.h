/* A stage, or the invocations that did one thing, such as all the compiles of conftest.c.
 * Work items are small enough to keep by the million. */
#pragma once

#include "base/clock.h"
#include "recording/model/words.h"
#include "report/analysis/profile.h"

/* Ways to recognise an item in another build, from the surest to the loosest. */
typedef enum {
    MATCH_PATH,   /* the same files or arguments, relative to where the build started */
    MATCH_FOLDER, /* the same names in a folder of the same name, wherever that is */
    MATCH_NAME,   /* the same names, in any folder */
    MATCH_SHAPE,  /* the same but for temporary names and numbers */
    MATCH_TOOL,   /* only the same program */
    MATCH_COUNT
} Match;

/* An item keeps the number of invocations that it stands for as one more metric. */
constexpr MetricId ITEM_INVOCATIONS = METRIC_NONE;

typedef struct {
    uint64_t keys[MATCH_COUNT]; /* hashes; 0 where it cannot be matched that way */
    const char *name;
    const char *context; /* the stage of an invocation; the phase of a stage. Interned. */
    bool is_driver;
    uint32_t stage;             /* the index of an invocation's */
    uint32_t command;           /* a hash of a toolchain's name and options; else 0 */
    float speed;                /* of the cores while an invocation ran, or NAN */
    uint32_t cost_options;      /* see cost_options_hash */
    float values[METRIC_COUNT]; /* times are in nanoseconds; NAN where unknown */
} WorkItem;

typedef struct {
    WorkItem *items;
    size_t count;
} WorkItems;

/* Leaves out the parts of a name that mktemp, a hash or a process id may have written. */
uint64_t hash_shape(uint64_t hash, const char *name, bool without_digits);

WorkItem stage_item(const Stage *stage);
/* `stage` is its stage's item, and `words` a buffer to reuse. Its name is kept in `titles`. */
WorkItem invocation_item(const Profile *profile, const Invocation *invocation,
                         const WorkItem *stage, Words *words, Arena *titles);
/* New text that tells it from its namesakes, such as "gcc lib/util.c" or "sleep 5". */
char *invocation_title(const Profile *profile, const Invocation *invocation, Words *words);

/* 0 for a null item: work that a build did not do. */
static inline double item_value(const WorkItem *item, MetricId metric)
{
    return item != nullptr ? item->values[metric] : 0;
}

static inline double item_cpu_s(const WorkItem *item)
{
    return item_value(item, METRIC_OF(cpu_ns)) / NS_PER_S;
}

/* Of two stretches of CPU time together. */
static inline float mean_speed(double speed, double cpu_s, double other_speed, double other_s)
{
    return (float)(other_s > 0 ? (speed * cpu_s + other_speed * other_s) / (cpu_s + other_s)
                               : speed);
}

static inline double item_wall_s(const WorkItem *item)
{
    return item_value(item, METRIC_WALL) / NS_PER_S;
}

static inline double item_weighted_s(const WorkItem *item)
{
    return item_value(item, METRIC_WEIGHTED) / NS_PER_S;
}
