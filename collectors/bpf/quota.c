#include "collectors/bpf/quota.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "collectors/bpf/events.h"

typedef struct {
    struct map_entry rings[MAX_RINGS];
    int count;
} Tally;

static int count_named(const Tally *tally, const char *name)
{
    int count = 0;
    for (int i = 0; i < tally->count; i++)
        count += strncmp(tally->rings[i].name, name, sizeof tally->rings[i].name) == 0;
    return count;
}

/* Only older rings count, so that of many that start together the first ones succeed. One user's
 * count no further than that user's bound: the rest are about to be refused. */
static int check_census(FILE *census, const struct bpf_map_info *ours)
{
    Tally tally = {.count = 0};
    for (struct map_entry map; tally.count < MAX_RINGS && fread(&map, sizeof map, 1, census);) {
        if (map.id < ours->id && strncmp(map.name, RING_PREFIX, strlen(RING_PREFIX)) == 0 &&
            count_named(&tally, map.name) < MAX_RINGS_PER_USER)
            tally.rings[tally.count++] = map;
    }
    if (ferror(census))
        return EIO;
    if (count_named(&tally, ours->name) == MAX_RINGS_PER_USER)
        return EDQUOT;
    return tally.count == MAX_RINGS ? EUSERS : 0;
}

int quota_check(int ring_fd, int census_program_fd)
{
    struct bpf_map_info ours = {};
    if (bpf_obj_get_info_by_fd(ring_fd, &ours, &(__u32){sizeof ours}) != 0)
        return errno;
    int link = bpf_link_create(census_program_fd, 0, BPF_TRACE_ITER, nullptr);
    if (link < 0)
        return errno;
    int listing = bpf_iter_create(link);
    FILE *census = listing >= 0 ? fdopen(listing, "r") : nullptr;
    int result = census != nullptr ? check_census(census, &ours) : errno;
    if (census != nullptr)
        fclose(census);
    close(link);
    return result;
}
