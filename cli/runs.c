#include "cli/runs.h"

#include <string.h>

#include "base/error.h"
#include "recording/model/file.h"

static int by_name(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* Logs and reports may lie beside the recordings. A file that is named as one is always taken, so
 * that a damaged run gives an error instead of being left out. */
bool file_is_run(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           (g_str_has_suffix(path, ".buildstat") || file_is_recording(path));
}

GPtrArray *runs_list(const char *path, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        g_ptr_array_add(files, g_strdup(path));
        return g_steal_pointer(&files);
    }
    g_autoptr(GDir) folder = g_dir_open(path, 0, error);
    if (folder == nullptr)
        return nullptr;
    for (const char *name; (name = g_dir_read_name(folder)) != nullptr;) {
        g_autofree char *file = g_build_filename(path, name, nullptr);
        if (name[0] != '.' && file_is_run(file))
            g_ptr_array_add(files, g_steal_pointer(&file));
    }
    if (files->len == 0) {
        fail(error, "the folder %s holds no recording", path);
        return nullptr;
    }
    g_ptr_array_sort(files, by_name);
    return g_steal_pointer(&files);
}
