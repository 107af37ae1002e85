/* Tells by behaviour which invocations do the work, and which only wait for it. */
#include "report/analysis/invocations/parts.h"

typedef struct {
    int64_t wall_ns; /* of its children, up to its own */
    int64_t cpu_ns;  /* of all its descendants */
    bool any;        /* apart from a program that replaced it */
} Descendants;

static bool mostly_waits(const Invocation *invocation, const Descendants *descendants)
{
    int64_t wall_ns = invocation_wall_ns(invocation), cpu_ns = invocation->usage.cpu_ns;
    int64_t runnable_ns = cpu_ns + MAX(invocation->usage.cpu_wait_ns, 0);
    if (invocation->role == ROLE_BUILD_TOOL || invocation->role == ROLE_LIBTOOL)
        return true;
    if (cpu_ns > MAX(START_UP_NS, descendants->cpu_ns) && runnable_ns > wall_ns / 2)
        return false;
    /* A shell's subshells are its own processes, so they are missing from its children's time. */
    return invocation->role == ROLE_SHELL ||
           wall_ns - descendants->wall_ns <= MAX(wall_ns / 2, START_UP_NS) ||
           descendants->cpu_ns > MAX(START_UP_NS, cpu_ns);
}

void invocations_find_drivers(Invocations *invocations)
{
    g_autofree Descendants *descendants = g_new0(Descendants, invocations->count);
    for (size_t i = invocations->count; i-- > 0;) {
        Invocation *invocation = &invocations->items[i];
        if (descendants[i].any && invocation->kind == KIND_OTHER &&
            mostly_waits(invocation, &descendants[i]))
            invocation->kind = KIND_DRIVER;
        if (invocation->parent == NONE || invocation->is_server)
            continue;
        Invocation *parent = &invocations->items[invocation->parent];
        if (invocation->is_module_compile)
            parent->kind = KIND_DRIVER;
        Descendants *sum = &descendants[invocation->parent];
        sum->any |= invocation->process != parent->process;
        sum->cpu_ns += descendants[i].cpu_ns + MAX(invocation->usage.cpu_ns, 0);
        sum->wall_ns =
            MIN(sum->wall_ns + invocation_wall_ns(invocation), invocation_wall_ns(parent));
    }
}
