/* Outside headers seldom change, so any of them may be precompiled. One of the project's own is
 * only if every compile reads it, since then touching it rebuilds no more than it did. */
#include "report/analysis/headers/header_choice.h"

#include <math.h>
#include <string.h>

#include "base/order.h"
#include "base/paths.h"
#include "base/word_lists.h"

/* To keep the list short, each header has to add this share of all that could be gained. */
constexpr double LEAST_ADDED_SHARE = 0.02;
constexpr size_t MOST_HEADERS = 24;
constexpr size_t MOST_CANDIDATES = 200;
/* Whatever the estimate, a compile keeps this share of its time. */
constexpr double LEAST_KEPT_SHARE = 0.1;

typedef struct {
    int32_t file;
    const TranslationUnit *unit; /* in which this line of this includer means it */
    const CodeFile *includer;
    const IncludeLine *line;
    GArray *brought_in; /* of int32_t, with the file itself */
    double gain_s;
} Candidate;

typedef enum : uint8_t {
    FILE_CANDIDATE = 1,
    FILE_CONFIGURED = 2, /* some file defines a macro before it includes this one */
    FILE_COVERED = 4,    /* an eligible candidate brings it in, and so gains more */
    FILE_CHOSEN = 8,
} FileFlags;

struct HeaderChooser {
    const ParseTimes *times;
    const CodeFiles *files;
    UnitReader reader;
    int32_t *readers; /* by file, like the next. Both are zero between choices */
    uint8_t *flags;
    GArray *read_files; /* of int32_t */
    GArray *candidates;
    size_t unit_count, read_count;
    const float *seconds;
    const CompilerTimes *compiler;
};

static void clear_candidate(void *candidate)
{
    g_clear_pointer(&((Candidate *)candidate)->brought_in, g_array_unref);
}

HeaderChooser *header_chooser_new(const ParseTimes *times)
{
    const CodeFiles *files = times->units->files;
    HeaderChooser *chooser = g_new(HeaderChooser, 1);
    *chooser = (HeaderChooser){times,
                               files,
                               unit_reader_new(times->units),
                               g_new0(int32_t, files->count + 1),
                               g_new0(uint8_t, files->count + 1),
                               g_array_new(false, false, sizeof(int32_t)),
                               .candidates = g_array_new(false, false, sizeof(Candidate))};
    g_array_set_clear_func(chooser->candidates, clear_candidate);
    return chooser;
}

void header_chooser_free(HeaderChooser *chooser)
{
    unit_reader_clear(&chooser->reader);
    g_free(chooser->readers);
    g_free(chooser->flags);
    g_array_unref(chooser->read_files);
    g_array_unref(chooser->candidates);
    g_free(chooser);
}

/* Of the project's own headers, only those that a source includes are known to stand alone. */
static void scan_includes(HeaderChooser *chooser, const CodeFile *includer)
{
    for (uint32_t i = 0; i < includer->include_count; i++) {
        const Include *include = &includes_of(chooser->files, includer)[i];
        if (!include->may_be_outside && !includer->is_source)
            continue;
        int32_t index = unit_resolve(&chooser->reader, includer, i);
        const CodeFile *file = index != NONE ? &chooser->files->items[index] : nullptr;
        if (file == nullptr || (file->is_own && !includer->is_source))
            continue;
        const IncludeLine *line = &include->line;
        if (line->follows_define && !is_cxx_library_header(file->path))
            chooser->flags[index] |= FILE_CONFIGURED;
        if (!(chooser->flags[index] & FILE_CANDIDATE) && line->condition != INCLUDED_UNLIKELY) {
            chooser->flags[index] |= FILE_CANDIDATE;
            Candidate candidate = {index, chooser->reader.unit, includer, .line = line};
            g_array_append_val(chooser->candidates, candidate);
        }
    }
}

static void read_unit(HeaderChooser *chooser, const TranslationUnit *unit)
{
    UnitReader *reader = &chooser->reader;
    unit_reader_load(reader, unit);
    scan_includes(chooser, &chooser->files->items[unit->source]);
    for (const int32_t *file = reader->headers; file < reader->headers + reader->count; file++) {
        if (chooser->readers[*file]++ > 0)
            continue;
        g_array_append_val(chooser->read_files, *file);
        if (chooser->files->items[*file].is_own)
            scan_includes(chooser, &chooser->files->items[*file]);
    }
}

static double sure_parse_s(const HeaderChooser *chooser, int32_t file)
{
    return fmax(chooser->seconds[file] - chooser->times->doubtful_s[file], 0);
}

/* The CPU time that precompiling it saves, over the time that it takes to parse once. */
static double net_parses(const HeaderChooser *chooser, int32_t file)
{
    double share = (double)chooser->readers[file] / (double)chooser->read_count;
    return (share - chooser->compiler->load_share) * (double)chooser->unit_count -
           chooser->compiler->precompile_factor;
}

/* Whether its sources could include it again afterwards, to no effect. */
static bool is_idempotent(const CodeFile *file)
{
    return file->input != nullptr &&
           (file->input->code.is_guarded || file->input->code.tokens == 0 ||
            (!file->is_own && !is_listed(path_extension(file->path), "def inc tcc ipp inl")));
}

static void walk(HeaderChooser *chooser, Candidate *candidate)
{
    UnitReader *reader = &chooser->reader;
    if (reader->unit != candidate->unit)
        unit_reader_load(reader, candidate->unit);
    unit_start_walk(reader);
    unit_walk(reader, candidate->file, chooser->readers);
    candidate->brought_in = g_array_append_vals(g_array_new(false, false, sizeof(int32_t)),
                                                reader->reached, (guint)reader->reached_count);
}

/* A generated header may not be there yet when the precompiled one is made. */
static bool brings_in_generated(const HeaderChooser *chooser, const Candidate *candidate)
{
    for (guint i = 0; i < candidate->brought_in->len; i++) {
        if (chooser->files->items[g_array_index(candidate->brought_in, int32_t, i)].is_generated)
            return true;
    }
    return false;
}

/* Headers in C often rely on those before them. */
static bool is_eligible(const HeaderChooser *chooser, const Candidate *candidate)
{
    const CodeFile *file = &chooser->files->items[candidate->file];
    bool is_shared = (size_t)chooser->readers[candidate->file] == chooser->unit_count &&
                     candidate->unit->options.language == LANGUAGE_CXX;
    return !(chooser->flags[candidate->file] & (FILE_CONFIGURED | FILE_COVERED)) &&
           (!file->is_own || is_shared) && net_parses(chooser, candidate->file) > 0 &&
           is_idempotent(file);
}

static void flag_brought_in(HeaderChooser *chooser, const Candidate *candidate, FileFlags flag)
{
    for (guint i = 0; i < candidate->brought_in->len; i++)
        chooser->flags[g_array_index(candidate->brought_in, int32_t, i)] |= flag;
}

static double added_gain_s(const HeaderChooser *chooser, const Candidate *candidate)
{
    double gain_s = 0;
    for (guint i = 0; candidate->brought_in != nullptr && i < candidate->brought_in->len; i++) {
        int32_t file = g_array_index(candidate->brought_in, int32_t, i);
        if (!(chooser->flags[file] & FILE_CHOSEN))
            gain_s += sure_parse_s(chooser, file) * net_parses(chooser, file);
    }
    return gain_s;
}

/* A name that was found beside its includer, or above it, would not be found from elsewhere. */
static char *spell(const HeaderChooser *chooser, const Candidate *candidate)
{
    const CodeFile *file = &chooser->files->items[candidate->file];
    const IncludeLine *line = candidate->line;
    bool has_dots = g_strstr_len(line->name, (gssize)line->name_length, "./") != nullptr;
    if (!line->is_angled && (has_dots || include_match(candidate->includer, line, file) == INT_MAX))
        return g_strdup_printf("\"%s\"", file->path);
    return g_strdup_printf(line->is_angled ? "<%.*s>" : "\"%.*s\"", (int)line->name_length,
                           line->name);
}

static void choose(HeaderChooser *chooser, const Candidate *candidate, HeaderChoice *choice)
{
    g_ptr_array_add(choice->headers, spell(chooser, candidate));
    flag_brought_in(chooser, candidate, FILE_CHOSEN);
}

static bool all_start_with(const HeaderChooser *chooser, const GPtrArray *units, uint32_t index,
                           const IncludeLine *line)
{
    for (guint i = 0; i < units->len; i++) {
        const CodeFile *source =
            &chooser->files->items[((TranslationUnit *)units->pdata[i])->source];
        if (index >= source->include_count)
            return false;
        const IncludeLine *other = &includes_of(chooser->files, source)[index].line;
        if (other->name_length != line->name_length ||
            memcmp(other->name, line->name, line->name_length) != 0)
            return false;
    }
    return true;
}

/* The project's headers that all sources start with, such as config.h, may set up all the others.
 * So they come first, whatever they gain. Returns false if they cannot. */
static bool choose_common_start(HeaderChooser *chooser, const GPtrArray *units,
                                HeaderChoice *choice)
{
    const TranslationUnit *unit = units->pdata[0];
    const CodeFile *source = &chooser->files->items[unit->source];
    unit_reader_load(&chooser->reader, unit);
    for (uint32_t i = 0; i < MIN(source->include_count, MOST_HEADERS); i++) {
        const Include *include = &includes_of(chooser->files, source)[i];
        int32_t index = unit_resolve(&chooser->reader, source, i);
        if (index == NONE || !chooser->files->items[index].is_own ||
            !all_start_with(chooser, units, i, &include->line))
            break;
        const CodeFile *file = &chooser->files->items[index];
        Candidate candidate = {index, unit, source, .line = &include->line};
        walk(chooser, &candidate);
        g_autoptr(GArray) brought_in = candidate.brought_in;
        if (!is_idempotent(file) || brings_in_generated(chooser, &candidate))
            return file->input != nullptr && file->input->code.tokens > 0;
        choose(chooser, &candidate, choice);
    }
    return true;
}

static void choose_greedily(HeaderChooser *chooser, HeaderChoice *choice)
{
    Candidate *all = (Candidate *)chooser->candidates->data, *end = all + chooser->candidates->len;
    size_t walked = 0;
    for (Candidate *each = all; each < end && walked < MOST_CANDIDATES; each++) {
        if (!is_eligible(chooser, each))
            continue;
        walked++;
        walk(chooser, each);
        if (brings_in_generated(chooser, each))
            clear_candidate(each);
        else
            flag_brought_in(chooser, each, FILE_COVERED);
    }
    double least_s = 0;
    for (guint i = 0; i < chooser->read_files->len; i++) {
        int32_t file = g_array_index(chooser->read_files, int32_t, i);
        least_s +=
            LEAST_ADDED_SHARE * sure_parse_s(chooser, file) * fmax(net_parses(chooser, file), 0);
    }
    while (choice->headers->len < MOST_HEADERS) {
        Candidate *best = nullptr;
        for (Candidate *each = all; each < end; each++) {
            each->gain_s = added_gain_s(chooser, each);
            best = each->gain_s > (best != nullptr ? best->gain_s : least_s) ? each : best;
        }
        if (best == nullptr)
            return;
        choose(chooser, best, choice);
    }
}

static double chosen_parse_s(const HeaderChooser *chooser, const int32_t *files, size_t count)
{
    double sum_s = 0;
    for (size_t i = 0; i < count; i++)
        sum_s += chooser->flags[files[i]] & FILE_CHOSEN ? sure_parse_s(chooser, files[i]) : 0;
    return sum_s;
}

static void estimate_savings(HeaderChooser *chooser, const GPtrArray *units, HeaderChoice *choice)
{
    UnitReader *reader = &chooser->reader;
    double whole_s =
        chosen_parse_s(chooser, (int32_t *)chooser->read_files->data, chooser->read_files->len);
    const CompilerTimes *compiler = chooser->compiler;
    choice->precompile_s = compiler->start_s + compiler->precompile_factor * whole_s;
    double load_s = compiler->load_s + compiler->load_share * whole_s;
    double read_s = 0;
    for (size_t turn = 0; turn < units->len; turn++) {
        size_t index = scattered_index(turn, units->len);
        const TranslationUnit *unit = units->pdata[index];
        double parse_s = read_s / (double)chooser->read_count;
        if (turn < chooser->read_count) {
            unit_reader_load(reader, unit);
            read_s += parse_s = chosen_parse_s(chooser, reader->headers, reader->count);
        }
        choice->saved_s[index] =
            fmin(parse_s - load_s, (1 - LEAST_KEPT_SHARE) * (unit->cpu_s - unit->libtool_cpu_s));
    }
}

HeaderChoice header_choice_new(HeaderChooser *chooser, const GPtrArray *units, size_t most_read)
{
    HeaderChoice choice = {g_ptr_array_new_with_free_func(g_free),
                           .saved_s = g_new0(double, units->len)};
    chooser->unit_count = units->len;
    chooser->read_count = MIN(units->len, most_read);
    const TranslationUnit *first = units->pdata[0];
    chooser->seconds = parse_times_in(chooser->times, first);
    chooser->compiler = first->compiler;
    for (size_t turn = 0; turn < chooser->read_count; turn++)
        read_unit(chooser, units->pdata[scattered_index(turn, units->len)]);
    if (choose_common_start(chooser, units, &choice)) {
        choose_greedily(chooser, &choice);
        estimate_savings(chooser, units, &choice);
    }
    for (guint i = 0; i < chooser->read_files->len; i++) {
        int32_t file = g_array_index(chooser->read_files, int32_t, i);
        chooser->readers[file] = chooser->flags[file] = 0;
    }
    g_array_set_size(chooser->read_files, 0);
    g_array_set_size(chooser->candidates, 0);
    return choice;
}

void header_choice_clear(HeaderChoice *choice)
{
    g_clear_pointer(&choice->headers, g_ptr_array_unref);
    g_clear_pointer(&choice->saved_s, g_free);
}
