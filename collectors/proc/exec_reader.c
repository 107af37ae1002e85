#include "collectors/proc/exec_reader.h"

#include <string.h>
#include <unistd.h>

#include "collectors/kernel_text.h"
#include "collectors/proc/files.h"
#include "collectors/proc/response_files.h"
#include "collectors/strings.h"
#include "toolchains/caches.h"
#include "toolchains/programs.h"

/* Only the pages that are used become resident. */
struct ExecReader {
    GString *expanded;
    char directory[PATH_MAX];
    char arguments[MAX_ARGUMENT_BYTES + 2]; /* one byte more shows that the command was cut */
    char environment[MAX_ENVIRONMENT_BYTES + 1];
};

ExecReader *exec_reader_new(void)
{
    ExecReader *reader = g_new(ExecReader, 1);
    reader->expanded = g_string_new(nullptr);
    return reader;
}

void exec_reader_free(ExecReader *reader)
{
    g_string_free(reader->expanded, true);
    g_free(reader);
}

/* These files give all that is asked for in one read. */
static Strings read_strings(const char *process, const char *name, char *buffer, size_t size)
{
    return (Strings){buffer, kernel_read(process, name, buffer, size)};
}

char *process_read_directory(pid_t pid)
{
    char directory[PATH_MAX];
    return g_strdup(root_read_link(process_directory(pid).path, "cwd", directory));
}

char **process_read_words(pid_t pid)
{
    g_autofree char *text = nullptr;
    size_t size = 0;
    g_file_get_contents(proc_file(process_directory(pid).path, "cmdline").path, &text, &size,
                        nullptr);
    return strings_split((Strings){text ?: "", size});
}

/* Only a compiler's name is worth the call. */
static const char *read_cache(const char *process, const char *program)
{
    char file[PATH_MAX];
    ssize_t length = is_toolchain_program(program)
                         ? readlink(proc_file(process, "exe").path, file, sizeof file - 1)
                         : 0;
    file[MAX(length, 0)] = '\0';
    return masquerading_cache(program, file);
}

void exec_reader_read(ExecReader *reader, pid_t pid, RawExec *exec)
{
    ProcPath process = process_directory(pid);
    if (exec->arguments.data == nullptr) {
        exec->arguments =
            read_strings(process.path, "cmdline", reader->arguments, sizeof reader->arguments);
        exec->environment =
            read_strings(process.path, "environ", reader->environment, sizeof reader->environment);
        exec->truncated = exec->arguments.size > MAX_ARGUMENT_BYTES;
        exec->arguments.size = MIN(exec->arguments.size, MAX_ARGUMENT_BYTES);
    }
    const char *directory = root_read_link(process.path, "cwd", reader->directory);
    exec->directory = (Strings){directory, strlen(directory)};
    exec->cache = read_cache(process.path, exec->arguments.data);
    expand_response_files(exec, &(RootQuery){.pid = pid}, reader->expanded);
}
