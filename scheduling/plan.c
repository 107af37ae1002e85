#include "scheduling/plan.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/order.h"

/* A compile's peak varies by a percent or so from one run to the next. */
constexpr int PEAK_MARGIN_ONE_PART_IN = 64;
/* A job that was cut short is taken to have been half-way. */
constexpr int CUT_SHORT_FACTOR = 2;
/* A job that is over this soon is not worth a wait for a core. */
constexpr int64_t BRIEF_NS = 10 * NS_PER_MS;
/* The guess is the median of so many of the latest, since a build's jobs come in runs of a kind. */
enum { RECENT_KIN = 5 };

typedef struct {
    uint64_t key;
    PlannedJob job;
    int build; /* the latest that had it */
} Entry;

typedef struct {
    uint64_t key;
    Expectation recent[RECENT_KIN];
    size_t count; /* in all */
} Kin;

struct Plan {
    GHashTable *entries; /* each is its own key, like the next */
    GHashTable *kin;
    int build;
};

Plan *plan_new(void)
{
    Plan plan = {.entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr),
                 .kin = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr)};
    return g_memdup2(&plan, sizeof plan);
}

void plan_free(Plan *plan)
{
    g_hash_table_unref(plan->entries);
    g_hash_table_unref(plan->kin);
    g_free(plan);
}

void plan_begin_build(Plan *plan)
{
    plan->build++;
}

/* The latest whole run counts. Of jobs that look alike in one build, the largest does. */
static void add_entry(Plan *plan, uint64_t key, PlannedJob job)
{
    Entry *entry = g_hash_table_lookup(plan->entries, &key);
    if (entry == nullptr) {
        g_hash_table_add(plan->entries, g_memdup2(&(Entry){key, job, plan->build}, sizeof(Entry)));
        return;
    }
    Expectation *kept = &entry->job.figures;
    const Expectation *added = &job.figures;
    if (kept->is_sure && entry->build != plan->build)
        return;
    /* A run that was cut short with more than a whole one had shows that the job has changed. */
    const Expectation *larger = added->peak_bytes > kept->peak_bytes ? added : kept;
    *kept = (Expectation){.peak_bytes = larger->peak_bytes,
                          .length_ns = MAX(kept->length_ns, added->length_ns),
                          .chain_ns = MAX(kept->chain_ns, added->chain_ns),
                          .cores = MAX(kept->cores, added->cores),
                          .is_sure = larger->is_sure,
                          .growth_bytes = MIN(kept->growth_bytes, added->growth_bytes),
                          .ramp_ns = MIN(kept->ramp_ns, added->ramp_ns)};
    entry->job.is_driver |= job.is_driver;
    entry->build = plan->build;
}

static Kin *find_kin(Plan *plan, uint64_t key)
{
    Kin *kin = g_hash_table_lookup(plan->kin, &key);
    if (kin == nullptr)
        g_hash_table_add(plan->kin, kin = g_memdup2(&(Kin){.key = key}, sizeof(Kin)));
    return kin;
}

void plan_learn(Plan *plan, JobKeys keys, Expectation measured)
{
    Kin *kin = find_kin(plan, keys.kin);
    kin->recent[kin->count++ % RECENT_KIN] = measured;
}

void plan_add(Plan *plan, JobKeys keys, PlannedJob job)
{
    add_entry(plan, keys.command, job);
    add_entry(plan, keys.files, job);
    if (job.figures.is_sure && !job.is_driver &&
        (plan->build <= 1 || find_kin(plan, keys.kin)->count < RECENT_KIN))
        plan_learn(plan, keys, job.figures);
}

static int by_peak(const void *left, const void *right)
{
    return COMPARE(((const Expectation *)left)->peak_bytes,
                   ((const Expectation *)right)->peak_bytes);
}

static Expectation guess_from_kin(const Plan *plan, uint64_t key)
{
    const Kin *found = g_hash_table_lookup(plan->kin, &key);
    if (found == nullptr)
        return (Expectation){.cores = 1};
    Kin kin = *found;
    size_t count = MIN(kin.count, RECENT_KIN);
    qsort(kin.recent, count, sizeof *kin.recent, by_peak);
    Expectation guess = kin.recent[(count - 1) / 2];
    for (size_t i = 0; i < count; i++)
        guess.cores = MAX(guess.cores, kin.recent[i].cores);
    /* One odd relative must not leave a core idle beside each of the others. */
    guess.cores = MIN(guess.cores, 1);
    guess.is_sure = false;
    return guess;
}

PlannedJob plan_look_up(const Plan *plan, JobKeys keys)
{
    const Entry *entry = g_hash_table_lookup(plan->entries, &keys.command)
                             ?: g_hash_table_lookup(plan->entries, &keys.files);
    PlannedJob job = entry != nullptr ? entry->job : (PlannedJob){};
    Expectation *figures = &job.figures;
    if (figures->is_sure) {
        figures->peak_bytes += figures->peak_bytes / PEAK_MARGIN_ONE_PART_IN;
        figures->cores = figures->length_ns < BRIEF_NS ? 0 : figures->cores;
        return job;
    }
    Expectation guess = guess_from_kin(plan, keys.kin);
    figures->peak_bytes = MAX(guess.peak_bytes, CUT_SHORT_FACTOR * figures->peak_bytes);
    figures->length_ns = MAX(guess.length_ns, CUT_SHORT_FACTOR * figures->length_ns);
    figures->chain_ns = MAX(guess.chain_ns, figures->chain_ns);
    figures->cores = guess.cores;
    return job;
}
