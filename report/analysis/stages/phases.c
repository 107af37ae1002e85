#include "report/analysis/stages/phases.h"

#include "toolchains/build_names.h"

/* Goals nest a few deep. This only bounds the search in an absurd tree. */
constexpr int MAX_GOAL_DEPTH = 32;

/* `a` and `b` made the same object. Makes passes of the sibling goals that led to them, if any.
 * `goal_above` has, for each invocation, the nearest build tool above it that was given a goal. */
static void mark_repeating_goals(Staging *staging, const int32_t *goal_above, int32_t a, int32_t b)
{
    for (int depth = 0; depth < MAX_GOAL_DEPTH; depth++) {
        a = goal_above[a];
        b = goal_above[b];
        if (a == NONE || b == NONE || a == b)
            return;
        const char *first = staging->items[a].hints->goal, *second = staging->items[b].hints->goal;
        if (first == second)
            continue;
        if (goal_above[a] == goal_above[b]) {
            staging->assignments[a].pass = staging_intern(staging, goal_name(first));
            staging->assignments[b].pass = staging_intern(staging, goal_name(second));
        }
        return;
    }
}

/* Goals that compile the same objects over again are passes, whatever they are called. */
static void find_repeated_passes(Staging *staging)
{
    Assignment *assignments = staging->assignments;
    g_autofree int32_t *goal_above = g_new(int32_t, staging->count);
    g_autoptr(GHashTable) compilers = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < staging->count; i++) {
        const Invocation *invocation = &staging->items[i];
        int32_t parent = staging_parent(staging, i);
        goal_above[i] =
            parent == NONE || staging->items[parent].hints->goal ? parent : goal_above[parent];
        if (goal_above[i] == NONE || invocation->kind != KIND_COMPILE ||
            invocation->output == nullptr || invocation->is_enclosed ||
            assignments[i].pass != nullptr)
            continue;
        const Invocation *earlier = g_hash_table_lookup(compilers, invocation->output);
        if (earlier != nullptr)
            mark_repeating_goals(staging, goal_above, (int32_t)(earlier - staging->items),
                                 (int32_t)i);
        g_hash_table_insert(compilers, (char *)invocation->output, (void *)invocation);
    }
    for (size_t i = 1; i < staging->count; i++)
        assignments[i].pass = assignments[i].pass ?: assignments[staging_parent(staging, i)].pass;
}

/* `asked` is the phase that the goals above it stand for. `built` holds the outputs so far. */
static Phase phase_of(const Invocation *invocation, Phase asked, GHashTable *built)
{
    static const Phase PHASES[] = {
        [KIND_COMPILE] = PHASE_COMPILE, [KIND_LINK] = PHASE_LINK, [KIND_ARCHIVE] = PHASE_ARCHIVE};
    Phase own = invocation->command_phase;
    if (invocation->configures)
        return PHASE_CONFIGURE;
    /* Installing a library indexes it again. */
    if (asked == PHASE_INSTALL && invocation->input_count > 0 &&
        invocation->inputs[0] == invocation->output)
        return asked;
    if (builds_a_file(invocation->kind))
        return PHASES[invocation->kind];
    /* `make check` first builds whatever is missing. */
    if (invocation->output != nullptr && is_source_file(invocation->output))
        return PHASE_GENERATE;
    bool is_generator = invocation->role == ROLE_PROGRAM && own == PHASE_GENERATE;
    if (invocation->encloses || is_generator || asked == PHASE_OTHER ||
        invocation->role == ROLE_BUILD_TOOL) {
        const char *program = invocation->hints->program;
        bool was_built = program != nullptr && g_hash_table_contains(built, program);
        if (invocation->has_script ? is_named_like_a_test(invocation->inputs[0])
                                   : was_built && is_named_like_a_test(program))
            return PHASE_TEST;
        if (own != PHASE_OTHER)
            return own;
        if (was_built)
            return PHASE_GENERATE;
    }
    return asked;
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
    g_autoptr(GHashTable) built = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < staging->count; i++) {
        const Invocation *invocation = &staging->items[i], *parent = nullptr;
        Assignment above = {.project = NONE, .phase = PHASE_OTHER}, *own = &staging->assignments[i];
        if (i > 0) {
            parent = &staging->items[staging_parent(staging, i)];
            above = staging->assignments[parent - staging->items];
        }
        *own = above;
        if (i > 0 && parent->is_enclosed)
            continue;

        bool is_asked = i > 0 && (above.phase == PHASE_TEST || above.phase == PHASE_INSTALL) &&
                        !(parent->hints->builds_first && invocation->hints->is_project);
        own->phase = phase_of(invocation, is_asked ? above.phase : PHASE_OTHER, built);
        g_autofree char *pass = pass_named_in(invocation->hints->goal ?: "");
        own->pass = pass != nullptr ? staging_intern(staging, pass) : above.pass;
        own->task = i > 0 && pass == nullptr ? task_of(invocation, parent, &above) : nullptr;
        if (invocation->role == ROLE_BUILD_TOOL && !invocation->is_enclosed &&
            (above.project == NONE || invocation->hints->is_project))
            own->project = (int32_t)i;
        if (builds_a_file(invocation->kind) && invocation->output != nullptr)
            g_hash_table_add(built, (char *)invocation->output);
    }
    find_repeated_passes(staging);
}
