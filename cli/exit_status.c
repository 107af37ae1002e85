#include "cli/exit_status.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/options.h"
#include "collectors/kernel_text.h"
#include "wrapper/pending_signals.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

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

/* The kernel says "no such file" of a program that exists, when its interpreter does not. */
static char *explain_interpreter(const char *path)
{
    char line[256];
    kernel_read(*path == '/' ? "" : ".", path, line, sizeof line);
    if (!g_str_has_prefix(line, "#!"))
        return g_strdup("its loader is missing; it may be built for another system");
    char *interpreter = line + 2 + strspn(line + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    if (g_str_has_suffix(interpreter, "\r"))
        return g_strdup("its #! line ends in a carriage return; save it with Unix line ends");
    g_autofree char *shown = g_strescape(interpreter, nullptr);
    return g_strdup_printf("its interpreter %s is missing", shown);
}

static char *explain_missing(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    if (path != nullptr)
        return explain_interpreter(path);
    if (g_regex_match_simple("^\\w+=", program, G_REGEX_RAW, 0))
        return g_strdup("command not found; to set a variable, write `-- env NAME=VALUE COMMAND`");
    if (strchr(program, ' ') != nullptr)
        return g_strdup("command not found; leave the quotes off, or write `-- sh -c 'COMMAND'`");
    return g_strdup(strchr(program, '/') == nullptr ? "command not found" : g_strerror(ENOENT));
}

int refuse_command(const char *program, int cause)
{
    g_autofree char *reason = cause == ENOENT ? explain_missing(program) : nullptr;
    complain("%s: %s", program, reason ?: g_strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
