#include "cli/output.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/word_lists.h"
#include "cli/out_of_memory.h"
#include "collectors/kernel_text.h"
#include "recording/model/file.h"
#include "report/format/document.h"
#include "report/format/formats.h"
#include "report/format/html/page.h"
#include "report/format/terminal.h"

/* A project's own files that have such an extension, in lower case. */
static const char PROJECT_FILES[] =
    "cmakelists.txt cmakecache.txt cmakepresets.json meson_options.txt "
    "compile_commands.json package.json requirements.txt readme.*";

/* An extended attribute that holds the size and time of an output as it was written. */
static const char MARK[] = "user.buildstat.output";

/* How each output starts. This knows those that have no mark: one that the shell redirected, a
 * copy, or one on a file system without such attributes. Text may be wrapped at any blank. */
static const char OUTPUT_STARTS[] =
    "\\A(?:(?:### )?(?:[^\\n]*(?:   | · )on [0-9.]+ (?:cores?|threads)\\b"
    "|Recorded\\\\?: [^\\n]* on\\s"
    "|(?:Over budget|Within budget|Not checked)\\\\?: (?:\\d+ of \\d+ limits|the limit)"
    "|[^\\n]+\\n(?:[^\\n]*\\n){0,4}(?:  |- )A\\\\?: .*\\n(?:  |- )B\\\\?: |The fastest is "
    "|None of the \\d+ builds ran |These are unrelated builds"
    "|(?:[^\\n]*\\n){0,3}[^\\n]*\\sso\\sit\\sis\\snot\\sranked"
    "|Why [^\\n]* ran \\d|Nothing was rebuilt by "
    "|A build here may use |Headers of |Trend of |There are no recordings|No recording was made "
    "here)"
    "|\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d   |\\s*\\| *Started *\\| *command"
    "|\\{\\n  \"(?:schema\": 1,|wall_s\"|causes\"|recordings\"|traceEvents\""
    "|method\": \"\\w+\",\\n  \"cgroup\")"
    "|<!DOCTYPE html>.*'none'; style-src 'unsafe-inline'; script-src 'sha256-"
    "|started,host,cpu_model,|# HELP buildstat_)";
enum { OUTPUT_START_BYTES = 8192 };

static bool starts_like_output(const char *path)
{
    char start[OUTPUT_START_BYTES];
    return kernel_read(*path == '/' ? "" : ".", path, start, sizeof start) > 0 &&
           g_regex_match_simple(OUTPUT_STARTS, start, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

static char *mark_of(const struct stat *status)
{
    return g_strdup_printf("%jd %jd.%09ld", (intmax_t)status->st_size,
                           (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

/* Lets is_precious_file know a finished output, whatever it says, until somebody edits it. */
static void mark_as_output(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return;
    g_autofree char *mark = mark_of(&status);
    fsetxattr(fd, MARK, mark, strlen(mark), 0);
}

static bool is_marked_as_output(const char *path, const struct stat *status)
{
    char found[64] = {};
    g_autofree char *mark = mark_of(status);
    return getxattr(path, MARK, found, sizeof found - 1) > 0 && strcmp(found, mark) == 0;
}

/* Whether writing to `path` would destroy something that is not an earlier output. */
static bool is_precious_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return false;
    g_autofree char *name = g_ascii_strdown(path_name(path), -1);
    bool is_named_like_output =
        format_of_file_name(path) != nullptr && !matches_listed(name, PROJECT_FILES);
    return !is_named_like_output && !is_marked_as_output(path, &status) &&
           !starts_like_output(path);
}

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
