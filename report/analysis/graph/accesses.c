#include "report/analysis/graph/accesses.h"

#include "base/clock.h"
#include "base/merge_sort.h"
#include "base/order.h"
#include "base/paths.h"
#include "recording/model/execs.h"
#include "report/analysis/graph/named_files.h"
#include "toolchains/build_names.h"

/* Sets are stored as runs, so a small recording can have every compile read every generated header.
 * Past this many in all, the largest sets keep only their newest files. */
constexpr size_t MOST_ACCESSES = 1'000'000;
constexpr size_t MORE_ACCESSES_PER_ROW = 4;
/* Likewise for groups of prerequisites, which then keep this many. */
constexpr guint FEWEST_MEMBERS = 8;

typedef struct {
    const Invocations *invocations;
    Inputs *inputs;
    GHashTable *path_numbers;
    int32_t *path_of_file;
    bool *is_interface;    /* by file, which spares each access a look at its name */
    uint32_t *made_files;  /* the indices of the recording's files that the build may have made */
    uint32_t *made_before; /* how many of those precede each file, and then their count */

    GHashTable *groups; /* for a path that stands for others, a GArray of their indices as files */
    GArray *open_group; /* the one whose members come next, or null */
    GArray *set;        /* of the files at hand */
    size_t grouped;     /* how many files groups have stood for so far */

    GHashTable *driver_reads; /* the RecordedFile that a build tool last read, by its figures */

    GArray *named;          /* of Access, by invocation */
    int32_t *only_commands; /* see invocations_only_commands */
    int64_t *interface_ns;
} Scan;

static void number_files(Scan *scan)
{
    const Recording *recording = scan->invocations->recording;
    g_autoptr(GString) buffer = g_string_new("");
    for (size_t i = 0; i < recording->file_count; i++) {
        const RecordedFile *file = &recording->files[i];
        const char *path = path_resolve(buffer, file->directory, file->name);
        scan->is_interface[i] = is_interface_file(file->name);
        scan->path_of_file[i] =
            is_cached_file(path) ? NONE : number_path(scan->path_numbers, path, true);
    }
}

/* It goes by the ends of runs, since sets can list the same files many times over. */
bool *files_accessed(const Recording *recording, unsigned accesses, int64_t since_ns)
{
    g_autofree uint32_t *run_ends = g_new0(uint32_t, recording->file_count);
    for (size_t i = 0; i < recording->file_use_count; i++) {
        const FileUse *use = &recording->file_uses[i];
        const uint32_t *bounds = use->files.bounds;
        bool counts = (accesses & 1U << use->access) != 0 && use->time_ns >= since_ns;
        for (uint32_t n = 0; counts && n < use->files.count; n += 2)
            run_ends[bounds[n]] = MAX(run_ends[bounds[n]], bounds[n + 1] + 1);
    }
    bool *is_listed = g_new0(bool, recording->file_count);
    for (uint32_t i = 0, end = 0; i < recording->file_count; i++) {
        end = MAX(end, run_ends[i]);
        is_listed[i] = i < end;
    }
    return is_listed;
}

/* A new array that tells, for each path, whether anything is known to have written it. */
static bool *find_written_paths(const Scan *scan)
{
    const Recording *recording = scan->invocations->recording;
    bool *written = g_new0(bool, g_hash_table_size(scan->path_numbers) + 1);
    for (guint i = 0; i < scan->named->len; i++) {
        const Access *access = &g_array_index(scan->named, Access, i);
        written[access->path] |= access->kind == USE_WROTE;
    }
    g_autofree bool *is_made =
        files_accessed(recording, 1U << ACCESS_WROTE | 1U << ACCESS_GROUP, 0);
    for (size_t i = 0; i < recording->file_count; i++) {
        if (is_made[i] && scan->path_of_file[i] != NONE)
            written[scan->path_of_file[i]] = true;
    }
    return written;
}

/* Where writes were not seen, a file's time of change shows that the build made it. */
static void list_made_files(Scan *scan)
{
    const Recording *recording = scan->invocations->recording;
    g_autofree bool *written = find_written_paths(scan);
    bool saw_all = saw_all_files(recording);
    uint32_t count = 0;
    for (uint32_t i = 0; i < recording->file_count; i++) {
        int64_t modified_us = recording->files[i].modified_unix_us;
        bool is_new = !saw_all && modified_us != UNKNOWN &&
                      modified_us / G_USEC_PER_SEC >= recording->run.started_unix_s;
        scan->made_before[i] = count;
        if (scan->path_of_file[i] != NONE && (written[scan->path_of_file[i]] || is_new))
            scan->made_files[count++] = i;
    }
    scan->made_before[recording->file_count] = count;
}

/* The most made files that one set may give. Writes are limited apart from the rest. */
static size_t find_set_limit(const Scan *scan, bool of_writes)
{
    const Recording *recording = scan->invocations->recording;
    g_autofree size_t *sizes = g_new0(size_t, recording->file_use_count + 1);
    for (size_t i = 0; i < recording->file_use_count; i++) {
        const FileUse *use = &recording->file_uses[i];
        const uint32_t *bounds = use->files.bounds;
        for (uint32_t n = 0; (use->access == ACCESS_WROTE) == of_writes && n < use->files.count;
             n += 2)
            sizes[i] += scan->made_before[bounds[n + 1] + 1] - scan->made_before[bounds[n]];
    }
    size_t most =
        MOST_ACCESSES + MORE_ACCESSES_PER_ROW * (recording->file_count + recording->file_use_count);
    for (size_t limit = recording->file_count;; limit /= 2) {
        size_t total = 0;
        for (size_t i = 0; i < recording->file_use_count; i++)
            total += MIN(sizes[i], limit);
        if (total <= most)
            return limit;
    }
}

/* A shell's fork opens the redirections of the program that it is about to become. */
int32_t file_use_owner(const Invocations *invocations, const FileUse *use)
{
    const Process *process = &invocations->recording->processes[use->process];
    int32_t exec = exec_in_force(invocations->recording, process, use->time_ns);
    if (exec == NONE && process->exec_count > 0)
        return invocations->of_exec[process->first_exec];
    return invocation_at(invocations, use->process, use->time_ns);
}

int32_t rule_file_owner(const Invocations *invocations, const RuleFile *row)
{
    const Process *process = &invocations->recording->processes[row->process];
    int32_t owner = process->exec_count > 0 ? invocations->of_exec[process->first_exec] : NONE;
    return owner != NONE && invocations->items[owner].process == row->process ? owner : NONE;
}

const RecordedFile **rule_targets(const Invocations *invocations)
{
    const RecordedFile **targets = g_new0(const RecordedFile *, invocations->count);
    /* What a manifest declares comes after what a command names, and so wins. */
    for (size_t i = 0; i < invocations->recording->rule_file_count; i++) {
        const RuleFile *row = &invocations->recording->rule_files[i];
        int32_t owner = rule_file_owner(invocations, row);
        if (owner != NONE && row->role >= RULE_FORCED && row->role <= RULE_OUTPUT_GONE)
            targets[owner] = &row->file;
    }
    return targets;
}

static GArray *group_of(const Scan *scan, uint32_t file)
{
    return g_hash_table_lookup(scan->groups, GINT_TO_POINTER(scan->path_of_file[file]));
}

/* Appends the set's made files to `files`, the newest first. Returns whether that was all. */
static bool list_set(Scan *scan, const FileUse *use, size_t limit, GArray *files)
{
    bool has_groups = use->is_declared && use->access != ACCESS_WROTE;
    bool is_whole = true;
    for (uint32_t n = use->files.count; n > 0; n -= 2) {
        uint32_t first = scan->made_before[use->files.bounds[n - 2]];
        uint32_t end = scan->made_before[use->files.bounds[n - 1] + 1];
        for (; end > first && limit > 0; end--, limit--) {
            const uint32_t *file = &scan->made_files[end - 1];
            const GArray *group = has_groups ? group_of(scan, *file) : nullptr;
            if (group == nullptr || group == files) {
                g_array_append_vals(files, file, 1);
                continue;
            }
            guint count =
                scan->grouped < MOST_ACCESSES ? group->len : MIN(group->len, FEWEST_MEMBERS);
            g_array_append_vals(files, group->data, count);
            scan->grouped += count;
            is_whole &= scan->grouped < MOST_ACCESSES;
        }
        is_whole &= end <= first;
    }
    return is_whole;
}

static void define_group(Scan *scan, const FileUse *use, size_t limit)
{
    if (use->access == ACCESS_MEMBERS && scan->open_group != nullptr)
        list_set(scan, use, limit, scan->open_group);
    scan->open_group = nullptr;
    if (use->access == ACCESS_GROUP && use->files.count > 0) {
        scan->open_group = g_array_new(false, false, sizeof(uint32_t));
        g_hash_table_insert(scan->groups, GINT_TO_POINTER(scan->path_of_file[use->files.bounds[0]]),
                            scan->open_group);
    }
}

/* A hard link is recorded as a read and a write of files with the same figures. Cargo gives each
 * product its final name so. */
static void follow_link(Scan *scan, Access access, const RecordedFile *file, GArray *accesses)
{
    if (file->size_bytes <= 0 || file->modified_unix_us == UNKNOWN)
        return;
    void *key = GSIZE_TO_POINTER(hash_pair(file->size_bytes, file->modified_unix_us));
    const RecordedFile *read = g_hash_table_lookup(scan->driver_reads, key);
    if (access.kind == USE_READ) {
        g_hash_table_insert(scan->driver_reads, key, (void *)file);
    } else if (access.kind == USE_WROTE && read != nullptr) {
        access.kind = USE_LINKED;
        access.path = scan->path_of_file[read - scan->invocations->recording->files];
        g_array_append_val(accesses, access);
    }
}

/* A time outside the writer's life is that of a cached copy, or of another run. */
static void note_interface(Scan *scan, int32_t writer, const RecordedFile *file)
{
    const Invocation *invocation = &scan->invocations->items[writer];
    int64_t started_us = scan->invocations->recording->run.started_unix_us;
    if (started_us == UNKNOWN || file->modified_unix_us < started_us)
        return;
    int64_t time_us = file->modified_unix_us - started_us;
    if (time_us < invocation->start_ns / NS_PER_US || time_us > invocation->end_ns / NS_PER_US)
        return;
    int64_t *first_ns = &scan->interface_ns[writer];
    *first_ns = MIN(*first_ns ?: INT64_MAX, time_us * NS_PER_US);
}

static void add_recorded(Scan *scan, const FileUse *use, size_t limit, GArray *accesses)
{
    static const UseKind KINDS[ACCESS_COUNT] = {[ACCESS_WROTE] = USE_WROTE,
                                                [ACCESS_RENAMED] = USE_MOVED_AWAY};
    Access access = {file_use_owner(scan->invocations, use), .kind = KINDS[use->access],
                     .source = use->is_declared ? EDGE_DECLARED : EDGE_OBSERVED};
    /* What a build tool declares of a job is the work of its command, not of a shell around it. */
    if (use->is_declared && use->access == ACCESS_WROTE)
        access.invocation = scan->only_commands[access.invocation];
    /* It writes the outputs of hits, which their clients' commands name. */
    if (scan->invocations->items[access.invocation].is_server)
        return;
    bool is_driver = scan->invocations->items[access.invocation].role == ROLE_BUILD_TOOL;
    bool is_driver_read = is_driver && use->access == ACCESS_READ;
    bool is_whole = list_set(scan, use, limit, g_array_set_size(scan->set, 0));
    for (guint i = 0; i < scan->set->len; i++) {
        uint32_t file = g_array_index(scan->set, uint32_t, i);
        const RecordedFile *row = &scan->invocations->recording->files[file];
        access.path = scan->path_of_file[file];
        access.is_interface = scan->is_interface[file];
        if (access.is_interface && access.kind == USE_WROTE)
            note_interface(scan, access.invocation, row);
        if (is_driver_read && is_dependency_file(row->name))
            continue;
        if (is_driver)
            follow_link(scan, access, row, accesses);
        g_array_append_val(accesses, access);
    }
    Inputs *inputs = &scan->inputs[access.invocation];
    if (use->access == ACCESS_NEEDED)
        *inputs = is_whole ? INPUTS_DECLARED : MAX(*inputs, INPUTS_LISTED);
    else if (use->access == ACCESS_READ && use->is_declared && *inputs == INPUTS_NAMED)
        *inputs = is_whole ? INPUTS_SEEN : INPUTS_LISTED;
    else if (!is_whole && *inputs == INPUTS_SEEN)
        *inputs = INPUTS_LISTED;
}

static int by_time(const void *a, const void *b)
{
    return COMPARE((*(const FileUse *const *)a)->time_ns, (*(const FileUse *const *)b)->time_ns);
}

/* What a command names counts from its start. */
static GArray *merge_by_time(Scan *scan)
{
    const Recording *recording = scan->invocations->recording;
    g_autoptr(GPtrArray) uses = g_ptr_array_sized_new(recording->file_use_count);
    for (size_t i = 0; i < recording->file_use_count; i++)
        g_ptr_array_add(uses, &recording->file_uses[i]);
    merge_sort(uses->pdata, uses->len, sizeof *uses->pdata, by_time);
    size_t limits[] = {find_set_limit(scan, false), find_set_limit(scan, true)};
    GArray *accesses = g_array_sized_new(false, false, sizeof(Access), scan->named->len);
    const Access *named = (const Access *)scan->named->data;
    for (guint next = 0, i = 0; i <= uses->len; i++) {
        const FileUse *use = i < uses->len ? uses->pdata[i] : nullptr;
        int64_t until_ns = use != nullptr ? use->time_ns : INT64_MAX;
        for (; next < scan->named->len &&
               scan->invocations->items[named[next].invocation].start_ns <= until_ns;
             next++)
            g_array_append_val(accesses, named[next]);
        if (use != nullptr && (use->access == ACCESS_GROUP || use->access == ACCESS_MEMBERS))
            define_group(scan, use, limits[false]);
        else if (use != nullptr && use->access != ACCESS_INCLUDABLE)
            add_recorded(scan, use, limits[use->access == ACCESS_WROTE], accesses);
    }
    return accesses;
}

Accesses accesses_find(const Invocations *invocations, Inputs *inputs)
{
    size_t file_count = invocations->recording->file_count;
    g_autoptr(GHashTable) path_numbers = g_hash_table_new(nullptr, nullptr);
    g_autofree int32_t *path_of_file = g_new(int32_t, file_count + 1);
    g_autofree bool *is_interface = g_new(bool, file_count + 1);
    g_autofree uint32_t *made_files = g_new(uint32_t, file_count + 1);
    g_autofree uint32_t *made_before = g_new(uint32_t, file_count + 1);
    g_autoptr(GArray) set = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) driver_reads = g_hash_table_new(nullptr, nullptr);
    g_autofree int32_t *only_commands = invocations_only_commands(invocations);
    Scan scan = {invocations,
                 inputs,
                 path_numbers,
                 path_of_file,
                 is_interface,
                 made_files,
                 made_before,
                 groups,
                 .set = set,
                 .driver_reads = driver_reads,
                 .only_commands = only_commands,
                 .interface_ns = g_new0(int64_t, invocations->count)};
    bool saw_all = saw_all_files(invocations->recording);
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *invocation = &invocations->items[i];
        bool names_inputs = builds_a_file(invocation->kind) && !invocation->hides_imports;
        bool is_seen = saw_all && !invocation_compiled_nothing(invocation);
        inputs[i] = is_seen ? INPUTS_SEEN : names_inputs ? INPUTS_NAMED : INPUTS_UNKNOWN;
    }
    number_files(&scan);
    g_autoptr(GArray) named = scan.named = named_files_find(invocations, path_numbers);
    list_made_files(&scan);
    return (Accesses){merge_by_time(&scan), g_hash_table_size(path_numbers), scan.interface_ns};
}
