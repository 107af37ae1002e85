/* No stage rule can make a report slow. */
#include <string.h>

#include "report/analysis/stages/command_pattern.h"
#include "report/format/blind_spots.h"
#include "tests/unit/config_text.h"
#include "tests/unit/profiled.h"
#include "tests/unit/unit.h"

static char *random_text(GRand *random, const char *const *parts, size_t count, int most)
{
    GString *text = g_string_new(nullptr);
    for (int left = g_rand_int_range(random, 1, most); left > 0; left--)
        g_string_append(text, parts[g_rand_int_range(random, 0, (int)count)]);
    return g_string_free(text, false);
}

TEST(quick_gaps_match_the_same_lines)
{
    static const char *const SYNTAX[] = {
        ".*",  ".*",   ".*",   ".*",    ".+",     ".*?",   ".+?",         ".*+",  "a",
        "a",   "b",    "ab",   "c",     ".",      "\\.",   "\\w",         "\\s",  "\\b",
        "|",   "^",    "$",    "(",     ")",      "*",     "+",           "?",    "{2}",
        "\n",  "[.*]", "[]|]", "[^a]",  "(a|bc)", "(a.*)", "(?=b)",       "(?i)", "\\1",
        "\\|", "(?s)", "é",    "(?!a)", "\\\\",   "(?:b)", "[[:alpha:]|]"};
    static const char *const TEXT[] = {"a", "a", "b",  "b",  "c", "A",
                                       ".", " ", "\n", "\r", "|", "é"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int changed = 0, matched = 0;
    for (int i = 0; i < 5000; i++) {
        g_autofree char *typed = random_text(random, SYNTAX, G_N_ELEMENTS(SYNTAX), 9);
        g_autoptr(GRegex) slow = g_regex_new(typed, 0, 0, nullptr);
        if (slow == nullptr)
            continue;
        g_autofree char *text = pattern_with_quick_gaps(typed);
        g_autoptr(GRegex) quick = g_regex_new(text, G_REGEX_OPTIMIZE, 0, nullptr);
        if (quick == nullptr)
            fail_msg("%s became %s", typed, text);
        changed += strcmp(typed, text) != 0;
        for (int j = 0; j < 30; j++) {
            g_autofree char *line = random_text(random, TEXT, G_N_ELEMENTS(TEXT), 16);
            bool matches = g_regex_match(slow, line, 0, nullptr);
            if (g_regex_match(quick, line, 0, nullptr) != matches)
                fail_msg("%s and %s differ on '%s'", typed, text, line);
            matched += matches;
        }
    }
    assert_true(changed > 1000 && matched > 10000);
}

static int64_t add_long_compiles(Recording *recording, int count, const char *source)
{
    g_autoptr(GString) command = g_string_new("gcc -c");
    for (int i = 0; i < 600; i++)
        g_string_append(command, " -I/src/include");
    g_string_append_printf(command, " %s -o a.o", source);
    int64_t process = NONE;
    while (count-- > 0)
        process = sketch_run(recording, 0, 0, 1, ".", command->str);
    return process;
}

static void add_rule(Recording *recording, const char *name, const char *command)
{
    recording_append(recording, TABLE_STAGE_RULE, &(StageRule){name, .command = command});
}

TEST(a_rule_of_several_gaps_holds_on_long_commands)
{
    g_autoptr(Recording) r = sketch_new("make", 1, 1);
    add_rule(r, "cxx", ".*inc.*src.*\\.(cpp|cc) ");
    int64_t c = add_long_compiles(r, 100, "a.c"), cxx = add_long_compiles(r, 1, "a.cc");
    g_autoptr(Profile) profile = profile_of(r);
    assert_stage(profile, c, "compile");
    assert_stage(profile, cxx, "cxx compile");
    g_autoptr(GPtrArray) blind_spots = blind_spots_describe(profile);
    assert_int_equal(blind_spots->len, 0);
}

TEST(a_slow_rule_is_given_up_whole_and_the_others_hold)
{
    g_autoptr(Recording) r = sketch_new("make", 1, 1);
    add_rule(r, "slow", "(inc|lib).*(src|lib).*\\.(cpp|cc) ");
    add_rule(r, "compiler", "gcc");
    int64_t early = add_long_compiles(r, 1, "a.cc"), late = add_long_compiles(r, 3000, "a.c");
    g_autoptr(Profile) profile = profile_of(r);
    assert_stage(profile, early, "compiler compile");
    assert_stage(profile, late, "compiler compile");
    g_autoptr(GPtrArray) blind_spots = blind_spots_describe(profile);
    assert_int_equal(blind_spots->len, 1);
    assert_non_null(strstr(blind_spots->pdata[0], "'slow' was given up: it takes"));
}

TEST(a_recording_with_more_rules_than_a_config_may_have_opens_without_them)
{
    g_autoptr(Recording) r = sketch_new("make", 1, 1);
    for (int i = 0; i <= MOST_STAGE_RULES; i++)
        add_rule(r, "compiler", "gcc");
    int64_t compile = add_long_compiles(r, 1, "a.c");
    g_autoptr(Profile) profile = profile_of(r);
    assert_stage(profile, compile, "compile");
    g_autoptr(GPtrArray) blind_spots = blind_spots_describe(profile);
    assert_non_null(strstr(blind_spots->pdata[0], "too many"));
}

TEST(aliases_cannot_multiply_the_rules_past_the_size_of_a_file)
{
    g_autofree char *name = g_strnfill(20000, 'x');
    g_autoptr(GString) text = g_string_new(nullptr);
    g_string_printf(text, "stages:\n- &a {name: %s, command: gcc}\n", name);
    for (int i = 0; i < 990; i++)
        g_string_append(text, "- *a\n");
    g_autoptr(GError) error = nullptr;
    assert_null(config_from_text(text->str, -1, &error));
    assert_non_null(strstr(error->message, "more than 1 MiB"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quick_gaps_match_the_same_lines),
        cmocka_unit_test(a_rule_of_several_gaps_holds_on_long_commands),
        cmocka_unit_test(a_slow_rule_is_given_up_whole_and_the_others_hold),
        cmocka_unit_test(a_recording_with_more_rules_than_a_config_may_have_opens_without_them),
        cmocka_unit_test(aliases_cannot_multiply_the_rules_past_the_size_of_a_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
