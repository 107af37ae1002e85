/* Gets the programs attached: directly if we may, or else through the helper. */
#pragma once

#include <glib.h>

#include "collectors/bpf/programs.h"

/* `pid` is our child or our sibling, and has yet to exec. A failure is `surprising` if the helper
 * has been set up, and would work at another time or once it is upgraded. */
bool obtain_programs(pid_t pid, Programs *programs, bool *surprising, GError **error);

/* Where buildstat-bpf belongs: beside buildstat. It may not exist. */
char *bpf_helper_path(void);
