/* Takes facts from the collectors while the build runs, and stores them from a thread of its own.
 * Any thread may add facts; no such call waits for the disk, and none can fail. */
#pragma once

#include "recording/write/row_writer.h"

typedef struct Recorder Recorder;

/* Checks that `path` can be written, without touching it. See store_create. */
Recorder *recorder_create(const char *path, GError **error);
/* Starts the clock, just before the command is let go. */
void recorder_begin(Recorder *recorder, const Run *run, char *const *argv);
/* Once the command has started: puts the file in place and starts writing. */
void recorder_publish(Recorder *recorder);
/* Stores the outcome and frees the recorder. Without a publish, it leaves no file behind. */
bool recorder_close(Recorder *recorder, const Run *run, GError **error);

/* One that drops all facts, and whose clock stands still. */
Recorder *recorder_new_discarding(void);
void recorder_free_discarding(Recorder *recorder);

/* Their times count from the start of the build. */
void recorder_exec(Recorder *recorder, const RawExec *exec);
void recorder_files(Recorder *recorder, const RawFiles *files);
void recorder_input(Recorder *recorder, const RawInput *input);
void recorder_lose_events(Recorder *recorder, int64_t count);
void recorder_lose_file_events(Recorder *recorder, int64_t count);

/* Converts a reading of the monotonic clock. */
int64_t recorder_time_ns(const Recorder *recorder, int64_t monotonic_ns);
/* Nanoseconds since the build started: the clock of every time in a recording. */
int64_t recorder_now_ns(const Recorder *recorder);

/* Adds a row that holds only figures and text, such as a Sample. The text is copied. */
void recorder_add(Recorder *recorder, TableId table, const void *row);

/* Has what was added so far written at once, for when buildstat may be about to be killed. */
void recorder_flush(Recorder *recorder);

/* Notes something that this recording will miss, and how to get it. Repeats are dropped. */
void recorder_blind_spot(Recorder *recorder, const char *format, ...) G_GNUC_PRINTF(2, 3);
