/* Turns CPU time into work. A second beside a busy twin, or on a small core, did less of it. */
#include "report/analysis/predict/demand.h"

#include "report/analysis/verdict/capacity.h"

/* The recording does not say which CPU a job had, so all that ran together get the same speed. */
void demands_discount_slow_cpus(Demand *demands, const Profile *profile)
{
    Capacity capacity = capacity_of_host(&profile->recording->host);
    if (capacity_is_uniform(&capacity))
        return;
    const Timeline *timeline = &profile->verdicts->timeline;
    /* Over all the slices before each. */
    g_autofree double *cpu_ns = g_new0(double, timeline->count + 1);
    g_autofree double *work_ns = g_new0(double, timeline->count + 1);
    for (size_t i = 0; i < timeline->count; i++) {
        const Slice *slice = &timeline->slices[i];
        double busy =
            MIN((double)slice->cpu_ns / MAX(slice_ns(slice), 1), capacity_cpus(&capacity));
        double speed = busy > 0 ? capacity_work(&capacity, busy) / busy : 1;
        cpu_ns[i + 1] = cpu_ns[i] + (double)slice->cpu_ns;
        work_ns[i + 1] = work_ns[i] + (double)slice->cpu_ns * speed;
    }
    for (size_t i = 0; i < profile->graph->job_count; i++) {
        const Job *job = &profile->graph->jobs[i];
        size_t first = slice_at(timeline, job_release_ns(job));
        size_t after = slice_at(timeline, MAX(job->end_ns - 1, job_release_ns(job))) + 1;
        if (cpu_ns[after] <= cpu_ns[first])
            continue;
        float speed = (float)((work_ns[after] - work_ns[first]) / (cpu_ns[after] - cpu_ns[first]));
        demands[i].cpu_s *= speed;
        demands[i].dispatch_cpu_s *= speed;
    }
}
