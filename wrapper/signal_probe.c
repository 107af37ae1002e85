#include "wrapper/signal_probe.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "wrapper/children.h"
#include "wrapper/oom_score.h"
#include "wrapper/pending_signals.h"

/* It answers at once unless somebody has stopped it. */
enum { PATIENCE_MS = 1000 };

typedef struct {
    int serial;
    int signal;
    pid_t sender;
    int seen;
} Question;

/* `pkill buildstat` must miss the probe, or it would pass for a signal to the group. */
static void disguise(char *const *argv)
{
    static const char NAME[] = "signal-witness";
    while (argv[1] != nullptr)
        argv++;
    size_t room = (size_t)(*argv + strlen(*argv) - program_invocation_name);
    strncpy(program_invocation_name, NAME, room);
    prctl(PR_SET_NAME, NAME);
}

[[noreturn]] static void answer_questions(int socket)
{
    /* It must keep no pipe open, nor the socket that holds the build back. */
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    oom_score_lower();
    Question question;
    while (read(STDIN_FILENO, &question, sizeof question) == sizeof question) {
        sigset_t asked = signal_set((int[]){question.signal, 0});
        /* One from somebody else is left over from a signal that buildstat never got. */
        siginfo_t signal;
        question.seen = sigtimedwait(&asked, &signal, &(struct timespec){}) > 0 &&
                        (question.sender == ANY_SENDER || question.sender == signal.si_pid);
        /* A stop wipes out a SIGCONT that came before it. Passing that on would undo the stop. */
        question.seen |= question.signal == SIGCONT && pending_stop() != 0;
        send(STDIN_FILENO, &question, sizeof question, MSG_NOSIGNAL);
    }
    _exit(0);
}

SignalProbe signal_probe_start(char *const *argv)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (SignalProbe){.pid = -1, .socket = -1};
    pid_t pid = child_fork();
    if (pid == 0) {
        disguise(argv);
        answer_questions(ends[1]);
    }
    close(ends[1]);
    return (SignalProbe){.pid = pid, .socket = ends[0]};
}

/* The kernel signals a group's newest members first, so the probe has its copy before we do. */
bool signal_probe_saw(SignalProbe *probe, int signal, pid_t sender)
{
    Question question = {++probe->questions, signal, sender, false};
    if (send(probe->socket, &question, sizeof question, MSG_NOSIGNAL) != sizeof question)
        return false;
    struct pollfd answer = {.fd = probe->socket, .events = POLLIN};
    while (poll(&answer, 1, PATIENCE_MS) > 0) {
        if (read(probe->socket, &question, sizeof question) != sizeof question)
            return false;
        if (question.serial == probe->questions)
            return question.seen;
    }
    kill(probe->pid, SIGCONT);
    return false;
}

void signal_probe_stop(SignalProbe *probe)
{
    if (probe->socket >= 0)
        close(probe->socket);
    child_kill(probe->pid);
}
