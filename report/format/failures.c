#include "report/format/failures.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/paths.h"
#include "report/analysis/labels.h"
#include "report/format/run.h"
#include "report/format/summary_tables.h"
#include "report/format/units.h"
#include "toolchains/build_servers.h"

/* By convention, the exit status of a wrapper whose command ran out of time. */
constexpr int TIMEOUT_STATUS = 124;

static const char *how_it_ended(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status) == TIMEOUT_STATUS ? "Timed out" : "Failed";
    /* These come from outside. A crash is the program's own failure. */
    return WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGKILL ? "Killed" : "Failed";
}

static char *describe_own_failure(const Profile *profile, const Failure *failure)
{
    if (recording_is_sampled(profile->recording) || profile->recording->run.lost_events > 0)
        return g_strdup("No job was seen to fail, but some processes were not captured.");
    const BuildServer *server = failure->invocation->hints->server;
    if (server != nullptr)
        return g_strdup_printf("The error arose within %s, and not in a program that it ran.",
                               server->name);
    g_autofree char *ignored = failure->ignored ? invocation_label(failure->ignored) : nullptr;
    g_autofree char *jobs = ignored != nullptr
                                ? g_strdup_printf("It went on after %s had failed", ignored)
                                : g_strdup("No job stopped it");
    return g_strconcat(jobs,
                       ": look for a missing prerequisite or program, or an error in its "
                       "build files.",
                       nullptr);
}

static char *describe_prerequisite(const Profile *profile, const RecordedFile *file)
{
    g_autofree char *path = g_build_filename("/", file->directory, file->name, nullptr);
    return g_strdup_printf("The prerequisite %s does not exist, and no rule makes it.",
                           path_beneath(path, profile->recording->run.directory) ?: path);
}

/* Or null. */
static char *describe_cause(const Profile *profile, const Failure *failure)
{
    if (failure->prerequisite != nullptr)
        return describe_prerequisite(profile, failure->prerequisite);
    if (failure->setting != nullptr)
        return g_strdup_printf("%s names a program that was not found.", failure->setting);
    switch (failure->kind) {
    case FAILURE_NOT_FOUND:
        return failure->program != nullptr
                   ? g_strdup_printf("The program %s was not found.", failure->program)
                   : g_strdup("That status means that a program was not found.");
    case FAILURE_NOT_STARTED:
        return g_strdup("It could not start a program, which is probably missing.");
    case FAILURE_CRASH: {
        g_autofree char *ending = status_ending(failure->helper_status);
        return g_strdup_printf("Its %s died of %s.", failure->program, ending);
    }
    case FAILURE_INTERNAL_ERROR:
        return g_strdup_printf("Its %s crashed, with an internal error.", failure->program);
    case FAILURE_OWN:
        return describe_own_failure(profile, failure);
    default:
        return nullptr;
    }
}

char *failure_text(const Profile *profile, const Failure *failure)
{
    const Invocation *invocation = failure->invocation;
    g_autofree char *name = summary_name_invocation(profile, invocation);
    g_autofree char *ending = status_ending(invocation->wait_status);
    g_autofree char *stage = stage_label(stage_of(profile->stages, invocation));
    g_autofree char *place =
        invocation->parent != NONE ? g_strdup_printf(" (stage: %s)", stage) : g_strdup("");
    g_autofree char *head =
        g_strdup_printf("%s: %s, with %s at %s%s.", how_it_ended((int)invocation->wait_status),
                        name, ending, show_duration(invocation->end_ns).text, place);
    g_autofree char *cause = describe_cause(profile, failure);
    return g_strjoin(" ", head, cause, nullptr);
}
