/* Which dependency file a command names, and what its rules say. */
#include <string.h>

#include "collectors/declared/make_rules.h"
#include "tests/unit/unit.h"
#include "toolchains/dependency_options.h"

TEST(each_tool_names_its_file_in_its_own_way)
{
    static const char *const CASES[][2] = {
        {"gcc -MD -c src/a.c", "a.d"},
        {"x86_64-linux-gnu-g++-16 -MMD -c a.cc -o o.1/a.cc.o", "o.1/a.cc.d"},
        {"cc -MD -c a.c -o o.1/a", "o.1/a.d"},
        {"cc -MD -MF first -MFlast -c a.c", "last"},
        {"cc -MF x.d -c a.c", nullptr},
        {"cc -Wp,-MD,.a.d,-MT,a.o -c a.c", ".a.d"},
        {"cc -Wp,-MD,.a.d -MF b.d -c a.c", "b.d"},
        {"cc -M a.c", STANDARD_OUTPUT},
        {"cc -MM a.c -o a.dep", "a.dep"},
        {"cc -E -MD src/a.c", "a.d"},
        {"cc -MD a.o b.o -o program", nullptr},
        {"cc -MD -c a.c b.c", nullptr},
        {"cc1plus -quiet -MD b.d b.cc -o /tmp/b.s", "b.d"},
        {"cc1 -MMD a.d -MF other a.c", "other"},
        {"clang -cc1 -emit-obj -dependency-file a.d -o a.o a.c", "a.d"},
        {"clang -Xclang -dependency-file -Xclang x.d -c a.c", "x.d"},
        {"ccache distcc cc -MD -MF x.d -c a.c", "x.d"},
        {"bash ./libtool --mode=compile cc -MD -MF x.Tpo -c -o x.lo x.c", nullptr},
        {"vendorcc -MD -c a.c -o a.o", "a.d"},
        {"tar -MD a.c", nullptr},
        {"nvcc --generate-dependencies-with-compile --dependency-output k.d -c k.cu", "k.d"},
        {"nasm -f elf64 -MD x.d x.asm -o x.o", "x.d"},
        {"nasm -MD -MF x.d x.asm", "x.d"},
        {"nasm -o x.o x.asm -MD", "x.d"},
        {"as --MD x.d x.s -o x.o", "x.d"},
        {"aarch64-linux-gnu-ld --dependency-file=l.d a.o", "l.d"},
        {"ld.lld --dependency-file l.d a.o", "l.d"},
        {"mlir-tblgen -d t.d -dialect=x t.td", "t.d"},
        {"ldc2 --makedeps=a.dep a.d", "a.dep"},
        {"dmd -makedeps a.d", nullptr},
        {"cc -Wp,-DA,-MD,x.d -c a.c", "x.d"},
        {"protoc --dependency_out=p.d p.proto", "p.d"},
        {"rustc --emit=dep-info,link my-tool.rs", "./my-tool.d"},
        {"rustc --crate-name c --emit=dep-info,link -C extra-filename=-1 --out-dir o l.rs",
         "o/c-1.d"},
        {"rustc --emit dep-info --emit link -o o/z.out a.rs", "o/z.d"},
        {"rustc --emit=dep-info -o z a.rs", "z"},
        {"rustc --emit=obj=a.o --emit=dep-info=.a.d a.rs", ".a.d"},
        {"rustc --emit=link a.rs", nullptr},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(GStrv) argv = g_strsplit(CASES[i][0], " ", -1);
        DependencyFile file = {};
        bool found = dependency_file_of(argv, "", 0, &file);
        if (found != (CASES[i][1] != nullptr) || g_strcmp0(file.path, CASES[i][1]) != 0)
            fail_msg("`%s` gave %s", CASES[i][0], file.path ?: "none");
        dependency_file_clear(&file);
    }
}

TEST(only_gccs_backends_heed_the_variables)
{
    static const char ENVIRONMENT[] = "A=b\0SUNPRO_DEPENDENCIES=all target";
    DependencyFile file;
    char *driver[] = {"clang", "-c", "a.c", nullptr}, *backend[] = {"cc1", "a.c", nullptr};
    assert_false(dependency_file_of(driver, ENVIRONMENT, sizeof ENVIRONMENT, &file));
    assert_true(dependency_file_of(backend, ENVIRONMENT, sizeof ENVIRONMENT, &file));
    assert_string_equal(file.path, "all");
    assert_string_equal(file.source, "a.c");
    dependency_file_clear(&file);
}

static void append_words(GString *text, Strings words)
{
    for (size_t at = 0; at < words.size; at += strlen(words.data + at) + 1)
        g_string_append_printf(text, "[%s]", words.data + at);
}

static void describe_rule(void *text, Strings targets, Strings prerequisites)
{
    append_words(text, targets);
    append_words(g_string_append_c(text, '<'), prerequisites);
    g_string_append_c(text, ';');
}

TEST(rules_are_read_as_make_reads_them)
{
    static const char *const CASES[][2] = {
        {"a.o b.o: a.c \\\n x.h\nx.h:\n", "[a.o][b.o]<[a.c][x.h];"},
        {"a.o: a.c\\\r\n x.h\r\n\r\nb.o : b.c", "[a.o]<[a.c][x.h];[b.o]<[b.c];"},
        {"a.o:\\\n a.c", "[a.o]<[a.c];"},
        {"a\\ b.o: c\\ d\\#$$.h e\\:f", "[a b.o]<[c d#$.h][e:f];"},
        {"a: b\\\\ c\\\\\\ d e\\f", "[a]<[b\\][c\\ d][e\\f];"},
        {"a: b\\\\\nc: d", "[a]<[b\\\\];[c]<[d];"},
        {"a:b.o: c:d.h e=f.h", "[a:b.o]<[c:d.h][e=f.h];"},
        {"a b &: c\nd:: e", "[a][b]<[c];[d]<[e];"},
        {"# env-dep:A=b \\\nc: d\na: b # c\n\tcc: d\n", "[a]<[b];"},
        {"a: b | c\nd: e ; f g\n", "[a]<[b];[d]<[e];"},
        {"A := b: c\na: A = b\nA += b:c", ""},
        {"f.o f.gcm: f.cc p.gcm\nf.o f.gcm: f:p.c++-module\nf.c++-module: f.gcm\n"
         ".PHONY: f.c++-module all\nf.gcm:| f.o\nCXX_IMPORTS += f:p.c++-module\n",
         "[f.o][f.gcm]<[f.cc][p.gcm];"},
        {": a\nb\\", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GString) text = g_string_new(nullptr);
        make_rules_parse(CASES[i][0], describe_rule, text);
        assert_string_equal(text->str, CASES[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_tool_names_its_file_in_its_own_way),
        cmocka_unit_test(only_gccs_backends_heed_the_variables),
        cmocka_unit_test(rules_are_read_as_make_reads_them),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
