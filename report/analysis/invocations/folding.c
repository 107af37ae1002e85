#include "report/analysis/invocations/folding.h"

#include <string.h>

#include "base/side_task.h"
#include "recording/model/execs.h"
#include "recording/model/words.h"

/* More than a shell or an interpreter needs to start. A program that holds this much before it
 * execs another did work of its own. */
constexpr int64_t MAX_WRAPPER_BYTES = INT64_C(16) << 20;

/* One exec's stretch of a process's life. */
typedef struct {
    const Tool *tool;
    int32_t group;
    uint8_t tools_beneath; /* outermost runs of the toolchain that it started; stops at 2 */
    bool has_children;
    bool launched;
} Stint;

typedef struct {
    const Recording *recording;
    Stint *stints;         /* one for each exec */
    int32_t *origins;      /* for each process, the exec whose program forked it, or NONE */
    bool *forked_early;    /* for each process, whether it had children before any exec */
    int32_t *birth_groups; /* for each process, its group before any exec */
    GArray *groups;
} Folder;

static Group *group_at(const Folder *folder, int32_t index)
{
    return &g_array_index(folder->groups, Group, index);
}

static void find_origins(Folder *folder)
{
    const Recording *recording = folder->recording;
    folder->origins[0] = NONE;
    for (size_t i = 1; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        int32_t exec =
            exec_in_force(recording, &recording->processes[process->parent], process->start_ns);
        if (exec != NONE)
            folder->stints[exec].has_children = true;
        else
            folder->forked_early[process->parent] = true;
        folder->origins[i] = exec != NONE ? exec : folder->origins[process->parent];
    }
}

/* Whether the command is "... -c ... SOURCE ... -o OBJECT", in any order. */
static bool is_run_as_compiler(Words *words, const Recording *recording, const Exec *exec)
{
    bool compiles = false, has_source = false, has_object = false;
    words_read(words, recording, exec_arguments(exec));
    for (char **word = words->argv; word[0] != nullptr && word[1] != nullptr; word++) {
        compiles |= strcmp(word[1], "-c") == 0;
        has_source |= word[1][0] != '-' && is_source_file(word[1]);
        has_object |= strcmp(word[0], "-o") == 0 && is_object_file(word[1]);
    }
    return compiles && has_source && has_object;
}

static void identify_by_names(void *data, size_t first, size_t end)
{
    const Folder *folder = data;
    const Recording *recording = folder->recording;
    g_auto(Words) words = {};
    for (size_t i = first; i < end; i++) {
        Program program = program_identify(&words, recording, exec_arguments(&recording->execs[i]));
        folder->stints[i].tool = program.tool;
        folder->stints[i].launched = program.launched;
    }
}

/* Children come first, because what a program started tells what it is. */
static void find_unknown_compilers(Folder *folder)
{
    g_auto(Words) words = {};
    const Recording *recording = folder->recording;
    for (size_t i = recording->process_count; i-- > 0;) {
        const Process *process = &recording->processes[i];
        int tools = 0;
        for (size_t e = process->first_exec + process->exec_count; e-- > process->first_exec;) {
            Stint *stint = &folder->stints[e];
            stint->tools_beneath = MIN(stint->tools_beneath + tools, 2);
            if (stint->tool->read == read_program && stint->tools_beneath == 0 &&
                is_run_as_compiler(&words, recording, &recording->execs[e]))
                stint->tool = &UNKNOWN_COMPILER;
            tools = stint->tool->role == ROLE_TOOLCHAIN ? 1 : stint->tools_beneath;
        }
        if (folder->origins[i] != NONE) {
            Stint *origin = &folder->stints[folder->origins[i]];
            origin->tools_beneath = MIN(origin->tools_beneath + tools, 2);
        }
    }
}

static int32_t add_group(Folder *folder, Group group)
{
    group.launched_exec = NONE;
    group.replaced_ns = group.end_ns;
    g_array_append_val(folder->groups, group);
    return (int32_t)folder->groups->len - 1;
}

/* Takes the program of `exec` into the group, if it belongs there. */
static bool absorb(Folder *folder, Group *group, int32_t exec)
{
    const Tool *tool = folder->stints[exec].tool;
    if (group->exec == NONE || group->is_leftover)
        return false;
    const Stint *own = &folder->stints[group->exec];
    if (tool_is_toolchain(group->tool)) {
        if (own->launched && tool->role == ROLE_TOOLCHAIN && tool->read == group->tool->read)
            group->launched_exec = exec;
        return true;
    }
    bool is_libtool = group->tool->role == ROLE_LIBTOOL;
    if (is_libtool && tool->role != ROLE_TOOLCHAIN)
        return true;
    /* Where libtool makes two objects of one source, each has its own invocation. */
    if (is_libtool ? own->tools_beneath > 1 : group->tool->role != ROLE_WRAPPER)
        return false;
    group->exec = exec;
    group->tool = tool;
    return true;
}

static bool outlives(const Process *process, const Group *group)
{
    return process->end_ns > group->end_ns + LINGERING_NS;
}

static int32_t birth_group(Folder *folder, const Process *process)
{
    if (process->parent == NONE)
        return NONE;
    int32_t origin = folder->origins[process->id];
    bool from_exec = origin != NONE && folder->recording->execs[origin].process == process->parent;
    return from_exec ? folder->stints[origin].group : folder->birth_groups[process->parent];
}

static int32_t fold_process(Folder *folder, const Process *process)
{
    Group fresh = {process->start_ns, process->end_ns, (int32_t)process->id, .exec = NONE};
    int32_t current = birth_group(folder, process);
    bool acts_as_fork = process->exec_count == 0 || folder->forked_early[process->id];
    if (acts_as_fork && (current == NONE || (process->exec_count == 0 &&
                                             outlives(process, group_at(folder, current))))) {
        Group leftover = fresh;
        leftover.exec = folder->origins[process->id];
        leftover.parent = current;
        leftover.is_leftover = current != NONE;
        leftover.tool = &UNKNOWN_PROGRAM;
        current = add_group(folder, leftover);
    }
    folder->birth_groups[process->id] = current;

    bool started_others = acts_as_fork;
    int32_t unplaced = (int32_t)process->first_exec;
    for (uint32_t i = 0; i < process->exec_count; i++) {
        int32_t exec = (int32_t)(process->first_exec + i);
        Stint *stint = &folder->stints[exec];
        /* One that only handed over to the next, as env does, is folded into it. */
        if (!stint->has_children && i + 1 < process->exec_count &&
            exec_usage(folder->recording, exec).peak_rss_bytes <= MAX_WRAPPER_BYTES)
            continue;
        if (current == NONE || outlives(process, group_at(folder, current)) ||
            !absorb(folder, group_at(folder, current), exec)) {
            fresh.start_ns =
                started_others ? folder->recording->execs[exec].time_ns : fresh.start_ns;
            fresh.exec = exec;
            fresh.tool = stint->tool;
            fresh.parent = current;
            if (current != NONE && group_at(folder, current)->process == process->id)
                group_at(folder, current)->replaced_ns = fresh.start_ns;
            current = add_group(folder, fresh);
        }
        while (unplaced <= exec)
            folder->stints[unplaced++].group = current;
        started_others = true;
    }
    return current;
}

static int compare_starts(const void *a, const void *b, void *folder)
{
    int32_t x = *(const int32_t *)a, y = *(const int32_t *)b;
    int64_t difference = group_at(folder, x)->start_ns - group_at(folder, y)->start_ns;
    return difference != 0 ? (difference > 0) - (difference < 0) : x - y;
}

/* No group starts before its parent, so parents stay first. */
static GArray *sorted_by_start(Folder *folder, int32_t *group_of_process, int32_t *group_of_exec)
{
    size_t count = folder->groups->len;
    g_autofree int32_t *order = g_new(int32_t, count);
    g_autofree int32_t *rank = g_new(int32_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (int32_t)i;
    qsort_r(order, count, sizeof *order, compare_starts, folder);

    GArray *sorted = g_array_sized_new(false, false, sizeof(Group), count);
    for (size_t i = 0; i < count; i++) {
        Group group = *group_at(folder, order[i]);
        rank[order[i]] = (int32_t)i;
        group.parent = group.parent != NONE ? rank[group.parent] : NONE;
        g_array_append_val(sorted, group);
    }
    for (size_t i = 0; i < folder->recording->process_count; i++)
        group_of_process[i] = rank[group_of_process[i]];
    for (size_t i = 0; i < folder->recording->exec_count; i++)
        group_of_exec[i] = rank[folder->stints[i].group];
    return sorted;
}

GArray *fold_processes(const Recording *recording, int32_t *group_of_process,
                       int32_t *group_of_exec)
{
    g_autofree Stint *stints = g_new0(Stint, recording->exec_count);
    g_autofree int32_t *origins = g_new(int32_t, recording->process_count);
    g_autofree bool *forked_early = g_new0(bool, recording->process_count);
    g_autofree int32_t *birth_groups = g_new(int32_t, recording->process_count);
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(Group));
    Folder folder = {recording, stints, origins, forked_early, birth_groups, groups};

    find_origins(&folder);
    run_in_halves(identify_by_names, &folder, recording->exec_count);
    find_unknown_compilers(&folder);
    for (size_t i = 0; i < recording->process_count; i++)
        group_of_process[i] = fold_process(&folder, &recording->processes[i]);
    return sorted_by_start(&folder, group_of_process, group_of_exec);
}
