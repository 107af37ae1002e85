#include "report/analysis/invocations/helpers.h"

#include <stdckdint.h>

#include "base/paths.h"
#include "recording/model/execs.h"
#include "recording/model/words.h"
#include "report/analysis/invocations/parts.h"

/* One process's stay in an invocation. */
typedef struct {
    int32_t process;
    int32_t exec; /* its last there, or for a plain fork the one that forked it; or NONE */
    int32_t next; /* of the same invocation, or NONE */
} Member;

struct HelperIndex {
    const Invocations *invocations;
    GArray *members;
    int32_t *first_member; /* of each invocation, or NONE */
};

static void prepend_member(HelperIndex *index, int32_t invocation, int32_t process, int32_t exec)
{
    g_array_append_vals(index->members, &(Member){process, exec, index->first_member[invocation]},
                        1);
    index->first_member[invocation] = (int32_t)index->members->len - 1;
}

HelperIndex *helper_index_new(const Invocations *invocations)
{
    const Recording *recording = invocations->recording;
    const int32_t *of_exec = invocations->of_exec;
    HelperIndex *index = g_new(HelperIndex, 1);
    *index = (HelperIndex){invocations, g_array_new(false, false, sizeof(Member)),
                           new_indices(invocations->count)};
    for (int32_t i = (int32_t)recording->process_count; i-- > 0;) {
        const Process *process = &recording->processes[i];
        if (process->exec_count == 0)
            prepend_member(index, invocations->of_process[i], i, invocations->forking_exec[i]);
        int32_t end = (int32_t)(process->first_exec + process->exec_count);
        for (int32_t exec = (int32_t)process->first_exec; exec < end; exec++) {
            if (exec + 1 == end || of_exec[exec] != of_exec[exec + 1])
                prepend_member(index, of_exec[exec], i, exec);
        }
    }
    return index;
}

void helper_index_free(HelperIndex *index)
{
    g_array_unref(index->members);
    g_free(index->first_member);
    g_free(index);
}

static void add_member(Helper *helper, const Invocations *invocations, const Invocation *invocation,
                       const Member *member)
{
    const Recording *recording = invocations->recording;
    const Process *process = &recording->processes[member->process];
    int64_t start_ns = process->start_ns, end_ns = process->end_ns;
    if (process->exec_count == 0) {
        usage_fold(&helper->usage, &process->usage);
    } else {
        const int32_t *of_exec = invocations->of_exec;
        int32_t first = (int32_t)process->first_exec, exec = member->exec;
        for (; exec >= first && of_exec[exec] == of_exec[member->exec]; exec--) {
            Usage usage = exec_usage(recording, exec);
            usage_fold(&helper->usage, &usage);
        }
        start_ns = exec >= first ? exec_end_ns(recording, exec) : start_ns;
        end_ns = exec_end_ns(recording, member->exec);
    }
    helper->process_count++;
    int64_t held_ns = invocation_held_between_ns(invocation, start_ns, end_ns);
    if (ckd_add(&helper->wall_ns, helper->wall_ns, end_ns - start_ns - held_ns))
        helper->wall_ns = INT64_MAX;
}

GArray *helpers_of(const HelperIndex *index, const Invocation *invocation)
{
    const Recording *recording = index->invocations->recording;
    GArray *helpers = g_array_new(false, false, sizeof(Helper));
    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(Words) words = {};
    for (int32_t i = index->first_member[invocation - index->invocations->items]; i != NONE;) {
        const Member *member = &g_array_index(index->members, Member, i);
        int32_t exec = member->exec;
        words_read_first(&words, recording,
                         exec != NONE ? recording->execs[exec].command : (Command){}, 1);
        const char *tool = words.count > 0 ? path_name(words.argv[0]) : invocation->tool;
        if (!g_hash_table_contains(positions, tool)) {
            Helper helper = {.tool = g_intern_string(tool), .usage = USAGE_UNKNOWN};
            g_hash_table_insert(positions, (char *)helper.tool, GUINT_TO_POINTER(helpers->len));
            g_array_append_val(helpers, helper);
        }
        void *position = g_hash_table_lookup(positions, tool);
        add_member(&g_array_index(helpers, Helper, GPOINTER_TO_UINT(position)), index->invocations,
                   invocation, member);
        i = member->next;
    }
    return helpers;
}
