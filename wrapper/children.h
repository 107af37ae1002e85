/* The processes in which buildstat does its own work, so that their death cannot end the one that
 * the caller waits on. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    int socket; /* carries messages between it and its parent */
    bool ended;
    int wait_status;
} Child;

/* Returns as fork does. The child ends with its parent, and leaves no core file in the build. */
pid_t child_fork(void);

/* The same with a socket. It returns in both processes, and in the child `pid` is 0. */
bool child_start(Child *child, GError **error);
/* Closes the socket, and kills the child. */
void child_stop(const Child *child);

/* These serve both ends of the socket, and fail once the other is closed. */
bool child_send(const Child *child, const void *message, size_t size);
bool child_receive(const Child *child, void *message, size_t size);

/* Takes the result of a fork, and returns it in the parent. The child only waits to be killed. */
pid_t child_idle(pid_t pid, GError **error);

/* Takes a result of wait. A stopped child is continued, since the build may depend on it. */
void child_changed(Child *child, int wait_status);

/* Waits for its end. It is sent any of `signals` that come meanwhile. Those and SIGCHLD must be
 * blocked. */
void child_await(Child *child, sigset_t signals);

/* Kills it, unless it has been reaped already: its pid is then no longer ours to signal. */
void child_kill(pid_t pid);
