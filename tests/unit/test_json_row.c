#include "report/format/json_row.h"

#include "tests/unit/unit.h"

TEST(a_row_has_the_text_that_json_c_gives)
{
    char every_byte[256] = {};
    for (int i = 0; i < 255; i++)
        every_byte[i] = (char)(i + 1);
    const char *texts[] = {every_byte, "", "na\xc3\xafve \"[", nullptr, "{"};
    Usage usage = USAGE_UNKNOWN;
    usage.cpu_ns = 1'500'000'000;
    usage.system_ns = usage.read_bytes = 0;
    usage.peak_rss_bytes = INT64_MAX;

    g_autoptr(GString) row = g_string_new("");
    row_open(row, nullptr, '{');
    row_add_texts(row, "texts", texts, G_N_ELEMENTS(texts));
    row_add_texts(row, "none", texts, 0);
    row_add_boolean(row, "is", true);
    row_add_value(row, "share", json_number(0.25));
    row_add_usage(row, &usage);
    g_string_append_c(row, '}');

    g_autoptr(json_object) wanted = json_with_usage(
        json_of({"texts", json_texts(texts, G_N_ELEMENTS(texts))}, {"none", json_texts(texts, 0)},
                {"is", json_object_new_boolean(true)}, {"share", json_number(0.25)}),
        &usage);
    assert_string_equal(row->str, json_spell(wanted));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_has_the_text_that_json_c_gives),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
