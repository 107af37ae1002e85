#include "scheduling/policy.h"

#include <glib.h>

#include "base/order.h"

constexpr int64_t MIB = 1 << 20;
/* A job that waits gains a second of chain in this many, so none is passed over for ever. */
constexpr double AGEING_ONE_PART_IN = 8;
/* Large jobs cannot run side by side, so they form a chain of their own. One that fills the memory
 * ranks as if its chain were longer by this many times its length. */
constexpr double SIZE_WEIGHT = 8;

/* A job that wants less of a core than this mostly sleeps. */
constexpr double SLEEPER_CORES = 0.25;
/* A job whose chain is about the longest shares the cores with one whose chain is this many times
 * shorter, rather than wait for that to end. */
constexpr int URGENT_CHAIN_FACTOR = 3;
constexpr double ABOUT_LONGEST_SHARE = 0.8;

/* A job is still the one that was met before while it has at most a quarter more than it had. */
constexpr int SURE_ONE_PART_IN = 4;
constexpr int64_t SURE_SLACK_BYTES = 4 * MIB;
/* A paused job keeps its memory, so the largest job of unknown size must be left room to finish.
 * It is left about 80% of the machine, from which buildstat and the margins have already been
 * taken; or on a large machine, enough for nearly any compile. */
constexpr double LEADER_SHARE = 0.82;
constexpr int64_t LEADER_EXTRA_BYTES = 20 * MIB;
constexpr int64_t LEADER_BYTES = 16384 * MIB;
/* With nothing to go by, so many jobs of unknown size start beside it. */
constexpr int FIRST_GUESSES = 10;
constexpr int64_t LARGEST_FIRST_GUESS_BYTES = 256 * MIB;
/* A job with less of the memory than this is in nobody's way. */
constexpr int SMALL_ONE_PART_IN = 64;

/* Nothing is gained by pausing a job that has less. */
constexpr int64_t LEAST_PAUSED_BYTES = MIB;

/* A job that has started. */
typedef struct {
    const GovernedJob *job;
    JobState *next;
    int64_t claim_bytes; /* what it has, and will still grow to */
    bool is_stalled;
    bool is_unsure;
    bool has_outgrown; /* the guess at its size */
} Started;

typedef struct {
    Resources resources;
    GArray *started;       /* of Started */
    const Started *leader; /* the largest unsure one; not valid once `started` changes */
    int64_t room_bytes;    /* that nobody has a claim on */
    int64_t share_bytes;   /* for the unsure jobs other than the largest */
    int64_t unsure_claim_bytes, largest_unsure_claim_bytes;
    double busy_cores;
    int64_t shortest_busy_chain_ns, longest_busy_chain_ns;
} Decision;

/* What is kept for the first job that has to wait. */
typedef struct {
    bool is_made;
    int64_t wait_ns;     /* until it is expected to fit */
    int64_t spare_bytes; /* beside it, by then */
} Reservation;

#define EACH_STARTED(decision, each)                            \
    for (Started *each = (Started *)(decision)->started->data,  \
                 *each##_end = each + (decision)->started->len; \
         each < each##_end; each++)

double policy_rank(const GovernedJob *job, Resources resources)
{
    const Expectation *expected = &job->expected;
    double size = MIN((double)expected->peak_bytes / (double)MAX(resources.memory_bytes, 1), 1);
    /* Its kin's figures say nothing of its place in the build. */
    double weight = expected->is_sure ? SIZE_WEIGHT * size : 0;
    return (double)expected->chain_ns + weight * (double)expected->length_ns -
           (double)job->arrived_ns / AGEING_ONE_PART_IN;
}

static int64_t expected_bytes(const Decision *decision, const GovernedJob *job)
{
    int64_t bytes = job->expected.peak_bytes;
    if (bytes == 0 && !job->expected.is_sure)
        bytes = MIN(decision->share_bytes / FIRST_GUESSES, LARGEST_FIRST_GUESS_BYTES);
    return MIN(bytes, decision->resources.memory_bytes);
}

static Started assess(const Decision *decision, const GovernedJob *job, JobState *next)
{
    int64_t peak_bytes = expected_bytes(decision, job);
    Started started = {job, next, .claim_bytes = MAX(peak_bytes, job->bytes)};
    started.is_stalled = job_stall(job) >= STALL_LOSES_GROWTH;
    if (started.is_stalled) {
        started.claim_bytes = job->bytes;
        return started;
    }
    started.has_outgrown =
        job->bytes > peak_bytes + peak_bytes / SURE_ONE_PART_IN + SURE_SLACK_BYTES;
    started.is_unsure = started.has_outgrown || !job->expected.is_sure;
    return started;
}

/* Those that are expected to end and free their memory come first, the oldest of them first. */
static int by_call_on_memory(const void *left, const void *right)
{
    const Started *a = left, *b = right;
    if (a->has_outgrown != b->has_outgrown)
        return COMPARE(a->has_outgrown, b->has_outgrown);
    if (a->has_outgrown && a->job->bytes != b->job->bytes)
        return COMPARE(b->job->bytes, a->job->bytes);
    return COMPARE(a->job->admitted_ns, b->job->admitted_ns) ?: COMPARE(a->next, b->next);
}

static void choose_leader(Decision *decision)
{
    Started *leader = nullptr;
    EACH_STARTED (decision, each) {
        if (each->is_unsure && (leader == nullptr || each->job->bytes > leader->job->bytes))
            leader = each;
    }
    /* It may grow by half again before the jobs that are admitted now have ended. */
    if (leader != nullptr && leader->has_outgrown)
        leader->claim_bytes += leader->claim_bytes / 2;
    decision->leader = leader;
}

/* A job may grow as long as all those before it could still reach their peaks. */
static void pause_where_tight(Decision *decision)
{
    int64_t unsure_bytes = 0, outgrown_bytes = 0;
    EACH_STARTED (decision, each) {
        decision->room_bytes -= each->job->bytes;
        unsure_bytes += each->is_unsure && each != decision->leader ? each->job->bytes : 0;
        outgrown_bytes += each->has_outgrown && each != decision->leader ? each->job->bytes : 0;
    }
    EACH_STARTED (decision, each) {
        const GovernedJob *job = each->job;
        bool may_grow = decision->room_bytes > 0;
        /* Most of the share stays with the small jobs, which would otherwise all wait. */
        if (each->is_unsure && each != decision->leader)
            may_grow &= unsure_bytes < decision->share_bytes &&
                        (!each->has_outgrown || outgrown_bytes < decision->share_bytes / 4);
        bool stops = job->may_pause && !may_grow && job->bytes >= LEAST_PAUSED_BYTES &&
                     (job->is_growing || job->state == JOB_PAUSED);
        *each->next = stops ? JOB_PAUSED : JOB_RUNNING;
        decision->room_bytes -= each->claim_bytes - job->bytes;
    }
}

static void count_claims(Decision *decision, const Started *started, double cores)
{
    if (started->is_unsure) {
        decision->unsure_claim_bytes += started->claim_bytes;
        decision->largest_unsure_claim_bytes =
            MAX(decision->largest_unsure_claim_bytes, started->claim_bytes);
    }
    if (*started->next != JOB_RUNNING || job_stall(started->job) >= STALL_LOSES_CORE)
        return;
    decision->busy_cores += cores;
    if (cores < SLEEPER_CORES || !started->job->expected.is_sure)
        return;
    int64_t chain_ns = started->job->expected.chain_ns;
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

static bool fits_share(const Decision *decision, const Started *job)
{
    int64_t largest_bytes = MAX(decision->largest_unsure_claim_bytes, job->claim_bytes);
    return !job->is_unsure ||
           decision->unsure_claim_bytes + job->claim_bytes - largest_bytes <= decision->share_bytes;
}

static bool is_small(const Decision *decision, const Started *job)
{
    return job->claim_bytes < decision->resources.memory_bytes / SMALL_ONE_PART_IN;
}

/* One that is never held may last for the whole build, as a `tee` does, and is not waited for. */
static int64_t remaining_ns(const Started *started)
{
    const GovernedJob *job = started->job;
    return job->may_hold ? MAX(job->expected.length_ns - job->ran_ns, 0) : 0;
}

static int by_expected_end(const void *left, const void *right)
{
    return COMPARE(remaining_ns(left), remaining_ns(right));
}

static Reservation reserve(Decision *decision, int64_t bytes)
{
    Reservation reservation = {.is_made = true, .spare_bytes = decision->room_bytes - bytes};
    g_array_sort(decision->started, by_expected_end);
    EACH_STARTED (decision, each) {
        /* What is in the way may be waiting for any of the held jobs, so all that fit may go. */
        if (each->is_stalled && !is_small(decision, each))
            return (Reservation){.is_made = true, .spare_bytes = INT64_MAX};
        if (reservation.spare_bytes < 0 || remaining_ns(each) <= reservation.wait_ns) {
            reservation.wait_ns = remaining_ns(each);
            reservation.spare_bytes += each->claim_bytes;
        }
    }
    return reservation;
}

static void admit(Decision *decision, const Started *job)
{
    *job->next = JOB_RUNNING;
    decision->room_bytes -= job->claim_bytes;
    count_claims(decision, job, job->job->expected.cores);
    g_array_append_vals(decision->started, job, 1);
}

/* A later job passes the first that waits only if it is not expected to delay it. */
static void admit_if_it_fits(Decision *decision, const Started *job, Reservation *reservation)
{
    const Expectation *expected = &job->job->expected;
    if (!fits_share(decision, job))
        return;
    if (job->claim_bytes > decision->room_bytes || !has_core(decision, job->job)) {
        if (!reservation->is_made)
            *reservation = reserve(decision, job->claim_bytes);
        return;
    }
    bool ends_in_time = expected->length_ns > 0 && expected->length_ns <= reservation->wait_ns;
    if (reservation->is_made && !ends_in_time) {
        if (job->claim_bytes > reservation->spare_bytes)
            return;
        reservation->spare_bytes -= job->claim_bytes;
    }
    admit(decision, job);
}

/* Whether waiting can help. A script that polls for a held job's output may keep small jobs
 * running for ever, of a kind that is never held. */
static bool is_worth_waiting_for(const Decision *decision, const Started *started)
{
    const GovernedJob *job = started->job;
    return *started->next == JOB_RUNNING && job_stall(job) < STALL_LOSES_ALL &&
           (!is_small(decision, started) || (job->may_hold && !started->is_stalled));
}

/* Where nothing else will make room, the largest paused job goes on, or else the first held one. */
static void keep_one_running(const Decision *decision, JobState *first_held)
{
    const Started *largest = nullptr;
    EACH_STARTED (decision, each) {
        if (is_worth_waiting_for(decision, each))
            return;
        if (*each->next == JOB_PAUSED &&
            (largest == nullptr || each->job->bytes > largest->job->bytes))
            largest = each;
    }
    JobState *next = largest != nullptr ? largest->next : first_held;
    if (next != nullptr)
        *next = JOB_RUNNING;
}

void policy_decide(const GovernedJob *const *jobs, size_t count, Resources resources,
                   JobState *next)
{
    g_autoptr(GArray) started = g_array_sized_new(false, false, sizeof(Started), 1);
    int64_t leader_bytes = (int64_t)(LEADER_SHARE * (double)resources.memory_bytes);
    leader_bytes = MIN(leader_bytes + LEADER_EXTRA_BYTES, resources.memory_bytes);
    Decision decision = {resources, started, .room_bytes = resources.memory_bytes,
                         .share_bytes = resources.memory_bytes - MIN(leader_bytes, LEADER_BYTES),
                         .shortest_busy_chain_ns = INT64_MAX};
    for (size_t i = 0; i < count; i++) {
        next[i] = JOB_HELD;
        if (jobs[i]->state != JOB_HELD || !jobs[i]->may_hold)
            g_array_append_vals(started, (Started[]){assess(&decision, jobs[i], &next[i])}, 1);
    }
    g_array_sort(started, by_call_on_memory);
    choose_leader(&decision);
    pause_where_tight(&decision);
    EACH_STARTED (&decision, each)
        count_claims(&decision, each, each->job->cores);

    Reservation reservation = {};
    JobState *first_held = nullptr;
    for (size_t i = 0; i < count; i++) {
        if (next[i] == JOB_HELD)
            admit_if_it_fits(&decision, (Started[]){assess(&decision, jobs[i], &next[i])},
                             &reservation);
        if (next[i] == JOB_HELD && first_held == nullptr)
            first_held = &next[i];
    }
    keep_one_running(&decision, first_held);
}
