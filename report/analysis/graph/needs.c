/* A read needs the latest write of that path before it. */
#include "report/analysis/graph/needs.h"

#include "base/merge_sort.h"
#include "base/order.h"
#include "report/analysis/graph/accesses.h"

/* A product may be made, then stripped and signed. More steps than that share a log or a name. */
constexpr int MOST_WRITING_STEPS = 3;

/* Of one path. Invocation 0 is needed by none, so 0 stands for no invocation. */
typedef struct {
    int32_t writer;      /* the latest */
    int32_t first_namer; /* the first to pass it to a program that nothing is known about */
    int32_t writing_steps;
    bool is_shared; /* steps that have nothing to do with each other write it */
} File;

typedef struct {
    int32_t reader;
    Need need;
} Found;

typedef struct {
    const Invocations *invocations;
    Needs *needs;
    File *files;
    int32_t *step_of;     /* by invocation */
    GHashTable *sharings; /* each step with each shared file that it writes */
    GArray *found;
    int32_t moved_maker; /* of the file that the previous access renamed or linked, or 0 */
} Matcher;

static void *sharing_key(const Matcher *matcher, const Access *access)
{
    return GSIZE_TO_POINTER(hash_pair(matcher->step_of[access->invocation], access->path));
}

/* Logs, a cache's statistics and temporary names that are used again. */
static void find_shared_files(Matcher *matcher, const Accesses *accesses)
{
    const Invocation *all = matcher->invocations->items;
    const Access *items = (const Access *)accesses->items->data;
    for (guint i = 0; i < accesses->items->len; i++) {
        if (items[i].kind != USE_WROTE)
            continue;
        File *file = &matcher->files[items[i].path];
        const Invocation *before = &all[file->writer], *writer = &all[items[i].invocation];
        if (matcher->step_of[file->writer] != matcher->step_of[items[i].invocation]) {
            bool are_peers = before->tool == writer->tool ||
                             (before->kind == KIND_COMPILE && writer->kind == KIND_COMPILE);
            file->is_shared |=
                ++file->writing_steps > MOST_WRITING_STEPS || (file->writer != 0 && are_peers);
        }
        file->writer = items[i].invocation;
    }
    for (guint i = 0; i < accesses->items->len; i++) {
        File *file = &matcher->files[items[i].path];
        file->writer = 0;
        if (items[i].kind == USE_WROTE && file->is_shared)
            g_hash_table_add(matcher->sharings, sharing_key(matcher, &items[i]));
    }
}

/* One of the steps that share a file finds there what another left, whichever ran first. */
static bool is_by_chance(const Matcher *matcher, const Access *access, const File *file)
{
    return file->is_shared && (access->source == EDGE_OBSERVED || access->kind == USE_MENTIONED) &&
           matcher->step_of[file->writer] != matcher->step_of[access->invocation] &&
           g_hash_table_contains(matcher->sharings, sharing_key(matcher, access));
}

static bool is_beneath(const Invocations *invocations, int32_t invocation, int32_t ancestor)
{
    for (int level = 0; invocation > ancestor && level < MOST_CLIMBED_LEVELS; level++)
        invocation = invocations->items[invocation].parent;
    return invocation == ancestor;
}

/* A job does not wait for its own build tool, which may link or write a file to start it. */
static void add_need(Matcher *matcher, const Access *access, int32_t maker, EdgeSource source)
{
    const Invocation *made_by = &matcher->invocations->items[maker];
    Found found = {access->invocation,
                   {maker, source, access->is_interface && made_by->side_output != nullptr}};
    bool is_own_tool = made_by->role == ROLE_BUILD_TOOL &&
                       is_beneath(matcher->invocations, access->invocation, maker);
    if (maker != 0 && maker < access->invocation && !is_own_tool)
        g_array_append_val(matcher->found, found);
}

/* What a driver touches up, renames or links is still its job's product. */
static void note_write(Matcher *matcher, const Access *access, File *file)
{
    int32_t maker = matcher->moved_maker ?: file->writer;
    bool is_own = is_beneath(matcher->invocations, maker, access->invocation);
    file->writer = is_own ? maker : access->invocation;
    matcher->needs->wrote_header[access->invocation] |= access->is_header;
}

static void match(Matcher *matcher, const Access *access)
{
    File *file = &matcher->files[access->path];
    Inputs *inputs = &matcher->needs->inputs[access->invocation];
    bool passes_on = access->kind == USE_MOVED_AWAY || access->kind == USE_LINKED;
    int32_t moved_maker = passes_on ? file->writer : 0;
    if (access->kind == USE_WROTE) {
        note_write(matcher, access, file);
    } else if (file->writer != 0) {
        if (!is_by_chance(matcher, access, file))
            add_need(matcher, access, file->writer, access->source);
        file->writer = access->kind == USE_MOVED_AWAY ? 0 : file->writer;
    } else if (access->kind == USE_MENTIONED) {
        file->first_namer = file->first_namer ?: access->invocation;
    } else if (!saw_all_files(matcher->invocations->recording)) {
        if (invocation_builds(&matcher->invocations->items[access->invocation]))
            add_need(matcher, access, file->first_namer, EDGE_INFERRED);
        if (access->source == EDGE_DECLARED && *inputs == INPUTS_SEEN)
            *inputs = INPUTS_LISTED;
    }
    matcher->moved_maker = moved_maker;
}

static int by_reader_and_maker(const void *a, const void *b)
{
    const Found *x = a, *y = b;
    return COMPARE(x->reader, y->reader) ?: COMPARE(x->need.maker, y->need.maker);
}

static void keep_each_once(Needs *needs, GArray *found, size_t invocation_count)
{
    merge_sort_array(found, by_reader_and_maker);
    const Found *all = (const Found *)found->data;
    needs->items = g_new(Need, found->len + 1);
    needs->first = g_new0(uint32_t, invocation_count + 1);
    for (guint i = 0, count = 0; i < found->len; i++) {
        if (i > 0 && by_reader_and_maker(&all[i - 1], &all[i]) == 0) {
            Need *kept = &needs->items[count - 1];
            kept->source = MIN(kept->source, all[i].need.source);
            kept->is_interface &= all[i].need.is_interface;
        } else {
            needs->items[count++] = all[i].need;
            needs->first[all[i].reader + 1]++;
        }
    }
    for (size_t i = 0; i < invocation_count; i++)
        needs->first[i + 1] += needs->first[i];
}

/* What a step with builders needs is what they do: the `mkdir` and `mv` around them add nothing. */
static void find_tree_inputs(Needs *needs, const Invocations *invocations)
{
    g_autofree bool *builds = g_new0(bool, invocations->count);
    Inputs *tree = needs->tree_inputs = g_memdup2(needs->inputs, invocations->count * sizeof *tree);
    for (size_t i = invocations->count; i-- > 1;) {
        const Invocation *invocation = &invocations->items[i];
        int32_t parent = MAX(invocation->parent, 0);
        if (!builds[i] && !invocation_builds(invocation))
            continue;
        /* What a build tool declares of its jobs says nothing of when it was started itself. */
        Inputs inputs =
            invocation_is_step(invocations, invocation) ? MIN(tree[i], INPUTS_SEEN) : tree[i];
        if (needs->inputs[parent] != INPUTS_DECLARED)
            tree[parent] = builds[parent] ? MIN(tree[parent], inputs) : inputs;
        builds[parent] = true;
    }
}

Needs *needs_find(const Invocations *invocations)
{
    Needs *needs = g_new0(Needs, 1);
    needs->inputs = g_new(Inputs, invocations->count);
    needs->wrote_header = g_new0(bool, invocations->count);
    Accesses accesses = accesses_find(invocations, needs->inputs);
    g_autofree File *files = g_new0(File, accesses.path_count + 1);
    g_autofree int32_t *step_of = g_new(int32_t, invocations->count);
    g_autoptr(GHashTable) sharings = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Found));
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        const Invocation *invocation = &invocations->items[i];
        step_of[i] = invocation_is_step(invocations, invocation) ? i : step_of[invocation->parent];
    }
    Matcher matcher = {invocations, needs, files, step_of, sharings, .found = found};
    find_shared_files(&matcher, &accesses);
    for (guint i = 0; i < accesses.items->len; i++)
        match(&matcher, &g_array_index(accesses.items, Access, i));
    g_array_unref(accesses.items);
    keep_each_once(needs, found, invocations->count);
    needs->interface_ns = accesses.interface_ns;
    find_tree_inputs(needs, invocations);
    return needs;
}

void needs_free(Needs *needs)
{
    g_free(needs->items);
    g_free(needs->first);
    g_free(needs->inputs);
    g_free(needs->wrote_header);
    g_free(needs->interface_ns);
    g_free(needs->tree_inputs);
    g_free(needs);
}
