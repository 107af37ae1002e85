#include "tests/unit/unit.h"
#include "toolchains/programs.h"

/* In `expected`, a bar ends each word. */
static void assert_words(const ResponseSyntax *syntax, const char *text, const char *expected)
{
    g_autoptr(GString) words = g_string_new(nullptr);
    response_split(syntax, text, words);
    for (size_t i = 0; i < words->len; i++)
        words->str[i] = (char)(words->str[i] ?: '|');
    assert_string_equal(words->str, expected);
}

TEST(gcc_is_not_a_shell)
{
    const ResponseSyntax *gcc = response_syntax_of("/usr/bin/x86_64-linux-gnu-gcc-12", "@a");
    assert_words(gcc, " -c\r\n'a b'.c \"\" x\\ y #z\n", "-c|a b.c||x y|#z|");
    assert_words(gcc, "'it\\'s' \"a\\b\" \"'\" 'open end", "it's|ab|'|open end|");
    assert_words(gcc, " \n", "");
    assert_words(gcc, "a\\", "a\\|");
}

TEST(rustc_takes_each_line_as_it_is)
{
    const ResponseSyntax *rustc = response_syntax_of("sccache", "/opt/rust/bin/rustc");
    assert_words(rustc, "--cfg\r\nfeature=\"a b\"\n\n it's\\n", "--cfg|feature=\"a b\"|| it's\\n|");
}

TEST(javac_has_comments_and_escapes_only_between_quotes)
{
    const ResponseSyntax *javac = response_syntax_of("javac", "@a");
    assert_words(javac, "# it's\na\\b \"c\\t\\\\\\\n   d\" e#f # g", "a\\b|c\t\\d|e#f|");
}

TEST(go_reads_the_files_of_old_and_new_releases)
{
    const ResponseSyntax *go = response_syntax_of("/go/pkg/tool/linux_amd64/compile", "@a");
    assert_words(go, "-p\na b\nc\\nd\\\\e\n", "-p|a b|c\nd\\e|");
    assert_words(go, "-p\n\"a b\\\"\"\n\"\"\n", "-p|a b\"||");
    assert_words(go, "cut short\\", "cut short\\|");
    assert_words(&GO_IMPORTS_SYNTAX, "# import config\npackagefile a=/it's here/a.a\n\n",
                 "packagefile|a=/it's here/a.a|");
}

TEST(clang_cl_keeps_backslashes)
{
    const ResponseSyntax *cl = response_syntax_of("clang-cl-16", "@a");
    assert_words(cl, "a\\b\\\\c \"d e\\\\\" \\\"f it's", "a\\b\\\\c|d e\\|\"f|it's|");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gcc_is_not_a_shell),
        cmocka_unit_test(rustc_takes_each_line_as_it_is),
        cmocka_unit_test(javac_has_comments_and_escapes_only_between_quotes),
        cmocka_unit_test(go_reads_the_files_of_old_and_new_releases),
        cmocka_unit_test(clang_cl_keeps_backslashes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
