#include "wrapper/signal_relay.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "collectors/kernel_text.h"
#include "collectors/proc/files.h"
#include "wrapper/foreground.h"
#include "wrapper/pending_signals.h"

/* A command that has not stopped by then has ignored the request. */
constexpr int STOP_TIMEOUT_MS = 2000;
constexpr int STOP_POLL_MS = 50;
/* Nothing tells us when the command starts a process group of its own. */
constexpr int FOREGROUND_POLL_MS = 100;

typedef enum { COMMAND_RUNNING, COMMAND_STOPPED, COMMAND_ENDED } CommandState;

struct Relay {
    pid_t command;
    CommandState state;
    CommandEnd end;
    Child *recorder;
    Foreground foreground;
    SignalProbe *probe;
    sigset_t stops;
    int stops_fd;
    int others_fd;
    int stop_request; /* the signal, or 0 */
    int stop_waited_ms;
    bool stop_relayed;
};

/* Sends the command a signal that it did not get itself, or any signal if `always`. Returns whether
 * it did. There is a `value` only if the signal was queued. */
static bool pass_on(Relay *relay, int signal, pid_t sender, const union sigval *value, bool always)
{
    pid_t pid = relay->command;
    bool to_group = signal_probe_saw(relay->probe, signal, sender);
    pid_t group = getpgid(pid);
    if (to_group && group == getpgrp() && !always)
        return false;
    if (value != nullptr)
        sigqueue(pid, signal, *value);
    else /* A command like `timeout` starts a group of its own; run bare, it would have led ours. */
        kill(to_group && group == pid ? -pid : pid, signal);
    return true;
}

/* These concern buildstat and not the command, such as SIGXCPU for our own CPU time. */
static bool is_about_us(const struct signalfd_siginfo *info)
{
    return info->ssi_signo == SIGCHLD || info->ssi_pid == (uint32_t)getpid() ||
           (info->ssi_signo == SIGXCPU && info->ssi_code == SI_KERNEL);
}

/* The stop signal is left pending, and we later stop by unblocking it. A SIGCONT that comes
 * between cancels it in the kernel, so we cannot stop after having been told to go on. */
static void on_stop_request(Relay *relay, bool always)
{
    relay->stop_request = pending_stop();
    relay->stop_waited_ms = 0;
    if (relay->stop_request != 0)
        relay->stop_relayed |= pass_on(relay, relay->stop_request, ANY_SENDER, nullptr, always);
}

/* A command that stops expects the shell to take the terminal back. Without a terminal, it was
 * paused by its pid and will be continued by its pid, which would leave us stopped. Where no shell
 * has job control, the kernel discards our SIGTSTP. */
static void mirror_suspension(Relay *relay)
{
    sigset_t pending;
    sigpending(&pending);
    if (relay->state == COMMAND_STOPPED && relay->stop_request == 0 && pending_stop() == 0 &&
        !sigismember(&pending, SIGCONT) && foreground_is_held(&relay->foreground)) {
        kill(getpid(), relay->stop_request = SIGTSTP);
        relay->stop_waited_ms = 0;
    }
}

static CommandState state_of(int wait_status)
{
    if (WIFSTOPPED(wait_status))
        return COMMAND_STOPPED;
    return WIFCONTINUED(wait_status) ? COMMAND_RUNNING : COMMAND_ENDED;
}

/* Any child: we may have adopted the build's orphans. */
static void reap(Relay *relay)
{
    CommandEnd end;
    pid_t pid;
    while (relay->state != COMMAND_ENDED &&
           (pid = wait4(-1, &end.wait_status, WNOHANG | WUNTRACED | WCONTINUED, &end.usage)) > 0) {
        if (pid == relay->recorder->pid && !relay->recorder->ended) {
            child_changed(relay->recorder, end.wait_status);
        } else if (pid == relay->command) {
            end.time_ns = clock_now_ns();
            relay->end = end;
            relay->state = state_of(end.wait_status);
            mirror_suspension(relay);
        }
    }
}

static void on_signal(Relay *relay)
{
    struct signalfd_siginfo info;
    if (read(relay->others_fd, &info, sizeof info) != sizeof info || is_about_us(&info))
        return;
    union sigval value = {.sival_ptr = (void *)info.ssi_ptr};
    bool resumes = info.ssi_signo == SIGCONT;
    bool sent =
        pass_on(relay, (int)info.ssi_signo, (pid_t)info.ssi_pid,
                info.ssi_code == SI_QUEUE ? &value : nullptr, resumes && relay->stop_relayed);
    if (!resumes)
        return;
    relay->stop_relayed = false;
    /* If a stop has come meanwhile, the SIGCONT that we sent may have undone it. */
    on_stop_request(relay, sent);
}

/* A parent cannot stop before its vfork child has exec'd, and that child may have stopped. */
static bool is_kept_from_stopping(const Relay *relay)
{
    char status[8192];
    kernel_read(process_directory(relay->command).path, "status", status, sizeof status);
    return strstr(status, "\nState:\tD") != nullptr &&
           status_lists_signal(status, "ShdPnd", relay->stop_request);
}

static void stop_if_command_has(Relay *relay)
{
    if (relay->state == COMMAND_STOPPED || is_kept_from_stopping(relay)) {
        sigprocmask(SIG_UNBLOCK, &relay->stops, nullptr);
        sigprocmask(SIG_BLOCK, &relay->stops, nullptr);
    } else if ((relay->stop_waited_ms += STOP_POLL_MS) >= STOP_TIMEOUT_MS) {
        discard_pending(&relay->stops);
    } else {
        return;
    }
    relay->stop_request = 0;
}

Relay *relay_new(pid_t command, Child *recorder, SignalProbe *probe)
{
    Relay relay = {.command = command,
                   .recorder = recorder,
                   .foreground = foreground_open(command),
                   .probe = probe,
                   .stops = signal_set(STOP_SIGNALS)};
    sigset_t others;
    sigfillset(&others);
    for (const int *stop = STOP_SIGNALS; *stop != 0; stop++)
        sigdelset(&others, *stop);
    relay.others_fd = signalfd(-1, &others, SFD_CLOEXEC | SFD_NONBLOCK);
    relay.stops_fd = signalfd(-1, &relay.stops, SFD_CLOEXEC);
    return g_memdup2(&relay, sizeof relay);
}

void relay_until(Relay *relay, int fd)
{
    enum { AWAITED, OTHERS, STOPS };
    /* Without signalfd, as when the host is out of files, we still see the command end. */
    bool polls = relay->foreground.may_hand_over || relay->others_fd < 0;
    int idle_ms = polls ? FOREGROUND_POLL_MS : -1;
    for (reap(relay); relay->state != COMMAND_ENDED; reap(relay)) {
        bool stopping = relay->stop_request != 0;
        struct pollfd ready[] = {[AWAITED] = {fd, POLLIN, 0},
                                 [OTHERS] = {relay->others_fd, POLLIN, 0},
                                 [STOPS] = {stopping ? -1 : relay->stops_fd, POLLIN, 0}};
        int count = poll(ready, G_N_ELEMENTS(ready), stopping ? STOP_POLL_MS : idle_ms);
        if (!stopping && relay->state == COMMAND_RUNNING)
            foreground_hand_over(&relay->foreground);
        if (count == 0 && stopping)
            stop_if_command_has(relay);
        else if (ready[AWAITED].revents != 0)
            return;
        else if (ready[OTHERS].revents != 0)
            on_signal(relay);
        else if (ready[STOPS].revents != 0)
            on_stop_request(relay, false);
    }
}

CommandEnd relay_finish(Relay *relay)
{
    relay_until(relay, -1);
    CommandEnd end = relay->end;
    foreground_close(&relay->foreground);
    close(relay->others_fd);
    close(relay->stops_fd);
    g_free(relay);
    return end;
}
