/* What kind of machine this is, and how much of its memory is to spare. */
#include "collectors/timed/machine.h"

#include <libproc2/meminfo.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/interned.h"
#include "collectors/collector.h"
#include "collectors/kernel_text.h"
#include "collectors/timed/topology.h"

enum { TOTAL, AVAILABLE, SWAP, SHMEM, ITEM_COUNT };
static enum meminfo_item items[ITEM_COUNT] = {MEMINFO_MEM_TOTAL, MEMINFO_MEM_AVAILABLE,
                                              MEMINFO_SWAP_TOTAL, MEMINFO_MEM_SHARED};

/* Enough for the first core's entry. Reading on would make the kernel query every core. */
constexpr size_t CPUINFO_BYTES = 2048;

static int64_t bytes_of(const struct meminfo_stack *stack, int item)
{
    return stack != nullptr ? (int64_t)stack->head[item].result.ul_int * 1024 : UNKNOWN;
}

static const char *cpuinfo_value(const char *cpuinfo, const char *key)
{
    const char *line = strstr(cpuinfo, key);
    const char *colon = line != nullptr ? strchr(line, ':') : nullptr;
    if (colon == nullptr)
        return nullptr;
    g_autofree char *value = g_strndup(colon + 1, strcspn(colon + 1, "\n"));
    return g_intern_string(g_strstrip(value));
}

static void describe_processor(Host *host)
{
    char cpuinfo[CPUINFO_BYTES];
    kernel_read("/proc", "cpuinfo", cpuinfo, sizeof cpuinfo);
    host->cpu_model = cpuinfo_value(cpuinfo, "model name");
    /* An Arm core has only a part number, which means something else for each maker. */
    const char *maker = cpuinfo_value(cpuinfo, "CPU implementer");
    const char *part = cpuinfo_value(cpuinfo, "CPU part");
    if (host->cpu_model == nullptr && maker != nullptr && part != nullptr)
        host->cpu_model = intern_printf("Arm implementer %s part %s", maker, part);

    char name[64];
    if (kernel_read("/sys/hypervisor", "type", name, sizeof name) ||
        strstr(cpuinfo, " hypervisor") != nullptr) {
        if (*name == '\0')
            kernel_read("/sys/class/dmi/id", "sys_vendor", name, sizeof name);
        host->virtualisation = *g_strstrip(name) ? g_intern_string(name) : "virtual machine";
    }
}

HostMemory *host_read_capacity(Host *host, const Limits *limits)
{
    host->online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
    host->allowed_cpus = CPU_COUNT(&limits->affinity) ?: host->online_cpus;
    host->quota_millicpus = limits->quota_millicpus;
    host->page_bytes = sysconf(_SC_PAGESIZE);

    HostMemory *memory = nullptr;
    procps_meminfo_new(&memory);
    const struct meminfo_stack *stack = procps_meminfo_select(memory, items, ITEM_COUNT);
    host->total_memory_bytes = bytes_of(stack, TOTAL);
    host->memory_bytes = limits_tighter(host->total_memory_bytes, limits->memory_bytes);
    host->swap_bytes = bytes_of(stack, SWAP);
    host->shmem_bytes = bytes_of(stack, SHMEM);
    return memory;
}

void host_memory_free(HostMemory *memory)
{
    procps_meminfo_unref(&memory);
}

int64_t host_memory_available_bytes(HostMemory *memory)
{
    return bytes_of(procps_meminfo_select(memory, items, ITEM_COUNT), AVAILABLE);
}

static void *open_machine(CollectorContext *context, GError **)
{
    Host *host = &context->host;
    const Limits *limits = &context->build->limits;
    struct utsname system;
    uname(&system);
    host->name = g_intern_string(system.nodename);
    host->kernel = g_intern_string(system.release);
    host->architecture = g_intern_string(system.machine);
    describe_processor(host);
    HostMemory *memory = host_read_capacity(host, limits);
    topology_read("/sys/devices", &limits->affinity, host);
    return memory;
}

static void collect_machine(void *info, Sample *sample)
{
    const struct meminfo_stack *stack = procps_meminfo_select(info, items, ITEM_COUNT);
    sample->available_memory_bytes = bytes_of(stack, AVAILABLE);
    sample->shmem_bytes = bytes_of(stack, SHMEM);
}

const CollectorOps MACHINE_COLLECTOR = {.open = open_machine, .collect = collect_machine};
