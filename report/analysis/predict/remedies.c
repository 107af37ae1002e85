#include "report/analysis/predict/remedies.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/order.h"
#include "report/analysis/predict/safe_slots.h"

/* Two runs of one build differ by about this much. */
constexpr double LEAST_REMEDY_GAIN = 0.04;
/* Cores this busy leave nothing for another job. */
constexpr double FULL_CORES_SHARE = 0.95;
/* A shorter build is mostly start-up. */
constexpr int64_t LEAST_REMEDIED_WALL_NS = 100 * NS_PER_MS;
/* About a generation or two of processors. */
constexpr double FASTER_CORES = 1.25;

static Remedy try_change(const Model *model, RemedyKind kind, Machine machine)
{
    int32_t wanted_slots = model_complete(model, machine).slots;
    machine.slots = model_fitting_slots(model, machine);
    Prediction prediction = model_estimate(model, machine);
    double recorded_s = seconds_from_ns(model->profile->recording->run.wall_ns);
    return (Remedy){kind, prediction, prediction.wall_s < recorded_s * (1 - LEAST_REMEDY_GAIN),
                    .is_capped = machine.slots < wanted_slots};
}

static void offer(Remedies *remedies, Remedy remedy)
{
    if (remedy.gains)
        remedies->items[remedies->count++] = remedy;
}

static void offer_memory(Remedies *remedies, const Model *model)
{
    Machine larger = {.memory_bytes = model_ample_memory_bytes(model)};
    offer(remedies, try_change(model, REMEDY_MEMORY, larger));
    int64_t slots = MAX(model_safe_slots(model, (Machine){}).slots, 1);
    if (slots < model->recorded.slots)
        offer(remedies, try_change(model, REMEDY_SLOTS, (Machine){.slots = (int32_t)slots}));
}

/* As many as the cores, or where the jobs mostly sleep, twice as many as now. */
static void offer_more_slots(Remedies *remedies, const Model *model)
{
    const Profile *profile = model->profile;
    const Machine *recorded = &model->recorded;
    double capacity_ns = recorded->cpus * (double)profile->recording->run.wall_ns;
    if (!model->baseline.short_of_slots || recorded->slots >= SLOTS_UNLIMITED / 2 ||
        (double)profile->stages->total.cpu_ns > FULL_CORES_SHARE * capacity_ns)
        return;
    int32_t cores = (int32_t)ceil(recorded->cpus);
    Machine machine = {.slots = recorded->slots < cores ? cores : 2 * recorded->slots};
    offer(remedies, try_change(model, REMEDY_SLOTS, machine));
}

static int compare_remedies(const void *a, const void *b)
{
    const Remedy *x = a, *y = b;
    return COMPARE(x->prediction.wall_s, y->prediction.wall_s) ?: COMPARE(x->kind, y->kind);
}

static Remedy untimed_change(const Model *model, RemedyKind kind, Machine machine)
{
    return (Remedy){kind, {model_complete(model, machine), NAN, NAN, .high_s = NAN}, .gains = true};
}

static Remedies ways_to_fit(const Profile *profile)
{
    g_autoptr(Model) model = model_new(profile);
    Remedies remedies = {};
    SafeSlots safe = model_safe_slots(model, (Machine){});
    offer(&remedies, untimed_change(model, REMEDY_MEMORY, (Machine){.memory_bytes = UNKNOWN}));
    Remedy fewer = untimed_change(model, REMEDY_SLOTS, (Machine){.slots = (int32_t)safe.slots});
    fewer.may_not_fit = safe.is_unbounded;
    if (safe.slots > 0 && safe.slots < model->recorded.slots)
        offer(&remedies, fewer);
    return remedies;
}

Remedies remedies_find(const Profile *profile, bool with_ranges)
{
    const Run *run = &profile->recording->run;
    Remedies remedies = {};
    if (died_of_oom(profile->verdicts) ||
        (ran_out_of_memory(profile->verdicts) && profile->verdicts->whole.bound == BOUND_MEMORY))
        return ways_to_fit(profile);
    if (run->wait_status != 0 || run->wall_ns < LEAST_REMEDIED_WALL_NS ||
        has_unseen_work(profile->verdicts))
        return remedies;
    g_autoptr(Model) model = model_new(profile);
    if (model->paging_s > 0)
        offer_memory(&remedies, model);
    else if (!ran_out_of_memory(profile->verdicts))
        offer_more_slots(&remedies, model);
    if (model->paging_s > 0 || was_held_back_by_disk(profile))
        offer(&remedies, try_change(model, REMEDY_DISK, (Machine){.disk.speedup = 2}));
    if (model->crowding > 0)
        offer(&remedies, try_change(model, REMEDY_QUIET, (Machine){.quiet = true}));

    /* It is what people buy first, so it is shown even where it gains nothing. */
    Remedy cores = try_change(model, REMEDY_CORES, (Machine){.cpus = 2 * model->recorded.cpus});
    if (remedies.count == 0 && cores.prediction.wall_s * FASTER_CORES > model->baseline.wall_s)
        offer(&remedies, try_change(model, REMEDY_CPU_SPEED, (Machine){.cpu_speed = FASTER_CORES}));
    remedies.items[remedies.count++] = cores;
    qsort(remedies.items, remedies.count, sizeof(Remedy), compare_remedies);
    for (size_t i = 0; with_ranges && i < remedies.count; i++)
        remedies.items[i].prediction = model_predict(model, remedies.items[i].prediction.machine);
    return remedies;
}
