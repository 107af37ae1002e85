/* Command lines, from masking through fragments to the tool readers and the reports. Each line of
 * the input is a process, its indentation is its depth, and tabs part its words. */
#include <string.h>

#include "recording/model/words.h"
#include "recording/write/fragments.h"
#include "recording/write/secrets/secrets.h"
#include "report/analysis/pipeline.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/sketch.h"

#define SECRET "hunter2hunter2"
enum { MAX_DEPTH = 8, REPORT_ONE_IN = 32, FAIL_ONE_IN = 3 };

static void keep_fragment(const char *text, void *data)
{
    Recording *recording = data;
    Fragment fragment = {g_string_chunk_insert(recording->storage, text), strlen(text)};
    recording_append(recording, TABLE_FRAGMENT, &fragment);
}

static GString *masked_words(Secrets *secrets, const char *line)
{
    GString *text = g_string_append_c(g_string_new(line), '\t');
    g_strdelimit(text->str, "\t", WORD_END);
    secrets_learn(secrets, line);
    secrets_mask_command(secrets, text);
    g_assert_null(strstr(text->str, SECRET));
    g_assert_true(g_utf8_validate(text->str, -1, nullptr));
    g_assert_cmpint(text->str[text->len - 1], ==, WORD_END);
    return text;
}

static Command stored_command(Recording *recording, Fragments *fragments, uint32_t first,
                              const GString *text)
{
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GString) joined = g_string_new(nullptr);
    fragments_split(fragments, text->str, indices);
    for (guint i = 0; i < indices->len; i++) {
        uint32_t index = g_array_index(indices, uint32_t, i) += first;
        g_string_append(joined, recording->fragments[index].text);
    }
    g_assert_cmpstr(joined->str, ==, text->str);
    return recording_keep_command(recording, (uint32_t *)indices->data, indices->len);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *input = g_utf8_make_valid((const char *)data, (gssize)size);
    g_auto(GStrv) lines = g_strsplit(input, "\n", -1);
    double count = g_strv_length(lines);
    Recording *recording = sketch_new("make -j2", count + MAX_DEPTH, 2);
    /* In some builds, every program fails as a shell does that found no command. */
    int status = size % FAIL_ONE_IN == 0 ? 127 << 8 : 0;
    recording->run.wait_status = recording->processes[0].wait_status = status;
    g_autoptr(Secrets) secrets = secrets_new();
    secrets_learn(secrets, "API_TOKEN=" SECRET);
    uint32_t first_fragment = (uint32_t)recording->fragment_count;
    Fragments *fragments = fragments_new(keep_fragment, recording);

    int64_t ancestors[MAX_DEPTH + 2] = {};
    for (int i = 0; lines[i] != nullptr; i++) {
        size_t depth = MIN(strspn(lines[i], " "), MAX_DEPTH);
        g_autoptr(GString) text = masked_words(secrets, lines[i] + depth);
        Sketch process = {ancestors[depth], i, i + 1, .cpu_s = 0.5, .wait_status = status};
        ancestors[depth + 1] = sketch_process(recording, process);
        for (size_t above = 1; above <= depth; above++)
            recording->processes[ancestors[above]].end_ns = sketch_ns(i + 1);
        Exec exec = {.process = ancestors[depth + 1],
                     .directory = "/src",
                     .command = stored_command(recording, fragments, first_fragment, text),
                     .jobs = UNKNOWN};
        recording_append(recording, TABLE_EXEC, &exec);
    }
    fragments_free(fragments);
    sketch_finish(recording);
    /* The formats cost many times what the parsers do. */
    if (size % REPORT_ONE_IN == 0)
        fuzz_report(recording);
    else
        analysis_free(analysis_new(recording, nullptr, ANALYSE_ADVICE, nullptr));
    return 0;
}
