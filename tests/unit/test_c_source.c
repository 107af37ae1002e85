/* What is read from the text of C and C++ files. */
#include "tests/unit/unit.h"

#include "toolchains/c_source.h"

static CodeMeasures measure(const char *text)
{
    CodeMeasures code;
    g_autoptr(GString) includes = g_string_new(nullptr);
    assert_true(c_source_scan("a.h", text, &code, includes));
    return code;
}

static void assert_includes(const char *text, const char *expected)
{
    g_autoptr(GString) includes = g_string_new(nullptr), found = g_string_new(nullptr);
    assert_true(c_source_scan("a.h", text, &(CodeMeasures){}, includes));
    for (size_t at = 0; at < includes->len; at += strlen(includes->str + at) + 1) {
        IncludeLine line = include_line_parse(includes->str + at);
        include_line_append(g_string_append(found, at > 0 ? " " : ""), &line);
    }
    assert_string_equal(found->str, expected);
}

static void lines_are_found_in_order_however_they_are_spelled(void **)
{
    assert_includes("\uFEFF#include <a>\r\n  #  include\"b c.h\" // <x>\n#include_next <d//e.h>\n"
                    "/* */ #/* */import \\\n <f.h>\n#include NAME\n#include <open\n",
                    "<a> \"b c.h\" +<d//e.h> <f.h> \"\"");
}

static void comments_and_strings_hide_lines(void **)
{
    assert_includes("/*\n#include <a>\n*/\nR\"x(\n)\"\n#include <b>\n)x\";\nint n = 1'000; /*\n"
                    "#include <c>\n*/\n#error don't\n\"/*\"\n#include <d>\nx #include <e>\n"
                    "#pragma x \\\n#include <f>\n",
                    "<d>");
}

static void a_guard_is_no_condition_and_no_define(void **)
{
    const char *text = "#ifndef A_H\n#define A_H\n#include <a>\n#define X\n#include <b>\n#endif\n";
    assert_includes(text, "<a> #<b>");
    assert_includes("#if !defined(A_H)\n#define A_H\n#include <a>\n#endif", "<a>");
    assert_includes("#ifndef A_H\n#define A\n#include <a>\n#endif", "?#<a>");
    assert_int_equal(measure(text).is_guarded, 1);
    assert_int_equal(measure("#pragma once").is_guarded, 1);
    assert_int_equal(measure("int a;\n#ifndef N\n#define N 8\n#endif").is_guarded, 0);
}

static void conditions_are_told_apart(void **)
{
    assert_includes("#if X\n#include <a>\n#else\n#include <b>\n#endif\n#include <c>",
                    "?<a> ?<b> <c>");
    assert_includes("#if 0\n#if X\n#else\n#include <a>\n#endif\n#else\n#include <b>\n#endif",
                    "<b>");
    assert_includes("#ifdef _WIN32\n#include <a>\n#elif X\n#include <b>\n#endif", "!<a> ?<b>");
    assert_includes("#ifndef _WIN32\n#include <a>\n#else\n#include <b>\n#endif", "?<a> !<b>");
    assert_includes("#if defined(_WIN32) || X\n#include <a>\n#endif", "?<a>");
    assert_includes("#if defined(__BMI__) || __AVX2__\n#include <a>\n#include "
                    "\"b\"\n#else\n#include <c>\n#endif",
                    "!<a> ?\"b\" ?<c>");
    assert_includes(
        "#if __AVX2__ || X\n#include <a>\n#endif\n#ifndef __AVX__\n#include <b>\n#endif",
        "?<a> ?<b>");
}

static void conditions_give_the_oldest_standard(void **)
{
    assert_includes("#if __cplusplus < 201103L\n#include <a>\n#else\n#include <b>\n"
                    "#if __cplusplus > 201703L\n#include <c>\n#endif\n#endif\n"
                    "#if __cplusplus >= 201703L && X\n#include <d>\n#else\n#include <e>\n#endif\n"
                    "#ifdef __glibcxx_print // C++ >= 23\n#include <f>\n#endif",
                    "?<a> ?2011<b> ?2020<c> ?2017<d> ?<e> ?2023<f>");
    assert_includes("#if (X && __cplusplus > 202302L)\n#include <a>\n#endif\n"
                    "#if __cpp_lib_concepts\n#include <b>\n#endif",
                    "?2026<a> ?2020<b>");
    assert_int_equal(measure("a\n#if __cplusplus >= 202002L\nb c\n#endif\nd").cxx20_tokens, 2);
}

static void only_code_counts(void **)
{
    CodeMeasures code = measure("// a b\nint x = 1.5; /* c */\n#define D d e\n#if 0\nf\n#endif\n"
                                "#ifdef _GLIBCXX_DEBUG\ng\n#endif");
    assert_int_equal(code.tokens, 5);
    assert_int_equal(code.macros, 1);
}

static void templates_classes_and_bodies_are_told_apart(void **)
{
    CodeMeasures code = measure("namespace std VISIBLE(default) {"
                                "template <class T> T f(T t) noexcept { return t; }"
                                "template <class T> struct S;"
                                "struct C : B<int> { int g() const { if (x) { y; } } };"
                                "struct C *h(void) { z; }"
                                "int a[N(1)] = {1};"
                                "}");
    assert_int_equal(code.templates, 2);
    assert_int_equal(code.template_tokens, 16 + 7);
    assert_int_equal(code.classes, 1);
    assert_int_equal(code.functions, 3);
    assert_int_equal(code.body_tokens, 9 + 3);
}

static void branches_that_each_open_a_body_open_it_once(void **)
{
    CodeMeasures code = measure("#if X\nint f(int) {\n#else\nint f() {\n#endif\n} int a, b;");
    assert_int_equal(code.body_tokens, 1);
}

static void evaluations_outside_templates_count(void **)
{
    assert_int_equal(measure("constexpr int a = f(); static_assert(a); template class V<int>;"
                             "extern template class V<char>; constexpr C() = default;"
                             "template <class T> constexpr int b = 1;")
                         .evaluations,
                     3);
}

static void other_languages_are_not_measured(void **)
{
    g_autoptr(GString) includes = g_string_new(nullptr);
    CodeMeasures code;
    assert_false(c_source_scan("lib.rs", "#include <a>", &code, includes));
    assert_false(c_source_scan("link.ld", "# if in doubt\nSECTIONS {}", &code, includes));
    assert_int_equal(includes->len, 0);
    assert_true(c_source_scan("Eigen/Dense", "#include \"Core\"", &code, includes));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_found_in_order_however_they_are_spelled),
        cmocka_unit_test(comments_and_strings_hide_lines),
        cmocka_unit_test(a_guard_is_no_condition_and_no_define),
        cmocka_unit_test(conditions_are_told_apart),
        cmocka_unit_test(conditions_give_the_oldest_standard),
        cmocka_unit_test(only_code_counts),
        cmocka_unit_test(templates_classes_and_bodies_are_told_apart),
        cmocka_unit_test(branches_that_each_open_a_body_open_it_once),
        cmocka_unit_test(evaluations_outside_templates_count),
        cmocka_unit_test(other_languages_are_not_measured),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
