/* The profile: everything that is worked out from a recording, and that formats show. */
#pragma once

#include "recording/recording.h"
#include "report/analysis/findings.h"
#include "report/analysis/verdict.h"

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

/* One run of a program, with its wrappers, helpers and plain forks folded in. */
typedef struct {
    int32_t process; /* the topmost of its processes */
    int32_t exec;    /* the exec that gives its command, or NONE */
    int32_t parent;  /* the invocation that started it, which has a lower index, or NONE */
    int32_t stage;
    Kind kind;
    uint32_t input_count;
    const char *tool;
    const char **inputs; /* absolute and normalised, like the output */
    const char *output;  /* or NULL */
    int64_t start_ns;
    int64_t end_ns;
    int64_t weighted_ns;
    int64_t wait_status; /* or UNKNOWN */
    Usage usage;
} Invocation;

typedef struct {
    const char **path; /* NULL-terminated */
    uint32_t depth;
    Phase phase;
    uint32_t invocation_count;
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
    int32_t *invocation_of_process;
    Stage *stages;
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

    GStringChunk *storage; /* owns the text of all of these */
} Profile;

/* Pass the recording's own stage rules, or others to override them. */
Profile *profile_build(const Recording *recording, const StageRule *rules, size_t rule_count,
                       GError **error);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)
