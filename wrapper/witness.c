#include "wrapper/witness.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "wrapper/children.h"
#include "wrapper/footprint.h"
#include "wrapper/pending.h"

/* It answers at once unless somebody has stopped it. */
enum { PATIENCE_MS = 1000 };

typedef struct {
    int serial;
    int signal;
    pid_t sender;
    int seen;
} Question;

/* `pkill buildstat` must miss the witness, or it would pass for a signal to the group. */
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
    footprint_shrink();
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

Witness witness_start(char *const *argv)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (Witness){.pid = -1, .socket = -1};
    pid_t pid = child_fork();
    if (pid == 0) {
        disguise(argv);
        answer_questions(ends[1]);
    }
    close(ends[1]);
    return (Witness){.pid = pid, .socket = ends[0]};
}

/* The kernel signals a group's newest members first, so the witness has its copy before we do. */
bool witness_saw(Witness *witness, int signal, pid_t sender)
{
    Question question = {++witness->questions, signal, sender, false};
    if (send(witness->socket, &question, sizeof question, MSG_NOSIGNAL) != sizeof question)
        return false;
    struct pollfd answer = {.fd = witness->socket, .events = POLLIN};
    while (poll(&answer, 1, PATIENCE_MS) > 0) {
        if (read(witness->socket, &question, sizeof question) != sizeof question)
            return false;
        if (question.serial == witness->questions)
            return question.seen;
    }
    kill(witness->pid, SIGCONT);
    return false;
}

void witness_dismiss(Witness *witness)
{
    if (witness->socket >= 0)
        close(witness->socket);
    child_kill(witness->pid);
}
