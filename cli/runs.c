#include "cli/runs.h"

#include <string.h>

#include "base/error.h"
#include "cli/analysis.h"
#include "recording/read/load.h"

static bool visit_file(const char *path, const RunReader *reader, GError **error)
{
    const Config *config = reader->config;
    bool has_rules = config != nullptr && config->stage_rule_count > 0;
    g_autoptr(Analysis) analysis =
        analysis_open(path, has_rules ? config : nullptr, reader->level, error);
    if (analysis == nullptr)
        return false;
    if (reader->drops_processes)
        recording_drop_processes(analysis->recording);
    reader->visit(&analysis->profile, reader->data);
    return true;
}

static int by_name(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* Logs and reports may lie beside the recordings. A file that is named as one is always taken, so
 * that a damaged run gives an error instead of being left out. */
static bool is_run(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           (g_str_has_suffix(path, ".buildstat") || file_is_recording(path));
}

bool runs_visit(const char *path, const RunReader *reader, GError **error)
{
    if (path == nullptr || !g_file_test(path, G_FILE_TEST_IS_DIR))
        return visit_file(path, reader, error);
    g_autoptr(GDir) folder = g_dir_open(path, 0, error);
    if (folder == nullptr)
        return false;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(folder)) != nullptr;) {
        g_autofree char *file = g_build_filename(path, name, nullptr);
        if (name[0] != '.' && is_run(file))
            g_ptr_array_add(files, g_steal_pointer(&file));
    }
    if (files->len == 0)
        return fail(error, "the folder %s holds no recording", path);
    g_ptr_array_sort(files, by_name);
    for (guint i = 0; i < files->len; i++) {
        if (!visit_file(files->pdata[i], reader, error))
            return false;
    }
    return true;
}
