/* What command lines say: the tool, the kind, the inputs and the output. */
#include "tests/unit/profiled.h"
#include "tests/unit/unit.h"
#include "toolchains/c_options.h"
#include "toolchains/schedulers.h"

typedef struct {
    const char *command;
    const char *expected; /* "TOOL KIND INPUTS > OUTPUT + SIDE", with paths relative to /src */
} Case;

static const char *relative(const char *path)
{
    return g_str_has_prefix(path, "/src/") ? path + 5 : path;
}

static void check_cases(const Case *cases)
{
    for (; cases->command != nullptr; cases++) {
        g_autoptr(Recording) recording = sketch_new(cases->command, 1, 1);
        g_autoptr(Profile) profile = profile_of(recording);
        const Invocation *invocation = &profile->invocations->items[0];
        g_autoptr(GString) found = g_string_new(nullptr);
        g_string_printf(found, "%s %s", invocation->tool, KIND_NAMES[invocation->kind]);
        for (size_t i = 0; i < invocation->input_count; i++)
            g_string_append_printf(found, " %s", relative(invocation->inputs[i]));
        if (invocation->output != nullptr)
            g_string_append_printf(found, " > %s", relative(invocation->output));
        if (invocation->side_output != nullptr)
            g_string_append_printf(found, " + %s", relative(invocation->side_output));
        assert_string_equal(found->str, cases->expected);
    }
}

TEST(c_compilers_give_source_and_object)
{
    check_cases((Case[]){
        {"gcc -O2 -c lib/../a.c -o ./out/a.o", "gcc compile a.c > out/a.o"},
        {"cc -c lib/a.c", "cc compile lib/a.c > a.o"},
        {"cc -S a.c", "cc compile a.c > a.s"},
        {"cc -c a.c b.c", "cc compile a.c b.c"},
        {"cc a.c -oprog", "cc compile a.c > prog"},
        {"/usr/bin/x86_64-linux-gnu-g++-12 -include pch.h -MT a.o -MF a.d -c a.cc -o a.o",
         "x86_64-linux-gnu-g++-12 compile a.cc > a.o"},
        {"x86_64-w64-mingw32-gcc-posix -c a.c", "x86_64-w64-mingw32-gcc-posix compile a.c > a.o"},
        {"./xgcc -B ./ -x c -c table.inc -o t.o", "xgcc compile table.inc > t.o"},
        {"g++ -c all.h", "g++ compile all.h > all.h.gch"},
        {"clang -cc1 -triple x86_64 -emit-obj -main-file-name a.c -o a.o -x c lib/a.c",
         "clang compile lib/a.c > a.o"},
        {"as --64 -o boot.o boot.s", "as compile boot.s > boot.o"},
        {"acme-compiler -c a.c -o a.o", "acme-compiler compile a.c > a.o"},
        {},
    });
}

TEST(modules_and_precompiled_headers_are_inputs_and_outputs)
{
    check_cases((Case[]){
        {"g++ -x c++-header all.h", "g++ compile all.h > all.h.gch"},
        {"g++ lib/all.hpp", "g++ compile lib/all.hpp > lib/all.hpp.gch"},
        {"g++ -x c++-header all.cc", "g++ compile all.cc > all.cc.gch"},
        {"g++ a.cc all.h", "g++ compile a.cc all.h > a.out"},
        {"clang++ -include-pch all.pch -c a.cc", "clang++ compile a.cc all.pch > a.o"},
        {"clang++ -Xclang -include-pch -Xclang all.pch -c a.cc",
         "clang++ compile a.cc all.pch > a.o"},
        {"clang++ --precompile x.cppm", "clang++ compile x.cppm > x.pcm"},
        {"clang++ -c x.pcm", "clang++ compile x.pcm > x.o"},
        {"clang++ -fmodule-file=x=x.pcm -fmodule-file=w.pcm -fmodule-output=y.pcm -c y.cppm",
         "clang++ compile y.cppm x.pcm w.pcm > y.o + y.pcm"},
        {"clang++ -fmodule-output -c y.cppm -o out/y.o",
         "clang++ compile y.cppm > out/y.o + out/y.pcm"},
        {"clang++ -c a.cc -include-pch", "clang++ compile a.cc > a.o"},
        {},
    });
}

TEST(launchers_give_way_to_the_compiler)
{
    check_cases((Case[]){
        {"ccache gcc -c a.c -o a.o", "gcc compile a.c > a.o"},
        {"ccache debug=true distcc clang++-14 -c a.cc", "clang++-14 compile a.cc > a.o"},
        {"/bin/sh bin/distcc gcc -c a.c", "gcc compile a.c > a.o"},
        {"ccache --show-stats", "ccache other"},
        {},
    });
}

TEST(questions_to_a_compiler_are_no_compiles)
{
    check_cases((Case[]){
        {"gcc --version", "gcc other"},
        {"gcc -Werror -mno-sse -c -x c /dev/null -o tmp.o", "gcc other > tmp.o"},
        {"gcc -E a.c -o a.i", "gcc other a.c > a.i"},
        {"gcc -MM a.c", "gcc other a.c"},
        {"ld -v", "ld other"},
        {"rustc -vV", "rustc other"},
        {"ar t liba.a", "ar other"},
        {"gcc -o", "gcc other"},
        {},
    });
}

TEST(linkers_and_archivers_give_their_product)
{
    check_cases((Case[]){
        {"c++ -o app a.o -L lib -lm libz.so.1 -Wl,-soname,x.so", "c++ link a.o libz.so.1 > app"},
        {"ld.lld -T link.lds -soname libx.so.1 -o libx.so a.o", "ld.lld link a.o > libx.so"},
        {"llvm-ar-14 rcs liba.a a.o b.o", "llvm-ar-14 archive a.o b.o > liba.a"},
        {"ar --plugin lto.so -c -r liba.a a.o", "ar archive a.o > liba.a"},
        {"ranlib --plugin lto.so liba.a", "ranlib archive liba.a > liba.a"},
        {"gcc-ranlib liba.a", "gcc-ranlib archive liba.a > liba.a"},
        {},
    });
}

TEST(rust_and_go_give_their_packages)
{
    check_cases((Case[]){
        {"rustc --crate-name net src/lib.rs --crate-type lib --emit=dep-info,link "
         "-C extra-filename=-9f --out-dir deps --extern log=deps/liblog.rlib",
         "rustc compile src/lib.rs deps/liblog.rlib > deps/libnet-9f.rlib + deps/libnet-9f.rmeta"},
        {"rustc main.rs -o app", "rustc compile main.rs > app"},
        {"rustc main.rs", "rustc compile main.rs > main"},
        {"/go/pkg/tool/linux_amd64/compile -o /w/_pkg_.a -p net os=/w/os.a -pack ./a.go ./b.go",
         "compile compile a.go b.go /w/os.a > /w/_pkg_.a"},
        {"/go/pkg/tool/linux_amd64/link -o /w/a.out /w/_pkg_.a", "link link /w/_pkg_.a > /w/a.out"},
        {"/usr/bin/link a.o b.o", "link other a.o b.o"},
        {},
    });
}

TEST(tools_that_take_a_compilers_command_line_compile_nothing)
{
    check_cases((Case[]){
        {"clang-scan-deps-22 -format=p1689 -- clang++ -x c++ a.cc -c -o a.o -resource-dir lib/22",
         "clang-scan-deps-22 other a.cc"},
        {"clang-tidy --fix a.c -- -c a.c -o a.o", "clang-tidy other a.c a.c"},
        {"sparse -c a.c -o a.o", "sparse other a.c"},
        {"clang --analyze a.c -o a.plist", "clang other a.c > a.plist"},
        {"acme-lint -- -c a.c -o a.o", "acme-lint other a.c > a.o"},
        {"acme-lint /usr/bin/gcc -c a.c -o a.o", "acme-lint other a.c > a.o"},
        {"acme-compiler -B tools/as -c a.c -o a.o", "acme-compiler compile a.c > a.o"},
        {},
    });
}

TEST(an_assemblers_dependency_file_is_no_source)
{
    check_cases((Case[]){
        {"nasm -MD x.d -f elf64 -P config.asm x.asm -o x.o", "nasm compile x.asm > x.o"},
        {"nasm -MD -felf64 -o x.o x.nasm", "nasm compile x.nasm > x.o"},
        {"nasm -M x.asm", "nasm other x.asm"},
        {"nasm -v", "nasm other"},
        {"yasm -m amd64 -g dwarf2 -o x.o x.asm", "yasm compile x.asm > x.o"},
        {"as --MD x.d x.s -o x.o", "as compile x.s > x.o"},
        {"gdc -MD x.d -c", "gdc compile x.d > x.o"},
        {},
    });
}

TEST(bundlers_compile_unless_they_are_asked_something_else)
{
    check_cases((Case[]){
        {"node node_modules/.bin/tsc", "tsc compile"},
        {"node node_modules/.bin/tsc --version", "tsc other"},
        {"esbuild a.ts --bundle --outfile=out/a.js", "esbuild compile a.ts > out/a.js"},
        {"node webpack/bin/webpack.js --config prod.js", "webpack.js compile"},
        {"node .bin/vite build", "vite compile"},
        {"node .bin/vite preview", "vite other"},
        {"node /usr/bin/npm run build", "npm other"},
        {"node install.js", "node other install.js"},
        {},
    });
}

TEST(a_script_is_its_interpreters_input)
{
    check_cases((Case[]){
        {"python3.11 -u tools/gen.py spec.json -o table.c",
         "python3.11 other tools/gen.py spec.json > table.c"},
        {"python3 -c 'import a.b'", "python3 other"},
        {"/bin/sh -eo pipefail run-cc", "sh other run-cc"},
        {"/bin/sh -ec ./configure", "sh other"},
        {"/bin/sh ./configure", "configure other"},
        {"''", "unknown other"},
        {},
    });
}

static void assert_makeflags(const char *variable, int64_t slots, bool jobserver)
{
    MakeFlags flags = NO_MAKEFLAGS;
    makeflags_read(variable, &flags);
    assert_int_equal(flags.slots, slots);
    assert_int_equal(flags.jobserver, jobserver);
}

TEST(makeflags_give_the_slots_and_the_jobserver)
{
    assert_makeflags("MAKEFLAGS=ks -j8 --jobserver-auth=3,4", 8, true);
    assert_makeflags("MAKEFLAGS= --jobserver-fds=3,4 -j", 0, true);
    assert_makeflags("MAKEFLAGS=-j 4", 4, false);
    assert_makeflags("MAKEFLAGS=-j2 --jobs=6", 6, false);
    assert_makeflags("MAKEFLAGS=s -- -j4 --jobserver-auth=3,4", -1, false);
    assert_makeflags("MAKEFLAGS=", -1, false);
    assert_makeflags("MFLAGS=-j4", -1, false);
}

TEST(a_draft_standard_has_the_year_that_it_was_published_in)
{
    static const struct {
        char *option;
        int year;
    } CASES[] = {{"-std=c++98", 1998}, {"-std=c++0x", 2011}, {"-std=gnu++1z", 2017},
                 {"-std=c++17", 2017}, {"-std=c++2a", 2020}, {"-std=c++2b", 2023},
                 {"-std=c2x", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        char *argv[] = {"g++", CASES[i].option, "-c", "a.cc", nullptr};
        assert_int_equal(c_options_parse(argv, "a.cc", nullptr).standard, CASES[i].year);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(c_compilers_give_source_and_object),
        cmocka_unit_test(modules_and_precompiled_headers_are_inputs_and_outputs),
        cmocka_unit_test(launchers_give_way_to_the_compiler),
        cmocka_unit_test(questions_to_a_compiler_are_no_compiles),
        cmocka_unit_test(linkers_and_archivers_give_their_product),
        cmocka_unit_test(rust_and_go_give_their_packages),
        cmocka_unit_test(tools_that_take_a_compilers_command_line_compile_nothing),
        cmocka_unit_test(an_assemblers_dependency_file_is_no_source),
        cmocka_unit_test(bundlers_compile_unless_they_are_asked_something_else),
        cmocka_unit_test(a_script_is_its_interpreters_input),
        cmocka_unit_test(makeflags_give_the_slots_and_the_jobserver),
        cmocka_unit_test(a_draft_standard_has_the_year_that_it_was_published_in),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
