/* cmocka, with the headers that it needs first, and assertions for figures and text. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* cmocka's macro would hide the project's function. Tests use fail_msg. */
#undef fail
#undef fail_msg
#define fail_msg(format, ...) (print_error(format "\n", ##__VA_ARGS__), _fail(__FILE__, __LINE__))

#define TEST(name) static void name(void **)

/* These accept NaN, which is how an unknown figure reads, and infinities. Use assert_within. */
#undef assert_float_equal
#undef assert_float_not_equal
#undef assert_double_equal
#undef assert_double_not_equal
#pragma GCC poison assert_float_equal assert_float_not_equal
#pragma GCC poison assert_double_equal assert_double_not_equal

/* The other assertions cast to an integer, which drops a fraction and is undefined for NaN. With
 * this, giving one a floating-point value does not compile. */
#undef cast_to_largest_integral_type
#define cast_to_largest_integral_type(value) \
    ((LargestIntegralType) _Generic((value), float: (void)0, double: (void)0, default: (value)))

static inline bool is_within(double value, double expected, double tolerance)
{
    return isfinite(value - expected) && isfinite(tolerance) && fabs(value - expected) <= tolerance;
}

static inline void check_within(double value, double expected, double tolerance, const char *file,
                                int line)
{
    if (is_within(value, expected, tolerance))
        return;
    print_error("%.9g is not within %g of %.9g\n", value, tolerance, expected);
    _fail(file, line);
}

static inline void check_near(double value, double expected, const char *file, int line)
{
    check_within(value, expected, 0.01 * fabs(expected), file, line);
}

#define assert_within(value, expected, tolerance) \
    check_within(value, expected, tolerance, __FILE__, __LINE__)
/* Within 1%. */
#define assert_near(value, expected) check_near(value, expected, __FILE__, __LINE__)

static inline void check_contains(const char *text, const char *phrase, const char *file, int line)
{
    if (strstr(text, phrase) != nullptr)
        return;
    print_error("no \"%s\" in: %s\n", phrase, text);
    _fail(file, line);
}

#define assert_contains(text, phrase) check_contains(text, phrase, __FILE__, __LINE__)
