#include "wrapper/signal_relay.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "collectors/kernel_text.h"
#include "collectors/proc/files.h"
#include "wrapper/pending_signals.h"
#include "wrapper/signal_probe.h"

/* A command that has not stopped by then has ignored the request. */
constexpr int STOP_TIMEOUT_MS = 2000;
constexpr int STOP_POLL_MS = 50;
/* Nothing tells us when the command starts a process group of its own. */
constexpr int FOREGROUND_POLL_MS = 100;

struct Relay {
    pid_t command;
    bool stopped;
    bool ended;
    CommandEnd end;
    Child *recorder;
    int terminal; /* -1 without one */
    bool may_hand_over_terminal;
    const Child *probe;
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

/* A command such as `timeout` starts a process group of its own. Run bare, it would have led the
 * shell's new process group, and so would still be in the foreground. */
static void hand_over_terminal(const Relay *relay)
{
    pid_t group = relay->command;
    /* One of the group may have touched the terminal already, and been stopped for it. */
    if (relay->may_hand_over_terminal && getpgid(group) == group &&
        tcgetpgrp(relay->terminal) == getpgrp() && tcsetpgrp(relay->terminal, group) == 0)
        kill(-group, SIGCONT);
}

static bool is_in_foreground(const Relay *relay)
{
    pid_t holder = tcgetpgrp(relay->terminal);
    return holder == getpgrp() || (relay->may_hand_over_terminal && holder == relay->command);
}

/* A command that stops expects the shell to take the terminal back. Without a terminal, it was
 * paused by its pid and will be continued by its pid, which would leave us stopped. Where no shell
 * has job control, the kernel discards our SIGTSTP. */
static void mirror_suspension(Relay *relay)
{
    sigset_t pending;
    sigpending(&pending);
    if (relay->stopped && relay->stop_request == 0 && pending_stop() == 0 &&
        !sigismember(&pending, SIGCONT) && is_in_foreground(relay)) {
        kill(getpid(), relay->stop_request = SIGTSTP);
        relay->stop_waited_ms = 0;
    }
}

/* Any child: we may have adopted the build's orphans. */
static void reap(Relay *relay)
{
    CommandEnd end;
    pid_t pid;
    while (!relay->ended &&
           (pid = wait4(-1, &end.wait_status, WNOHANG | WUNTRACED | WCONTINUED, &end.usage)) > 0) {
        if (pid == relay->recorder->pid && !relay->recorder->ended) {
            child_changed(relay->recorder, end.wait_status);
        } else if (pid == relay->command) {
            end.time_ns = clock_now_ns();
            relay->end = end;
            relay->stopped = WIFSTOPPED(end.wait_status);
            relay->ended = WIFEXITED(end.wait_status) || WIFSIGNALED(end.wait_status);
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
    char status[PROC_STATUS_BYTES];
    kernel_read(process_directory(relay->command).path, "status", status, sizeof status);
    return strstr(status, "\nState:\tD") != nullptr &&
           status_lists_signal(status, "ShdPnd", relay->stop_request);
}

static void stop_if_command_has(Relay *relay)
{
    if (relay->stopped || is_kept_from_stopping(relay)) {
        sigprocmask(SIG_UNBLOCK, &relay->stops, nullptr);
        sigprocmask(SIG_BLOCK, &relay->stops, nullptr);
    } else if ((relay->stop_waited_ms += STOP_POLL_MS) >= STOP_TIMEOUT_MS) {
        discard_pending(&relay->stops);
    } else {
        return;
    }
    relay->stop_request = 0;
}

static bool is_pipe(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
}

Relay *relay_new(pid_t command, Child *recorder, const Child *probe)
{
    Relay relay = {.command = command,
                   .recorder = recorder,
                   .terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                   .probe = probe,
                   .stops = signal_set(STOP_SIGNALS)};
    /* The rest of a pipeline, such as a pager, is in our group and needs the terminal too. */
    relay.may_hand_over_terminal = relay.terminal >= 0 && getpgrp() == getpid() &&
                                   !is_pipe(STDOUT_FILENO) && !is_pipe(STDERR_FILENO);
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
    bool polls = relay->may_hand_over_terminal || relay->others_fd < 0;
    int idle_ms = polls ? FOREGROUND_POLL_MS : -1;
    for (reap(relay); !relay->ended; reap(relay)) {
        bool stopping = relay->stop_request != 0;
        struct pollfd ready[] = {[AWAITED] = {fd, POLLIN, 0},
                                 [OTHERS] = {relay->others_fd, POLLIN, 0},
                                 [STOPS] = {stopping ? -1 : relay->stops_fd, POLLIN, 0}};
        int count = poll(ready, G_N_ELEMENTS(ready), stopping ? STOP_POLL_MS : idle_ms);
        if (!stopping && !relay->stopped)
            hand_over_terminal(relay);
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
    if (relay->may_hand_over_terminal && tcgetpgrp(relay->terminal) == relay->command)
        tcsetpgrp(relay->terminal, getpgrp());
    close(relay->terminal);
    close(relay->others_fd);
    close(relay->stops_fd);
    g_free(relay);
    return end;
}
