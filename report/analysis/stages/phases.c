/* What an invocation inherits from those that started it. */
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "report/analysis/stages/stages.h"

/* Goals nest a few deep. This only bounds the search in an absurd tree. */
enum { MAX_GOAL_DEPTH = 32 };

/* "stage2" of all-stage2 or configure-stage2-gcc, and likewise "stageprofile". Or null. */
static const char *pass_named_in(Staging *staging, const char *goal)
{
    const char *word = goal != nullptr ? strstr(goal, "stage") : nullptr;
    if (word == nullptr || (word > goal && g_ascii_isalnum(word[-1])))
        return nullptr;
    g_autofree char *name = g_strndup(word, strcspn(word, "-_"));
    const char *rest = name + strlen("stage");
    bool is_pass = g_ascii_isdigit(*rest) ||
                   is_listed(rest, "profile train feedback autoprofile autofeedback");
    return is_pass ? staging_intern(staging, name) : nullptr;
}

/* A new array of the pass that each invocation starts, or null. A goal under which other passes
 * run is none itself: GCC's stage3-bubble runs all three. */
static const char **find_named_passes(Staging *staging)
{
    static const char SEVERAL[] = "";
    const Profile *profile = staging->profile;
    const char **passes = g_new(const char *, profile->invocations->count);
    g_autofree const char **within = g_new0(const char *, profile->invocations->count);
    for (size_t i = profile->invocations->count; i-- > 0;) {
        const char *own = pass_named_in(staging, staging->intents[i].goal);
        const char *found =
            own == nullptr || within[i] == nullptr || within[i] == own ? within[i] ?: own : SEVERAL;
        passes[i] = found == own ? own : nullptr;
        if (i > 0 && found != nullptr) {
            const char **above = &within[profile->invocations->items[i].parent];
            *above = *above == nullptr || *above == found ? found : SEVERAL;
        }
    }
    return passes;
}

static const char *name_of_goal(const char *goal)
{
    return g_str_has_prefix(goal, "all-") && goal[strlen("all-")] ? goal + strlen("all-") : goal;
}

/* `askers` has, for each invocation, the nearest builder above it that was given a goal. */
static void mark_rival_goals(Staging *staging, const int32_t *askers, int32_t a, int32_t b)
{
    const Intent *intents = staging->intents;
    for (int depth = 0; depth < MAX_GOAL_DEPTH; depth++) {
        a = askers[a];
        b = askers[b];
        if (a == NONE || b == NONE || a == b)
            return;
        if (intents[a].goal == intents[b].goal)
            continue;
        if (askers[a] == askers[b]) {
            staging->assignments[a].pass = staging_intern(staging, name_of_goal(intents[a].goal));
            staging->assignments[b].pass = staging_intern(staging, name_of_goal(intents[b].goal));
        }
        return;
    }
}

/* Goals that compile the same objects over again are passes, whatever they are called. */
static void find_repeated_passes(Staging *staging)
{
    const Profile *profile = staging->profile;
    g_autofree int32_t *askers = g_new(int32_t, profile->invocations->count);
    g_autoptr(GHashTable) compilers = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        int32_t parent = invocation->parent;
        askers[i] = parent == NONE || staging->intents[parent].goal ? parent : askers[parent];
        if (askers[i] == NONE || invocation->kind != KIND_COMPILE ||
            invocation->output == nullptr || staging->assignments[i].enclosed ||
            staging->assignments[i].pass != nullptr)
            continue;
        const Invocation *earlier = g_hash_table_lookup(compilers, invocation->output);
        if (earlier != nullptr)
            mark_rival_goals(staging, askers, (int32_t)(earlier - profile->invocations->items),
                             (int32_t)i);
        g_hash_table_insert(compilers, (char *)invocation->output, (void *)invocation);
    }
    for (size_t i = 1; i < profile->invocations->count; i++) {
        Assignment *assignment = &staging->assignments[i];
        assignment->pass =
            assignment->pass ?: staging->assignments[profile->invocations->items[i].parent].pass;
    }
}

static bool is_named_like_a_test(const char *path)
{
    return matches_listed(
        path_name(path),
        "test tests test_* test-* test.* *_test *-test *_tests *-tests *unittest *unittests "
        "*_test.py *_test.sh *.test runtests* run-tests* run_tests*");
}

/* `asked` is the phase that the goals above it stand for. `built` holds the outputs so far. */
static Phase phase_of(const Invocation *invocation, const Intent *intent, Phase asked,
                      GHashTable *built)
{
    static const Phase PHASES[] = {
        [KIND_COMPILE] = PHASE_COMPILE, [KIND_LINK] = PHASE_LINK, [KIND_ARCHIVE] = PHASE_ARCHIVE};
    /* Installing a library indexes it again. */
    if (asked == PHASE_INSTALL && invocation->input_count > 0 &&
        invocation->inputs[0] == invocation->output)
        return asked;
    if (builds_a_file(invocation->kind))
        return PHASES[invocation->kind];
    /* `make check` first builds whatever is missing. */
    if (invocation->output != nullptr && is_source_file(invocation->output) &&
        intent->phase != PHASE_CONFIGURE)
        return PHASE_GENERATE;
    bool is_generator = intent->role == ROLE_PROGRAM && intent->phase == PHASE_GENERATE;
    if (intent->encloses || is_generator || asked == PHASE_OTHER || intent->role == ROLE_BUILDER) {
        const char *file = intent->has_script ? invocation->inputs[0] : intent->program;
        bool is_own = intent->has_script || g_hash_table_contains(built, file);
        if (is_own && is_named_like_a_test(file))
            return PHASE_TEST;
        if (intent->phase != PHASE_OTHER)
            return intent->phase;
        if (is_own && !intent->has_script)
            return PHASE_GENERATE;
    }
    return asked;
}

/* A goal is a step, and so is a program that a script runs outside any builder. */
static const char *step_of(const Staging *staging, const Invocation *invocation,
                           const Intent *intent)
{
    if (invocation->parent == NONE)
        return nullptr;
    const Assignment *above = &staging->assignments[invocation->parent];
    Role caller = staging->intents[invocation->parent].role;
    if (intent->goal != nullptr && intent->phase == PHASE_OTHER)
        return name_of_goal(intent->goal);
    if (above->step != nullptr || above->project != nullptr ||
        (caller != ROLE_SHELL && caller != ROLE_INTERPRETER) ||
        (intent->phase != PHASE_OTHER && intent->phase != PHASE_GENERATE))
        return above->step;
    if (intent->has_script)
        return path_name(invocation->inputs[0]);
    return intent->role == ROLE_PROGRAM && invocation->kind != KIND_DRIVER ? invocation->tool
                                                                           : nullptr;
}

/* `meson test` and `meson install` first have Ninja bring the build up to date. */
static bool builds_for_meson(const Profile *profile, const Invocation *invocation,
                             const Intent *intent)
{
    return intent->is_project &&
           g_str_has_prefix(profile->invocations->items[invocation->parent].tool, "meson");
}

void assign_phases(Staging *staging)
{
    const Profile *profile = staging->profile;
    const Assignment top = {.phase = PHASE_OTHER};
    g_autofree const char **passes = find_named_passes(staging);
    g_autoptr(GHashTable) built = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        const Intent *intent = &staging->intents[i];
        const Assignment *above = i > 0 ? &staging->assignments[invocation->parent] : &top;
        Assignment *own = &staging->assignments[i];
        *own = *above;
        if (above->enclosed)
            continue;

        bool is_asked = (above->phase == PHASE_TEST || above->phase == PHASE_INSTALL) &&
                        !builds_for_meson(profile, invocation, intent);
        own->phase = phase_of(invocation, intent, is_asked ? above->phase : PHASE_OTHER, built);
        own->enclosed = intent->encloses;
        own->pass = passes[i] ?: above->pass;
        own->step = pass_named_in(staging, intent->goal) != nullptr
                        ? nullptr
                        : step_of(staging, invocation, intent);
        if (intent->role == ROLE_BUILDER && (own->project == nullptr || intent->is_project) &&
            !own->enclosed)
            own->project = intent->directory;
        if (builds_a_file(invocation->kind) && invocation->output != nullptr)
            g_hash_table_add(built, (char *)invocation->output);
    }
    find_repeated_passes(staging);
}
