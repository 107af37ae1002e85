#include "report/analysis/trend/host_kinds.h"

#include "base/hash.h"

/* Machines of one type differ by what their kernels and firmware keep for themselves. */
constexpr double SAME_MEMORY_RATIO = 1.1;
/* A name is that of a host of its own if it has so many runs, and this share of those on its
 * hardware. Other names are those of CI runners, which come and go. */
constexpr guint FEWEST_OWN_RUNS = 3;
constexpr double SMALLEST_OWN_SHARE = 0.2;

/* The first of `sizes` that is near `bytes`, which is added if there is none. */
static int64_t usual_size(GArray *sizes, int64_t bytes)
{
    for (guint i = 0; i < sizes->len; i++) {
        int64_t size = g_array_index(sizes, int64_t, i);
        if (size == bytes ||
            (double)MAX(size, bytes) < SAME_MEMORY_RATIO * (double)MIN(size, bytes))
            return size;
    }
    g_array_append_val(sizes, bytes);
    return bytes;
}

static guint count_of(GHashTable *counts, uint64_t key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, GSIZE_TO_POINTER(key)));
}

static void count_one(GHashTable *counts, uint64_t key)
{
    g_hash_table_insert(counts, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(count_of(counts, key) + 1));
}

static uint64_t with_name(uint64_t hardware, const TrendRun *run)
{
    return hash_text(hardware, run->host_name ?: "");
}

uint64_t *host_kinds_find(const GPtrArray *runs)
{
    uint64_t *kinds = g_new(uint64_t, runs->len);
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GHashTable) counts = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < runs->len; i++) {
        const TrendRun *run = runs->pdata[i];
        kinds[i] = hash_text(HASH_START, run->cpu_model ?: "");
        kinds[i] = hash_number(kinds[i], (uint64_t)llround(run->cpus * 1000));
        kinds[i] = hash_number(kinds[i], (uint64_t)usual_size(sizes, run->host_memory_bytes));
        count_one(counts, kinds[i]);
        count_one(counts, with_name(kinds[i], run));
    }
    for (guint i = 0; i < runs->len; i++) {
        uint64_t named = with_name(kinds[i], runs->pdata[i]);
        guint own_runs = count_of(counts, named);
        if (own_runs >= FEWEST_OWN_RUNS &&
            own_runs >= SMALLEST_OWN_SHARE * count_of(counts, kinds[i]))
            kinds[i] = named;
    }
    return kinds;
}
