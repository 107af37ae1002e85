#include "collectors/bpf/loaders.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* After the C library's headers, which the second uses and does not include. */
#include <bpf/libbpf.h>
#include <bpf/skel_internal.h>

/* Ours, and any that the compiler adds for constants. */
enum { MAX_MAPS = 16 };

struct bpf_map *ring_of(const struct bpf_object *object)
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
