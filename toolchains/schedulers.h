/* The tools that run jobs in slots, and how each is told how many. */
#pragma once

#include <stdint.h>

/* A -j without a number. It is above any that a recording can hold. */
constexpr int32_t SLOTS_UNLIMITED = 1 << 21;

/* What a tool does when it is given no number of slots. */
typedef enum { DEFAULT_NO_SCHEDULER, DEFAULT_SERIAL, DEFAULT_CORES } DefaultSlots;

typedef struct {
    const char *names;  /* as in word_lists.h */
    const char *option; /* as it is typed before the number */
    const char *long_option;
    const char *flags; /* the letters that can precede the option's in one word, as in -sj8 */
    DefaultSlots default_slots;
    int spare_slots;              /* what DEFAULT_CORES adds to the cores */
    bool uses_jobserver;          /* and so shows its slots in its children's MAKEFLAGS */
    bool may_join_jobserver;      /* some versions do, if they are given no number of slots */
    bool counts_back;             /* a negative number is that many fewer than the cores */
    bool limits_load;             /* above the load that -l gives, it runs one job at a time */
    bool starts_each_line;        /* of a recipe as a process of its own */
    bool threads_take_slots;      /* its compiler asks the jobserver for each thread */
    const char *cores_value;      /* asks for a slot to a core: a word, or "" for none; or null */
    const char *jobserver_advice; /* for a DEFAULT_SERIAL tool that has lost its jobserver */
} Scheduler;

/* Null for any other tool. */
const Scheduler *scheduler_named(const char *tool);

/* The slots that a command line asks for, or 0 where it names none. See also counts_back. */
int32_t scheduler_slots_given(const Scheduler *scheduler, char *const *argv);

/* Whether it asks for a slot to each core, whatever the tool's default and settings. */
bool scheduler_asks_for_cores(const Scheduler *scheduler, char *const *argv);

/* The limit on the load average that a command line sets, or 0. */
double scheduler_load_given(const Scheduler *scheduler, char *const *argv);

/* Where a command waits for an exclusive lock: its words from the lock's file on; else null. A word
 * alone is a descriptor, whose lock outlasts the command. Any more are what it runs under it. */
char *const *command_lock_operands(char *const *argv);

/* The slots that a tool with DEFAULT_CORES takes on so many cores. */
int32_t scheduler_slots_for_cores(const Scheduler *scheduler, double cpus);

/* A count of 0 asks for no limit. */
static inline int32_t slots_from_count(int64_t count)
{
    return count == 0 || count > SLOTS_UNLIMITED ? SLOTS_UNLIMITED : (int32_t)count;
}

/* What make tells the programs that it runs about its slots. */
typedef struct {
    int64_t slots;  /* its -j: 0 for no limit, -1 for none given */
    bool jobserver; /* it names one */
} MakeFlags;

constexpr MakeFlags NO_MAKEFLAGS = {.slots = -1};

/* If `variable`, a "NAME=VALUE", is MAKEFLAGS, sets in `flags` what it says. */
void makeflags_read(const char *variable, MakeFlags *flags);
