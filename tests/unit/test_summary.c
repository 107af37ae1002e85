/* What the summary leads with, and that it fits a screen however much there is to say. */
#include <string.h>

#include "report/format/largest_gain.h"
#include "report/format/summary.h"
#include "report/format/units.h"
#include "tests/unit/builds.h"
#include "tests/unit/conditions.h"
#include "tests/unit/unit.h"

static void assert_lead(SketchedBuild *build, const char *expected)
{
    build_analyse(build);
    g_autofree char *lead = describe_largest_gain(analysis_of(build->profile), true);
    assert_string_equal(lead ?: "", expected);
}

TEST(the_lead_is_the_largest_gain_of_any_kind)
{
    g_auto(SketchedBuild) full = build_flat(100, 2, 2);
    assert_lead(&full, "Largest gain: 48% from twice the cores, at -j4.  More: buildstat predict");
    g_auto(SketchedBuild) serial = build_flat(100, 1, 4);
    assert_lead(&serial, "Largest gain: 74% from make -j4.  More: buildstat predict");
    g_auto(SketchedBuild) asleep = {.recording = sketch_new("sh build.sh", 10, 2)};
    build_idler(&asleep, 0, 0, 8, "sleep 8");
    build_job(&asleep, 0, 8, 10, "gcc -c a.c");
    assert_lead(&asleep,
                "Largest gain: up to 80% from shorter waits.  More: buildstat report --all");
    g_auto(SketchedBuild) failed = build_flat(100, 2, 2);
    failed.recording->run.wait_status = 2 << 8;
    assert_lead(&failed, "");
}

/* A cache, two cures, other findings, neighbours, a pause and blind spots. */
static SketchedBuild troubled_build(void)
{
    SketchedBuild build = {.recording =
                               sketch_new("make -j2 -C a/long/path CFLAGS=-O2 all check", 40, 2)};
    build_job(&build, build_idler(&build, 0, 0, 8, "sh ./configure"), 0, 8, "gcc conftest.c");
    for (int i = 0; i < 12; i++)
        build_job(&build, 0, 8 + floor(i / 2.0), 9 + floor(i / 2.0), "ccache gcc -c part%d/a.c", i);
    build_job(&build, 0, 14, 24, "gcc -c a_source_with_a_rather_long_name.c -o long.o");
    build_job(&build, 0, 24, 34, "ld long.o -o a_program_with_a_long_name");
    build_idler(&build, 0, 34, 40, "sleep 6");
    conditions_until(build.recording, 34, (Conditions){.used = 1.1});
    conditions_until(build.recording, 40, (Conditions){});
    for (int i = 0; i < 5; i++)
        recording_append(
            build.recording, TABLE_BLIND_SPOT,
            &(BlindSpot){g_intern_string(show("%d: something that was not seen", i).text)});
    build.recording->run.lost_events = 3;
    build.recording->paused_ns = sketch_ns(60);
    return build;
}

TEST(the_summary_fits_any_screen_and_uses_a_tall_one)
{
    g_auto(SketchedBuild) build = troubled_build();
    build_analyse(&build);
    Causes *causes = &analysis_of(build.profile)->causes;
    causes_clear(causes);
    causes->items = g_array_new(false, false, sizeof(RootCause));
    causes->total = (RootCause){.root.reason = REASON_UNKNOWN, .compiles = 13};
    causes->is_clean = false;
    g_array_append_val(causes->items, causes->total);
    Report report = {build.profile, .analysis = analysis_of(build.profile)};
    g_auto(Rows) rows = rows_query(build.profile, &report.selection, QUERY_SUMMARY);
    report.rows = &rows;
    for (int height = 23; height < 50; height++) {
        Terminal screen = {80, height, .unicode = true};
        report.screen = &screen;
        g_autoptr(Document) summary = summary_describe(&report);
        g_autofree char *text = document_as_text(summary, screen);
        assert_in_range(document_line_count(summary, screen), 18, height);
        assert_true(strstr(text, "Largest gain") != nullptr && strstr(text, "ccache: ") != nullptr);
        assert_non_null(strstr(text, "set this rebuild off"));
        assert_true(height < 40 || strstr(text, "Heaviest invocations") != nullptr);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lead_is_the_largest_gain_of_any_kind),
        cmocka_unit_test(the_summary_fits_any_screen_and_uses_a_tall_one),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
