#include "tests/unit/unit.h"

TEST(an_unknown_or_infinite_figure_is_near_nothing)
{
    const double odd[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < sizeof odd / sizeof *odd; i++) {
        assert_false(is_within(odd[i], 1, 0.1));
        assert_false(is_within(1, odd[i], 0.1));
        assert_false(is_within(1, 1, odd[i]));
        assert_false(is_within(odd[i], odd[i], 0.1));
    }
}

TEST(the_tolerance_holds_on_both_sides_and_at_double_precision)
{
    assert_true(is_within(-1.05, -1, 0.1) && is_within(-0.95, -1, 0.1) && is_within(0, 0, 0));
    assert_false(is_within(1.2, 1, 0.1) || is_within(0.8, 1, 0.1));
    assert_false(is_within(1 + 1e-8, 1, 1e-9));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unknown_or_infinite_figure_is_near_nothing),
        cmocka_unit_test(the_tolerance_holds_on_both_sides_and_at_double_precision),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
