/* A use of a file, as a command names it or a recording has it. */
#pragma once

#include "base/hash.h"
#include "report/analysis/invocations/invocation.h"

/* How it is known that one thing waits for another, the surest first. */
typedef enum : uint8_t {
    EDGE_OBSERVED, /* the kernel saw a file read that the other made */
    EDGE_DECLARED, /* a tool's own records say so */
    EDGE_NAMED,    /* both name one file on their command lines */
    EDGE_INFERRED, /* from timing, or from a file that such a tool usually reads */
} EdgeSource;

/* How much is known of what something needs. */
typedef enum : uint8_t {
    INPUTS_UNKNOWN,
    INPUTS_NAMED,    /* the command line of a compiler, linker or archiver, which has no headers */
    INPUTS_LISTED,   /* every file that it read, but not who made each */
    INPUTS_SEEN,     /* and that too. It may still have prerequisites that it never opens */
    INPUTS_DECLARED, /* its build tool's complete list */
} Inputs;

typedef enum : uint8_t {
    USE_READ,
    USE_WROTE,
    USE_MOVED_AWAY,
    USE_LINKED,    /* the next access gives this file another name */
    USE_MENTIONED, /* to a program that nothing is known about, which may read or write it */
} UseKind;

typedef struct {
    int32_t invocation;
    int32_t path; /* from number_path */
    UseKind kind;
    EdgeSource source;
    bool is_interface; /* going by its name, like the next */
    bool is_header;    /* only where a command names it */
} Access;

/* Bounds the time for each need. A maker and a reader further apart in the tree are not ordered. */
constexpr int MOST_CLIMBED_LEVELS = 64;

/* Numbers paths from 0, in a table that has direct keys. NONE for a new path, unless `add`. */
static inline int32_t number_path(GHashTable *numbers, const char *path, bool add)
{
    void *key = GSIZE_TO_POINTER(hash_text(HASH_START, path));
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
    if (count == 0 && add) {
        count = g_hash_table_size(numbers) + 1;
        g_hash_table_insert(numbers, key, GUINT_TO_POINTER(count));
    }
    return (int32_t)count - 1;
}

/* Whether every file that every process opened was seen. */
static inline bool saw_all_files(const Recording *recording)
{
    return g_strcmp0(recording->run.files, FILES_ALL) == 0 && recording->run.lost_file_events <= 0;
}

/* Whether its parent started it as a piece of work of its own, such as a line of a recipe, and not
 * as a command within one. */
static inline bool invocation_is_step(const Invocations *invocations, const Invocation *invocation)
{
    const Invocation *parent = &invocations->items[MAX(invocation->parent, 0)];
    return invocation->parent <= 0 || parent->role == ROLE_BUILD_TOOL ||
           (parent->kind == KIND_DRIVER && parent->role != ROLE_SHELL && !parent->configures);
}

/* A configure step's trial compiles build nothing. */
static inline bool invocation_builds(const Invocation *invocation)
{
    return builds_a_file(invocation->kind) && !invocation->configures;
}

/* The nearest script that it runs beneath, or null. A build tool that is one does not count. */
static inline const Invocation *script_above(const Invocations *invocations, int32_t invocation)
{
    for (int level = 0; level < MOST_CLIMBED_LEVELS; level++) {
        if ((invocation = invocations->items[invocation].parent) == NONE)
            break;
        const Invocation *above = &invocations->items[invocation];
        if (above->has_script && above->role != ROLE_BUILD_TOOL && above->role != ROLE_WRAPPER)
            return above;
    }
    return nullptr;
}

/* The one that its parent started, before the process went on to any other program. */
static inline int32_t first_invocation_of(const Invocations *invocations, int64_t index)
{
    const Process *process = &invocations->recording->processes[index];
    return process->exec_count > 0 ? invocations->of_exec[process->first_exec]
                                   : invocations->of_process[index];
}

/* What its parent asked for, before any wrapper went on to another program; or null. */
static inline const Exec *first_exec_of(const Invocations *invocations, int32_t invocation)
{
    const Recording *recording = invocations->recording;
    const Process *process = &recording->processes[invocations->items[invocation].process];
    return process->exec_count > 0 ? &recording->execs[process->first_exec] : nullptr;
}
