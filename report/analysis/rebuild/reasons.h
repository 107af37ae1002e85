/* What a task's own files and history say of why it ran. */
#pragma once

#include "report/analysis/rebuild/tasks.h"

typedef enum : uint8_t {
    /* The path is a file that */
    REASON_CHANGED,   /* is newer than the output, or has other contents than in the baseline */
    REASON_FUTURE,    /* is dated after the build */
    REASON_NEW,       /* no baseline compiled */
    REASON_REWRITTEN, /* the build wrote again with the same contents */
    REASON_BACKDATED, /* is an output, and was given an older time than its inputs */
    REASON_COMMAND,   /* may be behind a changed command */
    REASON_FORCING,   /* none: the build tool was told to run everything */
    REASON_VARIABLE,  /* none: a variable of the environment has another value */
    REASON_LOST_LOG,  /* is the build tool's log of what it has built, and was missing */
    /* The path is the output, which */
    REASON_MISSING,
    REASON_FAILED,         /* its last run failed to make */
    REASON_FORCED,         /* its rule never takes for up to date */
    REASON_STALE,          /* its rule leaves older than its inputs */
    REASON_REWRITES_INPUT, /* is no output, but what the task both follows and writes */
    REASON_REPEATED,       /* the latest builds all made again */
    REASON_UNKNOWN,
} Reason;

typedef struct {
    Reason reason;
    const RecordedFile *file; /* or null */
    Contents contents;
    const RecordedFile *origin; /* for REASON_REWRITTEN: what set its generator off, or null */
} Explanation;

/* What a task read, by its time of change. Each is null where there is none. */
typedef struct {
    const Version *changed; /* since the task last ran; of several, the one that sets off most */
    const Version *system;  /* the same, of the files that few build tools follow */
    const Version *newer;   /* than its output, but no newer than the baseline's end */
    const Version *unmade;  /* written during this build, by no task that is known */
    const Version *own;     /* written by the build script that follows it */
} Changes;

/* For a task that has no changed input or command, and read nothing that the build made. */
Explanation reason_without_trigger(const Tasks *tasks, const Task *task, const Changes *changes);
/* A source or a header. It may be null. */
bool is_code(const Version *version);
/* The manifest that has changed since then, or null. */
const Version *new_rules_of(const Tasks *tasks, const Task *task, int64_t since_us);
bool is_new_source(const Tasks *tasks, const Task *task);

static inline Explanation root_at(const Tasks *tasks, Reason reason, const Version *version)
{
    return version != nullptr
               ? (Explanation){reason, version->file, .contents = tasks->contents[version->path]}
               : (Explanation){.reason = reason};
}
