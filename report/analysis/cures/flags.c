/* Applies the table of toolchains/slow_flags.h to the build's compiles and links. */
#include <math.h>

#include "base/heap.h"
#include "report/analysis/cures/finders.h"
#include "report/analysis/cures/toolchain_runs.h"
#include "toolchains/slow_flags.h"

/* A cure that is being put together. Each array has its texts once. */
typedef struct {
    Cure *cure;
    GPtrArray *faults;
    GPtrArray *fixes;
    bool is_of_choice; /* a row of its own choice matched */
} Draft;

static double sum_of(const GArray *values)
{
    double sum = 0;
    for (size_t i = 0; i < values->len; i++)
        sum += g_array_index(values, double, i);
    return sum;
}

/* A new array of double, with their relative sizes. */
static GArray *cut_into_pieces(const SlowFlag *flag, const ToolchainRun *run, double cpu_s)
{
    if (flag->pieces == PIECES_PARTITIONS || flag->pieces == PIECES_MODULES)
        return g_array_ref(flag->pieces == PIECES_MODULES ? run->modules_s : run->partitions_s);
    double piece_s = fmax(cpu_s / flag->piece_count, flag->least_piece_s), left_s = cpu_s;
    GArray *pieces = g_array_new(false, false, sizeof(double));
    for (int i = 0; i < flag->piece_count && left_s > 0; i++) {
        double each_s = fmin(fmax(piece_s, i == 0 ? flag->first_piece_s : 0), left_s);
        g_array_append_val(pieces, each_s);
        left_s -= each_s;
    }
    return pieces;
}

/* How many cores they keep busy on average, if each takes the first that is free. */
static double mean_busy_cores(const GArray *pieces, double cpus)
{
    g_auto(Heap) ends = {};
    double last_end = 0;
    for (size_t i = 0; i < pieces->len; i++) {
        double end = g_array_index(pieces, double, i);
        if (ends.count > 0 && (double)ends.count >= cpus) {
            end += ends.entries[0].key;
            heap_pop(&ends);
        }
        heap_push(&ends, end, 0);
        last_end = fmax(last_end, end);
    }
    return last_end > 0 ? sum_of(pieces) / last_end : 1;
}

/* Returns whether the run would be any shorter with the cores to itself. */
static bool add_change(Cure *cure, const Host *host, const SlowFlag *flag,
                       const InvocationRun *each)
{
    const ToolchainRun *run = &each->run;
    double work_s = flag->work == WORK_LINKER       ? run->linker_cpu_s
                    : flag->work == WORK_PARTITIONS ? sum_of(run->partitions_s)
                                                    : run->cpu_s;
    double kept_s = fmax(work_s - flag->dropped_s, flag->serial_share * work_s);
    double serial_s = kept_s * flag->serial_share + flag->start_up_s;
    double spread_s = kept_s * (1 - flag->serial_share) * flag->cpu_factor;
    g_autoptr(GArray) pieces = cut_into_pieces(flag, run, spread_s);
    double busy = fmin(mean_busy_cores(pieces, host_cpus(host)), host_cpus(host));
    Capacity capacity = capacity_of_host(host);
    double threads = fmax(capacity_work(&capacity, busy), 1);
    if (work_s <= 0 || serial_s + spread_s / threads >= work_s)
        return false;
    WorkChange change = {each->invocation, work_s - serial_s - spread_s, spread_s,
                         .threads = threads};
    if (flag->pieces == PIECES_PARTITIONS) {
        change.added_bytes =
            fmax(ceil(busy) - MAX(run->partition_slots, 1), 0) * run->partition_bytes;
        cure->part_count += pieces->len;
    }
    cure_add_change(cure, change, llround(work_s * NS_PER_S));
    return true;
}

static void add_once(GPtrArray *texts, const char *text)
{
    if (!g_ptr_array_find_with_equal_func(texts, text, g_str_equal, nullptr))
        g_ptr_array_add(texts, (char *)text);
}

static const char *intern_joined(GPtrArray *texts)
{
    g_ptr_array_add(texts, nullptr);
    g_autofree char *joined = g_strjoinv(" and ", (char **)texts->pdata);
    return g_intern_string(joined);
}

/* `rows` are those of the cure. */
static void add_run(Draft *draft, const Host *host, const SlowFlag *rows, int choice,
                    const InvocationRun *each)
{
    bool is_changed = false;
    for (const SlowFlag *row = rows; g_strcmp0(row->id, rows->id) == 0; row++) {
        FlagWords words = row->match(&each->run);
        if (words.fault == nullptr || (row->choice != 0 && row->choice != choice))
            continue;
        if (!is_changed && !add_change(draft->cure, host, row, each))
            return;
        is_changed = true;
        add_once(draft->faults, words.fault);
        add_once(draft->fixes, words.fix);
        draft->cure->how = row->choice != 0 ? words.how : draft->cure->how ?: words.how;
        draft->is_of_choice |= row->choice == choice;
    }
}

static void add_cure(GArray *cures, const Host *host, const GArray *runs, const SlowFlag *rows,
                     int choice)
{
    g_autoptr(GPtrArray) faults = g_ptr_array_new(), fixes = g_ptr_array_new();
    Draft draft = {cures_add(cures, rows->id), faults, fixes, .is_of_choice = choice == 1};
    for (size_t i = 0; i < runs->len; i++)
        add_run(&draft, host, rows, choice, &g_array_index(runs, InvocationRun, i));
    draft.cure->fault = intern_joined(faults);
    draft.cure->fix = intern_joined(fixes);
    if (!draft.is_of_choice)
        g_array_remove_index(cures, cures->len - 1);
}

void find_slow_flags(const Profile *profile, GArray *cures)
{
    g_autoptr(GArray) runs = toolchain_runs_find(profile);
    for (const SlowFlag *row = SLOW_FLAGS; row->id != nullptr; row++) {
        if (row > SLOW_FLAGS && g_str_equal(row->id, row[-1].id))
            continue;
        for (int choice = 1; choice <= FLAG_CHOICES; choice++)
            add_cure(cures, &profile->recording->host, runs, row, choice);
    }
}
