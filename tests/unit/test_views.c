/* Lanes, the order of rows, the metrics in each format, and the bounds on what they write. */
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "report/analysis/graph/readiness.h"
#include "report/analysis/query/rollup.h"
#include "report/format/formats.h"
#include "report/format/html/data.h"
#include "report/format/tracks.h"
#include "report/format/units.h"
#include "tests/unit/profiled.h"

enum { GITHUB_SUMMARY_BYTES = 1 << 20 };

TEST(each_invocation_takes_the_lowest_free_lane)
{
    enum { JOBS = 300 };
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autoptr(Recording) recording = sketch_new("make -j", 200, 4);
    for (int i = 0; i < JOBS; i++) {
        /* Whole seconds, so that many start just as another ends. */
        int start_s = i / 3;
        sketch_run(recording, 0, start_s, start_s + g_rand_int_range(random, 1, 20), "",
                   "cc -c a.c");
    }
    g_autoptr(Profile) profile = profile_of(recording);
    g_autofree int32_t *lanes = lanes_assign(profile);
    int64_t free_ns[JOBS] = {};
    assert_int_equal(profile->invocations->count, JOBS + 1);
    assert_int_equal(lanes[0], 0);
    for (size_t i = 1; i <= JOBS; i++) {
        int lowest = 0;
        while (free_ns[lowest] > profile->invocations->items[i].start_ns)
            lowest++;
        assert_int_equal(lanes[i], lowest);
        free_ns[lowest] = profile->invocations->items[i].end_ns;
    }
}

TEST(a_top_of_any_size_is_the_start_of_the_whole_order)
{
    enum { COUNT = 3000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autoptr(Recording) recording = sketch_new("make -j", COUNT + 100, 4);
    /* Whole seconds, so that many are equal. */
    for (int i = 0; i < COUNT; i++)
        sketch_run(recording, 0, i, i + g_rand_int_range(random, 1, 100), "", "cc -c a.c");
    g_autoptr(Profile) profile = profile_of(recording);
    g_auto(Rows) all = rows_query(profile, &(Selection){.sort = METRIC_WALL}, QUERY_INVOCATIONS);
    assert_int_equal(all.invocations->len, COUNT + 1);
    for (size_t i = 1; i < all.invocations->len; i++) {
        const Invocation *a = all.invocations->pdata[i - 1], *b = all.invocations->pdata[i];
        int64_t lead_ns = (a->end_ns - a->start_ns) - (b->end_ns - b->start_ns);
        assert_true(lead_ns > 0 || (lead_ns == 0 && a < b));
    }
    for (uint32_t limit = 1; limit < 2 * COUNT; limit *= 2) {
        Selection selection = {.sort = METRIC_WALL, .limit = limit};
        g_auto(Rows) top = rows_query(profile, &selection, QUERY_INVOCATIONS);
        assert_int_equal(top.invocations->len, MIN(limit, COUNT + 1));
        assert_memory_equal(top.invocations->pdata, all.invocations->pdata,
                            top.invocations->len * sizeof(void *));
    }
}

static char *report_in(const char *format_name, const Profile *profile)
{
    const Format *format = FORMATS;
    while (strcmp(format->name, format_name) != 0)
        format++;
    char *text = nullptr;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    g_auto(Rows) rows = rows_query(profile, &(Selection){}, format->query);
    format->write(&(Report){.profile = profile, .analysis = analysis_of(profile), .rows = &rows},
                  stream);
    fclose(stream);
    return text;
}

TEST(every_metric_reaches_the_exports)
{
    g_autoptr(Recording) recording = sketch_new("make", 1, 4);
    g_autoptr(Profile) profile = profile_of(recording);
    g_autofree char *json = report_in("json", profile), *csv = report_in("csv", profile);
    g_autofree char *openmetrics = report_in("openmetrics", profile);
    for (MetricId id = METRIC_WEIGHTED; id < METRIC_COUNT; id++) {
        g_autofree char *member = g_strdup_printf("\"%s\":", METRICS[id].key);
        g_autofree char *column = g_strdup_printf(",%s,", METRICS[id].key);
        assert_non_null(strstr(json, member));
        assert_non_null(strstr(csv, column));
        assert_non_null(strstr(openmetrics, METRICS[id].description ?: ""));
    }
}

static size_t data_bytes(const Profile *profile, size_t room_bytes)
{
    char *text = nullptr;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    g_autoptr(GArray) tree = stage_tree(profile);
    html_write_data(stream, &(PageBuild){profile, .tree = tree}, room_bytes);
    fclose(stream);
    free(text);
    return length;
}

TEST(commands_are_left_out_to_fit_the_page)
{
    enum { JOBS = 300, NOISE_BYTES = 6000, ROOM_BYTES = 400000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autoptr(Recording) recording = sketch_new("make", JOBS, 4);
    for (int i = 0; i < JOBS; i++) {
        g_autoptr(GString) command = g_string_new("cc -c a.c -D");
        while (command->len < NOISE_BYTES)
            g_string_append_printf(command, "%x", g_rand_int(random));
        sketch_run(recording, 0, i, i + 1, "", command->str);
    }
    g_autoptr(Profile) profile = profile_of(recording);
    assert_true(data_bytes(profile, SIZE_MAX) > 3 * ROOM_BYTES);
    assert_in_range(data_bytes(profile, ROOM_BYTES), ROOM_BYTES, 2 * ROOM_BYTES);
}

TEST(long_tables_are_cut_and_what_follows_is_kept)
{
    static const TableColumn COLUMN = {"Stage", FIT_NAME, 0};
    g_autoptr(Document) document = document_new();
    for (int table = 0; table < 2; table++) {
        document_table(document, &COLUMN, 1);
        for (int row = 0; row < 50000; row++)
            document_cell(document, "directory number %d", row);
    }
    document_paragraph(document, TONE_PLAIN, "The end");
    g_autofree char *text = document_as_markdown(document);
    assert_true(3 * strlen(text) < GITHUB_SUMMARY_BYTES);
    const char *note = strstr(text, " |\n\n*");
    int64_t kept = 1 + strtol((char *)memrchr(text, ' ', note - text), nullptr, 10);
    g_autofree char *expected =
        g_strdup_printf(" |\n\n*%s more lines", show_exact(50000 - kept).text);
    assert_true(kept > 1000 && g_str_has_prefix(note, expected));
    assert_true(g_str_has_suffix(text, "The end\n"));
}

TEST(no_document_passes_the_limit_of_a_job_summary)
{
    g_autoptr(Document) document = document_new();
    /* Combining accents take no width, so only a count of bytes stops them. */
    g_autoptr(GString) accents = g_string_new("a");
    while (accents->len < GITHUB_SUMMARY_BYTES)
        g_string_append(accents, "\u0301");
    document_title(document, "%s", accents->str);
    for (int i = 0; i < 50000; i++)
        document_detail(document, TONE_PLAIN, "finding number %d", i);
    g_autofree char *text = document_as_markdown(document);
    assert_true(3 * strlen(text) < GITHUB_SUMMARY_BYTES);
    assert_true(g_utf8_validate(text, -1, nullptr));
    assert_true(g_str_has_suffix(text, "left out, for size.*\n"));
}

TEST(a_level_outlasts_the_last_sample_and_no_more_cores_are_busy_than_there_are)
{
    g_autoptr(Recording) recording = sketch_new("make", 3, 2);
    sketch_run(recording, 0, 0, 2.9, "", "cc -c a.c");
    const double cpu_s[] = {2.1, 3.6, 4}, memory_mib[] = {100, 300, 0};
    for (int i = 0; i < 3; i++) {
        Sample *sample = sketch_sample(recording, i + 1);
        sample->cpu_ns = sketch_ns(cpu_s[i]);
        sample->memory_bytes = (int64_t)memory_mib[i] * MIB;
    }
    g_autoptr(Profile) profile = profile_of(recording);
    const Timeline *timeline = &profile->verdicts->timeline;
    const Series *cores = &TIMELINE_SERIES[0], *memory = &TIMELINE_SERIES[1];
    assert_int_equal(timeline->count, 3);
    assert_near(series_value(cores, profile, &timeline->slices[0]), 2);
    assert_near(series_value(cores, profile, &timeline->slices[1]), 1.5);
    assert_near(series_value(memory, profile, &timeline->slices[0]), 100 * MIB);
    assert_near(series_value(memory, profile, &timeline->slices[2]), 300 * MIB);
}

TEST(a_job_waits_for_its_last_input_and_then_for_a_slot)
{
    g_autoptr(Recording) recording = sketch_new("make -j2", 10, 2);
    sketch_run(recording, 0, 0, 2, "", "cc -c a.c");
    sketch_run(recording, 0, 0, 3, "", "cc -c b.c");
    int64_t queued = sketch_run(recording, 0, 2, 7, "", "cc -c c.c");
    sketch_run(recording, 0, 3, 10, "", "cc -c d.c");
    int64_t link = sketch_run(recording, 0, 7, 8, "", "cc -o app a.o b.o");
    g_autoptr(Profile) profile = profile_of(recording);
    const Graph *graph = profile->graph;
    g_autofree Readiness *all = readiness_find(graph);
    assert_int_equal(all[0].ready_ns, UNKNOWN);
    const Readiness *each = &all[graph->job_of_invocation[queued]];
    assert_true(each->ready_ns == 0 && each->awaited == NONE);
    assert_near(each->slotless_ns, sketch_ns(2));
    each = &all[graph->job_of_invocation[link]];
    assert_string_equal(invocation_subject(job_invocation(graph, &graph->jobs[each->awaited])),
                        "b.c");
    assert_int_equal(each->edge->source, EDGE_NAMED);
    assert_near(each->slotless_ns, sketch_ns(4));
}

TEST(a_slow_driver_is_no_lack_of_slots)
{
    g_autoptr(Recording) recording = sketch_new("make -j8", 10, 2);
    for (int i = 0; i < 3; i++)
        sketch_run(recording, 0, i + 1, 10, "", show("cc -c %d.c", i).text);
    g_autoptr(Profile) profile = profile_of(recording);
    g_autofree Readiness *all = readiness_find(profile->graph);
    assert_true(all[3].ready_ns == 0 && all[3].slotless_ns == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_level_outlasts_the_last_sample_and_no_more_cores_are_busy_than_there_are),
        cmocka_unit_test(a_job_waits_for_its_last_input_and_then_for_a_slot),
        cmocka_unit_test(a_slow_driver_is_no_lack_of_slots),
        cmocka_unit_test(each_invocation_takes_the_lowest_free_lane),
        cmocka_unit_test(a_top_of_any_size_is_the_start_of_the_whole_order),
        cmocka_unit_test(every_metric_reaches_the_exports),
        cmocka_unit_test(commands_are_left_out_to_fit_the_page),
        cmocka_unit_test(long_tables_are_cut_and_what_follows_is_kept),
        cmocka_unit_test(no_document_passes_the_limit_of_a_job_summary),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
