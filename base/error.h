/* Errors travel up as a GError whose message names the cause; only cli/ prints them. */
#pragma once

#include <glib.h>

/* Both return false, so that a caller can `return fail(...)`. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Appends ": " and the text for errno. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
