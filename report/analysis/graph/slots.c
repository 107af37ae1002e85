/* Reads a driver's -j from its command line, from MAKEFLAGS, or from how it behaved. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "recording/model/words.h"
#include "report/analysis/graph/passes.h"

typedef enum {
    DEFAULT_NONE, /* without the option it is no scheduler */
    DEFAULT_SERIAL,
    DEFAULT_CORES,
} Default;

typedef struct {
    const char *tool;
    char letter;
    const char *long_option;
    const char *flags; /* the letters that can precede it in one word, as in -sj8 */
    Default fallback;
    int spare_slots;     /* what the default adds to the cores */
    bool uses_jobserver; /* and so shows its -j in its children's MAKEFLAGS */
} Scheduler;

#define MAKE_FLAGS "BbdeikLmnpqRrSstw"

static const Scheduler SCHEDULERS[] = {
    {"make", 'j', "--jobs", MAKE_FLAGS, DEFAULT_SERIAL, 0, true},
    {"gmake", 'j', "--jobs", MAKE_FLAGS, DEFAULT_SERIAL, 0, true},
    {"ninja", 'j', nullptr, "nv", DEFAULT_CORES, 2, false},
    {"ninja-build", 'j', nullptr, "nv", DEFAULT_CORES, 2, false},
    {"samu", 'j', nullptr, "nv", DEFAULT_CORES, 2, false},
    {"cargo", 'j', "--jobs", "qrv", DEFAULT_CORES, 0, true},
    {"go", 'p', "--p", "", DEFAULT_CORES, 0, false},
    {"parallel", 'j', "--jobs", "kuv", DEFAULT_CORES, 0, false},
    {"scons", 'j', "--jobs", "Qks", DEFAULT_SERIAL, 0, false},
    {"ctest", 'j', "--parallel", "", DEFAULT_SERIAL, 0, false},
    {"xargs", 'P', "--max-procs", "0rtx", DEFAULT_NONE, 0, false},
};

/* An unknown driver is a scheduler if it kept this many children running on average, */
constexpr double LEAST_MEAN_JOBS = 1.4;
/* and refilled each slot at least once. */
enum { LEAST_JOBS_PER_SLOT = 2 };

static const Scheduler *scheduler_named(const char *tool)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SCHEDULERS); i++) {
        if (strcmp(tool, SCHEDULERS[i].tool) == 0)
            return &SCHEDULERS[i];
    }
    return nullptr;
}

/* What follows the option within `word`, or null where it is another word. */
static const char *slots_option_value(const Scheduler *scheduler, const char *word)
{
    const char *rest = nullptr;
    if (scheduler->long_option != nullptr && g_str_has_prefix(word, scheduler->long_option)) {
        rest = word + strlen(scheduler->long_option);
    } else if (word[0] == '-') {
        const char *letter = word + 1 + strspn(word + 1, scheduler->flags);
        rest = *letter == scheduler->letter ? letter + 1 : nullptr;
    }
    return rest != nullptr && *rest == '=' ? rest + 1 : rest;
}

static int32_t slots_from_count(int64_t count)
{
    return count == 0 || count > SLOTS_UNLIMITED ? SLOTS_UNLIMITED : (int32_t)count;
}

/* 0 where the command line gives none. */
static int32_t slots_in_arguments(const Scheduler *scheduler, const Recording *recording,
                                  const Exec *exec)
{
    g_auto(Words) words = {};
    words_read(&words, recording, exec_arguments(exec));
    int32_t slots = 0;
    for (size_t i = 1; i < words.count && strcmp(words.argv[i], "--") != 0; i++) {
        const char *value = slots_option_value(scheduler, words.argv[i]);
        if (value == nullptr)
            continue;
        bool bare = *value == '\0';
        guint64 count;
        if (g_ascii_string_to_unsigned(bare && i + 1 < words.count ? words.argv[i + 1] : value, 10,
                                       0, INT32_MAX, &count, nullptr))
            slots = slots_from_count((int64_t)count);
        else if (bare && scheduler->uses_jobserver)
            slots = SLOTS_UNLIMITED;
        /* The rest of xargs's words are another command's. */
        if (slots != 0 && scheduler->fallback == DEFAULT_NONE)
            break;
    }
    return slots;
}

/* The MAKEFLAGS that a make handed down show what it really did: a makefile can add a -j, and an
 * inherited jobserver can turn out to be closed. */
static const Exec *makeflags_in_force(const Profile *profile, const Exec *own, int32_t last_child)
{
    const Exec *handed =
        invocation_first_exec(profile, &profile->invocations->items[last_child]) ?: own;
    return handed->jobs != UNKNOWN || handed->jobserver > 0 ? handed : own;
}

static bool shares_slots(const Profile *profile, const Scheduler *scheduler, const Exec *flags,
                         const Pool *outer)
{
    const Scheduler *owner = scheduler_named(profile->invocations->items[outer->invocation].tool);
    if (owner == nullptr || !owner->uses_jobserver)
        return false;
    if (flags->jobserver > 0)
        return flags->jobs == UNKNOWN || flags->jobs == outer->slots;
    /* One slot needs no jobserver, nor do unlimited ones. Another -j would bring one. */
    if (flags->jobs == 0)
        return outer->slots == SLOTS_UNLIMITED;
    return scheduler->fallback == DEFAULT_SERIAL && flags->jobs <= 1 && outer->slots == 1;
}

static SlotUse observe_slots(const Invocation *driver, const Children *children, Pool *pool)
{
    double mean_jobs = children->busy_ns / (double)MAX(children->until_ns - children->from_ns, 1);
    /* A shell's children overlap because of pipes and `&`, which no number of slots explains. */
    if (mean_jobs < LEAST_MEAN_JOBS || children->count < LEAST_JOBS_PER_SLOT * ceil(mean_jobs) ||
        driver->role == ROLE_SHELL)
        return SLOTS_NOT_USED;
    pool->slots = (int32_t)ceil(mean_jobs);
    pool->source = SLOTS_OBSERVED;
    return SLOTS_OWN;
}

int32_t slots_for_cores(const Profile *profile, const Pool *pool, double cpus)
{
    const Scheduler *scheduler =
        scheduler_named(profile->invocations->items[pool->invocation].tool);
    int32_t cores = (int32_t)fmin(ceil(cpus), SLOTS_UNLIMITED);
    /* Ninja adds only one slot to one core or two. */
    return cores + MIN(scheduler->spare_slots, cores > 2 ? 2 : 1);
}

SlotUse slots_read(const Profile *profile, int32_t invocation, const Children *children,
                   const Pool *outer, Pool *pool)
{
    const Invocation *driver = &profile->invocations->items[invocation];
    const Scheduler *scheduler = scheduler_named(driver->tool);
    *pool = (Pool){.invocation = invocation, .source = SLOTS_GIVEN};
    if (scheduler == nullptr || driver->exec == NONE)
        return observe_slots(driver, children, pool);

    const Exec *exec = &profile->recording->execs[driver->exec];
    pool->option = scheduler->letter;
    pool->slots = slots_in_arguments(scheduler, profile->recording, exec);
    if (pool->slots != 0)
        return SLOTS_OWN;
    if (scheduler->uses_jobserver) {
        const Exec *flags = makeflags_in_force(profile, exec, children->last);
        if (outer != nullptr && shares_slots(profile, scheduler, flags, outer))
            return SLOTS_SHARED;
        pool->slots = flags->jobs != UNKNOWN ? slots_from_count(flags->jobs) : 0;
        pool->lost_jobserver = scheduler->fallback == DEFAULT_SERIAL && pool->slots <= 1 &&
                               outer != nullptr && outer->slots > 1 && children->count > 1;
        if (pool->slots != 0)
            return SLOTS_OWN;
    }
    if (scheduler->fallback == DEFAULT_NONE)
        return SLOTS_NOT_USED;
    pool->source = scheduler->fallback == DEFAULT_CORES ? SLOTS_BY_CORES : SLOTS_SERIAL;
    pool->slots = pool->source == SLOTS_SERIAL
                      ? 1
                      : slots_for_cores(profile, pool, host_cpus(&profile->recording->host));
    return SLOTS_OWN;
}
