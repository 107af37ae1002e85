#include "base/recent_set.h"

constexpr guint GENERATION_HASHES = 100'000;

RecentSet recent_set_new(void)
{
    return (RecentSet){g_hash_table_new(nullptr, nullptr), g_hash_table_new(nullptr, nullptr)};
}

void recent_set_clear(RecentSet *set)
{
    g_hash_table_unref(set->young);
    g_hash_table_unref(set->old);
}

bool recent_set_has(const RecentSet *set, uint64_t hash)
{
    return g_hash_table_contains(set->young, GSIZE_TO_POINTER(hash)) ||
           g_hash_table_contains(set->old, GSIZE_TO_POINTER(hash));
}

bool recent_set_add(RecentSet *set, uint64_t hash)
{
    if (g_hash_table_size(set->young) == GENERATION_HASHES) {
        g_hash_table_unref(set->old);
        *set = (RecentSet){g_hash_table_new(nullptr, nullptr), set->young};
    }
    return g_hash_table_add(set->young, GSIZE_TO_POINTER(hash)) &&
           !g_hash_table_contains(set->old, GSIZE_TO_POINTER(hash));
}

void recent_set_remove(RecentSet *set, uint64_t hash)
{
    g_hash_table_remove(set->young, GSIZE_TO_POINTER(hash));
    g_hash_table_remove(set->old, GSIZE_TO_POINTER(hash));
}
