#include "cli/exit_status.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "wrapper/pending_signals.h"

static void die_of(int signal)
{
    /* The command has left its own core file, if any. Ours would overwrite it. */
    prctl(PR_SET_DUMPABLE, 0);
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, nullptr);
    sigset_t only = signal_set((int[]){signal, 0});
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    raise(signal);
}

static void report_lost_summary(int status)
{
    const char *text = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL
                           ? "buildstat: the summary was killed, as happens when memory runs out; "
                             "try `buildstat report`\n"
                           : "buildstat: the summary crashed; the build is unaffected\n";
    (void)!write(STDERR_FILENO, text, strlen(text));
}

void end_as_command_did(const RunOutcome *outcome, bool quiet)
{
    if (outcome->summary_status != 0 && !quiet)
        report_lost_summary(outcome->summary_status);
    if (WIFEXITED(outcome->wait_status))
        _exit(WEXITSTATUS(outcome->wait_status));
    die_of(WTERMSIG(outcome->wait_status));
    /* The first process of a container cannot be killed from within. */
    _exit(128 + WTERMSIG(outcome->wait_status));
}
