#include "report/analysis/compare/reduce.h"

#include <math.h>

#include "base/clock.h"
#include "base/share.h"
#include "base/side_task.h"
#include "report/analysis/compare/identity.h"
#include "report/analysis/labels.h"

/* Keeps a logarithm finite where a tiny build was caught only in the kernel. */
constexpr double SMALLEST_USER_SHARE = 0.01;
/* Enough to be worth a thread, and few enough to stay in the cache. */
enum { BATCH_INVOCATIONS = 4096 };

static void add_slice(RunDigest *run, const Slice *slice, double cpus)
{
    double running_s = seconds_from_ns(slice->end_ns - slice->start_ns);
    double cpu_s = seconds_from_ns(slice->cpu_ns);
    const double lost_s[BOUND_COUNT] = {
        [BOUND_MEMORY] = seconds_from_ns(slice->lost.memory_ns),
        [BOUND_DISK] = seconds_from_ns(slice->lost.disk_ns),
        [BOUND_CONTENTION] = seconds_from_ns(slice->lost.neighbours_ns + slice->lost.steal_ns),
        [BOUND_WAITING] = running_s * slice->verdict.shares[BOUND_WAITING],
    };
    /* Losses can overlap, as when reclaim queues for a core. Together they must leave the time
     * that the CPU work needed. */
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        double stalled_s = fmin(lost_s[bound], fmax(running_s - cpu_s / cpus, 0));
        run->stalled_s[bound] += stalled_s;
        running_s -= stalled_s;
    }
    g_array_append_vals(run->stretches, &(Stretch){(float)running_s, (float)cpu_s}, 1);
}

/* The share of its life in which it ran, or waited only for a core. */
static double awake_share(const Invocation *invocation)
{
    int64_t wall_ns = invocation->end_ns - invocation->start_ns;
    int64_t awake_ns = MAX(invocation->usage.cpu_ns, 0) + MAX(invocation->usage.cpu_wait_ns, 0);
    return awake_ns < wall_ns ? (double)awake_ns / (double)wall_ns : 1;
}

static void add_invocation(RunDigest *run, const Invocation *invocation)
{
    double weighted_s = seconds_from_ns(invocation->weighted_ns), awake = awake_share(invocation);
    double wall_s = seconds_from_ns(invocation->end_ns - invocation->start_ns);
    double occupied_s = invocation->kind == KIND_DRIVER ? weighted_s : wall_s;
    run->occupied_s += occupied_s;
    run->asleep_s += fmax(occupied_s - awake * wall_s, 0);
    run->weighted_awake_s +=
        fmin(weighted_s, awake * (invocation->kind == KIND_DRIVER ? wall_s : weighted_s));
}

RunDigest reduce_run(const Profile *profile)
{
    const Recording *recording = profile->recording;
    RunDigest run = {.wall_s = seconds_from_ns(MAX(recording->run.wall_ns, 1)),
                     .cpu_s = seconds_from_ns(MAX(profile->stages->total.cpu_ns, 0)),
                     .user_share = fmax(1 - share_of(profile->stages->total.system_ns,
                                                     profile->stages->total.cpu_ns),
                                        SMALLEST_USER_SHARE),
                     .stretches = g_array_new(false, false, sizeof(Stretch))};
    run.queued_s = seconds_from_ns(MAX(profile->stages->total.cpu_wait_ns, 0));
    for (size_t i = 0; i < profile->invocations->count; i++)
        add_invocation(&run, &profile->invocations->items[i]);
    run.short_of_memory_s = run.wall_s * profile->verdicts->whole.shares[BOUND_MEMORY];
    for (size_t i = 0; i < profile->verdicts->timeline.count; i++)
        add_slice(&run, &profile->verdicts->timeline.slices[i], host_cpus(&recording->host));
    return run;
}

static float known(int64_t figure)
{
    return figure != UNKNOWN ? (float)figure : NAN;
}

static void measure(Piece *piece, const Usage *usage, int64_t wall_ns, int64_t weighted_ns)
{
    float *measures = piece->measures;
    measures[PIECE_CPU_S] = (float)seconds_from_ns(MAX(usage->cpu_ns, 0));
    measures[PIECE_WALL_S] = (float)seconds_from_ns(wall_ns);
    measures[PIECE_WEIGHTED_S] = (float)seconds_from_ns(weighted_ns);
    measures[PIECE_READ_BYTES] = known(usage->read_bytes);
    measures[PIECE_WRITE_BYTES] = known(usage->write_bytes);
    measures[PIECE_PEAK_BYTES] = known(usage->peak_rss_bytes);
}

static Piece stage_piece(const Stage *stage, GStringChunk *storage)
{
    g_autofree char *name = stage_label(stage);
    Piece piece = {.name = g_string_chunk_insert(storage, name),
                   .context = PHASE_NAMES[stage->phase],
                   .measures[PIECE_RUNS] = 1};
    identify_stage(&piece, stage);
    measure(&piece, &stage->usage, stage->end_ns - stage->start_ns, stage->weighted_ns);
    piece.measures[PIECE_PEAK_BYTES] = known(stage->peak_memory_bytes);
    return piece;
}

/* Reading the commands takes most of the time, so that is shared between two cores. */
typedef struct {
    const Profile *profile;
    const GArray *stages;
    const Invocation *invocations;
    Piece pieces[BATCH_INVOCATIONS];
    char *titles[BATCH_INVOCATIONS];
} Batch;

static void describe_invocations(void *data, size_t first, size_t end)
{
    Batch *batch = data;
    g_auto(Words) words = {};
    for (size_t i = first; i < end; i++) {
        const Invocation *invocation = &batch->invocations[i];
        const Piece *stage = &g_array_index(batch->stages, Piece,
                                            stage_index_of(batch->profile->stages, invocation));
        Piece *piece = &batch->pieces[i];
        *piece = (Piece){.context = stage->name,
                         .driver = invocation->kind == KIND_DRIVER,
                         .measures[PIECE_RUNS] = 1};
        measure(piece, &invocation->usage, invocation->end_ns - invocation->start_ns,
                invocation->weighted_ns);
        piece->measures[PIECE_AWAKE_S] =
            (float)awake_share(invocation) * piece->measures[PIECE_WEIGHTED_S];
        batch->titles[i] = identify_invocation(piece, batch->profile, invocation, stage, &words);
    }
}

/* `seen` is the set of the first keys of `pieces`, each of which is also its piece's address. */
static void add_piece(GArray *pieces, GHashTable *seen, Piece *piece, const char *title,
                      GStringChunk *storage)
{
    static_assert(offsetof(Piece, keys[MATCH_PATH]) == 0);
    Piece *same = g_hash_table_lookup(seen, piece);
    if (same != nullptr) {
        piece_fold(same, piece);
        return;
    }
    piece->name = g_string_chunk_insert(storage, title);
    g_array_append_vals(pieces, piece, 1);
    g_hash_table_add(seen, &g_array_index(pieces, Piece, pieces->len - 1));
}

void reduce_work(const Profile *profile, GStringChunk *storage, GArray **stages,
                 GArray **invocations)
{
    *stages = g_array_sized_new(false, false, sizeof(Piece), (guint)profile->stages->count);
    for (size_t i = 0; i < profile->stages->count; i++) {
        Piece piece = stage_piece(&profile->stages->items[i], storage);
        g_array_append_val(*stages, piece);
    }

    g_autoptr(GHashTable) seen = g_hash_table_new(g_int64_hash, g_int64_equal);
    /* Its full size is reserved, so that `seen` can point into it. */
    *invocations =
        g_array_sized_new(false, false, sizeof(Piece), (guint)profile->invocations->count);
    g_autofree Batch *batch = g_new(Batch, 1);
    batch->profile = profile;
    batch->stages = *stages;
    for (size_t first = 0; first < profile->invocations->count; first += BATCH_INVOCATIONS) {
        size_t count = MIN(profile->invocations->count - first, BATCH_INVOCATIONS);
        batch->invocations = profile->invocations->items + first;
        run_in_halves(describe_invocations, batch, count);
        for (size_t i = 0; i < count; i++) {
            add_piece(*invocations, seen, &batch->pieces[i], batch->titles[i], storage);
            g_free(batch->titles[i]);
        }
    }
}
