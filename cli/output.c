#include "cli/output.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/out_of_memory.h"
#include "cli/output_names.h"
#include "recording/read/load.h"
#include "report/format/markdown.h"
#include "report/format/terminal.h"

const char *const ANSWER_FORMATS[] = {"text", "json", "markdown", nullptr};

static FILE *open_temporary(Output *output, const struct stat *existing)
{
    g_autofree char *directory = g_path_get_dirname(output->path);
    g_autofree char *path = g_build_filename(directory, ".buildstat-XXXXXX", nullptr);
    int fd = g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0)
        return nullptr;
    if (existing != nullptr)
        fchmod(fd, existing->st_mode & ACCESSPERMS);
    output->temporary_path = g_steal_pointer(&path);
    out_of_memory_removes(output->temporary_path);
    return fdopen(fd, "w");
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

Output *output_open(const char *path, GError **error)
{
    if (path != nullptr && g_file_test(path, G_FILE_TEST_IS_REGULAR) && file_is_recording(path)) {
        fail(error, "%s is a recording, which the output would destroy", path);
        return nullptr;
    }
    if (path != nullptr && is_precious_file(path)) {
        fail(error, "%s is no output of buildstat's: choose another name, or remove it first",
             path);
        return nullptr;
    }
    g_autoptr(Output) output = g_new0(Output, 1);
    output->path = g_strdup(path);
    output->stream = path != nullptr ? open_file(output) : stdout;
    if (output->stream == nullptr) {
        fail_errno(error, "cannot write %s", path);
        return nullptr;
    }
    return g_steal_pointer(&output);
}

bool output_finish(Output *output, GError **error)
{
    FILE *stream = g_steal_pointer(&output->stream);
    bool written = fflush(stream) == 0 && !ferror(stream);
    if (written && stream != stdout)
        mark_as_output(fileno(stream));
    if (stream != stdout)
        written = fclose(stream) == 0 && written;
    if (written && output->temporary_path != nullptr)
        written = rename(output->temporary_path, output->path) == 0;
    if (!written)
        return fail_errno(error, "cannot write %s", output->path ?: "to standard output");
    out_of_memory_removes(nullptr);
    g_clear_pointer(&output->temporary_path, g_free);
    return true;
}

void output_free(Output *output)
{
    if (output->stream != nullptr && output->stream != stdout)
        fclose(output->stream);
    if (output->temporary_path != nullptr)
        unlink(output->temporary_path);
    out_of_memory_removes(nullptr);
    g_free(output->temporary_path);
    g_free(output->path);
    g_free(output);
}

bool output_answer(const Options *options, const Document *document, json_object *json,
                   GError **error)
{
    g_autoptr(Output) output = output_open(options->output, error);
    if (output == nullptr)
        return false;
    if (g_strcmp0(options->format, "json") == 0) {
        json_write(output->stream, json);
    } else {
        g_autofree char *text = g_strcmp0(options->format, "markdown") == 0
                                    ? document_as_markdown(document)
                                    : document_as_text(document, terminal_of(output->stream));
        fputs(text, output->stream);
    }
    return output_finish(output, error);
}
