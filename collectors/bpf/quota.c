#include "collectors/bpf/quota.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "collectors/bpf/events.h"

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

int quota_check(int ring_fd, int list_maps_fd)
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
