#include "collectors/bpf/file_events.h"

#include <string.h>

#include "base/paths.h"

const char *path_from_names(GString *out, Strings names)
{
    if (names.size == 0)
        return g_string_assign(out, "/")->str;
    char *start = g_string_set_size(out, names.size)->str + names.size;
    for (size_t at = 0, length; at < names.size; at += length + 1) {
        length = strnlen(names.data + at, names.size - at - 1);
        start = memcpy(start - length, names.data + at, length);
        *--start = '/';
    }
    return out->str;
}

FileEvent file_event_decode(const struct file_event *event, size_t size, GString *path,
                            GString *named)
{
    const struct file_details *details = &event->details;
    Strings file = {(const char *)(event + 1), details->file_bytes};
    const char *name = file.data + file.size, *after = name + details->name_bytes;
    Strings directory = {after, (size_t)((const char *)event + size - after)};
    FileEvent decoded = {.program = details->program,
                         .access = details->access,
                         .size_bytes = details->size_bytes,
                         .modified_unix_us = details->modified_unix_us};
    if (details->name_bytes > 0)
        decoded.named = path_resolve(named, path_from_names(path, directory), name);
    if (file.size > 0)
        decoded.path = path_from_names(path, file);
    return decoded;
}
