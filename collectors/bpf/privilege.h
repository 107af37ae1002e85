/* Gets the programs attached: directly if we may, or else through the helper. */
#pragma once

#include "collectors/bpf/programs.h"
#include "recording/write/recorder.h"

/* `pid` is our child or our sibling, and has yet to exec. A failure is noted as a blind spot if
 * the helper has been set up, and would work at another time or once it is upgraded. */
bool obtain_programs(pid_t pid, Programs *programs, Recorder *recorder, GError **error);

/* Where buildstat-bpf belongs: beside buildstat. It may not exist. */
char *bpf_helper_path(void);
