#include "cli/ending.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "wrapper/pending.h"

static const int END_SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, 0};
static const int CRASH_SIGNALS[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP, 0};

static volatile sig_atomic_t final_status;

static void die_of(int signal)
{
    /* The command has left its own core file, if any. Ours would overwrite it. */
    prctl(PR_SET_DUMPABLE, 0);
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigset_t only = signal_set((int[]){signal, 0});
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

static void end_at_once(G_GNUC_UNUSED int signal)
{
    _exit(exit_code(final_status));
}

static void end_after_crash(int signal)
{
    static const char APOLOGY[] = "buildstat: the summary crashed; the build is unaffected\n";
    (void)!write(STDERR_FILENO, APOLOGY, sizeof APOLOGY - 1);
    end_at_once(signal);
}

/* Those that are pending were meant for the build. */
static void handle_from_now_on(const int *signals, void (*handler)(int), bool even_if_ignored)
{
    sigset_t set = signal_set(signals);
    discard_pending(&set);
    for (; *signals != 0; signals++) {
        struct sigaction callers;
        sigaction(*signals, NULL, &callers);
        if (even_if_ignored || callers.sa_handler != SIG_IGN)
            sigaction(*signals, &(struct sigaction){.sa_handler = handler}, NULL);
    }
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

void ending_guarantee(int wait_status)
{
    final_status = wait_status;
    handle_from_now_on(CRASH_SIGNALS, end_after_crash, true);
    handle_from_now_on(END_SIGNALS, end_at_once, false);
}

void end_as_command_did(int wait_status)
{
    exit(exit_code(wait_status));
}
