#include "report/format/exports.h"

#include "report/analysis/graph/graph.h"

#include <string.h>
#include <sys/wait.h>

enum { SIGNAL_STATUS_BASE = 128 };

int64_t shell_status(int64_t wait_status)
{
    int status = (int)wait_status;
    if (wait_status == UNKNOWN)
        return UNKNOWN;
    return WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

bool *critical_marks(const Profile *profile)
{
    bool *marks = g_new0(bool, profile->invocations->count);
    for (size_t i = 0; i < profile->graph->critical_path->len; i++)
        marks[g_array_index(profile->graph->critical_path, int32_t, i)] = true;
    return marks;
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp((*(const Label *const *)a)->key, (*(const Label *const *)b)->key);
}

GPtrArray *distinct_labels(const Recording *recording)
{
    GPtrArray *labels = g_ptr_array_new();
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = recording->label_count; i-- > 0;) {
        if (g_hash_table_add(keys, (char *)recording->labels[i].key))
            g_ptr_array_add(labels, &recording->labels[i]);
    }
    g_ptr_array_sort(labels, compare_keys);
    return labels;
}
