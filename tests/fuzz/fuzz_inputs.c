/* The input as C++ code, as a time trace, and as lines that each are a compiler's command. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"
#include "toolchains/c_source.h"
#include "toolchains/compiler_inputs.h"
#include "toolchains/time_trace.h"

static void scan(const char *text)
{
    g_autoptr(GString) includes = g_string_new(nullptr), again = g_string_new(nullptr);
    CodeMeasures code;
    g_assert_true(c_source_scan("a.h", text, &code, includes));
    g_assert_cmpint(code.template_tokens + code.body_tokens, <=, code.tokens);
    for (size_t at = 0; at < includes->len; at += strlen(includes->str + at) + 1) {
        IncludeLine line = include_line_parse(includes->str + at);
        include_line_append(g_string_truncate(again, 0), &line);
        g_assert_cmpstr(again->str, ==, includes->str + at);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strdup_printf("%.*s", (int)size, size > 0 ? (char *)data : "");
    scan(text);

    int fd = open(fuzz_file(data, size), O_RDONLY);
    g_auto(HeaderTrace) trace = header_trace_read(fd);
    close(fd);
    g_assert_cmpint(trace.total_us, >=, 0);

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line != nullptr; line++) {
        g_auto(GStrv) argv = g_strsplit(*line, " ", -1);
        if (argv[0] == nullptr)
            continue;
        include_line_parse(*line);
        g_strfreev(time_trace_paths(argv));
        g_strfreev(system_include_directories(argv[0], argv, "/src"));
    }
    return 0;
}
