#include "cli/out_of_memory.h"

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* GLib aborts or traps, and other libraries go on to use the null pointer. */
static const int CRASH_SIGNALS[] = {SIGABRT, SIGTRAP, SIGSEGV};

static struct sigaction earlier_actions[NSIG];
static char message[256];
static int exit_status;
static const char *_Atomic unfinished_path;

static void exit_if_out_of_memory(void)
{
    static atomic_flag exiting = ATOMIC_FLAG_INIT;
    if (errno != ENOMEM)
        return;
    /* Two threads often run out together. */
    while (atomic_flag_test_and_set(&exiting))
        pause();
    const char *path = unfinished_path;
    if (path != nullptr)
        unlink(path);
    (void)!write(STDERR_FILENO, message, strlen(message));
    _exit(exit_status);
}

static void on_crash(int signal)
{
    exit_if_out_of_memory();
    sigaction(signal, &earlier_actions[signal], nullptr);
    raise(signal);
}

static void on_complaint(const char *domain, GLogLevelFlags level, const char *text, void *data)
{
    exit_if_out_of_memory();
    g_log_default_handler(domain, level, text, data);
}

static rlim_t limit_of(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

void out_of_memory_exits(const char *prefix, int status)
{
    exit_status = status;
    errno = 0;
    rlim_t space = limit_of(RLIMIT_AS), data = limit_of(RLIMIT_DATA);
    char limit[64] = "";
    if (MIN(space, data) != RLIM_INFINITY) {
        g_snprintf(limit, sizeof limit, " under `ulimit -%c %ju`", space <= data ? 'v' : 'd',
                   (uintmax_t)MIN(space, data) >> 10);
        /* Each further arena would take 64 MiB of the address space. */
        mallopt(M_ARENA_MAX, 1);
    }
    g_snprintf(
        message, sizeof message,
        "buildstat: %sout of memory%s; reading a recording takes about three times its size\n",
        prefix, limit);
    g_log_set_default_handler(on_complaint, nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(CRASH_SIGNALS); i++)
        sigaction(CRASH_SIGNALS[i], &(struct sigaction){.sa_handler = on_crash},
                  &earlier_actions[CRASH_SIGNALS[i]]);
}

void out_of_memory_removes(const char *path)
{
    unfinished_path = path;
}
