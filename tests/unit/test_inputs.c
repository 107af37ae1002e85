/* Where compilers' inputs and time traces are found, and how their rows are looked up. */
#include "tests/unit/unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "recording/model/inputs.h"
#include "recording/read/finish.h"
#include "recording/read/join.h"
#include "tests/unit/sketch.h"
#include "toolchains/compiler_inputs.h"
#include "toolchains/time_trace.h"

static void a_toolchains_own_files_are_no_sources(void **)
{
    assert_true(may_be_source("/src/cc_utils.h") && may_be_source("/src/start.s"));
    assert_false(may_be_source("/tmp/ccAb12Cd.s") || may_be_source("/lib/libc.so.6"));
}

static char *search_path(const char *executable, const char *command)
{
    g_auto(GStrv) argv = g_strsplit(command, " ", -1);
    g_auto(GStrv) directories = system_include_directories(executable, argv, "/src");
    return directories != nullptr ? g_strjoinv(" ", directories) : nullptr;
}

static void the_search_path_follows_the_compiler_and_its_options(void **)
{
    g_autofree char *gcc = search_path("/opt/x/libexec/gcc/arm-eabi/15/cc1plus",
                                       "cc1plus -isysroot /board -isystem a");
    assert_true(g_str_has_prefix(gcc, "/src/a /opt/x/include/c++/15 "));
    assert_non_null(strstr(gcc, " /opt/x/arm-eabi/include/c++/15/arm-eabi "));
    assert_true(g_str_has_suffix(gcc, " /board/usr/include"));
    g_autofree char *own = search_path("/opt/x/libexec/gcc/arm-eabi/15/cc1", "cc1");
    assert_non_null(strstr(own, " /opt/x/arm-eabi/sysroot/usr/include "));
    assert_null(strstr(gcc, "/sysroot/"));
    g_autofree char *clang = search_path("/llvm/bin/clang-22", "clang a.c");
    assert_true(g_str_has_prefix(clang, "/llvm/lib/clang/*/include "));
    g_autofree char *bare =
        search_path("/llvm/bin/clang", "clang -nostdinc -isystem/a -isystem /*");
    assert_string_equal(bare, "/a");
    assert_null(search_path("/usr/bin/ccache", "gcc a.c"));
}

static void assert_trace_paths(const char *command, const char *expected)
{
    g_auto(GStrv) argv = g_strsplit(command, " ", -1);
    g_auto(GStrv) paths = time_trace_paths(argv);
    g_autofree char *found = paths != nullptr ? g_strjoinv(" ", paths) : g_strdup("");
    assert_string_equal(found, expected);
}

static void a_trace_lies_beside_the_output_or_where_it_is_told_to(void **)
{
    assert_trace_paths("clang++ -ftime-trace -c a.cc -o d.dir/a.cc.o", "d.dir/a.cc.json");
    assert_trace_paths("clang -ftime-trace -c src/a.c", "a.json");
    assert_trace_paths("clang -ftime-trace=t -c a.c -o d/b.o", "t t/b.json");
    assert_trace_paths("clang -ftime-trace-granularity=1 -c a.c", "");
    assert_trace_paths("echo -ftime-trace", "");
}

static HeaderTrace read_trace(size_t blanks, const char *events)
{
    g_autofree char *text = g_strdup_printf("{\"traceEvents\":[%*s%s]}", (int)blanks, "", events);
    int fd = memfd_create("trace", 0);
    assert_int_equal(pwrite(fd, g_strdelimit(text, "'", '"'), strlen(text), 0), strlen(text));
    HeaderTrace trace = header_trace_read(fd);
    close(fd);
    return trace;
}

static void both_forms_of_trace_give_the_same_times_across_any_chunks(void **)
{
    const char *const FORMS[] = {
        "{'ph':'X','ts':20,'dur':5,'name':'Source','args':{'detail':'in\\u00e9.h'}},"
        "{'ph':'X','ts':26,'dur':1,'name':'ParseClass','args':{'detail':'Source'}},"
        "{'ph':'X','ts':10,'dur':30,'name':'Source','args':{'detail':'out.h'}},"
        "{'ph':'X','ts':50,'dur':2,'name':'Source','args':{'detail':'out.h'}}",
        "{'ts':20,'ph':'b','name':'Source','args':{'detail':'iné.h'}},"
        "{'ts':25,'ph':'e','name':'Source'},"
        "{'ts':10,'ph':'b','name':'Source','args':{'detail':'out.h'}},"
        "{'ts':40,'ph':'e','name':'Source'},"
        "{'ts':50,'ph':'b','name':'Source','args':{'detail':'out.h'}},"
        "{'ts':52,'ph':'e','name':'Source'}"};
    for (size_t i = 0; i < 2 * 300; i++) {
        size_t chunk_kib = i < 300 ? 56 : 64;
        g_auto(HeaderTrace) trace = read_trace((chunk_kib << 10) - i % 300, FORMS[i % 2]);
        const TracedHeader *inner = g_hash_table_lookup(trace.headers, "iné.h");
        const TracedHeader *outer = g_hash_table_lookup(trace.headers, "out.h");
        assert_int_equal(g_hash_table_size(trace.headers), 2);
        assert_true(inner->parse_us == 5 && inner->self_us == 5);
        assert_true(outer->parse_us == 32 && outer->self_us == 27 && trace.total_us == 32);
    }
}

static Recording *compile_of(const char *header, int64_t size_bytes, int64_t digest)
{
    Recording *recording = sketch_new("cc a.c", 1, 1);
    sketch_files(recording, 0, ACCESS_READ, "a.h b.h");
    recording->files[0].size_bytes = size_bytes;
    sketch_input(recording, "a.h", digest, header)->file.size_bytes = size_bytes;
    recording_append(recording, TABLE_TIME_TRACE, &(TimeTrace){0, 1000});
    sketch_finish(recording);
    return recording;
}

static void each_version_keeps_its_input_when_recordings_are_joined(void **)
{
    Recording *steps[] = {compile_of("<old>", 1, 11), compile_of("<new>", 2, 22)};
    g_autoptr(Recording) joined = recording_join(steps, 2, nullptr);
    g_autofree const Input **inputs = inputs_by_file(joined);
    assert_true(inputs[0]->digest == 11 && inputs[1] == nullptr && inputs[2]->digest == 22);
    assert_memory_equal(input_include(joined, inputs[2], 0).name, "new", 3);
    assert_int_equal(joined->time_traces[1].process, joined->steps[1].first_process);
}

static void measures_that_would_overflow_a_sum_are_damage(void **)
{
    g_autoptr(Recording) recording = sketch_new("cc a.c", 1, 1);
    sketch_input(recording, "a.h", 1, "")->code.tokens = MAX_FIGURE;
    sketch_input(recording, "b.h", 2, "")->code.tokens = MAX_FIGURE;
    assert_false(recording_finish(recording, nullptr));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_toolchains_own_files_are_no_sources),
        cmocka_unit_test(the_search_path_follows_the_compiler_and_its_options),
        cmocka_unit_test(a_trace_lies_beside_the_output_or_where_it_is_told_to),
        cmocka_unit_test(both_forms_of_trace_give_the_same_times_across_any_chunks),
        cmocka_unit_test(each_version_keeps_its_input_when_recordings_are_joined),
        cmocka_unit_test(measures_that_would_overflow_a_sum_are_damage),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
