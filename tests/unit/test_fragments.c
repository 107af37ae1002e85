#include "recording/write/fragments.h"

#include "recording/model/words.h"
#include "tests/unit/unit.h"

static void keep(const char *text, void *data)
{
    Recording *recording = data;
    Fragment fragment = {g_string_chunk_insert(recording->storage, text), strlen(text)};
    recording_append(recording, TABLE_FRAGMENT, &fragment);
}

TEST(a_second_compile_line_stores_only_what_differs)
{
    g_autoptr(Recording) recording = recording_new();
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(uint32_t));
    Fragments *fragments = fragments_new(keep, recording);
    fragments_split(fragments, "sh\x1f-c\x1fgcc -Wall -O2 -fPIC -Iinclude one.c\x1f", indices);
    size_t before = recording->fragment_count;
    fragments_split(fragments, "sh\x1f-c\x1fgcc -Wall -O2 -fPIC -Iinclude two.c\x1f", indices);
    assert_int_equal(recording->fragment_count, before + 1);
    assert_int_equal(indices->len, 6);
    fragments_free(fragments);
}

TEST(words_that_most_commands_have_in_a_row_become_one_fragment)
{
    g_autoptr(Recording) recording = recording_new();
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(uint32_t));
    g_auto(Words) words = {};
    Fragments *fragments = fragments_new(keep, recording);
    for (int i = 0; i < 200; i++) {
        g_autofree char *text = g_strdup_printf("cc -I. -Isrc -c %d.c -DA -DB -DC ", i);
        fragments_split(fragments, g_strdelimit(text, " ", WORD_END), indices);
        assert_int_equal(indices->len, i < 130 ? 8 : 3);
    }
    words_read(&words, recording, (Command){(const uint32_t *)indices->data, indices->len});
    g_autofree char *joined = g_strjoinv(" ", words.argv);
    assert_string_equal(joined, "cc -I. -Isrc -c 199.c -DA -DB -DC");
    assert_int_equal(recording->fragment_count, 7 + 200 + 2);
    fragments_free(fragments);
}

/* Enough distinct words that the oldest are forgotten and stored again. */
TEST(any_command_reads_back_as_it_was)
{
    static const char *const STARTS[] = {"", "-W", "-f", " ", "  -m", "a b", "/", "\n"};
    g_autoptr(Recording) recording = recording_new();
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_auto(Words) words = {};
    Fragments *fragments = fragments_new(keep, recording);
    for (int round = 0; round < 20000; round++) {
        char argv[8][32];
        g_autoptr(GString) text = g_string_new(nullptr);
        for (size_t i = 0; i < G_N_ELEMENTS(argv); i++) {
            /* A zero with no precision prints nothing, so some words are empty. */
            g_snprintf(argv[i], sizeof argv[i], "%s%.0d", STARTS[g_rand_int_range(random, 0, 8)],
                       g_rand_int_range(random, 0, i % 4 == 0 ? 2 : 1000000));
            g_string_append_printf(text, "%s%c", argv[i], WORD_END);
        }
        fragments_split(fragments, text->str, indices);
        words_read(&words, recording, (Command){(uint32_t *)indices->data, indices->len});
        assert_int_equal(words.count, G_N_ELEMENTS(argv));
        for (size_t i = 0; i < words.count; i++)
            assert_string_equal(words.argv[i], argv[i]);
    }
    fragments_free(fragments);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_compile_line_stores_only_what_differs),
        cmocka_unit_test(words_that_most_commands_have_in_a_row_become_one_fragment),
        cmocka_unit_test(any_command_reads_back_as_it_was),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
