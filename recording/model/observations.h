/* What the build's processes were seen to use and to wait for, and the limits that it declares. */
#pragma once

#include "recording/model/samples.h"

/* The values of Run.files. Null, as in older recordings, is none. */
#define FILES_ALL "all"
#define FILES_DECLARED "declared"
#define FILES_NONE "none"

/* A file as it was when a process used it. One that has changed since has another row. The
 * writes to a path share one, with the figures that the last writer left. */
typedef struct {
    const char *directory; /* absolute, as that process saw it */
    const char *name;
    int64_t size_bytes;       /* or UNKNOWN, like the next */
    int64_t modified_unix_us; /* its time of change */
} RecordedFile;

/* Indices of files, as the first and the last of each run, in rising order. Files are numbered as
 * they are first seen, so a compile's headers make few runs. */
typedef struct {
    const uint32_t *bounds;
    uint32_t count; /* two for each run */
} FileSet;

/* `break` leaves only the current run. */
#define FOR_EACH_FILE(index, set)                             \
    for (uint32_t bound = 0; bound < (set).count; bound += 2) \
        for (uint32_t index = (set).bounds[bound]; index <= (set).bounds[bound + 1]; index++)

/* Recordings store these numbers. */
typedef enum {
    ACCESS_READ,
    ACCESS_RAN,
    ACCESS_WROTE,   /* or linked, or renamed another file to */
    ACCESS_RENAMED, /* to something else */
    /* Its build tool started it only once these were up to date. They are all of its job's
     * prerequisites that the build made, so even an empty set says something. */
    ACCESS_NEEDED,
    /* Many prerequisites that jobs share are listed once, in two rows of their build tool. The
     * first has one file, a target, which from then on stands for the files of the second. */
    ACCESS_GROUP,
    ACCESS_MEMBERS,
    /* Of a compile whose reads are neither seen nor declared: where its #include lines can lead. */
    ACCESS_INCLUDABLE,
    ACCESS_COUNT
} FileAccess;

typedef struct {
    int64_t process;
    int64_t time_ns;     /* at which it was running the program concerned */
    int64_t access;      /* a FileAccess */
    int64_t is_declared; /* 1 where a tool's own records say so, 0 where the kernel did */
    FileSet files;
} FileUse;

/* What a file is to a job's rule. Recordings store these numbers. */
typedef enum {
    RULE_NONE,
    RULE_MANIFEST,     /* it holds rules. The process may be the build tool's */
    RULE_PREREQUISITE, /* one of the newest that the rule lists, or that the command names */
    RULE_TREE,         /* a directory, every file of which is a prerequisite */
    RULE_FORCED,       /* a target that is never up to date */
    RULE_OUTPUT_FOUND, /* its time is unknown if the job had written to it already */
    RULE_OUTPUT_MISSING,
    RULE_OUTPUT_NEW,  /* the job had made it already: either it was missing, or it was replaced */
    RULE_OUTPUT_GONE, /* not there at the end: it was never made, or was removed again */
    RULE_LOST_LOG,    /* of the build tool, whose process this is */
    RULE_VARIABLE,    /* the name is that of one in the environment, which has another value */
    RULE_EXPANSION,   /* a manifest whose reading runs the job, as $(shell) does */
    RULE_COUNT
} RuleRole;

/* Whether it tells how a job found its output. */
static inline bool is_output_role(int64_t role)
{
    return role >= RULE_OUTPUT_FOUND && role <= RULE_OUTPUT_NEW;
}

/* A file that a build tool goes by, as it was when a job started. Its size is unknown. */
typedef struct {
    int64_t process;
    int64_t role; /* a RuleRole */
    RecordedFile file;
} RuleFile;

/* Recordings store these numbers. */
typedef enum {
    WAIT_LOCK,
    WAIT_PIPE,
    WAIT_CHILD, /* one that the capture did not see */
    WAIT_SOCKET,
    WAIT_TIMER,
    WAIT_LOCK_HELD, /* no wait: it held an exclusive lock, whether or not anybody wanted it */
    WAIT_COUNT
} WaitKind;

/* In place of a program's name, for the other end of a socket. */
#define PEER_REMOTE "(another host)"
#define PEER_UNNAMED "(this host)"
#define PEER_ANY_CLIENT "(a client)" /* it listens */

/* A process slept from about start_ns to time_ns, which may be a little after its end. Waits are
 * sampled, so a short one may have no row. A long one has several. */
#define WAIT_FIELDS(X, T)                                                               \
    X(start_ns)                                                                         \
    X(time_ns)                                                                          \
    X(process)                                                                          \
    X(kind)   /* a WaitKind */                                                          \
    X(peer)   /* the build's process that held the lock or the other end, or UNKNOWN */ \
    T(object) /* the lock, the same text for all its users; else a peer outside the build */

/* The governor kept a process stopped from start_ns to time_ns. The rows are in any order. */
typedef struct {
    int64_t process;
    int64_t start_ns;
    int64_t time_ns;
    int64_t is_pause; /* 0 where its job was held as it started, 1 where it was already running */
} Hold;

/* At most `slots` jobs may run at once: of those that the process starts or, for a pool, of those
 * that are in it, as this process's job is. */
#define JOB_LIMIT_FIELDS(X, T)                                        \
    X(process)                                                        \
    X(slots)                                                          \
    T(setting) /* as users know it, such as the name of a variable */ \
    T(pool)    /* its name among the jobs of one driver; null for a driver's own limit */

/* Recordings store these numbers. */
typedef enum {
    PREREQUISITE_RECIPE,  /* `earlier` is the last line of a recipe that it had to wait for */
    PREREQUISITE_LINE,    /* `earlier` is the line before it in its own recipe */
    PREREQUISITE_NO_MORE, /* it is a first line, and waited for no more than its other rows say */
} PrerequisiteKind;

/* What a makefile says about the order of two processes that its make started. */
#define PREREQUISITE_FIELDS(X, T) X(process) X(kind) X(earlier)

typedef struct {
    PREREQUISITE_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} Prerequisite;

typedef struct {
    WAIT_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} Wait;

static inline int64_t wait_length_ns(const Wait *wait)
{
    return wait->time_ns - wait->start_ns;
}

typedef struct {
    JOB_LIMIT_FIELDS(INTEGER_MEMBER, TEXT_MEMBER)
} JobLimit;
