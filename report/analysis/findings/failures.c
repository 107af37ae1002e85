/* Many programs fail in a good build: probes, conditions, recipes whose errors are ignored. So the
 * blame is followed down from the command, through those failures that a parent acted on. */
#include "report/analysis/findings/failures.h"

#include <signal.h>
#include <sys/wait.h>

#include "base/heap.h"
#include "recording/model/words.h"
#include "toolchains/failure_signs.h"
#include "toolchains/schedulers.h"

/* After a failure, make still runs the remaining lines of the recipes that it has begun. */
constexpr int32_t MOST_LINES_PER_RECIPE = 4;

/* How far a failed child explains its parent's failure. */
typedef enum : uint8_t { BLAME_NONE, BLAME_IF_NO_OTHER, BLAME_SURE } Blame;

typedef struct {
    /* Of its children. The counts leave out utilities, which may only clean up. */
    int64_t last_start_ns;
    int32_t started_count;
    int32_t running_count;
    const Invocation *ignored;
    Blame surest;

    int32_t most_started; /* by its parent in all, if that started nothing new after its end */
    int32_t answers_to;   /* the invocation that its failure would fail */
    Blame blame;
    bool passes_blame; /* it is to blame, unless a child is */
    bool keeps_going;
    bool hands_down_option; /* make -k, to the makes beneath it */
    bool is_cause;
} Suspect;

static bool has_failed(const Invocation *invocation)
{
    int status = (int)invocation->wait_status;
    return status > 0 && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE);
}

static void end_children(const Invocations *invocations, Suspect *suspects, Heap *running,
                         double until_ns)
{
    while (heap_has_due(running, until_ns)) {
        int32_t ended = heap_pop(running);
        Suspect *parent = &suspects[invocations->items[ended].parent];
        parent->running_count -= invocations->items[ended].role != ROLE_UTILITY;
        suspects[ended].most_started =
            parent->started_count + MOST_LINES_PER_RECIPE * parent->running_count;
    }
}

static void count_children(const Invocations *invocations, Suspect *suspects)
{
    g_auto(Heap) running = {};
    for (size_t rank = 1; rank < invocations->count; rank++) {
        int32_t i = invocations_launched(invocations, rank);
        const Invocation *child = &invocations->items[i];
        end_children(invocations, suspects, &running, (double)invocation_launch_ns(child));
        Suspect *parent = &suspects[child->parent];
        parent->last_start_ns = invocation_launch_ns(child);
        parent->started_count += child->role != ROLE_UTILITY;
        parent->running_count += child->role != ROLE_UTILITY;
        heap_push(&running, (double)child->end_ns, i);
    }
    end_children(invocations, suspects, &running, G_MAXDOUBLE);
}

/* Nobody expects these to fail, so they count even where a parent cleaned up after them. */
static bool is_building(const Invocation *invocation, Phase phase)
{
    if (invocation->kind == KIND_DRIVER && invocation->role != ROLE_BUILD_TOOL)
        return phase == PHASE_COMPILE || phase == PHASE_LINK || phase == PHASE_ARCHIVE;
    return phase != PHASE_CONFIGURE &&
           (invocation->role == ROLE_BUILD_TOOL || builds_a_file(invocation->kind));
}

/* A server cancels its other actions after a failure, or else goes on with them. */
static Blame blame_action(const Invocation *action, Phase phase, bool was_last)
{
    int status = (int)action->wait_status;
    bool was_cancelled =
        WIFSIGNALED(status) && (WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGKILL);
    bool counts = phase == PHASE_OTHER ? was_last : phase != PHASE_CONFIGURE;
    return counts && !was_cancelled ? BLAME_SURE : BLAME_NONE;
}

static Blame blame_child(const Profile *profile, const Suspect *suspects, size_t index)
{
    const Invocation *child = &profile->invocations->items[index];
    const Invocation *parent = &profile->invocations->items[child->parent];
    const Suspect *above = &suspects[child->parent];
    Phase phase = stage_of(profile->stages, child)->phase;
    bool was_last = child->end_ns >= above->last_start_ns;
    if (parent->hints->server != nullptr)
        return blame_action(child, phase, was_last);
    const Scheduler *scheduler = scheduler_named(parent->tool);
    /* A makefile's $(shell) asks the compiler what it can do, and then make reads on. */
    if (phase == PHASE_CONFIGURE && is_toolchain(child->role) && scheduler != nullptr &&
        scheduler->starts_each_line)
        return BLAME_NONE;
    if (was_last || above->keeps_going)
        return BLAME_SURE;
    if (!is_building(child, phase))
        return BLAME_NONE;
    return above->started_count <= suspects[index].most_started ? BLAME_SURE : BLAME_IF_NO_OTHER;
}

static void find_who_keeps_going(const Profile *profile, Suspect *suspects)
{
    g_auto(Words) words = {};
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *each = &profile->invocations->items[i];
        if (!has_failed(each))
            continue;
        words_read(&words, profile->recording, invocation_command(profile->invocations, each));
        bool is_told = keeps_going_after_failure(each->tool, words.argv);
        bool is_build_tool = each->role == ROLE_BUILD_TOOL;
        Suspect *own = &suspects[i];
        own->hands_down_option =
            (is_told && is_build_tool) || (i > 0 && suspects[each->parent].hands_down_option);
        own->keeps_going = is_told || (is_build_tool && own->hands_down_option);
    }
    /* Every step of a joined build ran. */
    suspects[0].keeps_going |= profile->recording->step_count > 0;
}

/* A server outlives the build, so its actions fail the client that started it. */
static void weigh_failures(const Profile *profile, Suspect *suspects)
{
    const Invocation *all = profile->invocations->items;
    g_autofree int32_t *failed_above = g_new0(int32_t, profile->invocations->count);
    for (int32_t i = 1; i < (int32_t)profile->invocations->count; i++) {
        int32_t parent = all[i].parent;
        failed_above[i] = has_failed(&all[i]) ? i : failed_above[parent];
        if (!has_failed(&all[i]))
            continue;
        Suspect *own = &suspects[i];
        own->answers_to = all[parent].hints->server != nullptr ? failed_above[parent] : parent;
        own->blame = blame_child(profile, suspects, (size_t)i);
        suspects[own->answers_to].surest = MAX(suspects[own->answers_to].surest, own->blame);
    }
}

static void mark_as_cause(const Profile *profile, Suspect *own, const Invocation *invocation)
{
    own->is_cause = true;
    /* What a configure script starts is meant to fail now and then. */
    own->passes_blame = stage_of(profile->stages, invocation)->phase != PHASE_CONFIGURE ||
                        invocation->role == ROLE_BUILD_TOOL || invocation->role == ROLE_SHELL;
}

static void pass_blame(const Profile *profile, Suspect *suspects)
{
    const Invocation *all = profile->invocations->items;
    mark_as_cause(profile, &suspects[0], &all[0]);
    for (size_t i = 1; i < profile->invocations->count; i++) {
        Suspect *own = &suspects[i], *parent = &suspects[own->answers_to];
        if (own->blame == BLAME_NONE || !parent->passes_blame || own->blame < parent->surest)
            continue;
        /* A script may report a failure late, but a build tool stops at one that counts. */
        if (own->blame == BLAME_IF_NO_OTHER && all[own->answers_to].role == ROLE_BUILD_TOOL) {
            parent->ignored = &all[i];
        } else {
            parent->is_cause = false;
            mark_as_cause(profile, own, &all[i]);
        }
    }
}

GArray *failures_find(const Profile *profile)
{
    const Invocations *invocations = profile->invocations;
    GArray *failures = g_array_new(false, false, sizeof(Failure));
    if (!recording_has_failed(profile->recording))
        return failures;
    g_autofree Suspect *suspects = g_new0(Suspect, invocations->count);
    find_who_keeps_going(profile, suspects);
    count_children(invocations, suspects);
    weigh_failures(profile, suspects);
    pass_blame(profile, suspects);
    for (size_t i = 0; i < invocations->count; i++) {
        if (suspects[i].is_cause && has_failed(&invocations->items[i]))
            g_array_append_vals(
                failures, &(Failure){&invocations->items[i], .ignored = suspects[i].ignored}, 1);
    }
    failures_explain(profile, failures);
    const Failure *first = failures->len > 0 ? (const Failure *)failures->data : nullptr;
    if (first != nullptr && first->invocation == invocations->items &&
        first->kind == FAILURE_PLAIN && first->invocation->main_source == nullptr)
        g_array_set_size(failures, 0);
    return failures;
}
