/* Many programs fail in a good build: probes, conditions, recipes whose errors are ignored. So the
 * blame is followed down from the command, through those failures that a parent acted on. */
#include "report/analysis/findings/findings.h"

#include <signal.h>
#include <sys/wait.h>

#include "recording/model/words.h"

typedef struct {
    int64_t last_start_ns; /* of its children */
    bool passes_blame;     /* it is to blame, unless a child is */
    bool keeps_going;
    bool is_cause;
} Suspect;

static bool has_failed(const Invocation *invocation)
{
    int status = (int)invocation->wait_status;
    return status > 0 && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE);
}

/* Nobody expects these to fail, so they count even where a parent cleaned up after them. */
static bool is_building(const Invocation *invocation, Phase phase)
{
    if (invocation->kind == KIND_DRIVER && invocation->role != ROLE_BUILD_TOOL)
        return phase == PHASE_COMPILE || phase == PHASE_LINK || phase == PHASE_ARCHIVE;
    return phase != PHASE_CONFIGURE &&
           (invocation->role == ROLE_BUILD_TOOL || builds_a_file(invocation->kind));
}

static void examine(const Profile *profile, Suspect *suspects, size_t index, Words *words)
{
    const Invocation *invocation = &profile->invocations->items[index];
    Suspect nobody = {.passes_blame = true}, *own = &suspects[index];
    Suspect *parent = index > 0 ? &suspects[invocation->parent] : &nobody;
    if (!parent->passes_blame || !has_failed(invocation))
        return;
    Phase phase = stage_of(profile->stages, invocation)->phase;
    bool stopped_parent = invocation->end_ns >= parent->last_start_ns;
    if (!stopped_parent && !parent->keeps_going && !is_building(invocation, phase))
        return;
    parent->is_cause = false;
    own->is_cause = true;
    /* What a configure script starts is meant to fail now and then. */
    own->passes_blame = phase != PHASE_CONFIGURE || invocation->role == ROLE_BUILD_TOOL ||
                        invocation->role == ROLE_SHELL;
    words_read(words, profile->recording, invocation_command(profile->invocations, invocation));
    bool stands_above_steps = index == 0 && profile->recording->step_count > 0;
    own->keeps_going =
        stands_above_steps || keeps_going_after_failure(invocation->tool, words->argv);
}

GPtrArray *failures_find(const Profile *profile)
{
    GPtrArray *causes = g_ptr_array_new();
    int status = (int)profile->recording->run.wait_status;
    if (status <= 0 || WIFSIGNALED(status))
        return causes;
    g_autofree Suspect *suspects = g_new0(Suspect, profile->invocations->count);
    g_auto(Words) words = {};
    for (size_t i = 1; i < profile->invocations->count; i++)
        suspects[profile->invocations->items[i].parent].last_start_ns =
            profile->invocations->items[i].start_ns;
    for (size_t i = 0; i < profile->invocations->count; i++)
        examine(profile, suspects, i, &words);
    for (size_t i = 1; i < profile->invocations->count; i++) {
        if (suspects[i].is_cause)
            g_ptr_array_add(causes, &profile->invocations->items[i]);
    }
    return causes;
}
