/* Records an exec that the programs have reported, with the words of its response files. */
#pragma once

#include "collectors/bpf/events.h"
#include "recording/write/recorder.h"

/* What is known of the root directory of a process at its exec. */
typedef struct {
    struct root_identity identity;
    const char *path; /* in its mount namespace; may be empty */
    pid_t pid;
    pid_t parent_pid; /* 0 if unknown */
} ExecRoot;

void exec_record(Recorder *recorder, RawExec exec, const ExecRoot *root);
