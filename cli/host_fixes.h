/* The one shell command that would mend each gap on this host, or null where none would. */
#pragma once

#include "collectors/cgroups.h"

const char *host_fix_bpf(void);
const char *host_fix_ptrace(void);
/* For a cgroup that counts what v1's hierarchy `resource` would, and with `limiting` can limit it.
 */
const char *host_fix_cgroup(Hierarchy resource, bool limiting);
const char *host_fix_pressure(void);
const char *host_fix_paging(void);
const char *host_fix_io_wait(void);

/* Whether we have a PID namespace of our own. What is missing there is granted from outside. */
bool host_is_container(void);
