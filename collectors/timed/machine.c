/* What kind of machine this is, and how much of its memory is to spare. */
#include <libproc2/meminfo.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "collectors/collector.h"
#include "collectors/kernel_text.h"
#include "collectors/limits.h"

enum { TOTAL, AVAILABLE, SWAP, SHMEM, ITEM_COUNT };
static enum meminfo_item items[ITEM_COUNT] = {MEMINFO_MEM_TOTAL, MEMINFO_MEM_AVAILABLE,
                                              MEMINFO_SWAP_TOTAL, MEMINFO_MEM_SHARED};

/* Enough for the first core's entry. Reading on would make the kernel query every core. */
enum { CPUINFO_BYTES = 2048 };

typedef struct {
    struct meminfo_info *memory;
    struct utsname system;
    char *cpu_model;
    char hypervisor[64];
} Machine;

static int64_t bytes_of(const struct meminfo_stack *stack, int item)
{
    return stack != nullptr ? (int64_t)stack->head[item].result.ul_int * 1024 : UNKNOWN;
}

static char *cpuinfo_value(const char *cpuinfo, const char *key)
{
    const char *line = strstr(cpuinfo, key);
    const char *colon = line != nullptr ? strchr(line, ':') : nullptr;
    return colon != nullptr ? g_strstrip(g_strndup(colon + 1, strcspn(colon + 1, "\n"))) : nullptr;
}

static void describe_processor(Machine *machine, Host *host)
{
    char cpuinfo[CPUINFO_BYTES];
    kernel_read("/proc", "cpuinfo", cpuinfo, sizeof cpuinfo);
    machine->cpu_model = cpuinfo_value(cpuinfo, "model name");
    /* An Arm core has only a part number, which means something else for each maker. */
    g_autofree char *maker = cpuinfo_value(cpuinfo, "CPU implementer");
    g_autofree char *part = cpuinfo_value(cpuinfo, "CPU part");
    if (machine->cpu_model == nullptr && maker != nullptr && part != nullptr)
        machine->cpu_model = g_strdup_printf("Arm implementer %s part %s", maker, part);
    host->cpu_model = machine->cpu_model;

    char *name = machine->hypervisor;
    if (kernel_read("/sys/hypervisor", "type", name, sizeof machine->hypervisor) ||
        strstr(cpuinfo, " hypervisor") != nullptr) {
        if (*name == '\0')
            kernel_read("/sys/class/dmi/id", "sys_vendor", name, sizeof machine->hypervisor);
        host->virtualisation = *g_strstrip(name) ? name : "virtual machine";
    }
}

static void *open_machine(CollectorContext *context, GError **)
{
    Host *host = &context->host;
    Machine *machine = g_new0(Machine, 1);
    uname(&machine->system);
    host->name = machine->system.nodename;
    host->kernel = machine->system.release;
    describe_processor(machine, host);
    host->online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
    host->allowed_cpus = CPU_COUNT(&context->build->limits.affinity) ?: host->online_cpus;
    host->quota_millicpus = context->build->limits.quota_millicpus;
    host->page_bytes = sysconf(_SC_PAGESIZE);

    procps_meminfo_new(&machine->memory);
    const struct meminfo_stack *stack = procps_meminfo_select(machine->memory, items, ITEM_COUNT);
    host->total_memory_bytes = bytes_of(stack, TOTAL);
    host->memory_bytes =
        limits_tighter(host->total_memory_bytes, context->build->limits.memory_bytes);
    host->swap_bytes = bytes_of(stack, SWAP);
    host->shmem_bytes = bytes_of(stack, SHMEM);
    return machine;
}

static void collect_machine(void *state, Sample *sample)
{
    Machine *machine = state;
    const struct meminfo_stack *stack = procps_meminfo_select(machine->memory, items, ITEM_COUNT);
    sample->available_memory_bytes = bytes_of(stack, AVAILABLE);
    sample->shmem_bytes = bytes_of(stack, SHMEM);
}

static void close_machine(void *state)
{
    Machine *machine = state;
    procps_meminfo_unref(&machine->memory);
    g_free(machine->cpu_model);
    g_free(machine);
}

const CollectorOps MACHINE_COLLECTOR = {
    .open = open_machine, .collect = collect_machine, .close = close_machine};
