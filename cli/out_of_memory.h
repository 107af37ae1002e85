/* GLib ends the program when an allocation fails, as one does under `ulimit -v`. This makes that a
 * plain refusal. It is for what runs without a build, or after it. */
#pragma once

/* From now on, running out of memory prints one line that starts with `prefix`, and exits. */
void out_of_memory_exits(const char *prefix, int status);
/* An unfinished file to remove then, or null. The name is not copied. */
void out_of_memory_removes(const char *path);
