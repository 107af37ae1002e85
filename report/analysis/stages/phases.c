/* What an invocation inherits from those that started it. */
#include "report/analysis/stages/staging.h"

#include "toolchains/build_names.h"

/* Goals nest a few deep. This only bounds the search in an absurd tree. */
constexpr int MAX_GOAL_DEPTH = 32;

/* `a` and `b` made the same object. Goals that compile the same objects over again are passes,
 * whatever they are called, so this makes passes of the sibling goals that led to the two. */
static void mark_repeating_goals(Staging *staging, int32_t a, int32_t b)
{
    Assignment *assignments = staging->assignments;
    for (int depth = 0; depth < MAX_GOAL_DEPTH; depth++) {
        a = assignments[a].goal_above;
        b = assignments[b].goal_above;
        if (a == NONE || b == NONE || a == b)
            return;
        const char *first = staging->items[a].hints->goal, *second = staging->items[b].hints->goal;
        if (first == second)
            continue;
        if (assignments[a].goal_above == assignments[b].goal_above) {
            assignments[a].pass = staging_intern(staging, goal_name(first));
            assignments[b].pass = staging_intern(staging, goal_name(second));
        }
        return;
    }
}

/* `built` leads from each output so far to the invocation that last built it. */
static void note_output(Staging *staging, GHashTable *built, const Invocation *invocation)
{
    const Invocation *earlier = g_hash_table_lookup(built, invocation->output);
    int32_t index = (int32_t)(invocation - staging->items);
    if (earlier != nullptr && invocation->kind == KIND_COMPILE &&
        staging->assignments[index].pass == nullptr)
        mark_repeating_goals(staging, (int32_t)(earlier - staging->items), index);
    g_hash_table_insert(built, (char *)invocation->output, (void *)invocation);
}

/* Of a program that builds no file, whatever goal it runs under. */
static Phase phase_of_program(const Invocation *invocation, GHashTable *built)
{
    bool was_built = g_hash_table_contains(built, invocation->hints->program);
    if (invocation->has_script ? is_named_like_a_test(invocation->inputs[0])
                               : was_built && is_named_like_a_test(invocation->hints->program))
        return PHASE_TEST;
    return was_built ? PHASE_GENERATE : invocation->command_phase;
}

/* `asked` is the phase that the goals above it stand for: test, install or other. */
static Phase phase_of(const Invocation *invocation, Phase asked, GHashTable *built)
{
    static const Phase PHASES[] = {
        [KIND_COMPILE] = PHASE_COMPILE, [KIND_LINK] = PHASE_LINK, [KIND_ARCHIVE] = PHASE_ARCHIVE};
    if (invocation->configures)
        return PHASE_CONFIGURE;
    /* Installing a library indexes it again. */
    if (asked == PHASE_INSTALL && invocation->input_count > 0 &&
        invocation->inputs[0] == invocation->output)
        return asked;
    if (builds_a_file(invocation->kind))
        return PHASES[invocation->kind];
    /* `make check` first builds whatever is missing. */
    if ((invocation->output != nullptr && is_source_file(invocation->output)) ||
        (invocation->role == ROLE_PROGRAM && invocation->command_phase == PHASE_GENERATE))
        return PHASE_GENERATE;
    if (asked == PHASE_OTHER)
        return phase_of_program(invocation, built);
    bool has_own_goal = invocation->encloses || invocation->role == ROLE_BUILD_TOOL;
    return has_own_goal && invocation->command_phase != PHASE_OTHER ? invocation->command_phase
                                                                    : asked;
}

/* A goal is a task, and so is a program that a script runs outside any build tool. */
static const char *task_of(const Invocation *invocation, const Invocation *parent,
                           const Assignment *above)
{
    Phase phase = invocation->command_phase;
    if (invocation->hints->goal != nullptr && phase == PHASE_OTHER)
        return goal_name(invocation->hints->goal);
    if (above->task != nullptr || above->project != NONE || !runs_scripts(parent->role) ||
        (phase != PHASE_OTHER && phase != PHASE_GENERATE))
        return above->task;
    if (invocation->has_script)
        return path_name(invocation->inputs[0]);
    return invocation->role == ROLE_PROGRAM && invocation->kind != KIND_DRIVER ? invocation->tool
                                                                               : nullptr;
}

void assign_phases(Staging *staging)
{
    Assignment *assignments = staging->assignments;
    g_autoptr(GHashTable) built = g_hash_table_new(nullptr, nullptr);
    for (int32_t i = 0; i < (int32_t)staging->count; i++) {
        int32_t above = staging_parent(staging, i);
        /* The command stands in for its own parent. */
        const Invocation *invocation = &staging->items[i], *parent = &staging->items[MAX(above, 0)];
        Assignment *own = &assignments[i];
        *own = i > 0 ? assignments[above]
                     : (Assignment){.project = NONE, .goal_above = NONE, .phase = PHASE_OTHER};
        if (i > 0 && parent->is_enclosed)
            continue;

        g_autofree char *pass = pass_named_in(invocation->hints->goal ?: "");
        own->pass = pass != nullptr ? staging_intern(staging, pass) : own->pass;
        own->task = i > 0 && pass == nullptr ? task_of(invocation, parent, own) : nullptr;
        own->goal_above = parent->hints->goal != nullptr ? above : own->goal_above;
        bool is_asked = (own->phase == PHASE_TEST || own->phase == PHASE_INSTALL) &&
                        !(parent->hints->builds_first && invocation->hints->is_project);
        own->phase = phase_of(invocation, is_asked ? own->phase : PHASE_OTHER, built);
        if (invocation->role == ROLE_BUILD_TOOL && !invocation->is_enclosed &&
            (own->project == NONE || invocation->hints->is_project))
            own->project = i;
        if (builds_a_file(invocation->kind) && invocation->output != nullptr)
            note_output(staging, built, invocation);
    }
    /* A goal may have turned out to be a pass only after it had started others. */
    for (size_t i = 1; i < staging->count; i++)
        assignments[i].pass = assignments[i].pass ?: assignments[staging_parent(staging, i)].pass;
}
