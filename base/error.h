/* Errors travel up as a GError whose message names the cause; only cli/ prints them. */
#pragma once

#include <errno.h>
#include <glib.h>

/* Returns false, so that a caller can `return fail(...)`. A `cause` other than 0 is an errno, whose
 * text is appended. */
bool fail_with_cause(GError **error, int cause, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define fail(error, ...) fail_with_cause(error, 0, __VA_ARGS__)
#define fail_errno(error, ...) fail_with_cause(error, errno, __VA_ARGS__)
