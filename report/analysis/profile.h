/* The profile: everything that is worked out from a recording, and that formats show. */
#pragma once

#include "recording/recording.h"
#include "report/analysis/findings/findings.h"
#include "report/analysis/verdict/verdict.h"

typedef enum {
    PHASE_CONFIGURE,
    PHASE_GENERATE,
    PHASE_COMPILE,
    PHASE_LINK,
    PHASE_ARCHIVE,
    PHASE_TEST,
    PHASE_INSTALL,
    PHASE_OTHER,
    PHASE_COUNT
} Phase;

typedef enum { KIND_COMPILE, KIND_LINK, KIND_ARCHIVE, KIND_DRIVER, KIND_OTHER, KIND_COUNT } Kind;

extern const char *const PHASE_NAMES[PHASE_COUNT];
extern const char *const KIND_NAMES[KIND_COUNT];

/* One run of a program, with its wrappers, helpers and plain forks folded in.
 *
 * A program that starts others or holds much memory before it execs, as the shell does in
 * `sh -c 'a; exec b'`, is the parent of the one that follows, and lasts as long as their process.
 */
typedef struct {
    int32_t process; /* the topmost of its processes */
    int32_t exec;    /* the exec that gives its command, or NONE */
    int32_t parent;  /* the invocation that started it, which has a lower index, or NONE */
    int32_t stage;
    Kind kind;
    bool
        is_bystander; /* it only lived alongside the work, as a daemon or the tee in `make | tee` */
    uint32_t input_count;
    const char *tool;
    const char **inputs; /* absolute and normalised, like the output */
    const char *output;  /* or null */
    int64_t start_ns;
    int64_t end_ns;
    int64_t replaced_ns; /* when its process became another invocation's, or else end_ns */
    int64_t weighted_ns;
    int64_t wait_status; /* or UNKNOWN */
    Usage usage;
} Invocation;

/* The whole paths of two stages: work in no component, and use that no process accounts for. */
#define TOP_STAGE "."
#define UNATTRIBUTED_STAGE "(unattributed)"

typedef struct {
    const char **path; /* Null-terminated, and never empty */
    uint32_t depth;
    Phase phase;
    bool in_pass;              /* path[0] names one of several passes over the same tree */
    uint32_t invocation_count; /* 0 for the unattributed stage only */
    int64_t start_ns;
    int64_t end_ns;
    int64_t weighted_ns;
    int64_t peak_memory_bytes;
    Usage usage;
    Verdict verdict;
} Stage;

typedef struct Profile {
    const Recording *recording; /* borrowed */

    Invocation *invocations; /* by start time */
    size_t invocation_count;
    int32_t *invocation_of_process; /* that of its last program */
    int32_t *invocation_of_exec;
    Stage *stages; /* by start time */
    size_t stage_count;

    Usage total; /* the sum of the stages, and what the kernel charged */
    int64_t unattributed_cpu_ns;
    int64_t peak_memory_bytes;
    int64_t peak_memory_time_ns;

    Verdict verdict;
    Timeline timeline;
    struct JobGraph *jobs;
    GArray *critical_path;  /* of int32_t: invocations in time order, without drivers */
    GArray *findings;       /* of Finding, the most costly first */
    GPtrArray *blind_spots; /* of text: the recording's, and those that analysis found */

    GStringChunk *storage;  /* owns the text of all of these */
    GPtrArray *input_lists; /* own the invocations' inputs */
} Profile;

/* One with nothing in it yet. */
Profile *profile_new(const Recording *recording);
/* Pass the recording's own stage rules, or others to override them. */
typedef Profile *ProfileBuilder(const Recording *recording, const StageRule *rules,
                                size_t rule_count, GError **error);
ProfileBuilder profile_build;
/* Quicker: without the order of jobs, the critical path and findings. */
ProfileBuilder profile_build_figures;
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

static inline bool builds_a_file(Kind kind)
{
    return kind == KIND_COMPILE || kind == KIND_LINK || kind == KIND_ARCHIVE;
}

static inline bool invocation_configures(const Profile *profile, const Invocation *invocation)
{
    return profile->stages[invocation->stage].phase == PHASE_CONFIGURE;
}

/* The index of the invocation that a process belonged to at that time. */
int32_t invocation_at(const Profile *profile, int64_t process, int64_t time_ns);
/* As it was typed, with any @response files unexpanded. */
Command invocation_command(const Profile *profile, const Invocation *invocation);
/* Absolute, or "" where unknown. */
const char *invocation_directory(const Profile *profile, const Invocation *invocation);
/* The file that it is known by: a compile's source, a link's output, a script. Or null. */
const char *invocation_file(const Invocation *invocation);
