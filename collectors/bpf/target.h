/* Decides whether the helper's parent may have a process followed. */
#pragma once

#include "collectors/bpf/programs.h"

/* `name` is its number in /proc. It must be a child or a sibling of our parent, of the same user
 * and PID namespace, and open to that user's inspection. */
bool target_permit(const char *name, Target *target);
