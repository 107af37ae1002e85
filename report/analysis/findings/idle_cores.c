/* Why cores sat idle: too few slots, a chain of dependencies, or one long job. And slots
 * that multiplied. */
#include <math.h>

#include "base/heap.h"
#include "base/share.h"
#include "report/analysis/findings/finding.h"

/* A chain that is shorter than this share of the build is not what sets its length. */
constexpr double CRITICAL_SHARE = 0.7;
/* A chain that is nearly all one invocation, or configuring, is reported as that. */
constexpr double DOMINANT_PART_SHARE = 0.9;
/* A few jobs to a core hide the gaps between them, and more only use up memory. */
constexpr int CROWDED_JOBS_PER_CORE = 3;
/* Nesting is to blame where this many times more ran than any one builder let run. */
constexpr double NESTING_FACTOR = 1.5;

/* A recursive build can have hundreds of such pools, so they are reported together. */
static Finding find_small_pools(const Profile *profile, bool lost_jobserver)
{
    double cpus = host_cpus(&profile->recording->host);
    const Pool *worst = nullptr;
    int64_t count = 0, worst_ns = 0, total_ns = 0;
    for (size_t i = 0; i < profile->graph->pool_count; i++) {
        const Pool *pool = &profile->graph->pools[i];
        int64_t serial_ns = profile->verdicts->serial.of_pool[i].serial_ns;
        if (serial_ns == 0 || pool->lost_jobserver != lost_jobserver ||
            pool->source == SLOTS_SCRIPT)
            continue;
        total_ns += serial_ns;
        count++;
        if (serial_ns > worst_ns) {
            worst_ns = serial_ns;
            worst = pool;
        }
    }
    /* A slot to a core is too few where the jobs often wait. */
    double enough = worst == nullptr || worst->slots < cpus ? ceil(cpus) : 2.0 * worst->slots;
    return (Finding){
        .id = lost_jobserver ? "lost_jobserver" : "jobs_too_low",
        /* More jobs at once would only bring more kills. */
        .applies = is_notable(profile, llround(serial_gain(total_ns, cpus))) &&
                   !ran_out_of_memory(profile->verdicts),
        .gain_ns = UNKNOWN,
        .has_remedy = true,
        .figures = {{"cores", cpus},
                    {"advised_jobs", lost_jobserver ? UNKNOWN : enough},
                    {"other_drivers", count - 1}},
        .pool = worst,
    };
}

/* The most jobs that ran at once in any pools, not counting drivers. */
static int32_t peak_leaf_jobs(const Graph *graph)
{
    g_auto(Heap) running = {}; /* by their end */
    int32_t peak = 0;
    for (const Job *job = graph->jobs; job < graph->jobs + graph->job_count; job++) {
        if (job->pool == NONE || job->child_count > 0)
            continue;
        while (heap_has_due(&running, (double)job->start_ns))
            heap_pop(&running);
        heap_push(&running, (double)job->end_ns, 0);
        peak = MAX(peak, (int32_t)running.count);
    }
    return peak;
}

static Finding find_nested_builders(const Profile *profile)
{
    const Graph *graph = profile->graph;
    const Pool *outer = nullptr;
    int32_t most_in_one = 0;
    for (size_t i = 0; i < graph->pool_count; i++) {
        const Pool *pool = &graph->pools[i];
        most_in_one = MAX(most_in_one, MIN(pool->peak_jobs, pool->slots));
        if (pool->peak_jobs > 1 &&
            pool->nested_count > (outer != nullptr ? outer->nested_count : 1))
            outer = pool;
    }
    double cpus = host_cpus(&profile->recording->host);
    int32_t peak_jobs = outer != nullptr ? peak_leaf_jobs(graph) : 0;
    return (Finding){
        .id = "nested_builders",
        .applies = !has_held_jobs(profile) && peak_jobs >= CROWDED_JOBS_PER_CORE * ceil(cpus) &&
                   peak_jobs >= NESTING_FACTOR * most_in_one &&
                   is_notable(profile, profile->recording->run.wall_ns),
        .gain_ns = UNKNOWN,
        .figures = {{"peak_jobs", peak_jobs},
                    {"cores", cpus},
                    {"builder_count", outer != nullptr ? outer->nested_count : 0}},
        .pool = outer,
    };
}

static Finding find_lost_jobserver(const Profile *profile)
{
    return find_small_pools(profile, true);
}

static Finding find_too_few_slots(const Profile *profile)
{
    return find_small_pools(profile, false);
}

/* A new array, by invocation. Configure, the limits and the cures have findings or remedies of
 * their own. */
static bool *find_explained(const Profile *profile)
{
    const Invocations *invocations = profile->invocations;
    bool *explained = g_new(bool, invocations->count);
    for (size_t i = 0; i < invocations->count; i++)
        explained[i] = invocations->items[i].configures ||
                       profile->verdicts->serial.was_limited[profile->graph->job_of_invocation[i]];
    for (size_t i = 0; i < profile->cures->len; i++) {
        const GArray *cured = cure_at(profile, i)->contributors;
        for (size_t k = 0; k < cured->len; k++)
            explained[contributor_at(cured, k)->invocation - invocations->items] = true;
    }
    return explained;
}

static Finding find_lone_invocations(const Profile *profile)
{
    const Invocations *invocations = profile->invocations;
    double cpus = host_cpus(&profile->recording->host);
    g_autofree bool *explained = find_explained(profile);
    GArray *lone = contributors_new();
    for (size_t i = 0; i < invocations->count; i++) {
        int64_t serial_ns = profile->verdicts->idle[i].serial_ns;
        if (is_notable(profile, serial_gain(serial_ns, cpus)) && !explained[i])
            contributors_add(lone, serial_ns, &invocations->items[i]);
    }
    return (Finding){
        .id = "ran_alone",
        /* A command that is one program has nothing to run beside it. */
        .applies = lone->len > 0 && invocations->count > 1,
        .gain_ns = llround(serial_gain(contributors_sum(lone, 0), cpus)),
        .shares_idle_time = true,
        .contributors = contributors_sort(lone),
        .amount_name = "serial_ns",
    };
}

static Finding find_long_chain(const Profile *profile)
{
    const GArray *path = profile->graph->critical_path;
    g_autofree bool *explained = find_explained(profile);
    GArray *parts = contributors_new();
    int64_t idle_ns = 0, configure_ns = 0, wall_ns = profile->recording->run.wall_ns;
    for (size_t i = 0; i < path->len; i++) {
        size_t index = g_array_index(path, int32_t, i);
        const Invocation *part = &profile->invocations->items[index];
        const IdleTime *idle = &profile->verdicts->idle[index];
        if (part->configures)
            configure_ns += invocation_wall_ns(part);
        else
            contributors_add(parts, invocation_wall_ns(part), part);
        if (!explained[index])
            idle_ns += idle->serial_ns + idle->waiting_ns;
    }
    /* Hundreds of steps that are short one by one. */
    if (configure_ns > 0)
        contributors_add(parts, configure_ns, nullptr)->name = "configuring";
    contributors_sort(parts);
    int64_t length_ns = MIN(contributors_sum(parts, 0), wall_ns);
    int64_t gain_ns = llround(serial_gain(idle_ns, host_cpus(&profile->recording->host)));
    return (Finding){
        .id = "critical_path",
        .applies = is_notable(profile, gain_ns) && share_of(length_ns, wall_ns) >= CRITICAL_SHARE &&
                   share_of(contributor_at(parts, 0)->amount, length_ns) <= DOMINANT_PART_SHARE,
        .gain_ns = gain_ns,
        .figures = {{"invocation_count", path->len},
                    {"wall_ns", length_ns},
                    {"share", share_of(length_ns, wall_ns)}},
        .contributors = parts,
        .amount_name = "wall_ns",
    };
}

Finder *const IDLE_CORES_FINDERS[] = {find_lost_jobserver,  find_too_few_slots,
                                      find_nested_builders, find_lone_invocations,
                                      find_long_chain,      nullptr};
