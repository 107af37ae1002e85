#include "report/format/caches.h"

#include "base/share.h"
#include "report/analysis/invocations/caches.h"
#include "report/format/phrases.h"

/* Misses that take this much of the build's CPU time are worth explaining. */
constexpr double COSTLY_MISS_SHARE = 0.2;

const char *const CACHE_RESULT_NAMES[CACHE_RESULT_COUNT] = {[CACHE_HIT] = "hit",
                                                            [CACHE_MISS] = "miss",
                                                            [CACHE_UNCACHEABLE] = "uncacheable",
                                                            [CACHE_UNKNOWN] = "unknown"};

static const char *cache_name(const CacheTotals *totals)
{
    return totals->cache != nullptr ? totals->cache->name : "compiler caches";
}

static void add_counts(GPtrArray *parts, const CacheTotals *totals, bool is_sampled)
{
    int64_t hits = totals->counts[CACHE_HIT], misses = totals->counts[CACHE_MISS];
    int64_t uncacheable = totals->counts[CACHE_UNCACHEABLE];
    int64_t unknown = totals->counts[CACHE_UNKNOWN];
    if (hits != UNKNOWN)
        phrases_add(parts, "%s hit%s", show_exact(hits).text, plural(hits));
    if (misses == 0)
        phrases_add(parts, "no misses");
    else if (misses != UNKNOWN)
        phrases_add(parts, "%s%s miss%s (%s of CPU)", is_sampled ? "at least " : "",
                    show_exact(misses).text, misses == 1 ? "" : "es",
                    show_duration(totals->cpu_ns[CACHE_MISS]).text);
    if (uncacheable > 0)
        phrases_add(parts, "%s uncacheable (%s)", show_exact(uncacheable).text,
                    show_duration(totals->cpu_ns[CACHE_UNCACHEABLE]).text);
    if (totals->has_unseen_server)
        phrases_add(parts, "hits and misses unknown, as its server was already running");
    else if (is_sampled || totals->has_sampled_server)
        phrases_add(parts, "hits unknown when sampled");
    else if (unknown > 0)
        phrases_add(parts, "%s unknown", show_exact(unknown).text);
}

void caches_add_to_document(Document *document, const Profile *profile)
{
    CacheTotals totals;
    if (!caches_sum(profile->invocations, &totals))
        return;
    g_autoptr(GPtrArray) parts = phrases_new();
    add_counts(parts, &totals, recording_is_sampled(profile->recording));
    g_autofree char *counts = phrases_join(parts, ", ");
    bool is_costly =
        share_of(totals.cpu_ns[CACHE_MISS], profile->stages->total.cpu_ns) >= COSTLY_MISS_SHARE;
    document_detail(document, TONE_PLAIN, "%s: %s.%s", cache_name(&totals), counts,
                    is_costly ? " See `buildstat why`." : "");
}

void caches_add_assumption(GPtrArray *notes, const Profile *profile)
{
    CacheTotals totals;
    if (caches_sum(profile->invocations, &totals))
        phrases_add(notes,
                    "The recorded build used %s. This assumes the same hits and misses, which a "
                    "new machine or another run may not have.",
                    cache_name(&totals));
}

json_object *caches_as_json(const Profile *profile)
{
    CacheTotals totals;
    if (!caches_sum(profile->invocations, &totals))
        return nullptr;
    return json_of({"tool", json_text(totals.cache != nullptr ? totals.cache->name : nullptr)},
                   {"hits", json_count(totals.counts[CACHE_HIT])},
                   {"misses", json_count(totals.counts[CACHE_MISS])},
                   {"missed_cpu_s", json_seconds(totals.cpu_ns[CACHE_MISS])},
                   {"uncacheable", json_count(totals.counts[CACHE_UNCACHEABLE])},
                   {"uncacheable_cpu_s", json_seconds(totals.cpu_ns[CACHE_UNCACHEABLE])},
                   {"unknown", json_count(totals.counts[CACHE_UNKNOWN])});
}
