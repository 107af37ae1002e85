#include "report/analysis/compare/side.h"

#include <math.h>

#include "base/share.h"
#include "recording/model/words.h"
#include "report/analysis/compare/changes.h"
#include "report/analysis/compare/reduce.h"
#include "report/analysis/graph/graph.h"
#include "report/format/phrases.h"

#define PRICE_LABEL "price_per_hour"
constexpr int SECONDS_PER_HOUR = 3600;
/* Sampling misses the last tick of each process, and a compile has two that matter. */
constexpr int BLUR_TICKS = 2;

static void run_clear(void *run)
{
    g_array_unref(((RunDigest *)run)->stretches);
}

double run_active_s(const RunDigest *run)
{
    const double *stalled_s = run->stalled_s;
    return fmax(run->wall_s - stalled_s[BOUND_MEMORY] - stalled_s[BOUND_DISK] -
                    stalled_s[BOUND_WAITING],
                SHORTEST_S);
}

Side *side_new(const char *name)
{
    Side *side = g_new0(Side, 1);
    side->name = g_utf8_make_valid(name, -1);
    side->runs = g_array_new(false, false, sizeof(RunDigest));
    g_array_set_clear_func(side->runs, run_clear);
    side->price_per_hour = NAN;
    side->storage = g_string_chunk_new(1 << 16);
    return side;
}

void side_free(Side *side)
{
    if (side == nullptr)
        return;
    g_free(side->name);
    g_array_unref(side->runs);
    g_clear_pointer(&side->stages, g_array_unref);
    g_clear_pointer(&side->invocations, g_array_unref);
    g_string_chunk_free(side->storage);
    g_free(side);
}

static const char *keep(Side *side, const char *text)
{
    return text != nullptr ? g_string_chunk_insert(side->storage, text) : nullptr;
}

static const char *main_compiler(const Profile *profile)
{
    const Invocation *heaviest = nullptr;
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        if (invocation->kind == KIND_COMPILE &&
            (heaviest == nullptr || invocation->usage.cpu_ns > heaviest->usage.cpu_ns))
            heaviest = invocation;
    }
    return heaviest != nullptr ? heaviest->tool : nullptr;
}

static void describe(Side *side, const Profile *profile)
{
    const Recording *recording = profile->recording;
    g_auto(Words) words = {};
    words_read(&words, recording, recording->run.command);
    g_autofree char *command = g_strjoinv(" ", words.argv);
    side->command = keep(side, command);
    side->compiler = keep(side, main_compiler(profile));
    side->jobs = graph_slots(profile->graph);
    side->scheduled = profile->graph->main_pool != NONE;
    side->bound = profile->verdicts->whole.bound;
    side->host = recording->host;
#define SKIP(field)
#define KEEP(field) side->host.field = keep(side, side->host.field);
    HOST_FIELDS(SKIP, KEEP)
#undef KEEP
#undef SKIP
    for (size_t i = 0; i < recording->label_count; i++) {
        if (g_strcmp0(recording->labels[i].key, PRICE_LABEL) == 0)
            side->price_label = keep(side, recording->labels[i].value);
    }
}

/* Makes `means`, which are over `earlier` runs, include one more. Returns whether it is related. */
static bool average_in(Side *side, GArray **means, const GArray *pieces, guint earlier)
{
    g_autoptr(GArray) pairs = pieces_pair(*means, pieces);
    GArray *merged = g_array_sized_new(false, false, sizeof(Piece), pairs->len);
    for (guint i = 0; i < pairs->len; i++) {
        const Pair *pair = &g_array_index(pairs, Pair, i);
        Piece piece = pair->a != nullptr ? *pair->a : *pair->b;
        if (pair->a == nullptr) {
            piece.name = keep(side, piece.name);
            piece.context = g_string_chunk_insert_const(side->storage, piece.context);
        }
        for (PieceMeasure measure = 0; measure < PIECE_MEASURE_COUNT; measure++) {
            double mean = piece_measure(pair->a, measure), added = piece_measure(pair->b, measure);
            if (measure != PIECE_PEAK_BYTES || pair->match < MATCH_COUNT)
                piece.measures[measure] = (float)((mean * earlier + added) / (earlier + 1));
        }
        g_array_append_val(merged, piece);
    }
    bool related = pairs_are_related(pairs);
    g_array_unref(*means);
    *means = merged;
    return related;
}

static void add_later_run(Side *side, const Profile *profile)
{
    GStringChunk *names = g_string_chunk_new(1 << 16);
    g_autoptr(GArray) stages = nullptr;
    g_autoptr(GArray) invocations = nullptr;
    reduce_work(profile, names, &stages, &invocations);
    average_in(side, &side->stages, stages, side->runs->len);
    bool related = average_in(side, &side->invocations, invocations, side->runs->len);
    g_string_chunk_free(names);
    side->stray_runs += !related || graph_slots(profile->graph) != side->jobs ||
                        host_cpus(&profile->recording->host) != host_cpus(&side->host);
}

static int by_wall_time(const void *left, const void *right)
{
    double a = ((const RunDigest *)left)->wall_s, b = ((const RunDigest *)right)->wall_s;
    return (a > b) - (a < b);
}

void side_add_run(Side *side, const Profile *profile)
{
    const Recording *recording = profile->recording;
    if (side->runs->len == 0) {
        describe(side, profile);
        reduce_work(profile, side->storage, &side->stages, &side->invocations);
    } else {
        add_later_run(side, profile);
    }
    side->incomplete_runs += !recording_is_complete(recording);
    side->running_runs += recording->running && !recording_is_complete(recording);
    side->paused_runs += recording->paused_ns > 0;
    side->failed_runs += recording_is_complete(recording) && recording->run.wait_status != 0;
    bool sampled = g_strcmp0(recording->run.method, "sample") == 0;
    side->partial_runs += sampled || recording->run.lost_events > 0;
    RunDigest run = reduce_run(profile);
    if (sampled)
        side->blur_s =
            fmax(side->blur_s, BLUR_TICKS * run.wall_s / (double)(recording->sample_count + 1));
    side->unattributed_share =
        fmax(side->unattributed_share,
             share_of(profile->stages->unattributed_cpu_ns, profile->stages->total.cpu_ns));
    g_array_append_val(side->runs, run);
    g_array_sort(side->runs, by_wall_time);
}

const RunDigest *side_middle_run(const Side *side, bool upper)
{
    return &g_array_index(side->runs, RunDigest, (side->runs->len - !upper) / 2);
}

double side_wall_s(const Side *side)
{
    return (side_middle_run(side, false)->wall_s + side_middle_run(side, true)->wall_s) / 2;
}

double side_stalled_s(const Side *side, Bound bound)
{
    return (side_middle_run(side, false)->stalled_s[bound] +
            side_middle_run(side, true)->stalled_s[bound]) /
           2;
}

const char *side_fault(const Side *side)
{
    /* A few bad runs among many leave the median sound. */
    if (2 * (side->incomplete_runs + side->failed_runs) < side->runs->len)
        return nullptr;
    return side->running_runs > 0      ? "is still running"
           : side->incomplete_runs > 0 ? "was recorded only in part"
                                       : "failed";
}

Shown side_show_jobs(const Side *side)
{
    return side->scheduled ? show_jobs(side->jobs) : (Shown){"-"};
}

double side_cost_per_build(const Side *side)
{
    return side->price_per_hour * side_wall_s(side) / SECONDS_PER_HOUR;
}

bool sides_have_same_cores(const Side *a, const Side *b)
{
    return g_strcmp0(a->host.cpu_model, b->host.cpu_model) == 0;
}
