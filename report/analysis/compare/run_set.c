#include "report/analysis/compare/run_set.h"

#include <math.h>

#include "base/order.h"
#include "base/share.h"
#include "recording/model/words.h"
#include "report/analysis/graph/graph.h"

constexpr int SECONDS_PER_HOUR = 3600;
/* Sampling misses the last tick of each process, and a compile has two processes that matter. */
constexpr int MISSED_TICKS = 2;

RunSet *run_set_new(const char *name)
{
    RunSet *set = g_new0(RunSet, 1);
    set->name = g_utf8_make_valid(name, -1);
    set->runs = g_array_new(false, false, sizeof(RunTimes));
    g_array_set_clear_func(set->runs, (GDestroyNotify)run_times_clear);
    set->price_per_hour = NAN;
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

static void add_first_run(RunSet *set, const Profile *profile)
{
    const Recording *recording = profile->recording;
    set->work = work_of(profile);
    g_auto(Words) words = {};
    words_read(&words, recording, recording->run.command);
    g_autofree char *command = g_strjoinv(" ", words.argv);
    set->command = g_intern_string(command);
    set->compiler = g_intern_string(main_compiler(profile->invocations));
    set->slots = graph_slots(profile->graph);
    set->has_slots = profile->graph->main_pool != NONE;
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

static void add_later_run(RunSet *set, const Profile *profile)
{
    g_auto(Work) work = work_of(profile);
    bool related = work_average_in(&set->work, set->runs->len, &work);
    set->flawed_runs[FLAW_UNLIKE_FIRST] +=
        !related || graph_slots(profile->graph) != set->slots ||
        host_cpus(&profile->recording->host) != host_cpus(&set->host);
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

void run_set_add(RunSet *set, const Profile *profile)
{
    const Recording *recording = profile->recording;
    if (set->runs->len == 0)
        add_first_run(set, profile);
    else
        add_later_run(set, profile);
    add_times(set, run_times_of(profile));

    bool sampled = g_strcmp0(recording->run.method, "sample") == 0;
    if (!recording_is_complete(recording))
        set->flawed_runs[recording->running ? FLAW_STILL_RUNNING : FLAW_INCOMPLETE]++;
    else if (recording->run.wait_status != 0)
        set->flawed_runs[FLAW_FAILED]++;
    set->flawed_runs[FLAW_PAUSED] += recording->paused_ns > 0;
    set->flawed_runs[FLAW_MISSED_PROCESSES] += sampled || recording->run.lost_events > 0;

    double tick_s = seconds_from_ns(recording->run.wall_ns) / (double)(recording->sample_count + 1);
    if (sampled)
        set->sampling_error_s = fmax(set->sampling_error_s, MISSED_TICKS * tick_s);
    set->unattributed_share =
        fmax(set->unattributed_share,
             share_of(profile->stages->unattributed_cpu_ns, profile->stages->total.cpu_ns));
}

RunFlaw run_set_unfinished(const RunSet *set)
{
    /* A few bad runs among many leave the median sound. */
    if (2 * (run_set_incomplete_runs(set) + set->flawed_runs[FLAW_FAILED]) < set->runs->len)
        return FLAW_NONE;
    if (set->flawed_runs[FLAW_STILL_RUNNING] > 0)
        return FLAW_STILL_RUNNING;
    return set->flawed_runs[FLAW_INCOMPLETE] > 0 ? FLAW_INCOMPLETE : FLAW_FAILED;
}

double run_set_cost_per_build(const RunSet *set)
{
    return set->price_per_hour * set->wall_s / SECONDS_PER_HOUR;
}
