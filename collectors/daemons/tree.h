/* A daemon and its descendants, and how much of their use is the build's. */
#pragma once

#include "collectors/allowance.h"
#include "collectors/daemons/member.h"

/* A program that the daemon has started. */
typedef struct {
    int64_t start_ns;
    const char *directory;
    Strings arguments;
    int64_t client;   /* the judge sets this, to the process that asked for it or NONE */
    bool is_leftover; /* and this, if it started before the build's first request */
} Request;

/* Which of the processes that a daemon already had may work for the build. */
typedef enum {
    WORKERS_NONE,
    WORKERS_FORKS, /* any program that it was running may be somebody else's job */
    WORKERS_ALL,
} Workers;

typedef Side Judge(void *data, Request *request);

typedef struct {
    const CollectorContext *context; /* its table holds this daemon's processes alone */
    Workers workers;
    GArray *apart;   /* of pid_t: descendants that are followed by themselves */
    bool is_tracked; /* eBPF tells of the daemon's new children */
    bool has_hidden_others;
    GPtrArray *members; /* in order of id; the daemon is the first */
    GArray *rows;       /* of int64_t: TreeMember.row by id, also of those that are gone */
    GHashTable *listed;
    int64_t last_pid;
    ExecReader *reader;
    Allowance measuring;

    /* The kernel's tally includes the processes that were too brief to be seen. These are sums at
     * the last settling: that tally, what was seen of the build's, and what was seen of others'. */
    Usage tally;
    Usage seen;
    Usage others;
    Usage ended_others;
    Usage tallied;     /* the build's part of the tally */
    Usage total;       /* the build's use so far */
    int64_t ran_ns;    /* the CPU time since the settling before, whoever it was for */
    int64_t unsure_ns; /* the part of that which may or may not have been the build's */
    int64_t memory_bytes;
    int running_threads;
    int blocked_threads;
} Tree;

void tree_open(Tree *tree, const CollectorContext *context, pid_t pid, Workers workers);
void tree_clear(Tree *tree);
/* Leaves out a descendant and all beneath it. It must not have been counted. */
void tree_set_apart(Tree *tree, pid_t pid);

static inline TreeMember *tree_root(const Tree *tree)
{
    return tree->members->pdata[0];
}

/* Null if it is not one, or has been dropped. */
TreeMember *tree_find(const Tree *tree, pid_t pid);
/* A new array of pid_t: all live members, or those that may have accepted a connection. */
GArray *tree_list(const Tree *tree, bool only_servers);

void tree_poll(Tree *tree, int64_t now_ns, bool in_full);
void tree_judge(Tree *tree, Judge *judge, void *data);
/* The CPU time that leftovers have used since the last call. */
int64_t tree_take_leftover_cpu_ns(Tree *tree);
/* After a full poll: divides what was used since the last time. */
void tree_settle(Tree *tree, int64_t now_ns, bool was_shared);
/* Records what is held of the build's work. The daemon itself must have its row. */
void tree_record(Tree *tree);
/* Drops the members that are gone and settled, unless they have yet to be recorded. */
void tree_drop_ended(Tree *tree, bool is_recorded);
/* Ends the rows of all that are left. */
void tree_record_end(Tree *tree);
