#include "wrapper/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "collectors/kernel_text.h"
#include "collectors/process_files.h"
#include "collectors/signal_sets.h"
#include "wrapper/pending.h"

enum {
    /* A command that has not stopped by then has ignored the request. */
    STOP_PATIENCE_MS = 2000,
    /* Traced processes need us running to take their own stop signals. */
    STOP_GRACE_MS = 50,
};

struct Relay {
    Watch *watch;
    Witness *witness;
    sigset_t stops;
    int stops_fd;
    int others_fd;
    int stop_request; /* the signal, or 0 */
    int stop_waited_ms;
    bool stop_relayed;
};

/* True if the signal had to be sent on. */
static bool pass_on(Relay *relay, int signal, pid_t sender, bool regardless)
{
    pid_t pid = relay->watch->pid;
    bool to_group = witness_saw(relay->witness, signal, sender);
    pid_t group = getpgid(pid);
    if (relay->watch->state == COMMAND_ENDED || (to_group && group == getpgrp() && !regardless))
        return false;
    /* A command like `timeout` starts a group of its own; run bare, it would have led ours. */
    kill(to_group && group == pid ? -pid : pid, signal);
    return true;
}

/* Such as SIGXFSZ from the recording, or SIGXCPU for our own use. */
static bool is_about_us(const struct signalfd_siginfo *info)
{
    return info->ssi_pid == (uint32_t)getpid() ||
           (info->ssi_signo == SIGXCPU && info->ssi_code == SI_KERNEL);
}

/* The stop signal is left pending, and we later stop by unblocking it. A SIGCONT that comes
 * between cancels it in the kernel, so we cannot stop after having been told to go on. */
static void on_stop_request(Relay *relay, bool regardless)
{
    relay->stop_request = pending_stop();
    relay->stop_waited_ms = 0;
    if (relay->stop_request != 0)
        relay->stop_relayed |= pass_on(relay, relay->stop_request, ANY_SENDER, regardless);
}

static void on_signal(Relay *relay)
{
    struct signalfd_siginfo info;
    if (read(relay->others_fd, &info, sizeof info) != sizeof info || is_about_us(&info))
        return;
    bool resumes = info.ssi_signo == SIGCONT;
    bool sent =
        pass_on(relay, (int)info.ssi_signo, (pid_t)info.ssi_pid, resumes && relay->stop_relayed);
    if (!resumes)
        return;
    relay->stop_relayed = false;
    /* If a stop has come meanwhile, the SIGCONT that we sent may have undone it. */
    on_stop_request(relay, sent);
}

static bool holds_terminal(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (terminal < 0)
        return false;
    bool held = tcgetpgrp(terminal) == getpgrp();
    close(terminal);
    return held;
}

/* A command that suspends itself expects the shell to take the terminal back. One that is paused
 * by its pid will be continued by its pid, which would leave us stopped: that is not mirrored. */
static void on_command_change(Relay *relay)
{
    eventfd_read(relay->watch->changed_fd, &(eventfd_t){0});
    sigset_t pending;
    sigpending(&pending);
    if (relay->watch->state == COMMAND_SUSPENDED && relay->stop_request == 0 &&
        pending_stop() == 0 && !sigismember(&pending, SIGCONT) && holds_terminal()) {
        kill(getpid(), relay->stop_request = SIGTSTP);
        relay->stop_waited_ms = 0;
    }
}

/* A parent cannot stop before its vfork child has exec'd, and that child may have stopped. */
static bool is_kept_from_stopping(const Relay *relay)
{
    char status[8192];
    kernel_read(process_directory(relay->watch->pid).path, "status", status, sizeof status);
    return strstr(status, "\nState:\tD") != NULL &&
           status_lists_signal(status, "ShdPnd", relay->stop_request);
}

static void weigh_stop_request(Relay *relay)
{
    CommandState state = relay->watch->state;
    if (state == COMMAND_STOPPED || state == COMMAND_SUSPENDED || is_kept_from_stopping(relay)) {
        sigprocmask(SIG_UNBLOCK, &relay->stops, NULL);
        sigprocmask(SIG_BLOCK, &relay->stops, NULL);
    } else if ((relay->stop_waited_ms += STOP_GRACE_MS) >= STOP_PATIENCE_MS) {
        discard_pending(&relay->stops);
    } else {
        return;
    }
    relay->stop_request = 0;
}

Relay *relay_new(Watch *watch, Witness *witness)
{
    Relay relay = {.watch = watch, .witness = witness, .stops = signal_set(STOP_SIGNALS)};
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, SIGCHLD);
    for (const int *stop = STOP_SIGNALS; *stop != 0; stop++)
        sigdelset(&others, *stop);
    /* Each ptrace stop would otherwise raise a SIGCHLD, which wakes every signalfd. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP}, NULL);
    relay.others_fd = signalfd(-1, &others, SFD_CLOEXEC | SFD_NONBLOCK);
    relay.stops_fd = signalfd(-1, &relay.stops, SFD_CLOEXEC);
    return g_memdup2(&relay, sizeof relay);
}

void relay_until(Relay *relay, int fd)
{
    enum { AWAITED, COMMAND, OTHERS, STOPS };
    while (relay->watch->state != COMMAND_ENDED) {
        bool stopping = relay->stop_request != 0;
        struct pollfd ready[] = {[AWAITED] = {fd, POLLIN, 0},
                                 [COMMAND] = {relay->watch->changed_fd, POLLIN, 0},
                                 [OTHERS] = {relay->others_fd, POLLIN, 0},
                                 [STOPS] = {stopping ? -1 : relay->stops_fd, POLLIN, 0}};
        if (poll(ready, G_N_ELEMENTS(ready), stopping ? STOP_GRACE_MS : -1) == 0)
            weigh_stop_request(relay);
        else if (ready[AWAITED].revents != 0)
            return;
        else if (ready[OTHERS].revents != 0)
            on_signal(relay);
        else if (ready[STOPS].revents != 0)
            on_stop_request(relay, false);
        else if (ready[COMMAND].revents != 0)
            on_command_change(relay);
    }
}

void relay_free(Relay *relay)
{
    close(relay->others_fd);
    close(relay->stops_fd);
    g_free(relay);
}
