/* A random build under a fake kernel. It sends events as events.bpf.c does, one step of one thread
 * at a time, so they interleave as on many CPUs; and it drops some. It is linked in place of the
 * ring, the clock and /proc, and stands for the Ring, the Recorder and the ProcessTable that they
 * are given. */
#pragma once

#include "collectors/bpf/events.h"
#include "collectors/bpf/tracker.h"

typedef struct {
    char *directory;
    GString *arguments;
    GString *environment;
    bool delivered;
    int times_recorded;
} FakeExec;

typedef struct FakeProcess {
    /* The truth. */
    uint64_t key;
    pid_t pid;
    const struct FakeProcess *parent;
    int64_t start_ns;
    int64_t end_ns; /* of the latest thread to die */
    int status;
    int64_t cpu_ns;    /* of the threads that have reported */
    GHashTable *execs; /* FakeExec by time */
    int live_threads;
    int unreported_threads;
    uint64_t program; /* the time of its latest exec, or its parent's */
    bool runs_compiler;
    bool fork_delivered;
    bool announced;    /* by a part of an exec */
    bool exit_dropped; /* or that of a thread */
    bool outsider;     /* not of the build: it only takes a pid */
    /* For the test to note what was recorded. */
    int64_t id;
    int times_ended;
} FakeProcess;

/* One use of a file, whose name is its index. */
typedef struct {
    const FakeProcess *process;
    uint64_t program;
    int64_t time_ns;
    FileAccess access;
    bool by_compiler;
    int times_recorded;
} FakeFile;

typedef struct {
    GRand *random;
    int64_t now_ns;
    GPtrArray *processes; /* the command is first */
    GPtrArray *threads;
    GArray *files; /* FakeFile */
    GQueue ring;   /* GByteArray */
    guint ring_slots;
    double drop_chance[EVENT_LOSS + 1];
    uint32_t lost;
    uint32_t lost_files;
    uint32_t losses_reported;
    bool frozen; /* nothing more is dropped */
    bool still;  /* threads do not run while the kernel is asked something */
} FakeBpf;

FakeBpf *fake_bpf_new(uint32_t seed);
void fake_bpf_free(FakeBpf *fake);
void fake_bpf_run(FakeBpf *fake, int steps);
/* Finishes what threads have begun, and lets seconds pass in which nothing more happens. */
void fake_bpf_idle(FakeBpf *fake);
/* Kills the command, which is then reaped but may not have reported yet. */
void fake_bpf_end_command(FakeBpf *fake);
