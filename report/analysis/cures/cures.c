#include "report/analysis/cures/cures.h"

#include <math.h>

#include "report/analysis/cures/finders.h"
#include "report/analysis/predict/remedies.h"

static CureFinder *const FINDERS[] = {find_late_starts};

/* Returns whether it is worth offering. None is that would make the build page more. */
static bool replay_cure(const Model *model, Cure *cure)
{
    if (cure->contributors->len == 0)
        return false;
    Prediction cured = model_estimate(model, cure->machine);
    cure->gain_ns = model->profile->recording->run.wall_ns - llround(cured.wall_s * NS_PER_S);
    contributors_sort(cure->contributors);
    return is_notable(model->profile, cure->gain_ns) &&
           (cured.fits || cured.paging_s < model->paging_s);
}

GArray *cures_find(const Profile *profile)
{
    GArray *cures = cures_new();
    if (!has_time_to_gain(profile) || ran_out_of_memory(profile->verdicts))
        return cures;
    for (size_t i = 0; i < G_N_ELEMENTS(FINDERS); i++)
        FINDERS[i](profile, cures);
    g_autoptr(Model) model = cures->len > 0 ? model_new(profile) : nullptr;
    for (guint i = cures->len; i-- > 0;) {
        if (!replay_cure(model, &g_array_index(cures, Cure, i)))
            g_array_remove_index(cures, i);
    }
    return cures;
}
