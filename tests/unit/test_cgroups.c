/* Finding cgroups and their limits, on folders that imitate each layout. */
#include <glib.h>
#include <unistd.h>

#include "collectors/cgroups.h"
#include "collectors/limits.h"
#include "recording/model/usage.h"
#include "tests/unit/unit.h"
#include "wrapper/requested_limits.h"

constexpr int64_t MIB = INT64_C(1) << 20;

static char *top;
static Cgroup cgroups[HIERARCHY_COUNT];
static Limits limits;

static int enter(void **)
{
    top = g_dir_make_tmp("buildstat-cgroups-XXXXXX", nullptr);
    return top == nullptr;
}

static int leave(void **)
{
    char *command[] = {"rm", "-r", top, nullptr};
    g_spawn_sync(nullptr, command, nullptr, G_SPAWN_SEARCH_PATH, nullptr, nullptr, nullptr, nullptr,
                 nullptr, nullptr);
    g_free(top);
    return 0;
}

static void put(const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(top, name, nullptr);
    g_autofree char *directory = g_path_get_dirname(path);
    g_mkdir_with_parents(directory, 0700);
    assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, nullptr));
}

/* In `mounts`, "@" stands for the test's folder. */
static void find(const char *membership, const char *mounts)
{
    g_autoptr(GString) text = g_string_new(mounts);
    g_string_replace(text, "@", top, 0);
    cgroups_parse(membership, text->str, cgroups);
    limits = limits_read(0, cgroups);
}

static const char *below_top(const char *path)
{
    return path != nullptr ? path + strlen(top) : "(none)";
}

TEST(hybrid_layout_has_a_directory_in_each_hierarchy)
{
    put("unified/cgroup.procs", "");
    put("cpu,cpuacct/a/cgroup.procs", "");
    put("cpuset/a/cgroup.procs", "");
    put("my memory/b:c/cgroup.procs", "");
    find("4:cpuset:/a\n3:memory:/b:c\n2:cpu,cpuacct:/a\n0::/\n",
         "1 0 0:1 / @/cpuset rw - cgroup cgroup rw,cpuset\n"
         "2 0 0:2 / @/cpu,cpuacct rw shared:7 - cgroup cgroup rw,cpu,cpuacct\n"
         "3 0 0:3 / @/my\\040memory rw - cgroup cgroup rw,memory\n"
         "4 0 0:4 / @/unified rw - cgroup2 cgroup2 rw,nsdelegate\n");
    assert_string_equal(below_top(cgroups[HIERARCHY_UNIFIED].directory), "/unified");
    assert_string_equal(below_top(cgroups[HIERARCHY_CPU].directory), "/cpu,cpuacct/a");
    assert_string_equal(below_top(cgroups[HIERARCHY_CPUACCT].directory), "/cpu,cpuacct/a");
    assert_string_equal(below_top(cgroups[HIERARCHY_MEMORY].directory), "/my memory/b:c");
}

TEST(root_of_a_mount_is_taken_off_the_path)
{
    put("job/cgroup.procs", "");
    put("box/1/job/cgroup.procs", "");
    find("0::/box/1/job\n", "1 0 0:1 /box/1 @ ro - cgroup2 cgroup2 rw\n");
    assert_string_equal(below_top(cgroups[HIERARCHY_UNIFIED].directory), "/job");
}

TEST(mount_of_another_subtree_is_not_ours)
{
    put("2/cgroup.procs", "");
    put("cgroup.procs", "");
    find("0::/box/12\n", "1 0 0:1 /box/1 @ ro - cgroup2 cgroup2 rw\n");
    assert_null(cgroups[HIERARCHY_UNIFIED].directory);
    assert_null(cgroups[HIERARCHY_UNIFIED].mount);
}

TEST(cgroup_outside_the_namespace_is_unknown)
{
    put("cgroup.procs", "");
    put("inner/cgroup.procs", "");
    find("0::/..\n", "1 0 0:1 / @/inner rw - cgroup2 cgroup2 rw\n");
    assert_null(cgroups[HIERARCHY_UNIFIED].directory);
}

TEST(namespace_is_found_beneath_a_mount_from_outside_it)
{
    g_autofree char *members = g_strdup_printf("7\n%d\n", getpid());
    put("a/other/cgroup.procs", "8\n");
    put("b/ours/cgroup.procs", members);
    put("b/cpu.max", "50000 100000\n");
    find("0::/\n", "1 0 0:1 /../.. @ ro - cgroup2 cgroup2 rw\n");
    assert_string_equal(below_top(cgroups[HIERARCHY_UNIFIED].directory), "/b/ours");
    assert_int_equal(limits.quota_millicpus, 500);
}

TEST(tightest_limit_of_any_level_binds)
{
    put("a/b/cgroup.procs", "");
    put("a/b/cpu.max", "75000 50000\n");
    put("a/cpu.max", "400000 100000\n");
    put("a/b/memory.max", "max\n");
    put("a/memory.high", "104857600\n");
    put("memory.max", "209715200\n");
    find("0::/a/b\n", "1 0 0:1 / @ rw - cgroup2 cgroup2 rw\n");
    assert_int_equal(limits.quota_millicpus, 1500);
    assert_string_equal(below_top(limits.quota_directory), "/a/b");
    assert_int_equal(limits.memory_bytes, 100 * MIB);
    assert_string_equal(below_top(limits.memory_directory), "/a");
}

TEST(v1_spellings_of_no_limit_are_unknown)
{
    put("cgroup.procs", "");
    put("cpu.cfs_quota_us", "-1\n");
    put("cpu.cfs_period_us", "100000\n");
    put("memory.limit_in_bytes", "9223372036854771712\n");
    find("1:cpu,memory:/\n", "1 0 0:1 / @ rw - cgroup cgroup rw,cpu,memory\n");
    assert_non_null(cgroups[HIERARCHY_MEMORY].directory);
    assert_true(limits.quota_millicpus == UNKNOWN && limits.memory_bytes == UNKNOWN);
}

TEST(v1_limit_above_the_mount_still_binds)
{
    put("cgroup.procs", "");
    put("memory.stat", "cache 0\nhierarchical_memory_limit 209715200\n");
    find("1:memory:/pod/box\n", "1 0 0:1 /pod/box @ ro - cgroup cgroup rw,memory\n");
    assert_int_equal(limits.memory_bytes, 200 * MIB);
}

TEST(requested_cpus_are_taken_from_those_allowed)
{
    cpu_set_t allowed = {};
    for (int cpu = 3; cpu < 200; cpu += 40)
        CPU_SET(cpu, &allowed);
    cpu_set_t chosen = requested_affinity(&(RequestedLimits){.cpus = 1.5}, &allowed);
    assert_int_equal(CPU_COUNT(&chosen), 2);
    assert_true(CPU_ISSET(3, &chosen) && CPU_ISSET(43, &chosen));
}

TEST(request_cannot_loosen_a_limit)
{
    Limits allowed = {.quota_millicpus = 500, .memory_bytes = 200 * MIB};
    CPU_SET(0, &allowed.affinity);
    assert_true(requested_limits_check(&(RequestedLimits){0.5, 200 * MIB}, &allowed, nullptr));
    assert_false(requested_limits_check(&(RequestedLimits){0.6, 0}, &allowed, nullptr));
    assert_false(requested_limits_check(&(RequestedLimits){0, 201 * MIB}, &allowed, nullptr));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(hybrid_layout_has_a_directory_in_each_hierarchy, enter,
                                        leave),
        cmocka_unit_test_setup_teardown(root_of_a_mount_is_taken_off_the_path, enter, leave),
        cmocka_unit_test_setup_teardown(mount_of_another_subtree_is_not_ours, enter, leave),
        cmocka_unit_test_setup_teardown(cgroup_outside_the_namespace_is_unknown, enter, leave),
        cmocka_unit_test_setup_teardown(namespace_is_found_beneath_a_mount_from_outside_it, enter,
                                        leave),
        cmocka_unit_test_setup_teardown(tightest_limit_of_any_level_binds, enter, leave),
        cmocka_unit_test_setup_teardown(v1_spellings_of_no_limit_are_unknown, enter, leave),
        cmocka_unit_test_setup_teardown(v1_limit_above_the_mount_still_binds, enter, leave),
        cmocka_unit_test(requested_cpus_are_taken_from_those_allowed),
        cmocka_unit_test(request_cannot_loosen_a_limit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
