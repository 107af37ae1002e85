/* Builds small recordings by hand. Times are in seconds. */
#pragma once

#include "recording/model/recording.h"

constexpr int64_t MIB = INT64_C(1) << 20;
constexpr int64_t GIB = INT64_C(1) << 30;

/* A successful build of `command` in /src, on a host with 16 GiB. The command is process 0. */
Recording *sketch_new(const char *command, double wall_s, int cpus);

typedef struct {
    int64_t parent;
    double start_s;
    double end_s;
    double cpu_s;
    const char *command;   /* in shell syntax; null for a plain fork */
    const char *directory; /* default /src */
    int64_t peak_rss_bytes;
    int wait_status;
} Sketch;

/* Returns the new process's id. */
int64_t sketch_process(Recording *recording, Sketch process);
/* The result is valid until the next exec is added. */
Exec *sketch_exec(Recording *recording, int64_t process, double time_s, const char *directory,
                  const char *command);
/* `paths` are blank-separated, and relative to /src. The use is at the process's start. */
void sketch_files(Recording *recording, int64_t process, FileAccess access, const char *paths);
/* What `path` held. `includes` are blank-separated, as in `<regex> ?"a.h"`. Its size and time are
 * unknown, as in sketch_files, and so are its measures. Valid until the next one is added. */
Input *sketch_input(Recording *recording, const char *path, int64_t digest, const char *includes);
/* A sample with every figure unknown, valid until the next one is added. */
Sample *sketch_sample(Recording *recording, double time_s);
/* Has the speed probe find this speed all through the build. */
void sketch_core_speed(Recording *recording, double speed);
/* Fails the test if the recording is inconsistent. */
void sketch_finish(Recording *recording);

int64_t sketch_ns(double seconds);
