#include "report/analysis/headers/code_files.h"

#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/paths.h"
#include "recording/model/inputs.h"
#include "report/analysis/graph/accesses.h"
#include "toolchains/build_names.h"

/* That of most compilers in use. */
constexpr int USUAL_STANDARD = 2017;

static int32_t look_up(GHashTable *numbers, const char *key)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(numbers, key)) - 1;
}

int32_t code_file_at(const CodeFiles *files, const char *path)
{
    return look_up(files->by_path, path);
}

static bool has_code(const Input *input)
{
    return input != nullptr && input->code.tokens != UNKNOWN;
}

/* Of several versions of a path, the last is kept. */
static int32_t add_file(CodeFiles *files, const RecordedFile *row, const Input *input,
                        GString *buffer)
{
    const char *path = path_resolve(buffer, "/", row->directory);
    path = g_string_append(g_string_append(buffer, path[1] != '\0' ? "/" : ""), row->name)->str;
    int32_t index = code_file_at(files, path);
    if (index == NONE) {
        index = (int32_t)files->count++;
        files->items[index] =
            (CodeFile){g_string_chunk_insert(files->storage, path),
                       .path_length = (uint32_t)buffer->len, .is_source = is_c_source(path)};
        g_hash_table_insert(files->by_path, (char *)files->items[index].path,
                            GINT_TO_POINTER(index + 1));
    }
    if (has_code(input))
        files->items[index].input = input;
    return index;
}

/* For a file whose code was not measured. A compiler also reads libraries and its own settings. */
static bool is_named_like_a_header(const RecordedFile *row)
{
    return is_header_file(row->name) ? !is_precompiled_header(row->name)
                                     : strstr(row->directory, "/include") != nullptr;
}

static void add_files(CodeFiles *files, const Recording *recording, int64_t configured_ns)
{
    g_autofree const Input **inputs = inputs_by_file(recording);
    g_autofree bool *was_written = files_accessed(recording, 1U << ACCESS_WROTE, configured_ns);
    g_autoptr(GString) buffer = g_string_new("");
    /* The start is known only to the second, in which a script may have written the sources. */
    int64_t started_s = recording->run.started_unix_s;
    int64_t configured_s = started_s + (configured_ns + NS_PER_S - 1) / NS_PER_S;
    for (size_t i = 0; i < recording->file_count; i++) {
        const RecordedFile *row = &recording->files[i];
        files->of_row[i] = NONE;
        if (!has_code(inputs[i]) && !is_c_source(row->name) && !is_named_like_a_header(row))
            continue;
        int32_t index = add_file(files, row, inputs[i], buffer);
        files->items[index].is_generated |=
            was_written[i] ||
            (started_s != UNKNOWN && row->modified_unix_us / G_USEC_PER_SEC > configured_s);
        files->of_row[i] = index;
    }
    for (size_t i = 0; i < recording->input_count; i++) {
        const Input *input = &recording->inputs[i];
        if (input->found_as != nullptr && has_code(input))
            add_file(files, &input->file, input, buffer);
    }
}

static bool is_beneath_any(const char *path, GHashTable *directories, GString *buffer)
{
    if (g_hash_table_size(directories) == 0)
        return false;
    g_string_assign(buffer, path);
    for (char *slash; (slash = strrchr(buffer->str, '/')) != nullptr;) {
        *slash = '\0';
        if (g_hash_table_contains(directories, buffer->str))
            return true;
    }
    return false;
}

/* "/home" */
static char *top_folder(const char *path)
{
    return g_strndup(path, *path != '\0' ? 1 + strcspn(path + 1, "/") : 0);
}

/* A project has no known root, but nothing in /opt belongs to one that is in /home. */
static void find_owners(CodeFiles *files, const Recording *recording, GHashTable *directories)
{
    g_autoptr(GHashTable) tops = g_hash_table_new_full(hash_text_key, g_str_equal, g_free, nullptr);
    g_autoptr(GString) buffer = g_string_new("");
    g_hash_table_add(tops, top_folder(recording->run.directory));
    for (size_t i = 0; i < files->count; i++) {
        if (files->items[i].is_source)
            g_hash_table_add(tops, top_folder(files->items[i].path));
    }
    for (CodeFile *file = files->items; file < files->items + files->count; file++) {
        bool is_system =
            is_system_header(file->path) || is_beneath_any(file->path, directories, buffer);
        file->is_own = file->is_source || (!is_system && is_beneath_any(file->path, tops, buffer));
        files->default_standard = default_standard_of(file->path) ?: files->default_standard;
    }
}

/* The length of the folder in which `name` would be the file, or 0 if there is none. */
static size_t folder_length(const CodeFile *file, const char *name, size_t length)
{
    const char *path = file->path;
    size_t whole = file->path_length;
    bool ends = whole > length && path[whole - length - 1] == '/' &&
                memcmp(path + whole - length, name, length) == 0;
    return ends ? whole - length : 0;
}

static bool is_beside(const CodeFile *includer, const IncludeLine *line, const CodeFile *candidate)
{
    size_t length = folder_length(candidate, line->name, line->name_length);
    return length > 0 && !line->is_angled && includer->path + length == path_name(includer->path) &&
           memcmp(includer->path, candidate->path, length) == 0;
}

/* Search paths are not followed, since links and the compiler's own folders hide them. */
int include_match(const CodeFile *includer, const IncludeLine *line, const CodeFile *candidate)
{
    if (candidate == includer)
        return 0;
    if (is_beside(includer, line, candidate))
        return INT_MAX;
    const char *name = line->name, *end = name + line->name_length;
    for (const char *at = name; at < end; at++) {
        /* What precedes a "../" says nothing sure. */
        if (*at == '/' && (at == line->name || at[-1] == '.'))
            name = at + 1;
    }
    size_t length = folder_length(candidate, name, (size_t)(end - name));
    if (length == 0)
        return 0;
    /* The C++ library wraps some headers of C's, and is searched first. Of time.h and sys/time.h,
     * the shorter is meant. */
    int rank = !line->is_angled && candidate->is_own == includer->is_own  ? 3
               : is_cxx_library_header(candidate->path) && !line->is_next ? 2
                                                                          : 1;
    return rank * PATH_MAX - (int)MIN(length, PATH_MAX - 1);
}

/* Numbers the names. Returns a new array: for each name the first header of that name which was
 * found on the search path, and after those for each file the next such header. */
static int32_t *number_names(CodeFiles *files, GHashTable *names)
{
    int32_t *found = g_new(int32_t, 2 * files->count + 1);
    for (size_t i = 0; i < files->count; i++) {
        CodeFile *file = &files->items[i];
        file->name = look_up(names, path_name(file->path));
        bool is_first = file->name == NONE;
        if (is_first) {
            file->name = (int32_t)files->name_count++;
            g_hash_table_insert(names, (char *)path_name(file->path),
                                GINT_TO_POINTER(file->name + 1));
            found[file->name] = NONE;
        }
        files->only_of_name[file->name] = is_first ? (int32_t)i : NONE;
        if (file->input != nullptr && file->input->found_as != nullptr) {
            found[files->count + i] = found[file->name];
            found[file->name] = (int32_t)i;
        }
    }
    return found;
}

static int32_t find_system_header(const CodeFiles *files, const int32_t *found,
                                  const CodeFile *includer, const Include *include, bool for_c)
{
    const IncludeLine *line = &include->line;
    int64_t after = line->is_next ? includer->input->search_rank : -1;
    int32_t best = NONE, tries = 0;
    for (int32_t i = found[include->name]; i != NONE && tries++ < MOST_NAMESAKES;
         i = found[files->count + (size_t)i]) {
        const CodeFile *file = &files->items[i];
        if (is_beside(includer, line, file) && !line->is_next)
            return i;
        if (strncmp(file->input->found_as, line->name, line->name_length) == 0 &&
            strlen(file->input->found_as) == line->name_length &&
            file->input->search_rank > after && !(for_c && is_cxx_library_header(file->path)) &&
            (best == NONE || file->input->search_rank < files->items[best].input->search_rank))
            best = i;
    }
    return best;
}

static void add_includes(CodeFiles *files, const Recording *recording)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree int32_t *found = number_names(files, names);
    g_autofree bool *is_outside = g_new0(bool, files->name_count + 1);
    for (size_t i = 0; i < files->count; i++)
        is_outside[files->items[i].name] |= !files->items[i].is_own;
    g_autoptr(GString) name = g_string_new("");
    for (CodeFile *file = files->items; file < files->items + files->count; file++) {
        file->first_include = files->includes->len;
        file->first_system_include = files->system_includes->len;
        file->include_count = file->input != nullptr ? file->input->includes.count : 0;
        for (uint32_t i = 0; i < file->include_count; i++) {
            IncludeLine line = input_include(recording, file->input, i);
            g_string_append_len(g_string_truncate(name, 0), line.name, (gssize)line.name_length);
            int32_t number = look_up(names, path_name(name->str));
            Include include = {line, number, number != NONE && is_outside[number]};
            g_array_append_val(files->includes, include);
            if (include.name == NONE || line.condition == INCLUDED_UNLIKELY)
                continue;
            SystemInclude system = {find_system_header(files, found, file, &include, true),
                                    find_system_header(files, found, file, &include, false),
                                    line.standard};
            if (system.for_cxx != NONE)
                g_array_append_val(files->system_includes, system);
        }
        file->system_include_count = files->system_includes->len - file->first_system_include;
    }
}

CodeFiles *code_files_new(const Recording *recording, GHashTable *system_directories,
                          int64_t configured_ns)
{
    CodeFiles *files = g_new(CodeFiles, 1);
    *files = (CodeFiles){
        .items = g_new(CodeFile, recording->file_count + recording->input_count + 1),
        .only_of_name = g_new(int32_t, recording->file_count + recording->input_count + 1),
        .includes = g_array_sized_new(false, false, sizeof(Include), 1),
        .system_includes = g_array_sized_new(false, false, sizeof(SystemInclude), 1),
        .of_row = g_new(int32_t, recording->file_count + 1),
        .default_standard = USUAL_STANDARD,
        .by_path = g_hash_table_new(hash_text_key, g_str_equal),
        .storage = g_string_chunk_new(PATH_MAX),
    };
    add_files(files, recording, configured_ns);
    find_owners(files, recording, system_directories);
    add_includes(files, recording);
    return files;
}

void code_files_free(CodeFiles *files)
{
    g_free(files->items);
    g_array_unref(files->includes);
    g_array_unref(files->system_includes);
    g_free(files->only_of_name);
    g_free(files->of_row);
    g_hash_table_unref(files->by_path);
    g_string_chunk_free(files->storage);
    g_free(files);
}
