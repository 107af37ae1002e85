/* Why compiles missed their cache, and why hits ran at all. */
#include "report/analysis/rebuild/history.h"
#include "report/analysis/rebuild/miss_groups.h"
#include "report/analysis/rebuild/task_forming.h"
#include "report/format/miss_causes.h"
#include "tests/unit/profiled.h"
#include "tests/unit/unit.h"

/* Builds are a minute apart, and the one to explain is the last. */
constexpr int64_t LATEST_START_S = 600;

typedef struct {
    const char *flags;
    const char *compiler;
    const char *directory;
    int edits;           /* of x.h, each of which changed its size */
    int64_t edited_at_s; /* of the last */
    bool hits;           /* and so opens no header */
    bool has_no_cache;
} Variant;

static void sketch_read(Recording *r, int64_t process, const char *name, int size, int64_t at_s)
{
    g_autofree char *path = g_build_filename(r->run.directory, name, nullptr);
    sketch_files(r, process, ACCESS_READ, path);
    r->files[r->file_count - 1].size_bytes = size;
    r->files[r->file_count - 1].modified_unix_us = at_s * G_USEC_PER_SEC;
}

/* One compile of a.c, which includes x.h. `age` counts the builds since. */
static Recording *sketch_variant(Variant variant, int age)
{
    Recording *r = sketch_new("make", 10, 2);
    r->run.started_unix_s = LATEST_START_S - 60 * age;
    r->run.files = FILES_ALL;
    const char *top = r->run.directory = variant.directory ?: "/src";
    g_autofree char *typed = g_strdup_printf(
        "%sgcc %s -c a.c", variant.has_no_cache ? "" : "ccache ", variant.flags ?: "");
    g_autofree char *rewritten = g_strdup_printf(
        "%s -c -o a.o %s a.c", variant.compiler ?: "/usr/bin/gcc", variant.flags ?: "");
    int64_t client = sketch_process(r, (Sketch){0, 0, 10, 0.1, typed, .directory = top});
    sketch_read(r, client, "a.c", 1, 1);
    if (!variant.hits)
        sketch_read(r, sketch_process(r, (Sketch){client, 1, 10, 9, rewritten, .directory = top}),
                    "x.h", variant.edits, MAX(variant.edited_at_s, 1));
    sketch_finish(r);
    return r;
}

/* The baselines follow the build, the latest first. */
static void assert_explained(const char *expected, const Variant *variants, size_t count)
{
    g_autoptr(Recording) r = sketch_variant(variants[0], 0);
    g_autoptr(Invocations) invocations = invocations_build(r);
    g_autoptr(Tasks) tasks = tasks_new(invocations);
    g_autoptr(Misses) misses = misses_new(tasks);
    bool wants_more = true;
    for (int age = 1; wants_more && age < (int)count; age++) {
        g_autoptr(Recording) before = sketch_variant(variants[age], age);
        g_autoptr(Invocations) earlier = invocations_build(before);
        wants_more = misses_add_baseline(misses, earlier);
    }
    g_autoptr(GArray) groups = miss_groups_find(tasks, misses);
    g_autoptr(json_object) json = miss_causes_as_json(&(Causes){.tasks = tasks}, groups);
    assert_int_equal(json_object_array_length(json), 1);
    json_object *text = json_object_object_get(json_object_array_get_idx(json, 0), "text");
    assert_string_equal(json_object_get_string(text), expected);
}

#define assert_miss(expected, ...) \
    assert_explained(expected, (Variant[]){__VA_ARGS__}, G_N_ELEMENTS(((Variant[]){__VA_ARGS__})))

TEST(each_change_is_told_from_the_others)
{
    assert_miss("x.h changed", {.edits = 1}, {});
    assert_miss("The command changed (-O2 became -O3)", {.flags = "-O3"}, {.flags = "-O2"});
    assert_miss("The compiler changed (/opt/gcc)", {.compiler = "/opt/gcc"}, {});
    assert_miss("Only the directory changed, from /old", {}, {.directory = "/old"});
    assert_miss("Nothing changed, for gcc a.c", {}, {});
    assert_miss("No baseline stored gcc a.c in the cache", {}, {.has_no_cache = true});
    assert_miss("Unknown, for gcc a.c", {});
}

TEST(a_hit_that_opened_no_header_does_not_show_it_unchanged)
{
    assert_miss("Unknown, for gcc a.c", {}, {.hits = true});
    assert_miss("Nothing changed, for gcc a.c", {}, {.hits = true}, {});
    assert_miss("x.h changed", {.edits = 1, .edited_at_s = 590}, {.hits = true});
}

TEST(a_change_before_the_latest_hit_is_not_blamed)
{
    assert_miss("Unknown, for gcc a.c", {.edits = 1, .edited_at_s = 500}, {.hits = true}, {});
    assert_miss("Unknown, for gcc a.c", {}, {.hits = true}, {.flags = "-O2"});
}

TEST(a_crate_misses_for_the_change_in_one_that_it_imports)
{
    g_autoptr(Recording) now = sketch_new("cargo", 10, 2), before = sketch_new("cargo", 10, 2);
    for (int is_now = 0; is_now < 2; is_now++) {
        Recording *r = is_now ? now : before;
        static const char *const CRATES[] = {"rustc one.rs -o libone.rlib",
                                             "rustc two.rs --extern one=libone.rmeta"};
        int64_t server = sketch_run(r, 0, 0, 10, ".", "sccache");
        for (int i = 0; i < 2; i++) {
            g_autofree char *typed = g_strconcat("sccache ", CRATES[i], nullptr);
            sketch_run(r, 0, 1 + 4 * i, 4 + 4 * i, ".", typed);
            sketch_read(r, sketch_run(r, server, 2 + 4 * i, 3 + 4 * i, ".", CRATES[i]),
                        i == 0 ? "one.rs" : "two.rs", i == 0 && is_now, 1);
        }
        sketch_finish(r);
    }
    g_autoptr(Invocations) invocations = invocations_build(now),
                           earlier = invocations_build(before);
    g_autoptr(Tasks) tasks = tasks_new(invocations);
    g_autoptr(Misses) misses = misses_new(tasks);
    assert_false(misses_add_baseline(misses, earlier));
    g_autoptr(GArray) groups = miss_groups_find(tasks, misses);
    assert_int_equal(groups->len, 1);
    assert_string_equal(g_array_index(groups, MissGroup, 0).cause.path, "/src/one.rs");
    assert_int_equal(g_array_index(groups, MissGroup, 0).count, 2);
}

TEST(a_hit_ran_for_a_header_that_only_another_compile_opened)
{
    g_autoptr(Recording) now = sketch_variant((Variant){.hits = true}, 0);
    g_autoptr(Recording) before = sketch_variant((Variant){}, 1);
    sketch_read(now, 0, "x.h", 0, 590);
    g_autoptr(Invocations) invocations = invocations_build(now),
                           earlier = invocations_build(before);
    g_autoptr(Tasks) tasks = tasks_new(invocations);
    history_add(tasks, earlier);
    g_auto(Causes) causes = causes_find(tasks);
    assert_int_equal(cause_at(&causes, 0)->root.reason, REASON_CHANGED);
    assert_string_equal(cause_at(&causes, 0)->root.file->name, "x.h");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_change_is_told_from_the_others),
        cmocka_unit_test(a_hit_that_opened_no_header_does_not_show_it_unchanged),
        cmocka_unit_test(a_change_before_the_latest_hit_is_not_blamed),
        cmocka_unit_test(a_crate_misses_for_the_change_in_one_that_it_imports),
        cmocka_unit_test(a_hit_ran_for_a_header_that_only_another_compile_opened),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
