/* A build tool in /top/dir on 8 cores, with its files in memory. Its process is 0, and its jobs
 * count from 1. A command is shell words, after any NAME=VALUE. */
#pragma once

#include "toolchains/declared/tools.h"

typedef struct {
    Driver driver;
    const DeclaringTool *tool;
    void *reader;
    GHashTable *files;
    const char *other_files; /* the text of all the rest, or null */
    GString *rows;
    GString *looks; /* of the latest job, as in "outputs a.o; prerequisites a.c a.h" */
    int job_count;
    bool sees_all_jobs; /* otherwise they are sampled */
    bool build_ended;
} FakeDriver;

FakeDriver *fake_driver_new(const char *command);
void fake_driver_free(FakeDriver *fake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FakeDriver, fake_driver_free)

/* In a binary file, "~" stands for a NUL. */
void fake_driver_write(FakeDriver *fake, const char *name, const char *text);
/* Gives the rows that the job led to, as in "1 needed a b; 1 wrote c; 0 GOMAXPROCS=2". */
const char *fake_driver_start(FakeDriver *fake, const char *command);
