/* Capture without privileges. The kernel ties tracees to the thread that seized them, and lets go
 * of them when it ends. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "base/error.h"
#include "collectors/proc/pid_namespace.h"
#include "collectors/ptrace/tracer.h"

enum {
    SEIZE_OPTIONS = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                    PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD,
    /* Ends the thread's wait. */
    WAKE_SIGNAL = SIGURG,
};

typedef struct {
    CollectorContext *context;
    pthread_t thread;
    sem_t tried;
    int seize_errno;
    atomic_bool ended;
} TracerThread;

static void do_nothing(int)
{
}

static void *trace(void *data)
{
    TracerThread *self = data;
    pthread_setname_np(pthread_self(), "tracer");
    bool seized = ptrace(PTRACE_SEIZE, self->context->command.pid, 0L, (long)SEIZE_OPTIONS) == 0;
    self->seize_errno = seized ? 0 : errno;
    self->context->tracer = seized ? proc_read_stat("/proc/thread-self").pid : 0;
    sem_post(&self->tried);
    if (!seized)
        return nullptr;
    sigset_t wake;
    sigemptyset(&wake);
    sigaddset(&wake, WAKE_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &wake, nullptr);
    self->context->traced = tracer_run(self->context, &self->ended);
    return nullptr;
}

static void ptrace_close(void *state)
{
    TracerThread *self = state;
    self->ended = true;
    /* Again and again, since a signal that comes just before the wait is missed. */
    struct timespec soon;
    do {
        pthread_kill(self->thread, WAKE_SIGNAL);
        int64_t soon_ns = clock_read_ns(CLOCK_REALTIME) + NS_PER_MS;
        soon = (struct timespec){soon_ns / NS_PER_S, soon_ns % NS_PER_S};
    } while (pthread_timedjoin_np(self->thread, nullptr, &soon) == ETIMEDOUT);
    sem_destroy(&self->tried);
    g_free(self);
}

static void *ptrace_open(CollectorContext *context, GError **error)
{
    /* Without a look at each program, we would break those that must not be traced. */
    if (pid_in_proc(context->command.pid) == 0) {
        fail(error, "/proc belongs to another PID namespace, and pidfd_open is not available");
        return nullptr;
    }
    sigaction(WAKE_SIGNAL, &(struct sigaction){.sa_handler = do_nothing}, nullptr);
    /* A signal for each stop is of use only to a wait with a deadline. */
    int flags = context->holder != nullptr ? 0 : SA_NOCLDSTOP;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = flags}, nullptr);
    g_autofree TracerThread *self = g_new0(TracerThread, 1);
    self->context = context;
    sem_init(&self->tried, false, 0);
    errno = pthread_create(&self->thread, nullptr, trace, self);
    if (errno != 0) {
        fail_errno(error, "cannot start a thread");
        return nullptr;
    }
    while (sem_wait(&self->tried) != 0)
        continue;
    if (self->seize_errno == 0) {
        static const char *const GIVEN[] = {[WANT_FILES_AUTO] = FILES_DECLARED,
                                            [WANT_FILES_ALL] = FILES_ALL,
                                            [WANT_FILES_NONE] = FILES_NONE};
        context->files = GIVEN[context->files_wanted];
        if (context->files_wanted == WANT_FILES_ALL)
            recorder_blind_spot(
                context->recorder,
                "--files all stopped the build at every system call, so it ran slower than usual. "
                "Take times from a run without it.");
        return g_steal_pointer(&self);
    }
    pthread_join(self->thread, nullptr);
    errno = self->seize_errno;
    fail_errno(error, "tracing is forbidden here, or buildstat is itself being traced");
    return nullptr;
}

const CollectorOps PTRACE_CAPTURE = {.name = "ptrace", .open = ptrace_open, .close = ptrace_close};
