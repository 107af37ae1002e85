#include "report/analysis/headers/unit_reader.h"

#include <string.h>

/* No real unit has more headers of one name. */
constexpr int MOST_NAMESAKES = 64;

UnitReader unit_reader_new(const Units *units)
{
    size_t count = units->files->count + 1, line_count = units->files->includes->len + 1;
    return (UnitReader){
        units,
        .headers = g_new(int32_t, count),
        .reached = g_new(int32_t, count),
        .includer = g_new(int32_t, count),
        .file_marks = g_new0(uint32_t, count),
        .walk_marks = g_new0(uint32_t, count),
        .name_marks = g_new0(uint32_t, count),
        .first_of_name = g_new(int32_t, count),
        .next_of_name = g_new(int32_t, count),
        .last_meanings = memset(g_new(int32_t, line_count), NONE, line_count * sizeof(int32_t)),
    };
}

void unit_reader_clear(UnitReader *reader)
{
    g_free(reader->headers);
    g_free(reader->reached);
    g_free(reader->includer);
    g_free(reader->file_marks);
    g_free(reader->walk_marks);
    g_free(reader->name_marks);
    g_free(reader->first_of_name);
    g_free(reader->next_of_name);
    g_free(reader->last_meanings);
}

/* Marks from `first_mark` on are those of the current unit. */
static inline void add_header(UnitReader *reader, int32_t file, uint32_t first_mark)
{
    if (file == NONE || reader->file_marks[file] >= first_mark)
        return;
    reader->file_marks[file] = reader->mark;
    reader->headers[reader->count++] = file;
}

static void add_system_headers(UnitReader *reader, const TranslationUnit *unit, int32_t includer,
                               uint32_t first_mark)
{
    const CodeFiles *files = reader->units->files;
    const CodeFile *file = &files->items[includer];
    const SystemInclude *includes =
        &g_array_index(files->system_includes, SystemInclude, file->first_system_include);
    bool is_c = unit->options.language == LANGUAGE_C;
    int standard = is_c ? 0 : unit_standard(reader->units, unit);
    for (uint32_t i = 0; i < file->system_include_count; i++) {
        if (includes[i].standard <= standard)
            add_header(reader, is_c ? includes[i].for_c : includes[i].for_cxx, first_mark);
    }
}

static void add_headers(UnitReader *reader, const TranslationUnit *unit, uint32_t first_mark)
{
    const Units *units = reader->units;
    size_t first = reader->count;
    if (unit->source != NONE && units->files->items[unit->source].is_source)
        reader->file_marks[unit->source] = first_mark;
    bool is_declared = unit->first_read != NONE;
    for (int32_t i = unit->first_read; i != NONE; i = units->next_read[i]) {
        const FileUse *use = &units->invocations->recording->file_uses[i];
        is_declared &= use->is_declared != 0;
        for (uint32_t n = 0; n < use->files.count; n += 2) {
            for (uint32_t row = use->files.bounds[n]; row <= use->files.bounds[n + 1]; row++)
                add_header(reader, units->files->of_row[row], first_mark);
        }
    }
    reader->omits_system_headers = is_declared;
    for (size_t i = first; i < reader->count && reader->omits_system_headers; i++)
        reader->omits_system_headers = !units->files->items[reader->headers[i]].is_system;
    if (!reader->omits_system_headers || units->files->system_includes->len == 0)
        return;
    if (unit->source != NONE)
        add_system_headers(reader, unit, unit->source, first_mark);
    for (size_t i = first; i < reader->count; i++)
        add_system_headers(reader, unit, reader->headers[i], first_mark);
}

void unit_reader_load(UnitReader *reader, const TranslationUnit *unit)
{
    uint32_t first_mark = ++reader->mark;
    reader->unit = unit;
    reader->count = 0;
    if (unit->precompile != NONE)
        add_headers(reader, &reader->units->items[unit->precompile], first_mark);
    reader->precompiled_count = reader->count;
    reader->mark++;
    add_headers(reader, unit, first_mark);
}

static void chain_names(UnitReader *reader)
{
    reader->named_mark = reader->mark;
    for (size_t i = reader->precompiled_count; i < reader->count; i++) {
        int32_t file = reader->headers[i], name = reader->units->files->items[file].name;
        reader->next_of_name[file] =
            reader->name_marks[name] == reader->mark ? reader->first_of_name[name] : NONE;
        reader->first_of_name[name] = file;
        reader->name_marks[name] = reader->mark;
    }
}

static int32_t best_match(UnitReader *reader, const CodeFile *includer, const Include *include)
{
    if (reader->named_mark != reader->mark)
        chain_names(reader);
    if (reader->name_marks[include->name] != reader->mark)
        return NONE;
    int32_t best = NONE;
    int best_score = 0, tries = 0;
    for (int32_t file = reader->first_of_name[include->name];
         file != NONE && tries++ < MOST_NAMESAKES; file = reader->next_of_name[file]) {
        int score = include_match(includer, &include->line, &reader->units->files->items[file]);
        if (score > best_score) {
            best = file;
            best_score = score;
        }
    }
    return best;
}

int32_t unit_resolve(UnitReader *reader, const CodeFile *includer, const Include *include)
{
    /* A line mostly means the same file in every unit. */
    int32_t *meaning =
        &reader->last_meanings[include - (const Include *)reader->units->files->includes->data];
    if (*meaning != NONE && unit_parses(reader, *meaning))
        return *meaning;
    int32_t found = include->name != NONE ? best_match(reader, includer, include) : NONE;
    *meaning = found != NONE ? found : *meaning;
    return found;
}

void unit_start_walk(UnitReader *reader)
{
    reader->walk_mark++;
    reader->reached_count = 0;
}

static void reach(UnitReader *reader, int32_t file, int32_t includer)
{
    if (unit_reached(reader, file))
        return;
    reader->walk_marks[file] = reader->walk_mark;
    reader->includer[file] = includer;
    reader->reached[reader->reached_count++] = file;
}

/* Another line may have brought the header in. If this one did, it does so for every reader. */
static bool may_hold(const UnitReader *reader, const IncludeLine *line, bool has_all_readers)
{
    return line->condition == INCLUDED_ALWAYS ||
           (has_all_readers && line->standard <= unit_standard(reader->units, reader->unit));
}

void unit_walk(UnitReader *reader, int32_t file, const int32_t *readers, size_t most_lines)
{
    const CodeFiles *files = reader->units->files;
    size_t next = reader->reached_count;
    reach(reader, file, NONE);
    for (size_t lines = 0; next < reader->reached_count && lines < most_lines; next++) {
        int32_t from = reader->reached[next];
        const CodeFile *includer = &files->items[from];
        const Include *includes = includes_of(files, includer);
        for (uint32_t i = 0; i < includer->include_count; i++, lines++) {
            int32_t to = unit_resolve(reader, includer, &includes[i]);
            if (to != NONE && !unit_reached(reader, to) &&
                may_hold(reader, &includes[i].line, readers[to] >= readers[from]))
                reach(reader, to, from);
        }
    }
}
