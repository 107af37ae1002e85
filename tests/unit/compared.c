#include "tests/unit/compared.h"

#include "report/format/comparison_words.h"
#include "tests/unit/unit.h"

void compared_clear(Compared *compared)
{
    comparison_free(compared->comparison);
    run_set_free(compared->a);
    run_set_free(compared->b);
}

Compared compare_sets(RunSet *a, RunSet *b)
{
    return (Compared){a, b, comparison_new(a, b)};
}

Compared compare(Scenario a, Scenario b)
{
    return compare_sets(scenario_runs(&a, 1), scenario_runs(&b, 1));
}

void assert_sole_cause(Scenario a, Scenario b, Cause cause)
{
    for (int reversed = 0; reversed < 2; reversed++) {
        g_auto(Compared) compared = reversed ? compare(b, a) : compare(a, b);
        assert_string_equal(CAUSE_WORDS[compared.comparison->cause].key, CAUSE_WORDS[cause].key);
        if (cause != CAUSE_NOISE)
            assert_within(compared.comparison->parts_s[cause] / compared.comparison->difference_s,
                          1, 0.1);
    }
}
