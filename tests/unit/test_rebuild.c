/* The causes of hand-built rebuilds. Times of files are in seconds: the baseline ran from 10 to 11,
 * and the build in question starts at 100. */
#include "report/analysis/rebuild/history.h"
#include "report/analysis/rebuild/task_forming.h"
#include "report/format/cause_text.h"
#include "report/format/phrases.h"
#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

static Recording *build_at(int64_t start_s, const char *directory, const char *command)
{
    Recording *recording = sketch_new(command, 1, 2);
    recording->run.directory = recording->execs[0].directory = directory;
    recording->run.started_unix_us = start_s * G_USEC_PER_SEC;
    recording->run.files = FILES_DECLARED;
    return recording;
}

#define BASELINE build_at(10, "/src", "make")
#define REBUILD build_at(100, "/src", "make")

static void add_read(Recording *recording, int64_t process, RecordedFile file, const char *digest)
{
    sketch_files(recording, process, ACCESS_READ, file.name);
    file.size_bytes = 1;
    recording->files[recording->file_count - 1] = file;
    sketch_input(recording, file.name, digest != nullptr ? digest[1] : 0, "")->file = file;
}

/* `files` are as in "read:a.h@50#x found:a.o@11", with a time after "@" and contents after "#". */
static Process *job(Recording *recording, const char *command, const char *files)
{
    static const char *const ROLES[] = {"read",   "manifest", "needs",    "tree",
                                        "forced", "found",    "missing",  "new",
                                        "gone",   "log",      "variable", "expansion"};
    double start_s = 0.1 * (double)recording->process_count;
    const char *top = recording->run.directory;
    int64_t process = sketch_process(
        recording, (Sketch){0, start_s, start_s + 0.1, 0.1, command, .directory = top});
    g_auto(GStrv) words = g_strsplit(files, " ", -1);
    for (char **word = words; *word != nullptr; word++) {
        const char *name = strchr(*word, ':') + 1, *time = strchr(name, '@');
        RecordedFile file = {
            top, g_string_chunk_insert_len(recording->storage, name, (gssize)strcspn(name, "@")),
            UNKNOWN, time != nullptr ? sketch_ns(strtod(time + 1, nullptr)) / 1000 : UNKNOWN};
        RuleRole role = RULE_NONE;
        while (!g_str_has_prefix(*word, ROLES[role]))
            role++;
        if (role == RULE_NONE)
            add_read(recording, process, file, strchr(name, '#'));
        else
            recording_append(recording, TABLE_RULE_FILE, &(RuleFile){process, role, file});
    }
    return &recording->processes[process];
}

static Recording *full_build(Recording *recording)
{
    job(recording, "sh -c './gen > g.h'", "missing:g.h needs:g.in@1");
    job(recording, "cc -O1 -c a.c", "missing:a.o read:a.c@1 read:x.h@1 read:g.h@10.1");
    job(recording, "cc -O1 -c b.c", "missing:b.o read:b.c@1 read:x.h@1");
    job(recording, "cc -o app a.o b.o", "missing:app");
    return recording;
}

/* Frees them all. The baselines are the latest first. Each cause is given with its count. */
static char *explain(Recording *const *recordings)
{
    g_autoptr(Recording) recording = *recordings;
    sketch_finish(recording);
    g_autoptr(Invocations) invocations = invocations_build(recording);
    g_autoptr(Tasks) tasks = tasks_new(invocations);
    for (bool wants_more = true; *++recordings != nullptr; recording_free(*recordings)) {
        sketch_finish(*recordings);
        g_autoptr(Invocations) earlier = invocations_build(*recordings);
        wants_more = wants_more && history_add(tasks, earlier);
    }
    g_auto(Causes) causes = causes_find(tasks);
    g_autoptr(GPtrArray) texts = phrases_new();
    for (size_t i = 0; i < causes.items->len; i++) {
        g_autofree char *headline = cause_headline(&causes, cause_at(&causes, i));
        phrases_add(texts, "%s: %zu", headline, cause_invocations(cause_at(&causes, i)));
    }
    return phrases_join(texts, ", ");
}

#define assert_causes(expected, ...)                                            \
    do {                                                                        \
        g_autofree char *said = explain((Recording *[]){__VA_ARGS__, nullptr}); \
        assert_string_equal(said, expected);                                    \
    } while (0)

static Recording *rebuild_of_b(const char *command, const char *files)
{
    Recording *recording = REBUILD;
    job(recording, command, files);
    job(recording, "cc -o app a.o b.o", "found:app@11");
    return recording;
}

#define assert_b(expected, files) \
    assert_causes(expected, rebuild_of_b("cc -O1 -c b.c", files), full_build(BASELINE))

TEST(a_changed_file_is_traced_through_the_link)
{
    assert_b("x.h changed: 2", "found:b.o@11 read:b.c@1 read:x.h@50#new");
    assert_b("x.h was touched, but has the same contents: 2", "found:b.o@11 read:x.h@50");
    assert_b("x.h is dated in the future: 2", "found:b.o@11 read:x.h@900");
    assert_b("x.h changed: 2", "found:b.o@11 read:x.h@100.9#new");
    assert_b("x.h changed: 2", "found:b.o@11 read:x.h@0.5#older");
    assert_b("b.o was given an older time than its inputs: 2", "found:b.o@0.5 read:x.h@1");
}

TEST(a_change_that_an_unrecorded_build_dealt_with_is_no_cause)
{
    assert_b("b.c changed: 2", "found:b.o@40 read:b.c@50#new read:x.h@30#new");
}

TEST(a_missing_output_is_told_from_a_forced_one_and_from_neither)
{
    assert_b("b.o was missing: 2", "missing:b.o read:b.c@1");
    assert_b("The rule for b.o runs every time: 2", "found:b.o@11 forced:b.o read:b.c@1");
    assert_b("Unknown, for cc b.c: 2", "found:b.o@11 read:b.c@1");
    assert_b("Unknown, for cc b.c: 2", "new:b.o read:b.c@1");
}

TEST(a_change_that_a_build_has_ignored_does_not_hide_a_missing_output)
{
    for (int touched_s = 20; touched_s <= 40; touched_s += 20) {
        Recording *between = build_at(30, "/src", "make");
        job(between, "cc -O1 -c a.c", "found:a.o@11");
        g_autofree char *files = g_strdup_printf("missing:b.o read:x.h@%d#new", touched_s);
        assert_causes(touched_s < 30 ? "b.o was missing: 2, x.h changed: 0" : "x.h changed: 2",
                      rebuild_of_b("cc -O1 -c b.c", files), between, full_build(BASELINE));
    }
}

TEST(a_line_without_a_target_has_that_of_the_line_before)
{
    Recording *now = REBUILD;
    int64_t echo = job(now, "echo library", "missing:lib.a")->id;
    job(now, "cc -c c.c d.c", "");
    int64_t ar = job(now, "ar rc lib.a c.o d.o", "missing:lib.a")->id;
    recording_append(now, TABLE_PREREQUISITE, &(Prerequisite){ar, PREREQUISITE_LINE, echo});
    assert_causes("lib.a was missing: 2", now, full_build(BASELINE));
}

TEST(times_alone_tell_without_a_baseline)
{
    assert_causes("x.h was changed or touched: 2",
                  rebuild_of_b("cc -c b.c", "found:b.o@11 read:x.h@50"));
    assert_causes("The outputs were missing, as in a clean build: 4", full_build(REBUILD));
}

TEST(a_changed_flag_outranks_the_makefile_that_has_it)
{
    assert_causes("The command changed (-O1 became -O2 -D X): 2",
                  rebuild_of_b("cc -O2 -D X -c b.c", "found:b.o@11 needs:Makefile@50"),
                  full_build(BASELINE));
    assert_b("Makefile changed: 2", "found:b.o@11 needs:Makefile@50");
}

TEST(a_wrapper_that_sampling_missed_is_no_change_of_command)
{
    static const char *const CASES[][2] = {
        {"/opt/bin/cc -B/opt -O1 -c b.c", "Makefile changed: 2"},
        {"cc -O2 -c b.c", "The command changed (-O1 became -O2): 2"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        Recording *now = rebuild_of_b(CASES[i][0], "found:b.o@11 needs:Makefile@50");
        now->run.shed = SHED_JOBS;
        assert_causes(CASES[i][1], now, full_build(BASELINE));
    }
}

TEST(each_job_counts_for_the_widest_of_several_roots)
{
    Recording *now = REBUILD;
    job(now, "cc -O1 -c a.c", "found:a.o@11 read:a.c@60#new read:x.h@50#new");
    job(now, "cc -O1 -c b.c", "found:b.o@11 read:x.h@50#new");
    job(now, "cc -O1 -c c.c", "missing:c.o read:c.c@70");
    assert_causes("x.h changed: 2, c.c is new to the build: 1, a.c changed: 0", now,
                  full_build(BASELINE));
}

static Recording *regenerated(const char *generator_files, const char *compile_files)
{
    Recording *recording = REBUILD;
    job(recording, "sh -c './gen > g.h'", generator_files);
    job(recording, "cc -O1 -c a.c", compile_files);
    job(recording, "cc -o app a.o b.o", "found:app@11");
    return recording;
}

TEST(a_generated_file_is_a_root_only_if_it_kept_its_contents)
{
    const char *same = "found:a.o@11 read:g.h@100.1", *changed = "found:a.o@11 read:g.h@100.1#new";
    assert_causes("g.in changed: 3", regenerated("found:g.h@10.1 needs:g.in@50", changed),
                  full_build(BASELINE));
    assert_causes("g.h was rewritten with the same contents: 2, g.in changed: 1",
                  regenerated("found:g.h@10.1 needs:g.in@50", same), full_build(BASELINE));
    assert_causes("The rule for g.h runs every time: 3",
                  regenerated("found:g.h@10.1 forced:g.h", same), full_build(BASELINE));
    assert_causes("Unknown, for g.h: 3", regenerated("found:g.h@10.1", changed),
                  full_build(BASELINE));
}

TEST(what_bookkeeping_writes_does_not_hide_a_missing_output)
{
    Recording *now = REBUILD;
    sketch_files(now, job(now, "echo", "forced:all")->id, ACCESS_WROTE, "progress");
    job(now, "cc -o app a.o b.o", "missing:app read:progress@100.1");
    assert_causes("app was missing: 1", now, full_build(BASELINE));
}

TEST(the_latest_run_of_each_job_is_its_baseline)
{
    Recording *between = build_at(30, "/src", "make"), *now = REBUILD;
    job(between, "cc -O2 -c a.c", "found:a.o@11");
    job(now, "cc -O3 -c a.c", "found:a.o@31");
    job(now, "cc -O3 -c b.c", "found:b.o@11");
    assert_causes(
        "The command changed (-O2 became -O3): 1, The command changed (-O1 became -O3): 1", now,
        between, full_build(BASELINE));
}

TEST(a_failed_run_explains_the_next)
{
    Recording *failed = BASELINE;
    job(failed, "cc -c b.c", "missing:b.o")->wait_status = 256;
    assert_causes("The rule for b.o failed or was interrupted last time: 2",
                  rebuild_of_b("cc -c b.c", "missing:b.o read:b.c@1"), failed);
}

TEST(a_job_repeats_only_if_its_inputs_are_known)
{
    for (int knows = 0; knows < 2; knows++) {
        const char *files = knows ? "found:b.o@31 read:b.c@1" : "found:b.o@31";
        Recording *between = build_at(30, "/src", "make");
        job(between, "cc -O1 -c b.c", files);
        assert_causes(knows ? "The rule for b.o runs every time: 2" : "Unknown, for cc b.c: 2",
                      rebuild_of_b("cc -O1 -c b.c", files), between, full_build(BASELINE));
    }
}

TEST(a_run_after_an_edit_or_a_new_flag_is_no_repeat)
{
    for (int is_edit = 0; is_edit < 2; is_edit++) {
        const char *command = is_edit ? "cc -O1 -c b.c" : "cc -O2 -c b.c";
        const char *files = is_edit ? "found:b.o@31 read:b.c@20" : "found:b.o@31 read:b.c@1";
        Recording *between = build_at(30, "/src", "make");
        job(between, command, files);
        assert_causes("Unknown, for cc b.c: 2", rebuild_of_b(command, files), between,
                      full_build(BASELINE));
    }
}

TEST(an_input_that_the_baseline_had_is_no_cause_beside_a_newer_one)
{
    Recording *now = REBUILD;
    job(now, "aclocal", "found:aclocal.m4@1 needs:missing@2 needs:configure.ac@50");
    assert_causes("configure.ac changed: 1", now, full_build(BASELINE));
}

TEST(a_shell_that_only_tests_is_no_work)
{
    Recording *now = REBUILD;
    job(now, "sh -c 'test -f c.h || rm -f stamp'", "found:c.h@1 needs:stamp@2");
    job(now, "sh -c 'echo > d.h'", "found:d.h@1 needs:d.in@50");
    assert_causes("d.in was changed or touched: 1", now);
}

TEST(an_undeclared_output_is_put_down_to_the_generator_that_was_running)
{
    for (int is_during = 0; is_during < 2; is_during++) {
        Recording *now = REBUILD;
        job(now, "configure-all", "found:rules@10 needs:g.in@50");
        job(now, "cc -O1 -c a.c",
            is_during ? "found:a.o@11 read:g.h@100.15#new" : "found:a.o@11 read:g.h@100.05#new");
        job(now, "cc -o app a.o b.o", "found:app@11");
        assert_causes(is_during ? "g.in changed: 3" : "Unknown, for g.h: 2, g.in changed: 1", now,
                      full_build(BASELINE));
    }
}

TEST(an_intermediate_file_is_made_for_the_task_that_reads_it)
{
    Recording *now = REBUILD;
    job(now, "sh -c './gen > b.c'", "missing:b.c gone:b.c needs:g.in@1");
    job(now, "cc -O1 -c b.c", "missing:b.o needs:b.c@100.15");
    job(now, "cc -o app a.o b.o", "found:app@11");
    assert_causes("b.o was missing: 3", now, full_build(BASELINE));
    assert_causes("The rule for g.h runs every time: 3",
                  regenerated("missing:g.h gone:g.h", "found:a.o@11 needs:g.h"),
                  full_build(BASELINE));
}

TEST(a_lost_log_explains_only_what_no_change_does)
{
    Recording *now = REBUILD;
    recording_append(now, TABLE_RULE_FILE,
                     &(RuleFile){0, RULE_LOST_LOG, {"/src", "log", UNKNOWN, UNKNOWN}});
    job(now, "cc -O1 -c a.c", "found:a.o@11 read:a.c@50#new");
    job(now, "cc -O1 -c b.c", "found:b.o@11 read:b.c@1");
    assert_causes("a.c changed: 1, log was missing: 1", now, full_build(BASELINE));
}

TEST(a_changed_variable_outranks_an_output_that_the_tool_removed)
{
    assert_b("The variable V changed: 2", "found:b.d@11 missing:b.o variable:V");
}

TEST(a_named_target_is_called_by_its_name_and_by_what_it_writes)
{
    Recording *now = regenerated("found:g.h@10.1", "found:a.o@11 read:g.h@100.1#new");
    recording_append(now, TABLE_RULE_FILE,
                     &(RuleFile){1, RULE_FORCED, {"/src/CMakeFiles", "table", UNKNOWN, UNKNOWN}});
    assert_causes("The target table, which writes g.h, runs every time: 3", now,
                  full_build(BASELINE));
}

TEST(a_build_systems_check_of_itself_is_no_cause)
{
    Recording *now = REBUILD;
    job(now, "cmake -P VerifyGlobs.cmake", "forced:cmake.verify_globs");
    job(now, "cc -O1 -c b.c", "found:b.o@11 read:x.h@50#new");
    assert_causes("x.h changed: 1", now, full_build(BASELINE));
}

TEST(a_mkdir_that_was_taken_for_another_rules_is_no_cause)
{
    Recording *now = REBUILD;
    job(now, "mkdir -p out", "found:g.h@10.1 needs:g.in@1");
    job(now, "cc -O1 -c b.c", "found:b.o@11 read:x.h@50#new");
    assert_causes("x.h changed: 1", now, full_build(BASELINE));
}

TEST(an_object_that_is_only_named_before_its_compile_has_not_changed)
{
    Recording *now = REBUILD;
    job(now, "sh -c 'cc -MM -MT b.o b.c > list'", "found:list@10.2 needs:b.o@10.5");
    job(now, "cc -O1 -c b.c", "found:b.o@10.5 read:x.h@50#new");
    assert_causes("Unknown, for list: 1, x.h changed: 1", now, full_build(BASELINE));
}

TEST(a_front_end_of_a_build_tool_is_no_cause)
{
    Recording *now = build_at(100, "/src", "meson compile");
    now->processes[0].usage.cpu_ns = sketch_ns(0.5);
    sketch_process(now, (Sketch){0, 0.5, 0.6, 0.01, "ninja", .directory = "/src"});
    assert_causes("", now);
}

TEST(another_checkout_is_compared_by_contents)
{
    Recording *other = build_at(10, "/ci/work", "make");
    job(other, "cc -I/ci/work/include -c b.c", "read:b.c@1 read:x.h@1");
    assert_causes("x.h changed: 2",
                  rebuild_of_b("cc -I/src/include -c b.c", "read:b.c@60 read:x.h@50#new"), other);
}

TEST(a_source_that_a_glob_found_has_the_work_of_configuring_again)
{
    Recording *now = REBUILD;
    job(now, "cmake -P VerifyGlobs.cmake", "forced:cmake.verify_globs");
    job(now, "configure-all", "found:rules@10 needs:cmake.verify_globs@100.15");
    job(now, "cc -O1 -c c.c", "missing:c.o read:c.c@70");
    assert_causes("c.c is new to the build: 2", now, full_build(BASELINE));
}

TEST(a_build_systems_upkeep_of_its_own_files_is_no_cause)
{
    Recording *now = REBUILD;
    job(now, "collate", "found:CXX.dd@11 needs:CXXDependInfo.json@50");
    job(now, "cc -O1 -c b.c", "found:b.o@11 read:x.h@50#new needs:b.d@60");
    job(now, "mv b.Tpo b.Po", "found:b.Po@11 needs:b.Tpo@100.25");
    job(now, "true", "found:g.h@1 needs:stamp@2");
    assert_causes("x.h changed: 1", now, full_build(BASELINE));
}

TEST(a_renamed_source_or_a_moved_header_is_new)
{
    Recording *now = REBUILD;
    job(now, "cc -O1 -c c.c", "missing:c.o read:c.c@1");
    job(now, "cc -o app a.o c.o", "found:app@11");
    assert_causes("c.c is new to the build: 2", now, full_build(BASELINE));
    assert_b("y.h is new to the build: 2", "found:b.o@11 read:b.c@1 read:y.h@1");
}

TEST(a_copy_that_keeps_its_originals_time_is_no_root)
{
    Recording *now = REBUILD;
    job(now, "configure-all", "found:rules@10 manifest:rules@10 needs:g.in@50");
    now->rule_files[now->rule_file_count - 1].file.directory = "/data";
    job(now, "cc -O1 -c a.c", "found:a.o@11 read:g.h@50#new");
    assert_causes("/data/g.in changed: 2", now, full_build(BASELINE));
    assert_causes("g.in changed: 3",
                  regenerated("found:g.h@10.1 needs:g.in@50", "found:a.o@11 read:g.h@50#new"),
                  full_build(BASELINE));
}

TEST(a_file_beside_a_missing_one_is_rewritten)
{
    const char *same = "found:a.o@11 read:g.h@100.1";
    assert_causes("g.h was rewritten with the same contents: 2, g.c was missing: 1",
                  regenerated("found:g.h@10.1 missing:g.c", same), full_build(BASELINE));
    assert_causes("g.h was missing: 3", regenerated("found:g.c@10.1 missing:g.h", same),
                  full_build(BASELINE));
}

TEST(the_first_look_at_an_output_counts)
{
    Recording *before = BASELINE, *now = REBUILD;
    job(before, "install g.in g.h", "missing:g.h needs:g.in@1");
    job(now, "install g.in g.h", "new:g.h needs:g.in@1");
    assert_causes("g.h was missing: 1", now, before);
    assert_b("b.o was missing: 2", "missing:b.o found:b.o@11 read:b.c@1");
}

TEST(a_links_new_flags_count_for_those_of_its_compiles)
{
    Recording *now = REBUILD;
    job(now, "cc -O2 -c b.c", "found:b.o@11");
    job(now, "cc -Wl,-O1 -o app a.o b.o", "found:app@11");
    assert_causes("The command changed (-O1 became -O2): 2", now, full_build(BASELINE));
}

TEST(a_rule_that_runs_every_time_is_a_cause_after_a_change_too)
{
    Recording *now = rebuild_of_b("cc -O1 -c b.c", "found:b.o@11 read:x.h@50#new");
    job(now, "run-tests", "forced:check needs:app@100.25");
    assert_causes("x.h changed: 2, The rule for check runs every time: 1", now,
                  full_build(BASELINE));
}

TEST(an_undeclared_output_may_be_of_a_rule_that_runs_every_time)
{
    Recording *now = REBUILD;
    job(now, "describe", "forced:revision");
    job(now, "cc -O1 -c a.c", "found:a.o@11 read:g.h@100.15#new");
    assert_causes("The rule for revision runs every time: 2", now, full_build(BASELINE));
}

TEST(a_folder_that_the_build_adds_to_was_newer_already)
{
    Recording *now = REBUILD;
    job(now, "cc -O1 -c a.c", "found:a.o@10.3 needs:out@10.5");
    job(now, "cc -O1 -c b.c", "found:b.o@10.4 needs:out@100.15");
    assert_causes("out changed: 2", now, full_build(BASELINE));
}

TEST(a_package_of_another_version_is_put_down_to_the_lock_file)
{
    Recording *before = build_at(10, "/src", "cargo build"),
              *now = build_at(100, "/src", "cargo build");
    job(before, "rustc --crate-name u u1/lib.rs --out-dir t -C extra-filename=-1a", "missing:u.d");
    before->run.outputs = 1;
    before->run.found_outputs = before->run.wait_status = 0;
    job(now, "rustc --crate-name u u2/lib.rs --out-dir t -C extra-filename=-2b",
        "missing:u.d read:lib.rs@1 manifest:Cargo.lock@50");
    job(before, "rustc --crate-name a a/main.rs --out-dir t", "missing:a.d");
    job(now, "rustc --crate-name a a/main.rs --out-dir t", "found:a.d@11 needs:u.d@100.15");
    assert_causes("Cargo.lock changed: 2", now, before);
}

TEST(a_command_in_a_makefile_is_a_cause_only_if_it_sets_work_off)
{
    const char *shell = "found:g.h@10.1 expansion:Makefile";
    assert_causes("The rule for g.h runs every time: 2",
                  regenerated(shell, "found:a.o@11 read:g.h@100.1#new"), full_build(BASELINE));
    assert_causes("x.h changed: 2",
                  regenerated(shell, "found:a.o@11 read:g.h@10.1 read:x.h@50#new"),
                  full_build(BASELINE));
}

TEST(two_missing_copies_are_no_clean_build)
{
    Recording *now = REBUILD;
    job(now, "cp a o/a", "missing:a");
    job(now, "cp b o/b", "missing:b");
    assert_causes("a was missing: 1, b was missing: 1", now, full_build(BASELINE));
}

TEST(temporary_names_and_hashes_are_no_change)
{
    g_auto(CommandDiff) diff = {};
    assert_false(command_diff_find("cc -MF a.d.81 -Wl,-Map=/tmp/tmp.Xa81bC -C metadata=1f a.c",
                                   "cc -MF a.d.77 -Wl,-Map=/tmp/tmp.9kQQzd -C metadata=2e a.c",
                                   &diff));
    assert_true(command_diff_find("cc -D V=a81bC99 a.c", "cc -D V=9kQQzd1 a.c", &diff));
    assert_string_equal(diff.added[0], "-D V=a81bC99");
    assert_string_equal(diff.removed[0], "-D V=9kQQzd1");
}

TEST(each_invocation_keeps_its_cause_when_those_are_sorted)
{
    g_autoptr(Recording) recording = REBUILD;
    job(recording, "cc -c a.c", "found:a.o@11 read:a.c@50");
    job(recording, "cc -c b.c", "found:b.o@11 read:b.c@1 read:x.h@50");
    job(recording, "cc -c c.c", "found:c.o@11 read:c.c@1 read:x.h@50");
    sketch_finish(recording);
    g_autoptr(Invocations) invocations = invocations_build(recording);
    g_autoptr(Tasks) tasks = tasks_new(invocations);
    g_auto(Causes) causes = causes_find(tasks);
    assert_string_equal(cause_at(&causes, 0)->root.file->name, "x.h");
    assert_null(cause_of_invocation(&causes, 0));
    assert_string_equal(cause_of_invocation(&causes, 1)->root.file->name, "a.c");
    assert_string_equal(cause_of_invocation(&causes, 3)->root.file->name, "x.h");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_invocation_keeps_its_cause_when_those_are_sorted),
        cmocka_unit_test(a_changed_file_is_traced_through_the_link),
        cmocka_unit_test(a_change_that_an_unrecorded_build_dealt_with_is_no_cause),
        cmocka_unit_test(a_missing_output_is_told_from_a_forced_one_and_from_neither),
        cmocka_unit_test(a_change_that_a_build_has_ignored_does_not_hide_a_missing_output),
        cmocka_unit_test(a_line_without_a_target_has_that_of_the_line_before),
        cmocka_unit_test(times_alone_tell_without_a_baseline),
        cmocka_unit_test(a_changed_flag_outranks_the_makefile_that_has_it),
        cmocka_unit_test(a_wrapper_that_sampling_missed_is_no_change_of_command),
        cmocka_unit_test(each_job_counts_for_the_widest_of_several_roots),
        cmocka_unit_test(a_generated_file_is_a_root_only_if_it_kept_its_contents),
        cmocka_unit_test(what_bookkeeping_writes_does_not_hide_a_missing_output),
        cmocka_unit_test(the_latest_run_of_each_job_is_its_baseline),
        cmocka_unit_test(a_failed_run_explains_the_next),
        cmocka_unit_test(a_job_repeats_only_if_its_inputs_are_known),
        cmocka_unit_test(a_run_after_an_edit_or_a_new_flag_is_no_repeat),
        cmocka_unit_test(an_input_that_the_baseline_had_is_no_cause_beside_a_newer_one),
        cmocka_unit_test(a_shell_that_only_tests_is_no_work),
        cmocka_unit_test(an_undeclared_output_is_put_down_to_the_generator_that_was_running),
        cmocka_unit_test(an_intermediate_file_is_made_for_the_task_that_reads_it),
        cmocka_unit_test(a_lost_log_explains_only_what_no_change_does),
        cmocka_unit_test(a_changed_variable_outranks_an_output_that_the_tool_removed),
        cmocka_unit_test(a_named_target_is_called_by_its_name_and_by_what_it_writes),
        cmocka_unit_test(a_build_systems_check_of_itself_is_no_cause),
        cmocka_unit_test(a_mkdir_that_was_taken_for_another_rules_is_no_cause),
        cmocka_unit_test(an_object_that_is_only_named_before_its_compile_has_not_changed),
        cmocka_unit_test(a_front_end_of_a_build_tool_is_no_cause),
        cmocka_unit_test(another_checkout_is_compared_by_contents),
        cmocka_unit_test(a_source_that_a_glob_found_has_the_work_of_configuring_again),
        cmocka_unit_test(a_build_systems_upkeep_of_its_own_files_is_no_cause),
        cmocka_unit_test(a_renamed_source_or_a_moved_header_is_new),
        cmocka_unit_test(a_copy_that_keeps_its_originals_time_is_no_root),
        cmocka_unit_test(a_file_beside_a_missing_one_is_rewritten),
        cmocka_unit_test(the_first_look_at_an_output_counts),
        cmocka_unit_test(a_links_new_flags_count_for_those_of_its_compiles),
        cmocka_unit_test(a_rule_that_runs_every_time_is_a_cause_after_a_change_too),
        cmocka_unit_test(an_undeclared_output_may_be_of_a_rule_that_runs_every_time),
        cmocka_unit_test(a_folder_that_the_build_adds_to_was_newer_already),
        cmocka_unit_test(a_package_of_another_version_is_put_down_to_the_lock_file),
        cmocka_unit_test(a_command_in_a_makefile_is_a_cause_only_if_it_sets_work_off),
        cmocka_unit_test(two_missing_copies_are_no_clean_build),
        cmocka_unit_test(temporary_names_and_hashes_are_no_change),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
