#include "report/analysis/compare/changed_files.h"

#include "toolchains/build_names.h"

/* Each takes a pass over all the reads. */
constexpr guint MOST_FILES = 5;

/* The figures of B's invocations, or their sums over the readers of each file. */
typedef struct {
    double *count;
    double *before_s;
    double *growth_s;
} Figures;

static void figures_clear(Figures *figures)
{
    g_free(figures->count);
    g_free(figures->before_s);
    g_free(figures->growth_s);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Figures, figures_clear)

/* A new invocation is a change of its own, whatever it read. */
static Figures figures_of_invocations(const WorkDiff *diff)
{
    WorkItems items = diff->b->work.invocations;
    Figures figures = {g_new0(double, items.count), g_new0(double, items.count),
                       g_new0(double, items.count)};
    for (guint i = 0; i < diff->pairs->len; i++) {
        const Pair *pair = &g_array_index(diff->pairs, Pair, i);
        if (pair->match == MATCH_COUNT)
            continue;
        size_t item = (size_t)(pair->b - items.items);
        figures.count[item] = 1;
        figures.before_s[item] = item_cpu_s(pair->a);
        figures.growth_s[item] = pair_work_s(diff, pair) - item_cpu_s(pair->a);
    }
    return figures;
}

static Figures sum_by_file(const Reads *reads, const Figures *figures)
{
    return (Figures){reads_sum_by_file(reads, figures->count),
                     reads_sum_by_file(reads, figures->before_s),
                     reads_sum_by_file(reads, figures->growth_s)};
}

/* How much of the squared growth it accounts for, if all of its readers grew by one share. A header
 * that everything reads scores less than one whose readers are just those that grew. */
static double score_of(const Figures *sums, size_t file)
{
    return pow(sums->growth_s[file], 2) / (sums->before_s[file] + LEAST_WORK_S);
}

static int64_t edit_bytes(const WorkDiff *diff, size_t file)
{
    return llabs(diff->b->work.reads.files.items[file].file.size_bytes -
                 diff->edited[file]->file.size_bytes);
}

static bool is_installed(const WorkDiff *diff, size_t file)
{
    return is_system_file(diff->edited[file]->file.directory);
}

/* Of files with the same readers, it takes the project's own, and then the largest edit. */
static bool explains_more(const WorkDiff *diff, const Figures *sums, size_t file, size_t other)
{
    constexpr double ROUNDING = 1e-6;
    double lead = score_of(sums, file) / score_of(sums, other) - 1;
    if (fabs(lead) > ROUNDING)
        return lead > 0;
    if (is_installed(diff, file) != is_installed(diff, other))
        return is_installed(diff, other);
    return edit_bytes(diff, file) > edit_bytes(diff, other);
}

/* NONE if no file's readers moved by more than chance. */
static int64_t find_best(const WorkDiff *diff, const Figures *sums)
{
    int64_t best = NONE;
    for (size_t i = 0; i < diff->b->work.reads.files.count; i++) {
        if (diff->edited[i] != nullptr && sums->count[i] > 0 &&
            is_beyond_chance(&diff->speed, sums->before_s[i], sums->growth_s[i], sums->count[i]) &&
            (best == NONE || explains_more(diff, sums, i, (size_t)best)))
            best = (int64_t)i;
    }
    return best;
}

static void remove_readers(const Reads *reads, uint32_t file, Figures *figures)
{
    for (guint i = 0; i < reads->runs->len; i++) {
        const ReadRun *run = &g_array_index(reads->runs, ReadRun, i);
        if (run->first <= file && file <= run->last)
            figures->count[run->item] = figures->before_s[run->item] =
                figures->growth_s[run->item] = 0;
    }
}

/* The edited files that the invocations among `figures` read. */
static size_t count_edited(const WorkDiff *diff, const Figures *figures)
{
    const Reads *reads = &diff->b->work.reads;
    g_autofree double *readers = reads_sum_by_file(reads, figures->count);
    size_t count = 0;
    for (size_t i = 0; i < reads->files.count; i++)
        count += diff->edited[i] != nullptr && readers[i] > 0;
    return count;
}

static const char *path_of(const WorkDiff *diff, size_t index)
{
    const FileVersions *files = &diff->b->work.reads.files;
    const RecordedFile *file = &files->items[index].file;
    g_autofree char *top = checkout_top(files->directory, diff->a->work.reads.files.directory);
    g_autofree char *path = g_build_filename(file->directory, file->name, nullptr);
    return g_intern_string(checkout_path(top, path));
}

GArray *changed_files_find(const WorkDiff *diff)
{
    const Reads *reads = &diff->b->work.reads;
    GArray *files = g_array_new(false, false, sizeof(ChangedFile));
    g_auto(Figures) left = figures_of_invocations(diff);
    for (size_t edited = count_edited(diff, &left); edited > 0 && files->len < MOST_FILES;) {
        g_auto(Figures) sums = sum_by_file(reads, &left);
        int64_t best = find_best(diff, &sums);
        if (best == NONE)
            break;
        remove_readers(reads, (uint32_t)best, &left);
        size_t still_edited = count_edited(diff, &left);
        ChangedFile file = {path_of(diff, (size_t)best), (size_t)sums.count[best],
                            sums.before_s[best], sums.growth_s[best], edited - still_edited - 1};
        g_array_append_val(files, file);
        edited = still_edited;
    }
    return files;
}

ChangedFile changed_options_find(const WorkDiff *diff)
{
    ChangedFile sum = {};
    for (guint i = 0; i < diff->pairs->len; i++) {
        const Pair *pair = &g_array_index(diff->pairs, Pair, i);
        if (!pair_ran_equally_often(pair) || pair_is_same_task(pair))
            continue;
        sum.invocations++;
        sum.before_s += item_cpu_s(pair->a);
        sum.growth_s += pair_work_s(diff, pair) - item_cpu_s(pair->a);
    }
    bool matters = sum.before_s > 0 && is_beyond_chance(&diff->speed, sum.before_s, sum.growth_s,
                                                        (double)sum.invocations);
    return matters ? sum : (ChangedFile){};
}
