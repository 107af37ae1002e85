#include "report/analysis/rebuild/cause_list.h"

#include "base/order.h"
#include "report/analysis/graph/access.h"

/* A change of branch can touch every file of a project. */
constexpr guint MOST_SHARING_FILES = 1000;

static RootCause *at(const Causes *causes, int32_t index)
{
    return &g_array_index(causes->items, RootCause, index);
}

static void count_invocations(Causes *causes)
{
    const Tasks *tasks = causes->tasks;
    for (size_t i = 0; i < tasks->invocations->count; i++) {
        const Invocation *invocation = &tasks->invocations->items[i];
        const Task *task = &tasks->items[tasks->of_invocation[i]];
        if (!task->is_work || (task->lead != (int32_t)i && !invocation_builds(invocation)))
            continue;
        RootCause *sums[] = {at(causes, causes->of_task[task - tasks->items]), &causes->total};
        for (size_t n = 0; n < G_N_ELEMENTS(sums); n++)
            ++*(invocation->kind == KIND_COMPILE ? &sums[n]->compiles
                : invocation->kind == KIND_LINK  ? &sums[n]->links
                                                 : &sums[n]->others);
    }
}

/* Keeps the causes that have work, and adds the changed files whose work those have. Where only
 * commands changed, those files are mostly the ones that hold the flags. */
static void list_causes(Causes *causes, Triggers *triggers)
{
    GArray *items = causes->items;
    g_autoptr(GHashTable) named = g_hash_table_new(nullptr, nullptr);
    guint kept = 0;
    bool has_only_commands = true;
    for (int32_t i = 0; i < (int32_t)items->len; i++) {
        const RootCause *cause = at(causes, i);
        if (cause_invocations(cause) == 0)
            continue;
        if (cause->root.file != nullptr)
            g_hash_table_add(named, GSIZE_TO_POINTER(file_hash(HASH_START, cause->root.file)));
        has_only_commands &= cause->root.reason == REASON_COMMAND;
        *at(causes, (int32_t)kept++) = *cause;
    }
    g_array_set_size(items, kept);
    const GPtrArray *changed = triggers_changed_files(triggers);
    for (guint i = 0; kept > 0 && !causes->is_clean && i < changed->len; i++) {
        if (has_only_commands && !is_code(changed->pdata[i]))
            continue;
        RootCause cause = {.root = triggers_root(triggers, changed->pdata[i]), .number = NONE};
        if (g_hash_table_add(named, GSIZE_TO_POINTER(file_hash(HASH_START, cause.root.file))) &&
            causes->sharing_count++ < MOST_SHARING_FILES)
            g_array_append_val(items, cause);
    }
}

static int costliest_first(const void *a, const void *b)
{
    const RootCause *x = a, *y = b;
    return COMPARE(y->cpu_ns, x->cpu_ns) ?: COMPARE(cause_invocations(y), cause_invocations(x));
}

/* Drops and sorts the causes, and renumbers those of the tasks to match. */
static void order_causes(Causes *causes, Triggers *triggers)
{
    GArray *items = causes->items;
    g_autofree int32_t *places = g_new0(int32_t, items->len + 1); /* plus one */
    list_causes(causes, triggers);
    g_array_sort(items, costliest_first);
    for (int32_t i = 0; i < (int32_t)items->len; i++) {
        if (at(causes, i)->number != NONE)
            places[at(causes, i)->number] = i + 1;
    }
    for (size_t i = 0; i < causes->tasks->count; i++)
        causes->of_task[i] = places[causes->of_task[i]] - 1;
}

void cause_list_finish(Causes *causes, Triggers *triggers)
{
    count_invocations(causes);
    order_causes(causes, triggers);
}
