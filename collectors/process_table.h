/* The build's live processes. A capture method adds and ends them here, which records both, and
 * the timed collectors list them. Any thread may call these, and none waits for the disk. */
#pragma once

#include "collectors/proc/files.h"
#include "recording/write/recorder.h"

/* The command's id in every recording. */
enum { ROOT_PROCESS = 0 };

/* The table hands out copies, so that nobody holds its lock while reading /proc. Times count from
 * the start of the build. */
typedef struct {
    int64_t id;
    int64_t parent;
    pid_t pid;
    int64_t start_ns;
    int64_t seen_ns; /* its latest sign of life */
    Usage usage;     /* as /proc last showed it, which is its charge if its exit is not seen */

    /* Set where no event will tell of its execs, its children or its exit. See proc/poller.h. */
    bool is_polled;
    guint name_hash;
    guint arguments_hash; /* of its last recorded exec, or 0 */
} LiveProcess;

typedef struct ProcessTable ProcessTable;

ProcessTable *process_table_new(Recorder *recorder);
/* For processes that belong to the same recording, but that the timed collectors must not count. */
ProcessTable *process_table_new_beside(ProcessTable *first);
void process_table_free(ProcessTable *table);

LiveProcess process_table_add(ProcessTable *table, int64_t parent, pid_t pid, int64_t start_ns);
/* These two do nothing to a process that has already been ended. */
void process_table_update(ProcessTable *table, const LiveProcess *process);
void process_table_end(ProcessTable *table, int64_t id, int64_t end_ns, int64_t wait_status,
                       const Usage *usage);

/* Records a hold of the process `pid`, as soon as the capture method has added that. */
void process_table_add_hold(ProcessTable *table, pid_t pid, Hold hold);

/* A new array of LiveProcess, in order of id. It can lag behind the kernel by 50 ms. */
GArray *process_table_list(ProcessTable *table);
/* Its id is NONE if no live process has the pid. */
LiveProcess process_table_find(ProcessTable *table, pid_t pid);
/* The use of all the processes that have ended so far. */
Usage process_table_ended_usage(ProcessTable *table);

/* Its state is 0 once the process has been reaped, also if a younger one has its pid. */
ProcStat process_table_read_stat(const ProcessTable *table, const LiveProcess *process);

/* Stores the use so far of a process that outlives the command. A capture method does this before
 * it lets go of one, which may then end unseen. False if the process is exiting, or dead. */
bool process_table_measure_survivor(ProcessTable *table, LiveProcess *process);
/* Ends all that are left, such as daemons, and charges each with its use so far. */
void process_table_end_survivors(ProcessTable *table);
