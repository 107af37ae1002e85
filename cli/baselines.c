#include "cli/baselines.h"

#include "base/error.h"
#include "cli/analysis.h"
#include "cli/recordings.h"
#include "recording/read/load.h"

GPtrArray *baselines_list(const Recording *recording)
{
    g_autoptr(GPtrArray) all = recordings_list(recording->run.directory);
    g_autofree char *own = realpath(recording->path, nullptr);
    GPtrArray *earlier = g_ptr_array_new_with_free_func(g_free);
    /* It settles the order of older recordings, which have their start only to the second. */
    bool has_passed_own = false;
    for (guint i = 0; i < all->len; i++) {
        g_autoptr(Recording) other = recording_open_header(all->pdata[i], nullptr);
        if (other != nullptr && !other->running &&
            recording_start_unix_us(other) < recording_start_unix_us(recording) + has_passed_own)
            g_ptr_array_add(earlier, g_strdup(all->pdata[i]));
        has_passed_own |= g_strcmp0(all->pdata[i], own) == 0;
    }
    return earlier;
}

static bool is_own_file(const Recording *recording, const char *path)
{
    g_autofree char *own = realpath(recording->path, nullptr), *other = realpath(path, nullptr);
    return own != nullptr && g_strcmp0(own, other) == 0;
}

static bool started_later(const Recording *recording, const char *path)
{
    g_autoptr(Recording) other = recording_open_header(path, nullptr);
    return other != nullptr && recording_start_unix_us(other) > recording_start_unix_us(recording);
}

/* A build would show no change against itself. A folder may hold it, and later ones too. */
GPtrArray *baselines_list_given(const Recording *recording, const char *given, GError **error)
{
    g_autoptr(GPtrArray) runs = runs_list(given, error);
    if (runs == nullptr)
        return nullptr;
    bool is_folder = g_file_test(given, G_FILE_TEST_IS_DIR);
    g_autoptr(GPtrArray) earlier = g_ptr_array_new_with_free_func(g_free);
    for (guint i = runs->len; i-- > 0;) {
        const char *path = runs->pdata[i];
        if (!is_own_file(recording, path) && !(is_folder && started_later(recording, path)))
            g_ptr_array_add(earlier, g_strdup(path));
    }
    if (earlier->len > 0)
        return g_steal_pointer(&earlier);
    if (is_folder)
        fail(error, "the folder %s holds no earlier recording", given);
    else
        fail(error, "%s is the same build, so it cannot be the baseline", given);
    return nullptr;
}
