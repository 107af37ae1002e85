#include "cli/output_names.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/analysis/paths.h"
#include "report/analysis/word_lists.h"
#include "report/format/formats.h"

/* A project's own files that have such an extension, in lower case. */
static const char PROJECT_FILES[] =
    "cmakelists.txt cmakecache.txt cmakepresets.json meson_options.txt "
    "compile_commands.json package.json requirements.txt readme.*";

/* How each of buildstat's outputs starts. */
static const char OPENINGS[] =
    "\\A(?:(?:### )?(?:[^\\n]*(?:   | · )on [0-9.]+ cores?\\b|Recorded\\\\?: [^\\n]* cores?\\b"
    "|(?:Over budget|Within budget|Not checked)\\\\?: \\d|B took |The fastest is "
    "|The difference in wall time |A build here may use )"
    "|\\d{4}-\\d\\d-\\d\\d \\d\\d:\\d\\d   |\\s*\\| *Started *\\| *command"
    "|\\{\\n  \"(?:schema\": 1,|wall_s\"|recordings\"|traceEvents\")"
    "|<!DOCTYPE html>.*'none'; style-src 'unsafe-inline'; script-src 'sha256-"
    "|started,host,cpu_model,|# HELP buildstat_)";
enum { OPENING_BYTES = 1024 };

const char *format_of_file_name(const char *path)
{
    g_autofree char *name = g_ascii_strdown(path_name(path), -1);
    const char *found = NULL;
    for (const Format *format = FORMATS; format->name != NULL; format++) {
        if (matches_listed(name, format->file_names))
            found = format->name;
    }
    return found;
}

static bool starts_like_output(const char *path)
{
    char start[OPENING_BYTES + 1] = {0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, start, OPENING_BYTES);
    close(fd);
    return length > 0 && g_regex_match_simple(OPENINGS, start, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

bool is_precious_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return false;
    g_autofree char *name = g_ascii_strdown(path_name(path), -1);
    bool is_named_like_output =
        format_of_file_name(path) != NULL && !matches_listed(name, PROJECT_FILES);
    return !is_named_like_output && !starts_like_output(path);
}
