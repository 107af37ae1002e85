#include "collectors/daemons/confines.h"

#include "collectors/timed/topology.h"

extern const CollectorOps CGROUP_COLLECTOR, CORE_COLLECTOR;

void confines_open(Confines *confines, const CollectorContext *of_build, pid_t pid)
{
    *confines = (Confines){.build.pid = pid, .context.host = of_build->host};
    Build *build = &confines->build;
    cgroups_find_of(process_directory(pid).path, build->cgroups);
    build->limits = limits_read(pid, build->cgroups);
    confines->context.build = build;
    Host *host = &confines->context.host;
    host->quota_millicpus = build->limits.quota_millicpus;
    host->memory_bytes = limits_tighter(host->total_memory_bytes, build->limits.memory_bytes);
    host->paging_scope = host->pressure_scope = nullptr;
    if (!CPU_EQUAL(&build->limits.affinity, &of_build->build->limits.affinity)) {
        host->allowed_cpus = CPU_COUNT(&build->limits.affinity);
        topology_read("/sys/devices", &build->limits.affinity, host);
        confines->cores = CORE_COLLECTOR.open(&confines->context, nullptr);
    }
    confines->counters = CGROUP_COLLECTOR.open(&confines->context, nullptr);
    confines->limit_watch = limit_watch_new(build, host);
}

void confines_describe(const Confines *confines, Daemon *daemon)
{
#define X(name) daemon->name = confines->context.host.name;
    DAEMON_LIMITS(X, X)
#undef X
}

void confines_read(const Confines *confines, DaemonSample *row)
{
    Sample sample;
    row_clear(TABLE_SAMPLE, &sample);
    sample.headroom_bytes = limit_watch_read(confines->limit_watch);
    CGROUP_COLLECTOR.collect(confines->counters, &sample);
    if (confines->cores != nullptr)
        CORE_COLLECTOR.collect(confines->cores, &sample);
#define X(name) row->name = sample.name;
    DAEMON_LIMIT_COUNTERS(X)
    DAEMON_CORE_COUNTERS(X)
    DAEMON_LIMIT_LEVELS(X)
#undef X
}

void confines_clear(Confines *confines)
{
    CGROUP_COLLECTOR.close(confines->counters);
    g_clear_pointer(&confines->cores, CORE_COLLECTOR.close);
    limit_watch_free(confines->limit_watch);
}
