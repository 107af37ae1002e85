#include "report/format/html/header_data.h"

#include "report/analysis/headers/include_tree.h"
#include "report/format/html/packer.h"

/* Less than this is a sliver even beneath a header with a hundredth of the time. */
constexpr double LEAST_NODE_SHARE = 0.0002;

static json_object *describe_node(const HeaderReport *report, const char *source_folder,
                                  const IncludeNode *node)
{
    json_object *row = json_of({"parent", json_object_new_int(node->parent)},
                               {"here_s", json_number(node->parse_s)});
    const HeaderCost *cost = node->header;
    if (cost == nullptr)
        return row;
    g_autofree char *name = header_short_path(report, source_folder, cost->file);
    return json_with(
        row, {"header", json_of({"name", json_text(name)}, {"path", json_text(cost->file->path)},
                                {"own", json_object_new_boolean(cost->file->is_own)},
                                {"compiles", json_count(cost->compiles)},
                                {"parse_s", json_number(cost->parse_s)},
                                {"rebuild_cpu_s", json_number(cost->rebuild_cpu_s)})});
}

void html_write_headers(FILE *stream, const HeaderReport *report, const ParseTimes *times)
{
    const HeaderCosts *costs = report->costs;
    g_autoptr(GArray) nodes = include_tree_find(times, costs, LEAST_NODE_SHARE);
    if (nodes->len < 2)
        return;
    g_autofree char *source_folder = headers_source_folder(report);
    g_autoptr(GPtrArray) warnings = headers_warnings(report);
    Packer *packer = packer_new();
    JsonWriter writer = {.stream = packer->input};
    json_write_member(&writer, "cpu_s", json_number(costs->cpu_s));
    json_write_member(&writer, "is_traced",
                      json_object_new_boolean(costs->traced_compiles == costs->compiles));
    json_write_member(&writer, "warnings", json_phrases(warnings));
    json_write_array(&writer, "nodes");
    for (guint i = 0; i < nodes->len; i++)
        json_write_row(&writer,
                       describe_node(report, source_folder, &g_array_index(nodes, IncludeNode, i)));
    json_write_end(&writer);
    packer_finish(packer, stream, "headers");
}
