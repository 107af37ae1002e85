#include "report/analysis/compare/run_set.h"

#include <math.h>

#include "base/clock.h"
#include "base/order.h"
#include "base/share.h"
#include "recording/model/core_speed.h"
#include "recording/model/words.h"
#include "report/analysis/graph/graph.h"
#include "report/analysis/invocations/caches.h"

constexpr int SECONDS_PER_HOUR = 3600;
/* Sampling misses the last tick of each process, and a compile has two processes that matter. */
constexpr int MISSED_TICKS = 2;

static void run_times_clear(RunTimes *run)
{
    g_array_unref(run->slices);
}

RunSet *run_set_new(const char *name)
{
    RunSet *set = g_new0(RunSet, 1);
    set->name = g_utf8_make_valid(name, -1);
    set->runs = g_array_new(false, false, sizeof(RunTimes));
    g_array_set_clear_func(set->runs, (GDestroyNotify)run_times_clear);
    set->price_per_hour = NAN;
    set->currency = "";
    set->limited_values =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref);
    return set;
}

void run_set_free(RunSet *set)
{
    g_free(set->name);
    g_array_unref(set->runs);
    work_clear(&set->work);
    g_hash_table_unref(set->limited_values);
    g_free(set);
}

static const char *main_compiler(const Invocations *invocations)
{
    const Invocation *heaviest = nullptr;
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *invocation = &invocations->items[i];
        if (invocation->kind == KIND_COMPILE &&
            (heaviest == nullptr || invocation->usage.cpu_ns > heaviest->usage.cpu_ns))
            heaviest = invocation;
    }
    return heaviest != nullptr ? heaviest->tool : nullptr;
}

static void describe_run(RunSet *set, const Profile *profile)
{
    const Recording *recording = profile->recording;
    set->work = work_of(profile);
    set->instructions_per_cycle = usage_instructions_per_cycle(&profile->stages->total);
    set->core_speed = recording_core_speed(recording, SCALE_ANY_HOST);
    set->close_speed = recording_core_speed(recording, SCALE_SAME_CONDITIONS);
    set->speed_conditions = recording_speed_conditions(recording);
    set->core_speed_error = recording_core_speed_error(recording);
    g_auto(Words) words = {};
    words_read(&words, recording, recording->run.command);
    g_autofree char *command = g_strjoinv(" ", words.argv);
    set->command = g_intern_string(command);
    set->compiler = g_intern_string(main_compiler(profile->invocations));
    set->slots = graph_slots(profile->graph);
    set->has_slots = profile->graph->main_pool != NONE;
    set->is_governed = recording_is_governed(recording);
    set->bound = profile->verdicts->whole.bound;
    set->host = recording->host;
#define SKIP(field)
#define KEEP(field) set->host.field = g_intern_string(set->host.field);
    HOST_FIELDS(SKIP, KEEP)
#undef KEEP
#undef SKIP
    for (size_t i = 0; i < recording->label_count; i++) {
        if (g_strcmp0(recording->labels[i].key, "price_per_hour") == 0)
            set->price_label = g_intern_string(recording->labels[i].value);
    }
}

static void add_slice(RunTimes *run, const Slice *slice, double cpus)
{
    double running_s = seconds_from_ns(slice->end_ns - slice->start_ns);
    double cpu_s = seconds_from_ns(slice->cpu_ns);
    const double lost_s[CAUSE_COUNT] = {
        [CAUSE_MEMORY] = seconds_from_ns(slice->lost.memory_ns + slice->lost.held_ns),
        [CAUSE_DISK] = seconds_from_ns(slice->lost.disk_ns),
        [CAUSE_CONTENTION] = seconds_from_ns(slice->lost.neighbours_ns + slice->lost.steal_ns),
        [CAUSE_WAITING] = running_s * slice->verdict.shares[BOUND_WAITING],
    };
    /* Losses can overlap, as when reclaim queues for a core. Together they must leave the time
     * that the CPU work needed. */
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        double counted_s = fmin(lost_s[cause], fmax(running_s - cpu_s / cpus, 0));
        run->lost_s[cause] += counted_s;
        running_s -= counted_s;
    }
    g_array_append_vals(run->slices, &(RunningSlice){(float)running_s, (float)cpu_s}, 1);
}

static void add_sleep(RunTimes *run, const Invocation *invocation)
{
    /* A driver's sleep counts only while nothing else runs, which is its weighted time. */
    int64_t life_ns =
        invocation->kind == KIND_DRIVER ? invocation->weighted_ns : invocation_wall_ns(invocation);
    int64_t awake_ns = MAX(invocation->usage.cpu_ns, 0) + MAX(invocation->usage.cpu_wait_ns, 0);
    if (awake_ns >= life_ns)
        return;
    double asleep_s = seconds_from_ns(life_ns - awake_ns);
    run->asleep_s += asleep_s;
    run->weighted_asleep_s += asleep_s * (double)invocation->weighted_ns / (double)life_ns;
}

static RunTimes run_times_of(const Profile *profile)
{
    const Usage *total = &profile->stages->total;
    const Timeline *timeline = &profile->verdicts->timeline;
    RunTimes run = {
        .path = g_intern_string(profile->recording->path),
        .wall_s = fmax(seconds_from_ns(profile->recording->run.wall_ns), TINY_TIME_S),
        .slices = g_array_new(false, false, sizeof(RunningSlice)),
        .cpu_s = fmax(seconds_from_ns(total->cpu_ns), TINY_TIME_S),
        .queued_s = seconds_from_ns(MAX(total->cpu_wait_ns, 0)),
    };
    for (size_t i = 0; i < profile->invocations->count; i++)
        add_sleep(&run, &profile->invocations->items[i]);
    for (size_t i = 0; i < timeline->count; i++)
        add_slice(&run, &timeline->slices[i], host_cpus(&profile->recording->host));

    double idle_s = run.lost_s[CAUSE_MEMORY] + run.lost_s[CAUSE_DISK] + run.lost_s[CAUSE_WAITING];
    run.active_s = fmax(run.wall_s - idle_s, TINY_TIME_S);
    run.running_s = fmax(run.active_s - run.lost_s[CAUSE_CONTENTION], TINY_TIME_S);
    run.memory_bound_s = run.wall_s * whole_paging_share(profile->verdicts);
    return run;
}

static int by_wall_time(const void *a, const void *b)
{
    return COMPARE(((const RunTimes *)a)->wall_s, ((const RunTimes *)b)->wall_s);
}

static void add_times(RunSet *set, RunTimes run)
{
    g_array_sort(g_array_append_val(set->runs, run), by_wall_time);
    const RunTimes *runs = (const RunTimes *)set->runs->data;
    set->mean_cpu_s += (run.cpu_s - set->mean_cpu_s) / set->runs->len;
    set->median = &runs[(set->runs->len - 1) / 2];
    set->wall_s = (set->median->wall_s + runs[set->runs->len / 2].wall_s) / 2;
}

void run_set_start(RunSet *set, const Profile *profile)
{
    const Recording *recording = profile->recording;
    describe_run(set, profile);
    add_times(set, run_times_of(profile));

    CacheTotals caches;
    caches_sum(profile->invocations, &caches);
    set->mean_cache_hits =
        caches.counts[CACHE_HIT] != UNKNOWN ? (double)caches.counts[CACHE_HIT] : NAN;

    bool sampled = recording_is_sampled(recording);
    if (!recording_is_complete(recording))
        set->flawed_runs[recording->running ? FLAW_STILL_RUNNING : FLAW_INCOMPLETE] = 1;
    else if (recording->run.wait_status != 0)
        set->flawed_runs[FLAW_FAILED] = 1;
    set->flawed_runs[FLAW_SLOWED_BY_TRACER] = was_slowed_by_tracer(recording);
    set->flawed_runs[FLAW_PAUSED] = recording->paused_ns > 0;
    set->flawed_runs[FLAW_MISSED_PROCESSES] = sampled || recording->run.lost_events > 0;

    double tick_s = seconds_from_ns(recording->run.wall_ns) / (double)(recording->sample_count + 1);
    set->sampling_error_s = sampled ? MISSED_TICKS * tick_s : 0;
    set->unattributed_share =
        share_of(profile->stages->unattributed_cpu_ns, profile->stages->total.cpu_ns);
}

void run_set_take_times(RunSet *set, const RunSet *run)
{
    RunTimes times = *run->median;
    g_array_ref(times.slices);
    add_times(set, times);
    set->mean_cache_hits += (run->mean_cache_hits - set->mean_cache_hits) / set->runs->len;
    for (RunFlaw flaw = 0; flaw < FLAW_COUNT; flaw++)
        set->flawed_runs[flaw] += run->flawed_runs[flaw];
    set->sampling_error_s = fmax(set->sampling_error_s, run->sampling_error_s);
    set->unattributed_share = fmax(set->unattributed_share, run->unattributed_share);
    set->price_label = set->price_label ?: run->price_label;
}

double run_set_speed_scale(const RunSet *a, const RunSet *b)
{
    double scale = (b->core_speed / b->close_speed) / (a->core_speed / a->close_speed);
    return a->speed_conditions == b->speed_conditions || isnan(scale) ? 1 : scale;
}

RunFlaw run_set_unfinished(const RunSet *set)
{
    /* A few bad runs among many leave the median sound. */
    if (2 * run_set_unfinished_runs(set) < set->runs->len)
        return FLAW_NONE;
    if (set->flawed_runs[FLAW_STILL_RUNNING] > 0)
        return FLAW_STILL_RUNNING;
    return set->flawed_runs[FLAW_INCOMPLETE] > 0 ? FLAW_INCOMPLETE : FLAW_FAILED;
}

double run_set_cost_per_build(const RunSet *set)
{
    return set->price_per_hour * set->wall_s / SECONDS_PER_HOUR;
}
