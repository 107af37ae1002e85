/* Lists the headers of one unit at a time, and follows the #include lines among them. The lists of
 * all units together would not fit in memory. */
#pragma once

#include "report/analysis/headers/units.h"

typedef struct {
    const Units *units;
    const TranslationUnit *unit;
    int32_t *headers; /* those of its precompiled header come first */
    size_t count;
    size_t precompiled_count;
    bool omits_system_headers; /* from its record, so that they were found by following lines */

    int32_t *reached; /* by the walk, the nearest first */
    size_t reached_count;
    int32_t *includer;   /* by file: through which it was reached, or NONE */
    size_t walked_lines; /* by all walks so far */

    /* Each of these is valid where its mark is the current one, so nothing needs clearing. */
    uint32_t *file_marks, *walk_marks, *name_marks;
    uint32_t mark, walk_mark, named_mark;
    int32_t *first_of_name, *next_of_name; /* chains of the parsed headers */
    int32_t *last_meanings;                /* by #include line */
} UnitReader;

UnitReader unit_reader_new(const Units *units);
void unit_reader_clear(UnitReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UnitReader, unit_reader_clear)

void unit_reader_load(UnitReader *reader, const TranslationUnit *unit);

/* Whether the unit read it as text, rather than precompiled. */
static inline bool unit_parses(const UnitReader *reader, int32_t file)
{
    return reader->file_marks[file] == reader->mark;
}

/* The parsed header that a line of `includer` means, or NONE. */
int32_t unit_search(UnitReader *reader, const CodeFile *includer, const Include *include);

/* The same, but quicker, since a line mostly means the same file in every unit. */
static inline int32_t unit_resolve(UnitReader *reader, const CodeFile *includer, uint32_t line)
{
    int32_t *meaning = &reader->last_meanings[includer->first_include + line];
    if (unit_parses(reader, *meaning))
        return *meaning;
    int32_t found =
        unit_search(reader, includer, &includes_of(reader->units->files, includer)[line]);
    *meaning = found != NONE ? found : *meaning;
    return found;
}

/* Forgets what has been reached. */
void unit_start_walk(UnitReader *reader);
/* Reaches `file` and all that it brings in. `readers` has the number of units that read each file,
 * which shows whether a line's condition holds. */
void unit_walk(UnitReader *reader, int32_t file, const int32_t *readers);

static inline bool unit_reached(const UnitReader *reader, int32_t file)
{
    return reader->walk_marks[file] == reader->walk_mark;
}
