#pragma once

#include <stdint.h>

/* How far our monotonic clock is ahead of the kernel's, which differs in a time namespace. */
int64_t monotonic_offset_ns(void);
