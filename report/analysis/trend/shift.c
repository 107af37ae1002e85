#include "report/analysis/trend/shift.h"

#include "report/analysis/compare/comparison.h"
#include "report/analysis/compare/parts.h"

/* What `compare` too takes for noise. */
constexpr double SMALLEST_WALL_CHANGE = 0.03;
/* With more, there are next to no controls. */
constexpr double MOST_CHANGED_SHARE = 0.8;
/* A file that explains less of a change may just have been edited at the same time. */
constexpr double SMALLEST_FILE_SHARE = 0.25;

Figure shift_figure(const Shift *shift)
{
    return fabs(log(shift->ratios[FIGURE_WALL])) >= SMALLEST_WALL_CHANGE ? FIGURE_WALL
                                                                         : shift->found_in;
}

/* The series has shown that the change is real, so no part is set aside as noise. Nor is the speed
 * of the cores a candidate, since the change is what remains without that. */
static Cause largest_part(const RunSet *before, const RunSet *after, double direction)
{
    g_auto(WorkDiff) diff = work_diff_between(before, after);
    double parts_s[CAUSE_COUNT] = {};
    split_difference(&diff, parts_s);
    Cause largest = CAUSE_NOISE;
    for (Cause cause = 0; cause < CAUSE_NOISE; cause++) {
        if (cause != CAUSE_CPU_SPEED && direction * parts_s[cause] > direction * parts_s[largest])
            largest = cause;
    }
    return largest;
}

static Cause cause_of(const Shift *shift, const Comparison *comparison, bool knows_speed)
{
    const RunSet *before = comparison->diff.a, *after = comparison->diff.b;
    double direction = shift_ratio(shift) > 1 ? 1 : -1;
    Cause named = direction * comparison->difference_s > 0 ? comparison->cause : CAUSE_NOISE;
    if (shift->found_in == FIGURE_MEMORY)
        return before->slots != after->slots ? CAUSE_JOBS : CAUSE_WORK;
    if (shift->found_in == FIGURE_CPU && shift->has_evidence)
        return named == CAUSE_MEMORY ? named : CAUSE_WORK;
    if (named != CAUSE_NOISE && named != CAUSE_CPU_SPEED)
        return named;
    if (shift->found_in == FIGURE_WALL)
        return largest_part(before, after, direction);
    /* The same invocations took another time, though the cores did not change their speed. */
    return knows_speed && comparison->diff.changed_share > SMALLEST_WALL_CHANGE ? CAUSE_WORK
                                                                                : CAUSE_CPU_SPEED;
}

/* The names of the moves in the change's direction, the largest first. */
static void name_moves(const char **names, size_t most, const GArray *moves, const Shift *shift)
{
    size_t count = 0;
    for (guint i = 0; i < moves->len && count < most; i++) {
        const Move *move = &g_array_index(moves, Move, i);
        if (move->work_changed && (move->change_s > 0) == (shift_ratio(shift) > 1))
            names[count++] = g_intern_string(pair_item(&move->pair)->name);
    }
}

/* Here too nothing is left to chance, and the series knows the change in work better than a few
 * runs' probes do. So what they make of the cores' speed is corrected to agree with it. */
static void name_files(Shift *shift, const RunSet *before, const RunSet *after)
{
    g_auto(WorkDiff) diff = work_diff_between(before, after);
    double growth_s = (shift->ratios[FIGURE_CPU] - 1) * before->mean_cpu_s;
    if (shift->found_in == FIGURE_CPU && diff.changed_share > MOST_CHANGED_SHARE)
        diff.speed.correction *= diff.work_ratio / shift->ratios[FIGURE_CPU];
    if (growth_s != 0)
        diff.speed.error = diff.speed.scatter = 0;
    g_autoptr(GArray) files = changed_files_find(&diff);
    for (guint i = 0, count = 0; i < files->len && count < CULPRITS_KEPT; i++) {
        const ChangedFile *file = &g_array_index(files, ChangedFile, i);
        if (growth_s == 0 || file->growth_s / growth_s >= SMALLEST_FILE_SHARE)
            shift->files[count++] = file->path;
    }
}

void shift_explain(Shift *shift, const RunSet *before, const RunSet *after, bool knows_speed)
{
    Comparison *comparison = comparison_new(before, after);
    shift->cause = cause_of(shift, comparison, knows_speed);
    shift->is_hosts =
        shift->cause == CAUSE_CONTENTION || (shift->cause == CAUSE_CPU_SPEED && !knows_speed);
    shift->compilers[0] = before->compiler;
    shift->compilers[1] = after->compiler;
    shift->slots[0] = before->slots;
    shift->slots[1] = after->slots;
    if (shift->cause == CAUSE_WORK) {
        name_files(shift, before, after);
        name_moves(shift->invocations, CULPRITS_KEPT, comparison->invocations, shift);
        name_moves(&shift->stage, 1, comparison->stages, shift);
    }
    comparison_free(comparison);
}
