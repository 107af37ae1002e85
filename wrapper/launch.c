#include "wrapper/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"
#include "collectors/proc/files.h"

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

/* What buildstat changes for itself, and puts back for the command to inherit. */
static struct rlimit callers_limits[G_N_ELEMENTS(NEEDS)];
static size_t raised_count;
static sigset_t callers_mask;
static struct sigaction callers_child_action;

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

/* The caller's resource limits are meant for the build, but they bind buildstat too. */
static bool raise_limits(GError **error)
{
    for (raised_count = 0; raised_count < G_N_ELEMENTS(NEEDS); raised_count++) {
        struct rlimit *limit = &callers_limits[raised_count];
        getrlimit(NEEDS[raised_count].resource, limit);
        if (limit->rlim_max < NEEDS[raised_count].needed)
            return fail(error, "the limit on %s is too low to record", NEEDS[raised_count].name);
        setrlimit(NEEDS[raised_count].resource, &(struct rlimit){limit->rlim_max, limit->rlim_max});
    }
    keep_threads_small();
    return true;
}

/* A standard descriptor that is closed must not be reused by a file that we then print to. */
static void fill_standard_descriptors(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO)
        continue;
    if (fd >= 0)
        close(fd);
}

bool launch_prepare(GError **error)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &callers_mask);
    /* With SIGCHLD ignored, the kernel would discard the command's exit status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &callers_child_action);
    fill_standard_descriptors();
    return raise_limits(error);
}

int launch_in_place(char *const *argv)
{
    for (size_t i = 0; i < raised_count; i++)
        setrlimit(NEEDS[i].resource, &callers_limits[i]);
    sigaction(SIGCHLD, &callers_child_action, nullptr);
    sigprocmask(SIG_SETMASK, &callers_mask, nullptr);
    execvp(argv[0], argv);
    return errno;
}

/* If the socket closes first, buildstat has given up or died, and nothing may run. */
[[noreturn]] static void exec_when_released(const Child *self, char *const *argv)
{
    /* Yama admits only an ancestor as a tracer, and the recorder is our sibling. This admits our
     * parent's descendants, until the recorder has had its chance. */
    prctl(PR_SET_PTRACER, getppid());
    char go = 0;
    child_send(self, &go, sizeof go);
    if (child_receive(self, &go, sizeof go)) {
        prctl(PR_SET_PTRACER, 0);
        int cause = launch_in_place(argv);
        child_send(self, &cause, sizeof cause);
    }
    _exit(EXIT_FAILURE);
}

bool launch_fork(Child *command, char *const *argv, Placement *placement, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot start the build");
    *command = (Child){.pid = placement_fork(placement), .socket = ends[0]};
    if (command->pid == 0) {
        close(ends[0]);
        exec_when_released(&(Child){.socket = ends[1]}, argv);
    }
    if (command->pid < 0)
        return fail_errno(error, "cannot start a process");
    close(ends[1]);
    child_receive(command, &(char){}, 1); /* until it may be traced */
    return true;
}

/* A lock that the caller took with fcntl is now ours, and would end with any close of the file. */
static bool is_locked_by_us(int fd)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK && lock.l_pid == getpid();
}

/* They are known by staying open on exec, unlike all that buildstat has opened. */
void launch_close_inherited(void)
{
    g_autoptr(GArray) fds = proc_list("/proc/self/fd");
    for (guint i = 0; i < fds->len; i++) {
        int fd = (int)g_array_index(fds, int64_t, i);
        if (fd != STDERR_FILENO && fcntl(fd, F_GETFD) == 0 && !is_locked_by_us(fd))
            close(fd);
    }
    fill_standard_descriptors();
}
