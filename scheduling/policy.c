#include "scheduling/policy.h"

#include <glib.h>

#include "scheduling/claim.h"

constexpr int64_t MIB = 1 << 20;
/* A job that waits gains a second of chain in this many, so none is passed over for ever. */
constexpr double AGEING_ONE_PART_IN = 8;
/* Large jobs cannot run side by side, so they form a chain of their own. One that fills the memory
 * ranks as if its chain were longer by this many times its length. */
constexpr double SIZE_WEIGHT = 8;
/* Large sources mostly take longer, so an unknown job ranks by about how long such a compile takes.
 * A huge one is mostly data, and must not pass the others for ever. */
constexpr int64_t NS_PER_SOURCE_BYTE = 20'000;
constexpr int64_t MOST_RANKED_SOURCE_BYTES = MIB / 2;

/* A job that wants less of a core than this mostly sleeps. */
constexpr double SLEEPER_CORES = 0.25;
/* A job whose chain is about the longest takes the core of one whose chain is this many times
 * shorter, rather than wait for that to end. */
constexpr int URGENT_CHAIN_FACTOR = 3;
constexpr double ABOUT_LONGEST_SHARE = 0.8;

/* A paused job keeps its memory, so the largest job of unknown size must be left room to finish.
 * It is left about 80% of the machine, from which buildstat and the margins have already been
 * taken; or on a large machine, enough for nearly any compile. */
constexpr double LEADER_SHARE = 0.82;
constexpr int64_t LEADER_EXTRA_BYTES = 20 * MIB;
constexpr int64_t LEADER_BYTES = 16384 * MIB;
/* With nothing to go by, so many jobs of unknown size start beside it. */
constexpr int FIRST_GUESSES = 10;
constexpr int64_t LARGEST_FIRST_GUESS_BYTES = 256 * MIB;
/* A job with less of the memory than this, or with as little as a shell, is in nobody's way. */
constexpr int SMALL_ONE_PART_IN = 64;
constexpr int64_t SMALL_BYTES = 2 * MIB;

/* Nothing is gained by pausing a job that has less. */
constexpr int64_t LEAST_PAUSED_BYTES = MIB;

typedef struct {
    Resources resources;
    GArray *started;          /* of Claim, in the order of claim_compare */
    MemoryForecast *forecast; /* of those, and of any job that has a reservation */
    bool has_reservation;
    int64_t unclaimed_bytes; /* beside the peaks of all in the forecast */
    int64_t share_bytes;     /* for the unsure jobs other than the largest */
    int64_t unsure_bytes, largest_unsure_bytes;
    double busy_cores;
    int64_t shortest_busy_chain_ns, longest_busy_chain_ns;
} Decision;

#define EACH_STARTED(decision, each)                          \
    for (Claim *each = (Claim *)(decision)->started->data,    \
               *each##_end = each + (decision)->started->len; \
         each < each##_end; each++)

double policy_rank(const GovernedJob *job, Resources resources)
{
    const Expectation *expected = &job->expected;
    double size = MIN((double)expected->peak_bytes / (double)MAX(resources.memory_bytes, 1), 1);
    /* Its kin's figures say nothing of its place in the build. */
    double lead_ns =
        expected->is_sure
            ? SIZE_WEIGHT * size * (double)expected->length_ns
            : (double)(MIN(job->source_bytes, MOST_RANKED_SOURCE_BYTES) * NS_PER_SOURCE_BYTE);
    return (double)expected->chain_ns + lead_ns - (double)job->arrived_ns / AGEING_ONE_PART_IN;
}

static Claim assess(const Decision *decision, const GovernedJob *job, JobState *next)
{
    int64_t bytes = job->expected.peak_bytes;
    if (bytes == 0 && !job->expected.is_sure)
        bytes = MIN(decision->share_bytes / FIRST_GUESSES, LARGEST_FIRST_GUESS_BYTES);
    return claim_of(job, next, bytes, decision->resources.memory_bytes);
}

/* Pausing. */

/* The largest unsure job, or null. */
static const Claim *choose_leader(const Decision *decision)
{
    Claim *leader = nullptr;
    EACH_STARTED (decision, each) {
        if (each->is_unsure && (leader == nullptr || each->job->bytes > leader->job->bytes))
            leader = each;
    }
    /* It may grow by half again before the jobs that are admitted now have ended. */
    if (leader != nullptr && leader->has_outgrown)
        leader->near_bytes = leader->most_bytes = leader->peak_bytes += leader->peak_bytes / 2;
    return leader;
}

/* The banker's algorithm: a job may grow as long as all those before it could still reach their
 * peaks in turn. Only known jobs are counted on to end and free their memory. */
static void pause_where_tight(const Decision *decision)
{
    const Claim *leader = choose_leader(decision);
    int64_t free_bytes = decision->resources.memory_bytes, unsure_bytes = 0, outgrown_bytes = 0;
    int64_t peak_bytes = 0;
    EACH_STARTED (decision, each) {
        free_bytes -= each->job->bytes;
        peak_bytes += each->peak_bytes;
        unsure_bytes += each->is_unsure && each != leader ? each->job->bytes : 0;
        outgrown_bytes += each->has_outgrown && each != leader ? each->job->bytes : 0;
    }
    /* Where one job counts on another's end, that must not depend on an exact peak. */
    bool is_overbooked = peak_bytes > decision->resources.memory_bytes;
    int64_t spare_bytes = free_bytes;
    EACH_STARTED (decision, each) {
        const GovernedJob *job = each->job;
        int64_t step_bytes = each->is_known ? each->near_bytes - job->bytes : 0;
        bool may_grow = spare_bytes > 0 && spare_bytes >= step_bytes;
        /* Most of the share stays with the small jobs, which would otherwise all wait. */
        if (each->is_unsure && each != leader)
            may_grow &= unsure_bytes < decision->share_bytes &&
                        (!each->has_outgrown || outgrown_bytes < decision->share_bytes / 4);
        bool stops = job->may_pause && !may_grow && job->bytes >= LEAST_PAUSED_BYTES &&
                     (job->is_growing || job->state == JOB_PAUSED);
        *each->next = stops ? JOB_PAUSED : JOB_RUNNING;
        int64_t lacked_bytes = (is_overbooked ? each->most_bytes : each->peak_bytes) - job->bytes;
        spare_bytes = MIN(spare_bytes - (stops ? 0 : step_bytes), free_bytes - lacked_bytes);
        free_bytes += each->is_known ? job->bytes : -lacked_bytes;
    }
}

static bool keeps_core_busy(const Claim *claim)
{
    return *claim->next == JOB_RUNNING && job_stall(claim->job) < STALL_LOSES_CORE &&
           claim->job->cores >= SLEEPER_CORES;
}

/* Where an urgent job has been started without a free core, the youngest of the far shorter ones
 * gives up its own. */
static void pause_for_urgent(const Decision *decision)
{
    double cores = 0;
    int64_t longest_ns = 0;
    EACH_STARTED (decision, each) {
        if (each->is_known && keeps_core_busy(each)) {
            cores += MIN(each->job->expected.cores, 1);
            longest_ns = MAX(longest_ns, each->job->expected.chain_ns);
        }
    }
    while (cores > decision->resources.cores + 0.5) {
        const Claim *youngest = nullptr;
        EACH_STARTED (decision, each) {
            if (each->is_known && keeps_core_busy(each) &&
                each->job->expected.chain_ns < longest_ns / URGENT_CHAIN_FACTOR &&
                (youngest == nullptr || each->job->admitted_ns > youngest->job->admitted_ns))
                youngest = each;
        }
        if (youngest == nullptr)
            return;
        *youngest->next = JOB_PAUSED;
        cores -= MIN(youngest->job->expected.cores, 1);
    }
}

/* Admitting. */

static void count_memory(Decision *decision, const Claim *claim, double start_ns)
{
    memory_forecast_add(decision->forecast, claim_curve(claim), start_ns);
    decision->unclaimed_bytes -= claim->peak_bytes;
}

static void count_started(Decision *decision, const Claim *claim, double cores)
{
    count_memory(decision, claim, 0);
    if (claim->is_unsure) {
        decision->unsure_bytes += claim->peak_bytes;
        decision->largest_unsure_bytes = MAX(decision->largest_unsure_bytes, claim->peak_bytes);
    }
    if (*claim->next != JOB_RUNNING || job_stall(claim->job) >= STALL_LOSES_CORE)
        return;
    decision->busy_cores += cores;
    if (cores < SLEEPER_CORES || !claim->job->expected.is_sure)
        return;
    int64_t chain_ns = claim->job->expected.chain_ns;
    decision->shortest_busy_chain_ns = MIN(decision->shortest_busy_chain_ns, chain_ns);
    decision->longest_busy_chain_ns = MAX(decision->longest_busy_chain_ns, chain_ns);
}

static bool has_core(const Decision *decision, const GovernedJob *job)
{
    const Expectation *expected = &job->expected;
    bool is_urgent =
        expected->chain_ns / URGENT_CHAIN_FACTOR > decision->shortest_busy_chain_ns &&
        (double)expected->chain_ns >= ABOUT_LONGEST_SHARE * (double)decision->longest_busy_chain_ns;
    double cores = decision->resources.cores * (is_urgent ? 2 : 1);
    /* Half of what it wants will do, so that a share of a core is not left idle. */
    return job->keeps_core || expected->cores < SLEEPER_CORES ||
           decision->busy_cores + MIN(expected->cores, 1) / 2 <= cores;
}

static bool fits_share(const Decision *decision, const Claim *claim)
{
    int64_t largest_bytes = MAX(decision->largest_unsure_bytes, claim->peak_bytes);
    return !claim->is_unsure ||
           decision->unsure_bytes + claim->peak_bytes - largest_bytes <= decision->share_bytes;
}

static int64_t committed_bytes(const Claim *claim)
{
    return claim->is_known && *claim->next == JOB_PAUSED ? claim->job->bytes : claim->near_bytes;
}

/* Whether pauses could bring all the started jobs to their ends, however wrong the forecast is. */
static bool is_safe(const Decision *decision)
{
    int64_t free_bytes = decision->resources.memory_bytes;
    EACH_STARTED (decision, each)
        free_bytes -= committed_bytes(each);
    EACH_STARTED (decision, each) {
        if (each->most_bytes - committed_bytes(each) > free_bytes)
            return false;
        free_bytes += each->is_known ? committed_bytes(each) : 0;
    }
    return true;
}

static bool start_if_safe(Decision *decision, const Claim *claim)
{
    guint at = decision->started->len;
    while (at > 0 && claim_compare(&g_array_index(decision->started, Claim, at - 1), claim) > 0)
        at--;
    g_array_insert_vals(decision->started, at, claim, 1);
    if (claim->peak_bytes > decision->unclaimed_bytes && !is_safe(decision)) {
        g_array_remove_index(decision->started, at);
        return false;
    }
    *claim->next = JOB_RUNNING;
    count_started(decision, claim, claim->job->expected.cores);
    return true;
}

/* The first job that has to wait gets a reservation, so that no later one is expected to delay it.
 */
static void admit_if_it_fits(Decision *decision, const Claim *claim)
{
    bool can_run = has_core(decision, claim->job);
    if (!fits_share(decision, claim) || (!can_run && decision->has_reservation))
        return;
    double wait_ns = claim->peak_bytes <= decision->unclaimed_bytes
                         ? 0
                         : memory_forecast_wait_ns(decision->forecast, claim_curve(claim),
                                                   (double)decision->resources.memory_bytes);
    if ((can_run && wait_ns == 0 && start_if_safe(decision, claim)) || decision->has_reservation)
        return;
    count_memory(decision, claim, wait_ns);
    decision->has_reservation = true;
}

/* Going on where nothing fits. */

/* A script that polls for a held job's output may keep small jobs running for ever, of a kind that
 * is never held. */
static bool could_make_room(const Decision *decision, const Claim *claim)
{
    bool is_small =
        claim->peak_bytes < MAX(decision->resources.memory_bytes / SMALL_ONE_PART_IN, SMALL_BYTES);
    return *claim->next == JOB_RUNNING &&
           (!is_small || (claim->job->may_hold && !claim->is_stalled));
}

/* The known job that lacks the least, or else the largest. Null if none is paused. */
static const Claim *nearest_paused_to_end(const Decision *decision)
{
    const Claim *nearest = nullptr;
    EACH_STARTED (decision, each) {
        if (*each->next == JOB_PAUSED &&
            (nearest == nullptr || (!nearest->is_known && each->job->bytes > nearest->job->bytes)))
            nearest = each;
    }
    return nearest;
}

/* A guess is worth a try if the job has yet to start, since it is paused when memory runs out. */
static bool may_fit_with_margin(const Decision *decision, const Claim *claim)
{
    const GovernedJob *job = claim->job;
    if (claim->is_unsure)
        return job->state == JOB_HELD && job->may_pause;
    int64_t free_bytes = decision->resources.memory_bytes + decision->resources.margin_bytes;
    EACH_STARTED (decision, each)
        free_bytes -= each->job->bytes;
    return job->expected.peak_bytes - job->bytes <= free_bytes;
}

static void keep_one_running(const Decision *decision, const Claim *first_held)
{
    Stall least = STALL_LOSES_ALL;
    EACH_STARTED (decision, each) {
        if (could_make_room(decision, each))
            least = MIN(least, job_stall(each->job));
    }
    const Claim *chosen = nearest_paused_to_end(decision) ?: first_held;
    if (chosen->job != nullptr &&
        (least == STALL_LOSES_ALL ||
         (least == STALL_LOSES_MARGIN && may_fit_with_margin(decision, chosen))))
        *chosen->next = JOB_RUNNING;
}

void policy_decide(const GovernedJob *const *jobs, size_t count, Resources resources,
                   JobState *next)
{
    g_autoptr(GArray) started = g_array_sized_new(false, false, sizeof(Claim), 1);
    g_autoptr(MemoryForecast) forecast = memory_forecast_new();
    int64_t leader_bytes = (int64_t)(LEADER_SHARE * (double)resources.memory_bytes);
    leader_bytes = MIN(leader_bytes + LEADER_EXTRA_BYTES, resources.memory_bytes);
    Decision decision = {resources,
                         started,
                         forecast,
                         .unclaimed_bytes = resources.memory_bytes,
                         .share_bytes = resources.memory_bytes - MIN(leader_bytes, LEADER_BYTES),
                         .shortest_busy_chain_ns = INT64_MAX};
    for (size_t i = 0; i < count; i++) {
        next[i] = JOB_HELD;
        if (jobs[i]->state != JOB_HELD || !jobs[i]->may_hold)
            g_array_append_vals(started, (Claim[]){assess(&decision, jobs[i], &next[i])}, 1);
    }
    g_array_sort(started, claim_compare);
    pause_where_tight(&decision);
    pause_for_urgent(&decision);
    EACH_STARTED (&decision, each)
        count_started(&decision, each, each->job->cores);

    Claim first_held = {};
    for (size_t i = 0; i < count; i++) {
        if (next[i] != JOB_HELD)
            continue;
        Claim claim = assess(&decision, jobs[i], &next[i]);
        admit_if_it_fits(&decision, &claim);
        if (next[i] == JOB_HELD && first_held.job == nullptr)
            first_held = claim;
    }
    keep_one_running(&decision, &first_held);
}
