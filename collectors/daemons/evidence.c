#include "collectors/daemons/evidence.h"

#include "base/clock.h"

/* A name service or a logger uses less for a whole build. */
constexpr int64_t LEAST_WORK_NS = 50 * NS_PER_MS;
/* A worker runs nearly all the time that it is waited for. A peer that has work of its own does so
 * as much at other times, unless it pauses for longer than the quiet stretch. */
constexpr double LEAST_ASKED_BUSY_SHARE = 0.7;
constexpr double MOST_UNASKED_BUSY_SHARE = 0.3;
constexpr int64_t LEAST_QUIET_NS = 100 * NS_PER_MS;
/* Timers and housekeeping take less of a core than this. */
constexpr double BUSY_CORES = 0.1;

void evidence_add(Evidence *evidence, Reading reading)
{
    int64_t duration_ns = reading.duration_ns;
    bool is_busy = reading.is_running || (double)reading.cpu_ns > BUSY_CORES * (double)duration_ns;
    bool had_request = evidence->had_request;
    evidence->had_request = reading.has_request;
    bool is_unasked = !reading.is_shared && !reading.has_request && !had_request;
    evidence->quiet_ns = is_unasked && !is_busy ? evidence->quiet_ns + duration_ns : 0;
    if (is_unasked) {
        evidence->unasked_ns += duration_ns;
        evidence->unasked_busy_ns += reading.is_running ? duration_ns : 0;
    } else if (!reading.is_shared && (is_busy || (had_request && reading.has_request))) {
        evidence->asked_ns += duration_ns;
        evidence->asked_busy_ns += is_busy ? duration_ns : 0;
        evidence->asked_cpu_ns += reading.cpu_ns;
    }
}

bool evidence_is_promising(const Evidence *evidence)
{
    return evidence->asked_cpu_ns >= LEAST_WORK_NS &&
           (double)evidence->asked_busy_ns >= LEAST_ASKED_BUSY_SHARE * (double)evidence->asked_ns;
}

bool evidence_is_enough(const Evidence *evidence)
{
    return evidence_is_promising(evidence) && evidence->quiet_ns >= LEAST_QUIET_NS &&
           (double)evidence->unasked_busy_ns <=
               MOST_UNASKED_BUSY_SHARE * (double)evidence->unasked_ns;
}
