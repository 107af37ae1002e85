#include "base/paths.h"

#include <string.h>

#include "base/word_lists.h"

/* In place, because capture does this for every file that a build opens. */
static void append_components(GString *out, const char *path)
{
    size_t kept = out->len;
    char *start = g_string_set_size(out, kept + strlen(path) + 1)->str, *end = start + kept;
    for (; *path != '\0'; path += *path == '/') {
        char *slash = end;
        for (*end++ = '/'; *path != '/' && *path != '\0';)
            *end++ = *path++;
        if (end - slash == 3 && slash[1] == '.' && slash[2] == '.')
            end = memrchr(start, '/', (size_t)(slash - start)) ?: start;
        else if (end - slash == 1 || (end - slash == 2 && slash[1] == '.'))
            end = slash;
    }
    g_string_truncate(out, (size_t)(end - start));
}

const char *path_resolve(GString *out, const char *directory, const char *path)
{
    if (path[0] != '/' && directory[0] != '/')
        return g_string_assign(out, path)->str;
    g_string_assign(out, path[0] == '/' ? "" : directory);
    if (out->len > 0 && out->str[out->len - 1] == '/')
        g_string_truncate(out, out->len - 1);
    append_components(out, path);
    return out->len > 0 ? out->str : g_string_assign(out, "/")->str;
}

char *path_join(const char *directory, const char *path)
{
    return g_build_filename(*path == '/' ? "/" : directory, path, nullptr);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != nullptr ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    return dot != nullptr ? dot + 1 : "";
}

char *path_with_ending(const char *path, const char *ending)
{
    const char *end = strrchr(path_name(path), '.') ?: path + strlen(path);
    return g_strdup_printf("%.*s%s", (int)(end - path), path, ending);
}

const char *path_parent(GString *out, const char *path)
{
    gssize length = path_name(path) - path;
    g_string_truncate(out, 0);
    return g_string_append_len(out, path, length > 1 ? length - 1 : length)->str;
}

const char *path_beneath(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    if (strncmp(path, directory, length) != 0)
        return nullptr;
    if (path[length] == '\0' || length == 0 || directory[length - 1] == '/')
        return path + length;
    return path[length] == '/' ? path + length + 1 : nullptr;
}

size_t path_shared_length(const char *a, const char *b)
{
    size_t shared = 0;
    for (size_t i = 0;; i++) {
        if ((a[i] == '/' || a[i] == '\0') && (b[i] == '/' || b[i] == '\0'))
            shared = i;
        if (a[i] != b[i] || a[i] == '\0')
            return shared;
    }
}

bool path_has_part(const char *path, const char *const *parts)
{
    while ((path = strchr(path, '/')) != nullptr) {
        path++;
        for (const char *const *part = parts; *part != nullptr; part++) {
            if (starts_with(path, *part))
                return true;
        }
    }
    return false;
}
