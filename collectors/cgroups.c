/* libcgroup cannot do this: it does not parse "0::/", and it ignores the root of a mount. */
#include "collectors/cgroups.h"

#include <glib.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "collectors/kernel_text.h"

const char *const HIERARCHY_CONTROLLERS[HIERARCHY_COUNT] = {
    [HIERARCHY_UNIFIED] = "",
    [HIERARCHY_MEMORY] = "memory",
    [HIERARCHY_CPU] = "cpu",
    [HIERARCHY_CPUACCT] = "cpuacct",
};

static bool list_contains(const char *list, const char *name)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    return strcmp(list, name) == 0 || g_strv_contains((const char *const *)names, name);
}

/* The path that the text of /proc/PID/cgroup gives for `hierarchy`, or null. */
static char *member_path(const char *membership, Hierarchy hierarchy)
{
    g_auto(GStrv) lines = g_strsplit(membership, "\n", -1);
    for (char **line = lines; *line != nullptr; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        if (g_strv_length(fields) == 3 && fields[2][0] == '/' &&
            list_contains(fields[1], HIERARCHY_CONTROLLERS[hierarchy]))
            return g_strdup(fields[2]);
    }
    return nullptr;
}

/* A mount made outside our cgroup namespace has a root such as "/../..", which tells how deep the
 * namespace lies beneath it but not where. The member lists tell that. */
static char *search_beneath(const char *point, const char *root, const char *path)
{
    g_autoptr(GString) pattern = g_string_new(point);
    for (; g_str_has_prefix(root, "/.."); root += strlen("/.."))
        g_string_append(pattern, "/*");
    g_string_append_c(pattern, '/');
    glob_t found;
    if (*root != '\0' || glob(pattern->str, GLOB_ONLYDIR | GLOB_NOSORT, nullptr, &found) != 0)
        return nullptr;
    g_autofree char *self = g_strdup_printf("%d", getpid());
    char *directory = nullptr;
    for (size_t i = 0; i < found.gl_pathc && directory == nullptr; i++) {
        g_autofree char *candidate = g_canonicalize_filename(path + 1, found.gl_pathv[i]);
        g_auto(GStrv) members = cgroups_read_lines(candidate, "cgroup.procs");
        if (g_strv_contains((const char *const *)members, self))
            directory = g_steal_pointer(&candidate);
    }
    globfree(&found);
    return directory;
}

/* Where the cgroup `path` shows in a mount of the subtree `root` at `point`, or null. */
static char *locate(const char *point, const char *root, const char *path)
{
    const char *rest = path_beneath(path, root);
    if (rest == nullptr)
        return g_str_has_prefix(root, "/..") ? search_beneath(point, root, path) : nullptr;
    g_autofree char *directory = g_canonicalize_filename(rest, point);
    /* A path can lead out of the mount, and mountinfo also lists mounts that others cover. */
    if (path_beneath(directory, point) == nullptr || !kernel_has(directory, "cgroup.procs"))
        return nullptr;
    return g_steal_pointer(&directory);
}

/* g_strcompress complains of a final backslash, which the kernel never writes. */
static char *unescape(const char *field)
{
    return g_str_has_suffix(field, "\\") ? g_strdup(field) : g_strcompress(field);
}

/* "ID PARENT DEVICE ROOT POINT OPTIONS [TAG...] - TYPE SOURCE SUPER_OPTIONS" */
static void parse_mount(const char *line, const char *membership, Cgroup *cgroups)
{
    const char *separator = strstr(line, " - cgroup");
    if (separator == nullptr)
        return;
    g_auto(GStrv) head = g_strsplit(line, " ", 6);
    g_auto(GStrv) tail = g_strsplit(separator + strlen(" - "), " ", 3);
    if (g_strv_length(head) < 6 || g_strv_length(tail) < 3 || head[4][0] != '/')
        return;
    g_autofree char *root = unescape(head[3]);
    g_autofree char *point = unescape(head[4]);
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        bool serves = h == HIERARCHY_UNIFIED ? strcmp(tail[0], "cgroup2") == 0
                                             : list_contains(tail[2], HIERARCHY_CONTROLLERS[h]);
        /* The first mount wins, as in libcgroup, unless this one covers it. */
        if (!serves || (cgroups[h].mount != nullptr && strcmp(cgroups[h].mount, point) != 0))
            continue;
        g_autofree char *path = member_path(membership, h);
        g_autofree char *directory = path != nullptr ? locate(point, root, path) : nullptr;
        cgroups[h].directory = g_intern_string(directory);
        cgroups[h].mount = directory != nullptr ? g_intern_string(point) : nullptr;
    }
}

void cgroups_parse(const char *membership, const char *mounts, Cgroup *cgroups)
{
    memset(cgroups, 0, HIERARCHY_COUNT * sizeof *cgroups);
    g_auto(GStrv) lines = g_strsplit(mounts, "\n", -1);
    for (char **line = lines; *line != nullptr; line++)
        parse_mount(*line, membership, cgroups);
}

void cgroups_find(Cgroup *cgroups)
{
    cgroups_find_of("/proc/self", cgroups);
}

void cgroups_find_of(const char *process, Cgroup *cgroups)
{
    g_autofree char *path = g_build_filename(process, "cgroup", nullptr);
    g_autofree char *membership = nullptr;
    g_autofree char *mounts = nullptr;
    bool readable = g_file_get_contents(path, &membership, nullptr, nullptr) &&
                    g_file_get_contents("/proc/self/mountinfo", &mounts, nullptr, nullptr);
    cgroups_parse(membership ?: "", readable ? mounts : "", cgroups);
}

Cgroup cgroups_parent(Cgroup cgroup)
{
    if (cgroup.directory == nullptr || strlen(cgroup.directory) <= strlen(cgroup.mount))
        return (Cgroup){};
    g_autofree char *parent = g_path_get_dirname(cgroup.directory);
    return (Cgroup){g_intern_string(parent), cgroup.mount};
}

const char *cgroups_nearest_with(Cgroup cgroup, const char *file)
{
    while (cgroup.directory != nullptr && !kernel_has(cgroup.directory, file))
        cgroup = cgroups_parent(cgroup);
    return cgroup.directory;
}

char **cgroups_read_lines(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    g_autofree char *text = nullptr;
    return g_strsplit(g_file_get_contents(path, &text, nullptr, nullptr) ? g_strchomp(text) : "",
                      "\n", -1);
}

bool cgroups_move(const char *directory, pid_t pid)
{
    g_autofree char *text = g_strdup_printf("%d", pid);
    return kernel_write(directory, "cgroup.procs", text);
}
