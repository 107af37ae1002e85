#include "collectors/ptrace/load.h"

#include <glib.h>

#include "base/clock.h"

constexpr int64_t WINDOW_NS = 100 * NS_PER_MS;
/* A window that is much longer was idle, or held one slow read or a pause of the whole machine. */
constexpr int64_t MOST_COUNTED_NS = 250 * NS_PER_MS;

/* Below this there is hardly a queue. At this, a serial build takes twice as long. */
constexpr double SATURATED_SHARE = 0.5;
/* A wide build keeps the tracer that busy long before it is slowed. So its processes must also be
 * stopped for this share of the time that they run. */
constexpr double DISTORTING_SHARE = 0.25;
/* A tracer that often finds no core shares them with a build that fills them. So no core is idle
 * while processes wait for it. */
constexpr double CROWDED_QUEUED_SHARE = 0.25;

/* What is let go is never traced again, so a burst of short processes is endured. */
constexpr double TOLERATED_SHARE = 0.05;
constexpr int64_t TOLERATED_BURST_NS = NS_PER_S;
/* How long each kind of shedding is tried before the next. */
constexpr int64_t STEP_NS = 500 * NS_PER_MS;

bool load_note_stop(TracerLoad *load, int64_t served_from_ns, int64_t now_ns)
{
    load->serving_ns += now_ns - served_from_ns;
    load->stopped_ns += now_ns - served_from_ns;
    return now_ns - load->window_start_ns >= WINDOW_NS;
}

static bool is_saturated(int64_t length_ns, int64_t serving_ns, ThreadTimes used)
{
    /* On a slow file system, say. That holds processes up however full the cores are. */
    int64_t asleep_ns = MAX(serving_ns - used.cpu_ns - used.queued_ns, 0);
    bool is_crowded = (double)used.queued_ns > CROWDED_QUEUED_SHARE * (double)used.cpu_ns;
    return (double)(asleep_ns + (is_crowded ? 0 : used.cpu_ns)) >
           SATURATED_SHARE * (double)(length_ns - used.queued_ns);
}

Shedding load_end_window(TracerLoad *load, int64_t now_ns, ThreadTimes times, int waiting)
{
    int64_t length_ns = now_ns - load->window_start_ns;
    ThreadTimes used = {times.cpu_ns - load->at_window_start.cpu_ns,
                        times.queued_ns - load->at_window_start.queued_ns};
    load->stopped_ns += load->serving_ns * waiting;
    int64_t counted_ns = MIN(length_ns, MOST_COUNTED_NS);
    bool distorts =
        (double)(load->serving_ns * (1 + waiting)) > DISTORTING_SHARE * (double)load->ended_cpu_ns;
    int64_t change_ns = distorts && is_saturated(length_ns, load->serving_ns, used)
                            ? (int64_t)((1 - TOLERATED_SHARE) * (double)counted_ns)
                            : -(int64_t)(TOLERATED_SHARE * (double)length_ns);
    load->saturated_ns =
        CLAMP(load->saturated_ns + change_ns, 0, TOLERATED_BURST_NS + SHED_ALL * STEP_NS - 1);
    load->window_start_ns = now_ns;
    load->at_window_start = times;
    load->serving_ns = load->ended_cpu_ns = 0;
    Shedding shedding = load->saturated_ns < TOLERATED_BURST_NS
                            ? SHED_NOTHING
                            : SHED_DETAIL + (load->saturated_ns - TOLERATED_BURST_NS) / STEP_NS;
    load->most_shed = MAX(load->most_shed, shedding);
    return shedding;
}
