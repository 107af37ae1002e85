/* File names as text. The build's files are long gone, so nothing here looks at a disk. */
#pragma once

#include <glib.h>

/* Sets `out` to `path` as seen from `directory`, without any "." or "..". Unlike GLib's function,
 * it allocates nothing, and keeps the path relative where the directory is unknown. */
const char *path_resolve(GString *out, const char *directory, const char *path);

/* A new path, for opening: any ".." stays, because of symbolic links. */
char *path_join(const char *directory, const char *path);

const char *path_name(const char *path);
/* What follows the name's last dot, or "". */
const char *path_extension(const char *path);
/* A new path, with `ending` in place of that dot and all that follows it. */
char *path_with_ending(const char *path, const char *ending);
/* Sets `out` to all but the name. */
const char *path_parent(GString *out, const char *path);

/* The rest of `path`: "" if it is `directory` itself, and null if it lies outside. */
const char *path_beneath(const char *path, const char *directory);
/* The length of the whole components that both start with. */
size_t path_shared_length(const char *a, const char *b);

/* Whether one of `parts` follows any slash of the path. They end with a null pointer. */
bool path_has_part(const char *path, const char *const *parts);
