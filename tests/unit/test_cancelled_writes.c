/* Writes that were deleted before writeback come off the processes that made them. */
#include "recording/read/join.h"
#include "tests/unit/profiled.h"
#include "tests/unit/unit.h"

static Recording *build_after(int64_t dirty_mib, const char *command, double wall_s)
{
    Recording *r = sketch_new(command, wall_s, 2);
    r->host.dirty_bytes = dirty_mib * MIB;
    r->host.page_bytes = 4096;
    return r;
}

static Sample *end_with(Recording *r, int64_t written_back_mib, int64_t dirty_mib)
{
    Sample *last = sketch_sample(r, 10);
    last->written_back_pages = written_back_mib * MIB / r->host.page_bytes;
    last->shared_dirty_bytes = dirty_mib * MIB;
    return last;
}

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
    g_autoptr(Recording) r = build_after(0, "make", 10);
    int64_t other = run(r, 0, 0, 4.5, "cp a b", 12, 0);
    int64_t gcc = run(r, 0, 0, 5, "gcc a.c b.c", 0, 12);
    run(r, gcc, 0, 2, "cc1 a.c", 7, 0);
    run(r, gcc, 2, 4, "cc1 b.c", 5, 0);
    run(r, gcc, 4, 5, "ld a.o b.o", 3, 0);
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(written_mib(profile, gcc), 3);
    assert_int_equal(written_mib(profile, other), 12);
    assert_int_equal(profile->stages->total.write_bytes, 15 * MIB);
    assert_int_equal(r->cancelled_write_bytes, 12 * MIB);
}

TEST(a_deleted_file_comes_off_the_writer_of_its_size)
{
    g_autoptr(Recording) r = build_after(0, "sh build.sh", 10);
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
    g_autoptr(Recording) r = build_after(0, "make", 200);
    int64_t dd = run(r, 0, 0, 1, "dd of=image", 1000, 0);
    for (int i = 1; i <= 100; i++)
        run(r, 0, i, i + 1, "gcc -c a.c", 1, 0);
    run(r, 0, 150, 151, "rm image", 0, 1000);
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(written_mib(profile, dd), 0);
    assert_int_equal(profile->stages->total.write_bytes, 100 * MIB);
}

TEST(an_earlier_deletion_cancels_no_later_write)
{
    g_autoptr(Recording) r = build_after(0, "sh -c 'rm old; exec dd of=new'", 10);
    run(r, 0, 0, 1, "rm old", 0, 100);
    sketch_exec(r, 0, 1.1, nullptr, "dd of=new");
    r->processes[0].usage.write_bytes = 100 * MIB;
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(profile->stages->total.write_bytes, 100 * MIB);
}

TEST(what_is_still_dirty_at_the_end_was_not_cancelled)
{
    g_autoptr(Recording) r = build_after(0, "sh build.sh", 10);
    run(r, 0, 0, 1, "dd of=new", 100, 0);
    run(r, 0, 1, 2, "rm old", 0, 80);
    sketch_sample(r, 10)->dirty_bytes = 100 * MIB;
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(profile->stages->total.write_bytes, 100 * MIB);
}

TEST(a_rebuild_that_replaces_fresh_files_wrote_them)
{
    g_autoptr(Recording) r = build_after(80, "make -B", 10);
    run(r, 0, 0, 1, "dd of=a", 40, 40);
    run(r, 0, 1, 2, "dd of=b", 40, 40);
    end_with(r, 0, 80);
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(profile->stages->total.write_bytes, 80 * MIB);
    assert_int_equal(r->cancelled_write_bytes, 0);
}

TEST(a_rebuild_loses_only_its_temporary_files)
{
    g_autoptr(Recording) r = build_after(20, "make -B", 10);
    int64_t gcc[2];
    for (int i = 0; i < 2; i++) {
        gcc[i] = run(r, 0, 3 * i, 3 * i + 3, "gcc -c a.c", 0, 30);
        run(r, gcc[i], 3 * i, 3 * i + 1, "cc1 a.c", 30, 0);
        run(r, gcc[i], 3 * i + 1, 3 * i + 2, "as a.s", 10, 10);
    }
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(written_mib(profile, gcc[0]), 10);
    assert_int_equal(written_mib(profile, gcc[1]), 10);
}

TEST(only_what_cannot_have_survived_is_taken_off)
{
    const struct {
        int64_t dirty_before, written_back, direct, dirty_after, right;
    } cases[] = {
        {500, 0, 0, 0, 0},       /* the older data is another cgroup's */
        {0, 500, 500, 500, 0},   /* a neighbour writes meanwhile */
        {500, 100, 0, 0, 100},   /* to a network file system */
        {500, 0, 100, 0, 100},   /* past the page cache */
        {500, 30, 30, 70, 100},  /* part is still to be written */
        {500, 0, 0, 500, 100},   /* there is no telling */
        {40, 500, 500, 500, 40}, /* nor of this part */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Recording) r = build_after(cases[i].dirty_before, "sh build.sh", 10);
        run(r, 0, 0, 1, "dd of=a", 100, 0);
        run(r, 0, 1, 2, "rm b", 0, 100);
        end_with(r, cases[i].written_back, cases[i].dirty_after)->disk_write_bytes =
            cases[i].direct * MIB;
        g_autoptr(Profile) profile = profile_of(r);
        assert_int_equal(profile->stages->total.write_bytes, cases[i].right * MIB);
    }
}

TEST(without_counts_of_dirty_pages_the_kernels_count_stands)
{
    g_autoptr(Recording) r = sketch_new("make", 10, 2);
    run(r, 0, 0, 1, "dd of=a", 100, 100);
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(profile->stages->total.write_bytes, 100 * MIB);
}

TEST(a_small_rebuild_is_not_lost_in_the_counters_error)
{
    g_autoptr(Recording) r = build_after(0, "make -B", 10);
    int64_t as = run(r, 0, 0, 1, "as a.s", 0, 0);
    Usage *usage = &r->processes[as].usage;
    r->run.reaped_write_bytes = usage->write_bytes = usage->cancelled_write_bytes = 8192;
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(profile->stages->total.write_bytes, 8192);
}

TEST(what_the_capture_missed_is_cancelled_too)
{
    g_autoptr(Recording) r = build_after(0, "sh build.sh", 10);
    run(r, 0, 0, 1, "dd of=temporary", 90, 0);
    r->run.reaped_write_bytes = 100 * MIB;
    sketch_sample(r, 10)->cancelled_write_bytes = 100 * MIB;
    g_autoptr(Profile) profile = profile_of(r);
    assert_int_equal(profile->stages->total.write_bytes, 0);
}

TEST(the_samples_never_show_a_cancelled_write)
{
    g_autoptr(Recording) r = build_after(0, "sh build.sh", 5);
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
    Recording *r = build_after(0, "make", 100);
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
        g_autoptr(GRand) same = g_rand_copy(random);
        Recording *r = random_build(random, &written_bytes);
        Recording *again = random_build(same, &written_bytes);
        sketch_finish(again);
        g_autoptr(Profile) profile = profile_of(r);
        assert_true(r->cancelled_write_bytes > 0);
        assert_int_equal(profile->stages->total.write_bytes + r->cancelled_write_bytes,
                         written_bytes);
        for (size_t i = 0; i < r->process_count; i++)
            assert_true(r->processes[i].usage.write_bytes >= 0);
        for (size_t i = 1; i < r->sample_count; i++)
            assert_true(r->samples[i].write_bytes >= r->samples[i - 1].write_bytes);
        assert_int_equal(r->samples[r->sample_count - 1].write_bytes,
                         profile->stages->total.write_bytes);

        g_autoptr(Recording) twice = recording_join((Recording *[]){r, again}, 2, nullptr);
        assert_int_equal(twice->run.reaped_write_bytes, 2 * profile->stages->total.write_bytes);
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
        cmocka_unit_test(a_rebuild_that_replaces_fresh_files_wrote_them),
        cmocka_unit_test(a_rebuild_loses_only_its_temporary_files),
        cmocka_unit_test(only_what_cannot_have_survived_is_taken_off),
        cmocka_unit_test(without_counts_of_dirty_pages_the_kernels_count_stands),
        cmocka_unit_test(a_small_rebuild_is_not_lost_in_the_counters_error),
        cmocka_unit_test(what_the_capture_missed_is_cancelled_too),
        cmocka_unit_test(the_samples_never_show_a_cancelled_write),
        cmocka_unit_test(the_books_balance_whoever_deletes_what),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
