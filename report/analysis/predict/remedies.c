#include "report/analysis/predict/remedies.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/order.h"
#include "base/share.h"
#include "report/analysis/predict/governing.h"
#include "report/analysis/predict/safe_slots.h"

/* Two runs of one build differ by about this much. */
constexpr double LEAST_REMEDY_GAIN = 0.04;
/* Nobody is told that there is no gain where there may be this much. */
constexpr double WORTHWHILE_GAIN = 0.2;
/* Cores this busy leave nothing for another job. */
constexpr double FULL_CORES_SHARE = 0.95;
/* Where the build wanted every core for this much of its time, more jobs than cores only crowd. */
constexpr double WANTED_CORES_SHARE = 0.8;
/* With more jobs than this, the replays for every range would hold up the summary. */
constexpr size_t MOST_RANGED_JOBS = 200'000;
/* So many slots to a core leave some free, which shows what the jobs wait for. */
constexpr int REVEALING_SLOTS_PER_CORE = 4;
/* A shorter build is mostly start-up. */
constexpr int64_t LEAST_REMEDIED_WALL_NS = 100 * NS_PER_MS;
/* About a generation or two of processors. */
constexpr double FASTER_CORES = 1.25;

static Remedy try_change(const Model *model, RemedyKind kind, Machine machine)
{
    int32_t wanted_slots = model_complete(model, machine).slots;
    if (kind == REMEDY_CORES || wanted_slots > model->recorded.slots)
        machine.slots = model_fitting_slots(model, machine);
    Prediction prediction = model_estimate(model, machine);
    double recorded_s = seconds_from_ns(model->profile->recording->run.wall_ns);
    return (Remedy){kind, prediction, prediction.wall_s < recorded_s * (1 - LEAST_REMEDY_GAIN),
                    .is_capped = prediction.machine.slots < wanted_slots};
}

/* For a change that lets more jobs run at once. */
static Remedy try_more_at_once(const Model *model, RemedyKind kind, Machine machine)
{
    Remedy remedy = try_change(model, kind, machine);
    if (!remedy.gains || !model->profile->graph->hides_order)
        return remedy;
    const Machine *changed = &remedy.prediction.machine;
    double likely_s = model->baseline.wall_s - remedy.prediction.replay.wall_s;
    double tight_s = model->baseline.wall_s - model_replay(model, changed, ORDER_TIGHT).wall_s;
    remedy.may_gain = tight_s < SURE_GAIN_SHARE * likely_s;
    remedy.gains = !remedy.may_gain;
    return remedy;
}

static void offer(Remedies *remedies, Remedy remedy)
{
    if (remedy.gains || remedy.may_gain)
        remedies->items[remedies->count++] = remedy;
}

static void offer_more_memory(Remedies *remedies, const Model *model)
{
    Machine larger = {.memory_bytes = model_ample_memory_bytes(model)};
    /* A governed build's peak shows only what it had. */
    if (has_held_jobs(model->profile) && model->recorded.memory_bytes > 0)
        larger.memory_bytes = MAX(larger.memory_bytes, 2 * model->recorded.memory_bytes);
    offer(remedies, try_change(model, REMEDY_MEMORY, larger));
}

static void offer_fewer_slots(Remedies *remedies, const Model *model)
{
    int64_t slots = MAX(model_safe_slots(model, (Machine){}).slots, 1);
    if (slots < model->recorded.slots)
        offer(remedies, try_change(model, REMEDY_SLOTS, (Machine){.slots = (int32_t)slots}));
}

/* As many as the cores, or where the jobs mostly sleep, twice as many as now. 0 where the cores
 * have no room for more. */
static int32_t more_slots(const Model *model, int32_t slots)
{
    const Profile *profile = model->profile;
    const double *shares = profile->verdicts->whole.shares;
    double capacity_ns = model->recorded.cpus * (double)profile->recording->run.wall_ns;
    int32_t cores = (int32_t)ceil(model->recorded.cpus);
    if (slots >= SLOTS_UNLIMITED / 2 ||
        (double)profile->stages->total.cpu_ns > FULL_CORES_SHARE * capacity_ns)
        return 0;
    if (slots < cores)
        return cores;
    return shares[BOUND_CPU] + shares[BOUND_CONTENTION] < WANTED_CORES_SHARE ? 2 * slots : 0;
}

/* For a change that gains nothing in the likely order. */
static bool gains_in_loose_order(const Model *model, const Remedy *remedy)
{
    return remedy->prediction.fits &&
           model_replay(model, &remedy->prediction.machine, ORDER_LOOSE).wall_s <
               model->baseline.wall_s * (1 - WORTHWHILE_GAIN);
}

/* A -j up to the cores does no harm, so it is also offered where it only may gain. */
static void offer_more_slots(Remedies *remedies, const Model *model)
{
    Machine machine = {.slots = more_slots(model, model->recorded.slots)};
    if (model->profile->graph->main_pool == NONE || machine.slots == 0)
        return;
    Remedy remedy = try_more_at_once(model, REMEDY_SLOTS, machine);
    if (remedy.prediction.machine.slots <= model->recorded.slots)
        return;
    remedy.may_gain |= !remedy.gains && machine.slots <= ceil(model->recorded.cpus) &&
                       gains_in_loose_order(model, &remedy);
    offer(remedies, remedy);
}

/* Its raised_slots are 0 where nothing can be done about the limit. */
static Machine without_limit(const Model *model, Limiter limit)
{
    Machine machine = {.raised = limit};
    if (limit.pool != nullptr) {
        machine.raised_slots = limit.pool->lost_jobserver
                                   ? model->profile->graph->pools[limit.pool->outer].slots
                                   : more_slots(model, limit.pool->slots);
    } else if (limit.cap != nullptr && limit.cap->kind == CAP_SCRIPT) {
        const Graph *graph = model->profile->graph;
        machine.raised_slots = MAX(model->recorded.slots, (int32_t)ceil(model->recorded.cpus));
        if (graph->jobs[graph->job_of_invocation[limit.cap->invocation]].inner_pool != NONE)
            machine.slots = machine.raised_slots;
    } else if (limit.cap != nullptr && limit.cap->kind != CAP_SERVER) {
        machine.raised_slots =
            limit.cap->kind == CAP_POOL ? more_slots(model, limit.cap->slots) : SLOTS_UNLIMITED;
        /* A low -j would be the next limit. */
        machine.slots = MAX(model->recorded.slots, (int32_t)ceil(model->recorded.cpus));
    }
    return machine;
}

static bool is_cured(const Remedies *remedies, Limiter limit)
{
    for (size_t i = 0; limit.pool != nullptr && i < remedies->count; i++) {
        if (remedies->items[i].cure != nullptr &&
            remedies->items[i].cure->machine.raised.pool == limit.pool)
            return true;
    }
    return false;
}

/* A cap is often there to keep large jobs apart, so it stays unless they safely fit without it. */
static void offer_higher_limits(Remedies *remedies, const Model *model)
{
    for (SerialCause cause = 0; cause < SERIAL_CAUSE_COUNT; cause++) {
        Machine machine = without_limit(model, model->profile->verdicts->serial.worst[cause]);
        if (machine.raised_slots == 0 || is_cured(remedies, machine.raised))
            continue;
        /* A number, unlike the removal of a limit, can be halved until it fits. */
        bool is_number = machine.raised_slots < SLOTS_UNLIMITED &&
                         (machine.raised.pool == nullptr || !machine.raised.pool->lost_jobserver);
        while (is_number && machine.raised_slots > 2 && !model_is_safe(model, machine))
            machine.raised_slots = (machine.raised_slots + 1) / 2;
        Remedy remedy = try_more_at_once(model, REMEDY_LIMIT, machine);
        if ((remedy.gains || remedy.may_gain) && model_is_safe(model, remedy.prediction.machine))
            offer(remedies, remedy);
    }
}

/* A serial make on one core had no use for a -j until now. */
static Machine twice_the_cores(const Model *model)
{
    Machine machine = {.cpus = 2 * model->recorded.cpus};
    if (model->recorded.cpus == 1 && model->recorded.slots == 1 && model->baseline.short_of_slots)
        machine.slots = 2;
    return machine;
}

/* More cores bring a higher -j, but get no credit for what that gains without them. */
static Remedy try_more_cores(const Model *model, const Remedies *offered)
{
    Machine machine = twice_the_cores(model);
    Remedy cores = try_more_at_once(model, REMEDY_CORES, machine);
    double noise_s = LEAST_REMEDY_GAIN * seconds_from_ns(model->profile->recording->run.wall_ns);
    for (size_t i = 0; i < offered->count; i++) {
        const Prediction *other = &offered->items[i].prediction;
        if (offered->items[i].kind == REMEDY_SLOTS &&
            other->machine.slots > model->recorded.slots &&
            other->machine.slots == cores.prediction.machine.slots &&
            other->wall_s < cores.prediction.wall_s + noise_s) {
            machine.slots = model->recorded.slots;
            return try_more_at_once(model, REMEDY_CORES, machine);
        }
    }
    return cores;
}

/* 0 where the new -j is no higher, or does not fit on the recorded machine. */
static int32_t revealing_slots(const Model *model, int32_t new_slots)
{
    if (new_slots <= model->recorded.slots)
        return 0;
    int32_t wanted =
        MAX(new_slots, (int32_t)lround(REVEALING_SLOTS_PER_CORE * model->recorded.cpus));
    int32_t slots = model_fitting_slots(model, (Machine){.slots = wanted});
    return slots >= new_slots ? slots : 0;
}

/* The governor lets a far higher -j run in the same memory. */
static void choose_revealing_run(const Model *model, Remedy *remedy)
{
    remedy->reveals_governed = could_be_governed(model->profile);
    remedy->revealing_slots = revealing_slots(model, remedy->prediction.machine.slots);
    if (remedy->reveals_governed && remedy->prediction.machine.slots > model->recorded.slots)
        remedy->revealing_slots =
            MAX(governed_machine(model).slots, remedy->prediction.machine.slots);
}

/* A job that waited for a held one would be shorter at a fixed -j, by an amount that does not show.
 * So after long stalls, only a gain that stands without them is given. */
static void compare_with_fixed(Remedies *remedies, const Model *model)
{
    const Profile *profile = model->profile;
    int64_t wall_ns = profile->recording->run.wall_ns, stall_ns = governed_stall_ns(profile);
    Prediction fixed = best_fixed_slots(model);
    if (is_notable(profile, stall_ns) &&
        fixed.wall_s * (1 - share_of(stall_ns, wall_ns)) < seconds_from_ns(wall_ns)) {
        remedies->stall_ns = stall_ns;
        return;
    }
    double gain_s = fixed.wall_s - seconds_from_ns(wall_ns);
    bool gains = has_held_jobs(profile) && gain_s > LEAST_REMEDY_GAIN * fixed.wall_s;
    remedies->best_fixed = fixed;
    remedies->governing_gain_s = gains ? gain_s : 0;
}

/* Offers the governor, or works out what it gained. */
static void weigh_governing(Remedies *remedies, const Model *model)
{
    const Profile *profile = model->profile;
    if (could_be_governed(profile)) {
        Prediction governed = gainful_governing(model);
        offer(remedies, (Remedy){REMEDY_GOVERN, governed, .gains = governed.machine.slots > 0});
    } else if (recording_is_governed(profile->recording)) {
        compare_with_fixed(remedies, model);
    }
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

static Remedies ways_to_fit(const Model *model)
{
    const Profile *profile = model->profile;
    Remedies remedies = {};
    SafeSlots safe = model_safe_slots(model, (Machine){});
    offer(&remedies, untimed_change(model, REMEDY_MEMORY, (Machine){.memory_bytes = UNKNOWN}));
    Remedy fewer = untimed_change(model, REMEDY_SLOTS, (Machine){.slots = (int32_t)safe.slots});
    fewer.may_not_fit = safe.is_unbounded;
    if (safe.slots > 0 && safe.slots < model->recorded.slots)
        offer(&remedies, fewer);
    /* It learns from this recording, and does no worse than one job at a time. */
    Remedy governed = untimed_change(model, REMEDY_GOVERN, (Machine){.governor = GOVERNOR_ON});
    governed.may_not_fit = safe.is_unbounded;
    if (safe.slots > 0 && safe.slots < model->recorded.slots && could_be_governed(profile) &&
        !profile->verdicts->memory.mostly_tmpfs)
        offer(&remedies, governed);
    return remedies;
}

static void offer_cures(Remedies *remedies, const Model *model)
{
    const Profile *profile = model->profile;
    for (size_t i = 0; profile->cures != nullptr && i < MIN(profile->cures->len, MOST_CURES); i++) {
        const Cure *cure = cure_at(profile, i);
        offer(remedies, (Remedy){REMEDY_CURE, model_estimate(model, cure->machine), .gains = true,
                                 .cure = cure});
    }
}

bool has_time_to_gain(const Profile *profile)
{
    const Run *run = &profile->recording->run;
    return run->wait_status == 0 && run->wall_ns >= LEAST_REMEDIED_WALL_NS &&
           is_predictable(profile);
}

static bool needs_to_fit(const Verdicts *verdicts)
{
    return died_of_oom(verdicts) ||
           (ran_out_of_memory(verdicts) && verdicts->whole.bound == BOUND_MEMORY);
}

bool may_have_remedies(const Profile *profile)
{
    return needs_to_fit(profile->verdicts) || has_time_to_gain(profile);
}

Remedies remedies_of_model(const Model *model, bool with_ranges)
{
    const Profile *profile = model->profile;
    Remedies remedies = {};
    if (needs_to_fit(profile->verdicts))
        return ways_to_fit(model);
    if (!has_time_to_gain(profile))
        return remedies;
    offer_cures(&remedies, model);
    if (model->paging_s > 0 || whole_held_share(profile->verdicts) >= LEAST_MODELLED_SHARE)
        offer_more_memory(&remedies, model);
    if (model->paging_s > 0) {
        offer_fewer_slots(&remedies, model);
    } else if (!ran_out_of_memory(profile->verdicts)) {
        offer_more_slots(&remedies, model);
        offer_higher_limits(&remedies, model);
    }
    if (model->paging_s > 0 || was_held_back_by_disk(profile))
        offer(&remedies, try_change(model, REMEDY_DISK, (Machine){.disk.speedup = 2}));
    if (model->crowding > 0)
        offer(&remedies, try_change(model, REMEDY_QUIET, (Machine){.quiet = true}));

    /* It is what people buy first, so it is shown even where it gains nothing. */
    Remedy cores = try_more_cores(model, &remedies);
    choose_revealing_run(model, &cores);
    cores.may_gain |= !cores.gains && gains_in_loose_order(model, &cores);
    if (remedies.count == 0 && cores.prediction.wall_s * FASTER_CORES > model->baseline.wall_s)
        offer(&remedies, try_change(model, REMEDY_CPU_SPEED, (Machine){.cpu_speed = FASTER_CORES}));
    remedies.items[remedies.count++] = cores;
    weigh_governing(&remedies, model);
    qsort(remedies.items, remedies.count, sizeof(Remedy), compare_remedies);
    size_t ranged =
        with_ranges || profile->graph->job_count <= MOST_RANGED_JOBS ? remedies.count : 1;
    for (size_t i = 0; i < ranged; i++)
        remedies.items[i].prediction = model_add_range(model, &remedies.items[i].prediction);
    return remedies;
}

Remedies remedies_find(const Profile *profile, bool with_ranges)
{
    g_autoptr(Model) model = may_have_remedies(profile) ? model_new(profile) : nullptr;
    return model != nullptr ? remedies_of_model(model, with_ranges) : (Remedies){};
}
