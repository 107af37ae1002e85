/* Writes that were deleted before writeback come off the processes that made them. */
#include "recording/join.h"
#include "tests/unit/profiled.h"
#include "tests/unit/unit.h"

static int64_t run(Recording *r, int64_t parent, double start_s, double end_s, const char *command,
                   int64_t written_mib, int64_t cancelled_mib)
{
    int64_t process = sketch_run(r, parent, start_s, end_s, ".", command);
    r->processes[process].usage.write_bytes = written_mib * MIB;
    r->processes[process].usage.cancelled_write_bytes = cancelled_mib * MIB;
    r->run.reaped_write_bytes = MAX(r->run.reaped_write_bytes, 0) + written_mib * MIB;
    return process;
}

static int64_t written_mib(const Profile *profile, int64_t process)
{
    return invocation_of(profile, process)->usage.write_bytes / MIB;
}

TEST(a_compilers_temporary_files_are_its_own)
{
    g_autoptr(Recording) r = sketch_new("make", 10, 2);
    int64_t other = run(r, 0, 0, 4.5, "cp a b", 12, 0);
    int64_t gcc = run(r, 0, 0, 5, "gcc a.c b.c", 0, 12);
    run(r, gcc, 0, 2, "cc1 a.c", 7, 0);
    run(r, gcc, 2, 4, "cc1 b.c", 5, 0);
    run(r, gcc, 4, 5, "ld a.o b.o", 3, 0);
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(written_mib(profile, gcc), 3);
    assert_int_equal(written_mib(profile, other), 12);
    assert_int_equal(profile->total.write_bytes, 15 * MIB);
    assert_int_equal(r->cancelled_write_bytes, 12 * MIB);
}

TEST(a_deleted_file_comes_off_the_writer_of_its_size)
{
    g_autoptr(Recording) r = sketch_new("sh build.sh", 10, 2);
    int64_t temporary = run(r, 0, 0, 1, "dd of=temporary", 50, 0);
    int64_t large = run(r, 0, 1, 2, "dd of=large", 100, 0);
    int64_t small = run(r, 0, 2, 3, "dd of=small", 10, 0);
    int64_t rm = run(r, 0, 3, 4, "rm temporary", 0, 50);
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(written_mib(profile, temporary), 0);
    assert_int_equal(written_mib(profile, large), 100);
    assert_int_equal(written_mib(profile, small), 10);
    assert_int_equal(invocation_of(profile, rm)->usage.write_bytes, 0);
}

TEST(a_large_file_is_found_long_after_it_was_written)
{
    g_autoptr(Recording) r = sketch_new("make", 200, 2);
    int64_t dd = run(r, 0, 0, 1, "dd of=image", 1000, 0);
    for (int i = 1; i <= 100; i++)
        run(r, 0, i, i + 1, "gcc -c a.c", 1, 0);
    run(r, 0, 150, 151, "rm image", 0, 1000);
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(written_mib(profile, dd), 0);
    assert_int_equal(profile->total.write_bytes, 100 * MIB);
}

TEST(an_earlier_deletion_cancels_no_later_write)
{
    g_autoptr(Recording) r = sketch_new("sh -c 'rm old; exec dd of=new'", 10, 2);
    run(r, 0, 0, 1, "rm old", 0, 100);
    sketch_exec(r, 0, 1.1, NULL, "dd of=new");
    r->processes[0].usage.write_bytes = 100 * MIB;
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(profile->total.write_bytes, 100 * MIB);
}

TEST(what_is_still_dirty_at_the_end_was_not_cancelled)
{
    g_autoptr(Recording) r = sketch_new("sh build.sh", 10, 2);
    run(r, 0, 0, 1, "dd of=new", 100, 0);
    run(r, 0, 1, 2, "rm old", 0, 80);
    sketch_sample(r, 10)->dirty_bytes = 100 * MIB;
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(profile->total.write_bytes, 100 * MIB);
}

TEST(what_the_capture_missed_is_cancelled_too)
{
    g_autoptr(Recording) r = sketch_new("sh build.sh", 10, 2);
    run(r, 0, 0, 1, "dd of=temporary", 90, 0);
    r->run.reaped_write_bytes = 100 * MIB;
    sketch_sample(r, 10)->cancelled_write_bytes = 100 * MIB;
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(profile->total.write_bytes, 0);
}

TEST(the_samples_never_show_a_cancelled_write)
{
    g_autoptr(Recording) r = sketch_new("sh build.sh", 5, 2);
    run(r, 0, 0, 1, "dd of=kept", 10, 0);
    run(r, 0, 1, 2.9, "dd of=temporary", 100, 0);
    run(r, 0, 3, 4, "rm temporary", 0, 100);
    run(r, 0, 4, 5, "dd of=last", 5, 0);
    const int64_t counted_mib[] = {10, 60, 110, 110, 115}, right_mib[] = {10, 10, 10, 10, 15};
    for (int i = 0; i < 5; i++)
        sketch_sample(r, i + 1)->write_bytes = counted_mib[i] * MIB;
    sketch_finish(r);
    for (int i = 0; i < 5; i++)
        assert_int_equal(r->samples[i].write_bytes, right_mib[i] * MIB);
}

static Recording *random_build(GRand *random, int64_t *written_bytes)
{
    Recording *r = sketch_new("make", 100, 2);
    for (int i = 0; i < 100; i++) {
        int start_s = g_rand_int_range(random, 0, 90);
        run(r, g_rand_int_range(random, 0, i + 1), start_s,
            start_s + g_rand_int_range(random, 0, 10), "tool", g_rand_int_range(random, 0, 20),
            g_rand_boolean(random) ? g_rand_int_range(random, 0, 40) : 0);
        sketch_sample(r, i + 1)->write_bytes = r->run.reaped_write_bytes;
    }
    *written_bytes = r->run.reaped_write_bytes;
    return r;
}

TEST(the_books_balance_whoever_deletes_what)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 100; round++) {
        int64_t written_bytes;
        g_autoptr(Recording) r = random_build(random, &written_bytes);
        g_autoptr(Profile) profile = profile_of(r);
        assert_true(r->cancelled_write_bytes > 0);
        assert_int_equal(profile->total.write_bytes + r->cancelled_write_bytes, written_bytes);
        for (size_t i = 0; i < r->process_count; i++)
            assert_true(r->processes[i].usage.write_bytes >= 0);
        for (size_t i = 1; i < r->sample_count; i++)
            assert_true(r->samples[i].write_bytes >= r->samples[i - 1].write_bytes);
        assert_int_equal(r->samples[r->sample_count - 1].write_bytes, profile->total.write_bytes);

        g_autoptr(Recording) twice = recording_join((Recording *[]){r, r}, 2, NULL);
        assert_int_equal(twice->run.reaped_write_bytes, 2 * profile->total.write_bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_compilers_temporary_files_are_its_own),
        cmocka_unit_test(a_deleted_file_comes_off_the_writer_of_its_size),
        cmocka_unit_test(a_large_file_is_found_long_after_it_was_written),
        cmocka_unit_test(an_earlier_deletion_cancels_no_later_write),
        cmocka_unit_test(what_is_still_dirty_at_the_end_was_not_cancelled),
        cmocka_unit_test(what_the_capture_missed_is_cancelled_too),
        cmocka_unit_test(the_samples_never_show_a_cancelled_write),
        cmocka_unit_test(the_books_balance_whoever_deletes_what),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
