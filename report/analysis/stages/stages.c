/* The pass that gives each invocation a stage, and each stage its figures. */
#include <string.h>

#include "report/analysis/stages/staging.h"
#include "report/analysis/stages/totals.h"

/* More names than any real path has, even that of a Go package. */
constexpr int MAX_STAGE_DEPTH = 16;

/* In place of an invocation's index: several, of different stages. */
constexpr int32_t MIXED = -2;

/* A recipe's shell, or the rm or mv in it, is there only for the sake of other work. */
static bool is_auxiliary(const Staging *staging, size_t index)
{
    const Invocation *invocation = &staging->items[index];
    if (invocation->configures || invocation->is_enclosed || invocation->hints->server != nullptr)
        return false;
    return invocation->role == ROLE_UTILITY || invocation->kind == KIND_DRIVER ||
           (invocation->role == ROLE_SHELL && !invocation->has_script);
}

static bool same_stage(const Assignment *a, const Assignment *b)
{
    return a->pass == b->pass && a->component == b->component && a->phase == b->phase;
}

/* They go with the work beneath or beside them, if all of that is in one stage. */
static void attach_auxiliaries(Staging *staging)
{
    Assignment *assignments = staging->assignments;
    /* For each invocation, one that stands for all the work beneath it; or NONE, or MIXED. */
    g_autofree int32_t *work = g_new(int32_t, staging->count);
    for (size_t i = 0; i < staging->count; i++)
        work[i] = is_auxiliary(staging, i) ? NONE : (int32_t)i;
    for (size_t i = staging->count; i-- > 1;) {
        int32_t parent = staging_parent(staging, i), own = work[i];
        int32_t *above = &work[parent];
        if (own == NONE || *above == parent || *above == MIXED)
            continue;
        bool agrees =
            *above == NONE || (own != MIXED && same_stage(&assignments[own], &assignments[*above]));
        *above = agrees ? own : MIXED;
    }
    for (size_t i = 0; i < staging->count; i++) {
        int32_t parent = staging_parent(staging, i);
        /* What a build tool runs side by side are separate recipes. */
        if (work[i] == NONE && parent != NONE && staging->items[parent].role != ROLE_BUILD_TOOL)
            work[i] = work[parent];
        if (work[i] < 0)
            continue;
        assignments[i].phase = assignments[work[i]].phase;
        if (!assignments[i].by_rule) {
            assignments[i].component = assignments[work[i]].component;
            assignments[i].pass = assignments[work[i]].pass;
        }
    }
}

/* `path` may be empty, and may have empty names. */
static Stage new_stage(const Staging *staging, const Step *step, const char *path, Phase phase)
{
    g_auto(GStrv) names = g_strsplit(path, "/", MAX_STAGE_DEPTH);
    Stage stage = {
        .path = g_new0(const char *, g_strv_length(names) + 2),
        .phase = phase,
        .in_pass = step->name != nullptr,
        .start_ns = INT64_MAX,
        .peak_memory_bytes = UNKNOWN,
        .usage = USAGE_UNKNOWN,
    };
    if (step->name != nullptr)
        stage.path[stage.depth++] = staging_intern(staging, step->name);
    for (char **name = names; *name != nullptr; name++) {
        if (**name != '\0')
            stage.path[stage.depth++] = staging_intern(staging, *name);
    }
    if (stage.depth == 0)
        stage.path[stage.depth++] = staging_intern(staging, TOP_STAGE);
    return stage;
}

/* Sets `key` to the phase's digit and the path. */
static const char *stage_key(GString *key, const Assignment *assignment)
{
    const char *component =
        g_str_equal(assignment->component, TOP_STAGE) ? "" : assignment->component;
    g_string_append_c(g_string_truncate(key, 0), (char)('0' + assignment->phase));
    g_string_append(key, assignment->pass ?: "");
    g_string_append(key, assignment->pass != nullptr && *component != '\0' ? "/" : "");
    return g_string_append(key, component)->str;
}

/* Appends the step's stages to `list`, and gives each of its invocations an index into that. */
static void collect_stages(const Staging *staging, const Step *step, GArray *list,
                           int32_t *of_invocation)
{
    g_autoptr(GHashTable) indices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GString) key = g_string_new(nullptr);
    size_t first_stage = list->len;
    for (size_t i = 0; i < staging->count; i++) {
        const Assignment *own = &staging->assignments[i];
        int32_t parent = staging_parent(staging, i);
        void *index = nullptr;
        /* Most share their parent's stage, which saves the search. */
        if (parent != NONE && same_stage(own, &staging->assignments[parent])) {
            index = GINT_TO_POINTER(of_invocation[parent]);
        } else if (!g_hash_table_lookup_extended(indices, stage_key(key, own), nullptr, &index)) {
            Stage stage = new_stage(staging, step, key->str + 1, own->phase);
            stage.in_pass |= own->pass != nullptr;
            index = GUINT_TO_POINTER(list->len);
            g_hash_table_insert(indices, g_strdup(key->str), index);
            g_array_append_val(list, stage);
        }
        of_invocation[i] = GPOINTER_TO_INT(index);
        Stage *stage = &g_array_index(list, Stage, of_invocation[i]);
        stage->invocation_count++;
        stage->start_ns = MIN(stage->start_ns, staging->items[i].start_ns);
        stage->end_ns = MAX(stage->end_ns, staging->items[i].end_ns);
        stage->weighted_ns += staging->items[i].weighted_ns;
        usage_fold(&stage->usage, &staging->items[i].usage);
    }

    Usage rest = totals_unattributed(step->recording, (Stage *)list->data + first_stage,
                                     list->len - first_stage);
    if (rest.cpu_ns > 0 || rest.read_bytes > 0 || rest.write_bytes > 0 || rest.major_faults > 0) {
        Stage stage = new_stage(staging, step, UNATTRIBUTED_STAGE, PHASE_OTHER);
        stage.start_ns = step->start_ns;
        stage.end_ns = step->start_ns + step->recording->run.wall_ns;
        stage.usage = rest;
        g_array_append_val(list, stage);
    }
}

/* Appends the stages of each step to `list`. */
static bool stage_steps(Stages *stages, const StageRules *rules, GArray *list, GError **error)
{
    const Invocations *invocations = stages->invocations;
    /* Each step's invocations lie together, after the one that stands above the steps. */
    size_t end = invocations->recording->step_count > 0 ? 1 : 0;
    for (size_t i = 0; i < recording_step_count(invocations->recording); i++) {
        Step step = recording_step(invocations->recording, i);
        size_t first = end;
        while (end < invocations->count && step_has_process(&step, invocations->items[end].process))
            end++;
        g_autofree Assignment *assignments = g_new(Assignment, end - first);
        Staging staging = {invocations, &invocations->items[first],    assignments,
                           end - first, step.recording->run.directory, stages->storage};
        StageRules recorded = {step.recording->stage_rules, step.recording->stage_rule_count};
        assign_phases(&staging);
        assign_components(&staging);
        if (!assign_by_rules(&staging, rules != nullptr ? *rules : recorded, stages->rule_problems,
                             error))
            return false;
        attach_auxiliaries(&staging);
        collect_stages(&staging, &step, list, &stages->of_invocation[first]);
    }
    return true;
}

Stages *stages_build(const Invocations *invocations, const StageRules *rules, GError **error)
{
    Stages *stages = g_new(Stages, 1);
    *stages = (Stages){
        .invocations = invocations,
        .of_invocation = g_new0(int32_t, invocations->count),
        .rule_problems = g_array_new(false, false, sizeof(RuleProblem)),
        .storage = g_string_chunk_new(1 << 12),
    };
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(Stage));
    bool staged = stage_steps(stages, rules, list, error);
    stages->items = g_array_steal(list, &stages->count);
    if (!staged) {
        stages_free(stages);
        return nullptr;
    }
    totals_find(stages);
    return stages;
}

void stages_free(Stages *stages)
{
    for (size_t i = 0; i < stages->count; i++)
        g_free(stages->items[i].path);
    g_free(stages->items);
    g_free(stages->of_invocation);
    g_array_unref(stages->rule_problems);
    g_string_chunk_free(stages->storage);
    g_free(stages);
}
