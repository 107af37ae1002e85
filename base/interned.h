/* Text that lasts as long as the process, so that nobody owns or frees it. It suits the few dozen
 * paths and messages that describe a host. Equal texts have equal pointers. */
#pragma once

#include <glib.h>

const char *intern_printf(const char *format, ...) G_GNUC_PRINTF(1, 2);
