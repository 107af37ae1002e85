/* What invocations are called, and the stages of the tools that build in a server. */
#include "report/format/blind_spots.h"
#include "tests/unit/profiled.h"
#include "tests/unit/unit.h"

#define assert_name(profile, process, expected)                                     \
    do {                                                                            \
        g_autofree char *label = invocation_label(invocation_of(profile, process)); \
        assert_string_equal(label, expected);                                       \
    } while (0)

static int64_t computing(Recording *r, int64_t parent, double start_s, double end_s,
                         const char *command)
{
    return sketch_process(r, (Sketch){parent, start_s, end_s, end_s - start_s, .command = command});
}

TEST(several_sources_go_by_the_one_that_took_the_time_or_failed)
{
    g_autoptr(Recording) r = sketch_new("make", 30, 2);
    int64_t gcc = sketch_run(r, 0, 0, 12, ".", "gcc -MD aa.c huge.c zz.c -o prog");
    computing(r, gcc, 0, 1, "cc1 -MD prog-aa.d aa.c -o /tmp/cc1.s");
    computing(r, gcc, 1, 4, "cc1 -MD prog-huge.d huge.c -o /tmp/cc1.s");
    computing(r, gcc, 4, 11, "as -o /tmp/cc2.o /tmp/cc1.s");
    computing(r, gcc, 11, 12, "cc1 -MD prog-zz.d zz.c -o /tmp/cc1.s");
    int64_t clang = sketch_run(r, 0, 12, 20, ".", "clang -c a.c lib/bad.c");
    computing(r, clang, 12, 19, "clang -cc1 -emit-obj -main-file-name a.c -x c a.c");
    int64_t bad = computing(r, clang, 19, 20, "clang -cc1 -emit-obj -x c lib/bad.c");
    r->processes[bad].wait_status = 1 << 8;
    int64_t javac = computing(r, 0, 20, 30, "javac A.java B.java");
    g_autoptr(Profile) profile = profile_of(r);
    assert_name(profile, gcc, "gcc huge.c +2 files");
    assert_string_equal(invocation_main_file(invocation_of(profile, gcc)), "/src/huge.c");
    assert_string_equal(invocation_file(invocation_of(profile, gcc)), "/src/aa.c");
    assert_name(profile, clang, "clang bad.c +1 file");
    assert_name(profile, javac, "javac A.java +1 file");
}

TEST(crates_go_by_name_target_and_version)
{
    g_autoptr(Recording) r = sketch_new("cargo test", 9, 2);
    const char *const CASES[][2] = {
        {"rustc --crate-name syn /r/syn-1.0.9/src/lib.rs --crate-type lib",
         "rustc syn in syn-1.0.9"},
        {"rustc --crate-name syn /r/syn-2.0.9/src/lib.rs --crate-type lib",
         "rustc syn in syn-2.0.9"},
        {"rustc --crate-name build_script_build build.rs --out-dir t/build/my-app-9f",
         "rustc my_app (build script)"},
        {"t/build/my-app-9f/build-script-build", "build-script-build my_app"},
        {"rustc --crate-name my_app src/lib.rs --crate-type lib", "rustc my_app"},
        {"rustc --crate-name my_app src/lib.rs --crate-type lib --target wasm32", "rustc my_app"},
        {"rustc --crate-name my_app src/lib.rs --test", "rustc my_app (test)"},
        {"rustc --crate-name my_app src/main.rs --crate-type bin", "rustc my_app (bin)"},
        {"rustc main.rs", "rustc main.rs"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        computing(r, 0, i, i + 1, CASES[i][0]);
    g_autoptr(Profile) profile = profile_of(r);
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_name(profile, (int64_t)i + 1, CASES[i][1]);
}

TEST(go_goes_by_package_and_typescript_by_project)
{
    g_autoptr(Recording) r = sketch_new("make", 5, 2);
    computing(r, 0, 0, 1, "/go/tool/compile -o /w/b2/_pkg_.a -p shop/store ./store/alg.go");
    computing(r, 0, 1, 2, "/go/tool/compile -o /w/b1/_pkg_.a -p main ./cmd/till/main.go");
    computing(r, 0, 2, 3, "/go/tool/link -o /w/b1/exe/a.out /w/b1/_pkg_.a");
    computing(r, 0, 3, 4, "/go/tool/compile -o /w/b3/_pkg_.a -p shop/store a.go a_test.go");
    computing(r, 0, 4, 5, "node node_modules/.bin/tsc -p web/tsconfig.json");
    g_autoptr(Profile) profile = profile_of(r);
    assert_name(profile, 1, "compile shop/store");
    assert_name(profile, 2, "compile till");
    assert_name(profile, 3, "link till");
    assert_name(profile, 4, "compile shop/store (test)");
    assert_name(profile, 5, "tsc web");
    assert_stage(profile, 5, "web compile");
}

static void assert_blind_spot(const Profile *profile, const char *start)
{
    g_autoptr(GPtrArray) texts = blind_spots_describe(profile);
    assert_int_equal(texts->len, 1);
    assert_true(g_str_has_prefix(texts->pdata[0], start));
}

TEST(bazels_stages_are_its_packages)
{
    g_autoptr(Recording) r = sketch_new("bazel test //...", 9, 2);
    int64_t server = sketch_process(r, (Sketch){0, 0, 9, 4, .command = "'bazel(src)' -jar A.jar"});
    int64_t probe = sketch_run(r, server, 0, 1, "/base/external/cc", "gcc -c empty.cc");
    const char *const CASES[][2] = {
        {"gcc -c lib/net/impl/a.cc -o bazel-out/k8/bin/lib/net/_objs/net/a.o", "lib/net compile"},
        {"gcc -c a.cc -o bazel-out/k8/bin/_objs/top/a.o", "compile"},
        {"gcc -o bazel-out/k8/bin/app/app bazel-out/k8/bin/lib/libnet.a", "app link"},
        {"bash -c 'source genrule/genrule-setup.sh; gen >bazel-out/k8/bin/db/t.h; true'",
         "db generate"},
        {"bash external/bazel_tools/tools/test/test-setup.sh app/smoke", "app test"},
        {"bash external/bazel_tools/tools/test/generate-xml.sh bazel-out/k8/testlogs/app/t/t.xml",
         "app test"},
    };
    int64_t actions[G_N_ELEMENTS(CASES)];
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *sandbox = g_strdup_printf("/base/sandbox/%zu/execroot/_main", i);
        int64_t wrapper = sketch_run(r, server, i + 1, i + 2, sandbox, "linux-sandbox -- action");
        actions[i] = sketch_run(r, wrapper, i + 1, i + 2, sandbox, CASES[i][0]);
    }
    g_autoptr(Profile) profile = profile_of(r);
    assert_stage(profile, server, "(bazel) other");
    assert_stage(profile, probe, "(bazel) configure");
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_stage(profile, actions[i], CASES[i][1]);
    assert_blind_spot(profile, "Bazel used 4.0s of CPU");
}

TEST(gradles_stages_are_its_modules_and_not_its_daemons_folder)
{
    g_autoptr(Recording) r = sketch_new("java -jar gradle/gradle-wrapper.jar build", 9, 2);
    int64_t daemon =
        sketch_process(r, (Sketch){0, 0, 9, 6, "java -cp a.jar org.gradle.GradleDaemon",
                                   .directory = "/src/home/daemon/9"});
    int64_t worker = sketch_run(r, daemon, 1, 9, "home/workers", "java org.GradleWorkerMain");
    int64_t gcc =
        sketch_run(r, daemon, 2, 3, "libs/c/build/obj/main", "gcc -c /src/libs/c/src/a.c");
    int64_t javac = sketch_run(r, daemon, 3, 4, "core", "javac src/main/java/A.java");
    int64_t test = sketch_run(r, daemon, 4, 5, "app",
                              "java org.GradleWorkerMain \"'Gradle Test Executor 1'\"");
    g_autoptr(Profile) profile = profile_of(r);
    assert_name(profile, daemon, "java Gradle daemon");
    assert_stage(profile, daemon, "(gradle) other");
    assert_stage(profile, worker, "(gradle) other");
    assert_stage(profile, gcc, "libs/c compile");
    assert_stage(profile, javac, "core compile");
    assert_stage(profile, test, "app test");
    assert_blind_spot(profile, "Gradle used 6.");
}

static void use_at(Recording *r, int64_t process, double time_s, FileAccess access,
                   const char *paths)
{
    sketch_files(r, process, access, paths);
    r->file_uses[r->file_use_count - 1].time_ns = sketch_ns(time_s);
}

static void assert_stage_cpu(const Profile *profile, const char *name, double cpu_s)
{
    double found_s = 0;
    for (size_t i = 0; i < profile->stages->count; i++) {
        g_autofree char *label = stage_label(&profile->stages->items[i]);
        if (g_str_equal(label, name))
            found_s = (double)profile->stages->items[i].usage.cpu_ns / 1e9;
    }
    assert_near(found_s, cpu_s);
}

TEST(what_gradle_compiles_by_itself_goes_by_the_files_of_each_module)
{
    g_autoptr(Recording) r = sketch_new("java -jar gradle/gradle-wrapper.jar build", 20, 2);
    r->processes[0].usage.cpu_ns = 0;
    int64_t daemon = sketch_process(r, (Sketch){0, 0, 20, 24, "java org.gradle.GradleDaemon",
                                                .directory = "/src/home/daemon/9"});
    /* It keeps one core busy, but two from the 4th second to the 8th. */
    sketch_sample(r, 4)->process_cpu_ns = sketch_ns(4);
    sketch_sample(r, 8)->process_cpu_ns = sketch_ns(12);
    sketch_sample(r, 20)->process_cpu_ns = sketch_ns(24);
    use_at(r, daemon, 1, ACCESS_READ, "app/src/main/java/A.java old/src/main/java/O.java");
    use_at(r, daemon, 4, ACCESS_READ, "core/src/main/java/C.java");
    use_at(r, daemon, 8, ACCESS_WROTE, "core/build/classes/java/main/C.class");
    use_at(r, daemon, 10, ACCESS_READ, "app/src/main/java/A.java");
    use_at(r, daemon, 12, ACCESS_READ, "libs/util/src/U.kt");
    use_at(r, daemon, 14, ACCESS_WROTE, "libs/util/build/classes/kotlin/main/U.class");
    use_at(r, daemon, 15, ACCESS_WROTE, "app/build/classes/java/main/A.class");
    use_at(r, daemon, 19, ACCESS_WROTE, "core/build/libs/core.jar");
    int64_t later = sketch_run(r, daemon, 19, 20, "app", "protoc a.proto");
    r->processes[later].usage.cpu_ns = 0;
    g_autoptr(Profile) profile = profile_of(r);
    assert_stage_cpu(profile, "core compile", 8);
    assert_stage_cpu(profile, "app compile", 4);
    assert_stage_cpu(profile, "libs/util compile", 1);
    assert_stage_cpu(profile, "(gradle) other", 11);
    assert_stage(profile, later, "app generate");
    assert_blind_spot(profile, "Gradle used 11s of CPU within its own processes apart from");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(several_sources_go_by_the_one_that_took_the_time_or_failed),
        cmocka_unit_test(crates_go_by_name_target_and_version),
        cmocka_unit_test(go_goes_by_package_and_typescript_by_project),
        cmocka_unit_test(bazels_stages_are_its_packages),
        cmocka_unit_test(gradles_stages_are_its_modules_and_not_its_daemons_folder),
        cmocka_unit_test(what_gradle_compiles_by_itself_goes_by_the_files_of_each_module),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
