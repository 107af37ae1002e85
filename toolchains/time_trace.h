/* The file that Clang writes for -ftime-trace. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A quick first test. `words` each end with a NUL. */
bool may_ask_for_time_trace(const char *words, size_t size);
/* A new list of the paths that the command's trace may have, or null if it asks for none. */
GStrv time_trace_paths(char *const *argv);

typedef struct {
    int64_t parse_us; /* with all that it brought in */
    int64_t self_us;
} TracedHeader;

typedef struct {
    GHashTable *headers; /* TracedHeader by the path as Clang spells it */
    int64_t total_us;    /* in all headers together */
} HeaderTrace;

/* Reads to the end of `fd` in constant memory, besides the headers' names. It passes over whatever
 * it does not understand. */
HeaderTrace header_trace_read(int fd);
void header_trace_clear(HeaderTrace *trace);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HeaderTrace, header_trace_clear)
