#include "report/analysis/verdict/thrashing.h"

/* A healthy process has hundreds of minor faults to each major one, and a compiler spends up to a
 * fifth of its time in the kernel. */
enum { MINOR_FAULTS_PER_MAJOR = 10, FEWEST_MAJOR_FAULTS = 100 };
constexpr double USUAL_SYSTEM_SHARE = 0.2;

static double excess_system_ns(const Usage *usage)
{
    if (usage->major_faults < FEWEST_MAJOR_FAULTS || usage->system_ns == UNKNOWN ||
        usage->major_faults < usage->minor_faults / MINOR_FAULTS_PER_MAJOR)
        return 0;
    double usual_ns = (double)usage->cpu_ns * USUAL_SYSTEM_SHARE;
    return ((double)usage->system_ns - usual_ns) / (1 - USUAL_SYSTEM_SHARE);
}

double *thrashing_cores(const Recording *recording, const Timeline *timeline)
{
    /* First the changes from one slice to the next, then their running sum. */
    double *cores = g_new0(double, timeline->count + 1);
    for (size_t i = 0; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        double excess_ns = excess_system_ns(&process->usage);
        if (excess_ns <= 0)
            continue;
        const Slice *first = timeline_at(timeline, process->start_ns);
        const Slice *last = timeline_at(timeline, process->end_ns);
        double rate = excess_ns / (double)MAX(last->end_ns - first->start_ns, 1);
        cores[first - timeline->slices] += rate;
        cores[last - timeline->slices + 1] -= rate;
    }
    for (size_t i = 1; i < timeline->count; i++)
        cores[i] += cores[i - 1];
    return cores;
}
