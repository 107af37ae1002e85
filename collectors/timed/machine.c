/* What kind of machine this is, how much of its memory is to spare, and what buildstat costs it. */
#include <fcntl.h>
#include <libproc2/meminfo.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "collectors/collector.h"
#include "collectors/kernel_text.h"
#include "recording/clock.h"

enum { TOTAL, AVAILABLE, SWAP, ITEM_COUNT };
static enum meminfo_item items[ITEM_COUNT] = {MEMINFO_MEM_TOTAL, MEMINFO_MEM_AVAILABLE,
                                              MEMINFO_SWAP_TOTAL};

/* Enough for the first core's entry. Reading on would make the kernel query every core. */
enum { CPUINFO_BYTES = 2048 };
enum { MOST_OWN_THREADS = 8 };

typedef struct {
    struct meminfo_info *memory;
    struct utsname system;
    char *cpu_model;
    char hypervisor[64];
    int64_t recorder_start_ns;
    int schedstats[MOST_OWN_THREADS]; /* descriptors for the other threads of buildstat */
    int schedstat_count;
    int64_t recorder_waited_ns;
    int64_t recorder_wait_start_ns; /* UNKNOWN until the first tick, when those threads exist */
} Machine;

static int64_t bytes_of(const struct meminfo_stack *stack, int item)
{
    return stack != NULL ? (int64_t)stack->head[item].result.ul_int * 1024 : UNKNOWN;
}

static char *cpuinfo_value(const char *cpuinfo, const char *key)
{
    const char *line = strstr(cpuinfo, key);
    const char *colon = line != NULL ? strchr(line, ':') : NULL;
    return colon != NULL ? g_strstrip(g_strndup(colon + 1, strcspn(colon + 1, "\n"))) : NULL;
}

static void describe_processor(Machine *machine, Host *host)
{
    char cpuinfo[CPUINFO_BYTES];
    kernel_read("/proc", "cpuinfo", cpuinfo, sizeof cpuinfo);
    machine->cpu_model = cpuinfo_value(cpuinfo, "model name");
    /* An Arm core has only a part number. */
    g_autofree char *part = cpuinfo_value(cpuinfo, "CPU part");
    if (machine->cpu_model == NULL && part != NULL)
        machine->cpu_model = g_strdup_printf("%s part %s", machine->system.machine, part);
    host->cpu_model = machine->cpu_model;

    char *name = machine->hypervisor;
    if (kernel_read("/sys/hypervisor", "type", name, sizeof machine->hypervisor) ||
        strstr(cpuinfo, " hypervisor") != NULL) {
        if (*name == '\0')
            kernel_read("/sys/class/dmi/id", "sys_vendor", name, sizeof machine->hypervisor);
        host->virtualisation = *g_strstrip(name) ? name : "virtual machine";
    }
}

static void *open_machine(const Build *build, G_GNUC_UNUSED Recorder *recorder, Host *host)
{
    Machine *machine = g_new0(Machine, 1);
    uname(&machine->system);
    host->name = machine->system.nodename;
    host->kernel = machine->system.release;
    describe_processor(machine, host);
    host->online_cpus = sysconf(_SC_NPROCESSORS_ONLN);
    host->allowed_cpus = CPU_COUNT(&build->limits.affinity) ?: host->online_cpus;
    host->quota_millicpus = build->limits.quota_millicpus;
    host->page_bytes = sysconf(_SC_PAGESIZE);

    procps_meminfo_new(&machine->memory);
    const struct meminfo_stack *stack = procps_meminfo_select(machine->memory, items, ITEM_COUNT);
    int64_t total = bytes_of(stack, TOTAL), limit = build->limits.memory_bytes;
    host->total_memory_bytes = total;
    host->memory_bytes = limit != UNKNOWN && (limit < total || total == UNKNOWN) ? limit : total;
    host->swap_bytes = bytes_of(stack, SWAP);
    machine->recorder_start_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    machine->recorder_wait_start_ns = UNKNOWN;
    return machine;
}

static void open_schedstats(Machine *machine)
{
    g_autoptr(GDir) threads = g_dir_open("/proc/self/task", 0, NULL);
    const char *name;
    while (threads && machine->schedstat_count < MOST_OWN_THREADS &&
           (name = g_dir_read_name(threads))) {
        g_autofree char *path = g_build_filename("/proc/self/task", name, "schedstat", NULL);
        int fd = kernel_number(name) != gettid() ? open(path, O_RDONLY | O_CLOEXEC) : -1;
        if (fd >= 0)
            machine->schedstats[machine->schedstat_count++] = fd;
    }
}

static int64_t recorder_wait_ns(Machine *machine)
{
    if (machine->recorder_wait_start_ns == UNKNOWN)
        open_schedstats(machine);
    int64_t wait_ns = 0;
    for (int i = 0; i < machine->schedstat_count; i++) {
        char text[64];
        kernel_reread(machine->schedstats[i], text, sizeof text);
        wait_ns += MAX(kernel_column(text, 1), 0);
    }
    if (machine->recorder_wait_start_ns == UNKNOWN)
        machine->recorder_wait_start_ns = wait_ns;
    /* A thread that has ended reads as nothing. */
    return machine->recorder_waited_ns =
               MAX(machine->recorder_waited_ns, wait_ns - machine->recorder_wait_start_ns);
}

static void collect_machine(void *state, Sample *sample)
{
    Machine *machine = state;
    sample->available_memory_bytes =
        bytes_of(procps_meminfo_select(machine->memory, items, ITEM_COUNT), AVAILABLE);
    sample->recorder_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) - machine->recorder_start_ns;
    sample->recorder_wait_ns = recorder_wait_ns(machine);
}

static void close_machine(void *state)
{
    Machine *machine = state;
    for (int i = 0; i < machine->schedstat_count; i++)
        close(machine->schedstats[i]);
    procps_meminfo_unref(&machine->memory);
    g_free(machine->cpu_model);
    g_free(machine);
}

const CollectorOps MACHINE_COLLECTOR = {open_machine, collect_machine, NULL, close_machine};
