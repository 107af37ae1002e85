/* Plays a small make build on an imagined machine, so that what differs between two is known. */
#pragma once

#include "report/analysis/compare/run_set.h"
#include "tests/unit/profiled.h"

enum { SCENARIO_FILES = 16 };

/* A zero takes the default that is given. */
typedef struct {
    const char *top;      /* /src */
    const char *compiler; /* gcc -O2 */
    const char *stem;     /* "file", for lib/file0.c, app/file0.c, lib/file1.c and so on */
    int cpus;             /* 4 */
    int jobs;             /* 4 */
    int files;            /* SCENARIO_FILES, of 1 s each */
    double slowness;      /* 1: of the cores */
    double extra_s[SCENARIO_FILES];
    int64_t rss_bytes; /* 100 MiB */
    double sleep_s;    /* a first job, which holds its slot */
    bool chained;      /* each job needs the one before */
    Bound stall;       /* what holds up the whole build before its first job */
    double stall_s;
    const char *cpu_model;
    const char *kernel;
    bool incomplete;

    bool probed;         /* the probe ran, and found the slowness times the next */
    double probe_bias;   /* 1 */
    double fault_excess; /* the share by which its page faults were slower still */
    bool counted;        /* each compile has its instructions */
    /* Each compile reads its source and common.h, and those in lib also lib.h. An edit is a number
     * that changes a file's digest, and not its size. */
    bool has_digests;
    int common_edit;
    int lib_edit;
    int source_edits[SCENARIO_FILES];
    double growth;      /* the share that is added to the work of every compile */
    double lib_growth;  /* likewise, for those in lib */
    double more_faults; /* the share that is added to the page faults of every compile */
    double more_lib_faults;
} Scenario;

/* As a recording with the probe and with digests has it. */
#define MEASURED(...) ((Scenario){.probed = true, .has_digests = true, __VA_ARGS__})

typedef struct {
    Recording *recording;
    Profile *profile;
} Played;

Played scenario_play(Scenario scenario);
void played_clear(Played *played);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Played, played_clear)

/* A RunSet with one run of each scenario. */
RunSet *scenario_runs(const Scenario *scenarios, size_t count);
