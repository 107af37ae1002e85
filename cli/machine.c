#include "cli/machine.h"

#include <string.h>

#include "base/error.h"
#include "cli/quantity.h"
#include "cli/yaml.h"

/* Beyond these a speed is a typing mistake, and the results would overflow. */
constexpr double MIN_FACTOR = 1e-3;
constexpr double MAX_FACTOR = 1e9;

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

const char *disk_choices(size_t index)
{
    if (index < G_N_ELEMENTS(DISKS))
        return DISKS[index].name;
    return index == G_N_ELEMENTS(DISKS) ? "2x" : nullptr;
}

static bool parse_slots(const char *text, int32_t *slots, GError **error)
{
    guint64 count;
    if (!g_ascii_string_to_unsigned(text, 10, 1, MAX_SLOTS, &count, nullptr))
        return fail(error, "'%s' is not a number of jobs from 1 to %d", text, MAX_SLOTS);
    *slots = (int32_t)count;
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
    return parse_number(text, factor, nullptr) && *factor >= MIN_FACTOR && *factor <= MAX_FACTOR;
}

static bool parse_speed(const char *text, double *speed, GError **error)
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

bool machine_set(Machine *machine, const char *name, const char *text, GError **error)
{
    if (g_str_equal(name, "cpus"))
        return parse_cpus(text, &machine->cpus, error);
    if (g_str_equal(name, "cpu-speed") || g_str_equal(name, "cpu_speed"))
        return parse_speed(text, &machine->cpu_speed, error);
    if (g_str_equal(name, "jobs"))
        return parse_slots(text, &machine->slots, error);
    if (g_str_equal(name, "memory"))
        return parse_memory(text, &machine->memory_bytes, error);
    return !g_str_equal(name, "disk") || parse_disk(text, &machine->disk, error);
}

bool machine_read_yaml(const char *path, Machine *machine, GError **error)
{
    static const char *const KEYS[] = {"name", "cpus", "cpu_speed", "jobs", "memory", "disk"};
    g_autoptr(YamlFile) file = yaml_file_load(path, error);
    if (file == nullptr || !yaml_expect(file->root, NODE_MAP, error))
        return false;
    const GPtrArray *settings = file->root->children;
    for (guint i = 0; i < settings->len; i++) {
        const YamlNode *node = settings->pdata[i];
        if (yaml_key_index(node, KEYS, G_N_ELEMENTS(KEYS), error) < 0 ||
            !yaml_expect(node, NODE_TEXT, error))
            return false;
        if (!machine_set(machine, node->key, node->text, error))
            return yaml_blame(node, error);
    }
    return settings->len > 0 ||
           fail(error, "%s describes no machine; give it cpus, memory or disk", path);
}
