#include "collectors/bpf/programs.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

/* After the C library's headers, which the second uses and does not include. */
#include <bpf/libbpf.h>
#include <bpf/skel_internal.h>

#include "base/clock.h"
#include "collectors/bpf/events.h"
#include "collectors/bpf/file_calls.h"
#include "collectors/kernel_text.h"

/* Some tens of milliseconds of the busiest build that so many cores can run. */
enum { SMALL_RING_BYTES = 4 << 20, LARGE_RING_BYTES = 8 << 20, SMALL_HOST_CPUS = 16 };

/* Embedded directly: a generated skeleton would need bpftool, which Ubuntu ties to its kernel. */
static const unsigned char BPF_OBJECT[] = {
#embed "events.bpf.o"
};
static const unsigned char DIRECT_READS_OBJECT[] = {
#embed "direct_reads.bpf.o"
};

/* After the descriptors that are kept comes that of list_maps, if it is wanted. */
enum { LOADED_FD_COUNT = MAX_PROGRAM_FDS + 1 };
/* Ours, and any that the compiler adds for constants. */
enum { MAX_MAPS = 16 };
enum { KERNEL_MINOR_BITS = 20 };

static struct bpf_map *ring_of(const struct bpf_object *object)
{
    struct bpf_map *map = bpf_object__next_map(object, nullptr);
    while (bpf_map__type(map) != BPF_MAP_TYPE_RINGBUF)
        map = bpf_object__next_map(object, map);
    return map;
}

int load_in_kernel(struct bpf_object *object, int *fds)
{
    /* The loader program answers with the maps, and straight after them the programs. The kernel
     * refuses to run it if this has too little room. */
    struct {
        struct bpf_loader_ctx header;
        struct bpf_map_desc maps[MAX_MAPS];
        struct bpf_prog_desc room_for_programs[LOADED_FD_COUNT];
    } loaded = {.header.sz = sizeof loaded};
    struct gen_loader_opts loader = {.sz = sizeof loader};
    int result = bpf_object__gen_loader(object, &loader) ?: bpf_object__load(object);
    struct bpf_load_and_run_opts run = {.ctx = &loaded.header,
                                        .data = loader.data,
                                        .data_sz = loader.data_sz,
                                        .insns = loader.insns,
                                        .insns_sz = loader.insns_sz};
    if (result != 0 || bpf_load_and_run(&run) != 0)
        return result ?: -errno;

    const struct bpf_map_desc *map = loaded.maps;
    for (struct bpf_map *each = nullptr; (each = bpf_object__next_map(object, each)); map++) {
        if (each == ring_of(object))
            fds[0] = map->map_fd;
        else
            close(map->map_fd);
    }
    const struct bpf_prog_desc *program = (const void *)map;
    for (struct bpf_program *each = nullptr; (each = bpf_object__next_program(object, each));) {
        if (bpf_program__autoload(each))
            *++fds = program++->prog_fd;
    }
    return 0;
}

int load_with_libbpf(struct bpf_object *object, int *fds)
{
    int result = bpf_object__load(object);
    if (result != 0)
        return result;
    *fds++ = fcntl(bpf_map__fd(ring_of(object)), F_DUPFD_CLOEXEC, 0);
    for (struct bpf_program *each = nullptr; (each = bpf_object__next_program(object, each));) {
        if (bpf_program__autoload(each))
            *fds++ = fcntl(bpf_program__fd(each), F_DUPFD_CLOEXEC, 0);
    }
    return 0;
}

static bool kernel_is_at_least(const char *version)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, version) >= 0;
}

bool kernel_has_direct_reads(void)
{
    return kernel_is_at_least("6.17");
}

/* In a time namespace, the monotonic clock differs from the kernel's. */
static int64_t clock_offset_ns(void)
{
    static const char CLOCK[] = "monotonic";
    char text[128], *nanoseconds;
    kernel_read("/proc/self", "timens_offsets", text, sizeof text);
    if (strncmp(text, CLOCK, strlen(CLOCK)) != 0)
        return 0;
    int64_t seconds = strtoll(text + strlen(CLOCK), &nanoseconds, 10);
    return seconds * NS_PER_S + strtoll(nanoseconds, nullptr, 10);
}

/* libbpf has no call that renames a map. The copy lasts until the next call. */
static struct bpf_object *open_with_ring_named(uid_t uid, bool reads_directly)
{
    static char copy[MAX(sizeof BPF_OBJECT, sizeof DIRECT_READS_OBJECT)];
    char *end = reads_directly ? mempcpy(copy, DIRECT_READS_OBJECT, sizeof DIRECT_READS_OBJECT)
                               : mempcpy(copy, BPF_OBJECT, sizeof BPF_OBJECT);
    char name[] = G_STRINGIFY(RING);
    snprintf(name, sizeof name, RING_PREFIX "%08x", uid);
    for (char *at = copy; (at = memmem(at, end - at, G_STRINGIFY(RING), sizeof name));)
        memcpy(at, name, sizeof name);
    return bpf_object__open_mem(copy, (size_t)(end - copy), nullptr);
}

static int skip(struct bpf_object *object, const char *program)
{
    return bpf_program__set_autoload(bpf_object__find_program_by_name(object, program), false);
}

static int configure(struct bpf_object *object, Target target, bool bounded, uint32_t ring_bytes)
{
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) != 0)
        return -errno;
    struct settings settings = {.pid_namespace = namespace.st_ino,
                                .pid_namespace_device = major(namespace.st_dev)
                                                            << KERNEL_MINOR_BITS |
                                                        minor(namespace.st_dev),
                                .started_before_ns = target.started_before_ns - clock_offset_ns(),
                                .clock_offset_ns = clock_offset_ns(),
                                .wake_bytes = ring_bytes / 8,
                                .file_bytes = ring_bytes / 2,
                                .pid = target.pid,
                                .uid = getuid(),
                                .gid = getgid(),
                                .is_running = target.is_running,
                                .is_restricted = bounded && getuid() != 0};
    if (target.wants_files && !file_calls_describe(&settings))
        return -ENOSYS;
    const char *unneeded = kernel_is_at_least("6.16") ? "on_memory_change" : "on_exit_begun";
    return skip(object, unneeded) ?: (bounded ? 0 : skip(object, "list_maps"))
?: (target.wants_files ? 0 : skip(object, "on_call_return"))
               ?: bpf_map__set_max_entries(ring_of(object), ring_bytes)
               ?: bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata"),
                                             &settings, sizeof settings);
}

static int count_named(const struct map_entry *rings, int ring_count, const char *name)
{
    int count = 0;
    for (int i = 0; i < ring_count; i++)
        count += strncmp(rings[i].name, name, sizeof rings[i].name) == 0;
    return count;
}

/* Only older rings count, so that of many that start together the first ones succeed. One user's
 * count no further than that user's bound: the rest are about to be refused. */
static int check_maps(FILE *maps, const struct bpf_map_info *ours)
{
    struct map_entry rings[MAX_RINGS];
    int count = 0;
    for (struct map_entry map; count < MAX_RINGS && fread(&map, sizeof map, 1, maps);) {
        if (map.id < ours->id && strncmp(map.name, RING_PREFIX, strlen(RING_PREFIX)) == 0 &&
            count_named(rings, count, map.name) < MAX_RINGS_PER_USER)
            rings[count++] = map;
    }
    if (ferror(maps))
        return EIO;
    if (count_named(rings, count, ours->name) == MAX_RINGS_PER_USER)
        return EDQUOT;
    return count == MAX_RINGS ? EUSERS : 0;
}

/* The kernel itself is asked, so it does not matter who holds a ring, or how. Each program holds
 * its ring too. Returns 0, EDQUOT past the user's bound, EUSERS past the host's, or another errno.
 */
static int check_quota(int ring_fd, int list_maps_fd)
{
    struct bpf_map_info ours = {};
    if (bpf_obj_get_info_by_fd(ring_fd, &ours, &(__u32){sizeof ours}) != 0)
        return errno;
    int link = bpf_link_create(list_maps_fd, 0, BPF_TRACE_ITER, nullptr);
    if (link < 0)
        return errno;
    int listing = bpf_iter_create(link);
    FILE *maps = listing >= 0 ? fdopen(listing, "r") : nullptr;
    int result = maps != nullptr ? check_maps(maps, &ours) : errno;
    if (maps != nullptr)
        fclose(maps);
    close(link);
    return result;
}

/* Each program's descriptor gives way to that of its link. */
static bool attach(int *fds, int count)
{
    for (int i = 1; i < count; i++) {
        int link = bpf_raw_tracepoint_open(nullptr, fds[i]);
        if (link < 0)
            return false;
        close(fds[i]);
        fds[i] = link;
    }
    return true;
}

uint32_t programs_checksum(void)
{
    return crc32_z(0, (const Bytef *)BPF_OBJECT, sizeof BPF_OBJECT);
}

Programs programs_failed(int error_number, const char *step)
{
    Programs programs = {.checksum = programs_checksum(), .error_number = error_number};
    memset(programs.fds, -1, sizeof programs.fds);
    snprintf(programs.failed_step, sizeof programs.failed_step, "%s", step);
    return programs;
}

Programs programs_attach_with(Loader *load, bool reads_directly, Target target, bool bounded)
{
    Programs programs = programs_failed(0, "");
    programs.ring_bytes =
        sysconf(_SC_NPROCESSORS_ONLN) > SMALL_HOST_CPUS ? LARGE_RING_BYTES : SMALL_RING_BYTES;
    struct bpf_object *object = open_with_ring_named(getuid(), reads_directly);
    if (object == nullptr)
        return programs_failed(errno, "load the programs");
    int fds[LOADED_FD_COUNT];
    int result = configure(object, target, bounded, programs.ring_bytes) ?: load(object, fds);
    bpf_object__close(object);
    if (result != 0)
        return programs_failed(-result, "load the programs");
    programs.has_files = target.wants_files;
    int count = programs_fd_count(&programs);
    memcpy(programs.fds, fds, count * sizeof *fds);
    int refusal = bounded ? check_quota(fds[0], fds[count]) : 0;
    if (bounded)
        close(fds[count]);
    if (refusal == 0 && attach(programs.fds, count))
        return programs;
    Programs failed = refusal != 0 ? programs_failed(refusal, "count the programs in use")
                                   : programs_failed(errno, "attach the programs");
    programs_detach(&programs);
    return failed;
}

static bool is_final(const Programs *programs)
{
    int result = programs->error_number;
    return result == 0 || result == EDQUOT || result == EUSERS;
}

Programs programs_attach(Target target, bool bounded)
{
    libbpf_set_print(nullptr);
    for (;; target.wants_files = false) {
        Programs programs =
            programs_attach_with(load_in_kernel, kernel_has_direct_reads(), target, bounded);
        if (!is_final(&programs))
            programs = programs_attach_with(load_with_libbpf, false, target, bounded);
        if (is_final(&programs) || !target.wants_files)
            return programs;
    }
}

void programs_detach(const Programs *programs)
{
    for (int i = 0; i < MAX_PROGRAM_FDS; i++) {
        if (programs->fds[i] >= 0)
            close(programs->fds[i]);
    }
}
