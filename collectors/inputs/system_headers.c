#include "collectors/inputs/system_headers.h"

#include <glob.h>

#include "base/fd.h"
#include "base/hash.h"
#include "base/paths.h"
#include "base/recent_set.h"
#include "collectors/inputs/input_file.h"
#include "collectors/proc/files.h"
#include "collectors/strings.h"
#include "toolchains/include_line.h"

enum {
    /* In a whole build. Conditions are mostly unknown, so all of a large library may be reached. */
    MAX_HEADERS = 10'000,
    /* When there are this many, they are forgotten. */
    MAX_SEARCH_PATHS = 64,
};

typedef struct {
    guint first_rank;
    char name[]; /* starts with a slash, and has no ".." that could lead out of a directory */
} Lookup;

struct SystemHeaders {
    MountWatch *mounts;
    GHashTable *search_paths; /* a GPtrArray of the directories that exist, by search_key */
    RecentSet known;          /* lookups, and the paths that they found */
    size_t count;

    const StepRoot *step;
    char *const *patterns;
    uint64_t search_key;
    GQueue lookups;
    GString *path; /* of the latest header, like the rest */
    GString *includes;
    RawInput input;
};

SystemHeaders *system_headers_new(MountWatch *mounts)
{
    SystemHeaders headers = {.mounts = mounts,
                             .search_paths = g_hash_table_new_full(
                                 nullptr, nullptr, nullptr, (GDestroyNotify)g_ptr_array_unref),
                             .known = recent_set_new(),
                             .path = g_string_new(nullptr),
                             .includes = g_string_new(nullptr)};
    return g_memdup2(&headers, sizeof headers);
}

void system_headers_free(SystemHeaders *headers)
{
    g_hash_table_unref(headers->search_paths);
    recent_set_clear(&headers->known);
    g_queue_clear_full(&headers->lookups, g_free);
    g_string_free(headers->path, true);
    g_string_free(headers->includes, true);
    g_free(headers);
}

/* Of the directories that match, the one with the highest version; or null. Only its name is taken
 * from here: its files are opened as the step would. */
static char *newest_match(const SystemHeaders *headers, const char *pattern)
{
    Root root = step_root_open(headers->step, headers->mounts, pattern);
    ProcPath top = proc_numbered("/proc/self/fd", root.directory);
    g_autofree char *rooted = g_strconcat(top.path, pattern, "/", nullptr);
    glob_t matches = {};
    glob(rooted, GLOB_NOSORT, nullptr, &matches);
    root_close(root);
    const char *newest = nullptr;
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        if (newest == nullptr || strverscmp(matches.gl_pathv[i], newest) > 0)
            newest = matches.gl_pathv[i];
    }
    char *directory =
        newest == nullptr
            ? nullptr
            : g_canonicalize_filename(newest + strlen(top.path) + strspn(pattern, "/"), "/");
    globfree(&matches);
    return directory;
}

static const GPtrArray *search_path(SystemHeaders *headers)
{
    void *key = GSIZE_TO_POINTER(headers->search_key);
    GPtrArray *directories = g_hash_table_lookup(headers->search_paths, key);
    if (directories != nullptr)
        return directories;
    directories = g_ptr_array_new_with_free_func(g_free);
    for (char *const *pattern = headers->patterns; *pattern != nullptr; pattern++) {
        char *directory = newest_match(headers, *pattern);
        if (directory != nullptr)
            g_ptr_array_add(directories, directory);
    }
    if (g_hash_table_size(headers->search_paths) == MAX_SEARCH_PATHS)
        g_hash_table_remove_all(headers->search_paths);
    g_hash_table_insert(headers->search_paths, key, directories);
    return directories;
}

static void add_lookup(SystemHeaders *headers, const char *folder, const char *name,
                       guint first_rank)
{
    g_autoptr(GString) path = g_string_new(nullptr);
    path_resolve(path, folder, name);
    if (*name == '/' || headers->lookups.length >= MAX_HEADERS ||
        !recent_set_add(&headers->known, hash_text(headers->search_key + first_rank, path->str)))
        return;
    Lookup *lookup = g_malloc(sizeof *lookup + path->len + 1);
    lookup->first_rank = first_rank;
    memcpy(lookup->name, path->str, path->len + 1);
    g_queue_push_tail(&headers->lookups, lookup);
}

static void add_lookups(SystemHeaders *headers, const RawInput *input)
{
    const char *found_as = input->row.found_as;
    g_autofree char *own_name = g_strconcat("/", found_as, nullptr);
    g_autofree char *own_folder = g_path_get_dirname(own_name);
    EACH_STRING (text, input->includes.data, input->includes.size) {
        IncludeLine line = include_line_parse(text);
        if (line.name_length == 0 || line.condition == INCLUDED_UNLIKELY)
            continue;
        g_autofree char *name = g_strndup(line.name, line.name_length);
        if (!line.is_angled && found_as != nullptr)
            add_lookup(headers, own_folder, name, (guint)input->row.search_rank);
        add_lookup(headers, "/", name, line.is_next ? (guint)(input->row.search_rank + 1) : 0);
    }
}

void system_headers_start(SystemHeaders *headers, const StepRoot *step, char *const *patterns,
                          const RawInput *input)
{
    headers->step = step;
    headers->patterns = patterns;
    headers->search_key = hash_pair((uint32_t)step->query.inode, step->query.user.uid);
    for (; *patterns != nullptr; patterns++)
        headers->search_key = hash_text(headers->search_key, *patterns);
    g_queue_clear_full(&headers->lookups, g_free);
    add_lookups(headers, input);
}

/* True if it finds a header that is new, which is then in headers->input. */
static bool look_up(SystemHeaders *headers, const Lookup *lookup)
{
    const GPtrArray *directories = search_path(headers);
    GString *path = headers->path;
    for (guint rank = lookup->first_rank; rank < directories->len; rank++) {
        g_string_append(g_string_assign(path, directories->pdata[rank]), lookup->name);
        g_auto(Fd) fd = step_open_file(headers->step, headers->mounts, path->str);
        if (fd < 0)
            continue;
        struct stat status;
        if (fstat(fd, &status) != 0 ||
            !recent_set_add(&headers->known, hash_text(HASH_START, path->str)))
            return false;
        Input *row = &headers->input.row;
        if (!input_file_read(g_steal_fd(&fd), &status, path->str, headers->includes,
                             &headers->input))
            return false;
        row->digest = UNKNOWN;
        row->found_as = path->str + path->len - strlen(lookup->name) + 1;
        row->search_rank = rank;
        return row->code.tokens != UNKNOWN;
    }
    return false;
}

const RawInput *system_headers_next(SystemHeaders *headers)
{
    while (headers->lookups.length > 0 && headers->count < MAX_HEADERS) {
        g_autofree Lookup *lookup = g_queue_pop_head(&headers->lookups);
        if (look_up(headers, lookup)) {
            headers->count++;
            add_lookups(headers, &headers->input);
            return &headers->input;
        }
    }
    return nullptr;
}
