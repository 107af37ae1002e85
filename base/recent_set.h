/* A set of hashes whose memory stays flat. It forgets one once 100,000 to 200,000 others have been
 * used since. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    GHashTable *young;
    GHashTable *old;
} RecentSet;

RecentSet recent_set_new(void);
void recent_set_clear(RecentSet *set);

bool recent_set_has(const RecentSet *set, uint64_t hash);
/* False if it was there already. */
bool recent_set_add(RecentSet *set, uint64_t hash);
void recent_set_remove(RecentSet *set, uint64_t hash);
