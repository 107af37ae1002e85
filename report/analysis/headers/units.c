#include "report/analysis/headers/units.h"

#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/paths.h"

typedef struct {
    Units *units;
    int32_t *of_invocation;
    GPtrArray *forced_paths; /* by unit; each may be null */
    GHashTable *system_directories;
    GStringChunk *storage;
} Search;

char *const *compiler_words(Words *words, const Invocations *invocations, const Invocation *compile)
{
    const Recording *recording = invocations->recording;
    words_read(words, recording, exec_arguments(&recording->execs[invocation_typed_exec(compile)]));
    return words->argv + program_identify(words->argv).word;
}

/* Of the header itself, where `path` is its precompiled form. */
static char *keep_header_path(const Search *search, const char *path)
{
    g_autofree char *header = is_precompiled_header(path)
                                  ? g_strndup(path, (size_t)(path_extension(path) - 1 - path))
                                  : nullptr;
    return g_string_chunk_insert_const(search->storage, header ?: path);
}

static void add_unit(Search *search, const Invocation *invocation, char *const *argv)
{
    const Invocations *invocations = search->units->invocations;
    const char *directory = invocation_directory(invocations, invocation);
    g_autoptr(GPtrArray) typed = g_ptr_array_new();
    COptions options = c_options_parse(argv, invocation->inputs[0], typed);
    if (options.language == LANGUAGE_OTHER)
        return;
    g_autoptr(GString) path = g_string_new("");
    for (guint i = 0; i < typed->len; i++)
        g_hash_table_add(search->system_directories,
                         g_string_chunk_insert_const(
                             search->storage, path_resolve(path, directory, typed->pdata[i])));
    const char *forced = options.forced_header;
    g_ptr_array_add(search->forced_paths,
                    forced != nullptr
                        ? keep_header_path(search, path_resolve(path, directory, forced))
                        : nullptr);
    options.forced_header = options.output = nullptr;
    search->of_invocation[invocation - invocations->items] = (int32_t)search->units->count;
    search->units->items[search->units->count++] = (TranslationUnit){
        invocation,
        compiler_times_of(argv[0]),
        options,
        seconds_from_ns(MAX(invocation->usage.cpu_ns, 0)),
        .first_read = NONE,
        .forces_header = forced != nullptr,
        .has_precompiled = options.uses_precompiled,
    };
}

static void add_units(Search *search)
{
    const Invocations *invocations = search->units->invocations;
    g_auto(Words) words = {};
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *invocation = &invocations->items[i];
        search->of_invocation[i] = NONE;
        if (invocation->kind != KIND_COMPILE || invocation->configures ||
            invocation->input_count == 0 || invocation->exec == NONE)
            continue;
        add_unit(search, invocation, compiler_words(&words, invocations, invocation));
    }
}

/* Null where the process was part of no unit. */
static TranslationUnit *unit_at(const Search *search, int64_t process, int64_t time_ns)
{
    int32_t index =
        search->of_invocation[invocation_at(search->units->invocations, process, time_ns)];
    return index != NONE ? &search->units->items[index] : nullptr;
}

static void add_reads(Search *search)
{
    const Recording *recording = search->units->invocations->recording;
    for (size_t i = 0; i < recording->file_use_count; i++) {
        const FileUse *use = &recording->file_uses[i];
        TranslationUnit *unit =
            use->access == ACCESS_READ ? unit_at(search, use->process, use->time_ns) : nullptr;
        if (unit == nullptr)
            continue;
        search->units->next_read[i] = unit->first_read;
        unit->first_read = (int32_t)i;
    }
    for (size_t i = 0; i < recording->time_trace_count; i++) {
        const Process *process = &recording->processes[recording->time_traces[i].process];
        TranslationUnit *unit = unit_at(search, process->id, process->end_ns);
        if (unit != nullptr)
            unit->is_traced = true;
    }
}

/* Libtool's shell can take as long as a compile of C, and as much for each source, as headers do.
 */
static void add_libtool_times(Search *search)
{
    const Invocations *invocations = search->units->invocations;
    const Recording *recording = invocations->recording;
    g_autofree bool *in_compiler = g_new0(bool, recording->process_count + 1);
    for (size_t i = 0; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        int32_t index = search->of_invocation[invocations->of_process[i]];
        TranslationUnit *unit = index != NONE ? &search->units->items[index] : nullptr;
        if (unit == nullptr || !unit->invocation->has_libtool)
            continue;
        in_compiler[i] = process->id == recording->execs[unit->invocation->exec].process ||
                         (process->parent >= 0 && in_compiler[process->parent]);
        if (!in_compiler[i])
            unit->libtool_cpu_s += seconds_from_ns(MAX(process->usage.cpu_ns, 0));
    }
}

/* The kernel names a file with its links resolved, and a command as it was typed. */
static int32_t find_file(const Units *units, const TranslationUnit *unit, const char *path)
{
    const Recording *recording = units->invocations->recording;
    int32_t file = code_file_at(units->files, path);
    for (int32_t use = unit->first_read; use != NONE && file == NONE; use = units->next_read[use]) {
        FOR_EACH_FILE (row, recording->file_uses[use].files) {
            if (strcmp(recording->files[row].name, path_name(path)) == 0)
                file = units->files->of_row[row];
        }
    }
    return file;
}

/* A new table of the units that precompile a header, each plus one, by its path and by its name. */
static GHashTable *find_precompiles(const Search *search)
{
    GHashTable *precompiles = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < search->units->count; i++) {
        const char *output = search->units->items[i].invocation->output;
        if (output == nullptr || !is_precompiled_header(output))
            continue;
        char *header = keep_header_path(search, output);
        g_hash_table_insert(precompiles, header, GSIZE_TO_POINTER(i + 1));
        g_hash_table_insert(precompiles, (char *)path_name(header), GSIZE_TO_POINTER(i + 1));
        search->units->items[i].has_precompiled = true;
    }
    return precompiles;
}

/* Only the first header of a unit can be a precompiled one. */
static int32_t find_precompile(const Units *units, const TranslationUnit *unit, const char *forced,
                               GHashTable *precompiles)
{
    const CodeFile *source = unit->source != NONE ? &units->files->items[unit->source] : nullptr;
    g_autofree char *path = g_strdup(forced);
    if (path == nullptr) {
        if (source == nullptr || source->include_count == 0)
            return NONE;
        const IncludeLine *first = &includes_of(units->files, source)->line;
        path = g_strndup(first->name, first->name_length);
    }
    return GPOINTER_TO_INT(g_hash_table_lookup(precompiles, path)
                               ?: g_hash_table_lookup(precompiles, path_name(path))) -
           1;
}

/* When the last configure step before the compiles ended, or 0. */
static int64_t configured_ns(const Units *units)
{
    int64_t end_ns = 0;
    for (const Invocation *each = units->invocations->items;
         units->count > 0 && each < units->items[0].invocation; each++)
        end_ns = each->configures && each->encloses ? MAX(end_ns, each->end_ns) : end_ns;
    return end_ns;
}

Units *units_find(const Invocations *invocations)
{
    Units *units = g_new(Units, 1);
    *units = (Units){invocations, .items = g_new(TranslationUnit, invocations->count + 1),
                     .next_read = g_new(int32_t, invocations->recording->file_use_count + 1)};
    g_autofree int32_t *of_invocation = g_new(int32_t, invocations->count + 1);
    g_autoptr(GPtrArray) forced_paths = g_ptr_array_new();
    g_autoptr(GHashTable) system_directories = g_hash_table_new(hash_text_key, g_str_equal);
    g_autoptr(GStringChunk) storage = g_string_chunk_new(PATH_MAX);
    Search search = {units, of_invocation, forced_paths, system_directories, storage};
    add_units(&search);
    add_reads(&search);
    add_libtool_times(&search);
    units->files = code_files_new(invocations->recording, system_directories, configured_ns(units));
    g_autoptr(GHashTable) precompiles = find_precompiles(&search);
    for (size_t i = 0; i < units->count; i++) {
        TranslationUnit *unit = &units->items[i];
        const char *forced = forced_paths->pdata[i];
        unit->source = find_file(units, unit, unit->invocation->inputs[0]);
        unit->forced = forced != nullptr ? find_file(units, unit, forced) : NONE;
        const char *output = unit->invocation->output;
        unit->precompile = output != nullptr && is_precompiled_header(output)
                               ? NONE
                               : find_precompile(units, unit, forced, precompiles);
        unit->has_precompiled |= unit->precompile != NONE;
    }
    return units;
}

void units_free(Units *units)
{
    code_files_free(units->files);
    g_free(units->items);
    g_free(units->next_read);
    g_free(units);
}
