#include "collectors/inputs/include_walk.h"

#include <errno.h>

#include "base/fd.h"
#include "base/hash.h"
#include "base/paths.h"
#include "collectors/files/change_time.h"
#include "collectors/inputs/input_file.h"
#include "collectors/strings.h"
#include "toolchains/c_source.h"
#include "toolchains/dependency_options.h"
#include "toolchains/include_line.h"

enum {
    /* For one compile. Conditions are mostly unknown, so all of a large library may be reached. */
    MAX_FILES = 2000,
    /* When this many files or searches are remembered, all are forgotten. */
    MAX_REMEMBERED = 50'000,
};

typedef struct {
    char *path;
    RecordedFile version; /* as it was last read */
    GString *includes;
    uint64_t last_walk;
} Header;

struct IncludeWalk {
    MountWatch *mounts;
    GHashTable *headers;  /* by a hash of root and path */
    GHashTable *searches; /* the Header that each found, or null, by a hash of all that counts */

    const UndeclaredCompile *compile;
    uint64_t number;
    uint64_t root_key;
    uint64_t search_key;
    GPtrArray *reached; /* of Header */
    guint visited;      /* how many of those */
    bool has_given_up;
    GString *files;
    GString *path;
    RawInput input;
};

UndeclaredCompile *undeclared_compile_new(const CollectorContext *context,
                                          const LiveProcess *process, const RawExec *exec)
{
    if (strcmp(context->files, FILES_DECLARED) != 0 || exec->directory.size == 0 ||
        !is_toolchain_program(exec->arguments.data))
        return nullptr;
    g_autofree char **argv = strings_split(exec_words(exec));
    DependencyFile declared;
    if (dependency_file_of(argv, exec->environment.data, exec->environment.size, &declared)) {
        dependency_file_clear(&declared);
        return nullptr;
    }
    UndeclaredCompile compile = {.process = process->id,
                                 .start_ns = MAX(exec->time_ns, process->start_ns)};
    if (!own_code_of(argv, exec->directory.data, &compile.code))
        return nullptr;
    compile.started_unix_ns = unix_ns_at(context->recorder, compile.start_ns);
    compile.step = step_root_copy(&(StepRoot){root_query_of(process->pid), .held = NO_ROOT});
    return g_memdup2(&compile, sizeof compile);
}

void undeclared_compile_free(UndeclaredCompile *compile)
{
    step_root_clear(&compile->step);
    own_code_clear(&compile->code);
    g_free(compile);
}

static void header_free(void *data)
{
    Header *header = data;
    g_free(header->path);
    g_string_free(header->includes, true);
    g_free(header);
}

IncludeWalk *include_walk_new(MountWatch *mounts)
{
    IncludeWalk walk = {mounts,
                        g_hash_table_new_full(nullptr, nullptr, nullptr, header_free),
                        g_hash_table_new(nullptr, nullptr),
                        .reached = g_ptr_array_new(),
                        .files = g_string_new(nullptr),
                        .path = g_string_new(nullptr)};
    return g_memdup2(&walk, sizeof walk);
}

void include_walk_free(IncludeWalk *walk)
{
    g_hash_table_unref(walk->headers);
    g_hash_table_unref(walk->searches);
    g_ptr_array_unref(walk->reached);
    g_string_free(walk->files, true);
    g_string_free(walk->path, true);
    g_free(walk);
}

static int open_file(IncludeWalk *walk, const char *path)
{
    int fd = step_open_file(&walk->compile->step, walk->mounts, path);
    walk->has_given_up |= fd < 0 && errno == ESRCH;
    return fd;
}

/* Null if there is no such file. */
static Header *find_header(IncludeWalk *walk, const char *directory, const char *name)
{
    g_autofree char *typed = path_join(directory, name);
    const char *path = path_resolve(walk->path, "/", typed);
    void *key = GSIZE_TO_POINTER(hash_text(walk->root_key, path));
    Header *header = g_hash_table_lookup(walk->headers, key);
    if (header != nullptr)
        return header;
    g_auto(Fd) fd = open_file(walk, path);
    if (fd < 0)
        return nullptr;
    header = g_new(Header, 1);
    *header = (Header){g_strdup(path), .version.size_bytes = UNKNOWN, .includes = g_string_new("")};
    g_hash_table_insert(walk->headers, key, header);
    return header;
}

static void reach(IncludeWalk *walk, Header *header)
{
    if (header == nullptr || header->last_walk == walk->number)
        return;
    header->last_walk = walk->number;
    g_ptr_array_add(walk->reached, header);
    walk->has_given_up |= walk->reached->len > MAX_FILES;
}

/* `folder` is that of the file with the line. The system's own directories are not searched. */
static Header *search(IncludeWalk *walk, const char *folder, const IncludeLine *line)
{
    g_autofree char *name = g_strndup(line->name, line->name_length);
    /* The compiler may skip such a line, and then the file that it names must stay private. */
    if (line->condition != INCLUDED_ALWAYS && !is_c_family_file(name))
        return nullptr;
    uint64_t place = hash_text(walk->search_key, line->is_angled ? "" : folder);
    void *key = GSIZE_TO_POINTER(hash_text(place, name)), *header = nullptr;
    if (g_hash_table_lookup_extended(walk->searches, key, nullptr, &header))
        return header;
    const OwnCode *code = &walk->compile->code;
    header = line->is_angled ? nullptr : find_header(walk, folder, name);
    for (char **directory = code->directories + (line->is_angled ? code->first_angled : 0);
         header == nullptr && *directory != nullptr; directory++)
        header = find_header(walk, *directory, name);
    /* The build may yet generate a missing file. One in angle brackets is mostly the system's. */
    if (!walk->has_given_up && (header != nullptr || line->is_angled))
        g_hash_table_insert(walk->searches, key, header);
    return header;
}

static void follow_lines(IncludeWalk *walk, const Header *header)
{
    g_autofree char *folder = g_path_get_dirname(header->path);
    EACH_STRING (text, header->includes->str, header->includes->len) {
        IncludeLine line = include_line_parse(text);
        if (line.name_length > 0 && line.condition != INCLUDED_UNLIKELY)
            reach(walk, search(walk, folder, &line));
    }
}

void include_walk_start(IncludeWalk *walk, const UndeclaredCompile *compile)
{
    if (g_hash_table_size(walk->headers) + g_hash_table_size(walk->searches) > MAX_REMEMBERED) {
        g_hash_table_remove_all(walk->searches);
        g_hash_table_remove_all(walk->headers);
    }
    walk->compile = compile;
    walk->number++;
    walk->root_key = hash_pair((uint32_t)compile->step.query.inode, compile->step.query.user.uid);
    walk->search_key = hash_number(walk->root_key, compile->code.first_angled);
    for (char **directory = compile->code.directories; *directory != nullptr; directory++)
        walk->search_key = hash_text(walk->search_key, *directory);
    g_ptr_array_set_size(walk->reached, 0);
    g_string_truncate(walk->files, 0);
    walk->visited = 0;
    walk->has_given_up = false;
    for (char **path = compile->code.files; *path != nullptr; path++)
        reach(walk, find_header(walk, "/", *path));
}

/* Lists it as the compiler saw it. True if that version is new, and is then in walk->input. */
static bool visit(IncludeWalk *walk, Header *header)
{
    g_auto(Fd) fd = open_file(walk, header->path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 ||
        was_rewritten_after(&status, walk->compile->started_unix_ns)) {
        raw_files_append(walk->files, header->path, UNKNOWN, UNKNOWN);
        return false;
    }
    RecordedFile version = version_of(&status);
    raw_files_append(walk->files, header->path, version.size_bytes, version.modified_unix_us);
    if (version.size_bytes == header->version.size_bytes &&
        version.modified_unix_us == header->version.modified_unix_us)
        return false;
    header->version = version;
    return input_file_read(g_steal_fd(&fd), &status, header->path, header->includes, &walk->input);
}

const RawInput *include_walk_next(IncludeWalk *walk)
{
    while (walk->visited < walk->reached->len && !walk->has_given_up) {
        Header *header = walk->reached->pdata[walk->visited++];
        bool is_new = visit(walk, header);
        follow_lines(walk, header);
        if (is_new)
            return &walk->input;
    }
    return nullptr;
}

Strings include_walk_files(const IncludeWalk *walk)
{
    return (Strings){walk->files->str, walk->has_given_up ? 0 : walk->files->len};
}
