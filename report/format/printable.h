/* Makes a stranger's text safe to show, and measures it as a terminal would. */
#pragma once

#include <glib.h>

/* A copy in which invalid bytes, control characters and those that reorder text are spelt out,
 * as \n, \x1b or \u202e. Without `unicode`, so is all that is not ASCII. */
char *printable(const char *text, bool unicode);

/* These take printable text. Widths are in terminal columns. */
int printable_width(const char *text);
/* The end of the longest start of `text` that fits `width`. */
const char *printable_fitting(const char *text, int width);

/* A printable copy of any text, with an ellipsis in place of its middle if it is wider than
 * `width`. */
char *printable_within(const char *text, bool unicode, int width, const char *ellipsis);
