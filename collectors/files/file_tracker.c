#include "collectors/files/file_tracker.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/paths.h"
#include "base/word_lists.h"
#include "collectors/files/change_time.h"
#include "collectors/files/own_mounts.h"
#include "collectors/inputs/inputs.h"
#include "collectors/strings.h"
#include "toolchains/c_source.h"
#include "toolchains/caches.h"
#include "toolchains/compiler_inputs.h"

/* More than the headers of nearly any compile, which thus make one set. */
enum { MAX_BATCH_BYTES = 256 << 10 };
/* When there are this many, they are forgotten. The next write to each makes it known again. */
enum { MAX_LINKED_DIRECTORIES = 4096 };

struct FileTracker {
    Recorder *recorder;
    InputCollector *inputs;
    /* All but the reads of toolchains share this, so they are recorded in the order of their use:
     * whether a read is kept depends on the writes before it. */
    FileBatch latest;
    /* The real path of each directory that was written to through a symbolic link. A rename has
     * only names, but its file was mostly written under the same one. */
    GHashTable *linked_directories;
    GString *directory;
    char *working_directory;
    int64_t started_unix_s;
};

ProcessFiles process_files_fork(const ProcessFiles *parent)
{
    ProcessFiles own = {.root = parent->root,
                        .toolchain = parent->toolchain,
                        .cache = parent->cache,
                        .reads_code = parent->reads_code};
    own.root.path = g_strdup(parent->root.path);
    return own;
}

void process_files_exec(ProcessFiles *own, Strings arguments, const RootQuery *root)
{
    own->has_arguments =
        arguments.size > 0 && strnlen(arguments.data, arguments.size) + 1 < arguments.size;
    g_free((char *)own->root.path);
    own->root = *root;
    own->root.path = g_strdup(root->path);
}

FileTracker *file_tracker_new(const CollectorContext *context)
{
    FileTracker tracker = {
        .recorder = context->recorder,
        .inputs = context->inputs,
        .linked_directories = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .directory = g_string_new(nullptr),
        .working_directory = getcwd(nullptr, 0) ?: g_strdup("/"),
        .started_unix_s = clock_read_ns(CLOCK_REALTIME_COARSE) / NS_PER_S,
    };
    return g_memdup2(&tracker, sizeof tracker);
}

static void record(const FileTracker *tracker, FileBatch *batch)
{
    if (batch->files == nullptr || batch->files->len == 0)
        return;
    batch->raw.files = (Strings){batch->files->str, batch->files->len};
    recorder_files(tracker->recorder, &batch->raw);
    g_string_truncate(batch->files, 0);
}

static void record_and_free(const FileTracker *tracker, FileBatch *batch)
{
    record(tracker, batch);
    if (batch->files != nullptr)
        g_string_free(g_steal_pointer(&batch->files), true);
}

void file_tracker_flush(FileTracker *tracker)
{
    record(tracker, &tracker->latest);
}

/* The process may have changed its root since its exec. So a file counts only if it is new, and
 * tells nothing of another user's. */
static bool may_have_written(const FileTracker *tracker, const ProcessFiles *own,
                             const struct statx *status)
{
    return S_ISREG(status->stx_mode) && status->stx_ctime.tv_sec >= tracker->started_unix_s &&
           (own->root.user.uid == 0 || status->stx_uid == own->root.user.uid);
}

static void record_figures(FileTracker *tracker, ProcessFiles *own)
{
    g_autoptr(GString) paths = g_steal_pointer(&own->written);
    if (paths == nullptr)
        return;
    g_autoptr(GString) files = g_string_new(nullptr);
    EACH_STRING (path, paths->str, paths->len) {
        struct statx status;
        if (own_mounts_stat(tracker->working_directory, path, &status) &&
            may_have_written(tracker, own, &status))
            raw_files_append(files, path, (int64_t)status.stx_size, modified_unix_us_of(&status));
    }
    if (files->len == 0)
        return;
    file_tracker_flush(tracker);
    recorder_files(tracker->recorder,
                   &(RawFiles){.files = {files->str, files->len}, .only_figures = true});
}

static void note_written(FileTracker *tracker, ProcessFiles *own, const char *path)
{
    if (!own->root.is_ours)
        return;
    if (own->written != nullptr && own->written->len > MAX_BATCH_BYTES)
        record_figures(tracker, own);
    own->written =
        g_string_append_len(own->written ?: g_string_new(nullptr), path, (gssize)strlen(path) + 1);
}

void file_tracker_end_process(FileTracker *tracker, ProcessFiles *own)
{
    record_and_free(tracker, &own->reads);
    record_figures(tracker, own);
    g_free((char *)own->root.path);
}

void file_tracker_free(FileTracker *tracker)
{
    record_and_free(tracker, &tracker->latest);
    g_hash_table_unref(tracker->linked_directories);
    g_string_free(tracker->directory, true);
    g_free(tracker->working_directory);
    g_free(tracker);
}

/* Shared memory lies directly in /dev/shm, but a folder there may hold a whole build. */
static bool is_kernel_file(const char *path)
{
    if (starts_with(path, "/dev/shm/"))
        return strchr(path + strlen("/dev/shm/"), '/') == nullptr;
    return starts_with(path, "/proc/") || starts_with(path, "/sys/") || starts_with(path, "/dev/");
}

/* `use` is a batch without files. */
static void add(const FileTracker *tracker, FileBatch *batch, FileBatch use, const char *path,
                int64_t size_bytes, int64_t modified_unix_us)
{
    use.files = batch->files ?: g_string_new(nullptr);
    if (batch->raw.process != use.raw.process || batch->program != use.program ||
        batch->raw.access != use.raw.access || batch->raw.by_toolchain != use.raw.by_toolchain ||
        use.files->len > MAX_BATCH_BYTES)
        record(tracker, batch);
    if (use.files->len == 0)
        *batch = use;
    raw_files_append(batch->files, path, size_bytes, modified_unix_us);
}

static void learn_directory(FileTracker *tracker, const char *named, const char *path)
{
    GHashTable *linked = tracker->linked_directories;
    const char *directory = path_parent(tracker->directory, named);
    if (strcmp(named, path) == 0) {
        g_hash_table_remove(linked, directory);
    } else if (strcmp(path_name(named), path_name(path)) == 0) {
        if (g_hash_table_size(linked) == MAX_LINKED_DIRECTORIES)
            g_hash_table_remove_all(linked);
        g_hash_table_insert(linked, g_strdup(directory), g_path_get_dirname(path));
    }
}

/* The result may be in tracker->directory. */
static const char *in_real_directory(FileTracker *tracker, const char *named)
{
    const char *real =
        g_hash_table_lookup(tracker->linked_directories, path_parent(tracker->directory, named));
    return real != nullptr ? path_resolve(tracker->directory, real, path_name(named)) : named;
}

/* It goes by the file that is run, because a cache is often linked to under a compiler's name. If
 * it is a copy, it still starts its server, which reads the credentials, without arguments. */
static void note_program(ProcessFiles *own, const FileEvent *ran)
{
    const Tool *tool = program_identify((char *[]){(char *)ran->path, nullptr}).tool;
    bool is_compiler = is_toolchain(tool->role) && tool->response_syntax != nullptr;
    own->toolchain = own->has_arguments && is_compiler ? ran->program : 0;
    own->cache = compiler_cache_named(ran->path) != nullptr ? ran->program : 0;
    own->reads_code = reads_code(tool);
}

/* On a hit, only the cache reads the sources. Its other files may be credentials. */
static bool is_by_toolchain(const ProcessFiles *own, const FileEvent *event)
{
    return own->toolchain == event->program ||
           (own->cache == event->program && is_c_family_file(event->path));
}

static bool is_directory(const FileTracker *tracker, const ProcessFiles *own, const char *path)
{
    struct statx status;
    return own->root.is_ours && own_mounts_stat(tracker->working_directory, path, &status) &&
           S_ISDIR(status.stx_mode);
}

/* At once, and not with the set, so that the file is read while its compiler is still at work. */
static void offer_latest_read(const FileTracker *tracker, const ProcessFiles *own)
{
    const GString *files = own->reads.files;
    const char *before = memrchr(files->str, '\0', files->len - 1);
    const char *latest = before != nullptr ? before + 1 : files->str;
    inputs_add(tracker->inputs, &(StepRoot){own->root, .held = NO_ROOT},
               (Strings){latest, strlen(latest) + 1}, nullptr);
}

void file_tracker_add(FileTracker *tracker, ProcessFiles *own, const FileEvent *event)
{
    const char *path = event->path ?: "", *named = event->named;
    FileBatch use = {
        .raw = {.process = event->process, .time_ns = event->time_ns, .access = event->access},
        .program = event->program};
    if (event->path != nullptr && use.raw.access == ACCESS_RAN)
        note_program(own, event);
    if (event->path != nullptr && !is_kernel_file(path)) {
        FileBatch real = use;
        real.raw.by_toolchain = is_by_toolchain(own, event);
        bool can_wait = real.raw.by_toolchain && use.raw.access == ACCESS_READ;
        add(tracker, can_wait ? &own->reads : &tracker->latest, real, path, event->size_bytes,
            event->modified_unix_us);
        if (can_wait && own->reads_code)
            offer_latest_read(tracker, own);
        if (use.raw.access == ACCESS_WROTE)
            note_written(tracker, own, path);
    }
    if (named == nullptr)
        return;
    if (event->path != nullptr && use.raw.access == ACCESS_WROTE) {
        learn_directory(tracker, named, path);
        return;
    }
    /* A name that is not the file's own is a link's or a script's. It is kept if the build made
     * it, whoever used it. */
    if (strcmp(named, path) == 0 || strcmp(named = in_real_directory(tracker, named), path) == 0)
        return;
    if (use.raw.access == ACCESS_WROTE) {
        if (is_directory(tracker, own, named))
            return;
        note_written(tracker, own, named);
    }
    if (!is_kernel_file(named))
        add(tracker, &tracker->latest, use, named, UNKNOWN, UNKNOWN);
}
