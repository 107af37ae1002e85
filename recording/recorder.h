/* Takes facts from the collectors while the build runs, and stores them from a thread of its own.
 * Any thread may add facts; no such call waits for the disk, and none can fail. */
#pragma once

#include <sys/types.h>

#include "recording/recording.h"

typedef struct Recorder Recorder;

/* Nanoseconds since the build started: the clock of every time in a recording. */
int64_t recorder_now_ns(const Recorder *recorder);

/* Adds a row that holds only figures and text, such as a Sample. The text is copied. */
void recorder_add(Recorder *recorder, TableId table, const void *row);

/* Notes something that this recording will miss, and how to get it. Repeats are dropped. */
void recorder_blind_spot(Recorder *recorder, const char *format, ...) G_GNUC_PRINTF(2, 3);

typedef struct {
    int64_t id;
    int64_t parent;
    pid_t pid;
    int64_t start_ns;
} LiveProcess;

/* A new array of the LiveProcess that have started and not ended, by id. It can lag by 50 ms. */
GArray *recorder_live_processes(Recorder *recorder);

/* The use of all processes that have ended so far. */
Usage recorder_ended_usage(Recorder *recorder);
