#include "report/analysis/query/rollup.h"

#include <string.h>

#include "base/share.h"
#include "report/analysis/stages/totals.h"

/* A directory is opened if it has this much of the time, or only one thing in it... */
constexpr double LARGE_SHARE = 0.15;
/* ...and does less than this much of its work itself. */
constexpr double OWN_WORK_SHARE = 0.2;

/* Names are interned, so their addresses identify a path. */
static guint hash_row(const void *data)
{
    const Stage *row = data;
    guint hash = row->phase;
    for (uint32_t i = 0; i < row->depth; i++)
        hash = hash * 31 + g_direct_hash(row->path[i]);
    return hash;
}

static gboolean rows_equal(const void *a, const void *b)
{
    const Stage *x = a, *y = b;
    return x->phase == y->phase && x->depth == y->depth &&
           memcmp(x->path, y->path, x->depth * sizeof *x->path) == 0;
}

static void add_stage(Stage *row, const Stage *stage)
{
    row->weighted_ns += stage->weighted_ns;
    row->in_pass |= stage->in_pass;
    row->invocation_count += stage->invocation_count;
    row->end_ns = MAX(row->end_ns, stage->end_ns);
    usage_fold(&row->usage, &stage->usage);
}

static Rollup *sum_rows(const Profile *profile, const uint32_t *depths, bool by_phase)
{
    Rollup *rollup = g_new0(Rollup, 1);
    rollup->rows = g_new(Stage, profile->stages->count);
    rollup->row_of_stage = g_new(int32_t, profile->stages->count);
    g_autoptr(GHashTable) rows = g_hash_table_new(hash_row, rows_equal);
    for (size_t i = 0; i < profile->stages->count; i++) {
        Stage cut = profile->stages->items[i];
        cut.depth = MIN(cut.depth, depths[i]);
        cut.phase = by_phase ? cut.phase : PHASE_COUNT;
        Stage *row = cut.depth > 0 ? g_hash_table_lookup(rows, &cut) : nullptr;
        if (row != nullptr) {
            add_stage(row, &cut);
        } else if (cut.depth > 0) {
            row = &rollup->rows[rollup->count++];
            *row = cut;
            row->path = g_memdup2(cut.path, (cut.depth + 1) * sizeof *cut.path);
            row->path[cut.depth] = nullptr;
            g_hash_table_add(rows, row);
        }
        rollup->row_of_stage[i] = row != nullptr ? (int32_t)(row - rollup->rows) : NONE;
    }
    return rollup;
}

Rollup *rollup_new(const Profile *profile, const uint32_t *depths, bool by_phase)
{
    Rollup *rollup = sum_rows(profile, depths, by_phase);
    totals_find_peaks(profile->stages, rollup->row_of_stage, rollup->rows, rollup->count);
    rollup->verdicts = g_new0(Verdict, rollup->count);
    for (size_t i = 0; i < profile->stages->count; i++) {
        if (rollup->row_of_stage[i] != NONE)
            verdict_add(&rollup->verdicts[rollup->row_of_stage[i]], &profile->verdicts->of_stage[i],
                        MAX(profile->stages->items[i].weighted_ns, 1));
    }
    for (size_t i = 0; i < rollup->count; i++)
        verdict_normalise(&rollup->verdicts[i]);
    return rollup;
}

void rollup_free(Rollup *rollup)
{
    for (size_t i = 0; i < rollup->count; i++)
        g_free(rollup->rows[i].path);
    g_free(rollup->rows);
    g_free(rollup->verdicts);
    g_free(rollup->row_of_stage);
    g_free(rollup);
}

/* What lies in the directory that a row stands for. */
typedef struct {
    int64_t own_ns;
    const char *first_name;
    bool has_several;
} Contents;

static bool should_open(const Stage *row, const Contents *contents, int64_t whole_ns)
{
    if (row->in_pass && row->depth == 1)
        return true;
    return share_of(contents->own_ns, row->weighted_ns) < OWN_WORK_SHARE &&
           (!contents->has_several || share_of(row->weighted_ns, whole_ns) >= LARGE_SHARE);
}

static bool open_one_level(const Profile *profile, uint32_t *depths)
{
    g_autoptr(Rollup) rollup = sum_rows(profile, depths, false);
    g_autofree Contents *contents = g_new0(Contents, rollup->count);
    int64_t whole_ns = 0;
    for (size_t i = 0; i < profile->stages->count; i++) {
        const Stage *stage = &profile->stages->items[i];
        if (depths[i] == 0)
            continue;
        Contents *row = &contents[rollup->row_of_stage[i]];
        whole_ns += stage->weighted_ns;
        if (stage->depth <= depths[i]) {
            row->own_ns += stage->weighted_ns;
        } else {
            row->first_name = row->first_name ?: stage->path[depths[i]];
            row->has_several |= row->first_name != stage->path[depths[i]];
        }
    }
    bool opened = false;
    for (size_t i = 0; i < profile->stages->count; i++) {
        int32_t row = rollup->row_of_stage[i];
        if (row != NONE && profile->stages->items[i].depth > depths[i] &&
            should_open(&rollup->rows[row], &contents[row], whole_ns)) {
            depths[i]++;
            opened = true;
        }
    }
    return opened;
}

void rollup_choose_depths(const Profile *profile, uint32_t *depths)
{
    while (open_one_level(profile, depths))
        continue;
}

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
