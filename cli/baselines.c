#include "cli/baselines.h"

#include "base/error.h"
#include "base/order.h"
#include "cli/recordings.h"
#include "cli/runs.h"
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

typedef struct {
    const char *path;
    bool succeeded;
    int64_t start_unix_us;
} DatedRun;

static DatedRun dated_run(const char *path)
{
    g_autoptr(Recording) header = recording_open_header(path, nullptr);
    if (header == nullptr)
        return (DatedRun){path, false, UNKNOWN};
    return (DatedRun){path, header->run.wait_status == 0, recording_start_unix_us(header)};
}

static int best_first(const void *left, const void *right)
{
    const DatedRun *a = left, *b = right;
    return COMPARE(b->succeeded, a->succeeded) ?: COMPARE(b->start_unix_us, a->start_unix_us);
}

GPtrArray *baselines_list_latest_first(const char *given, const char *judged_path, GError **error)
{
    g_autoptr(GPtrArray) paths = runs_list(given, error);
    if (paths == nullptr || !g_file_test(given, G_FILE_TEST_IS_DIR))
        return g_steal_pointer(&paths);
    /* No two builds start in the same microsecond, but older recordings have only the second. */
    int64_t own_us = dated_run(judged_path).start_unix_us;
    bool is_precise = own_us > 0 && own_us % G_USEC_PER_SEC != 0;
    g_autoptr(GArray) runs = g_array_new(false, false, sizeof(DatedRun));
    for (guint i = 0; i < paths->len; i++) {
        DatedRun run = dated_run(paths->pdata[i]);
        if (!is_precise || run.start_unix_us != own_us)
            g_array_append_val(runs, run);
    }
    if (runs->len == 0) {
        fail(error, "the folder %s holds no other recording than this build's", given);
        return nullptr;
    }
    g_array_sort(runs, best_first);
    GPtrArray *sorted = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < runs->len; i++)
        g_ptr_array_add(sorted, g_strdup(g_array_index(runs, DatedRun, i).path));
    return sorted;
}
