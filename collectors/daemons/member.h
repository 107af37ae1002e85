/* One process of a daemon's tree. Its facts are held in memory until they may be recorded. */
#pragma once

#include "collectors/collector.h"
#include "collectors/daemons/threads.h"
#include "collectors/proc/exec_reader.h"
#include "collectors/proc/snapshot.h"

/* Whose work a process does. */
typedef enum {
    /* The daemon, its plain forks, and the workers that it already had. What these use is the
     * build's while nobody else is served. */
    SIDE_RESIDENT,
    /* A program that one of those has started, with all that it starts. */
    SIDE_UNDECIDED,
    SIDE_BUILD,
    SIDE_OTHERS,
} Side;

typedef struct {
    ProcSnapshot snapshot; /* its id and its parent count the tree's members */
    Side side;
    bool is_request;  /* it is judged by its own command, and not by its parent's side */
    bool is_older;    /* than the build */
    bool is_tracked;  /* eBPF records it */
    bool is_leftover; /* it is, or is beneath, a program from before the build's first request */
    int64_t row;      /* its id in the recording, or NONE */
    int64_t client;   /* that it was started for, or NONE */
    int64_t start_ns;
    int64_t seen_ns;
    int64_t cpu_ns;          /* of its whole life */
    int64_t leftover_cpu_ns; /* with its reaped children's, when last asked; or UNKNOWN */
    Threads threads;
    Usage usage;
    Usage unsettled; /* by a resident, since the last look at who is served */
    guint name_hash;
    GPtrArray *execs;       /* of RawExec, with their texts */
    GArray *memory_samples; /* without their process */
} TreeMember;

/* What a member that is older than the build has used so far does not count. */
TreeMember *member_new(ProcSnapshot snapshot, Side side, int64_t start_ns, bool is_older);
void member_free(void *data);

/* Notes any exec, and its end. With `in_full`, also its memory, and a resident's threads. */
void member_poll(TreeMember *member, ExecReader *reader, int64_t now_ns, bool in_full);
/* Counts what is unsettled, or drops it. Returns its CPU time. */
int64_t member_settle(TreeMember *member, bool counts);
/* Of a member that has a row: records what is held. */
void member_record(TreeMember *member, const CollectorContext *context);
void member_record_end(const TreeMember *member, const CollectorContext *context);
