#include "report/analysis/headers/unit_reader.h"

UnitReader unit_reader_new(const Units *units)
{
    size_t count = units->files->count + 1, line_count = units->files->includes->len + 1;
    /* One past the last file, which is never marked. */
    int32_t *meanings = g_new(int32_t, line_count);
    for (size_t i = 0; i < line_count; i++)
        meanings[i] = (int32_t)units->files->count;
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
        .last_meanings = meanings,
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
static void add_files(UnitReader *reader, const int32_t *files, size_t count, uint32_t first_mark)
{
    uint32_t *marks = reader->file_marks, mark = reader->mark;
    int32_t *end = reader->headers + reader->count;
    for (const int32_t *file = files; file < files + count; file++) {
        if (*file != NONE && marks[*file] < first_mark) {
            marks[*file] = mark;
            *end++ = *file;
        }
    }
    reader->count = (size_t)(end - reader->headers);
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
            add_files(reader, is_c ? &includes[i].for_c : &includes[i].for_cxx, 1, first_mark);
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
        const uint32_t *bounds = use->files.bounds;
        for (uint32_t n = 0; n < use->files.count; n += 2)
            add_files(reader, units->files->of_row + bounds[n], bounds[n + 1] - bounds[n] + 1,
                      first_mark);
    }
    reader->omits_system_headers = is_declared && unit->options.omits_system_headers;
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

int32_t unit_search(UnitReader *reader, const CodeFile *includer, const Include *include)
{
    if (include->name == NONE)
        return NONE;
    /* Most names are unique, which spares a pass over the unit's headers. */
    const CodeFiles *files = reader->units->files;
    int32_t only = files->only_of_name[include->name];
    if (only != NONE) {
        bool matches = unit_parses(reader, only) &&
                       include_match(includer, &include->line, &files->items[only]) > 0;
        return matches ? only : NONE;
    }
    if (reader->named_mark != reader->mark)
        chain_names(reader);
    if (reader->name_marks[include->name] != reader->mark)
        return NONE;
    int32_t best = NONE;
    int best_score = 0, tries = 0;
    for (int32_t file = reader->first_of_name[include->name];
         file != NONE && tries++ < MOST_NAMESAKES; file = reader->next_of_name[file]) {
        int score = include_match(includer, &include->line, &files->items[file]);
        if (score > best_score) {
            best = file;
            best_score = score;
        }
    }
    return best;
}

void unit_start_walk(UnitReader *reader)
{
    reader->walk_mark++;
    reader->reached_count = 0;
}

static void reach(UnitReader *reader, int32_t file, int32_t includer)
{
    reader->walk_marks[file] = reader->walk_mark;
    reader->includer[file] = includer;
    reader->reached[reader->reached_count++] = file;
}

/* Another line may have brought the header in. If this one did, it does so for every reader. */
static bool may_hold(const UnitReader *reader, const IncludeLine *line, const int32_t *readers,
                     int32_t from, int32_t to)
{
    return line->condition == INCLUDED_ALWAYS ||
           (readers[to] >= readers[from] &&
            line->standard <= unit_standard(reader->units, reader->unit));
}

void unit_walk(UnitReader *reader, int32_t file, const int32_t *readers)
{
    const CodeFiles *files = reader->units->files;
    const uint32_t *marks = reader->walk_marks, mark = reader->walk_mark;
    size_t next = reader->reached_count;
    if (!unit_reached(reader, file))
        reach(reader, file, NONE);
    for (; next < reader->reached_count; next++) {
        int32_t from = reader->reached[next];
        const CodeFile *includer = &files->items[from];
        const int32_t *meanings = reader->last_meanings + includer->first_include;
        uint32_t count = includer->include_count;
        for (uint32_t i = 0; i < count; i++) {
            /* Most lines lead where the walk has been. */
            if (marks[meanings[i]] == mark)
                continue;
            const Include *include = &includes_of(files, includer)[i];
            int32_t to = unit_resolve(reader, includer, i);
            if (to != NONE && marks[to] != mark &&
                may_hold(reader, &include->line, readers, from, to))
                reach(reader, to, from);
        }
        reader->walked_lines += count + 1;
    }
}
