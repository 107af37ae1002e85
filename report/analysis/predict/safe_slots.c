#include "report/analysis/predict/safe_slots.h"

#include <math.h>

/* Page tables, the kernel's objects and the headers being read need room too. */
constexpr double USABLE_SHARE = 0.95;
/* More than any machine has cores. */
constexpr int MOST_SAFE_SLOTS = 4096;
/* Room above the peak, for the cache. */
constexpr double MEMORY_MARGIN = 1.25;

/* With every job at its own peak: too low a -j costs less than a kill. */
static bool slots_fit(const Model *model, Machine machine, int32_t slots, Order order,
                      ReplayResult *result)
{
    machine.slots = slots;
    *result = model_replay(model, &machine, order);
    double needed_bytes =
        model->memory.shared_bytes + result->peak_memory_bytes * fmax(model->memory.scale, 1);
    return needed_bytes <=
           ((double)machine.memory_bytes - model->memory.unavailable_bytes) * USABLE_SHARE;
}

SafeSlots model_safe_slots(const Model *model, Machine machine)
{
    machine = model_complete(model, machine);
    if (model->memory.shared_bytes + model->memory.largest_bytes <= 0 || machine.memory_bytes <= 0)
        return (SafeSlots){UNKNOWN, false};
    ReplayResult result;
    if (slots_fit(model, machine, MOST_SAFE_SLOTS, ORDER_LOOSE, &result)) {
        double copies = ((double)machine.memory_bytes - model->memory.shared_bytes) /
                        fmax(model->memory.largest_bytes, 1);
        double slots = result.short_of_slots ? MOST_SAFE_SLOTS : fmax(copies, result.peak_jobs);
        /* Never below the -j that was asked about, since that fits too. */
        return (SafeSlots){(int64_t)CLAMP(fmax(slots, machine.slots), 1, MOST_SAFE_SLOTS), true};
    }
    int32_t fitting = 0, too_many = MIN(result.peak_jobs, MOST_SAFE_SLOTS);
    while (too_many - fitting > 1) {
        int32_t slots = (int32_t)CLAMP(sqrt((fitting + 1.0) * too_many), fitting + 1, too_many - 1);
        /* With few slots, either order may be the one in which the large jobs meet. */
        bool fits = slots_fit(model, machine, slots, ORDER_LOOSE, &result) &&
                    slots_fit(model, machine, slots, ORDER_LIKELY, &result);
        *(fits ? &fitting : &too_many) = slots;
    }
    return (SafeSlots){fitting, false};
}

int64_t model_ample_memory_bytes(const Model *model)
{
    double needed_bytes = model->memory.shared_bytes + model->memory.unavailable_bytes +
                          model->baseline.peak_memory_bytes * model->memory.scale;
    /* Memory comes in powers of two. */
    return (int64_t)exp2(fmin(ceil(log2(fmax(needed_bytes * MEMORY_MARGIN, 1))), 62));
}
