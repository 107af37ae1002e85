#include "collectors/inputs/header_times.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/hash.h"
#include "base/paths.h"
#include "base/recent_set.h"
#include "collectors/files/change_time.h"
#include "collectors/strings.h"
#include "toolchains/time_trace.h"

/* Of compiles or of headers. Their rows then take a small part of the recorder's queue. */
enum { FULL_COUNT = 5000 };

struct HeaderTimes {
    MountWatch *mounts;
    RecentSet counted; /* traces, since a driver and its children all ask for the same one */
    GHashTable *sums;  /* HeaderTime by the absolute path as Clang spells it */
    GArray *traces;    /* of TimeTrace */
};

TracedCompile *traced_compile_new(const CollectorContext *context, const LiveProcess *process,
                                  const RawExec *exec, const RootQuery *root)
{
    Strings words = exec_words(exec);
    if (exec->directory.size == 0 || !may_ask_for_time_trace(words.data, words.size))
        return nullptr;
    g_autofree char **argv = strings_split(words);
    GStrv paths = time_trace_paths(argv);
    if (paths == nullptr)
        return nullptr;
    StepRoot step = {root->path != nullptr ? *root : root_query_of(root->pid), .held = NO_ROOT};
    TracedCompile compile = {.process = *process,
                             .started_unix_ns = unix_ns_at(context->recorder, process->start_ns),
                             .step = step_root_copy(&step),
                             .directory = g_strdup(exec->directory.data),
                             .paths = paths,
                             .has_real_paths = strcmp(context->files, FILES_ALL) == 0};
    return g_memdup2(&compile, sizeof compile);
}

void traced_compile_free(TracedCompile *compile)
{
    step_root_clear(&compile->step);
    g_free(compile->directory);
    g_strfreev(compile->paths);
    g_free(compile);
}

static void sum_free(void *sum)
{
    g_free((char *)((HeaderTime *)sum)->path);
    g_free(sum);
}

HeaderTimes *header_times_new(MountWatch *mounts)
{
    HeaderTimes times = {mounts, recent_set_new(),
                         g_hash_table_new_full(g_str_hash, g_str_equal, g_free, sum_free),
                         g_array_new(false, false, sizeof(TimeTrace))};
    return g_memdup2(&times, sizeof times);
}

void header_times_free(HeaderTimes *times)
{
    recent_set_clear(&times->counted);
    g_hash_table_unref(times->sums);
    g_array_unref(times->traces);
    g_free(times);
}

static int open_new_trace(HeaderTimes *times, const TracedCompile *compile, const char *name)
{
    g_autofree char *path = path_join(compile->directory, name);
    g_auto(Fd) fd = step_open_file(&compile->step, times->mounts, path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 ||
        !may_have_changed_since(&status, compile->started_unix_ns))
        return -1;
    int64_t identity[] = {(int64_t)status.st_ino, status.st_size, ns_of(status.st_ctim)};
    uint64_t key = hash_bytes(HASH_START, (const char *)identity, sizeof identity);
    return recent_set_add(&times->counted, key) ? g_steal_fd(&fd) : -1;
}

/* The path under which the recording lists the header. Null unless that is a file of the step's,
 * so that no other text of a trace is stored. */
static char *recorded_path(HeaderTimes *times, const TracedCompile *compile, const char *spelled)
{
    g_autoptr(GString) path = g_string_new(nullptr);
    Root root = step_root_open(&compile->step, times->mounts, path_resolve(path, "/", spelled));
    struct stat status;
    bool is_file = root_stat(root, spelled, &status) && S_ISREG(status.st_mode);
    if (is_file && (compile->has_real_paths || strstr(spelled, "/../") != nullptr))
        root_real_path(root, spelled, path);
    root_close(root);
    return is_file ? g_strdup(path->str) : nullptr;
}

static void add_header(HeaderTimes *times, const TracedCompile *compile, const char *name,
                       const TracedHeader *header, int64_t total_us)
{
    g_autofree char *spelled = path_join(compile->directory, name);
    HeaderTime *sum = g_hash_table_lookup(times->sums, spelled);
    if (sum == nullptr) {
        sum = g_new0(HeaderTime, 1);
        sum->path = recorded_path(times, compile, spelled);
        g_hash_table_insert(times->sums, g_steal_pointer(&spelled), sum);
    }
    sum->compiles++;
    sum->parse_ns += MIN(header->parse_us, total_us) * NS_PER_US;
    sum->self_ns += MIN(header->self_us, total_us) * NS_PER_US;
}

void header_times_add(HeaderTimes *times, const TracedCompile *compile)
{
    int fd = -1;
    for (char **path = compile->paths; *path != nullptr && fd < 0; path++)
        fd = open_new_trace(times, compile, *path);
    if (fd < 0)
        return;
    g_auto(HeaderTrace) trace = header_trace_read(fd);
    close(fd);
    /* A trace that claims more than the compile took could overflow the sums. */
    int64_t headers_ns = trace.total_us * NS_PER_US;
    if (headers_ns == 0 || headers_ns > clock_read_ns(CLOCK_REALTIME) - compile->started_unix_ns)
        return;
    GHashTableIter headers;
    g_hash_table_iter_init(&headers, trace.headers);
    for (void *name, *header; g_hash_table_iter_next(&headers, &name, &header);)
        add_header(times, compile, name, header, trace.total_us);
    g_array_append_vals(times->traces, &(TimeTrace){compile->process.id, headers_ns}, 1);
}

bool header_times_are_full(const HeaderTimes *times)
{
    return times->traces->len >= FULL_COUNT || g_hash_table_size(times->sums) >= FULL_COUNT;
}

static gboolean record_sum(void *, void *sum, void *recorder)
{
    if (((HeaderTime *)sum)->path != nullptr)
        recorder_add(recorder, TABLE_HEADER_TIME, sum);
    return true;
}

void header_times_record(HeaderTimes *times, Recorder *recorder)
{
    g_hash_table_foreach_remove(times->sums, record_sum, recorder);
    for (guint i = 0; i < times->traces->len; i++)
        recorder_add(recorder, TABLE_TIME_TRACE, &g_array_index(times->traces, TimeTrace, i));
    g_array_set_size(times->traces, 0);
}
