#include "cli/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/out_of_memory.h"
#include "cli/precious_files.h"
#include "recording/model/file.h"
#include "report/format/document.h"
#include "report/format/html/page.h"
#include "report/format/terminal.h"

static FILE *open_temporary(Output *output, const struct stat *existing)
{
    g_autofree char *directory = g_path_get_dirname(output->path);
    g_autofree char *path = g_build_filename(directory, ".buildstat-XXXXXX", nullptr);
    int fd = g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0)
        return nullptr;
    if (existing != nullptr)
        fchmod(fd, existing->st_mode & ACCESSPERMS);
    FILE *stream = fdopen(fd, "w");
    if (stream == nullptr) {
        unlink(path);
        return nullptr;
    }
    output->temporary_path = g_steal_pointer(&path);
    out_of_memory_removes(output->temporary_path);
    return stream;
}

static FILE *open_file(Output *output)
{
    struct stat existing;
    if (lstat(output->path, &existing) != 0)
        return open_temporary(output, nullptr);
    /* A rename would replace a link, a pipe or a device, where the user means what it leads to. */
    if (!S_ISREG(existing.st_mode))
        return fopen(output->path, "we");
    return access(output->path, W_OK) == 0 ? open_temporary(output, &existing) : nullptr;
}

bool output_open(Output *output, const char *path, GError **error)
{
    *output = (Output){.stream = stdout, .path = path};
    if (path == nullptr)
        return true;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && file_is_recording(path))
        return fail(error, "%s is a recording, which the output would destroy", path);
    if (is_precious_file(path))
        return fail(
            error, "%s is no output of buildstat's: choose another name, or remove it first", path);
    output->stream = open_file(output);
    return output->stream != nullptr || fail_errno(error, "cannot write %s", path);
}

bool output_close(Output *output, GError **error)
{
    bool written = fflush(output->stream) == 0 && !ferror(output->stream);
    if (output->path == nullptr)
        return written || fail_errno(error, "cannot write to standard output");
    if (written)
        mark_as_output(fileno(output->stream));
    written = fclose(output->stream) == 0 && written;
    g_autofree char *temporary_path = output->temporary_path;
    if (!written || (temporary_path != nullptr && rename(temporary_path, output->path) != 0))
        written = fail_errno(error, "cannot write %s", output->path);
    if (!written && temporary_path != nullptr)
        unlink(temporary_path);
    out_of_memory_removes(nullptr);
    return written;
}

void output_abandon(Output *output)
{
    if (output->path != nullptr)
        fclose(output->stream);
    if (output->temporary_path != nullptr)
        unlink(output->temporary_path);
    out_of_memory_removes(nullptr);
    g_free(output->temporary_path);
}

const char *answer_formats(size_t index)
{
    return (const char *[]){"text", "json", "markdown", nullptr}[index];
}

const char *page_formats(size_t index)
{
    return (const char *[]){"text", "json", "markdown", "html", nullptr}[index];
}

bool output_answer(const Options *options, const Document *document, json_object *json,
                   GError **error)
{
    Output output;
    if (!output_open(&output, options->output, error))
        return false;
    if (g_strcmp0(options->format, "json") == 0) {
        json_write(output.stream, json);
    } else if (g_strcmp0(options->format, "html") == 0) {
        document_page_write(document, output.stream);
    } else {
        g_autofree char *text = g_strcmp0(options->format, "markdown") == 0
                                    ? document_as_markdown(document)
                                    : document_as_text(document, terminal_of(output.stream));
        fputs(text, output.stream);
    }
    return output_close(&output, error);
}
