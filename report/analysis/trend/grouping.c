/* Runs of one command with the same options form a variant. A variant that takes over from another,
 * as when a commit changes a flag, continues its series. Variants that alternate stay apart. */
#include "report/analysis/trend/grouping.h"

#include "base/hash.h"
#include "base/order.h"
#include "base/side_task.h"
#include "report/analysis/compare/pairs.h"
#include "report/analysis/trend/host_kinds.h"
#include "report/analysis/trend/link.h"

/* No commit multiplies a build's processes by this; a run that had little to do may. */
constexpr double UNLIKE_PROCESS_RATIO = 4;
/* A run in another directory is of the same variant only if it is nearly of the same size. */
constexpr double SAME_PROCESS_RATIO = 1.2;
constexpr double SAME_CPU_RATIO = 1.5;
/* A run is set against the latest run of so many variants. */
constexpr guint MOST_OPEN_VARIANTS = 64;
/* A variant that another resumes after is part of its series only if it lasted so many runs. */
constexpr guint FEWEST_INTERLUDE_RUNS = 3;
/* Beyond the budget, the first run in so many places is still read, to tell what is built there. */
constexpr guint MOST_PLACES_READ = 16;

typedef struct Variant Variant;

struct Variant {
    uint64_t kind; /* of host, and whether it is incremental */
    GPtrArray *runs;
    RunSet *set; /* of the latest run that was read in full, or null */
    const TrendRun *set_run;
    Variant *predecessor; /* whose series it may continue, or null */
    GPtrArray *series;
};

/* A run, as it is given a variant. */
typedef struct {
    TrendRun *run;
    uint64_t kind;
    void *place;    /* stands for its kind, command and directory */
    bool is_chosen; /* to be read in full */
    RunSet *set;
} Newcomer;

typedef struct {
    GPtrArray *variants;        /* in the order of their first runs */
    GPtrArray *open;            /* the one with the latest run first */
    GHashTable *by_place;       /* the variant that last had a run there */
    GHashTable *directory_runs; /* how many each has in all */
} Grouping;

typedef enum { WORK_UNLIKE, WORK_RELATED, WORK_ALIKE } Likeness;

static void variant_free(Variant *variant)
{
    g_ptr_array_unref(variant->runs);
    g_clear_pointer(&variant->set, run_set_free);
    g_free(variant);
}

static TrendRun *last_run(const GPtrArray *runs)
{
    return runs->pdata[runs->len - 1];
}

static bool is_within_ratio(double a, double b, double ratio)
{
    return !(fmax(a, b) > ratio * fmin(a, b));
}

static bool has_near_processes(const TrendRun *a, const TrendRun *b, double ratio)
{
    return is_within_ratio((double)a->process_count, (double)b->process_count, ratio);
}

static bool is_same_size(const TrendRun *a, const TrendRun *b)
{
    double speed_ratio = isnan(a->core_speed / b->core_speed) ? 1 : a->core_speed / b->core_speed;
    return has_near_processes(a, b, SAME_PROCESS_RATIO) &&
           is_within_ratio(a->measured[FIGURE_CPU] * speed_ratio + LEAST_WORK_S,
                           b->measured[FIGURE_CPU] + LEAST_WORK_S, SAME_CPU_RATIO);
}

static Likeness likeness_of_sets(const RunSet *a, const RunSet *b)
{
    g_autoptr(GArray) pairs = pairs_find(a->work.invocations, b->work.invocations);
    if (!pairs_are_related(pairs))
        return WORK_UNLIKE;
    double lead_s = 0; /* of the work with the same options over the rest */
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        if (pair->match < MATCH_COUNT)
            lead_s +=
                (pair->a->cost_options == pair->b->cost_options ? 1 : -1) * item_cpu_s(pair->b);
    }
    return lead_s >= 0 && g_strcmp0(a->compiler, b->compiler) == 0 ? WORK_ALIKE : WORK_RELATED;
}

static Likeness likeness_to(const Variant *variant, const Newcomer *new)
{
    const TrendRun *last = last_run(variant->runs);
    if (variant->kind != new->kind || !has_near_processes(last, new->run, UNLIKE_PROCESS_RATIO))
        return WORK_UNLIKE;
    if (variant->set != nullptr && new->set != nullptr)
        return likeness_of_sets(variant->set, new->set);
    return last->directory == new->run->directory || is_same_size(last, new->run) ? WORK_ALIKE
                                                                                  : WORK_UNLIKE;
}

static Variant *find_own_variant(const Grouping *grouping, const Newcomer *new)
{
    Variant *local = g_hash_table_lookup(grouping->by_place, new->place);
    if (local != nullptr && likeness_to(local, new) == WORK_ALIKE)
        return local;
    for (guint i = 0; i < grouping->open->len; i++) {
        Variant *variant = grouping->open->pdata[i];
        const TrendRun *last = last_run(variant->runs);
        if (variant != local && last->command_key == new->run->command_key &&
            (last->directory == new->run->directory || is_same_size(last, new->run)) &&
            likeness_to(variant, new) == WORK_ALIKE)
            return variant;
    }
    return nullptr;
}

/* Another build in a directory of its own is no successor, unless each run has its own anyway. */
static bool may_precede(const Grouping *grouping, const Variant *variant, const Newcomer *new)
{
    const char *directory = last_run(variant->runs)->directory;
    return directory == new->run->directory ||
           variant == g_hash_table_lookup(grouping->by_place, new->place) ||
           GPOINTER_TO_UINT(g_hash_table_lookup(grouping->directory_runs, directory)) == 1;
}

static Variant *find_predecessor(const Grouping *grouping, const Newcomer *new)
{
    Variant *best = nullptr;
    Likeness best_likeness = WORK_UNLIKE;
    for (guint i = 0; i < grouping->open->len && best_likeness < WORK_ALIKE; i++) {
        Variant *variant = grouping->open->pdata[i];
        Likeness likeness =
            may_precede(grouping, variant, new) ? likeness_to(variant, new) : WORK_UNLIKE;
        if (likeness > best_likeness) {
            best = variant;
            best_likeness = likeness;
        }
    }
    return best;
}

static void move_to_front(GPtrArray *open, Variant *variant)
{
    g_ptr_array_remove(open, variant);
    g_ptr_array_insert(open, 0, variant);
    if (open->len > MOST_OPEN_VARIANTS) {
        Variant *oldest = g_ptr_array_steal_index(open, MOST_OPEN_VARIANTS);
        g_clear_pointer(&oldest->set, run_set_free);
    }
}

/* Takes over the newcomer's set. */
static void add_run(Grouping *grouping, Newcomer *new)
{
    Variant *variant = find_own_variant(grouping, new);
    Variant *before = variant ?: find_predecessor(grouping, new);
    if (before != nullptr && before->set != nullptr && new->set != nullptr &&
        before->set_run == last_run(before->runs))
        link_measure(new->run, new->set, before->set_run, before->set);
    if (variant == nullptr) {
        variant = g_new(Variant, 1);
        *variant = (Variant){new->kind, g_ptr_array_new(), .predecessor = before};
        g_ptr_array_add(grouping->variants, variant);
    }
    g_ptr_array_add(variant->runs, new->run);
    if (new->set != nullptr) {
        g_clear_pointer(&variant->set, run_set_free);
        variant->set = g_steal_pointer(&new->set);
        variant->set_run = new->run;
    }
    g_hash_table_insert(grouping->by_place, new->place, variant);
    move_to_front(grouping->open, variant);
}

/* Half of the budget goes to the latest runs, and the rest is spread over the earlier ones. */
static void choose_runs(Newcomer *all, size_t count, double budget_bytes)
{
    double earlier_bytes = 0, latest_bytes = 0;
    for (size_t i = count; i-- > 0;) {
        all[i].is_chosen = latest_bytes < budget_bytes / 2;
        *(all[i].is_chosen ? &latest_bytes : &earlier_bytes) += (double)all[i].run->file_bytes;
    }
    g_autoptr(GHashTable) places = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < count; i++) {
        /* Steps of the golden ratio spread evenly over builds that take turns, too. */
        double turn = (double)(i * HASH_MIXER) / 0x1p64;
        all[i].is_chosen |= turn * earlier_bytes < budget_bytes / 2;
        all[i].is_chosen |=
            g_hash_table_size(places) < MOST_PLACES_READ && g_hash_table_add(places, all[i].place);
    }
}

static Newcomer *newcomers_new(const GPtrArray *runs, const RunReader *reader)
{
    g_autofree uint64_t *hosts = host_kinds_find(runs);
    Newcomer *all = g_new0(Newcomer, runs->len);
    for (guint i = 0; i < runs->len; i++) {
        TrendRun *run = runs->pdata[i];
        uint64_t kind = hash_number(hosts[i], run->is_incremental);
        uint64_t place = hash_text(hash_number(kind, run->command_key), run->directory);
        all[i] = (Newcomer){run, kind, .place = GSIZE_TO_POINTER(place)};
    }
    choose_runs(all, runs->len, (double)reader->budget_bytes);
    return all;
}

typedef struct {
    Newcomer *chosen[2];
    const RunReader *reader;
} Batch;

static void read_batch(void *data, size_t first, size_t end)
{
    Batch *batch = data;
    for (size_t i = first; i < end; i++)
        batch->chosen[i]->set = trend_runs_read(&batch->chosen[i]->run, 1, batch->reader);
}

/* Reads the next chosen runs from `next` on, one on each thread. Returns the index after them. */
static size_t read_ahead(Newcomer *all, size_t next, size_t count, const RunReader *reader)
{
    Batch batch = {.reader = reader};
    size_t chosen = 0;
    for (; next < count && chosen < G_N_ELEMENTS(batch.chosen); next++) {
        if (all[next].is_chosen)
            batch.chosen[chosen++] = &all[next];
    }
    run_in_halves(read_batch, &batch, chosen);
    return next;
}

static int by_rank(const void *a, const void *b)
{
    return COMPARE((*(TrendRun *const *)a)->rank, (*(TrendRun *const *)b)->rank);
}

/* Adds the variant's runs to the series, unless the two alternate. */
static bool continue_series(GPtrArray *series, GPtrArray *runs)
{
    size_t first_rank = ((TrendRun *)runs->pdata[0])->rank;
    guint later = series->len;
    while (later > 0 && ((TrendRun *)series->pdata[later - 1])->rank > first_rank)
        later--;
    bool resumes = later < series->len;
    if (resumes && (runs->len < FEWEST_INTERLUDE_RUNS ||
                    ((TrendRun *)series->pdata[later])->rank < last_run(runs)->rank))
        return false;
    g_ptr_array_extend(series, runs, nullptr, nullptr);
    if (resumes)
        g_ptr_array_sort(series, by_rank);
    return true;
}

static GPtrArray *join_variants(const GPtrArray *variants)
{
    GPtrArray *all = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < variants->len; i++) {
        Variant *variant = variants->pdata[i];
        variant->series = variant->predecessor != nullptr ? variant->predecessor->series : nullptr;
        if (variant->series == nullptr || !continue_series(variant->series, variant->runs)) {
            variant->series = g_ptr_array_copy(variant->runs, nullptr, nullptr);
            g_ptr_array_add(all, variant->series);
        }
    }
    return all;
}

GPtrArray *group_runs(const GPtrArray *runs, const RunReader *reader)
{
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func((GDestroyNotify)variant_free);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_autoptr(GHashTable) by_place = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) directory_runs = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < runs->len; i++) {
        char *directory = (char *)((TrendRun *)runs->pdata[i])->directory;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(directory_runs, directory));
        g_hash_table_insert(directory_runs, directory, GUINT_TO_POINTER(count + 1));
    }
    Grouping grouping = {variants, open, by_place, directory_runs};
    g_autofree Newcomer *all = newcomers_new(runs, reader);
    for (size_t i = 0, unread = 0; i < runs->len; i++) {
        if (i == unread)
            unread = read_ahead(all, i, runs->len, reader);
        if (all[i].run->damage != nullptr)
            all[i].run->omission = OMISSION_DAMAGED;
        else
            add_run(&grouping, &all[i]);
    }
    return join_variants(variants);
}
