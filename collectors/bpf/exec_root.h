#pragma once

#include "collectors/bpf/tracker.h"
#include "collectors/process_root.h"

/* The very root that a process had at its exec, if it can be found. By now the process may have
 * ended, or changed its root. */
Root exec_root_open(const ExecRoot *root);
