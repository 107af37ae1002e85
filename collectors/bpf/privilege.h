/* Gets the programs attached: directly if we may, or else through the helper. */
#pragma once

#include <glib.h>

#include "collectors/bpf/programs.h"

bool obtain_programs(Programs *programs, GError **error);

/* Where buildstat-bpf belongs: beside buildstat. It may not exist. */
char *bpf_helper_path(void);
