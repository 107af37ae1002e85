#include "report/analysis/query/stage_tree.h"

#include "report/analysis/query/rollup.h"

static void add_node(GArray *nodes, const char *name, int32_t parent, Stage figures, Bound bound)
{
    figures.path = nullptr;
    g_array_append_vals(nodes, &(StageNode){name, parent, figures, bound}, 1);
}

/* Adds the prefixes that have `depth` names, and moves each stage beneath one down to its node.
 * False if there are none. */
static bool add_level(GArray *nodes, const Profile *profile, uint32_t depth, int32_t *node_of_stage)
{
    g_autofree uint32_t *depths = g_new(uint32_t, profile->stages->count);
    for (size_t i = 0; i < profile->stages->count; i++)
        depths[i] = profile->stages->items[i].depth >= depth ? depth : 0;
    g_autoptr(Rollup) level = rollup_new(profile, depths, false);
    int32_t first = (int32_t)nodes->len;
    for (size_t i = 0; i < profile->stages->count; i++) {
        int32_t row = level->row_of_stage[i];
        if (row == NONE)
            continue;
        /* Rows are in the order of their first stages. */
        if (first + row == (int32_t)nodes->len)
            add_node(nodes, level->rows[row].path[depth - 1], node_of_stage[i], level->rows[row],
                     level->verdicts[row].bound);
        node_of_stage[i] = first + row;
    }
    return level->count > 0;
}

GArray *stage_tree(const Profile *profile)
{
    GArray *nodes = g_array_new(false, false, sizeof(StageNode));
    add_node(nodes, "", NONE, profile_as_stage(profile), profile->verdicts->whole.bound);
    g_autofree int32_t *node_of_stage = g_new0(int32_t, profile->stages->count);
    for (uint32_t depth = 1; add_level(nodes, profile, depth, node_of_stage); depth++)
        continue;
    for (size_t i = 0; i < profile->stages->count; i++) {
        const Stage *stage = &profile->stages->items[i];
        add_node(nodes, stage->invocation_count > 0 ? PHASE_NAMES[stage->phase] : "",
                 node_of_stage[i], *stage, profile->verdicts->of_stage[i].bound);
    }
    return nodes;
}
