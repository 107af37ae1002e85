#include "tests/fuzz/fuzz.h"

#include <stdlib.h>
#include <unistd.h>

#include "report/format/formats.h"

static char *scratch_path;

static void remove_scratch(void)
{
    unlink(scratch_path);
}

const char *fuzz_file(const uint8_t *data, size_t size)
{
    static int fd;
    if (scratch_path == nullptr) {
        fd = g_file_open_tmp("buildstat-fuzz-XXXXXX", &scratch_path, nullptr);
        atexit(remove_scratch);
    }
    if (pwrite(fd, data, size, 0) != (ssize_t)size || ftruncate(fd, (off_t)size) != 0)
        g_error("cannot write a temporary file");
    return scratch_path;
}

void fuzz_report(Recording *recording)
{
    g_autoptr(Analysis) analysis = analysis_new(recording, nullptr, ANALYSE_PAGE, nullptr);
    for (const Format *format = FORMATS; analysis != nullptr && format->name != nullptr; format++) {
        g_autofree char *text = nullptr;
        size_t size = 0;
        FILE *stream = open_memstream(&text, &size);
        g_auto(Rows) rows = rows_query(&analysis->profile, &(Selection){}, format->query);
        format->write(&(Report){.profile = &analysis->profile, .analysis = analysis, .rows = &rows},
                      stream);
        fclose(stream);
        if (!g_utf8_validate_len(text, size, nullptr))
            g_error("the %s report is not UTF-8", format->name);
    }
}
