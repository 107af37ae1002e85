#include "collectors/proc/exec_reader.h"

#include <string.h>

#include "collectors/kernel_text.h"
#include "collectors/proc/files.h"
#include "collectors/proc/response_files.h"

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
    expand_response_files(exec, &(RootQuery){.pid = pid}, reader->expanded);
}
