#include "collectors/daemons/limits.h"

#include "collectors/timed/topology.h"

extern const CollectorOps CGROUP_COLLECTOR, CORE_COLLECTOR;

void daemon_limits_open(DaemonLimits *limits, const CollectorContext *of_build, pid_t pid)
{
    *limits = (DaemonLimits){.build.pid = pid, .context.host = of_build->host};
    Build *build = &limits->build;
    cgroups_find_of(process_directory(pid).path, build->cgroups);
    build->limits = limits_read(pid, build->cgroups);
    limits->context.build = build;
    Host *host = &limits->context.host;
    host->quota_millicpus = build->limits.quota_millicpus;
    host->memory_bytes = limits_tighter(host->total_memory_bytes, build->limits.memory_bytes);
    host->paging_scope = host->pressure_scope = nullptr;
    if (!CPU_EQUAL(&build->limits.affinity, &of_build->build->limits.affinity)) {
        host->allowed_cpus = CPU_COUNT(&build->limits.affinity);
        topology_read("/sys/devices", &build->limits.affinity, host);
        limits->cores = CORE_COLLECTOR.open(&limits->context, nullptr);
    }
    limits->counters = CGROUP_COLLECTOR.open(&limits->context, nullptr);
    limits->limit_watch = limit_watch_new(build, host);
}

void daemon_limits_describe(const DaemonLimits *limits, Daemon *daemon)
{
#define X(name) daemon->name = limits->context.host.name;
    DAEMON_LIMITS(X, X)
#undef X
}

void daemon_limits_read(const DaemonLimits *limits, DaemonSample *row)
{
    Sample sample;
    row_clear(TABLE_SAMPLE, &sample);
    sample.headroom_bytes = limit_watch_read(limits->limit_watch);
    CGROUP_COLLECTOR.collect(limits->counters, &sample);
    if (limits->cores != nullptr)
        CORE_COLLECTOR.collect(limits->cores, &sample);
#define X(name) row->name = sample.name;
    DAEMON_LIMIT_COUNTERS(X)
    DAEMON_CORE_COUNTERS(X)
    DAEMON_LIMIT_LEVELS(X)
#undef X
}

void daemon_limits_clear(DaemonLimits *limits)
{
    CGROUP_COLLECTOR.close(limits->counters);
    g_clear_pointer(&limits->cores, CORE_COLLECTOR.close);
    limit_watch_free(limits->limit_watch);
}
