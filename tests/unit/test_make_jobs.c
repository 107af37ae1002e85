/* What a makefile is taken to say about the order of its jobs. */
#include "tests/unit/fake_driver.h"
#include "tests/unit/unit.h"
#include "toolchains/declared/make_failures.h"

#define assert_rows(command, expected) \
    assert_string_equal(fake_driver_start(fake, command), expected)

static FakeDriver *make_with(const char *command, const char *makefile)
{
    FakeDriver *fake = fake_driver_new(command);
    fake->sees_all_jobs = true;
    fake_driver_write(fake, "Makefile", makefile);
    return fake;
}

TEST(phony_targets_order_sub_makes)
{
    g_autoptr(FakeDriver) fake = make_with("make", "DIRS = base net ui\n"
                                                   "all: $(DIRS)\n"
                                                   "ui: maybe-net\nmaybe-net: net\nnet: base\n"
                                                   "$(DIRS):\n\t$(MAKE) -C $@\n");
    assert_rows("make -C base", "1 only");
    assert_rows("make -C net", "2 after 1; 2 only");
    assert_rows("make -C ui", "3 after 2; 3 only");
}

TEST(a_recipe_ends_with_its_last_line)
{
    g_autoptr(FakeDriver) fake =
        make_with("make b", "a:\n\t@run 'a'\n\n\t-cd x && \\\n\t echo done\n"
                            "b: a ; run b\n\tcd x && echo done\n");
    assert_rows("/bin/sh /bin/run a", "1 only");
    assert_rows("sh -c 'cd x && echo done'", "2 continues 1");
    assert_rows("run b", "3 after 2; 3 only");
    assert_rows("sh -c 'cd x && echo done'", "4 continues 3");
}

TEST(order_only_prerequisites_count_under_each_kind_of_rule)
{
    static const char *const RULES[] = {
        "o/%.o: %.c | gen\n\t$(CC) -c $< -o $@\n",
        "$(OBJECTS): o/%.o: %.c | gen\n\t$(CC) $(FLAGS) -c $< -o $@\n",
        "$(OBJECTS): | gen\n.c.o:\n\t$(CC) -c -o $@ $(shell flags)\n",
        "$(patsubst %.c,o/%.o,a.c b.c): | gen\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++) {
        g_autofree char *text = g_strconcat("SOURCES := a.c\nSOURCES += b.c\n"
                                            "OBJECTS = $(addprefix o/,$(SOURCES:.c=.o))\n"
                                            "all: $(OBJECTS)\ngen:\n\tgenerate\n",
                                            RULES[i], nullptr);
        g_autoptr(FakeDriver) fake = make_with("make", text);
        assert_rows("generate", "1 only");
        assert_rows("cc -c b.c -o o/b.o", "2 after 1; 2 only");
    }
}

TEST(a_job_that_could_be_either_of_two_is_neither)
{
    g_autoptr(FakeDriver) fake = make_with("make", "c: a b\n\trun c\na b:\n\tsleep 1\n");
    assert_rows("sleep 1", "");
    assert_rows("sleep 1", "");
    assert_rows("run c", "");
}

TEST(a_list_is_not_complete_where_the_makefile_hides_some_of_it)
{
    static const char *const HIDING[] = {
        "b: $(shell ls)\n", "$(wildcard *.x): c\n",    "include missing.mk\n",
        "$(call rules)\n",  "x: a .WAIT b\n",          "ifeq ($(shell uname),Linux)\nb: c\nendif\n",
        "b: *.h\n",         ".NOTPARALLEL: other\n",   "X := $(eval b: c)\n",
        "-include *.mk\n",  "b: .EXTRA_PREREQS = c\n", "b: lib.a(c.o)\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(HIDING); i++) {
        g_autofree char *text = g_strconcat("b: a\n\trun b\na:\n\trun a\n", HIDING[i], nullptr);
        g_autoptr(FakeDriver) fake = make_with("make", text);
        fake_driver_start(fake, "run a");
        assert_rows("run b", "2 after 1");
    }
}

TEST(conditionals_follow_the_command_line_and_the_environment)
{
    static const char *const CASES[][2] = {
        {"make", "2 only"},
        {"make MODE=chain", "2 after 1; 2 only"},
        {"MAKEFLAGS=' -- MODE=chain' MODE=chain make", "2 after 1; 2 only"},
        {"MODE=chain make", "2 only"},
        {"ALSO=1 make", "2 after 1; 2 only"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(FakeDriver) fake =
            make_with(CASES[i][0], "MODE = flat\nall: a b\na b:\n\trun $@\n"
                                   "ifeq ($(MODE), chain)\nb: a\nelse ifdef ALSO\nb: a\nendif\n");
        fake_driver_start(fake, "run a");
        assert_rows("run b", CASES[i][1]);
    }
}

TEST(one_run_makes_all_the_targets_of_a_group)
{
    static const char *const RULES[] = {
        "%.c %.h: %.y\n\tyacc $< -o $@\n",
        "p.c p.h &: p.y\n\tyacc $< -o $@\n",
        "p.c p.h&: p.y\n\tyacc $< -o p.c\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++) {
        g_autofree char *text = g_strconcat("b: p.h\n\trun b\n", RULES[i], nullptr);
        g_autoptr(FakeDriver) fake = make_with("make", text);
        assert_rows("yacc p.y -o p.c", "1 only");
        assert_rows("run b", "2 after 1; 2 only");
    }
}

TEST(built_in_rules_have_prerequisites)
{
    g_autoptr(FakeDriver) fake = make_with("make", "all: a.o\na.c: tool\n\tgenerate\n");
    assert_rows("cc tool.c -o tool", "");
    assert_rows("generate", "");
    assert_rows("cc -c -o a.o a.c", "3 after 2; 3 only");
}

TEST(a_target_without_a_known_name_matches_no_job)
{
    g_autoptr(FakeDriver) fake =
        make_with("make", "all: $(shell name)\n\trun all\n$(shell name):\n\t$(CC) -o $@ $^\n");
    assert_rows("cc -c other.c -o other.o", "");
    assert_rows("run all", "");
}

TEST(variables_have_the_values_that_make_gives_them)
{
    static const char *const TEXTS[] = {
        "L :=\nD := a\nL += $(D)\nD := c\n",
        "L = $(D)\nL += $(E)\nD = a\n",
        "EMPTY =\nX = $(EMPTY)\nifdef X\nL = a\nendif\n",
        "X = \\#\\#1\nY = \\#\\#2\nifneq ($(X),$(Y))\nL = a # comment\nendif\n",
        "L = a\nifeq ($(shell id),x)\n.NOTPARALLEL:\nendif\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(TEXTS); i++) {
        g_autofree char *text =
            g_strconcat(TEXTS[i], "H := $$HOME\nb: $(L)\n\trun $(H)\na:\n\trun a\n", nullptr);
        g_autoptr(FakeDriver) fake = make_with("make", text);
        fake_driver_start(fake, "run a");
        assert_rows("sh -c 'run $HOME'", "2 after 1; 2 only");
    }
}

TEST(a_list_may_grow_one_word_at_a_time)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    for (int i = 0; i < 5000; i++)
        g_string_append_printf(text, "L += folder/name%d\n", i);
    g_string_append(text, "all: $(L)\n$(L):\n\trun $@\n");
    g_autoptr(FakeDriver) fake = make_with("make", text->str);
    assert_rows("run folder/name4999", "1 only");
}

TEST(the_environment_wins_only_where_make_is_told_so)
{
    static const char *const CASES[][2] = {{"L=a make -se", "2 after 1; 2 only"},
                                           {"L=a MAKEFLAGS=ke make", "2 after 1; 2 only"},
                                           {"L=a make -fMakefile", "2 only"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(FakeDriver) fake = make_with(CASES[i][0], "L =\nb: $(L)\n\trun b\na:\n\trun a\n");
        fake_driver_start(fake, "run a");
        assert_rows("run b", CASES[i][1]);
    }
}

TEST(variables_that_multiply_take_a_bounded_time)
{
    g_autoptr(GString) text = g_string_new("V0 = x\n");
    for (int i = 1; i < 20; i++)
        g_string_append_printf(text, "V%d = $(V%d) $(V%d) $(V%d) $(V%d)\n", i, i - 1, i - 1, i - 1,
                               i - 1);
    g_string_append(text, "a: $(V19)\n\trun a\n");
    g_autoptr(FakeDriver) fake = make_with("make", text->str);
    assert_rows("run a", "");
}

TEST(only_the_goals_that_were_asked_for_can_lack_a_prerequisite)
{
    static const char *const CASES[][2] = {{"make -j 4", "a.h"}, {"make 3rdparty", "b.h"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(FakeDriver) fake = make_with(CASES[i][0], "all: a.h\n3rdparty: b.h\n");
        g_auto(MakeNeeds) needs = make_needs_find(&fake->driver);
        assert_string_equal(needs.prerequisite, CASES[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(phony_targets_order_sub_makes),
        cmocka_unit_test(a_recipe_ends_with_its_last_line),
        cmocka_unit_test(order_only_prerequisites_count_under_each_kind_of_rule),
        cmocka_unit_test(a_job_that_could_be_either_of_two_is_neither),
        cmocka_unit_test(a_list_is_not_complete_where_the_makefile_hides_some_of_it),
        cmocka_unit_test(conditionals_follow_the_command_line_and_the_environment),
        cmocka_unit_test(one_run_makes_all_the_targets_of_a_group),
        cmocka_unit_test(built_in_rules_have_prerequisites),
        cmocka_unit_test(a_target_without_a_known_name_matches_no_job),
        cmocka_unit_test(variables_have_the_values_that_make_gives_them),
        cmocka_unit_test(a_list_may_grow_one_word_at_a_time),
        cmocka_unit_test(the_environment_wins_only_where_make_is_told_so),
        cmocka_unit_test(variables_that_multiply_take_a_bounded_time),
        cmocka_unit_test(only_the_goals_that_were_asked_for_can_lack_a_prerequisite),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
