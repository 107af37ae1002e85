#include "report/analysis/compare/changes.h"

#include <math.h>

/* A quicker invocation mostly measures how the kernel starts a process. */
constexpr double SHORTEST_GAUGE_S = 0.01;
/* It takes three to tell "one file is slower" from "all are". */
constexpr int FEWEST_GAUGES = 3;
/* The median absolute deviation of a normal distribution, in standard deviations. */
constexpr double NORMAL_MAD = 0.6745;
/* No machine scatters more than this. Beyond it, much of the work has changed. */
constexpr double WIDEST_SCATTER = 0.15;

/* On a shared machine a rerun moves one compile by up to a third, and a short one by a few
 * scheduler ticks more. Its peak RSS moves by 2%, so a change of that confirms a smaller one. */
constexpr double RERUN_RATIO = 1.35;
constexpr double RERUN_SLACK_S = 0.04;
constexpr int RERUN_DEVIATIONS = 4;
constexpr double RERUN_MEMORY_RATIO = 1.06;
constexpr double CONFIRMED_RATIO = 1.1;

/* With more of its time lost to memory, a build has CPU times that say little of its work. */
constexpr double PAGING_SHARE = 0.2;

/* Unrelated projects still share a few names, such as main.c and conftest.c. */
constexpr double RELATED_SHARE = 0.35;
/* Less CPU time than this is next to no work. */
constexpr double LEAST_WORK_S = 0.05;
/* Less unchanged work than this share of the smaller side says nothing of the cores' speed. */
constexpr double SMALLEST_UNCHANGED_SHARE = 0.05;

typedef struct {
    float value;
    float weight;
} Vote;

static int by_value(const void *left, const void *right)
{
    float a = ((const Vote *)left)->value, b = ((const Vote *)right)->value;
    return (a > b) - (a < b);
}

/* Midway between two votes where they share the weight equally. 0 for none. */
static double weighted_median(GArray *votes)
{
    g_array_sort(votes, by_value);
    const Vote *sorted = (const Vote *)votes->data;
    double half = 0, below = 0;
    for (guint i = 0; i < votes->len; i++)
        half += sorted[i].weight / 2.0;
    for (guint i = 0; i < votes->len; i++) {
        below += sorted[i].weight;
        if (below == half && i + 1 < votes->len)
            return (sorted[i].value + sorted[i + 1].value) / 2.0;
        if (below >= half)
            return sorted[i].value;
    }
    return 0;
}

static double cpu_each_s(const Piece *piece)
{
    return piece->measures[PIECE_CPU_S] / piece->measures[PIECE_RUNS];
}

static double shared_count(const Pair *pair)
{
    return fmin(piece_measure(pair->a, PIECE_RUNS), piece_measure(pair->b, PIECE_RUNS));
}

static bool same_task(const Pair *pair)
{
    /* The effort of a very short compile is not looked up. */
    return pair->match < MATCH_COUNT &&
           (pair->a->effort == pair->b->effort || pair->a->effort == 0 || pair->b->effort == 0);
}

static double log_memory_ratio(const Pair *pair)
{
    return log((double)pair->b->measures[PIECE_PEAK_BYTES] / pair->a->measures[PIECE_PEAK_BYTES]);
}

/* Whether a pair can tell how fast the cores were. */
static bool is_gauge(const Pair *pair)
{
    return same_task(pair) && pair->match != MATCH_TOOL &&
           fmin(cpu_each_s(pair->a), cpu_each_s(pair->b)) >= SHORTEST_GAUGE_S;
}

static void add_vote(GArray *votes, double value, double weight)
{
    if (isfinite(value))
        g_array_append_vals(votes, &(Vote){(float)value, (float)weight}, 1);
}

static Pace pace_of(const GArray *pairs, bool same_cores)
{
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(Vote));
    g_autoptr(GArray) sizes = g_array_new(false, false, sizeof(Vote));
    double gauges = 0;
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        if (!is_gauge(pair))
            continue;
        /* Long invocations measure better, but one giant must not outvote all the others. */
        double a_s = cpu_each_s(pair->a), b_s = cpu_each_s(pair->b);
        double weight = shared_count(pair) * log2(1 + fmin(a_s, b_s) / SHORTEST_GAUGE_S);
        gauges += shared_count(pair);
        add_vote(times, log(b_s / a_s), weight);
        add_vote(sizes, log_memory_ratio(pair), weight);
    }
    if (gauges < FEWEST_GAUGES && same_cores)
        return (Pace){.typical_ratio = 1, .memory_ratio = 1};
    double typical = weighted_median(times);
    for (guint i = 0; i < times->len; i++) {
        Vote *vote = &g_array_index(times, Vote, i);
        vote->value = fabsf(vote->value - (float)typical);
    }
    return (Pace){.typical_ratio = exp(typical),
                  .scatter = fmin(weighted_median(times) / NORMAL_MAD, WIDEST_SCATTER),
                  .memory_ratio = exp(weighted_median(sizes))};
}

static bool memory_confirms(const Pair *pair, const Pace *pace, bool growing)
{
    double change = log_memory_ratio(pair) - log(pace->memory_ratio);
    return (growing ? change : -change) > log(RERUN_MEMORY_RATIO);
}

static double rerun_ratio(const Pair *pair, const Pace *pace, bool growing)
{
    return fmax(memory_confirms(pair, pace, growing) ? CONFIRMED_RATIO : RERUN_RATIO,
                exp(RERUN_DEVIATIONS * pace->scatter));
}

double longest_rerun_s(const Pair *pair, const Pace *pace, double expected_s)
{
    return expected_s * rerun_ratio(pair, pace, true) + RERUN_SLACK_S + pace->blur_s;
}

static bool beyond(double a_s, double b_s, double ratio, double blur_s)
{
    return fmax(a_s, b_s) > fmin(a_s, b_s) * ratio + RERUN_SLACK_S + blur_s;
}

/* Whether each invocation of the pair now does more or less, however many there are. */
static bool cost_changed(const Pair *pair, const Pace *pace)
{
    double a_s = shared_count(pair) * cpu_each_s(pair->a) * pace->typical_ratio;
    double b_s = shared_count(pair) * cpu_each_s(pair->b);
    if (pace->paging && !memory_confirms(pair, pace, b_s > a_s))
        return false;
    return beyond(a_s, b_s, rerun_ratio(pair, pace, b_s > a_s), shared_count(pair) * pace->blur_s);
}

bool work_changed(const Pair *pair, const Pace *pace)
{
    if (same_task(pair) && pair->a->measures[PIECE_RUNS] == pair->b->measures[PIECE_RUNS])
        return cost_changed(pair, pace);
    return beyond(piece_measure(pair->a, PIECE_CPU_S) * pace->typical_ratio,
                  piece_measure(pair->b, PIECE_CPU_S), CONFIRMED_RATIO,
                  fmax(piece_measure(pair->a, PIECE_RUNS), piece_measure(pair->b, PIECE_RUNS)) *
                      pace->blur_s);
}

/* One side's CPU time, drivers aside: theirs follows their options, and every project has one. */
typedef struct {
    double all_s;
    double known_s; /* in pieces that the other side has too */
} Overlap;

static void overlap_add(Overlap *overlap, const Piece *piece, Match match)
{
    double cpu_s = piece != nullptr && !piece->driver ? piece->measures[PIECE_CPU_S] : 0;
    overlap->all_s += cpu_s;
    overlap->known_s += match < MATCH_TOOL ? cpu_s : 0;
}

/* A side that did next to nothing lies within any build, so it takes a common driver too. */
static bool lies_within(const Overlap *side, const Overlap *other, bool same_driver)
{
    return side->known_s >= RELATED_SHARE * side->all_s &&
           (side->all_s >= LEAST_WORK_S || other->all_s < LEAST_WORK_S || same_driver);
}

bool pairs_are_related(const GArray *pairs)
{
    Overlap a = {}, b = {};
    bool same_driver = false;
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        /* One that found nothing to do is known for a driver only by its partner. */
        if (pair->match < MATCH_COUNT && (pair->a->driver || pair->b->driver)) {
            same_driver = true;
            continue;
        }
        overlap_add(&a, pair->a, pair->match);
        overlap_add(&b, pair->b, pair->match);
    }
    return lies_within(&a, &b, same_driver) || lies_within(&b, &a, same_driver);
}

/* The most weighted time that `piece` can have spent on all but `common_cpu_s` of its work. */
static double awake_beyond_s(const Piece *piece, double common_cpu_s)
{
    double cpu_s = piece_measure(piece, PIECE_CPU_S);
    if (cpu_s <= common_cpu_s)
        return 0;
    return fmin(piece->measures[PIECE_AWAKE_S],
                piece->measures[PIECE_WALL_S] * (1 - common_cpu_s / cpu_s));
}

static void tally(Changes *changes)
{
    const Pace *pace = &changes->pace;
    double all_a_s = 0, all_b_s = 0, same_a_s = 0, same_b_s = 0;
    for (guint i = 0; i < changes->pairs->len; i++) {
        const Pair *pair = &g_array_index(changes->pairs, Pair, i);
        double a_s = piece_measure(pair->a, PIECE_CPU_S);
        double b_s = piece_measure(pair->b, PIECE_CPU_S);
        double common_a_s = fmin(a_s, b_s / pace->typical_ratio);
        double common_b_s = common_a_s * pace->typical_ratio;
        if (same_task(pair) && !cost_changed(pair, pace)) {
            same_a_s += common_a_s = shared_count(pair) * cpu_each_s(pair->a);
            same_b_s += common_b_s = shared_count(pair) * cpu_each_s(pair->b);
        }
        all_a_s += a_s;
        all_b_s += b_s;
        changes->extra_awake_s +=
            awake_beyond_s(pair->b, common_b_s) - awake_beyond_s(pair->a, common_a_s);
        changes->changed_count += work_changed(pair, pace);
    }
    bool enough = fmin(same_a_s, same_b_s) >
                  fmax(SMALLEST_UNCHANGED_SHARE * fmin(all_a_s, all_b_s), LEAST_WORK_S);
    changes->cpu_time_ratio = enough && changes->related ? same_b_s / same_a_s : NAN;
}

static bool was_paging(const Side *side)
{
    const RunDigest *run = side_middle_run(side, true);
    return run->short_of_memory_s > PAGING_SHARE * run->wall_s;
}

Changes changes_between(const Side *a, const Side *b)
{
    Changes changes = {.pairs = pieces_pair(a->invocations, b->invocations),
                       .pace = {.typical_ratio = 1, .memory_ratio = 1}};
    changes.related = pairs_are_related(changes.pairs);
    if (changes.related)
        changes.pace = pace_of(changes.pairs, sides_have_same_cores(a, b));
    changes.pace.paging = was_paging(a) || was_paging(b);
    changes.pace.blur_s = fmax(a->blur_s, b->blur_s);
    tally(&changes);
    return changes;
}

void changes_clear(Changes *changes)
{
    g_clear_pointer(&changes->pairs, g_array_unref);
}
