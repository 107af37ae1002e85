#include "report/analysis/stages/stages.h"

#include <string.h>

/* More names than any real path has, even that of a Go package. */
enum { MAX_STAGE_DEPTH = 16 };

constexpr int MIXED = -2;

static bool is_chore(const Staging *staging, size_t index)
{
    Role role = staging->intents[index].role;
    const Assignment *assignment = &staging->assignments[index];
    if (assignment->phase == PHASE_CONFIGURE || assignment->enclosed)
        return false;
    return role == ROLE_UTILITY ||
           staging->profile->invocations->items[index].kind == KIND_DRIVER ||
           (role == ROLE_SHELL && !staging->intents[index].has_script);
}

static bool same_stage(const Assignment *a, const Assignment *b)
{
    return a->pass == b->pass && a->home == b->home && a->phase == b->phase;
}

/* A recipe's shell, and the rm or mv in it, go with the one thing that the recipe is for. */
static void attach_chores(Staging *staging)
{
    const Profile *profile = staging->profile;
    Assignment *assignments = staging->assignments;
    /* For each invocation, one that stands for all the work beneath it; or NONE, or MIXED. */
    g_autofree int32_t *purposes = g_new(int32_t, profile->invocations->count);
    for (size_t i = 0; i < profile->invocations->count; i++)
        purposes[i] = is_chore(staging, i) ? NONE : (int32_t)i;
    for (size_t i = profile->invocations->count; i-- > 1;) {
        int32_t parent = profile->invocations->items[i].parent, own = purposes[i];
        int32_t *above = &purposes[parent];
        if (own == NONE || *above == parent || *above == MIXED)
            continue;
        bool agrees =
            *above == NONE || (own != MIXED && same_stage(&assignments[own], &assignments[*above]));
        *above = agrees ? own : MIXED;
    }
    for (size_t i = 0; i < profile->invocations->count; i++) {
        int32_t parent = profile->invocations->items[i].parent;
        /* What a builder runs side by side are separate recipes. */
        if (purposes[i] == NONE && parent != NONE && staging->intents[parent].role != ROLE_BUILDER)
            purposes[i] = purposes[parent];
        if (purposes[i] < 0)
            continue;
        assignments[i].phase = assignments[purposes[i]].phase;
        if (!assignments[i].ruled) {
            assignments[i].home = assignments[purposes[i]].home;
            assignments[i].pass = assignments[purposes[i]].pass;
        }
    }
}

static Stage new_stage(Staging *staging, const Assignment *assignment, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", MAX_STAGE_DEPTH);
    Stage stage = {
        .path = g_new0(const char *, g_strv_length(names) + 2),
        .phase = assignment->phase,
        .in_pass = assignment->pass != nullptr,
        .start_ns = INT64_MAX,
        .peak_memory_bytes = UNKNOWN,
        .usage = USAGE_UNKNOWN,
    };
    for (char **name = names; *name != nullptr; name++) {
        if (**name != '\0')
            stage.path[stage.depth++] = staging_intern(staging, *name);
    }
    if (stage.depth == 0)
        stage.path[stage.depth++] = staging_intern(staging, TOP_STAGE);
    return stage;
}

/* `indices` maps the keys of the stages so far, a phase's digit and a path. `key` is a buffer. */
static int32_t find_stage(Staging *staging, const Assignment *assignment, GArray *stages,
                          GHashTable *indices, GString *key)
{
    const char *home = strcmp(assignment->home, TOP_STAGE) != 0 ? assignment->home : "";
    g_string_append_c(g_string_truncate(key, 0), (char)('0' + assignment->phase));
    g_string_append(key, assignment->pass ?: "");
    g_string_append(g_string_append(key, assignment->pass && *home ? "/" : ""), home);
    void *index = nullptr;
    if (!g_hash_table_lookup_extended(indices, key->str, nullptr, &index)) {
        Stage stage = new_stage(staging, assignment, key->str + 1);
        index = GUINT_TO_POINTER(stages->len);
        g_hash_table_insert(indices, g_strdup(key->str), index);
        g_array_append_val(stages, stage);
    }
    return GPOINTER_TO_INT(index);
}

static void collect_stages(Staging *staging)
{
    Profile *profile = staging->profile;
    const Assignment *assignments = staging->assignments;
    int32_t *of_invocation = g_new(int32_t, profile->invocations->count);
    profile->stages->of_invocation = of_invocation;
    GArray *stages = g_array_new(false, false, sizeof(Stage));
    g_autoptr(GHashTable) indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GString) key = g_string_new(nullptr);
    for (size_t i = 0; i < profile->invocations->count; i++) {
        Invocation *invocation = &profile->invocations->items[i];
        /* Most share their parent's stage, which saves the search. */
        invocation->configures = assignments[i].phase == PHASE_CONFIGURE;
        of_invocation[i] = i > 0 && same_stage(&assignments[i], &assignments[invocation->parent])
                               ? of_invocation[invocation->parent]
                               : find_stage(staging, &assignments[i], stages, indices, key);
    }
    profile->stages->count = stages->len;
    profile->stages->items = (Stage *)g_array_free(stages, false);
}

bool stages_build(Profile *profile, const Intent *intents, const StageRule *rules,
                  size_t rule_count, GError **error)
{
    g_autofree Assignment *assignments = g_new(Assignment, profile->invocations->count);
    Staging staging = {profile, intents, assignments};
    assign_phases(&staging);
    assign_components(&staging);
    if (!assign_by_rules(&staging, rules, rule_count, error))
        return false;
    attach_chores(&staging);
    collect_stages(&staging);
    return true;
}
