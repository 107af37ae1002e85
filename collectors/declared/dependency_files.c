#include "collectors/declared/dependency_files.h"

#include <string.h>
#include <unistd.h>

#include "base/paths.h"
#include "collectors/declared/dependency_reader.h"
#include "collectors/files/change_time.h"
#include "collectors/strings.h"
#include "toolchains/compiler_inputs.h"
#include "toolchains/programs.h"

typedef struct {
    Compile *compile;
    char *path; /* absolute */
    int64_t parent;
    struct stat before; /* zeros unless the file was there at the exec */
    /* A cache, its compiler's driver and that one's backend all name one file. Only the outermost
     * reads it, since only it is sure to run, and ends after the output is complete. */
    enum { READ_HERE, READ_BY_ANCESTOR, READ_BY_CHILD } read_by;
} Expected;

struct DependencyFiles {
    const CollectorContext *context;
    Sighting sighting;
    DependencyReader *reader;
    GHashTable *expected; /* by process id */
    GPtrArray *argv;
};

static void expected_free(void *data)
{
    Expected *expected = data;
    g_clear_pointer(&expected->compile, compile_free);
    g_free(expected->path);
    g_free(expected);
}

static Expected *find(const DependencyFiles *files, int64_t process)
{
    return g_hash_table_lookup(files->expected, GSIZE_TO_POINTER(process));
}

DependencyFiles *dependency_files_new(const CollectorContext *context, Sighting sighting)
{
    DependencyFiles files = {context, sighting, dependency_reader_new(context),
                             g_hash_table_new_full(nullptr, nullptr, nullptr, expected_free),
                             g_ptr_array_new()};
    return g_memdup2(&files, sizeof files);
}

void dependency_files_free(DependencyFiles *files)
{
    dependency_reader_free(files->reader);
    g_hash_table_unref(files->expected);
    g_ptr_array_unref(files->argv);
    g_free(files);
}

static char *const *split_arguments(GPtrArray *argv, const RawExec *exec)
{
    Strings words = exec_words(exec);
    g_ptr_array_set_size(argv, 0);
    EACH_STRING (word, words.data, words.size)
        g_ptr_array_add(argv, (char *)word);
    g_ptr_array_add(argv, nullptr);
    return (char *const *)argv->pdata;
}

static void share_with_parent(Expected *expected, Expected *parent)
{
    if (parent == nullptr || strcmp(parent->path, expected->path) != 0)
        return;
    /* A wrapper may move the file before it ends, and is no part of the compiler. */
    if (parent->compile->file.is_guess && parent->read_by != READ_BY_ANCESTOR)
        parent->read_by = READ_BY_CHILD;
    else
        expected->read_by = READ_BY_ANCESTOR;
}

/* Comparing with the file as it was needs no clock, which a file server need not share with us. */
static void look_before(const DependencyFiles *files, Expected *expected, pid_t pid)
{
    expected->compile->root_query = root_query_of(pid);
    if (files->sighting == SEEN_POLLED)
        return;
    Root root = root_open(&expected->compile->root_query);
    if (!root_stat(root, expected->path, &expected->before))
        expected->before = (struct stat){};
    root_close(root);
}

/* Only the program that really compiles tells where it is installed. */
static void note_search_path(const DependencyFiles *files, Expected *expected, pid_t pid)
{
    char buffer[PATH_MAX];
    const char *executable = root_read_link(process_directory(pid).path, "exe", buffer);
    GStrv directories = system_include_directories(executable, (char **)files->argv->pdata,
                                                   expected->compile->directory);
    if (directories == nullptr)
        return;
    while (expected->read_by == READ_BY_ANCESTOR && find(files, expected->parent) != nullptr)
        expected = find(files, expected->parent);
    g_strfreev(expected->compile->search_path);
    expected->compile->search_path = directories;
}

/* As in `cc -MM a.c > a.d`. False for anything but an empty file, such as the build's own log. */
static bool follow_standard_output(DependencyFile *file, pid_t pid)
{
    char buffer[PATH_MAX];
    g_autofree char *link = g_build_filename(process_directory(pid).path, "fd/1", nullptr);
    const char *path = root_read_link(process_directory(pid).path, "fd/1", buffer);
    struct stat status;
    if (*path != '/' || stat(link, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > 0)
        return false;
    g_free(file->path);
    file->path = g_strdup(path);
    if (file->output != nullptr) {
        g_free(file->output);
        file->output = g_strdup(path);
    }
    return true;
}

void dependency_files_expect(DependencyFiles *files, const LiveProcess *process,
                             const RawExec *exec)
{
    dependency_files_forget(files, process);
    if (files->context->files_wanted == WANT_FILES_NONE || exec->directory.size == 0)
        return;
    /* What the reader has open would make a mount busy. */
    if (is_unmounter(exec->arguments.data))
        dependency_reader_drain(files->reader);
    DependencyFile file;
    if (!dependency_file_of(split_arguments(files->argv, exec), exec->environment.data,
                            exec->environment.size, &file))
        return;
    if (strcmp(file.path, STANDARD_OUTPUT) == 0 && !follow_standard_output(&file, process->pid)) {
        dependency_file_clear(&file);
        return;
    }
    int64_t start_ns = MAX(exec->time_ns, process->start_ns);
    Compile compile = {.process = process->id,
                       .start_ns = start_ns,
                       .started_unix_ns = unix_ns_at(files->context->recorder, start_ns),
                       .directory = g_strdup(exec->directory.data),
                       .file = file,
                       .may_have_failed = files->sighting == SEEN_POLLED,
                       .root = NO_ROOT,
                       .fd = -1};
    Expected *expected = g_new0(Expected, 1);
    expected->compile = g_memdup2(&compile, sizeof compile);
    expected->path = path_join(compile.directory, file.path);
    expected->parent = process->parent;
    share_with_parent(expected, find(files, process->parent));
    if (file.omits_system_headers)
        note_search_path(files, expected, process->pid);
    if (expected->read_by == READ_HERE)
        look_before(files, expected, process->pid);
    g_hash_table_insert(files->expected, GSIZE_TO_POINTER(process->id), expected);
}

void dependency_files_forgo(DependencyFiles *files, const LiveProcess *process, const RawExec *exec)
{
    dependency_files_forget(files, process);
    if (is_unmounter(exec->arguments.data))
        dependency_reader_drain(files->reader);
    if (files->context->files_wanted != WANT_FILES_NONE &&
        is_toolchain_program(exec->arguments.data))
        recorder_lose_file_events(files->context->recorder, 1);
}

static bool is_new(const DependencyFiles *files, const Expected *expected)
{
    const struct stat *before = &expected->before, *after = &expected->compile->status;
    if (files->sighting == SEEN_POLLED)
        return may_have_changed_since(after, expected->compile->started_unix_ns);
    return after->st_ino != before->st_ino || after->st_size != before->st_size ||
           after->st_ctim.tv_sec != before->st_ctim.tv_sec ||
           after->st_ctim.tv_nsec != before->st_ctim.tv_nsec;
}

static bool open_if_new(const DependencyFiles *files, Expected *expected, const char *path)
{
    Compile *compile = expected->compile;
    compile->fd = root_open_file(compile->root, path);
    if (compile->fd < 0)
        return false;
    if (fstat(compile->fd, &compile->status) == 0 && is_new(files, expected))
        return true;
    close(compile->fd);
    compile->fd = -1;
    return false;
}

static void collect(DependencyFiles *files, Expected *expected, int64_t end_ns)
{
    Compile *compile = expected->compile;
    compile->end_ns = end_ns;
    compile->root = root_open(&compile->root_query);
    if (!open_if_new(files, expected, expected->path) && files->sighting == SEEN_POLLED) {
        g_auto(GStrv) names = dependency_file_later_names(expected->path);
        for (char **name = names; *name != nullptr && !open_if_new(files, expected, *name); name++)
            continue;
    }
    if (compile->file.source != nullptr && compile->status.st_ino == expected->before.st_ino)
        compile->offset = MIN(expected->before.st_size, compile->status.st_size);
    if (compile->fd >= 0)
        dependency_reader_add(files->reader, g_steal_pointer(&expected->compile));
    else if (files->sighting == SEEN_POLLED)
        recorder_lose_file_events(files->context->recorder, 1);
}

bool dependency_files_is_expected(const DependencyFiles *files, const LiveProcess *process)
{
    const Expected *expected = find(files, process->id);
    return expected != nullptr && expected->read_by == READ_HERE;
}

void dependency_files_collect(DependencyFiles *files, const LiveProcess *process, int64_t end_ns)
{
    if (dependency_files_is_expected(files, process))
        collect(files, find(files, process->id), end_ns);
    dependency_files_forget(files, process);
}

void dependency_files_forget(DependencyFiles *files, const LiveProcess *process)
{
    g_hash_table_remove(files->expected, GSIZE_TO_POINTER(process->id));
}
