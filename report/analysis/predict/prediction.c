/* Turns replays into answers: a wall time and its range, and the curve over cores. */
#include "report/analysis/predict/prediction.h"

#include <math.h>
#include <string.h>

#include "base/side_task.h"

/* The kernel lets this share of memory be dirty before it makes writers wait for the disk. */
constexpr double DIRTY_SHARE = 0.2;
/* Where the recording never paged: a second spent a tenth short of memory costs three more. */
constexpr double PAGING_COST = 30.0;
/* Paging is a cliff, and how steep depends on the disk: its cost can be off by this factor. */
constexpr double PAGING_ERROR_FACTOR = 8.0;

/* Relative errors that the three orders do not show. Two runs of one build differ by this much, */
constexpr double RERUN_ERROR = 0.05;
/* and on a shared host, by this much more of the time in which they compute; */
constexpr double DRIFT_ERROR = 0.08;
/* at another -j the driver picks other jobs than the replay does, and another one ends last, */
constexpr double SCHEDULE_ERROR = 0.03;
/* cores share caches, memory and power, so that each doubling of busy ones adds this, */
constexpr double CORES_ERROR = 0.03;
/* of the time that went to a disk or to paging, this share may be misjudged, */
constexpr double STALL_ERROR = 0.25;
/* so may this share of what a change to the build's flags saves, */
constexpr double CHANGE_ERROR = 0.3;
/* and sampling sees neither short jobs nor when any job ended. */
constexpr double SAMPLING_ERROR = 0.15;

/* Jobs that take turns on a core lose its caches, and so need more CPU time: about this much for
 * each doubling of the jobs to a core, as measured on four builds up to this many jobs. */
constexpr double TURN_TAKING_COST = 0.1;
constexpr double MOST_JOBS_PER_CORE = 8;

/* The knee is where more cores could save no more than this share of the wall time. */
constexpr double KNEE_SHARE = 0.15;
static const int CURVE_CPUS[CURVE_POINT_COUNT] = {1,  2,  3,  4,  6,  8,   12,  16,
                                                  24, 32, 48, 64, 96, 128, 192, 256};

/* How many times faster than the recorded one it pages. */
static double paging_speedup(const Model *model, const Disk *disk)
{
    double reading_s = model_reading_s(model, disk);
    return reading_s > 0 ? model->paging_s / reading_s : disk->speedup ?: 1;
}

static double paging_s(const Model *model, const Machine *machine, const ReplayResult *result)
{
    if (model->paging_s > 0 && model->baseline.shortage_byte_s > 0)
        return model->paging_s * result->shortage_byte_s / model->baseline.shortage_byte_s /
               paging_speedup(model, &machine->disk) *
               (machine->quiet ? 1 - model->paging_crowded_share : 1);
    if (machine->memory_bytes <= 0)
        return 0;
    /* Where the model sees a shortage that the recorded run did not feel, the run is right. */
    double felt_byte_s = fmax(result->shortage_byte_s - model->baseline.shortage_byte_s, 0);
    return PAGING_COST * felt_byte_s * model->memory.scale / (double)machine->memory_bytes;
}

/* What neighbours add to each second of computing. The kernel shares the cores among all threads,
 * so where more of the build's run on the same cores, each gets less while neighbours are there. */
static double crowding_of(const Model *model, const Machine *machine, const ReplayResult *result)
{
    const ReplayResult *before = &model->baseline;
    if (machine->cpus != model->recorded.cpus || before->cpu_s <= 0 || result->computing_s <= 0)
        return model->crowding;
    double threads = before->cpu_s / before->computing_s;
    double added = fmax(result->cpu_s / result->computing_s - threads, 0);
    return model->crowding + added * fmin(1 / machine->cpus, model->crowding / threads);
}

static Prediction prediction_of(const Model *model, const Machine *machine,
                                const ReplayResult *result)
{
    Prediction prediction = {*machine, .paging_s = paging_s(model, machine, result),
                             .replay = *result};
    /* The same neighbours take less of more cores. */
    prediction.neighbours_s = crowding_of(model, machine, result) *
                              fmin(model->recorded.cpus / machine->cpus, 1) * result->computing_s;
    double work_s =
        result->wall_s * model->calibration + (machine->quiet ? 0 : prediction.neighbours_s);
    double flushed_bytes = (double)model->profile->stages->total.write_bytes -
                           DIRTY_SHARE * (double)machine->memory_bytes;
    if (machine->disk.bytes_per_s > 0)
        work_s = fmax(work_s, flushed_bytes / machine->disk.bytes_per_s);
    prediction.wall_s = prediction.low_s = prediction.high_s = work_s + prediction.paging_s;

    double peak_bytes = memory_peak_bytes(&model->memory, result);
    prediction.peak_memory_bytes = peak_bytes > 0 ? (int64_t)fmin(peak_bytes, 0x1p62) : UNKNOWN;
    bool is_killed = model->memory.was_killed && machine->memory_bytes > 0 &&
                     !memory_is_safe(&model->memory, machine, result);
    prediction.fits = prediction.paging_s == 0 && !is_killed;
    return prediction;
}

Prediction model_estimate(const Model *model, Machine machine)
{
    machine = model_complete(model, machine);
    ReplayResult result = model_replay(model, &machine, ORDER_LIKELY);
    return prediction_of(model, &machine, &result);
}

static double relative_error(const Model *model, const Machine *machine, const ReplayResult *result)
{
    const Profile *profile = model->profile;
    double busy = fmax(fmin(machine->cpus, result->peak_jobs), 1);
    double recorded_busy = fmax(fmin(model->recorded.cpus, model->baseline.peak_jobs), 1);
    double stalled =
        profile->verdicts->whole.shares[BOUND_DISK] + whole_paging_share(profile->verdicts);
    double reading_s = model_reading_s(model, &machine->disk);
    /* The most of the wall time that reading from the new disk could take. */
    double other_disk = reading_s < result->wall_s ? reading_s / result->wall_s : reading_s > 0;
    double computing = result->wall_s > 0 ? result->computing_s / result->wall_s : 0;
    return RERUN_ERROR + DRIFT_ERROR * computing +
           (machine->slots != model->recorded.slots ? SCHEDULE_ERROR : 0) +
           CORES_ERROR * fabs(log2(busy / recorded_busy)) +
           CAPACITY_ERROR * computing *
               fabs(log(replay_cpu_speed(result) / replay_cpu_speed(&model->baseline))) +
           (machine->changes != nullptr
                ? CHANGE_ERROR * fmax(1 - result->wall_s / model->baseline.wall_s, 0)
                : 0) +
           (machine->governor == GOVERNOR_ON ? fabs(log(model->governing_factor)) : 0) +
           STALL_ERROR * fmax(stalled, other_disk) + fabs(log(model->calibration)) +
           (recording_is_sampled(profile->recording) ? SAMPLING_ERROR : 0);
}

static double turn_taking_factor(double cpus, const ReplayResult *result)
{
    double computing = result->wall_s > 0 ? result->computing_s / result->wall_s : 0;
    double jobs_per_core = CLAMP(result->peak_jobs / cpus, 1, MOST_JOBS_PER_CORE);
    /* For as long as it computes, and to the degree that the cores are full then. */
    return 1 + TURN_TAKING_COST * computing * computing * log2(jobs_per_core);
}

typedef struct {
    const Model *model;
    Machine machine;
    Order order;
    ReplayResult result;
} ReplayTask;

static void run_replay(void *data)
{
    ReplayTask *task = data;
    task->result = model_replay(task->model, &task->machine, task->order);
}

/* `known` is the replay in the likely order, or null. */
static Prediction predict(const Model *model, Machine machine, const ReplayResult *known)
{
    ReplayTask replays[] = {{model, machine, .order = ORDER_LOOSE},
                            {model, machine, .order = ORDER_TIGHT},
                            {model, machine, .order = ORDER_LIKELY}};
    run_side_by_side(run_replay, replays, ORDER_COUNT - (known != nullptr), sizeof *replays);
    if (known != nullptr)
        replays[ORDER_COUNT - 1].result = *known;
    ReplayResult likely = replays[ORDER_COUNT - 1].result;
    Prediction prediction = prediction_of(model, &machine, &likely);
    double factor = 1 + relative_error(model, &machine, &likely);
    double turns = turn_taking_factor(machine.cpus, &likely) /
                   turn_taking_factor(model->recorded.cpus, &model->baseline);
    for (size_t i = 0; i < ORDER_COUNT; i++) {
        Prediction each = prediction_of(model, &machine, &replays[i].result);
        double work_s = each.wall_s - each.paging_s;
        /* Neighbours come and go. */
        double low_s =
            work_s - (machine.quiet ? 0 : each.neighbours_s) + each.paging_s / PAGING_ERROR_FACTOR;
        double high_s = work_s + each.paging_s * (model->paging_s > 0 ? 2 : PAGING_ERROR_FACTOR);
        prediction.low_s = fmin(prediction.low_s, low_s * fmin(turns, 1) / factor);
        prediction.high_s = fmax(prediction.high_s, high_s * fmax(turns, 1) * factor);
    }
    return prediction;
}

Prediction model_predict(const Model *model, Machine machine)
{
    return predict(model, model_complete(model, machine), nullptr);
}

Prediction model_add_range(const Model *model, const Prediction *estimate)
{
    return predict(model, estimate->machine, &estimate->replay);
}

static Machine curve_machine(const Model *model, int cpus)
{
    Machine machine =
        model_complete(model, (Machine){cpus, .memory_bytes = UNKNOWN, .quiet = true});
    if (model->profile->graph->main_pool != NONE)
        machine.slots = MAX(machine.slots, cpus);
    return machine;
}

Curve model_curve(const Model *model)
{
    /* The replays after the curve has levelled are wasted, so only a few run at once. */
    enum { AT_ONCE = 2 };
    static_assert(CURVE_POINT_COUNT % AT_ONCE == 0);
    ReplayTask replays[CURVE_POINT_COUNT];
    for (size_t i = 0; i < CURVE_POINT_COUNT; i++)
        replays[i] =
            (ReplayTask){model, curve_machine(model, CURVE_CPUS[i]), .order = ORDER_LIKELY};
    Curve curve = {};
    ReplayResult result = {};
    bool levelled = false;
    for (size_t i = 0; i < CURVE_POINT_COUNT; i++) {
        if (!levelled) {
            if (i % AT_ONCE == 0)
                run_side_by_side(run_replay, &replays[i], AT_ONCE, sizeof *replays);
            levelled =
                !replays[i].result.short_of_slots && replays[i].result.wall_s == result.wall_s;
            result = replays[i].result;
        }
        curve.points[i] = prediction_of(model, &replays[i].machine, &result);
    }
    double best_s = curve.points[CURVE_POINT_COUNT - 1].wall_s;
    while (curve.points[curve.knee].wall_s * (1 - KNEE_SHARE) > best_s)
        curve.knee++;
    return curve;
}
