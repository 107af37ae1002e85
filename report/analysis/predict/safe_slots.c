#include "report/analysis/predict/safe_slots.h"

#include <math.h>

/* More than any machine has cores. */
constexpr int MOST_SAFE_SLOTS = 4096;
/* Room above the peak, for the cache. */
constexpr double MEMORY_MARGIN = 1.25;
/* So many reruns are imagined, or fewer where they would replay more jobs than this in all. */
constexpr size_t MOST_RERUNS = 9;
constexpr size_t MOST_RERUN_JOBS = 100'000;

static bool slots_fit(const Model *model, Machine machine, int32_t slots, Order order,
                      ReplayResult *result)
{
    machine.slots = slots;
    *result = model_replay(model, &machine, order);
    return memory_is_safe(&model->memory, &machine, result);
}

static bool knows_memory(const Model *model, const Machine *machine)
{
    return model->memory.shared_bytes + model->memory.largest_bytes > 0 &&
           machine->memory_bytes > 0;
}

/* Which large jobs meet turns on small differences in how long each of the others takes. */
static bool fits_in_reruns(const Model *model, Machine machine, int32_t slots)
{
    size_t count = model->profile->graph->job_count;
    size_t reruns = MIN(MOST_RERUNS, MOST_RERUN_JOBS / count);
    if (reruns == 0)
        return true;
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    g_autofree Demand *demands = g_new(Demand, count);
    Model rerun = *model;
    rerun.demands = demands;
    for (size_t n = 0; n < reruns; n++) {
        memcpy(demands, model->demands, count * sizeof(Demand));
        if (n == 0)
            demands_even_out(demands, count);
        else
            demands_scatter(demands, count, chance);
        ReplayResult result;
        if (!slots_fit(&rerun, machine, slots, ORDER_LIKELY, &result))
            return false;
    }
    return true;
}

/* With few slots, either order may be the one in which the large jobs meet. */
static bool fits_in_any_order(const Model *model, Machine machine, int32_t slots)
{
    ReplayResult result;
    return slots_fit(model, machine, slots, ORDER_LOOSE, &result) &&
           slots_fit(model, machine, slots, ORDER_LIKELY, &result) &&
           fits_in_reruns(model, machine, slots);
}

static int32_t highest_fitting(const Model *model, Machine machine, int32_t fitting,
                               int32_t too_many)
{
    while (too_many - fitting > 1) {
        int32_t slots = (int32_t)CLAMP(sqrt((fitting + 1.0) * too_many), fitting + 1, too_many - 1);
        *(fits_in_any_order(model, machine, slots) ? &fitting : &too_many) = slots;
    }
    return fitting;
}

SafeSlots model_safe_slots(const Model *model, Machine machine)
{
    const MemoryModel *memory = &model->memory;
    machine.governor = GOVERNOR_OFF;
    machine = model_complete(model, machine);
    if (!knows_memory(model, &machine))
        return (SafeSlots){.slots = UNKNOWN};
    /* Such a build has more jobs than the recording shows. */
    if (memory->is_partial) {
        int32_t slots = highest_fitting(model, machine, 0, MOST_SAFE_SLOTS + 1);
        return (SafeSlots){slots, .is_unbounded = memory->victim_bytes > 0 && slots <= 1,
                           .is_partial = true};
    }
    ReplayResult result;
    if (!slots_fit(model, machine, MOST_SAFE_SLOTS, ORDER_LOOSE, &result) ||
        !fits_in_reruns(model, machine, MOST_SAFE_SLOTS))
        return (SafeSlots){
            .slots = highest_fitting(model, machine, 0, MIN(result.peak_jobs, MOST_SAFE_SLOTS))};
    double copies = ((double)machine.memory_bytes - memory->shared_bytes) /
                    fmax(memory_largest_bytes(memory, &machine), 1);
    double slots = result.short_of_slots ? MOST_SAFE_SLOTS : fmax(copies, result.peak_jobs);
    /* Never below the -j that was asked about, since that fits too. */
    return (SafeSlots){(int64_t)CLAMP(fmax(slots, machine.slots), 1, MOST_SAFE_SLOTS), .any = true};
}

bool model_is_safe(const Model *model, Machine machine)
{
    machine = model_complete(model, machine);
    if (machine.governor == GOVERNOR_ON)
        return true;
    /* Most builds are spared the replays: all would fit even if each slot ran a driver with as
     * many. */
    double jobs = pow(MAX(machine.slots, machine.raised_slots), 2);
    ReplayResult worst = {.peak_memory_bytes =
                              model->baseline.peak_memory_bytes +
                              jobs * memory_largest_bytes(&model->memory, &machine)};
    return !knows_memory(model, &machine) || memory_is_safe(&model->memory, &machine, &worst) ||
           fits_in_any_order(model, machine, machine.slots);
}

int32_t model_fitting_slots(const Model *model, Machine machine)
{
    machine = model_complete(model, machine);
    int32_t proven = model->memory.was_killed ? 1 : model->recorded.slots;
    if (machine.slots <= proven || model_is_safe(model, machine))
        return machine.slots;
    return highest_fitting(model, machine, proven,
                           MIN(machine.slots, MAX(MOST_SAFE_SLOTS, proven)));
}

bool has_memory_for_another_job(const Profile *profile, Limiter limit)
{
    if (ran_out_of_memory(profile->verdicts))
        return false;
    /* One more job at most doubles the peak, and that needs no model. */
    if (profile->stages->peak_memory_bytes < profile->recording->host.memory_bytes / 2)
        return true;
    g_autoptr(Model) model = model_new(profile);
    int32_t slots =
        MIN(limit.pool != nullptr ? limit.pool->slots : limit.cap->slots, MOST_SAFE_SLOTS) + 1;
    return model_is_safe(model, (Machine){.raised = limit, .raised_slots = slots});
}

int64_t model_ample_memory_bytes(const Model *model)
{
    double needed_bytes = model->memory.shared_bytes + model->memory.unavailable_bytes +
                          model->baseline.peak_memory_bytes * model->memory.scale;
    /* Memory comes in powers of two. */
    return (int64_t)exp2(fmin(ceil(log2(fmax(needed_bytes * MEMORY_MARGIN, 1))), 62));
}
