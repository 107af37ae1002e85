#include "cli/baselines.h"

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
