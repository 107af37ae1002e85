/* How much each tmpfs has grown, so that the one which the build filled can be named. */
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "collectors/collector.h"

/* A container's host can have hundreds, each for a few secrets. The system's own come first. */
constexpr size_t MAX_MOUNTS = 32;
/* A mount is recorded again when it has moved by a sixteenth, and by enough to matter. */
constexpr int CHANGE_ONE_PART_IN = 16;
constexpr int MOUNT_CHANGE_BYTES = 4 << 20;

typedef struct {
    const char *path;
    dev_t device;
    int64_t least_bytes;
    int64_t recorded_bytes;
} Mount;

typedef struct {
    Recorder *recorder;
    Mount mounts[MAX_MOUNTS];
    size_t count;
    int64_t shmem_bytes; /* at the last look */
} Mounts;

static int64_t used_bytes(const char *path)
{
    struct statvfs status;
    return statvfs(path, &status) == 0
               ? (int64_t)((status.f_blocks - status.f_bfree) * status.f_frsize)
               : UNKNOWN;
}

static void add_mount(Mounts *mounts, const char *path)
{
    struct stat status;
    int64_t bytes = stat(path, &status) == 0 ? used_bytes(path) : UNKNOWN;
    for (size_t i = 0; i < mounts->count && bytes != UNKNOWN; i++) {
        if (mounts->mounts[i].device == status.st_dev)
            return;
    }
    if (bytes != UNKNOWN)
        mounts->mounts[mounts->count++] = (Mount){g_intern_string(path), status.st_dev, bytes, 0};
}

static void *open_mounts(CollectorContext *context, GError **)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    if (table == nullptr)
        return nullptr;
    Mounts *mounts = g_new(Mounts, 1);
    *mounts = (Mounts){.recorder = context->recorder, .shmem_bytes = context->host.shmem_bytes};
    struct mntent entry;
    char text[PATH_MAX];
    while (mounts->count < MAX_MOUNTS && getmntent_r(table, &entry, text, sizeof text) != nullptr) {
        if (strcmp(entry.mnt_type, "tmpfs") == 0 && hasmntopt(&entry, MNTOPT_RO) == nullptr)
            add_mount(mounts, entry.mnt_dir);
    }
    endmntent(table);
    return mounts;
}

static void record_mounts(void *state, const Sample *sample, bool)
{
    Mounts *mounts = state;
    if (llabs(sample->shmem_bytes - mounts->shmem_bytes) < MOUNT_CHANGE_BYTES)
        return;
    mounts->shmem_bytes = sample->shmem_bytes;
    for (Mount *mount = mounts->mounts; mount < mounts->mounts + mounts->count; mount++) {
        int64_t bytes = MAX(used_bytes(mount->path), 0);
        mount->least_bytes = MIN(mount->least_bytes, bytes);
        bytes -= mount->least_bytes;
        if (llabs(bytes - mount->recorded_bytes) <
            MAX(mount->recorded_bytes / CHANGE_ONE_PART_IN, MOUNT_CHANGE_BYTES))
            continue;
        mount->recorded_bytes = bytes;
        recorder_add(mounts->recorder, TABLE_TMPFS_SAMPLE,
                     &(TmpfsSample){sample->time_ns, mount->path, bytes});
    }
}

const CollectorOps MOUNT_COLLECTOR = {.open = open_mounts, .record = record_mounts};
