#include "collectors/ptrace/file_stops.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <string.h>
#include <sys/uio.h>

#include "base/paths.h"
#include "collectors/files/change_time.h"
#include "collectors/files/file_tracker.h"
#include "collectors/proc/root.h"

/* So that a file is not reported at each of its writes. */
enum { RECENT_WRITES = 8 };
enum { FUSE_MINOR = 229 };

typedef struct {
    ProcessFiles files;
    uint64_t program;    /* differs for each exec */
    GHashTable *entered; /* the CallStop of each thread that is in a call that uses a file */
    char *exec_name;     /* as its latest call to exec gave it, or null */
    uint64_t written[RECENT_WRITES];
    bool is_hidden;
} StoppedProcess;

struct FileStops {
    Recorder *recorder;
    FileTracker *tracker;
    GHashTable *processes; /* by id */
    uint64_t programs;
    GString *named;
};

/* A task in a stop. */
typedef struct {
    FileStops *stops;
    StoppedProcess *own;
    int64_t process;
    pid_t tid;
} Caller;

FileStops *file_stops_new(const CollectorContext *context)
{
    FileStops stops = {context->recorder, file_tracker_new(context),
                       g_hash_table_new(nullptr, nullptr), 0, g_string_new(nullptr)};
    return g_memdup2(&stops, sizeof stops);
}

static void end_process(void *, void *process, void *stops)
{
    StoppedProcess *own = process;
    file_tracker_end_process(((FileStops *)stops)->tracker, &own->files);
    g_hash_table_unref(own->entered);
    g_free(own->exec_name);
    g_free(own);
}

void file_stops_free(FileStops *stops)
{
    g_hash_table_foreach(stops->processes, end_process, stops);
    g_hash_table_unref(stops->processes);
    file_tracker_free(stops->tracker);
    g_string_free(stops->named, true);
    g_free(stops);
}

void file_stops_end(FileStops *stops, const LiveProcess *process)
{
    void *own;
    if (g_hash_table_steal_extended(stops->processes, GSIZE_TO_POINTER(process->id), nullptr, &own))
        end_process(nullptr, own, stops);
    file_tracker_flush(stops->tracker);
}

static Caller caller_of(FileStops *stops, const LiveProcess *process, pid_t tid)
{
    StoppedProcess *own = g_hash_table_lookup(stops->processes, GSIZE_TO_POINTER(process->id));
    if (own == nullptr) {
        const StoppedProcess *parent =
            g_hash_table_lookup(stops->processes, GSIZE_TO_POINTER(process->parent));
        own = g_new0(StoppedProcess, 1);
        own->program = parent != nullptr ? parent->program : ++stops->programs;
        own->files = parent != nullptr ? process_files_fork(&parent->files) : (ProcessFiles){};
        own->entered = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
        g_hash_table_insert(stops->processes, GSIZE_TO_POINTER(process->id), own);
    }
    return (Caller){stops, own, process->id, tid};
}

static ProcPath link_to(int fd)
{
    return fd == AT_FDCWD ? (ProcPath){"cwd"} : proc_numbered("fd", fd);
}

/* The absolute path that the arguments at these places name, or null. It lasts until the next. */
static const char *read_name(const Caller *caller, const CallStop *call, int fd_place, int place)
{
    char name[PATH_MAX], buffer[PATH_MAX];
    if (place == NO_ARGUMENT)
        return nullptr;
    /* The read stops short at the end of the mapping. */
    ssize_t size =
        process_vm_readv(caller->tid, &(struct iovec){name, sizeof name}, 1,
                         &(struct iovec){(void *)call->arguments[place - 1], sizeof name}, 1, 0);
    if (size <= 0 || memchr(name, '\0', (size_t)size) == nullptr)
        return nullptr;
    int fd = fd_place != NO_ARGUMENT ? (int)call->arguments[fd_place - 1] : AT_FDCWD;
    const char *directory = *name == '/' ? "/"
                                         : root_read_link(process_directory(caller->tid).path,
                                                          link_to(fd).path, buffer);
    return *directory == '/' ? path_resolve(caller->stops->named, directory, name) : nullptr;
}

/* Without asking the file's server, since the whole build waits meanwhile. */
static bool look_at(const Caller *caller, const char *link, int flags, struct statx *status)
{
    if (statx(AT_FDCWD, proc_file(process_directory(caller->tid).path, link).path,
              AT_STATX_DONT_SYNC | flags, STATX_BASIC_STATS, status) == 0)
        return true;
    /* A process can close its /proc to its own user. */
    if (errno == EACCES && !caller->own->is_hidden) {
        caller->own->is_hidden = true;
        recorder_lose_file_events(caller->stops->recorder, 1);
    }
    return false;
}

/* `link` leads to the file, whose `status` is given. Both are null where there is only a name. */
static void report(const Caller *caller, FileAccess access, const char *named, const char *link,
                   const struct statx *status)
{
    char buffer[PATH_MAX];
    FileEvent event = {.process = caller->process,
                       .time_ns = recorder_now_ns(caller->stops->recorder),
                       .program = caller->own->program,
                       .access = access,
                       .named = named,
                       .size_bytes = UNKNOWN,
                       .modified_unix_us = UNKNOWN};
    if (link != nullptr) {
        const char *path = root_read_link(process_directory(caller->tid).path, link, buffer);
        /* What it inherited from outside its root keeps the name that it has there. */
        event.path = *path == '/' ? path : *buffer == '/' ? buffer : nullptr;
    }
    if (link != nullptr && access != ACCESS_WROTE) {
        event.size_bytes = (int64_t)status->stx_size;
        event.modified_unix_us = modified_unix_us_of(status);
    }
    file_tracker_add(caller->stops->tracker, &caller->own->files, &event);
}

static bool is_named_file(const struct statx *status)
{
    return S_ISREG(status->stx_mode) && status->stx_nlink > 0;
}

/* Notes a write, and tells whether it was among the process's latest. */
static bool repeats_write(StoppedProcess *own, const struct statx *status)
{
    uint64_t *slot = &own->written[status->stx_ino % RECENT_WRITES], earlier = *slot;
    *slot = status->stx_ino ^ (uint64_t)status->stx_dev_minor << 48;
    return *slot == earlier;
}

static void on_write(const Caller *caller, int fd)
{
    struct statx status;
    if (look_at(caller, link_to(fd).path, 0, &status) && is_named_file(&status) &&
        !repeats_write(caller->own, &status))
        report(caller, ACCESS_WROTE, nullptr, link_to(fd).path, &status);
}

/* True for FUSE's device. */
static bool on_open(const Caller *caller, int fd, const char *named)
{
    ProcPath link = link_to(fd);
    struct statx status, opened;
    if (!look_at(caller, link.path, 0, &status))
        return false;
    /* The link's own mode says how the file was opened. */
    if (!is_named_file(&status) || !look_at(caller, link.path, AT_SYMLINK_NOFOLLOW, &opened))
        return S_ISCHR(status.stx_mode) && status.stx_rdev_major == MISC_MAJOR &&
               status.stx_rdev_minor == FUSE_MINOR;
    bool reads = (opened.stx_mode & S_IRUSR) != 0, writes = (opened.stx_mode & S_IWUSR) != 0;
    /* One that is opened for both, as a key store is, counts as written once a write is seen. */
    writes &= !reads || status.stx_size == 0;
    if (writes)
        repeats_write(caller->own, &status);
    if (reads || writes)
        report(caller, writes ? ACCESS_WROTE : ACCESS_READ, named, link.path, &status);
    return false;
}

static bool on_success(const Caller *caller, const CallStop *call, int64_t result)
{
    const struct file_call *places = file_call_find(call->abi, call->number);
    if (places->kind == CALL_OPEN)
        return on_open(caller, (int)result, read_name(caller, call, places->fd, places->name));
    if (places->kind == CALL_WRITE) {
        on_write(caller, (int)call->arguments[places->fd - 1]);
        return false;
    }
    report(caller, places->kind == CALL_RENAME ? ACCESS_RENAMED : ACCESS_READ,
           read_name(caller, call, places->old_fd, places->old_name), nullptr, nullptr);
    report(caller, ACCESS_WROTE, read_name(caller, call, places->fd, places->name), nullptr,
           nullptr);
    return false;
}

bool file_stops_call(FileStops *stops, const LiveProcess *process, pid_t tid, const CallStop *call)
{
    Caller caller = caller_of(stops, process, tid);
    GHashTable *entered = caller.own->entered;
    g_autofree void *entry = nullptr;
    g_hash_table_steal_extended(entered, GINT_TO_POINTER(tid), nullptr, &entry);
    if (call->kind == CALL_LEFT)
        return entry != nullptr && call->result >= 0 && on_success(&caller, entry, call->result);

    const struct file_call *places = file_call_find(call->abi, call->number);
    if (places != nullptr && places->kind == CALL_EXEC) {
        g_free(caller.own->exec_name);
        caller.own->exec_name = g_strdup(read_name(&caller, call, places->fd, places->name));
    } else if (places != nullptr) {
        g_hash_table_insert(entered, GINT_TO_POINTER(tid), g_memdup2(call, sizeof *call));
    }
    return false;
}

void file_stops_exec(FileStops *stops, const LiveProcess *process, const RawExec *exec)
{
    Caller caller = caller_of(stops, process, process->pid);
    StoppedProcess *own = caller.own;
    g_autofree char *named = g_steal_pointer(&own->exec_name);
    /* The other threads died in their calls, and this one may have taken over the id of one. */
    g_hash_table_remove_all(own->entered);
    memset(own->written, 0, sizeof own->written);
    own->is_hidden = false;
    own->program = ++stops->programs;
    RootQuery root = root_query_of(process->pid);
    process_files_exec(&own->files, exec->arguments, &root);
    struct statx status;
    if (look_at(&caller, "exe", 0, &status) && is_named_file(&status))
        report(&caller, ACCESS_RAN, named, "exe", &status);
}
