/* How many requests to the disk a job's bytes took. Only the host counts requests, so a job is
 * given the size that they had while it ran: a compiler's binary comes in large ones, and its
 * headers in small. */
#include "report/analysis/predict/demand.h"

#include "base/order.h"

/* Where the host did not count requests: between a header and a read-ahead window. */
constexpr double DEFAULT_REQUEST_BYTES = 32.0 * 1024;

/* The first sample at or after a moment, or else the last. */
static const Sample *sample_from(const Recording *recording, int64_t time_ns)
{
    return &recording->samples[COUNT_BELOW(recording->samples, recording->sample_count - 1, time_ns,
                                           time_ns)];
}

/* 0 where the host counted none between the samples, or most of them were not the build's. */
static double request_bytes_between(const Sample *before, const Sample *after, bool writes)
{
#define GAIN(field) (double)(MAX(after->field, 0) - MAX(before->field, 0))
    double own = writes ? GAIN(write_bytes) : GAIN(read_bytes);
    double all = writes ? GAIN(disk_write_bytes) : GAIN(disk_read_bytes);
    double requests = writes ? GAIN(disk_writes) : GAIN(disk_reads);
#undef GAIN
    return all > 0 && requests > 0 && 2 * own >= all ? all / requests : 0;
}

static double request_bytes_during(const Recording *recording, const Job *job, bool writes)
{
    if (recording->sample_count == 0)
        return 0;
    const Sample *first = sample_from(recording, job_release_ns(job) - job->dispatch_ns + 1);
    return request_bytes_between(first - (first > recording->samples),
                                 sample_from(recording, job->end_ns), writes);
}

double demands_measure_requests(Demand *demands, const Profile *profile)
{
    /* Writes go to the cache, and count only where they held the build up. */
    bool writes = was_held_back_by_disk(profile) &&
                  profile->stages->total.write_bytes > profile->stages->total.read_bytes;
    const Graph *graph = profile->graph;
    double mean_bytes =
        request_bytes_during(profile->recording, &graph->jobs[0], writes) ?: DEFAULT_REQUEST_BYTES;
    for (size_t i = 0; i < graph->job_count; i++) {
        if (demands[i].disk_bytes > 0)
            demands[i].disk_requests =
                demands[i].disk_bytes /
                (request_bytes_during(profile->recording, &graph->jobs[i], writes) ?: mean_bytes);
    }
    return mean_bytes;
}
