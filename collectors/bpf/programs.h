/* Loads and attaches the BPF programs. This is all that the privileged helper does. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "collectors/bpf/loaders.h"

enum { PROGRAM_FD_COUNT = 5 };

/* The helper sends this to buildstat as it stands, with the descriptors. */
typedef struct {
    int fds[PROGRAM_FD_COUNT]; /* the ring buffer, then the links that keep the programs attached */
    int error_number;          /* 0 on success */
    char failed_step[64];
} Programs;

/* The programs follow the descendants of `caller`, whose user is `uid`. */
Programs programs_attach(pid_t caller, uid_t uid);
Programs programs_attach_with(Loader *load, pid_t caller, uid_t uid);
void programs_detach(const Programs *programs);
