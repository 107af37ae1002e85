#include "wrapper/own_rlimits.h"

#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>

#include "base/error.h"

/* By default a thread's stack is as large as `ulimit -s`, which builds set to gigabytes. */
constexpr size_t THREAD_STACK_BYTES = 1 << 20;

/* Running out of memory in mid-build would be fatal, so there is a margin over the 48 MiB that
 * recording may use. The address space also holds the libraries and the stacks. */
static const struct {
    int resource;
    rlim_t needed;
    const char *name;
} NEEDS[] = {
    {RLIMIT_AS, 128 << 20, "virtual memory (ulimit -v)"},
    {RLIMIT_DATA, 64 << 20, "data (ulimit -d)"},
    {RLIMIT_STACK, 256 << 10, "the stack (ulimit -s)"},
    {RLIMIT_NOFILE, 48, "open files (ulimit -n)"},
    {RLIMIT_NPROC, 0, nullptr},
    {RLIMIT_CPU, 0, nullptr},
};

static struct rlimit callers[G_N_ELEMENTS(NEEDS)];
static size_t raised_count;

static void keep_threads_small(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
    /* A heap for each thread would take 64 MiB of address space apiece. */
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
}

bool own_rlimits_raise(GError **error)
{
    for (raised_count = 0; raised_count < G_N_ELEMENTS(NEEDS); raised_count++) {
        struct rlimit *limit = &callers[raised_count];
        getrlimit(NEEDS[raised_count].resource, limit);
        if (limit->rlim_max < NEEDS[raised_count].needed)
            return fail(error, "the limit on %s is too low to record", NEEDS[raised_count].name);
        setrlimit(NEEDS[raised_count].resource, &(struct rlimit){limit->rlim_max, limit->rlim_max});
    }
    keep_threads_small();
    return true;
}

void own_rlimits_restore(void)
{
    for (size_t i = 0; i < raised_count; i++)
        setrlimit(NEEDS[i].resource, &callers[i]);
}
