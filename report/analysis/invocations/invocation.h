/* The build as the programs that it ran. */
#pragma once

#include "recording/model/recording.h"
#include "toolchains/caches.h"
#include "toolchains/programs.h"

typedef enum : uint8_t {
    CACHE_UNUSED, /* or it is no compile, or it failed */
    CACHE_HIT,
    CACHE_MISS,
    CACHE_UNCACHEABLE, /* or the cache was turned off */
    CACHE_UNKNOWN,     /* its compiler may have run unseen */
    CACHE_RESULT_COUNT
} CacheResult;

/* A stretch for which the governor held an invocation. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    int64_t earlier_ns; /* the length of those before it */
} HeldSpan;

typedef struct {
    int64_t delay_ns;  /* from its launch to its start_ns. That is the first span's length, or 0 */
    int64_t paused_ns; /* the length of the others */
    uint32_t count;
    HeldSpan spans[];
} Holds;

/* A stretch in which an invocation was not held. Most have one, from their start to their end. */
typedef struct {
    int32_t invocation;
    int64_t start_ns;
    int64_t end_ns;
} ActiveSpan;

/* The invocations that the governor stopped, but for those within one of them. */
typedef struct {
    int64_t count;
    int64_t paused_count; /* of those that were already running */
    int64_t held_ns;      /* summed over all */
} HeldJobs;

/* One run of a program, with its wrappers, helpers and plain forks folded in.
 *
 * A program that starts others or holds much memory before it execs, as the shell does in
 * `sh -c 'a; exec b'`, is the parent of the one that follows, and lasts as long as their process.
 */
typedef struct {
    int32_t process;    /* the topmost of its processes */
    int32_t exec;       /* the exec that gives its command, or NONE */
    int32_t parent;     /* the invocation that started it, which has a lower index, or NONE */
    int32_t cache_exec; /* the exec that handed a compile to `cache`, or NONE */
    uint32_t input_count;
    uint32_t source_count; /* see ParsedCommand */
    Kind kind;
    Role role;
    Phase command_phase; /* going by its command alone; its stage has the final one */
    CacheResult cache_result;
    bool has_script;    /* which is its first input */
    bool encloses;      /* all that it starts has its phase, as under a configure script */
    bool is_enclosed;   /* it encloses, or runs within one that does */
    bool configures;    /* it is, or runs within, a configure step */
    bool is_background; /* it only idled or answered beside the work, like a server or `| tee` */
    bool is_server;   /* it has many clients. What it runs and writes for one is that one's work */
    bool has_libtool; /* which ran no other tool, and so is folded in */
    bool hides_imports;     /* it may read others' side outputs, which it does not name */
    bool is_module_compile; /* a stretch of its parent's process, which is a build server's */
    const char *tool;
    const char *subject;        /* what it is known by, where that is more than a file; or null */
    const char *main_source;    /* of several, the one that failed or took longest; or null */
    const CompilerCache *cache; /* or null */
    const char **inputs;        /* absolute and normalised, like the output and the hints' paths */
    const char *output;         /* or null */
    const char *side_output;    /* for the compiles that import it, or null */
    const char *forced_header;  /* see ParsedCommand */
    const StageHints *hints;    /* never null */
    const Holds *holds;         /* or null */
    int64_t start_ns;           /* after any hold that it began with */
    int64_t end_ns;
    int64_t replaced_ns; /* when its process became another invocation's, or else end_ns */
    int64_t weighted_ns;
    int64_t wait_status; /* or UNKNOWN */
    Usage usage;
} Invocation;

typedef struct {
    const Recording *recording;
    Invocation *items; /* by start time */
    size_t count;
    int32_t *of_process; /* that of its last program */
    int32_t *of_exec;
    int32_t *forking_exec; /* for each process, the exec whose program forked it, or NONE */
    int32_t *client_exec;  /* likewise, that of the client that a server ran it for, or NONE */
    GStringChunk *storage; /* the items' text; equal texts have one address */
    GPtrArray *inputs;     /* of all items, one after another */
    GPtrArray *hints;
    GPtrArray *holds;
    HeldJobs held_jobs;
    /* Null unless something was held. See invocations_launched and invocations_active_span. */
    int32_t *by_launch;
    GArray *active_spans;
} Invocations;

Invocations *invocations_build(const Recording *recording);
void invocations_free(Invocations *invocations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Invocations, invocations_free)

/* When its parent started it. */
static inline int64_t invocation_launch_ns(const Invocation *invocation)
{
    return invocation->start_ns - (invocation->holds != nullptr ? invocation->holds->delay_ns : 0);
}

/* The time between its start and its end for which it was held. */
static inline int64_t invocation_paused_ns(const Invocation *invocation)
{
    return invocation->holds != nullptr ? invocation->holds->paused_ns : 0;
}

static inline int64_t invocation_wall_ns(const Invocation *invocation)
{
    return invocation->end_ns - invocation->start_ns - invocation_paused_ns(invocation);
}

static inline int64_t invocation_held_ns(const Invocation *invocation)
{
    return invocation->end_ns - invocation_launch_ns(invocation) - invocation_wall_ns(invocation);
}

int64_t invocation_held_between_ns(const Invocation *invocation, int64_t from_ns, int64_t until_ns);

static inline uint32_t invocation_span_count(const Invocation *invocation)
{
    const Holds *holds = invocation->holds;
    return holds != nullptr ? holds->count + (holds->delay_ns == 0) : 1;
}

/* One invocation's active spans, in time order. */
ActiveSpan invocation_span(const Invocations *invocations, int32_t index, uint32_t number);

static inline size_t invocations_active_span_count(const Invocations *invocations)
{
    return invocations->active_spans != nullptr ? invocations->active_spans->len
                                                : invocations->count;
}

/* Those of all invocations, in order of their start. */
static inline ActiveSpan invocations_active_span(const Invocations *invocations, size_t rank)
{
    if (invocations->active_spans != nullptr)
        return g_array_index(invocations->active_spans, ActiveSpan, rank);
    const Invocation *invocation = &invocations->items[rank];
    return (ActiveSpan){(int32_t)rank, invocation->start_ns, invocation->end_ns};
}

/* The indices in order of launch, which is the order that build tools chose. */
static inline int32_t invocations_launched(const Invocations *invocations, size_t rank)
{
    return invocations->by_launch != nullptr ? invocations->by_launch[rank] : (int32_t)rank;
}

/* A new array of NONE. */
static inline int32_t *new_indices(size_t count)
{
    int32_t *indices = g_new(int32_t, count);
    for (size_t i = 0; i < count; i++)
        indices[i] = NONE;
    return indices;
}

static inline bool builds_a_file(Kind kind)
{
    return kind == KIND_COMPILE || kind == KIND_LINK || kind == KIND_ARCHIVE;
}

/* Workers share the wall time. The others get only what is left when there is no worker. */
static inline bool is_worker(const Invocation *invocation)
{
    return invocation->kind != KIND_DRIVER && !invocation->is_background;
}

/* Whether it is a compile whose compiler was not seen to run. Its use is then no measure of the
 * compile, and the files that it read may be listed only in part. */
static inline bool invocation_compiled_nothing(const Invocation *invocation)
{
    return invocation->cache_result == CACHE_HIT || invocation->cache_result == CACHE_UNKNOWN;
}

/* A cache rewrites the command of a miss, so only this exec is alike in every build. Or NONE. */
static inline int32_t invocation_typed_exec(const Invocation *invocation)
{
    return invocation->cache_exec != NONE ? invocation->cache_exec : invocation->exec;
}

/* The nearest build tool, which may be behind shells and wrappers; or else where the climb ends. */
static inline const Invocation *build_tool_above(const Invocations *invocations,
                                                 const Invocation *invocation, int most_levels)
{
    for (int level = 0;
         level < most_levels && invocation->parent != NONE && invocation->role != ROLE_BUILD_TOOL;
         level++)
        invocation = &invocations->items[invocation->parent];
    return invocation;
}

/* The index of the invocation that a process belonged to at that time. */
int32_t invocation_at(const Invocations *invocations, int64_t process, int64_t time_ns);
/* A new array with each index itself, but for a shell that ran only one command, that command. */
int32_t *invocations_only_commands(const Invocations *invocations);
/* As it was typed, with any @response files unexpanded. */
Command invocation_command(const Invocations *invocations, const Invocation *invocation);
/* Absolute, or "" where unknown. */
const char *invocation_directory(const Invocations *invocations, const Invocation *invocation);
/* The file that it is known by: a compile's source, a link's output, a script. Or null. */
const char *invocation_file(const Invocation *invocation);
/* The same, but of several sources the one that mattered. So it may differ from build to build. */
const char *invocation_main_file(const Invocation *invocation);
/* What follows its tool in its name: its subject, or else its file's name. Or null. */
const char *invocation_subject(const Invocation *invocation);
