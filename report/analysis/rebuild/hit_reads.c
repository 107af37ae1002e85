#include "report/analysis/rebuild/hit_reads.h"

#include "report/analysis/graph/accesses.h"
#include "toolchains/c_source.h"

/* From one set. It bounds the memory where a checkout has made every file newer. */
constexpr int MOST_ADDED_FILES = 16;

/* A new table of the tasks that hit, by the index of their run in the baseline. */
static GHashTable *match_hits(Tasks *tasks, Baseline *baseline)
{
    GHashTable *hits = g_hash_table_new(nullptr, nullptr);
    for (Task *task = tasks->items; task < tasks->items + tasks->count; task++) {
        if (invocation_compiled_nothing(task_lead(tasks, task)) && task->missing == nullptr)
            g_hash_table_insert(hits, GINT_TO_POINTER(baseline_find(baseline, task->lead)), task);
    }
    return hits;
}

/* A new array with this build's newer row for each of the earlier build's files, or null. */
static const RecordedFile **find_newer_files(const Recording *now, const Recording *before)
{
    g_autoptr(GHashTable) by_path = g_hash_table_new(nullptr, nullptr);
    for (RecordedFile *file = now->files; file < now->files + now->file_count; file++) {
        if (file->modified_unix_us != UNKNOWN && is_c_family_file(file->name))
            g_hash_table_insert(by_path, GSIZE_TO_POINTER(file_hash(HASH_START, file)), file);
    }
    const RecordedFile **newer = g_new0(const RecordedFile *, before->file_count);
    for (size_t i = 0; i < before->file_count; i++) {
        const RecordedFile *file = &before->files[i];
        const RecordedFile *own =
            g_hash_table_lookup(by_path, GSIZE_TO_POINTER(file_hash(HASH_START, file)));
        newer[i] = own != nullptr && own->modified_unix_us > file->modified_unix_us ? own : nullptr;
    }
    return newer;
}

void hit_reads_add(Tasks *tasks, Baseline *baseline, const Invocations *earlier)
{
    const Recording *now = tasks->invocations->recording, *before = earlier->recording;
    g_autoptr(GHashTable) hits = match_hits(tasks, baseline);
    if (g_hash_table_size(hits) == 0)
        return;
    g_autofree const RecordedFile **newer = find_newer_files(now, before);
    for (size_t i = 0; i < before->file_use_count; i++) {
        const FileUse *use = &before->file_uses[i];
        Task *task = g_hash_table_lookup(hits, GINT_TO_POINTER(file_use_owner(earlier, use)));
        int room = task != nullptr && use->access == ACCESS_READ ? MOST_ADDED_FILES : 0;
        for (uint32_t n = 0; room > 0 && n < use->files.count; n += 2) {
            for (uint32_t f = use->files.bounds[n]; room > 0 && f <= use->files.bounds[n + 1];
                 f++) {
                if (newer[f] != nullptr) {
                    task_add_read(tasks, task, (size_t)(newer[f] - now->files));
                    room--;
                }
            }
        }
    }
}
