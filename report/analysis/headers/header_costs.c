/* Counts and sums are over all compiles. What a header brings in hardly differs between them, so
 * that is followed in only a few. */
#include "report/analysis/headers/header_costs.h"

#include <math.h>
#include <string.h>

#include "base/order.h"

constexpr size_t MOST_SAMPLES_PER_HEADER = 15;
/* For all headers together. These keep a very large build to a second or so. */
constexpr size_t WANTED_SAMPLES = 30'000;
constexpr size_t MOST_WALKED_LINES = 100'000'000;

/* One compile that parsed one header. */
typedef struct {
    int32_t unit;
    int32_t file;
} Reading;

/* Of one file. */
typedef struct {
    double cpu_s;
    double self_s;
} Sums;

/* From one file. */
typedef struct {
    double parse_s;
    int32_t count;
} Walks;

typedef struct {
    const ParseTimes *times;
    const Units *units;
    UnitReader *reader;
    HeaderCosts *costs;
    Sums *sums; /* by file, like the next five */
    int32_t *parses;
    int32_t *unparsed_reads; /* through a precompiled header, or by a cache */
    Walks *walks;
    bool *is_direct;
    bool *is_scanned;
    GArray *samples; /* of Reading; those of a unit are together */
} Survey;

static void mark_direct_includes(Survey *survey, int32_t index)
{
    const CodeFiles *files = survey->units->files;
    const CodeFile *file = &files->items[index];
    survey->is_scanned[index] = true;
    for (uint32_t i = 0; file->is_own && i < file->include_count; i++) {
        int32_t header = includes_of(files, file)[i].may_be_outside
                             ? unit_resolve(survey->reader, file, i)
                             : NONE;
        if (header != NONE)
            survey->is_direct[header] = true;
    }
}

static void add_sample(Survey *survey, Reading sample)
{
    g_array_append_val(survey->samples, sample);
    if (!survey->is_scanned[sample.file])
        mark_direct_includes(survey, sample.file);
}

/* Of the loaded unit's headers from `first` on. Returns their time to parse. */
static double count_parses(Survey *survey, size_t first, int32_t most_samples)
{
    const UnitReader *reader = survey->reader;
    const float *seconds = parse_times_in(survey->times, reader->unit);
    double cpu_s = reader->unit->cpu_s, parse_s = 0;
    Sums *all = survey->sums;
    int32_t *parses = survey->parses;
    const int32_t *end = reader->headers + reader->count;
    for (const int32_t *file = reader->headers + first; file < end; file++) {
        all[*file].cpu_s += cpu_s;
        all[*file].self_s += seconds[*file];
        parse_s += seconds[*file];
        if (parses[*file]++ < most_samples)
            add_sample(survey, (Reading){(int32_t)(reader->unit - survey->units->items), *file});
    }
    return parse_s;
}

static void count_unit(Survey *survey, const TranslationUnit *unit, int32_t most_samples)
{
    UnitReader *reader = survey->reader;
    unit_reader_load(reader, unit);
    /* The time of a hit says nothing of what the compile costs after a header is touched. */
    bool is_cached = invocation_compiled_nothing(unit->invocation);
    double cpu_s = is_cached ? 0 : unit->cpu_s;
    size_t first_parsed = is_cached ? reader->count : reader->precompiled_count;
    for (size_t i = 0; i < first_parsed; i++) {
        survey->unparsed_reads[reader->headers[i]]++;
        survey->sums[reader->headers[i]].cpu_s += cpu_s;
    }
    double parse_s = count_parses(survey, first_parsed, most_samples);
    if (unit->source != NONE)
        mark_direct_includes(survey, unit->source);
    if (unit->forced != NONE)
        survey->is_direct[unit->forced] = true;

    HeaderCosts *costs = survey->costs;
    costs->cached_compiles += is_cached;
    costs->unseen_compiles += !is_cached && unit->first_read == NONE;
    costs->partial_compiles += !is_cached && reader->omits_system_headers;
    costs->traced_compiles += unit->is_traced;
    costs->cpu_s += unit->first_read != NONE ? cpu_s : 0;
    costs->parse_s += fmin(parse_s, cpu_s);
}

/* Widely read headers come first, so only rare ones are left over. */
static void walk_samples(Survey *survey)
{
    UnitReader *reader = survey->reader;
    for (guint i = 0; i < survey->samples->len && reader->walked_lines < MOST_WALKED_LINES; i++) {
        Reading sample = g_array_index(survey->samples, Reading, i);
        const TranslationUnit *unit = &survey->units->items[sample.unit];
        if (reader->unit != unit)
            unit_reader_load(reader, unit);
        unit_start_walk(reader);
        unit_walk(reader, sample.file, survey->parses);
        const float *seconds = parse_times_in(survey->times, unit);
        double parse_s = 0;
        for (size_t n = 0; n < reader->reached_count; n++)
            parse_s += seconds[reader->reached[n]];
        survey->walks[sample.file].parse_s += fmin(parse_s, unit->cpu_s);
        survey->walks[sample.file].count++;
    }
}

/* What is unknown comes last. */
static int largest_first(double a, double b)
{
    return COMPARE(fmax(b, -1), fmax(a, -1));
}

static int compare_costs(const void *a, const void *b)
{
    const HeaderCost *x = a, *y = b;
    return COMPARE(y->is_direct, x->is_direct)
               ?: largest_first(x->parse_s, y->parse_s)
                  ?: largest_first(x->rebuild_cpu_s, y->rebuild_cpu_s)
                     ?: COMPARE(y->compiles, x->compiles) ?: strcmp(x->file->path, y->file->path);
}

static void clear_cost(void *cost)
{
    g_clear_pointer(&((HeaderCost *)cost)->chain, g_ptr_array_unref);
}

static GArray *list_costs(const Survey *survey)
{
    const CodeFiles *files = survey->units->files;
    GArray *items = g_array_new(false, false, sizeof(HeaderCost));
    g_array_set_clear_func(items, clear_cost);
    bool knows_any = false;
    for (size_t i = 0; i < files->count; i++) {
        const CodeFile *file = &files->items[i];
        const Sums *sums = &survey->sums[i];
        int32_t compiles = survey->parses[i] + survey->unparsed_reads[i];
        if (compiles == 0 || file->is_source)
            continue;
        HeaderCost cost = {
            .file = file,
            .compiles = compiles,
            .rebuild_cpu_s = sums->cpu_s > 0 ? sums->cpu_s : NAN,
            .parse_s = NAN,
            .self_s = NAN,
            .is_direct = file->is_own || survey->is_direct[i],
        };
        const Walks *walks = &survey->walks[i];
        if (walks->count > 0 && (file->input != nullptr || sums->self_s > 0)) {
            cost.parse_s = fmin(walks->parse_s / walks->count * survey->parses[i], sums->cpu_s);
            cost.self_s = fmin(sums->self_s, cost.parse_s);
            knows_any = true;
        }
        g_array_append_val(items, cost);
    }
    survey->costs->parse_s = knows_any ? survey->costs->parse_s : NAN;
    g_array_sort(items, compare_costs);
    return items;
}

/* The shortest in the unit, or null if no line leads there. */
static GPtrArray *chain_in(Survey *survey, Reading sample)
{
    const TranslationUnit *unit = &survey->units->items[sample.unit];
    const CodeFile *files = survey->units->files->items;
    UnitReader *reader = survey->reader;
    if (unit->source == NONE)
        return nullptr;
    unit_reader_load(reader, unit);
    unit_start_walk(reader);
    if (unit->forced != NONE)
        unit_walk(reader, unit->forced, survey->parses);
    unit_walk(reader, unit->source, survey->parses);
    if (!unit_reached(reader, sample.file))
        return nullptr;
    GPtrArray *chain = g_ptr_array_new();
    for (int32_t file = sample.file; file != NONE && file != unit->source;
         file = reader->includer[file])
        g_ptr_array_insert(chain, 0, (void *)&files[file]);
    g_ptr_array_insert(chain, 0, (void *)&files[unit->source]);
    return chain;
}

static bool differ_only_in_source(const GPtrArray *a, const GPtrArray *b)
{
    return a->len == b->len &&
           memcmp(a->pdata + 1, b->pdata + 1, (a->len - 1) * sizeof(void *)) == 0;
}

static GPtrArray *usual_chain(Survey *survey, int32_t file)
{
    g_autoptr(GPtrArray) chains = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < survey->samples->len; i++) {
        Reading sample = g_array_index(survey->samples, Reading, i);
        GPtrArray *chain = sample.file == file ? chain_in(survey, sample) : nullptr;
        if (chain != nullptr)
            g_ptr_array_add(chains, chain);
    }
    GPtrArray *usual = nullptr;
    for (guint i = 0, most = 0; i < chains->len; i++) {
        guint alike = 0;
        for (guint n = 0; n < chains->len; n++)
            alike += differ_only_in_source(chains->pdata[i], chains->pdata[n]);
        usual = alike > most ? chains->pdata[i] : usual;
        most = MAX(most, alike);
    }
    return usual != nullptr ? g_ptr_array_ref(usual) : nullptr;
}

HeaderCosts *header_costs_find(const ParseTimes *times, size_t chained_count)
{
    const Units *units = times->units;
    size_t count = units->files->count + 1;
    HeaderCosts *costs = g_new(HeaderCosts, 1);
    *costs = (HeaderCosts){.compiles = units->count};
    g_auto(UnitReader) reader = unit_reader_new(units);
    g_autofree Sums *sums = g_new0(Sums, count);
    g_autofree int32_t *parses = g_new0(int32_t, count), *unparsed_reads = g_new0(int32_t, count);
    g_autofree Walks *walks = g_new0(Walks, count);
    g_autofree bool *is_direct = g_new0(bool, count), *is_scanned = g_new0(bool, count);
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(Reading));
    Survey survey = {times,          units, &reader,   costs,      sums,   parses,
                     unparsed_reads, walks, is_direct, is_scanned, samples};
    /* Each unit has a source among the files. */
    size_t header_count = count > units->count ? count - units->count : 1;
    size_t most_samples = CLAMP(WANTED_SAMPLES / header_count, 1, MOST_SAMPLES_PER_HEADER);
    for (size_t turn = 0; turn < units->count; turn++)
        count_unit(&survey, &units->items[scattered_index(turn, units->count)],
                   (int32_t)most_samples);
    walk_samples(&survey);
    costs->items = list_costs(&survey);
    for (size_t i = 0; i < MIN(chained_count, costs->items->len); i++) {
        HeaderCost *cost = &g_array_index(costs->items, HeaderCost, i);
        cost->chain = usual_chain(&survey, (int32_t)(cost->file - units->files->items));
    }
    return costs;
}

void header_costs_free(HeaderCosts *costs)
{
    g_array_unref(costs->items);
    g_free(costs);
}
