#include <string.h>

#include "base/clock.h"
#include "cli/machine.h"
#include "cli/quantity.h"
#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

typedef bool WholeParser(const char *, int64_t *, GError **);
typedef bool RealParser(const char *, double *, GError **);

static int64_t whole(WholeParser *parse, const char *text)
{
    int64_t value = UNKNOWN;
    if (!parse(text, &value, nullptr))
        fail_msg("'%s' was refused", text);
    return value;
}

static double real(RealParser *parse, const char *text)
{
    double value = -1;
    if (!parse(text, &value, nullptr))
        fail_msg("'%s' was refused", text);
    return value;
}

#define assert_refused(parse, type, text, cause)             \
    do {                                                     \
        g_autoptr(GError) error = nullptr;                   \
        assert_false(parse(text, &(type){}, &error));        \
        if (strstr(error->message, cause) == nullptr)        \
            fail_msg("'%s' gave: %s", text, error->message); \
    } while (0)

TEST(a_size_is_the_same_however_it_is_spelt)
{
    const char *spellings[] = {"6G",    "6g",   "6 GB",  "6GiB",      "6Gi",       " 6 gb ",
                               "6144M", "6.0G", "6,0 G", "6\u00a0GB", "6442450944"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        assert_int_equal(whole(parse_size, spellings[i]), 6 * GIB);
    assert_int_equal(whole(parse_size, "0,125G"), 128 * MIB);
    assert_int_equal(whole(parse_size, "0"), 0);
}

TEST(a_doubtful_size_is_refused)
{
    assert_refused(parse_size, int64_t, "512", "needs a unit");
    assert_refused(parse_size, int64_t, "1,024M", "ambiguous");
    assert_refused(parse_size, int64_t, "-1G", "negative");
    assert_refused(parse_size, int64_t, "99999999T", "too large");
    const char *nonsense[] = {"", "G", "6X", "6G 512M", "1e3M", "0x10M", "1.2.3G", "6G!", "\xff"};
    for (size_t i = 0; i < G_N_ELEMENTS(nonsense); i++)
        assert_refused(parse_size, int64_t, nonsense[i], "cannot be read");
}

TEST(a_duration_is_the_same_however_it_is_spelt)
{
    const char *spellings[] = {"90m",   "1h30m",   "1h 30min", "1.5 hours",
                               "5400s", "1:30:00", "1H30M"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        assert_int_equal(whole(parse_duration, spellings[i]), 5400 * NS_PER_S);
    assert_int_equal(whole(parse_duration, "250ms"), 250 * NS_PER_MS);
}

TEST(a_doubtful_duration_is_refused)
{
    assert_refused(parse_duration, int64_t, "10", "needs a unit");
    assert_refused(parse_duration, int64_t, "1h30", "needs a unit");
    assert_refused(parse_duration, int64_t, "1:30", "ambiguous");
    assert_refused(parse_duration, int64_t, "30m1h", "cannot be read");
    assert_refused(parse_duration, int64_t, "1:75:00", "cannot be read");
}

TEST(cores_percentages_and_prices_are_read)
{
    assert_within(real(parse_cpus, "0.5"), 0.5, 1e-9);
    assert_within(real(parse_cpus, "500m"), 0.5, 1e-9);
    assert_within(real(parse_cpus, "4 cores"), 4, 1e-9);
    assert_refused(parse_cpus, double, "0", "zero");
    assert_within(real(parse_percentage, "+12,5 %"), 0.125, 1e-9);
    assert_refused(parse_percentage, double, "0.1", "needs a unit");
    assert_within(real(parse_price, "$0.34"), 0.34, 1e-9);
    assert_within(real(parse_price, "0,34 EUR"), 0.34, 1e-9);
    assert_refused(parse_price, double, "cheap", "cannot be read");
}

TEST(disks_are_read_as_people_write_them)
{
    Disk disk;
    assert_true(parse_disk("3000 IOPS, 1,5 GB/s", &disk, nullptr));
    assert_near(disk.iops, 3000);
    assert_near(disk.bytes_per_s, 1.5 * GIB);
    assert_true(parse_disk("2.5X", &disk, nullptr) && disk.speedup == 2.5 && disk.iops == 0);
    assert_true(parse_disk("NVMe", &disk, nullptr) && disk.iops > 0);
    const char *bad[] = {"", "x", "0x", "3000", "0iops", "0M/s", "1iops,2iops", "floppy", "1iops,"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(parse_disk(bad[i], &disk, nullptr));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_size_is_the_same_however_it_is_spelt),
        cmocka_unit_test(a_doubtful_size_is_refused),
        cmocka_unit_test(a_duration_is_the_same_however_it_is_spelt),
        cmocka_unit_test(a_doubtful_duration_is_refused),
        cmocka_unit_test(cores_percentages_and_prices_are_read),
        cmocka_unit_test(disks_are_read_as_people_write_them),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
