#include "report/format/html/tree.h"

#include <string.h>

#include "base/clock.h"
#include "report/format/selection.h"

/* Digits that the page never shows would only make it larger. */
static json_object *rounded_seconds(int64_t ns)
{
    const int64_t step_ns = 10 * NS_PER_US;
    return json_seconds(ns > step_ns ? ns - ns % step_ns : ns);
}

static json_object *describe(const Stage *stage, const char *name, int32_t parent, bool is_phase)
{
    json_object *row = json_object_new_object();
    json_set(row, "name", json_text(strcmp(name, TOP_STAGE) == 0 ? "(top)" : name));
    json_set(row, "parent", json_object_new_int(parent));
    json_set(row, "is_phase", json_object_new_boolean(is_phase));
    json_set(row, "weighted_s", rounded_seconds(stage->weighted_ns));
    json_set(row, "cpu_s", rounded_seconds(stage->usage.cpu_ns));
    json_set(row, "peak_memory_bytes", json_count(stage->peak_memory_bytes));
    json_set(row, "read_bytes", json_count(stage->usage.read_bytes));
    json_set(row, "write_bytes", json_count(stage->usage.write_bytes));
    json_set(row, "major_faults", json_count(stage->usage.major_faults));
    json_set(row, "bound", json_text(BOUND_NAMES[stage->verdict.bound]));
    return row;
}

/* Writes the prefixes that have `depth` names as the nodes from `first` on, and moves each stage
 * beneath them down to its own. Returns how many there are. */
static int32_t write_level(const Profile *profile, JsonWriter *writer, uint32_t depth,
                           int32_t first, int32_t *node_of_stage)
{
    g_autofree uint32_t *depths = g_new(uint32_t, profile->stages->count);
    for (size_t i = 0; i < profile->stages->count; i++)
        depths[i] = profile->stages->items[i].depth >= depth ? depth : 0;
    g_autoptr(Rollup) level = rollup_new(profile, depths, false);
    g_autofree int32_t *parents = g_new0(int32_t, level->count);
    for (size_t i = 0; i < profile->stages->count; i++) {
        if (level->row_of_stage[i] != NONE) {
            parents[level->row_of_stage[i]] = node_of_stage[i];
            node_of_stage[i] = first + level->row_of_stage[i];
        }
    }
    for (size_t i = 0; i < level->count; i++) {
        const Stage *row = &level->rows[i];
        json_write_row(writer, describe(row, row->path[depth - 1], parents[i], false));
    }
    return (int32_t)level->count;
}

int32_t *tree_write(const Profile *profile, JsonWriter *writer)
{
    Stage whole = profile_as_stage(profile);
    json_write_row(writer, describe(&whole, "", NONE, false));

    int32_t *node_of_stage = g_new0(int32_t, profile->stages->count);
    int32_t count = 1, added = 1;
    for (uint32_t depth = 1; added > 0; depth++, count += added)
        added = write_level(profile, writer, depth, count, node_of_stage);
    for (size_t i = 0; i < profile->stages->count; i++) {
        const Stage *stage = &profile->stages->items[i];
        const char *phase = stage->invocation_count > 0 ? PHASE_NAMES[stage->phase] : "";
        json_write_row(writer, describe(stage, phase, node_of_stage[i], true));
        node_of_stage[i] = count++;
    }
    return node_of_stage;
}
