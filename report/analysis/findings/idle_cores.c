/* Why cores sat idle: too few slots, a chain of dependencies, or one long job. */
#include <math.h>

#include "report/analysis/findings/finder.h"
#include "report/analysis/labels.h"
#include "report/analysis/verdict/oom.h"

enum { MOST_NAMED = 3 };

/* A chain that is shorter than this share of the build is not what sets its length. */
constexpr double CRITICAL_SHARE = 0.7;
/* A chain that is nearly all one invocation, or configuring, is reported as that. */
constexpr double DOMINANT_SHARE = 0.9;

/* Stands for all of a chain's configuring, which is hundreds of steps that are short one by one. */
#define CONFIGURING SIZE_MAX

/* The few largest of many. */
typedef struct {
    size_t indices[MOST_NAMED];
    int64_t values[MOST_NAMED];
    size_t count;
} Largest;

static void largest_offer(Largest *largest, size_t index, int64_t value)
{
    size_t at = MIN(largest->count, MOST_NAMED - 1);
    if (largest->count == MOST_NAMED && value <= largest->values[at])
        return;
    for (; at > 0 && largest->values[at - 1] < value; at--) {
        largest->indices[at] = largest->indices[at - 1];
        largest->values[at] = largest->values[at - 1];
    }
    largest->indices[at] = index;
    largest->values[at] = value;
    largest->count = MIN(largest->count + 1, MOST_NAMED);
}

static char *name_largest(const Profile *profile, const Largest *largest)
{
    GString *text = g_string_new(nullptr);
    for (size_t i = 0; i < largest->count; i++) {
        size_t index = largest->indices[i];
        g_autofree char *label = index == CONFIGURING
                                     ? g_strdup("configuring")
                                     : invocation_label(&profile->invocations->items[index]);
        append_listed(text, i, largest->count, "%s (%s)", label,
                      show_duration(largest->values[i]).text);
    }
    return g_string_free(text, false);
}

/* What serial time would shrink by if its work were spread over `cores`. */
static int64_t spread_gain_ns(int64_t serial_ns, double cores)
{
    return llround((double)serial_ns * (1 - 1 / fmax(cores, 1)));
}

static void report_pool(Profile *profile, const Pool *pool, size_t alike, int64_t gain_ns)
{
    double cpus = host_cpus(&profile->recording->host);
    g_autofree char *limit = describe_slots(profile, pool);
    g_autofree char *others =
        alike > 1 ? g_strdup_printf(" (and %zu more like it)", alike - 1) : nullptr;
    /* A slot to a core is too few where the jobs often wait. */
    double enough = pool->slots < cpus ? ceil(cpus) : 2.0 * pool->slots;
    if (pool->lost_jobserver)
        finding_add(profile, "lost_jobserver", gain_ns,
                    "%s%s, which cost up to %s. Call it as $(MAKE), or start its recipe with +.",
                    limit, others ?: "", show_duration(gain_ns).text);
    else
        finding_add(profile, "jobs_too_low", gain_ns, "%s%s on %s: -j%.0f would save up to %s.",
                    limit, others ?: "", show_cores(cpus).text, enough,
                    show_duration(gain_ns).text);
}

/* A recursive build can have hundreds of such pools, so they are reported together. */
static void find_small_pools(Profile *profile, const HeldBack *held, bool lost_jobserver)
{
    const Graph *graph = profile->graph;
    double cpus = host_cpus(&profile->recording->host);
    Largest worst = {};
    size_t count = 0;
    int64_t total_ns = 0, overlapped_sleep_ns = 0;
    for (size_t i = 0; i < graph->pool_count; i++) {
        const Pool *pool = &graph->pools[i];
        if (held[i].serial_ns == 0 || pool->lost_jobserver != lost_jobserver)
            continue;
        /* Time with s of c cores busy is (c-s)/(c-1) serial, and could shrink by (c-s)/c. */
        double cores = fmin(cpus, pool->job_count);
        int64_t gain_ns = spread_gain_ns(held[i].serial_ns, cores);
        overlapped_sleep_ns += spread_gain_ns(held[i].waiting_ns, cores);
        largest_offer(&worst, i, gain_ns);
        total_ns += gain_ns;
        count++;
    }
    /* Sleep alone does not blame the -j, but it is part of what a higher one saves. */
    if (count > 0 && is_worth_finding(profile, total_ns))
        report_pool(profile, &graph->pools[worst.indices[0]], count,
                    total_ns + overlapped_sleep_ns);
}

static void find_too_few_slots(Profile *profile)
{
    /* More jobs at once would only bring more kills. */
    if (ran_out_of_memory(profile))
        return;
    g_autofree HeldBack *held = held_back_by_pool(profile);
    find_small_pools(profile, held, true);
    find_small_pools(profile, held, false);
}

/* Configure and a small -j have findings of their own. */
static bool is_explained(const Profile *profile, size_t invocation)
{
    return profile->invocations->items[invocation].configures ||
           pool_that_held_back(profile, invocation) != nullptr;
}

static void find_lone_jobs(Profile *profile)
{
    double cpus = host_cpus(&profile->recording->host);
    Largest lone = {};
    int64_t total_ns = 0;
    for (size_t i = 0; i < profile->invocations->count; i++) {
        int64_t serial_ns = profile->verdicts->timeline.serial_ns[i];
        if (is_worth_finding(profile, spread_gain_ns(serial_ns, cpus)) &&
            !is_explained(profile, i)) {
            largest_offer(&lone, i, serial_ns);
            total_ns += serial_ns;
        }
    }
    if (lone.count == 0)
        return;
    g_autofree char *names = name_largest(profile, &lone);
    int64_t gain_ns = spread_gain_ns(total_ns, cpus);
    finding_add(
        profile, "ran_alone", gain_ns,
        "%s ran alone while cores idled. Splitting such work, or starting it earlier, would "
        "save up to %s.",
        names, show_duration(gain_ns).text);
}

static void find_long_chain(Profile *profile)
{
    const GArray *path = profile->graph->critical_path;
    Largest longest = {};
    int64_t length_ns = 0, serial_ns = 0, configuring_ns = 0;
    for (guint i = 0; i < path->len; i++) {
        size_t index = g_array_index(path, int32_t, i);
        int64_t wall_ns =
            profile->invocations->items[index].end_ns - profile->invocations->items[index].start_ns;
        if (profile->invocations->items[index].configures)
            configuring_ns += wall_ns;
        else
            largest_offer(&longest, index, wall_ns);
        length_ns = MIN(length_ns + wall_ns, profile->recording->run.wall_ns);
        if (!is_explained(profile, index))
            serial_ns += profile->verdicts->timeline.serial_ns[index] +
                         profile->verdicts->timeline.waiting_ns[index];
    }
    if (configuring_ns > 0)
        largest_offer(&longest, CONFIGURING, configuring_ns);
    double share = share_of(length_ns, profile->recording->run.wall_ns);
    int64_t gain_ns = spread_gain_ns(serial_ns, host_cpus(&profile->recording->host));
    if (share < CRITICAL_SHARE || share_of(longest.values[0], length_ns) > DOMINANT_SHARE ||
        !is_worth_finding(profile, gain_ns))
        return;
    g_autofree char *names = name_largest(profile, &longest);
    finding_add(
        profile, "critical_path", gain_ns,
        "The critical path, %s invocations that each wait for the one before, takes %s (%s of "
        "the build) on any number of cores. Its longest parts: %s.",
        show_exact(path->len).text, show_duration(length_ns).text, show_percent(share).text, names);
}

void find_idle_cores(Profile *profile)
{
    find_too_few_slots(profile);
    /* A command that is one program has nothing to run beside it. */
    if (profile->invocations->count > 1)
        find_lone_jobs(profile);
    find_long_chain(profile);
}
