#include "report/analysis/cures/cures.h"

#include <math.h>

#include "report/analysis/cures/finders.h"
#include "report/analysis/predict/remedies.h"
#include "report/analysis/predict/safe_slots.h"

/* A first choice is the smaller change, so it stands if it has this share of the second's gain. */
constexpr double FIRST_CHOICE_SHARE = 0.5;

static CureFinder *const FINDERS[] = {find_slow_flags, find_serial_extensions, find_late_starts};

/* It cannot save more than its contributors took, which spares most builds the replay. */
static bool could_be_notable(const Profile *profile, const Cure *cure)
{
    int64_t wall_ns = profile->recording->run.wall_ns, taken_ns = 0;
    for (size_t i = 0; i < cure->contributors->len; i++) {
        const Invocation *each = contributor_at(cure->contributors, i)->invocation;
        taken_ns = MIN(taken_ns + invocation_wall_ns(each), wall_ns);
    }
    return is_notable(profile, taken_ns);
}

/* Returns whether it is worth offering. None is that would make the build page more. */
static bool replay_cure(const Model *model, Cure *cure)
{
    if (cure->machine.raised_slots > 0 && !model_is_safe(model, cure->machine))
        return false;
    Prediction cured = model_estimate(model, cure->machine);
    double recorded_s = seconds_from_ns(model->profile->recording->run.wall_ns);
    cure->gain_ns = llround(fmax(recorded_s - cured.wall_s, 0) * NS_PER_S);
    contributors_sort(cure->contributors);
    return is_notable(model->profile, cure->gain_ns) &&
           (cured.fits || cured.paging_s < model->paging_s);
}

static bool stands_against(const Cure *first, const Cure *second)
{
    return (double)first->gain_ns >= FIRST_CHOICE_SHARE * (double)second->gain_ns;
}

GArray *cures_find(const Profile *profile, const ParseTimes *times)
{
    GArray *cures = cures_new();
    if (!has_time_to_gain(profile) || ran_out_of_memory(profile->verdicts))
        return cures;
    for (size_t i = 0; i < G_N_ELEMENTS(FINDERS); i++)
        FINDERS[i](profile, cures);
    if (times != nullptr)
        find_precompiled_headers(profile, times, cures);
    return cures;
}

void cures_keep_notable(GArray *cures, const Model *model)
{
    for (guint i = cures->len; i-- > 0;) {
        Cure *cure = &g_array_index(cures, Cure, i);
        if (!could_be_notable(model->profile, cure) || !replay_cure(model, cure))
            g_array_remove_index(cures, i);
        else if (i + 1 < cures->len && g_str_equal(cure->id, cure[1].id))
            g_array_remove_index(cures, stands_against(cure, cure + 1) ? i + 1 : i);
    }
}
