/* What the host's physical disks did, for anybody. */
#include <libproc2/diskstats.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "base/interned.h"
#include "base/paths.h"
#include "collectors/collector.h"
#include "collectors/kernel_text.h"

enum { READS, WRITES, READ_SECTORS, WRITE_SECTORS, BUSY_MS, NAME, ITEM_COUNT };
static enum diskstats_item items[ITEM_COUNT] = {
    DISKSTATS_DELTA_READS,         DISKSTATS_DELTA_WRITES,  DISKSTATS_DELTA_READ_SECTORS,
    DISKSTATS_DELTA_WRITE_SECTORS, DISKSTATS_DELTA_IO_TIME, DISKSTATS_NAME,
};

/* Whatever a disk's own sectors are, the kernel counts in these. */
constexpr int SECTOR_BYTES = 512;
/* Even LVM on LUKS on RAID on a partition has only four. */
constexpr int MAX_STACKED_DEVICES = 8;

typedef struct {
    struct diskstats_info *info;
    GHashTable *is_physical; /* by name */
    bool found;              /* a physical one */
    int64_t totals[NAME];
} Disks;

/* Partitions, LVM, RAID and loop devices pass their I/O on to a disk with a `device`, where it is
 * counted again. So does an NVMe namespace that has an `iopolicy` for choosing among its paths, and
 * on Linux 6.1 only those paths count it. */
static bool is_physical(Disks *disks, const char *name)
{
    void *known;
    if (g_hash_table_lookup_extended(disks->is_physical, name, nullptr, &known))
        return known != nullptr;
    g_autofree char *disk = g_build_filename("/sys/block", name, nullptr);
    bool physical = kernel_has(disk, "device") && !kernel_has(disk, "device/iopolicy");
    g_hash_table_insert(disks->is_physical, g_strdup(name), GINT_TO_POINTER(physical));
    return physical;
}

static bool was_used(const struct diskstats_result *growth)
{
    return growth[READS].result.s_int > 0 || growth[WRITES].result.s_int > 0 ||
           growth[BUSY_MS].result.s_int > 0;
}

static void read_disks(Disks *disks)
{
    struct diskstats_reaped *reaped = procps_diskstats_reap(disks->info, items, ITEM_COUNT);
    int busiest_ms = 0;
    for (int i = 0; reaped != nullptr && i < reaped->total; i++) {
        const struct diskstats_result *growth = reaped->stacks[i]->head;
        /* A host can have hundreds of idle loop devices, which are not worth a look in sysfs. */
        if ((disks->found && !was_used(growth)) || !is_physical(disks, growth[NAME].result.str))
            continue;
        disks->found = true;
        for (int item = 0; item < BUSY_MS; item++)
            disks->totals[item] += MAX(growth[item].result.s_int, 0);
        busiest_ms = MAX(busiest_ms, growth[BUSY_MS].result.s_int);
    }
    disks->totals[BUSY_MS] += busiest_ms;
}

/* The whole disk on which a device of sysfs lies, such as "nvme0n1 (Samsung SSD 980)". */
static const char *describe_disk(const char *link, int depth)
{
    g_autofree char *device = realpath(link, nullptr);
    if (device == nullptr || depth > MAX_STACKED_DEVICES)
        return nullptr;
    if (kernel_has(device, "partition"))
        return describe_disk(intern_printf("%s/..", device), depth + 1);
    g_autoptr(GDir) beneath = g_dir_open(intern_printf("%s/slaves", device), 0, nullptr);
    const char *first = beneath != nullptr ? g_dir_read_name(beneath) : nullptr;
    if (first != nullptr)
        return describe_disk(intern_printf("%s/slaves/%s", device, first), depth + 1);
    char model[128];
    kernel_read(device, "device/model", model, sizeof model);
    return *g_strstrip(model) ? intern_printf("%s (%s)", path_name(device), model)
                              : g_intern_string(path_name(device));
}

static void *open_disks(CollectorContext *context, GError **)
{
    struct stat here;
    if (stat(".", &here) == 0)
        context->host.disk = describe_disk(
            intern_printf("/sys/dev/block/%u:%u", major(here.st_dev), minor(here.st_dev)), 0);
    Disks *disks = g_new0(Disks, 1);
    disks->is_physical = g_hash_table_new(g_str_hash, g_str_equal);
    if (procps_diskstats_new(&disks->info) == 0)
        read_disks(disks);
    return disks;
}

static void collect_disks(void *state, Sample *sample)
{
    Disks *disks = state;
    if (!disks->found)
        return;
    read_disks(disks);
    sample->disk_reads = disks->totals[READS];
    sample->disk_writes = disks->totals[WRITES];
    sample->disk_read_bytes = disks->totals[READ_SECTORS] * SECTOR_BYTES;
    sample->disk_write_bytes = disks->totals[WRITE_SECTORS] * SECTOR_BYTES;
    sample->disk_busy_ns = disks->totals[BUSY_MS] * NS_PER_MS;
}

const CollectorOps DISK_COLLECTOR = {.open = open_disks, .collect = collect_disks};
