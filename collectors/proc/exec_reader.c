#include "collectors/proc/exec_reader.h"

#include <string.h>
#include <unistd.h>

#include "base/paths.h"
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

static void read_link(const char *process, const char *name, char target[PATH_MAX])
{
    ssize_t length = readlink(proc_file(process, name).path, target, PATH_MAX - 1);
    target[MAX(length, 0)] = '\0';
}

/* The kernel gives both paths from our root, and the process counts from its own. */
static Strings read_directory(const char *process, char directory[PATH_MAX])
{
    char root[PATH_MAX];
    read_link(process, "cwd", directory);
    read_link(process, "root", root);
    const char *own = directory;
    if (strlen(root) > strlen("/")) {
        const char *rest = path_beneath(directory, root);
        own = rest == nullptr ? "" : *rest == '\0' ? "/" : directory + strlen(root);
    }
    return (Strings){own, strlen(own)};
}

char *process_read_directory(pid_t pid)
{
    char directory[PATH_MAX];
    return g_strdup(read_directory(process_directory(pid).path, directory).data);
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
    exec->directory = read_directory(process.path, reader->directory);
    expand_response_files(exec, &(RootQuery){.pid = pid}, reader->expanded);
}
