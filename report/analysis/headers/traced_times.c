#include "report/analysis/headers/traced_times.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/paths.h"

/* Its folder and name. The rest differs where only the kernel resolved a link. */
static const char *path_ending(const char *path)
{
    const char *name = path_name(path);
    return name > path ? memrchr(path, '/', (size_t)(name - 1 - path)) ?: path : path;
}

/* A trace has elapsed times, which include the wait for a core. */
void traced_times_read(const Units *units, float *seconds)
{
    const Recording *recording = units->invocations->recording;
    double cpu_s = 0, wall_s = 0;
    for (const TranslationUnit *unit = units->items; unit < units->items + units->count; unit++) {
        cpu_s += unit->is_traced * unit->cpu_s;
        wall_s += unit->is_traced * seconds_from_ns(invocation_wall_ns(unit->invocation));
    }
    g_autoptr(GHashTable) by_ending = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < units->files->count && recording->header_time_count > 0; i++)
        g_hash_table_insert(by_ending, (char *)path_ending(units->files->items[i].path),
                            GSIZE_TO_POINTER(i + 1));
    g_autofree double *compiles = g_new0(double, units->files->count + 1);
    for (size_t i = 0; i < recording->header_time_count; i++) {
        const HeaderTime *row = &recording->header_times[i];
        int32_t file = code_file_at(units->files, row->path);
        if (file == NONE)
            file = GPOINTER_TO_INT(g_hash_table_lookup(by_ending, path_ending(row->path))) - 1;
        if (file != NONE && row->compiles > 0 && row->self_ns > 0) {
            seconds[file] += (float)seconds_from_ns(row->self_ns);
            compiles[file] += (double)row->compiles;
        }
    }
    for (size_t i = 0; i < units->files->count; i++)
        seconds[i] *= (float)((cpu_s < wall_s ? cpu_s / wall_s : 1) / fmax(compiles[i], 1));
}
