/* Fits the replay to the recorded run, and turns a machine into the settings of a replay. */
#include "report/analysis/predict/model.h"

#include <math.h>

#include "base/clock.h"
#include "base/share.h"
#include "report/analysis/predict/changes.h"
#include "report/analysis/predict/memory_timeline.h"
#include "report/analysis/predict/slots.h"

/* A build that was never governed is taken to lose this much to the governor's delays. */
constexpr double USUAL_GOVERNING_FACTOR = 1.05;

/* How a program's threads follow the cores, as a power of their ratio. */
static const double THREAD_GROWTH[ORDER_COUNT] = {
    [ORDER_LOOSE] = 1, [ORDER_LIKELY] = 0.6, [ORDER_TIGHT] = 0};

Machine model_complete(const Model *model, Machine machine)
{
    const Graph *graph = model->profile->graph;
    machine.cpus = machine.cpus > 0 ? machine.cpus : model->recorded.cpus;
    machine.cpu_speed = machine.cpu_speed > 0 ? machine.cpu_speed : 1;
    machine.memory_bytes = machine.memory_bytes ?: model->recorded.memory_bytes;
    machine.governor = machine.governor ?: model->recorded.governor;
    if (graph->main_pool == NONE)
        machine.slots = 1;
    else if (machine.slots == 0)
        machine.slots = slots_on(model->profile, &graph->pools[graph->main_pool], machine.cpus);
    return machine;
}

static ReplayResult replay_changed(const Model *model, const ReplaySettings *settings)
{
    const GArray *changes = settings->machine.changes;
    if (changes == nullptr)
        return replay_run(model->profile->graph, model->demands, settings);
    g_auto(ChangedBuild) changed =
        changed_build_new(model->profile->graph, model->demands, changes);
    return replay_run(&changed.graph, changed.demands, settings);
}

ReplayResult model_replay(const Model *model, const Machine *machine, Order order)
{
    g_autofree int32_t *slots = slots_of_pools(model->profile, machine);
    g_autofree int32_t *cap_slots = slots_of_caps(model->profile, machine, order);
    ReplaySettings settings = {
        .order = order,
        .machine = *machine,
        .capacity = machine_capacity(machine, &model->profile->recording->host),
        .slots = slots,
        .cap_slots = cap_slots,
        .thread_growth = pow(fmax(machine->cpus / model->recorded.cpus, 1), THREAD_GROWTH[order]),
        .disk_stall_scale = model->disk_stall_scale,
        .memory_bytes = memory_room_bytes(&model->memory, machine->memory_bytes),
        .admitted_bytes =
            memory_admitted_bytes(&model->memory, machine, model->profile->graph->job_count),
    };
    ReplayResult result = replay_changed(model, &settings);
    result.wall_s *= machine->governor == GOVERNOR_ON ? model->governing_factor : 1;
    return result;
}

double model_reading_s(const Model *model, const Disk *disk)
{
    double bytes = (double)MAX(model->profile->stages->total.read_bytes, 0);
    return fmax(disk->iops > 0 ? bytes / model->request_bytes / disk->iops : 0,
                disk->bytes_per_s > 0 ? bytes / disk->bytes_per_s : 0);
}

static double replay_recorded(Model *model, double disk_stall_scale)
{
    model->disk_stall_scale = disk_stall_scale;
    model->baseline = model_replay(model, &model->recorded, ORDER_LIKELY);
    return model->baseline.wall_s;
}

/* A stall lies between a job's own turn at the disk and that of every running job. */
static void fit_disk(Model *model, double wall_s)
{
    const Graph *graph = model->profile->graph;
    double low =
        1.0 / (graph->main_pool != NONE ? MAX(graph->pools[graph->main_pool].peak_jobs, 1) : 1);
    double low_s = replay_recorded(model, low);
    if (low == 1 || low_s >= wall_s || !was_held_back_by_disk(model->profile))
        return;
    /* The wall time is nearly linear in it. */
    double high_s = replay_recorded(model, 1);
    if (high_s > wall_s)
        replay_recorded(model, low + (1 - low) * (wall_s - low_s) / (high_s - low_s));
}

static double notable_share(const Profile *profile, int64_t lost_ns)
{
    double share = share_of(lost_ns, profile->recording->run.wall_ns);
    return share >= LEAST_MODELLED_SHARE ? share : 0;
}

/* What the verdict's losses leave unexplained was the governor's doing. */
static void fit_governing(Model *model, double wall_s, double lost_share)
{
    double replayed_s = model->baseline.wall_s;
    if (replayed_s <= 0 || wall_s <= 0)
        return;
    model->baseline.wall_s = fmin(fmax(replayed_s, wall_s * (1 - lost_share)), wall_s);
    model->governing_factor *= model->baseline.wall_s / replayed_s;
}

/* The replay knows neither paging nor neighbours: what it leaves unexplained goes to those. */
static void fit_wall(Model *model)
{
    const Losses *lost = &model->profile->verdicts->timeline.lost;
    double wall_s = seconds_from_ns(model->profile->recording->run.wall_ns);
    double paging = notable_share(model->profile, lost->memory_ns);
    double crowding = notable_share(model->profile, lost->neighbours_ns + lost->steal_ns);
    fit_disk(model, wall_s * (1 - paging - crowding));
    if (model->recorded.governor == GOVERNOR_ON)
        fit_governing(model, wall_s, paging + crowding);
    double replayed_s = model->baseline.wall_s, rest_s = wall_s - replayed_s;
    if (replayed_s <= 0)
        return;
    if (paging + crowding > 0 && rest_s > 0) {
        /* Neighbours slowed the paging too, and that part of their cost goes with it. */
        double neighbours_s = paging > 0 ? fmin(rest_s * crowding / (paging + crowding),
                                                replayed_s * crowding / fmax(1 - crowding, paging))
                                         : rest_s;
        model->paging_s = rest_s - neighbours_s;
        model->paging_crowded_share = crowding;
        model->crowding = neighbours_s / fmax(model->baseline.computing_s, 1e-9);
    } else {
        model->calibration = wall_s / replayed_s;
    }
}

static void fit_ungoverned(Model *model)
{
    fit_wall(model);
    bool was_short = model->paging_s > 0 || ran_out_of_memory(model->profile->verdicts);
    memory_fit(&model->memory, model->profile, &model->baseline, was_short);
    if (was_short)
        replay_recorded(model, model->disk_stall_scale);
}

/* Which jobs a replay lets meet depends on the memory, so that is fitted first, to those that did.
 */
static void fit_governed(Model *model)
{
    const Profile *profile = model->profile;
    ReplayResult seen = {.peak_memory_bytes = memory_recorded_peak(profile->graph, model->demands)};
    bool has_paged = notable_share(profile, profile->verdicts->timeline.lost.memory_ns) > 0;
    memory_fit(&model->memory, profile, &seen, has_paged || ran_out_of_memory(profile->verdicts));
    fit_wall(model);
}

Model *model_new(const Profile *profile)
{
    const Host *host = &profile->recording->host;
    Model *model = g_new(Model, 1);
    *model = (Model){
        .profile = profile,
        .demands = demands_measure(profile),
        .recorded = {.cpus = host_cpus(host),
                     .cpu_speed = 1,
                     .slots = graph_slots(profile->graph),
                     .memory_bytes = host->memory_bytes,
                     .governor =
                         recording_is_governed(profile->recording) ? GOVERNOR_ON : GOVERNOR_OFF},
        .governing_factor = USUAL_GOVERNING_FACTOR,
        .calibration = 1,
    };
    demands_discount_slow_cpus(model->demands, profile);
    model->request_bytes = demands_measure_requests(model->demands, profile);
    model->memory = memory_measure(model->demands, profile);
    if (model->recorded.governor == GOVERNOR_ON)
        fit_governed(model);
    else
        fit_ungoverned(model);
    return model;
}

Machine model_host(const Model *model)
{
    Machine host = {model->recorded.cpus, .memory_bytes = model->recorded.memory_bytes,
                    .quiet = true, .cpu_mix = capacity_of_host(&model->profile->recording->host)};
    double disk_s = 0, disk_bytes = 0;
    for (size_t i = 0; i < model->profile->graph->job_count; i++) {
        disk_s += model->demands[i].disk_s * model->disk_stall_scale;
        disk_bytes += model->demands[i].disk_bytes;
    }
    if (was_held_back_by_disk(model->profile) && disk_s > 0)
        host.disk.bytes_per_s = disk_bytes / disk_s;
    return host;
}

void model_free(Model *model)
{
    g_free(model->demands);
    g_free(model);
}
