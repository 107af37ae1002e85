/* Tells by behaviour which invocations do the work, and which only wait for it. */
#include "base/clock.h"
#include "base/word_lists.h"
#include "report/analysis/invocations/folding.h"
#include "report/analysis/invocations/invocations.h"

/* About what an interpreter takes to start. Less than this is no work of a program's own. */
constexpr int64_t START_UP_NS = 50 * NS_PER_MS;
/* A program that uses less of a core than this is idle. */
constexpr double IDLE_SHARE = 0.05;
/* Programs that pass a build's output on. */
static const char FILTERS[] = "tee cat grep egrep sed awk gawk mawk tr head tail ts logger less pv";
/* A filter that sees this many invocations start reads more than one command's output. */
enum { OUTLASTED_INVOCATIONS = 4 };
/* One that reads more from storage than its own code was waiting for the disk, not for a pipe. */
enum { MAX_FILTER_READ_BYTES = 2 << 20 };

typedef struct {
    int64_t wall_ns; /* of its children, up to its own */
    int64_t cpu_ns;  /* of all its descendants */
    bool any;        /* apart from a program that replaced it */
} Offspring;

static bool mostly_waits(const Invocation *invocation, Role role, const Offspring *offspring)
{
    int64_t wall_ns = invocation->end_ns - invocation->start_ns, cpu_ns = invocation->usage.cpu_ns;
    int64_t runnable_ns = cpu_ns + MAX(invocation->usage.cpu_wait_ns, 0);
    if (role == ROLE_BUILDER || role == ROLE_LIBTOOL)
        return true;
    if (cpu_ns > MAX(START_UP_NS, offspring->cpu_ns) && runnable_ns > wall_ns / 2)
        return false;
    /* A shell's subshells are its own processes, so they are missing from its children's time. */
    return role == ROLE_SHELL || wall_ns - offspring->wall_ns <= MAX(wall_ns / 2, START_UP_NS) ||
           offspring->cpu_ns > MAX(START_UP_NS, cpu_ns);
}

static bool is_bystander(const Profile *profile, size_t index)
{
    const Invocation *invocation = &profile->invocations->items[index];
    int64_t wall_ns = invocation->end_ns - invocation->start_ns;
    if (invocation->kind != KIND_OTHER || invocation->parent == NONE || wall_ns < START_UP_NS ||
        (double)invocation->usage.cpu_ns > IDLE_SHARE * (double)wall_ns)
        return false;
    if (invocation->end_ns > profile->invocations->items[invocation->parent].end_ns + LINGERING_NS)
        return true;
    return index + OUTLASTED_INVOCATIONS < profile->invocations->count &&
           invocation[OUTLASTED_INVOCATIONS].start_ns < invocation->end_ns &&
           invocation->usage.read_bytes < MAX_FILTER_READ_BYTES &&
           is_listed(invocation->tool, FILTERS);
}

void invocations_find_drivers(Profile *profile, const Intent *intents)
{
    g_autofree Offspring *offspring = g_new0(Offspring, profile->invocations->count);
    for (size_t i = profile->invocations->count; i-- > 0;) {
        Invocation *invocation = &profile->invocations->items[i];
        if (offspring[i].any && invocation->kind == KIND_OTHER &&
            mostly_waits(invocation, intents[i].role, &offspring[i]))
            invocation->kind = KIND_DRIVER;
        invocation->is_bystander = is_bystander(profile, i);
        if (invocation->parent == NONE)
            continue;
        const Invocation *parent = &profile->invocations->items[invocation->parent];
        Offspring *sum = &offspring[invocation->parent];
        sum->any |= invocation->process != parent->process;
        sum->cpu_ns += offspring[i].cpu_ns + MAX(invocation->usage.cpu_ns, 0);
        sum->wall_ns = MIN(sum->wall_ns + invocation->end_ns - invocation->start_ns,
                           parent->end_ns - parent->start_ns);
    }
}
