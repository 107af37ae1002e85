/* Figures, and documents on a terminal and as Markdown. */
#include <math.h>

#include "report/format/document.h"
#include "report/format/printable.h"
#include "report/format/terminal.h"
#include "report/format/units.h"
#include "tests/unit/sketch.h"
#include "tests/unit/unit.h"

#define assert_shown(shown, expected) assert_string_equal((shown).text, expected)

TEST(figures_round_into_the_next_unit)
{
    assert_shown(show_duration(sketch_ns(0.012)), "12ms");
    assert_shown(show_duration(sketch_ns(0.9996)), "1.0s");
    assert_shown(show_duration(sketch_ns(59.7)), "1m00s");
    assert_shown(show_duration(sketch_ns(3599.8)), "1h00m");
    assert_shown(show_bytes(1023 * MIB), "1 GiB");
    assert_shown(show_bytes(21 * GIB + 400 * MIB), "21.4 GiB");
    assert_shown(show_count(999900), "1M");
    assert_shown(show_exact(1001005), "1,001,005");
    assert_shown(show_percent(0.001), "<1%");
    assert_shown(show_change(0.5), "-50%");
    assert_shown(show_cores(0.5), "0.5 cores");
}

TEST(unknown_is_not_zero)
{
    for (Unit unit = UNIT_NS; unit <= UNIT_COUNT; unit++)
        assert_shown(show_figure(UNKNOWN, unit), "-");
    assert_shown(show_percent(NAN), "-");
}

TEST(text_cannot_command_the_terminal)
{
    const char *hostile = "é\033[2J\n\xc2\x9b\xe2\x80\xae\xe2\x80\xac\xff\xe2\x80";
    g_autofree char *unicode = printable(hostile, true);
    g_autofree char *ascii = printable("é漢", false);
    assert_string_equal(unicode, "é\\x1b[2J\\n\\u009b\\u202e\\u202c\\xff\\xe2\\x80");
    assert_string_equal(ascii, "\\u00e9\\u6f22");
}

static Document *sample_document(const char *name)
{
    static const TableColumn COLUMNS[] = {
        {"Stage", FIT_NAME, 0}, {"cpu", FIT_FIGURE, 0}, {"faults", FIT_FIGURE, 1}};
    Document *document = document_new();
    document_title(document, "%s", name);
    document_bar(document, "memory", 0.575);
    document_bar(document, "cpu", 0.1);
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    document_cell(document, "%s", name);
    document_cell(document, "1m02s");
    document_cell(document, "9k");
    return document;
}

TEST(wide_characters_keep_columns_aligned)
{
    g_autoptr(Document) document = sample_document("漢字.c");
    g_autofree char *text = document_as_text(document, (Terminal){.unicode = true});
    assert_string_equal(text, "漢字.c\n"
                              "  memory ███████████▌ 57%   cpu ██ 10%\n"
                              "\n"
                              "Stage       cpu  faults\n"
                              "  漢字.c  1m02s      9k\n");
}

TEST(every_line_fits_any_width)
{
    g_autoptr(Document) document =
        sample_document("a/very/long/名前/that/needs/more/room/e\u0301.c x");
    for (int width = 20; width < 100; width++) {
        Terminal terminal = {.width = width, .unicode = width % 2 == 0};
        g_autofree char *text = document_as_text(document, terminal);
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
        for (char **line = lines; *line != nullptr; line++)
            assert_in_range(printable_width(*line), 0, width);
        assert_true(terminal.unicode || g_str_is_ascii(text));
        assert_non_null(strstr(text, "1m02s"));
    }
}

TEST(text_stays_text_in_markdown)
{
    g_autoptr(Document) document = sample_document("<b>a|b*`[x](http://y)\n");
    g_autofree char *text = document_as_markdown(document);
    assert_non_null(strstr(text, "| \\<b\\>a\\|b\\*\\`\\[x\\](http\\://y)\\\\n | 1m02s | 9k |\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_round_into_the_next_unit),
        cmocka_unit_test(unknown_is_not_zero),
        cmocka_unit_test(text_cannot_command_the_terminal),
        cmocka_unit_test(wide_characters_keep_columns_aligned),
        cmocka_unit_test(every_line_fits_any_width),
        cmocka_unit_test(text_stays_text_in_markdown),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
