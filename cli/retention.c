#include "cli/retention.h"

#include <unistd.h>

#include "base/clock.h"
#include "recording/read/load.h"

/* A project may shrink to this share of its outputs, and a clean build of it still count as full.
 */
constexpr double LEAST_OUTPUT_SHARE = 0.5;
/* Where outputs are unknown, CPU time tells. Reruns differ by less than the rest of this. */
constexpr double LEAST_CPU_SHARE = 0.8;
constexpr int64_t LEAST_BUILD_CPU_NS = 100 * NS_PER_MS;

typedef struct {
    int count;
    int64_t largest_bytes;
    bool keeps_full;
    Kept *full; /* the fullest of those that are due for removal, or null */
} Directory;

typedef struct {
    Bounds bounds;
    GHashTable *directories; /* by tag */
    int count;
    int64_t bytes;
} Folder;

/* Whether it does as well as a baseline. */
static bool supersedes(const char *newer_path, const char *older_path)
{
    g_autoptr(Recording) newer = recording_open_header(newer_path, nullptr);
    g_autoptr(Recording) older = recording_open_header(older_path, nullptr);
    if (newer == nullptr || older == nullptr)
        return older == nullptr;
    const Run *a = &newer->run, *b = &older->run;
    if (a->outputs == UNKNOWN || b->outputs == UNKNOWN || a->outputs + b->outputs == 0)
        return b->reaped_cpu_ns < LEAST_BUILD_CPU_NS ||
               (double)a->reaped_cpu_ns >= LEAST_CPU_SHARE * (double)b->reaped_cpu_ns;
    if (recording_is_full_build(newer))
        return (double)a->outputs >= LEAST_OUTPUT_SHARE * (double)b->outputs;
    return a->outputs >= b->outputs + recording_is_full_build(older) &&
           (a->wait_status == 0 || b->wait_status != 0);
}

static Directory *directory_of(const Folder *folder, const Kept *kept)
{
    return g_hash_table_lookup(folder->directories, kept->tag);
}

/* Full builds of directories that are no longer used must not crowd out all else. So they have half
 * of the room, and the latest directories come first. */
static void count_directories(Folder *folder, GArray *all, Directory *directories)
{
    int count = 0;
    for (guint i = 0; i < all->len; i++) {
        const Kept *kept = &g_array_index(all, Kept, i);
        if (directory_of(folder, kept) == nullptr)
            g_hash_table_insert(folder->directories, (char *)kept->tag, &directories[count++]);
        Directory *directory = directory_of(folder, kept);
        directory->count++;
        directory->largest_bytes = MAX(directory->largest_bytes, kept->bytes);
        folder->count++;
        folder->bytes += kept->bytes;
    }
    int64_t bytes = 0;
    for (int i = 0; i < MIN(count, folder->bounds.in_all / 2); i++) {
        bytes += directories[i].largest_bytes;
        directories[i].keeps_full = bytes <= folder->bounds.bytes / (i == 0 ? 1 : 2);
    }
}

static bool is_overfull(const Folder *folder)
{
    return folder->count > folder->bounds.in_all || folder->bytes > folder->bounds.bytes;
}

static bool may_remove(const Folder *folder, const Kept *kept)
{
    return folder->bounds.may_remove == nullptr || folder->bounds.may_remove(kept->path);
}

/* One that may not be removed stops counting. */
static void drop(Folder *folder, Kept *kept)
{
    if (may_remove(folder, kept))
        unlink(kept->path);
    kept->path = nullptr;
    directory_of(folder, kept)->count--;
    folder->count--;
    folder->bytes -= kept->bytes;
}

static void thin_out(Folder *folder, Kept *kept)
{
    Directory *directory = directory_of(folder, kept);
    if (!is_overfull(folder) && directory->count <= folder->bounds.per_directory)
        return;
    if (!directory->keeps_full || !may_remove(folder, kept) ||
        (directory->full != nullptr && !supersedes(kept->path, directory->full->path))) {
        drop(folder, kept);
        return;
    }
    if (directory->full != nullptr)
        drop(folder, directory->full);
    directory->full = kept;
}

void retention_prune(GArray *kept, Bounds bounds)
{
    g_autoptr(GHashTable) by_tag = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree Directory *directories = g_new0(Directory, kept->len);
    Folder folder = {bounds, .directories = by_tag};
    count_directories(&folder, kept, directories);
    Kept *all = (Kept *)kept->data;
    for (guint i = kept->len; i > 1; i--)
        thin_out(&folder, &all[i - 1]);
    for (guint i = kept->len; i > 1 && is_overfull(&folder); i--) {
        if (all[i - 1].path != nullptr)
            drop(&folder, &all[i - 1]);
    }
}
