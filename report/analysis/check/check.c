#include "report/analysis/check/check.h"

#include <math.h>

#include "base/clock.h"
#include "report/analysis/check/counterparts.h"
#include "report/analysis/check/excuse.h"
#include "report/analysis/check/readings.h"
#include "report/analysis/compare/identity.h"
#include "report/analysis/labels.h"

constexpr int OFFENDERS_KEPT = 10;

/* Growth below these is within what a rerun shows, however small the baseline. */
constexpr int64_t SMALLEST_GROWTH_NS = 50 * NS_PER_MS;
constexpr int64_t SMALLEST_GROWTH_BYTES = INT64_C(4) << 20;

const char *const OUTCOME_NAMES[OUTCOME_COUNT] = {"skipped", "kept", "unchecked", "broken"};

static void judgement_clear(void *judgement)
{
    g_array_unref(((Judgement *)judgement)->standings);
}

Check *check_new(const GArray *limits)
{
    Check *check = g_new(Check, 1);
    *check = (Check){
        .limits = limits,
        .baseline_figures =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
        .judgements = g_array_new(false, false, sizeof(Judgement)),
        .cpu_excuse = 1,
        .wall_excuse = 1,
        .cpu_discount = 1,
        .storage = g_string_chunk_new(4096),
    };
    g_array_set_clear_func(check->judgements, judgement_clear);
    return check;
}

void check_free(Check *check)
{
    if (check == nullptr)
        return;
    side_free(check->baseline);
    side_free(check->build);
    g_hash_table_unref(check->baseline_figures);
    g_array_unref(check->judgements);
    g_string_chunk_free(check->storage);
    g_free(check);
}

static char *figure_key(const Limit *limit, const Subject *subject)
{
    return g_strdup_printf("%d/%s", limit->figure, subject->name);
}

void check_add_baseline(Check *check, const char *name, const Profile *profile)
{
    check->baseline = check->baseline ?: side_new(name);
    side_add_run(check->baseline, profile);
    for (guint i = 0; i < check->limits->len; i++) {
        const Limit *limit = &g_array_index(check->limits, Limit, i);
        if (!limit_is_on_growth(limit) || limit->scope == SCOPE_INVOCATION)
            continue;
        g_autoptr(GArray) subjects = subjects_of(profile, limit);
        for (guint j = 0; j < subjects->len; j++) {
            const Subject *subject = &g_array_index(subjects, Subject, j);
            char *key = figure_key(limit, subject);
            GArray *values = g_hash_table_lookup(check->baseline_figures, key);
            values = values != nullptr ? g_array_ref(values)
                                       : g_array_new(false, false, sizeof(int64_t));
            g_array_append_val(values, subject->value);
            g_hash_table_insert(check->baseline_figures, key, values);
        }
    }
}

static int by_figure(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* The median over its runs. Returns false where the baseline has no such stage. */
static bool baseline_figure(const Check *check, const Limit *limit, const Subject *subject,
                            int64_t *figure)
{
    g_autofree char *key = figure_key(limit, subject);
    GArray *values = g_hash_table_lookup(check->baseline_figures, key);
    if (values == nullptr)
        return false;
    g_array_sort(values, by_figure);
    *figure = g_array_index(values, int64_t, values->len / 2);
    return true;
}

static int64_t allowed_after(const Check *check, const Limit *limit, int64_t baseline)
{
    double excuse = limit->figure == FIGURE_CPU    ? check->cpu_excuse
                    : limit->figure == FIGURE_WALL ? check->wall_excuse
                                                   : 1;
    double expected = (double)baseline * excuse;
    double slack =
        FIGURE_TABLE[limit->figure].unit == UNIT_NS ? SMALLEST_GROWTH_NS : SMALLEST_GROWTH_BYTES;
    return llround(fmin(expected + fmax(expected * limit->growth, slack), LARGEST_FIGURE));
}

static void conclude(Judgement *judgement, Outcome outcome, const char *reason)
{
    if (outcome >= judgement->outcome) {
        judgement->outcome = outcome;
        judgement->reason = reason;
    }
}

static double fullness(const Standing *standing)
{
    return ((double)standing->actual + 1) / ((double)standing->allowed + 1);
}

/* Offenders go by how far they are over, and the others by how near they came. */
static bool stands_worse(const Standing *standing, const Standing *other)
{
    if (standing->actual > standing->allowed || other->actual > other->allowed)
        return standing->actual - standing->allowed > other->actual - other->allowed;
    return fullness(standing) > fullness(other);
}

/* Returns where the standing was kept, so that only those few need a name, or null. */
static Standing *weigh(Judgement *judgement, Standing standing)
{
    if (standing.actual == UNKNOWN)
        return nullptr;
    bool broken = standing.actual > standing.allowed;
    conclude(judgement, broken ? OUTCOME_BROKEN : OUTCOME_KEPT, nullptr);
    judgement->offender_count += broken;
    GArray *standings = judgement->standings;
    guint rank = standings->len, room = CLAMP(judgement->offender_count, 1, OFFENDERS_KEPT);
    while (rank > 0 && stands_worse(&standing, &g_array_index(standings, Standing, rank - 1)))
        rank--;
    g_array_insert_val(standings, rank, standing);
    g_array_set_size(standings, MIN(standings->len, room));
    return rank < room ? &g_array_index(standings, Standing, rank) : nullptr;
}

static const char NOT_MEASURED[] = "this figure was not measured";

static void judge_subjects(Check *check, Judgement *judgement, const Profile *profile)
{
    const Limit *limit = judgement->limit;
    g_autoptr(GArray) subjects = subjects_of(profile, limit);
    if (subjects->len == 0) {
        g_autofree char *names = stage_names_hint(profile);
        g_autofree char *reason =
            g_strconcat("the build has no such stage; it has ", names, nullptr);
        conclude(judgement, OUTCOME_UNCHECKED, g_string_chunk_insert(check->storage, reason));
    }
    for (guint i = 0; i < subjects->len; i++) {
        const Subject *subject = &g_array_index(subjects, Subject, i);
        Standing standing = {g_string_chunk_insert(check->storage, subject->name), subject->value,
                             limit->most, UNKNOWN, nullptr};
        if (limit_is_on_growth(limit)) {
            if (!baseline_figure(check, limit, subject, &standing.baseline)) {
                conclude(judgement, OUTCOME_SKIPPED, "the baseline has no such stage");
                continue;
            }
            standing.allowed = allowed_after(check, limit, standing.baseline);
        }
        if (standing.actual == UNKNOWN ||
            (limit_is_on_growth(limit) && standing.baseline == UNKNOWN))
            conclude(judgement, OUTCOME_UNCHECKED, NOT_MEASURED);
        else
            weigh(judgement, standing);
    }
}

/* A driver lasts as long as all that it starts, so its wall time is not an invocation's. */
static bool limit_applies(const Limit *limit, bool driver)
{
    return !driver || limit->figure != FIGURE_WALL;
}

static void judge_invocations(Check *check, Judgement *judgement, const Profile *profile)
{
    const Limit *limit = judgement->limit;
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        if (!limit_applies(limit, invocation->kind == KIND_DRIVER))
            continue;
        Standing *kept =
            weigh(judgement, (Standing){nullptr, invocation_figure(invocation, limit->figure),
                                        limit->most, UNKNOWN, nullptr});
        if (kept != nullptr) {
            g_autofree char *title = invocation_title(profile, invocation);
            g_autofree char *stage = stage_label(stage_of(profile->stages, invocation));
            kept->name = g_string_chunk_insert_const(check->storage, title);
            kept->stage = g_string_chunk_insert_const(check->storage, stage);
        }
    }
}

static void note_newcomer(Check *check, const Piece *piece)
{
    int64_t longest_ns = check->newcomer != nullptr ? piece_figure(check->newcomer, FIGURE_WALL)
                                                    : SMALLEST_GROWTH_NS;
    if (!piece->driver && piece_figure(piece, FIGURE_WALL) > longest_ns)
        check->newcomer = piece;
}

static void judge_invocation_growth(Check *check, Judgement *judgement, const Changes *changes)
{
    const Limit *limit = judgement->limit;
    Pace pace = changes->pace;
    pace.typical_ratio = limit->figure == FIGURE_CPU ? check->cpu_excuse : check->wall_excuse;
    g_autoptr(GArray) counterparts = find_counterparts(changes->pairs, limit->figure);
    for (guint i = 0; i < counterparts->len; i++) {
        const Counterpart *counterpart = &g_array_index(counterparts, Counterpart, i);
        const Pair *pair = &counterpart->pair;
        if (pair->a == nullptr)
            note_newcomer(check, pair->b);
        if (pair->a == nullptr || !limit_applies(limit, pair->a->driver || pair->b->driver))
            continue;
        Standing standing = {pair->b->name, counterpart_figure(counterpart, limit->figure), 0,
                             piece_figure(pair->a, limit->figure), pair->b->context};
        if (standing.baseline == UNKNOWN)
            continue;
        if (limit->figure == FIGURE_CPU)
            standing.baseline = llround((double)standing.baseline * check->cpu_discount);
        standing.allowed = allowed_after(check, limit, standing.baseline);
        /* Among thousands of invocations, some will have met a bad moment. */
        if (FIGURE_TABLE[limit->figure].unit == UNIT_NS) {
            double rerun_s = longest_rerun_s(
                pair, &pace, seconds_from_ns(standing.baseline) * pace.typical_ratio);
            standing.allowed =
                MAX(standing.allowed, llround(fmin(rerun_s * NS_PER_S, LARGEST_FIGURE)));
        }
        weigh(judgement, standing);
    }
}

/* Why no limit on growth can be judged, or null. */
static const char *fault_of_baseline(const Check *check, const Changes *changes)
{
    if (check->baseline->incomplete_runs > 0)
        return "the baseline's recording is incomplete";
    if (check->baseline->failed_runs > 0)
        return "the baseline's build failed";
    return changes->related ? nullptr : "the baseline is of an unrelated build";
}

static void judge(Check *check, Judgement *judgement, const Profile *profile,
                  const Changes *changes)
{
    const Limit *limit = judgement->limit;
    bool growth = limit_is_on_growth(limit);
    if (growth && check->baseline == nullptr)
        conclude(judgement, OUTCOME_SKIPPED, "no --baseline was given");
    else if (growth && fault_of_baseline(check, changes) != nullptr)
        conclude(judgement, OUTCOME_UNCHECKED, fault_of_baseline(check, changes));
    else if (limit->scope != SCOPE_INVOCATION)
        judge_subjects(check, judgement, profile);
    else if (growth)
        judge_invocation_growth(check, judgement, changes);
    else
        judge_invocations(check, judgement, profile);

    if (judgement->outcome == OUTCOME_SKIPPED && judgement->reason == nullptr)
        conclude(judgement, OUTCOME_UNCHECKED, NOT_MEASURED);
    /* What was recorded can break a limit, but cannot show that the rest kept it. */
    if (judgement->outcome == OUTCOME_KEPT && !recording_is_complete(profile->recording))
        conclude(judgement, OUTCOME_UNCHECKED,
                 profile->recording->running ? "the build is still running"
                                             : "the recording is incomplete");
}

void check_judge(Check *check, const Profile *profile)
{
    g_auto(Changes) changes = {};
    check->build = side_new(profile->recording->path ?: "");
    side_add_run(check->build, profile);
    if (check->baseline != nullptr) {
        changes = changes_between(check->baseline, check->build);
        check->cpu_excuse = cpu_excuse(check->baseline, check->build, &changes);
        check->cpu_discount = cpu_discount(&changes);
        check->wall_excuse = check->cpu_excuse * contention_excuse(check->baseline, check->build);
    }
    for (guint i = 0; i < check->limits->len; i++) {
        Judgement judgement = {.limit = &g_array_index(check->limits, Limit, i),
                               .standings = g_array_new(false, false, sizeof(Standing))};
        judge(check, &judgement, profile, &changes);
        g_array_append_val(check->judgements, judgement);
        check->outcome = MAX(check->outcome, judgement.outcome);
    }
}

const char *check_obstacle(const Check *check)
{
    for (guint i = 0; i < check->judgements->len; i++) {
        const Judgement *judgement = &g_array_index(check->judgements, Judgement, i);
        if (judgement->outcome == check->outcome)
            return judgement->reason;
    }
    return nullptr;
}
