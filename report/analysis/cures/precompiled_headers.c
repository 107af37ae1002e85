/* Compiles that spend much of their time on the same headers. */
#include <math.h>

#include "base/clock.h"
#include "report/analysis/cures/finders.h"
#include "report/analysis/headers/precompiled.h"

void find_precompiled_headers(const Profile *profile, const ParseTimes *times, GArray *cures)
{
    g_autoptr(Precompilations) all = precompilations_find(times, profile);
    if (all->suggested_count == 0)
        return;
    Cure *cure = cures_add(cures, "precompiled_header");
    for (guint i = 0; i < all->changes->len; i++) {
        WorkChange change = g_array_index(all->changes, WorkChange, i);
        cure_add_change(cure, change, llround(change.saved_cpu_s * NS_PER_S));
    }
}
