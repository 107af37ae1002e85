/* Turns the programs' events into records, whichever of them are lost. It makes no system call, so
 * tests drive it with a fake kernel. All times are the kernel's. */
#pragma once

#include "collectors/bpf/events.h"
#include "recording/write/recorder.h"

typedef struct Tracker Tracker;

typedef struct {
    /* Gives tracker_handle every event that was sent before this call. */
    void (*read_events)(void *context, Tracker *tracker);
    /* Sleeps for a moment. That is a context switch, at which the programs report their losses. */
    void (*pause)(void *context);
    int64_t (*now_ns)(void *context);
    /* False once the process is dead, also if a younger one has its pid. */
    bool (*is_running)(void *context, pid_t pid, int64_t started_by_ns);
    /* Its use so far, without a peak if it is exiting. */
    Usage (*read_usage)(void *context, pid_t pid);
} KernelOps;

/* What is known of the root directory of a process at its exec. */
typedef struct {
    struct root_identity identity;
    const char *path; /* in its mount namespace; may be empty */
    pid_t pid;
    pid_t parent_pid; /* 0 if unknown */
} ExecRoot;

/* As the recorder's functions of the same names. */
typedef struct {
    int64_t (*fork)(void *context, int64_t parent, pid_t pid, int64_t time_ns);
    void (*exec)(void *context, RawExec exec, const ExecRoot *root);
    void (*exit)(void *context, int64_t process, int64_t time_ns, int64_t wait_status,
                 const Usage *usage);
    void (*lose_events)(void *context, int64_t count);
} RecordOps;

Tracker *tracker_new(const KernelOps *kernel, const RecordOps *record, void *context,
                     bool io_wait_measured);
void tracker_handle(Tracker *tracker, const struct event *event, size_t size);
/* Reads the events so far, and now and then ends the processes whose exits were lost. */
void tracker_poll(Tracker *tracker);
/* The command has ended: ends every process that is left, and frees the tracker. */
void tracker_close(Tracker *tracker);
