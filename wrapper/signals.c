#include "wrapper/signals.h"

#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* A command that has not stopped by then has ignored the request. */
    STOP_PATIENCE_MS = 2000,
    /* Traced processes need us running to take their own stop signals. */
    STOP_GRACE_MS = 50,
};

static const int STOP_SIGNALS[] = {SIGTSTP, SIGTTIN, SIGTTOU};
static const int END_SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

typedef struct {
    Watch *watch;
    Witness *witness;
    sigset_t stops;
    bool stop_requested;
    bool stop_relayed;
} Relay;

static sigset_t set_of(const int *signals, size_t count)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < count; i++)
        sigaddset(&set, signals[i]);
    return set;
}

static void discard_pending(const sigset_t *signals)
{
    while (sigtimedwait(signals, NULL, &(struct timespec){0}) > 0)
        continue;
}

/* True if the signal had to be sent on. */
static bool pass_on(Relay *relay, int signal, bool regardless)
{
    pid_t pid = relay->watch->pid;
    bool to_group = witness_saw(relay->witness, signal);
    pid_t group = getpgid(pid);
    if (relay->watch->state == COMMAND_ENDED || (to_group && group == getpgrp() && !regardless))
        return false;
    /* A command like `timeout` starts a group of its own; run bare, it would have led ours. */
    kill(to_group && group == pid ? -pid : pid, signal);
    return true;
}

static void on_signal(Relay *relay, int fd)
{
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info || info.ssi_pid == (uint32_t)getpid())
        return;
    bool resumes = info.ssi_signo == SIGCONT;
    pass_on(relay, (int)info.ssi_signo, resumes && relay->stop_relayed);
    if (resumes)
        relay->stop_requested = relay->stop_relayed = false;
}

/* The stop signal is left pending, and we later stop by unblocking it. A SIGCONT that comes
 * between cancels it in the kernel, so we cannot stop after having been told to go on. */
static void on_stop_request(Relay *relay)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < G_N_ELEMENTS(STOP_SIGNALS); i++) {
        if (sigismember(&pending, STOP_SIGNALS[i])) {
            relay->stop_relayed |= pass_on(relay, STOP_SIGNALS[i], false);
            relay->stop_requested = true;
        }
    }
}

static void settle_stop_request(Relay *relay)
{
    if (relay->watch->state == COMMAND_STOPPED) {
        sigprocmask(SIG_UNBLOCK, &relay->stops, NULL);
        sigprocmask(SIG_BLOCK, &relay->stops, NULL);
    } else {
        discard_pending(&relay->stops);
    }
    relay->stop_requested = false;
}

void relay_signals(Watch *watch, Witness *witness)
{
    Relay relay = {.watch = watch,
                   .witness = witness,
                   .stops = set_of(STOP_SIGNALS, G_N_ELEMENTS(STOP_SIGNALS))};
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(STOP_SIGNALS); i++)
        sigdelset(&others, STOP_SIGNALS[i]);
    /* Each ptrace stop would otherwise raise a SIGCHLD, which wakes every signalfd. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);

    struct pollfd ready[] = {
        {.fd = watch->changed_fd, .events = POLLIN},
        {.fd = signalfd(-1, &others, SFD_CLOEXEC | SFD_NONBLOCK), .events = POLLIN},
        {.fd = signalfd(-1, &relay.stops, SFD_CLOEXEC), .events = POLLIN}};
    while (watch->state != COMMAND_ENDED) {
        int patience_ms = watch->state == COMMAND_STOPPED ? STOP_GRACE_MS : STOP_PATIENCE_MS;
        ready[2].revents = 0;
        int count = relay.stop_requested ? poll(ready, 2, patience_ms) : poll(ready, 3, -1);
        if (count == 0)
            settle_stop_request(&relay);
        if (count <= 0)
            continue;
        if (ready[0].revents != 0)
            eventfd_read(watch->changed_fd, &(eventfd_t){0});
        if (ready[1].revents != 0)
            on_signal(&relay, ready[1].fd);
        else if (ready[2].revents != 0)
            on_stop_request(&relay);
    }
    close(ready[1].fd);
    close(ready[2].fd);
}

static void die_of(int signal)
{
    /* The command has left its own core file, if any. Ours would overwrite it. */
    prctl(PR_SET_DUMPABLE, 0);
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigset_t only = set_of(&signal, 1);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(signal);
}

static int exit_code(int wait_status)
{
    if (WIFEXITED(wait_status))
        return WEXITSTATUS(wait_status);
    die_of(WTERMSIG(wait_status));
    /* The first process of a container cannot be killed from within. */
    return 128 + WTERMSIG(wait_status);
}

static volatile sig_atomic_t final_status;

static void end_at_once(G_GNUC_UNUSED int signal)
{
    _exit(exit_code(final_status));
}

void stop_relaying_signals(int wait_status)
{
    final_status = wait_status;
    sigset_t ends = set_of(END_SIGNALS, G_N_ELEMENTS(END_SIGNALS));
    discard_pending(&ends);
    for (size_t i = 0; i < G_N_ELEMENTS(END_SIGNALS); i++) {
        if (signal(END_SIGNALS[i], end_at_once) == SIG_IGN)
            signal(END_SIGNALS[i], SIG_IGN);
    }
    sigprocmask(SIG_UNBLOCK, &ends, NULL);
}

void end_as_command_did(int wait_status)
{
    exit(exit_code(wait_status));
}
