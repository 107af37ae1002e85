#include "toolchains/declared/ninja_triggers.h"

void ninja_triggers_look_at_logs(const Driver *driver, const NinjaManifest *manifest)
{
    if (!manifest->is_valid)
        return;
    g_autofree char *directory = g_path_get_dirname(manifest->deps_log);
    g_autofree char *log = g_build_filename(directory, ".ninja_log", nullptr);
    driver_look_at(driver, &driver->launch, LOOK_LOGS, log);
    if (manifest->uses_deps_log)
        driver_look_at(driver, &driver->launch, LOOK_LOGS, manifest->deps_log);
}

static void add_inputs(GPtrArray *nodes, const NinjaEdge *edge)
{
    for (guint i = 0; nodes->len < MAX_LOOKS; i++) {
        i = i == edge->order_only_start ? edge->order_only_end : i;
        if (i == edge->inputs->len)
            return;
        g_ptr_array_add(nodes, edge->inputs->pdata[i]);
    }
}

size_t ninja_triggers_look(const Driver *driver, const Launch *job, const NinjaEdge *edge)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new(), names = g_ptr_array_new();
    for (guint i = 0; i < edge->outputs->len; i++)
        g_ptr_array_add(names, ((NinjaNode *)edge->outputs->pdata[i])->path);
    driver_look(driver, job, LOOK_OUTPUTS, names);
    const char *target = names->pdata[0];
    if (edge->depfile != nullptr && !edge->logs_depfile) {
        driver_look_at(driver, job, LOOK_OUTPUTS, edge->depfile->path);
        driver_look_at(driver, job, LOOK_LISTED, edge->depfile->path);
    }

    g_ptr_array_set_size(names, 0);
    add_inputs(nodes, edge);
    bool is_forced = false;
    for (guint i = 0; i < nodes->len; i++) {
        NinjaNode *node = nodes->pdata[i];
        g_ptr_array_add(names, node->path);
        /* A phony target stands for its inputs. Without any, it is a file that may be missing. */
        if (node->maker != nullptr && node->maker->is_phony) {
            add_inputs(nodes, node->maker);
            is_forced |= node->maker->inputs->len == 0 && !driver->ops->exists(driver, node->path);
        }
    }
    driver_look(driver, job, LOOK_PREREQUISITES, names);
    if (is_forced)
        driver_look_at(driver, job, LOOK_FORCED, target);
    return nodes->len;
}
