#include "report/analysis/rebuild/misses.h"

#include "recording/model/inputs.h"
#include "recording/model/words.h"
#include "report/analysis/graph/accesses.h"
#include "report/analysis/rebuild/history.h"
#include "report/analysis/rebuild/reasons.h"
#include "toolchains/build_names.h"
#include "toolchains/c_source.h"
#include "toolchains/compiler_inputs.h"

/* What one baseline shows of a miss's files. */
typedef struct {
    int32_t earlier; /* its run there, or NONE if that baseline is of no use to it */
    size_t same_count, unknown_count, newer_count;
    /* Each is null where there is none. */
    const RecordedFile *changed, *newer, *compiler;
} Differences;

typedef struct {
    MissCause cause;
    int32_t baseline;  /* the number of the latest that stored it, from 1; or 0 */
    int64_t stored_us; /* when that build started, or INT64_MAX if it was in another checkout */
    bool is_settled;
    Differences differences;
} Miss;

typedef struct {
    bool is_source;
    int32_t readers;    /* among the misses */
    int32_t same_since; /* the number of the oldest baseline so far that had its contents, or 0 */
} FileState;

struct Misses {
    Tasks *tasks;
    GArray *items;          /* of Miss */
    int32_t *of_invocation; /* or NONE */
    FileState *files;
    int32_t baseline_count;
};

static Miss *miss_at(const Misses *misses, int32_t index)
{
    return index != NONE ? &g_array_index(misses->items, Miss, index) : nullptr;
}

/* The miss that read or ran those files, or null. */
static Miss *user_of(const Misses *misses, const FileUse *use)
{
    int32_t owner = file_use_owner(misses->tasks->invocations, use);
    return use->access <= ACCESS_RAN ? miss_at(misses, misses->of_invocation[owner]) : nullptr;
}

/* And not one of the cache's own files, or a toolchain's. A source may lack its Input. */
static bool is_source(const RecordedFile *file, const Input *input)
{
    bool has_name =
        is_c_family_file(file->name) || (is_source_file(file->name) && may_be_source(file->name) &&
                                         !is_dependency_file(file->name));
    return (input != nullptr || has_name) && !is_ambient_directory(file->directory);
}

static void describe_files(Misses *misses)
{
    const Recording *recording = misses->tasks->invocations->recording;
    FileState *files = misses->files = g_new0(FileState, recording->file_count + 1);
    for (size_t i = 0; i < recording->file_use_count; i++) {
        const FileUse *use = &recording->file_uses[i];
        for (uint32_t n = 0; n < use->files.count && user_of(misses, use) != nullptr; n += 2) {
            files[use->files.bounds[n]].readers++;
            files[use->files.bounds[n + 1] + 1].readers--;
        }
    }
    g_autofree const Input **inputs = inputs_by_file(recording);
    for (size_t i = 0; i < recording->file_count; i++) {
        files[i + 1].readers += files[i].readers;
        files[i].is_source = is_source(&recording->files[i], inputs[i]);
    }
}

Misses *misses_new(Tasks *tasks)
{
    const Invocations *invocations = tasks->invocations;
    Misses *misses = g_new(Misses, 1);
    *misses = (Misses){tasks, g_array_new(false, false, sizeof(Miss)),
                       .of_invocation = g_new(int32_t, invocations->count)};
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *each = &invocations->items[i];
        misses->of_invocation[i] =
            each->cache_result == CACHE_MISS ? (int32_t)misses->items->len : NONE;
        if (each->cache_result == CACHE_MISS)
            g_array_append_vals(misses->items, &(Miss){.cause.invocation = each}, 1);
    }
    if (misses->items->len > 0)
        describe_files(misses);
    return misses;
}

void misses_free(Misses *misses)
{
    g_array_unref(misses->items);
    g_free(misses->of_invocation);
    g_free(misses->files);
    g_free(misses);
}

static void settle(Miss *miss, MissReason reason, const char *path)
{
    miss->cause.reason = reason;
    miss->cause.path = g_intern_string(path);
    miss->is_settled = true;
}

static void settle_on_file(Miss *miss, MissReason reason, const RecordedFile *file)
{
    g_autofree char *path = g_build_filename(file->directory, file->name, nullptr);
    settle(miss, reason, path);
}

/* Returns its run in the baseline, if their files are still to be compared; or NONE. */
static int32_t compare_commands(Misses *misses, Miss *miss, Baseline *baseline,
                                const Invocations *earlier)
{
    int32_t index = (int32_t)(miss->cause.invocation - misses->tasks->invocations->items);
    int32_t found = miss->is_settled ? NONE : baseline_find(baseline, index);
    if (found == NONE)
        return NONE;
    const Invocation *run = &earlier->items[found];
    if (run->cache != miss->cause.invocation->cache || run->cache_result == CACHE_UNUSED ||
        run->cache_result == CACHE_UNCACHEABLE) {
        miss->cause.reason = miss->baseline == 0 ? MISS_NOT_STORED : miss->cause.reason;
        return NONE;
    }
    const CommandDiff *diff = history_find_diff(misses->tasks, baseline, index, found);
    if (miss->baseline == 0) {
        miss->baseline = misses->baseline_count;
        miss->stored_us = baseline_is_same_checkout(baseline)
                              ? recording_start_unix_us(earlier->recording)
                              : INT64_MAX;
        miss->cause = (MissCause){.diff = diff, .invocation = miss->cause.invocation};
        if (diff != nullptr)
            settle(miss, MISS_COMMAND, nullptr);
    }
    return diff == nullptr ? found : NONE;
}

static void compare_source(const Misses *misses, Miss *miss, uint32_t index, Contents contents)
{
    const Recording *recording = misses->tasks->invocations->recording;
    const RecordedFile *file = &recording->files[index];
    Differences *found = &miss->differences;
    bool is_newer = file->modified_unix_us > miss->stored_us;
    /* A change since an older baseline may have come before the latest run too. */
    bool is_since_latest = miss->baseline == misses->baseline_count || is_newer;
    if (misses->files[index].same_since >= miss->baseline) {
        found->same_count++;
    } else if (contents == CONTENTS_CHANGED && is_since_latest) {
        if (found->changed == nullptr ||
            misses->files[index].readers > misses->files[found->changed - recording->files].readers)
            found->changed = file;
    } else {
        found->unknown_count++;
        if (is_newer && file != found->newer) {
            found->newer = file;
            found->newer_count++;
        }
    }
}

static void compare_files(Misses *misses, const Baseline *baseline)
{
    const Recording *recording = misses->tasks->invocations->recording;
    for (uint32_t i = 0; i < recording->file_count; i++) {
        if (baseline_contents(baseline, i) == CONTENTS_SAME)
            misses->files[i].same_since = misses->baseline_count;
    }
    for (size_t i = 0; i < recording->file_use_count; i++) {
        const FileUse *use = &recording->file_uses[i];
        Miss *miss = user_of(misses, use);
        if (miss == nullptr || miss->differences.earlier == NONE)
            continue;
        FOR_EACH_FILE (f, use->files) {
            if (use->access == ACCESS_READ && misses->files[f].is_source)
                compare_source(misses, miss, f, baseline_contents(baseline, f));
            else if (use->access == ACCESS_RAN && misses->files[f].same_since < miss->baseline)
                miss->differences.compiler = miss->differences.compiler ?: &recording->files[f];
        }
    }
}

/* The path by which the cache ran it, interned. */
static const char *compiler_of(const Invocations *invocations, const Invocation *miss)
{
    g_auto(Words) words = {};
    words_read_first(&words, invocations->recording, invocation_command(invocations, miss), 1);
    return g_intern_string(words.argv[0]);
}

static void conclude(const Misses *misses, Miss *miss, const Invocations *earlier)
{
    const Invocations *invocations = misses->tasks->invocations;
    const Differences *found = &miss->differences;
    const Invocation *run = &earlier->items[found->earlier];
    bool moved = strcmp(invocation_directory(invocations, miss->cause.invocation),
                        invocation_directory(earlier, run)) != 0;
    /* A hit may not have opened its headers. If just one is newer than that, it changed. */
    bool has_one_suspect =
        found->newer_count == 1 &&
        found->newer->modified_unix_us < recording_start_unix_us(invocations->recording);
    /* Only another miss shows which compiler was run. */
    bool ran_both = run->cache_result == CACHE_MISS;
    const char *compiler = compiler_of(invocations, miss->cause.invocation);
    if (found->changed != nullptr || has_one_suspect)
        settle_on_file(miss, MISS_FILE, found->changed ?: found->newer);
    else if (ran_both && !moved && compiler != compiler_of(earlier, run))
        settle(miss, MISS_COMPILER, compiler);
    else if (ran_both && found->compiler != nullptr && saw_all_files(earlier->recording))
        settle_on_file(miss, MISS_COMPILER, found->compiler);
    else if (found->unknown_count == 0 && found->same_count == 0)
        settle(miss, MISS_UNKNOWN, nullptr);
    else if (found->unknown_count == 0)
        settle(miss, moved ? MISS_DIRECTORY : MISS_UNCHANGED,
               moved ? earlier->recording->run.directory : nullptr);
}

bool misses_add_baseline(Misses *misses, const Invocations *earlier)
{
    if (misses->items->len == 0)
        return false;
    g_autoptr(Baseline) baseline = baseline_new(misses->tasks->invocations, earlier);
    Miss *all = miss_at(misses, 0), *end = all + misses->items->len;
    misses->baseline_count++;
    for (Miss *miss = all; miss < end; miss++)
        miss->differences =
            (Differences){.earlier = compare_commands(misses, miss, baseline, earlier)};
    compare_files(misses, baseline);
    bool wants_more = false;
    for (Miss *miss = all; miss < end; miss++) {
        if (miss->differences.earlier != NONE)
            conclude(misses, miss, earlier);
        wants_more |= !miss->is_settled;
    }
    return wants_more;
}

MissCause misses_cause_of(const Misses *misses, size_t invocation)
{
    const Tasks *tasks = misses->tasks;
    MissCause cause = miss_at(misses, misses->of_invocation[invocation])->cause;
    if (cause.reason == MISS_UNKNOWN &&
        is_new_source(tasks, &tasks->items[tasks->of_invocation[invocation]]))
        cause.reason = MISS_NEW;
    return cause;
}
