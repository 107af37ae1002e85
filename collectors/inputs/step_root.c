#include "collectors/inputs/step_root.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/word_lists.h"

struct MountWatch {
    FILE *table;         /* or null */
    GHashTable *lasting; /* the points of the mounts that were there before the build */
    GPtrArray *recent;   /* those of the rest */
    /* Those of FUSE, except for buildstat's own directory. Not even a process's exit ends a wait
     * for a server that has taken the request. */
    GPtrArray *served;
    char *working_directory;
};

StepRoot step_root_copy(const StepRoot *step)
{
    StepRoot copy = *step;
    copy.query.path = g_strdup(step->query.path);
    if (step->held.directory >= 0) {
        copy.held.directory = fcntl(step->held.directory, F_DUPFD_CLOEXEC, 0);
        copy.held.namespace = fcntl(step->held.namespace, F_DUPFD_CLOEXEC, 0);
    }
    return copy;
}

void step_root_clear(StepRoot *step)
{
    g_free((char *)step->query.path);
    if (step->held.directory >= 0)
        root_close(step->held);
}

static void read_mounts(MountWatch *mounts, bool is_first)
{
    if (fseek(mounts->table, 0, SEEK_SET) != 0)
        return;
    g_ptr_array_set_size(mounts->recent, 0);
    g_ptr_array_set_size(mounts->served, 0);
    struct mntent entry;
    char text[2 * PATH_MAX];
    while (getmntent_r(mounts->table, &entry, text, sizeof text) != nullptr) {
        if (matches_listed(entry.mnt_type, "fuse fuse.*") &&
            path_beneath(mounts->working_directory, entry.mnt_dir) == nullptr)
            g_ptr_array_add(mounts->served, g_strdup(entry.mnt_dir));
        else if (is_first)
            g_hash_table_add(mounts->lasting, g_strdup(entry.mnt_dir));
        else if (!g_hash_table_contains(mounts->lasting, entry.mnt_dir))
            g_ptr_array_add(mounts->recent, g_strdup(entry.mnt_dir));
    }
}

MountWatch *mount_watch_new(void)
{
    MountWatch mounts = {.table = setmntent("/proc/self/mounts", "re"),
                         .lasting = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
                         .recent = g_ptr_array_new_with_free_func(g_free),
                         .served = g_ptr_array_new_with_free_func(g_free),
                         .working_directory = getcwd(nullptr, 0) ?: g_strdup("/")};
    if (mounts.table != nullptr)
        read_mounts(&mounts, true);
    return g_memdup2(&mounts, sizeof mounts);
}

void mount_watch_free(MountWatch *mounts)
{
    g_clear_pointer(&mounts->table, endmntent);
    g_hash_table_unref(mounts->lasting);
    g_ptr_array_unref(mounts->recent);
    g_ptr_array_unref(mounts->served);
    g_free(mounts->working_directory);
    g_free(mounts);
}

static bool is_beneath_any(const char *path, const GPtrArray *points)
{
    for (guint i = 0; i < points->len; i++) {
        if (path_beneath(path, points->pdata[i]) != nullptr)
            return true;
    }
    return false;
}

Root step_root_open(const StepRoot *step, MountWatch *mounts, const char *path)
{
    /* The kernel signals each change of the table. */
    if (mounts->table != nullptr && poll(&(struct pollfd){fileno(mounts->table), POLLPRI, 0}, 1, 0))
        read_mounts(mounts, false);
    RootQuery query = step->query;
    g_autofree char *ours = g_build_filename("/", query.path, path, nullptr);
    if (is_beneath_any(ours, mounts->served))
        return NO_ROOT;
    if (step->held.directory >= 0) {
        StepRoot copy = step_root_copy(&(StepRoot){.held = step->held});
        return copy.held;
    }
    /* Without these, a root can only be reached through the step's own process. */
    if (!step->is_declared)
        query.parent_pid = 0;
    if (!step->is_declared && is_beneath_any(ours, mounts->recent)) {
        query.is_ours = false;
        query.path = "";
    }
    return root_open(&query);
}

int step_open_file(const StepRoot *step, MountWatch *mounts, const char *path)
{
    Root root = step_root_open(step, mounts, path);
    int fd = root_open_file(root, path);
    root_close(root);
    errno = root.directory < 0 ? ESRCH : 0;
    return fd;
}
