/* Turns replays into answers: a wall time and its range, the curve over cores, and a safe -j. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "report/analysis/predict/model.h"

/* The kernel lets this share of memory be dirty before it makes writers wait for the disk. */
constexpr double DIRTY_SHARE = 0.2;
/* Where the recording never paged: a second spent a tenth short of memory costs three more. */
constexpr double PAGING_COST = 30.0;
/* Paging is a cliff, and how steep depends on the disk: its cost can be off by this factor. */
constexpr double PAGING_DOUBT = 8.0;

/* Relative errors that the three orders do not show. Two runs of one build differ by this much, */
constexpr double RERUN_DOUBT = 0.05;
/* and on a shared host, by this much more of the time in which they compute; */
constexpr double DRIFT_DOUBT = 0.08;
/* at another -j the driver picks other jobs than the replay does, and another one ends last, */
constexpr double SCHEDULE_DOUBT = 0.03;
/* cores share caches, memory and power, so that each doubling of busy ones adds this, */
constexpr double CORES_DOUBT = 0.03;
/* of the time that went to a disk or to paging, this share may be misjudged, */
constexpr double STALL_DOUBT = 0.25;
/* and sampling sees neither short jobs nor when any job ended. */
constexpr double SAMPLING_DOUBT = 0.15;

/* The knee is where more cores could save no more than this share of the wall time. */
constexpr double KNEE_SHARE = 0.15;
static const int CURVE_CPUS[CURVE_POINT_COUNT] = {1,  2,  3,  4,  6,  8,   12,  16,
                                                  24, 32, 48, 64, 96, 128, 192, 256};

/* Page tables, the kernel's objects and the headers being read need room too. */
constexpr double USABLE_SHARE = 0.95;
/* More than any machine has cores. */
enum { MOST_SAFE_JOBS = 4096 };

static double peak_bytes(const Model *model, const Outcome *outcome)
{
    return model->shared_bytes +
           fmax(outcome->peak_memory_bytes * model->memory_scale, model->largest_bytes);
}

static bool knows_memory(const Model *model)
{
    return peak_bytes(model, &model->baseline) > 0;
}

/* How many times faster than the recorded one. */
static double disk_speedup(const Model *model, const Disk *disk)
{
    double s_per_byte = model_disk_s_per_byte(model, disk);
    if (s_per_byte == 0)
        return disk->speedup ?: 1;
    double read_bytes = (double)model->profile->stages->total.read_bytes;
    double recorded = model->paging_s > 0 && read_bytes > 0 ? model->paging_s / read_bytes
                                                            : model->disk_s_per_byte;
    return recorded > 0 ? recorded / s_per_byte : 1;
}

static double paging_s(const Model *model, const Machine *machine, const Outcome *outcome)
{
    if (model->paging_s > 0 && model->baseline.shortage_byte_s > 0)
        return model->paging_s * outcome->shortage_byte_s / model->baseline.shortage_byte_s /
               disk_speedup(model, &machine->disk);
    if (machine->memory_bytes <= 0)
        return 0;
    /* Where the model sees a shortage that the recorded run did not feel, the run is right. */
    double felt_byte_s = fmax(outcome->shortage_byte_s - model->baseline.shortage_byte_s, 0);
    return PAGING_COST * felt_byte_s * model->memory_scale / (double)machine->memory_bytes;
}

/* The same neighbours take less of more cores. */
static double neighbours_s(const Model *model, const Machine *machine, const Outcome *outcome)
{
    return model->crowding * fmin(model->recorded.cpus / machine->cpus, 1) * outcome->computing_s;
}

static double crowded_s(const Model *model, const Machine *machine, const Outcome *outcome)
{
    return machine->quiet ? 0 : neighbours_s(model, machine, outcome);
}

static double working_s(const Model *model, const Machine *machine, const Outcome *outcome)
{
    double wall_s = outcome->wall_s * model->calibration + crowded_s(model, machine, outcome);
    double flushed_bytes = (double)model->profile->stages->total.write_bytes -
                           DIRTY_SHARE * (double)machine->memory_bytes;
    return machine->disk.bytes_per_s > 0 ? fmax(wall_s, flushed_bytes / machine->disk.bytes_per_s)
                                         : wall_s;
}

static Prediction prediction_of(const Model *model, const Machine *machine, const Outcome *outcome)
{
    double paged_s = paging_s(model, machine, outcome);
    double wall_s = working_s(model, machine, outcome) + paged_s;
    return (Prediction){
        .machine = *machine,
        .wall_s = wall_s,
        .low_s = wall_s,
        .high_s = wall_s,
        .neighbours_s = neighbours_s(model, machine, outcome),
        .peak_memory_bytes =
            knows_memory(model) ? (int64_t)fmin(peak_bytes(model, outcome), 0x1p62) : UNKNOWN,
        .fits = paged_s == 0 && !(model_was_killed(model) && outcome->shortage_byte_s > 0),
    };
}

Prediction model_estimate(Model *model, Machine machine)
{
    machine = model_complete(model, machine);
    Outcome outcome = model_replay(model, &machine, ORDER_LIKELY);
    return prediction_of(model, &machine, &outcome);
}

static double doubt(const Model *model, const Machine *machine, const Outcome *outcome)
{
    const Profile *profile = model->profile;
    double busy = fmax(fmin(machine->cpus, outcome->peak_jobs), 1);
    double recorded_busy = fmax(fmin(model->recorded.cpus, model->baseline.peak_jobs), 1);
    double stalled =
        profile->verdicts->whole.shares[BOUND_DISK] + profile->verdicts->whole.shares[BOUND_MEMORY];
    /* The most of the wall time that reading from the new disk could take. */
    double reading_s = model_disk_s_per_byte(model, &machine->disk) *
                       (double)MAX(profile->stages->total.read_bytes, 0);
    double other_disk = reading_s < outcome->wall_s ? reading_s / outcome->wall_s : reading_s > 0;
    double computing = outcome->wall_s > 0 ? outcome->computing_s / outcome->wall_s : 0;
    return RERUN_DOUBT + DRIFT_DOUBT * computing +
           (machine->jobs != model->recorded.jobs ? SCHEDULE_DOUBT : 0) +
           CORES_DOUBT * fabs(log2(busy / recorded_busy)) +
           STALL_DOUBT * fmax(stalled, other_disk) + fabs(log(model->calibration)) +
           (strcmp(profile->recording->run.method, "sample") == 0 ? SAMPLING_DOUBT : 0);
}

Prediction model_predict(Model *model, Machine machine)
{
    machine = model_complete(model, machine);
    Outcome likely = model_replay(model, &machine, ORDER_LIKELY);
    Prediction prediction = prediction_of(model, &machine, &likely);
    double factor = 1 + doubt(model, &machine, &likely);
    for (Order order = 0; order < ORDER_COUNT; order++) {
        Outcome outcome = order == ORDER_LIKELY ? likely : model_replay(model, &machine, order);
        double work_s = working_s(model, &machine, &outcome);
        double paged_s = paging_s(model, &machine, &outcome);
        /* Neighbours come and go. */
        double low_s = work_s - crowded_s(model, &machine, &outcome) + paged_s / PAGING_DOUBT;
        double high_s = work_s + paged_s * (model->paging_s > 0 ? 2 : PAGING_DOUBT);
        prediction.low_s = fmin(prediction.low_s, low_s / factor);
        prediction.high_s = fmax(prediction.high_s, high_s * factor);
    }
    return prediction;
}

Curve model_curve(Model *model, Machine machine)
{
    Curve curve = {};
    Outcome outcome = {};
    bool levelled = false;
    for (size_t i = 0; i < CURVE_POINT_COUNT; i++) {
        Machine point = machine;
        point.cpus = CURVE_CPUS[i];
        point.memory_bytes = UNKNOWN;
        point.quiet = true;
        point = model_complete(model, point);
        if (model->profile->graph->main_pool != NONE && machine.jobs == 0)
            point.jobs = MAX(point.jobs, CURVE_CPUS[i]);
        if (!levelled) {
            double previous_s = outcome.wall_s;
            outcome = model_replay(model, &point, ORDER_LIKELY);
            levelled = !outcome.short_of_slots && outcome.wall_s == previous_s;
        }
        curve.points[i] = prediction_of(model, &point, &outcome);
    }
    double best_s = curve.points[CURVE_POINT_COUNT - 1].wall_s;
    while (curve.points[curve.knee].wall_s * (1 - KNEE_SHARE) > best_s)
        curve.knee++;
    return curve;
}

/* With every job at its own peak: too low a -j costs less than a kill. */
static bool jobs_fit(Model *model, Machine machine, int32_t jobs, Order order, Outcome *outcome)
{
    machine.jobs = jobs;
    *outcome = model_replay(model, &machine, order);
    double needed_bytes =
        model->shared_bytes + outcome->peak_memory_bytes * fmax(model->memory_scale, 1);
    return needed_bytes <= ((double)machine.memory_bytes - model->unavailable_bytes) * USABLE_SHARE;
}

SafeJobs model_safe_jobs(Model *model, Machine machine)
{
    machine = model_complete(model, machine);
    if (!knows_memory(model) || machine.memory_bytes <= 0)
        return (SafeJobs){UNKNOWN, false};
    Outcome outcome;
    if (jobs_fit(model, machine, MOST_SAFE_JOBS, ORDER_LOOSE, &outcome)) {
        double copies =
            ((double)machine.memory_bytes - model->shared_bytes) / fmax(model->largest_bytes, 1);
        double jobs = outcome.short_of_slots ? MOST_SAFE_JOBS : fmax(copies, outcome.peak_jobs);
        /* Never below the -j that was asked about, since that fits too. */
        return (SafeJobs){(int64_t)CLAMP(fmax(jobs, machine.jobs), 1, MOST_SAFE_JOBS), true};
    }
    int32_t fitting = 0, too_many = MIN(outcome.peak_jobs, MOST_SAFE_JOBS);
    while (too_many - fitting > 1) {
        int32_t jobs = (int32_t)CLAMP(sqrt((fitting + 1.0) * too_many), fitting + 1, too_many - 1);
        /* With few slots, either order may be the one in which the large jobs meet. */
        bool fits = jobs_fit(model, machine, jobs, ORDER_LOOSE, &outcome) &&
                    jobs_fit(model, machine, jobs, ORDER_LIKELY, &outcome);
        *(fits ? &fitting : &too_many) = jobs;
    }
    return (SafeJobs){fitting, false};
}
