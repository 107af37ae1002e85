/* The instructions and cycles of each thread of the build, and of all of it. */
#include <linux/perf_event.h>

#include "collectors/collector.h"
#include "collectors/counters/counter.h"

typedef struct {
    Recorder *recorder;
    Counter *instructions;
    Counter *cycles; /* or null */
} Counters;

static void *open_counters(CollectorContext *context, GError **)
{
    Counters counters = {context->recorder, .instructions = counter_open(
                                                context->build->pid, PERF_COUNT_HW_INSTRUCTIONS)};
    if (counters.instructions == nullptr)
        return nullptr;
    counters.cycles = counter_open(context->build->pid, PERF_COUNT_HW_CPU_CYCLES);
    return g_memdup2(&counters, sizeof counters);
}

static void record_ended(const Counters *counters, Counter *counter)
{
    for (ThreadCount thread; counter != nullptr && counter_take_ended(counter, &thread);) {
        HardwareCount row = {recorder_time_ns(counters->recorder, thread.monotonic_ns), thread.pid,
                             UNKNOWN, UNKNOWN};
        *(counter == counters->cycles ? &row.cycles : &row.instructions) = thread.count;
        recorder_add(counters->recorder, TABLE_HARDWARE_COUNT, &row);
    }
}

static void collect_counts(void *state, Sample *)
{
    Counters *counters = state;
    record_ended(counters, counters->instructions);
    record_ended(counters, counters->cycles);
}

/* Reading a total interrupts every core that the build is on, so it waits for the end. */
static void record_totals(void *state, const Sample *sample, bool last)
{
    Counters *counters = state;
    if (!last)
        return;
    HardwareCount row = {sample->time_ns, UNKNOWN, counter_total(counters->instructions),
                         counters->cycles != nullptr ? counter_total(counters->cycles) : UNKNOWN};
    recorder_add(counters->recorder, TABLE_HARDWARE_COUNT, &row);
}

const CollectorOps COUNTER_COLLECTOR = {
    .open = open_counters, .collect = collect_counts, .record = record_totals};
