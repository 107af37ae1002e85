#include "cli/ending.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "cli/options.h"
#include "wrapper/children.h"
#include "wrapper/pending.h"

static const int END_SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, 0};

void ending_run(void (*conclude)(const void *data), const void *data)
{
    sigset_t ends = signal_set(END_SIGNALS);
    discard_pending(&ends); /* those were meant for the build */
    for (const int *signal = END_SIGNALS; *signal != 0; signal++) {
        struct sigaction callers;
        if (sigaction(*signal, NULL, &callers) == 0 && callers.sa_handler == SIG_IGN)
            sigdelset(&ends, *signal);
    }
    Child child = {.pid = child_fork()};
    if (child.pid <= 0)
        conclude(data);
    if (child.pid == 0)
        exit(EXIT_SUCCESS);
    if (child.pid < 0 || !child_await(&child, ends) || child.wait_status == 0)
        return;
    bool killed = WIFSIGNALED(child.wait_status) && WTERMSIG(child.wait_status) == SIGKILL;
    complain("the summary %s; the build is unaffected",
             killed ? "was killed, as happens when memory runs out" : "crashed");
}

static void die_of(int signal)
{
    /* The command has left its own core file, if any. Ours would overwrite it. */
    prctl(PR_SET_DUMPABLE, 0);
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigset_t only = signal_set((int[]){signal, 0});
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(signal);
}

void end_as_command_did(int wait_status)
{
    if (WIFEXITED(wait_status))
        exit(WEXITSTATUS(wait_status));
    die_of(WTERMSIG(wait_status));
    /* The first process of a container cannot be killed from within. */
    exit(128 + WTERMSIG(wait_status));
}
