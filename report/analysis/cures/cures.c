#include "report/analysis/cures/cures.h"

#include <math.h>

#include "report/analysis/cures/finders.h"
#include "report/analysis/predict/remedies.h"
#include "report/analysis/predict/safe_slots.h"

/* A first choice is the smaller change, so it stands if it has this share of the second's gain. */
constexpr double FIRST_CHOICE_SHARE = 0.5;

static CureFinder *const FINDERS[] = {find_slow_flags, find_serial_extensions, find_late_starts,
                                      find_precompiled_headers};

/* Returns whether it is worth offering. None is that would make the build page more. */
static bool replay_cure(const Model *model, Cure *cure)
{
    if (cure->machine.raised_slots > 0 && !model_is_safe(model, cure->machine))
        return false;
    Prediction cured = model_estimate(model, cure->machine);
    cure->gain_ns = model->profile->recording->run.wall_ns - llround(cured.wall_s * NS_PER_S);
    contributors_sort(cure->contributors);
    return is_notable(model->profile, cure->gain_ns) &&
           (cured.fits || cured.paging_s < model->paging_s);
}

static bool stands_against(const Cure *first, const Cure *second)
{
    return (double)first->gain_ns >= FIRST_CHOICE_SHARE * (double)second->gain_ns;
}

GArray *cures_find(const Profile *profile)
{
    GArray *cures = cures_new();
    if (!has_time_to_gain(profile) || ran_out_of_memory(profile->verdicts))
        return cures;
    for (size_t i = 0; i < G_N_ELEMENTS(FINDERS); i++)
        FINDERS[i](profile, cures);
    g_autoptr(Model) model = nullptr;
    for (guint i = cures->len; i-- > 0;) {
        Cure *cure = &g_array_index(cures, Cure, i);
        if (cure->contributors->len > 0 && model == nullptr)
            model = model_new(profile);
        if (cure->contributors->len == 0 || !replay_cure(model, cure))
            g_array_remove_index(cures, i);
        else if (i + 1 < cures->len && g_str_equal(cure->id, cure[1].id))
            g_array_remove_index(cures, stands_against(cure, cure + 1) ? i + 1 : i);
    }
    return cures;
}
