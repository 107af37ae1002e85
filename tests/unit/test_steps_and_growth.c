/* The statistics of a trend, on seeded noise. */
#include "report/analysis/trend/growth.h"
#include "report/analysis/trend/steps.h"
#include "tests/unit/unit.h"

enum { RUNS = 30, TRIALS = 100 };
constexpr double SMALLEST = 0.05;

typedef struct {
    size_t count; /* RUNS */
    double noise;
    size_t step_at;
    double step;
    double slope;
    size_t slope_from;
} Shape;

static double gaussian(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

static Signal signal_with(Shape shape, guint32 seed)
{
    size_t count = shape.count ?: RUNS;
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree double *values = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        values[i] = shape.noise * gaussian(random) + (i >= shape.step_at ? shape.step : 0) +
                    shape.slope * fdim((double)i, (double)shape.slope_from);
    return signal_new(values, count, SMALLEST);
}

static void link_all(Signal *signal, Estimate link)
{
    for (size_t i = 1; i < signal->count; i++)
        signal->points[i].link = link;
}

/* Such as "10 20". */
static const char *steps_of(Signal *signal)
{
    steps_find(signal);
    g_autoptr(GString) text = g_string_new(nullptr);
    for (size_t i = 0; i < signal->count; i++) {
        if (signal->points[i].starts_level)
            g_string_append_printf(text, "%s%zu", text->len > 0 ? " " : "", i);
    }
    return g_intern_string(text->str);
}

static int trials_with_steps(Shape shape, const char *expected)
{
    int count = 0;
    for (guint32 seed = 0; seed < TRIALS; seed++) {
        g_auto(Signal) signal = signal_with(shape, seed);
        count += g_str_equal(steps_of(&signal), expected);
    }
    return count;
}

TEST(noise_alone_has_no_step_and_no_growth)
{
    assert_in_range(trials_with_steps((Shape){.noise = 0.05}, ""), TRIALS - 1, TRIALS);
    for (guint32 seed = 0; seed < 10; seed++) {
        g_auto(Signal) signal = signal_with((Shape){1000, .noise = 0.05}, seed);
        assert_string_equal(steps_of(&signal), "");
        assert_false(growth_find(&signal, &(size_t){}));
    }
}

TEST(runs_that_are_in_doubt_make_no_step_and_no_growth)
{
    Shape spell = {.noise = 0.01, .step_at = 4, .step = -0.12};
    g_auto(Signal) trusted = signal_with(spell, 1), doubted = signal_with(spell, 1);
    for (size_t i = 0; i < spell.step_at; i++)
        doubted.points[i].doubt = 0.1;
    assert_string_equal(steps_of(&trusted), "4");
    assert_string_equal(steps_of(&doubted), "");
    assert_false(growth_find(&doubted, &(size_t){}));
}

TEST(a_tenth_is_found_at_its_run_from_the_values_alone)
{
    assert_in_range(trials_with_steps((Shape){.noise = 0.02, .step_at = 12, .step = 0.1}, "12"), 90,
                    TRIALS);
    assert_in_range(trials_with_steps((Shape){.noise = 0.02, .step_at = 20, .step = -0.1}, "20"),
                    90, TRIALS);
}

TEST(a_link_places_a_step_that_the_noise_hides_even_at_the_last_run)
{
    for (size_t at = 1; at < RUNS; at++) {
        g_auto(Signal) signal = signal_with((Shape){.noise = 0.15, .step_at = at, .step = 0.1}, at);
        link_all(&signal, (Estimate){0, 0.005});
        signal.points[at].link = (Estimate){0.1, 0.015};
        signal.points[at].has_evidence = true;
        g_autofree char *expected = g_strdup_printf("%zu", at);
        assert_string_equal(steps_of(&signal), expected);
        assert_within(step_estimate(&signal, at).size, 0.1, 0.03);
    }
}

static const char *steps_with_hint(double step, double hint)
{
    g_auto(Signal) signal = signal_with((Shape){.step_at = 25, .step = step}, 1);
    signal.noise = 0.05;
    signal.points[25].has_evidence = hint != 0;
    signal.points[25].hint = hint;
    return steps_of(&signal);
}

TEST(a_hint_makes_a_step_unless_the_values_speak_against_it)
{
    assert_string_equal(steps_with_hint(0.06, 0), "");
    assert_string_equal(steps_with_hint(0.06, 0.04), "25");
    assert_string_equal(steps_with_hint(0.04, 0.09), "25");
    assert_string_equal(steps_with_hint(0.06, -0.04), "");
    assert_string_equal(steps_with_hint(0, 0.04), "");
    assert_string_equal(steps_with_hint(0, 0.5), "");
}

TEST(links_refute_a_doubtful_step_but_not_a_plain_one)
{
    g_auto(Signal) doubtful = signal_with((Shape){.noise = 0.04, .step_at = 15, .step = 0.1}, 1);
    link_all(&doubtful, (Estimate){0, 0.002});
    assert_string_equal(steps_of(&doubtful), "");
    g_auto(Signal) plain = signal_with((Shape){.noise = 0.02, .step_at = 15, .step = 0.4}, 1);
    link_all(&plain, (Estimate){0, 0.002});
    assert_string_equal(steps_of(&plain), "15");
    assert_within(step_estimate(&plain, 15).size, 0.4, 0.03);
}

TEST(one_or_two_odd_runs_are_no_step_wherever_they_are)
{
    for (size_t length = 1; length <= 2; length++) {
        for (size_t at = 0; at + length <= RUNS; at++) {
            double values[RUNS] = {};
            values[at] = values[at + length - 1] = 1;
            g_auto(Signal) signal = signal_new(values, RUNS, SMALLEST);
            assert_string_equal(steps_of(&signal), "");
        }
    }
}

TEST(a_regression_and_its_repair_are_two_steps)
{
    double values[RUNS] = {};
    for (size_t i = 10; i < 14; i++)
        values[i] = 0.3;
    g_auto(Signal) signal = signal_new(values, RUNS, SMALLEST);
    assert_string_equal(steps_of(&signal), "10 14");
    assert_near(step_estimate(&signal, 14).size, -0.3);
}

TEST(steady_growth_is_no_step)
{
    assert_in_range(trials_with_steps((Shape){.noise = 0.02, .slope = 0.01}, ""), 95, TRIALS);
    g_auto(Signal) signal = signal_with((Shape){.noise = 0.02, .slope = 0.01}, 1);
    size_t start = RUNS;
    assert_true(growth_find(&signal, &start));
    assert_int_equal(start, 0);
    assert_within(growth_estimate(&signal, 0).size, 0.29, 0.03);
}

TEST(growth_and_a_step_are_told_apart)
{
    g_auto(Signal) signal =
        signal_with((Shape){.noise = 0.01, .step_at = 18, .step = 0.2, .slope = 0.01}, 1);
    assert_string_equal(steps_of(&signal), "18");
    assert_within(step_estimate(&signal, 18).size, 0.2, 0.03);
    assert_within(growth_estimate(&signal, 0).size, 0.29, 0.04);
}

TEST(growth_that_began_late_is_dated)
{
    g_auto(Signal) signal =
        signal_with((Shape){400, .noise = 0.03, .slope = 0.003, .slope_from = 300}, 1);
    size_t start = 0;
    assert_string_equal(steps_of(&signal), "");
    assert_true(growth_find(&signal, &start));
    assert_int_equal(start, 300);
}

TEST(links_show_growth_that_the_noise_hides_and_refute_drift)
{
    g_auto(Signal) hidden = signal_with((Shape){.noise = 0.2, .slope = 0.005}, 1);
    assert_false(growth_find(&hidden, &(size_t){}));
    link_all(&hidden, (Estimate){0.005, 0.003});
    assert_true(growth_find(&hidden, &(size_t){}));
    g_auto(Signal) drift = signal_with((Shape){.noise = 0.02, .slope = 0.004}, 1);
    assert_true(growth_find(&drift, &(size_t){}));
    link_all(&drift, (Estimate){0, 0.002});
    assert_false(growth_find(&drift, &(size_t){}));
}

TEST(smoothing_follows_the_links_and_else_the_values)
{
    g_auto(Signal) signal = signal_with((Shape){.noise = 0.1}, 1);
    g_autofree double *unlinked = signal_smooth(&signal);
    assert_near(unlinked[7], signal.points[7].value);
    link_all(&signal, (Estimate){0, 0.002});
    g_autofree double *linked = signal_smooth(&signal);
    assert_within(linked[0], linked[RUNS - 1], 0.005);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_alone_has_no_step_and_no_growth),
        cmocka_unit_test(runs_that_are_in_doubt_make_no_step_and_no_growth),
        cmocka_unit_test(a_tenth_is_found_at_its_run_from_the_values_alone),
        cmocka_unit_test(a_link_places_a_step_that_the_noise_hides_even_at_the_last_run),
        cmocka_unit_test(a_hint_makes_a_step_unless_the_values_speak_against_it),
        cmocka_unit_test(links_refute_a_doubtful_step_but_not_a_plain_one),
        cmocka_unit_test(one_or_two_odd_runs_are_no_step_wherever_they_are),
        cmocka_unit_test(a_regression_and_its_repair_are_two_steps),
        cmocka_unit_test(steady_growth_is_no_step),
        cmocka_unit_test(growth_and_a_step_are_told_apart),
        cmocka_unit_test(growth_that_began_late_is_dated),
        cmocka_unit_test(links_show_growth_that_the_noise_hides_and_refute_drift),
        cmocka_unit_test(smoothing_follows_the_links_and_else_the_values),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
