#include "report/analysis/compare/changes.h"

#include <math.h>

#include "base/hash.h"
#include "base/side_task.h"
#include "toolchains/build_names.h"
#include "toolchains/c_source.h"

/* The kernel counts resident pages only roughly, and maps more of a file than was asked for. */
constexpr double RSS_SLACK_BYTES = 4 << 20;

/* What one of B's files says about the compiles that read it. One that is replaced has another path
 * and other contents than A's file of its name. */
typedef enum { FILE_SAME, FILE_EDITED, FILE_REPLACED, FILE_UNSURE } FileState;

static void *key_of(const char *name, int64_t digest)
{
    return GSIZE_TO_POINTER(hash_text((uint64_t)digest, name));
}

typedef struct {
    const FileVersions *files;
    /* Holds each name with its digest, and with UNKNOWN. They find a file wherever a checkout put
     * it. */
    GHashTable *known;
} NameIndex;

static void index_names(void *data)
{
    const NameIndex *index = data;
    const FileVersions *files = index->files;
    for (const FileVersion *each = files->items; each < files->items + files->count; each++) {
        g_hash_table_add(index->known, key_of(each->file.name, each->digest));
        g_hash_table_add(index->known, key_of(each->file.name, UNKNOWN));
    }
}

static FileState state_of(const FileVersion *now, const FileVersion *earlier, GHashTable *known,
                          bool seen_alike)
{
    const RecordedFile *file = &now->file;
    Contents contents = contents_between(now, earlier);
    if (contents != CONTENTS_UNKNOWN)
        return contents == CONTENTS_SAME ? FILE_SAME : FILE_EDITED;
    /* A program or a library has only its size to go by, and a temporary file nothing. */
    if (now->digest == UNKNOWN)
        return is_c_family_file(file->name) ? FILE_UNSURE : FILE_SAME;
    if (is_ambient_directory(file->directory) ||
        g_hash_table_contains(known, key_of(file->name, now->digest)))
        return FILE_SAME;
    if (earlier != nullptr)
        return FILE_UNSURE;
    /* Ways of capturing list different headers. One that is really new has an edited includer. */
    bool has_namesake = g_hash_table_contains(known, key_of(file->name, UNKNOWN));
    return has_namesake && (seen_alike || !is_system_file(file->directory)) ? FILE_REPLACED
                                                                            : FILE_SAME;
}

/* A new array with how many marked files each of the work's invocations read. */
static uint32_t *count_reads(const Work *work, const bool *is_marked)
{
    uint32_t *counts = g_new0(uint32_t, work->invocations.count + 1);
    reads_count_marked(&work->reads, is_marked, counts);
    return counts;
}

static uint32_t *count_digests(const Work *work)
{
    const FileVersions *files = &work->reads.files;
    g_autofree bool *has_digest = g_new(bool, files->count);
    for (size_t i = 0; i < files->count; i++)
        has_digest[i] = files->items[i].digest != UNKNOWN;
    return count_reads(work, has_digest);
}

static uint32_t *count_in_state(const Work *work, const FileState *states, FileState state)
{
    g_autofree bool *is_in_state = g_new(bool, work->reads.files.count);
    for (size_t i = 0; i < work->reads.files.count; i++)
        is_in_state[i] = states[i] == state;
    return count_reads(work, is_in_state);
}

static bool has_same_memory(const Pair *pair)
{
    double a = item_value(pair->a, METRIC_MEMORY), b = item_value(pair->b, METRIC_MEMORY);
    return !(fmax(a, b) > fmax(fmin(a, b) * UNCHANGED_RSS_RATIO, fmin(a, b) + RSS_SLACK_BYTES));
}

static void set_changes(const Work *a, const Work *b, const FileState *states, GArray *pairs)
{
    g_autofree uint32_t *a_digests = count_digests(a), *b_digests = count_digests(b);
    g_autofree uint32_t *edited = count_in_state(b, states, FILE_EDITED);
    g_autofree uint32_t *replaced = count_in_state(b, states, FILE_REPLACED);
    g_autofree uint32_t *unsure = count_in_state(b, states, FILE_UNSURE);
    for (guint i = 0; i < pairs->len; i++) {
        Pair *pair = &g_array_index(pairs, Pair, i);
        pair->change = CHANGE_KNOWN;
        if (!pair_is_same_task(pair))
            continue;
        /* Sampling may see a wrapper script in one build, and what it runs in the other. */
        bool is_same_command = pair->a->command == pair->b->command;
        if (!is_same_command && !a->is_sampled && !b->is_sampled)
            continue;
        size_t in_a = (size_t)(pair->a - a->invocations.items);
        size_t in_b = (size_t)(pair->b - b->invocations.items);
        bool both_seen = a_digests[in_a] > 0 && b_digests[in_b] > 0;
        if (edited[in_b] > 0 || (both_seen && replaced[in_b] > 0))
            continue;
        bool is_control =
            is_same_command && both_seen && unsure[in_b] == 0 && has_same_memory(pair);
        pair->change = is_control ? CHANGE_NONE : CHANGE_UNKNOWN;
    }
}

const FileVersion **changes_find(const Work *a, const Work *b, GArray *pairs)
{
    const FileVersions *files = &b->reads.files;
    g_autoptr(GHashTable) known = g_hash_table_new(nullptr, nullptr);
    NameIndex index = {&a->reads.files, known};
    SideTask *indexing = side_task_start(index_names, &index);
    const FileVersion **earlier = file_versions_match(files, &a->reads.files);
    side_task_finish(indexing);
    g_autofree FileState *states = g_new(FileState, files->count);
    for (size_t i = 0; i < files->count; i++) {
        states[i] = state_of(&files->items[i], earlier[i], known,
                             a->reads.are_observed == b->reads.are_observed);
        earlier[i] = states[i] == FILE_EDITED ? earlier[i] : nullptr;
    }
    set_changes(a, b, states, pairs);
    return earlier;
}
