#include "report/analysis/invocations/helpers.h"

#include "recording/words.h"
#include "report/analysis/paths.h"

struct HelperIndex {
    const Profile *profile;
    int32_t *first_process; /* of each invocation, or NONE */
    int32_t *next_process;  /* of the same invocation, or NONE */
    int32_t *last_exec;     /* of each process, or for a plain fork of its parent; or NONE */
};

HelperIndex *helper_index_new(const Profile *profile)
{
    const Recording *recording = profile->recording;
    HelperIndex *index = g_new(HelperIndex, 1);
    *index = (HelperIndex){profile, g_new(int32_t, profile->invocation_count),
                           g_new(int32_t, recording->process_count),
                           g_new(int32_t, recording->process_count)};
    for (size_t i = 0; i < profile->invocation_count; i++)
        index->first_process[i] = NONE;
    for (size_t i = recording->process_count; i-- > 0;) {
        int32_t *first = &index->first_process[profile->invocation_of_process[i]];
        index->next_process[i] = *first;
        *first = (int32_t)i;
    }
    for (size_t i = 0; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        int32_t invocation = profile->invocation_of_process[i];
        if (process->exec_count > 0)
            index->last_exec[i] = (int32_t)(process->first_exec + process->exec_count - 1);
        else if (i > 0 && profile->invocation_of_process[process->parent] == invocation)
            index->last_exec[i] = index->last_exec[process->parent];
        else
            index->last_exec[i] = profile->invocations[invocation].exec;
    }
    return index;
}

void helper_index_free(HelperIndex *index)
{
    g_free(index->first_process);
    g_free(index->next_process);
    g_free(index->last_exec);
    g_free(index);
}

static void helper_clear(void *helper)
{
    g_free(((Helper *)helper)->tool);
}

GArray *helpers_of(const HelperIndex *index, const Invocation *invocation)
{
    const Recording *recording = index->profile->recording;
    GArray *helpers = g_array_new(false, false, sizeof(Helper));
    g_array_set_clear_func(helpers, helper_clear);
    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(Words) words = {0};
    for (int32_t i = index->first_process[invocation - index->profile->invocations]; i != NONE;
         i = index->next_process[i]) {
        int32_t exec = index->last_exec[i];
        words_read_first(&words, recording,
                         exec != NONE ? recording->execs[exec].command : (Command){0}, 1);
        const char *tool = words.count > 0 ? path_name(words.argv[0]) : invocation->tool;
        if (!g_hash_table_contains(positions, tool)) {
            Helper helper = {.tool = g_strdup(tool), .usage = USAGE_UNKNOWN};
            g_hash_table_insert(positions, helper.tool, GUINT_TO_POINTER(helpers->len));
            g_array_append_val(helpers, helper);
        }
        void *position = g_hash_table_lookup(positions, tool);
        Helper *helper = &g_array_index(helpers, Helper, GPOINTER_TO_UINT(position));
        const Process *process = &recording->processes[i];
        helper->process_count++;
        if (__builtin_add_overflow(helper->wall_ns, process->end_ns - process->start_ns,
                                   &helper->wall_ns))
            helper->wall_ns = INT64_MAX;
        usage_fold(&helper->usage, &process->usage);
    }
    return helpers;
}
