/* The one shell command that would mend each gap on this host, or null where none would. */
#pragma once

#include "collectors/build.h"

char *repair_bpf(void);
char *repair_ptrace(void);
char *repair_cgroup(void);
/* For a limit on the resource that the v1 hierarchy `resource` would govern. */
char *repair_limit(Hierarchy resource);
char *repair_pressure(void);
char *repair_paging(void);
char *repair_io_wait(void);

/* Whether we have a PID namespace of our own. What is missing there is granted from outside. */
bool host_is_container(void);
