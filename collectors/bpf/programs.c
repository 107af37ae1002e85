#include "collectors/bpf/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include "collectors/bpf/clock_offset.h"
#include "collectors/bpf/events.h"

/* Some tens of milliseconds of the busiest build that so many cores can run. */
enum { SMALL_RING_BYTES = 4 << 20, LARGE_RING_BYTES = 8 << 20, SMALL_HOST_CPUS = 16 };

/* Embedded directly: a generated skeleton would need bpftool, which Ubuntu ties to its kernel. */
__asm__(".pushsection .rodata\n.balign 8\n"
        "bpf_object_start: .incbin \"" BPF_OBJECT_PATH "\"\n"
        "bpf_object_end:\n.popsection");
extern const char bpf_object_start[] __attribute__((visibility("hidden")));
extern const char bpf_object_end[] __attribute__((visibility("hidden")));

static bool exit_still_has_memory(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "6.16") >= 0;
}

static int configure(struct bpf_object *object, Target target)
{
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) != 0)
        return -errno;
    unsigned ring_bytes =
        sysconf(_SC_NPROCESSORS_ONLN) > SMALL_HOST_CPUS ? LARGE_RING_BYTES : SMALL_RING_BYTES;
    struct settings settings = {.pid_namespace = namespace.st_ino,
                                .started_before_ns =
                                    target.started_before_ns - monotonic_offset_ns(),
                                .wake_bytes = ring_bytes / 8,
                                .pid = target.pid,
                                .uid = getuid()};
    const char *unneeded = exit_still_has_memory() ? "on_memory_change" : "on_exit_begun";
    return bpf_program__set_autoload(bpf_object__find_program_by_name(object, unneeded), false)
               ?: bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "events"), ring_bytes)
               ?: bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata"),
                                             &settings, sizeof settings);
}

/* Each program's descriptor gives way to that of its link. */
static int attach(int *fds)
{
    for (int i = 1; i < PROGRAM_FD_COUNT; i++) {
        int link = bpf_raw_tracepoint_open(NULL, fds[i]);
        if (link < 0)
            return -errno;
        close(fds[i]);
        fds[i] = link;
    }
    return 0;
}

uint32_t programs_checksum(void)
{
    return crc32_z(0, (const Bytef *)bpf_object_start, bpf_object_end - bpf_object_start);
}

Programs programs_failed(int error_number, const char *step)
{
    Programs programs = {.checksum = programs_checksum(), .error_number = error_number};
    memset(programs.fds, -1, sizeof programs.fds);
    snprintf(programs.failed_step, sizeof programs.failed_step, "%s", step);
    return programs;
}

Programs programs_attach_with(Loader *load, Target target)
{
    Programs programs = programs_failed(0, "");
    struct bpf_object *object =
        bpf_object__open_mem(bpf_object_start, bpf_object_end - bpf_object_start, NULL);
    const char *step = "prepare the programs";
    int result = object != NULL ? configure(object, target) : -errno;
    if (result == 0) {
        step = "load the programs";
        result = load(object, programs.fds);
    }
    if (result == 0) {
        step = "attach the programs";
        result = attach(programs.fds);
    }
    bpf_object__close(object);
    if (result == 0)
        return programs;
    programs_detach(&programs);
    return programs_failed(-result, step);
}

Programs programs_attach(Target target)
{
    libbpf_set_print(NULL);
    Programs programs = programs_attach_with(load_in_kernel, target);
    return programs.error_number == 0 ? programs : programs_attach_with(load_with_libbpf, target);
}

void programs_detach(const Programs *programs)
{
    for (int i = 0; i < PROGRAM_FD_COUNT; i++) {
        if (programs->fds[i] >= 0)
            close(programs->fds[i]);
    }
}
