#include "cli/machine.h"

#include <string.h>

#include "base/error.h"
#include "cli/quantity.h"
#include "cli/yaml.h"

/* Beyond these a figure is a slip of the hand, and the results would overflow. */
enum { MOST_JOBS = 1 << 20 };
constexpr double LEAST_FACTOR = 1e-3;
constexpr double MOST_FACTOR = 1e9;

constexpr double MIB = 0x1p20;

/* Round figures for each class, at the shallow queues that a build keeps. */
static const struct {
    const char *name;
    Disk disk;
} DISKS[] = {
    {"hdd", {.iops = 150, .bytes_per_s = 150 * MIB}},
    {"ssd", {.iops = 10000, .bytes_per_s = 500 * MIB}},
    {"nvme", {.iops = 50000, .bytes_per_s = 3000 * MIB}},
};

bool parse_jobs(const char *text, int32_t *jobs, GError **error)
{
    guint64 count;
    if (!g_ascii_string_to_unsigned(text, 10, 1, MOST_JOBS, &count, nullptr))
        return fail(error, "'%s' is not a number of jobs from 1 to %d", text, MOST_JOBS);
    *jobs = (int32_t)count;
    return true;
}

/* Cuts it off `text` in place. */
static bool take_suffix(char *text, const char *suffix)
{
    if (!g_str_has_suffix(text, suffix))
        return false;
    text[strlen(text) - strlen(suffix)] = '\0';
    return true;
}

static bool parse_factor(const char *text, double *factor)
{
    return parse_number(text, factor, nullptr) && *factor >= LEAST_FACTOR && *factor <= MOST_FACTOR;
}

bool parse_speed(const char *text, double *speed, GError **error)
{
    g_autofree char *number = g_strstrip(g_ascii_strdown(text, -1));
    take_suffix(number, "x");
    return parse_factor(number, speed) ||
           fail(error, "'%s' is not a speed; write it like 1.5x, for half as fast again", text);
}

static bool parse_disk_limit(char *text, Disk *disk)
{
    int64_t bytes;
    if (take_suffix(text, "iops"))
        return disk->iops == 0 && parse_factor(text, &disk->iops);
    if (disk->bytes_per_s != 0 || !take_suffix(text, "/s") || !parse_size(text, &bytes, nullptr))
        return false;
    disk->bytes_per_s = (double)bytes;
    return bytes > 0;
}

bool parse_disk(const char *text, Disk *disk, GError **error)
{
    g_autofree char *lower = g_strstrip(g_ascii_strdown(text, -1));
    for (size_t i = 0; i < G_N_ELEMENTS(DISKS); i++) {
        if (strcmp(lower, DISKS[i].name) == 0) {
            *disk = DISKS[i].disk;
            return true;
        }
    }
    *disk = (Disk){};
    if (g_str_has_suffix(lower, "x"))
        return parse_speed(text, &disk->speedup, error);
    /* Both limits end in "s"; any other comma is inside a number. */
    char *second = strstr(lower, "s,");
    if (second != nullptr)
        second[1] = '\0';
    return (parse_disk_limit(lower, disk) &&
            (second == nullptr || parse_disk_limit(second + 2, disk))) ||
           fail(error,
                "'%s' is not a disk; write hdd, ssd or nvme, a speed like 2x, or limits like "
                "3000iops,125M/s",
                text);
}

DEFINE_YAML_READER(read_cpus, parse_cpus)
DEFINE_YAML_READER(read_jobs, parse_jobs)
DEFINE_YAML_READER(read_speed, parse_speed)
DEFINE_YAML_READER(read_disk, parse_disk)
DEFINE_YAML_READER(read_memory, parse_memory)

/* A name is for the people who read the file. */
static bool read_name(const YamlNode *node, void *, GError **error)
{
    return yaml_expect(node, NODE_TEXT, error);
}

bool machine_read_yaml(const char *path, Machine *machine, GError **error)
{
    static const YamlField FIELDS[] = {
        {"name", read_name, 0},
        {"cpus", read_cpus, offsetof(Machine, cpus)},
        {"cpu_speed", read_speed, offsetof(Machine, cpu_speed)},
        {"jobs", read_jobs, offsetof(Machine, jobs)},
        {"memory", read_memory, offsetof(Machine, memory_bytes)},
        {"disk", read_disk, offsetof(Machine, disk)},
        {nullptr, nullptr, 0},
    };
    g_autoptr(YamlFile) file = yaml_file_load(path, error);
    if (file == nullptr || !yaml_read_fields(file->root, FIELDS, machine, error))
        return false;
    return file->root->children->len > 0 ||
           fail(error, "%s describes no machine; give it cpus, memory or disk", path);
}
