#include <string.h>

#include "base/clock.h"
#include "tests/unit/config_text.h"
#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

static const char SAMPLE[] = "stages:\n"
                             "  - name: docs\n"
                             "    command: 'sphinx-build|doxygen'\n"
                             "  - name: vendored\n"
                             "    directory: 'third_party/*'\n"
                             "budget:\n"
                             "  peak_memory: 6G\n"
                             "  stages: {docs: {wall: 1m}}\n"
                             "  regression: {invocation: {cpu: 50%}}\n";

static void assert_reads_as_sample(const char *text, gssize length)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(Config) config = config_from_text(text, length, &error);
    if (config == nullptr) {
        fail_msg("%s", error->message);
        return;
    }
    assert_int_equal(config->rules.count, 2);
    assert_string_equal(config->rules.items[0].command, "sphinx-build|doxygen");
    assert_null(config->rules.items[0].directory);
    assert_string_equal(config->rules.items[1].name, "vendored");
    assert_int_equal(config->limits->len, 3);
    const Limit *limits = (const Limit *)config->limits->data;
    assert_true(limits[0].scope == SCOPE_BUILD && limits[0].metric == METRIC_MEMORY);
    assert_int_equal(limits[0].most, 6 * GIB);
    assert_string_equal(limits[1].stage, "docs");
    assert_int_equal(limits[1].most, 60 * NS_PER_S);
    assert_true(limits[2].scope == SCOPE_INVOCATION && limit_is_on_growth(&limits[2]));
    assert_within(limits[2].growth, 0.5, 1e-9);
}

static void assert_refused(const char *text, const char *cause)
{
    g_autoptr(GError) error = nullptr;
    assert_null(config_from_text(text, -1, &error));
    assert_contains(error->message, cause);
}

TEST(a_file_reads_the_same_however_it_was_saved)
{
    assert_reads_as_sample(SAMPLE, -1);
    g_autoptr(GString) windows = g_string_new(SAMPLE);
    g_string_replace(windows, "\n", "\r\n", 0);
    g_string_prepend(windows, "\xef\xbb\xbf");
    assert_reads_as_sample(windows->str, -1);
    gsize length = 0;
    g_autofree char *wide =
        g_convert(windows->str, -1, "UTF-16LE", "UTF-8", nullptr, &length, nullptr);
    assert_reads_as_sample(wide, (gssize)length);
    g_autofree char *marked = g_strconcat("---\n", SAMPLE, "---\n", nullptr);
    assert_reads_as_sample(marked, -1);
}

TEST(an_empty_file_or_section_sets_nothing)
{
    const char *texts[] = {"", "# nothing\n", "stages:\nbudget:\n  regression:\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Config) config = config_from_text(texts[i], -1, nullptr);
        assert_true(config != nullptr && config->limits->len + config->rules.count == 0);
    }
}

TEST(anchors_and_merge_keys_are_resolved)
{
    g_autoptr(Config) config = config_from_text("budget:\n  stages:\n"
                                                "    a: &small {wall: 1s, cpu: 2s}\n"
                                                "    b: *small\n"
                                                "    c: {<<: *small, wall: 3s}\n",
                                                -1, nullptr);
    assert_int_equal(config->limits->len, 6);
    const Limit *limits = (const Limit *)config->limits->data;
    assert_string_equal(limits[2].stage, "b");
    assert_int_equal(limits[4].most, 3 * NS_PER_S);
    assert_int_equal(limits[5].most, 2 * NS_PER_S);
}

TEST(a_mistake_is_named_with_its_line)
{
    assert_refused("budget:\n  walll: 1m\n", ".yml:2: unknown key 'walll'; the keys here are wall");
    assert_refused("budget:\n  wall: 1m\n  wall: 2m\n", ":3: 'wall' was already given on line 2");
    assert_refused("budget:\n\twall: 1m\n", ":2: YAML does not allow a tab");
    assert_refused("budget:\n  wall: 1m\n\tcpu: 1m\n", ":3: YAML does not allow a tab");
    assert_refused("budget:\n  wall: 10\n", ":2: wall: '10' needs a unit");
    assert_refused("budget:\n  wall:\n", ":2: wall: expected a single value, but found nothing");
    assert_refused("budget:\n  wall:1m\n", "put a space after the ':' in 'wall:1m'");
    assert_refused("budget:\n  wall:2s\n  cpu: 1m\n", ":2: put a space after the ':'");
    assert_refused("budget:\n  cpu: 1m\n  wall:2s\n  read: 1G\n", ":3: put a space after the ':'");
    assert_refused("budget:\n  stages:\n    *: {wall: 1m}\n", ":3: put quotes around");
    assert_refused("wall: 1m\n", ":1: put 'wall' under 'budget:'");
    assert_refused("budget: {regression: {cpu: 10s}}", "like 10%");
    assert_refused("stages:\n  - name: a\n    command: '('\n", ":3: command: ");
    assert_refused("stages:\n  - name: a\n", ":2: stage 'a' needs a 'command' or a 'directory'");
    assert_refused("stages:\n  - command: a\n", ":2: this stage has no 'name'");
    assert_refused("stages:\n  - name: a\n    directory: *gen\n", ":3: there is no anchor");
    assert_refused("budget: {wall: 1m}\n---\nbudget: {wall: 2m}\n", ":3: a second document");
    assert_refused("budget:\n  wall: 'open\n", "starts on line 2");
    assert_refused("# one\n# caf\xe9\n", ":2: ");
    assert_refused("budget:\n  wall:\u00a01m\n  cpu: 1m\n", ":2: this line has a no-break space");
    assert_refused("budget:\n\u00a0\u00a0wall: 1m\n", ":2: this line has a no-break space");
    assert_refused("stages:\n- {name: a, command: \u2018a|b\u2019}",
                   ":2: this line has curly quotes");
    assert_refused("```yaml\nbudget:\n```\n", ":1: this line is a Markdown fence");
    assert_refused("budget: &a {stages: *a}", "there is no anchor");
}

TEST(a_file_past_the_limits_is_refused)
{
    g_autofree char *deep = g_strnfill(100000, '[');
    assert_refused(deep, "nested more than");
    g_autofree char *large = g_strnfill(2 * MIB, '#');
    assert_refused(large, "larger than 1 MiB");
    g_autoptr(GString) multiplied = g_string_new("- &a {");
    for (int i = 0; i < 1000; i++)
        g_string_append_printf(multiplied, "k%d: 1,", i);
    g_string_append(multiplied, "}\n");
    for (int i = 0; i < 1000; i++)
        g_string_append(multiplied, "- {<<: *a}\n");
    assert_refused(multiplied->str, "merging gives more than");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
        cmocka_unit_test(an_empty_file_or_section_sets_nothing),
        cmocka_unit_test(anchors_and_merge_keys_are_resolved),
        cmocka_unit_test(a_mistake_is_named_with_its_line),
        cmocka_unit_test(a_file_past_the_limits_is_refused),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
