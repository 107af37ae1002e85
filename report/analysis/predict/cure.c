#include "report/analysis/predict/cure.h"

static void clear_cure(void *data)
{
    Cure *cure = data;
    g_array_unref(cure->contributors);
    g_array_unref(cure->machine.changes);
}

GArray *cures_new(void)
{
    GArray *cures = g_array_new(false, false, sizeof(Cure));
    g_array_set_clear_func(cures, clear_cure);
    return cures;
}

Cure *cures_add(GArray *cures, const char *id)
{
    Cure cure = {id, .contributors = contributors_new(), .amount_name = "cpu_ns",
                 .machine.changes = g_array_new(false, false, sizeof(WorkChange))};
    g_array_append_val(cures, cure);
    return &g_array_index(cures, Cure, cures->len - 1);
}

void cure_add_change(Cure *cure, WorkChange change, int64_t amount)
{
    g_array_append_val(cure->machine.changes, change);
    if (amount > 0)
        contributors_add(cure->contributors, amount, change.invocation);
}
