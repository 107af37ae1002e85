#include "collectors/sampler.h"

#include "base/worker.h"
#include "collectors/allowance.h"
#include "collectors/timed/limit_watch.h"

extern const CollectorOps MACHINE_COLLECTOR, OWN_COST_COLLECTOR, CGROUP_COLLECTOR,
    PROCESS_COLLECTOR, MOUNT_COLLECTOR, CANCELLED_WRITE_COLLECTOR, PAUSE_COLLECTOR, CORE_COLLECTOR,
    DISK_COLLECTOR, NEIGHBOUR_COLLECTOR, WAIT_COLLECTOR, SPEED_COLLECTOR, COUNTER_COLLECTOR;

/* In the order in which they run. */
static const CollectorOps *const COLLECTORS[] = {
    &MACHINE_COLLECTOR, &OWN_COST_COLLECTOR,        &CGROUP_COLLECTOR, &PROCESS_COLLECTOR,
    &MOUNT_COLLECTOR,   &CANCELLED_WRITE_COLLECTOR, &PAUSE_COLLECTOR,  &CORE_COLLECTOR,
    &DISK_COLLECTOR,    &NEIGHBOUR_COLLECTOR,       &WAIT_COLLECTOR,   &SPEED_COLLECTOR,
    &COUNTER_COLLECTOR};

/* The tick is an eighth of the build's age, so that even a sub-second build has a timeline, until
 * it reaches the steady tick. A long build is still looked at every second, for its memory peak. */
constexpr int64_t FIRST_TICK_NS = 15 * NS_PER_MS;
constexpr int64_t STEADY_TICK_NS = 250 * NS_PER_MS;
constexpr int64_t LONGEST_TICK_NS = NS_PER_S;
enum { EARLY_TICKS_PER_AGE = 8 };

/* Ticks stretch to keep within their allowance. But a verdict needs samples, so they stretch beyond
 * the longest tick only to stay under two percent of a core. */
enum { COSTLY_TICK_ONE_PART_IN = 50 };

/* A sample that is not due is still kept if it raises the memory peak by this factor. */
constexpr double NEW_PEAK_FACTOR = 1.02;

struct Sampler {
    Recorder *recorder;
    SampleListener *listener;
    const Host *host;
    void *states[G_N_ELEMENTS(COLLECTORS)];
    LimitWatch *limit_watch;
    Allowance allowance;
    int64_t due_ns; /* of the tick that is awaited, or UNKNOWN */
    int64_t kept_ns;
    int64_t peak_memory_bytes;
    Worker worker;
};

Sampler *sampler_open(CollectorContext *context, SampleListener *listener)
{
    static Sampler only;
    Sampler *sampler = &only;
    *sampler = (Sampler){.recorder = context->recorder,
                         .listener = listener,
                         .host = &context->host,
                         .due_ns = UNKNOWN};
    row_clear(TABLE_HOST, &context->host);
    for (size_t i = 0; i < G_N_ELEMENTS(COLLECTORS); i++)
        sampler->states[i] = COLLECTORS[i]->open(context, nullptr);
    sampler->limit_watch = limit_watch_new(context->build, sampler->host);
    sampler->allowance = allowance_for_ticks(host_cpus(sampler->host));
    recorder_add(sampler->recorder, TABLE_HOST, sampler->host);
    return sampler;
}

static Sample collect(Sampler *sampler)
{
    Sample sample;
    row_clear(TABLE_SAMPLE, &sample);
    sample.time_ns = recorder_now_ns(sampler->recorder);
    if (sampler->due_ns != UNKNOWN)
        sample.late_ns = MAX(sample.time_ns - sampler->due_ns, 0);
    sample.headroom_bytes = limit_watch_read(sampler->limit_watch);
    for (size_t i = 0; i < G_N_ELEMENTS(COLLECTORS); i++) {
        if (sampler->states[i] != nullptr && COLLECTORS[i]->collect != nullptr)
            COLLECTORS[i]->collect(sampler->states[i], &sample);
    }
    return sample;
}

static void keep(Sampler *sampler, const Sample *sample, bool last)
{
    sampler->kept_ns = sample->time_ns;
    sampler->peak_memory_bytes = MAX(sampler->peak_memory_bytes, sample->memory_bytes);
    recorder_add(sampler->recorder, TABLE_SAMPLE, sample);
    for (size_t i = 0; i < G_N_ELEMENTS(COLLECTORS); i++) {
        if (sampler->states[i] != nullptr && COLLECTORS[i]->record != nullptr)
            COLLECTORS[i]->record(sampler->states[i], sample, last);
    }
    if (limit_watch_is_urgent(sampler->limit_watch, sample))
        recorder_flush(sampler->recorder);
    limit_watch_note_kept(sampler->limit_watch, sample);
}

/* Returns the time until the next tick. */
static int64_t tick(Sampler *sampler)
{
    int64_t before_ns = allowance_clock_ns();
    Sample sample = collect(sampler);
    int64_t age_ns = sample.time_ns, cost_ns = allowance_clock_ns() - before_ns;
    int64_t *ready_ns = &sampler->allowance.ready_ns;
    allowance_spend(&sampler->allowance, age_ns, cost_ns);
    *ready_ns = MIN(*ready_ns, age_ns + MAX(LONGEST_TICK_NS, cost_ns * COSTLY_TICK_ONE_PART_IN));

    if (age_ns - sampler->kept_ns >= age_ns / SAMPLES_PER_AGE ||
        sample.memory_bytes > sampler->peak_memory_bytes * NEW_PEAK_FACTOR ||
        limit_watch_is_urgent(sampler->limit_watch, &sample))
        keep(sampler, &sample, false);
    sampler->listener(sampler->host, &sample);

    int64_t steady_ns = CLAMP(age_ns / SAMPLES_PER_AGE, STEADY_TICK_NS, LONGEST_TICK_NS);
    int64_t tick_ns = CLAMP(age_ns / EARLY_TICKS_PER_AGE, FIRST_TICK_NS, steady_ns);
    return MAX(tick_ns, *ready_ns - age_ns);
}

/* Sleeps, but less if memory nears its limit. False if it is time to close, and no tick is due. */
static bool await_tick(Sampler *sampler, int64_t duration_ns)
{
    int64_t now_ns = recorder_now_ns(sampler->recorder), due_ns = now_ns + duration_ns;
    for (;;) {
        int64_t wake_ns = MIN(limit_watch_next_ns(sampler->limit_watch, now_ns), due_ns);
        bool open = worker_sleep(&sampler->worker, wake_ns - now_ns);
        now_ns = recorder_now_ns(sampler->recorder);
        sampler->due_ns = open || now_ns >= due_ns ? wake_ns : UNKNOWN;
        /* An overdue tick is still made: it may be the one to tell that everything was frozen. */
        if (!open)
            return now_ns >= due_ns;
        if (wake_ns == due_ns || now_ns >= due_ns || limit_watch_poll(sampler->limit_watch, now_ns))
            return true;
    }
}

static void *run(void *sampler)
{
    int64_t tick_ns = FIRST_TICK_NS;
    while (await_tick(sampler, tick_ns))
        tick_ns = tick(sampler);
    return nullptr;
}

void sampler_start(Sampler *sampler)
{
    /* Without a thread, as under a tight limit on processes, the last sample still has totals. */
    sampler->worker.thread = g_thread_try_new("sampler", run, sampler, nullptr);
}

void sampler_stop(Sampler *sampler)
{
    worker_stop(&sampler->worker);
    Sample sample = collect(sampler);
    keep(sampler, &sample, true);
}
