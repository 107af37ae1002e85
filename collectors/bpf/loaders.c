#include "collectors/bpf/loaders.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* After the C library's headers, which the second uses and does not include. */
#include <bpf/libbpf.h>
#include <bpf/skel_internal.h>

#include "collectors/bpf/programs.h"

#define RING_NAME "events"

/* The three that events.bpf.c declares, its constants and its variables. */
enum { MAP_COUNT = 5, PROGRAM_COUNT = PROGRAM_FD_COUNT - 1 };

static int count_maps(const struct bpf_object *object)
{
    int count = 0;
    for (struct bpf_map *map = NULL; (map = bpf_object__next_map(object, map)) != NULL;)
        count++;
    return count;
}

int load_in_kernel(struct bpf_object *object, int *fds)
{
    /* The loader program answers in this layout. */
    struct {
        struct bpf_loader_ctx header;
        struct bpf_map_desc maps[MAP_COUNT];
        struct bpf_prog_desc programs[PROGRAM_COUNT];
    } loaded = {.header.sz = sizeof loaded};
    if (count_maps(object) != MAP_COUNT)
        return -EINVAL;
    struct gen_loader_opts loader = {.sz = sizeof loader};
    int result = bpf_object__gen_loader(object, &loader) ?: bpf_object__load(object);
    struct bpf_load_and_run_opts run = {.ctx = &loaded.header,
                                        .data = loader.data,
                                        .data_sz = loader.data_sz,
                                        .insns = loader.insns,
                                        .insns_sz = loader.insns_sz};
    if (result != 0 || bpf_load_and_run(&run) != 0)
        return result ?: -errno;

    const struct bpf_map *map = NULL;
    for (int i = 0; i < MAP_COUNT; i++) {
        map = bpf_object__next_map(object, map);
        if (strcmp(bpf_map__name(map), RING_NAME) == 0)
            fds[0] = loaded.maps[i].map_fd;
        else
            close(loaded.maps[i].map_fd);
    }
    for (int i = 0; i < PROGRAM_COUNT; i++)
        fds[1 + i] = loaded.programs[i].prog_fd;
    return 0;
}

int load_with_libbpf(struct bpf_object *object, int *fds)
{
    int result = bpf_object__load(object);
    if (result != 0)
        return result;
    *fds++ = fcntl(bpf_object__find_map_fd_by_name(object, RING_NAME), F_DUPFD_CLOEXEC, 0);
    for (struct bpf_program *each = NULL; (each = bpf_object__next_program(object, each));) {
        if (bpf_program__autoload(each))
            *fds++ = fcntl(bpf_program__fd(each), F_DUPFD_CLOEXEC, 0);
    }
    return 0;
}
