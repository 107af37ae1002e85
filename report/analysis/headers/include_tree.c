#include "report/analysis/headers/include_tree.h"

#include "base/hash.h"

/* Of one header by one compile. So many take about a tenth of a second. */
constexpr size_t MOST_READINGS = 1'000'000;

typedef struct {
    const ParseTimes *times;
    UnitReader *reader;
    const HeaderCost **costs; /* by file, like the next two; null for a source */
    int32_t *readers;
    int32_t *node_of_file; /* in the unit that is loaded */
    GArray *nodes;         /* each with only its own time */
    GHashTable *numbers;   /* of the nodes, by parent and file */
} TreeBuilder;

static IncludeNode *node_at(const GArray *nodes, size_t index)
{
    return &g_array_index(nodes, IncludeNode, index);
}

/* `file` may be NONE. */
static int32_t add_time(TreeBuilder *builder, int32_t parent, int32_t file, double seconds)
{
    void *key = GSIZE_TO_POINTER(hash_pair(parent, file));
    int32_t index = GPOINTER_TO_INT(g_hash_table_lookup(builder->numbers, key));
    if (index == 0) {
        index = (int32_t)builder->nodes->len;
        IncludeNode node = {file != NONE ? builder->costs[file] : nullptr, .parent = parent};
        g_array_append_val(builder->nodes, node);
        g_hash_table_insert(builder->numbers, key, GINT_TO_POINTER(index));
    }
    node_at(builder->nodes, index)->parse_s += seconds;
    return index;
}

static void add_unit(TreeBuilder *builder, const TranslationUnit *unit)
{
    UnitReader *reader = builder->reader;
    const float *seconds = parse_times_in(builder->times, unit);
    unit_reader_load(reader, unit);
    unit_start_walk(reader);
    if (unit->forced != NONE && unit_parses(reader, unit->forced))
        unit_walk(reader, unit->forced, builder->readers);
    if (unit->source != NONE)
        unit_walk(reader, unit->source, builder->readers);
    for (size_t i = 0; i < reader->reached_count; i++) {
        int32_t file = reader->reached[i], includer = reader->includer[file];
        int32_t parent = includer != NONE ? builder->node_of_file[includer] : 0;
        builder->node_of_file[file] = file == unit->source || builder->costs[file] == nullptr
                                          ? parent
                                          : add_time(builder, parent, file, seconds[file]);
    }
    for (size_t i = reader->precompiled_count; i < reader->count; i++) {
        int32_t file = reader->headers[i];
        if (!unit_reached(reader, file) && builder->costs[file] != nullptr)
            add_time(builder, add_time(builder, 0, NONE, 0), file, seconds[file]);
    }
}

/* Sums each node into its parent, scales the sample up to `total_s`, and drops the small nodes. */
static void sum_and_prune(GArray *nodes, double total_s, double least_share)
{
    for (size_t i = nodes->len - 1; i > 0; i--)
        node_at(nodes, node_at(nodes, i)->parent)->parse_s += node_at(nodes, i)->parse_s;
    double sampled_s = node_at(nodes, 0)->parse_s;
    g_autofree int32_t *places = g_new(int32_t, nodes->len);
    int32_t kept = 0;
    for (size_t i = 0; i < nodes->len && sampled_s > 0 && total_s > 0; i++) {
        IncludeNode node = *node_at(nodes, i);
        if (node.parse_s < least_share * sampled_s)
            continue;
        places[i] = kept;
        *node_at(nodes, kept++) = (IncludeNode){node.header, i > 0 ? places[node.parent] : NONE,
                                                node.parse_s / sampled_s * total_s};
    }
    g_array_set_size(nodes, kept);
}

GArray *include_tree_find(const ParseTimes *times, const HeaderCosts *costs, double least_share)
{
    const Units *units = times->units;
    size_t count = units->files->count + 1;
    g_auto(UnitReader) reader = unit_reader_new(units);
    g_autofree const HeaderCost **of_file = g_new0(const HeaderCost *, count);
    g_autofree int32_t *readers = g_new0(int32_t, count), *node_of_file = g_new(int32_t, count);
    g_autoptr(GHashTable) numbers = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < costs->items->len; i++) {
        const HeaderCost *cost = &g_array_index(costs->items, HeaderCost, i);
        of_file[cost->file - units->files->items] = cost;
        readers[cost->file - units->files->items] = (int32_t)cost->compiles;
    }
    GArray *nodes = g_array_new(false, false, sizeof(IncludeNode));
    g_array_append_vals(nodes, &(IncludeNode){.parent = NONE}, 1);
    TreeBuilder builder = {times, &reader, of_file, readers, node_of_file, nodes, numbers};
    for (size_t turn = 0, readings = 0; turn < units->count && readings < MOST_READINGS; turn++) {
        const TranslationUnit *unit = &units->items[scattered_index(turn, units->count)];
        if (invocation_compiled_nothing(unit->invocation))
            continue;
        add_unit(&builder, unit);
        readings += reader.count;
    }
    sum_and_prune(nodes, costs->parse_s, least_share);
    return nodes;
}
