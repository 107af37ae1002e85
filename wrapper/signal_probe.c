#include "wrapper/signal_probe.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "wrapper/oom_score.h"
#include "wrapper/pending_signals.h"

/* It answers at once unless somebody has stopped it. */
constexpr int ANSWER_TIMEOUT_MS = 1000;

typedef struct {
    int serial;
    int signal;
    pid_t sender;
    int seen;
} SignalQuestion;

/* `pkill buildstat` must miss the probe, or that signal would seem to be for the whole group. */
static void change_name(char *const *argv)
{
    static const char NAME[] = "signal-witness";
    while (argv[1] != nullptr)
        argv++;
    size_t room = (size_t)(*argv + strlen(*argv) - program_invocation_name);
    strncpy(program_invocation_name, NAME, room);
    prctl(PR_SET_NAME, NAME);
}

[[noreturn]] static void answer_queries(Child self)
{
    /* It must keep no pipe open, nor the socket that holds the build back. */
    self.socket = dup2(self.socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    oom_score_lower();
    SignalQuestion query;
    while (child_receive(&self, &query, sizeof query)) {
        sigset_t asked = signal_set((int[]){query.signal, 0});
        /* One from another sender is an old one, which was sent to the probe alone. */
        siginfo_t signal;
        query.seen = sigtimedwait(&asked, &signal, &(struct timespec){}) > 0 &&
                     (query.sender == ANY_SENDER || query.sender == signal.si_pid);
        /* A stop wipes out a SIGCONT that came before it. Passing that on would undo the stop. */
        query.seen |= query.signal == SIGCONT && pending_stop() != 0;
        child_send(&self, &query, sizeof query);
    }
    _exit(0);
}

Child signal_probe_start(char *const *argv)
{
    Child probe;
    if (child_start(&probe, nullptr) && probe.pid == 0) {
        change_name(argv);
        answer_queries(probe);
    }
    return probe;
}

/* The kernel signals a group's newest members first, so the probe has its copy before we do. */
bool signal_probe_saw(const Child *probe, int signal, pid_t sender)
{
    static int query_count;
    SignalQuestion query = {++query_count, signal, sender, false};
    if (!child_send(probe, &query, sizeof query))
        return false;
    struct pollfd answer = {.fd = probe->socket, .events = POLLIN};
    while (poll(&answer, 1, ANSWER_TIMEOUT_MS) > 0) {
        if (!child_receive(probe, &query, sizeof query))
            return false;
        if (query.serial == query_count)
            return query.seen;
    }
    kill(probe->pid, SIGCONT);
    return false;
}
