/* libcgroup cannot do this: it does not parse "0::/", and it ignores the root of a mount. */
#include "collectors/cgroups.h"

#include <glib.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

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

char *cgroups_path(const char *membership, Hierarchy hierarchy)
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

char **cgroups_lines(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    g_autofree char *text = nullptr;
    return g_strsplit(g_file_get_contents(path, &text, nullptr, nullptr) ? g_strchomp(text) : "",
                      "\n", -1);
}

bool cgroups_enables(const char *directory, const char *controller)
{
    g_auto(GStrv) lines = cgroups_lines(directory, "cgroup.subtree_control");
    return lines[0] != nullptr && list_contains(g_strdelimit(lines[0], " ", ','), controller);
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
        g_auto(GStrv) members = cgroups_lines(candidate, "cgroup.procs");
        if (g_strv_contains((const char *const *)members, self))
            directory = g_steal_pointer(&candidate);
    }
    globfree(&found);
    return directory;
}

/* Where the cgroup `path` shows in a mount of the subtree `root` at `point`, or null. */
static char *locate(const char *point, const char *root, const char *path)
{
    if (point[0] != '/')
        return nullptr;
    size_t shared = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(path, root, shared) != 0 || (path[shared] != '/' && path[shared] != '\0'))
        return g_str_has_prefix(root, "/..") ? search_beneath(point, root, path) : nullptr;
    if (strstr(path + shared, "/../") != nullptr || g_str_has_suffix(path + shared, "/.."))
        return nullptr;
    g_autofree char *joined = g_build_filename(point, path + shared, nullptr);
    g_autofree char *members = g_build_filename(joined, "cgroup.procs", nullptr);
    /* mountinfo also lists mounts that later ones have covered. */
    return access(members, F_OK) == 0 ? g_canonicalize_filename(joined, "/") : nullptr;
}

/* g_strcompress complains of a final backslash, which the kernel never writes. */
static char *unescape(const char *field)
{
    return g_str_has_suffix(field, "\\") ? g_strdup(field) : g_strcompress(field);
}

/* "ID PARENT DEVICE ROOT POINT OPTIONS [TAG...] - TYPE SOURCE SUPER_OPTIONS" */
static void parse_mount(const char *line, const char *membership, CgroupDirectories *current,
                        CgroupDirectories *mount)
{
    const char *separator = strstr(line, " - cgroup");
    if (separator == nullptr)
        return;
    g_auto(GStrv) head = g_strsplit(line, " ", 6);
    g_auto(GStrv) tail = g_strsplit(separator + strlen(" - "), " ", 3);
    if (g_strv_length(head) < 6 || g_strv_length(tail) < 3)
        return;
    g_autofree char *root = unescape(head[3]);
    g_autofree char *point = unescape(head[4]);
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++) {
        bool serves = h == HIERARCHY_UNIFIED ? strcmp(tail[0], "cgroup2") == 0
                                             : list_contains(tail[2], HIERARCHY_CONTROLLERS[h]);
        /* The first mount wins, as in libcgroup, unless this one covers it. */
        if (!serves || (mount->directory[h] != nullptr && strcmp(mount->directory[h], point) != 0))
            continue;
        g_autofree char *path = cgroups_path(membership, h);
        g_free(current->directory[h]);
        g_free(mount->directory[h]);
        current->directory[h] = path != nullptr ? locate(point, root, path) : nullptr;
        mount->directory[h] =
            current->directory[h] != nullptr ? g_canonicalize_filename(point, "/") : nullptr;
    }
}

void cgroups_parse(const char *membership, const char *mounts, CgroupDirectories *current,
                   CgroupDirectories *mount)
{
    *current = *mount = (CgroupDirectories){};
    g_auto(GStrv) lines = g_strsplit(mounts, "\n", -1);
    for (char **line = lines; *line != nullptr; line++)
        parse_mount(*line, membership, current, mount);
}

void cgroups_find(CgroupDirectories *current, CgroupDirectories *mount)
{
    g_autofree char *membership = nullptr;
    g_autofree char *mounts = nullptr;
    bool readable = g_file_get_contents("/proc/self/cgroup", &membership, nullptr, nullptr) &&
                    g_file_get_contents("/proc/self/mountinfo", &mounts, nullptr, nullptr);
    cgroups_parse(membership, readable ? mounts : "", current, mount);
}

void cgroups_clear(CgroupDirectories *cgroups)
{
    for (Hierarchy h = 0; h < HIERARCHY_COUNT; h++)
        g_clear_pointer(&cgroups->directory[h], g_free);
}

bool cgroups_ascend(char *directory, const char *top)
{
    if (strlen(directory) <= strlen(top))
        return false;
    *strrchr(directory, '/') = '\0';
    return true;
}
