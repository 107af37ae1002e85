#include "cli/precious_files.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "collectors/kernel_text.h"
#include "report/format/formats.h"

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

void mark_as_output(int fd)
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

bool is_precious_file(const char *path)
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
