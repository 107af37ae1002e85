#include "scheduling/claim.h"

#include <math.h>

#include "base/clock.h"
#include "base/order.h"

/* A job is still the one that was met before while it has at most a quarter more than it had. */
constexpr int SURE_ONE_PART_IN = 4;
constexpr int64_t SURE_SLACK_BYTES = 4 << 20;
/* Edits seldom add more than this to a job's peak from one build to the next. */
constexpr int CHANGE_ONE_PART_IN = 8;
/* On a busy host, the governor can take this long to see a job's growth and to pause it. */
constexpr double REACTION_NS = 100 * NS_PER_MS;

static double growth_bytes_per_ns(const Expectation *expected)
{
    return (double)expected->growth_bytes / (double)MAX(expected->ramp_ns, 1);
}

/* A job that is further behind its earlier run than a busy machine explains may grow in steps, and
 * catch up at any moment. */
static int64_t near_bytes(const GovernedJob *job, int64_t peak_bytes)
{
    int64_t due_bytes =
        expected_bytes_after(&job->expected, (int64_t)((double)job->ran_ns / LATE_FACTOR));
    double bytes =
        (double)MAX(due_bytes, job->bytes) + growth_bytes_per_ns(&job->expected) * REACTION_NS;
    return bytes < (double)peak_bytes ? (int64_t)bytes : peak_bytes;
}

Claim claim_of(const GovernedJob *job, JobState *next, int64_t expected_bytes, int64_t memory_bytes)
{
    if (job_stall(job) >= STALL_LOSES_GROWTH)
        return (Claim){job, next, job->bytes, job->bytes, job->bytes, .is_stalled = true};
    expected_bytes = MIN(expected_bytes, memory_bytes);
    int64_t peak_bytes = MAX(expected_bytes, job->bytes);
    Claim claim = {job, next, .peak_bytes = peak_bytes, .near_bytes = peak_bytes,
                   .most_bytes = peak_bytes};
    claim.has_outgrown =
        job->bytes > expected_bytes + expected_bytes / SURE_ONE_PART_IN + SURE_SLACK_BYTES;
    claim.is_unsure = claim.has_outgrown || !job->expected.is_sure;
    claim.is_known = !claim.is_unsure && job->may_hold && job->may_pause;
    if (claim.is_known) {
        /* A compiler's assembler needs little. A second peak is still allowed for, by a pause. */
        if (job_has_grown(job) && job->bytes < job->peak_bytes / 2)
            claim.peak_bytes = job->bytes;
        claim.near_bytes = near_bytes(job, claim.peak_bytes);
        int64_t changed_bytes = expected_bytes + expected_bytes / CHANGE_ONE_PART_IN;
        claim.most_bytes = MAX(MIN(changed_bytes, memory_bytes), peak_bytes);
    }
    return claim;
}

/* One that is overdue is taken to run on for as long as it is late. One that is never held may last
 * for the whole build, as a `tee` does, so no room is kept empty until its end. */
static double remaining_ns(const Claim *claim)
{
    const GovernedJob *job = claim->job;
    if (!job->may_hold)
        return 1;
    if (claim->is_stalled || (job->state == JOB_HELD && job->expected.length_ns == 0))
        return INFINITY;
    return fmax(fabs((double)(job->expected.length_ns - job->ran_ns)), 1);
}

MemoryCurve claim_curve(const Claim *claim)
{
    MemoryCurve curve = {(double)claim->near_bytes, (double)claim->peak_bytes,
                         .length_ns = remaining_ns(claim)};
    double pace = growth_bytes_per_ns(&claim->job->expected);
    if (pace > 0)
        curve.ramp_ns = fmin((curve.peak_bytes - curve.first_bytes) / pace, curve.length_ns);
    return curve;
}

/* If known jobs can all end in any order, they can with those that lack the least first. Of the
 * rest, the oldest is the likeliest to end. Of those that have outgrown all guesses, the largest
 * is. */
int claim_compare(const void *left, const void *right)
{
    const Claim *a = left, *b = right;
    if (a->job->may_pause != b->job->may_pause)
        return COMPARE(a->job->may_pause, b->job->may_pause);
    if (a->is_known != b->is_known)
        return COMPARE(b->is_known, a->is_known);
    if (a->has_outgrown != b->has_outgrown)
        return COMPARE(a->has_outgrown, b->has_outgrown);
    int order = a->is_known ? COMPARE(a->most_bytes - a->job->bytes, b->most_bytes - b->job->bytes)
                : a->has_outgrown ? COMPARE(b->job->bytes, a->job->bytes)
                                  : 0;
    return order ?: COMPARE(a->job->admitted_ns, b->job->admitted_ns) ?: COMPARE(a->next, b->next);
}
