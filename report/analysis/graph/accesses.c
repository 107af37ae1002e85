#include "report/analysis/graph/accesses.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/order.h"
#include "base/paths.h"
#include "recording/model/execs.h"
#include "recording/model/words.h"
#include "toolchains/build_names.h"
#include "toolchains/shell_file_refs.h"

/* A quick step with a long script is bookkeeping, as when Kbuild saves a compiler's command. Such
 * scripts are most of a recording's text, and order nothing that takes time. */
constexpr int64_t QUICK_STEP_NS = 50 * NS_PER_MS;
constexpr size_t LONG_SCRIPT_BYTES = 256;
/* Sets are stored as runs, so a small recording can have every compile read every generated header.
 * Past this many in all, the largest sets keep only their newest files. */
constexpr size_t MOST_ACCESSES = 1'000'000;
constexpr size_t MORE_ACCESSES_PER_ROW = 4;
/* Likewise for groups of prerequisites, which then keep this many. */
constexpr guint FEWEST_MEMBERS = 8;

typedef struct {
    const Invocations *invocations;
    Inputs *inputs;
    GHashTable *path_numbers; /* from 1, by the hash of the path */
    GString *path;            /* a buffer */
    int32_t *path_of_file;
    uint32_t *made_files;  /* the indices of the recording's files that the build may have made */
    uint32_t *made_before; /* how many of those precede each file, and then their count */

    GHashTable *groups; /* for a path that stands for others, a GArray of their indices as files */
    GArray *open_group; /* the one whose members come next, or null */
    GArray *set;        /* of the files at hand */
    size_t grouped;     /* how many files groups have stood for so far */

    GArray *named;         /* of Access, by invocation */
    int32_t invocation;    /* whose command is being read */
    const char *directory; /* in which it started */
    GString *cd;           /* where its script has changed to, if anywhere */
} Scan;

bool saw_all_files(const Recording *recording)
{
    return g_strcmp0(recording->run.files, FILES_ALL) == 0 && recording->run.lost_file_events <= 0;
}

/* NONE for a path that has no number yet, unless `add`. */
static int32_t number_path(Scan *scan, const char *path, bool add)
{
    void *key = GSIZE_TO_POINTER(hash_text(HASH_START, path));
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(scan->path_numbers, key));
    if (number == 0 && add) {
        number = g_hash_table_size(scan->path_numbers) + 1;
        g_hash_table_insert(scan->path_numbers, key, GUINT_TO_POINTER(number));
    }
    return (int32_t)number - 1;
}

static void add_named(Scan *scan, UseKind kind, const char *path, bool may_be_new)
{
    int32_t number = g_str_has_prefix(path, "/dev/") ? NONE : number_path(scan, path, may_be_new);
    Access access = {scan->invocation,
                     number,
                     kind,
                     EDGE_NAMED,
                     is_interface_file(path),
                     kind == USE_WROTE && is_header_file(path)};
    if (number != NONE)
        g_array_append_val(scan->named, access);
}

static void add_file_ref(void *data, FileRef ref, const char *name)
{
    Scan *scan = data;
    if (ref == FILE_REF_DIRECTORY) {
        path_resolve(scan->cd, scan->directory, name);
        return;
    }
    if (strchr(name, '$') != nullptr)
        return; /* a variable, which has another value in each script */
    const char *path =
        path_resolve(scan->path, scan->cd->len > 0 ? scan->cd->str : scan->directory, name);
    if (ref == FILE_REF_WRITTEN)
        add_named(scan, USE_WROTE, path, true);
    else /* A word without a dot is seldom a file that a compiler reads. */
        add_named(scan, USE_MENTIONED, path, strchr(name, '.') != nullptr);
}

static bool is_bookkeeping(const Recording *recording, const Invocation *step, Command command)
{
    if (step->end_ns - step->start_ns >= QUICK_STEP_NS)
        return false;
    size_t bytes = 0;
    for (uint32_t i = 0; i < command.count && bytes <= LONG_SCRIPT_BYTES; i++)
        bytes += recording->fragments[command.fragments[i]].length;
    return bytes > LONG_SCRIPT_BYTES;
}

/* A recipe's own text holds its redirections, which no program sees in its arguments. */
static void scan_words(Scan *scan, const Invocation *invocation, bool is_opaque_step, Words *words)
{
    const Recording *recording = scan->invocations->recording;
    const Exec *exec = first_exec_of(scan->invocations, scan->invocation);
    if (!is_opaque_step || exec == nullptr ||
        is_bookkeeping(recording, invocation, exec->command)) {
        if (invocation->exec == NONE || !copies_files(invocation->tool))
            return;
        exec = &recording->execs[invocation->exec];
    }
    words_read(words, recording, exec_arguments(exec));
    scan->directory = exec->directory;
    g_string_truncate(scan->cd, 0);
    shell_file_refs_visit(words->argv, add_file_ref, scan);
}

/* For each invocation: whether it holds a builder or a build tool, whose commands say more. */
static bool *find_known_tools(const Invocations *invocations)
{
    bool *holds = g_new0(bool, invocations->count);
    for (size_t i = invocations->count; i-- > 0;) {
        const Invocation *invocation = &invocations->items[i];
        holds[i] |= invocation_builds(invocation) || invocation->role == ROLE_BUILD_TOOL;
        if (invocation->parent != NONE && !invocation->configures)
            holds[invocation->parent] |= holds[i];
    }
    return holds;
}

/* A builder's command counts even where all files were seen, since a cache's server may open them.
 */
static void scan_commands(Scan *scan)
{
    const Invocations *invocations = scan->invocations;
    bool saw_all = saw_all_files(invocations->recording);
    g_autofree bool *holds_known = find_known_tools(invocations);
    g_auto(Words) words = {};
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        const Invocation *invocation = &invocations->items[i];
        bool builds = builds_a_file(invocation->kind);
        scan->invocation = i;
        if (saw_all)
            scan->inputs[i] = INPUTS_SEEN;
        else
            scan->inputs[i] = builds && !invocation->hides_imports ? INPUTS_NAMED : INPUTS_UNKNOWN;
        if (saw_all && !builds)
            continue;
        for (uint32_t n = 0; n < invocation->input_count; n++)
            add_named(scan, USE_READ, invocation->inputs[n], false);
        if (invocation->output != nullptr)
            add_named(scan, USE_WROTE, invocation->output, true);
        if (invocation->side_output != nullptr)
            add_named(scan, USE_WROTE, invocation->side_output, true);
        if (!builds)
            scan_words(scan, invocation,
                       i > 0 && !holds_known[i] && invocation_is_step(invocations, invocation),
                       &words);
    }
}

static void number_files(Scan *scan)
{
    const Recording *recording = scan->invocations->recording;
    for (size_t i = 0; i < recording->file_count; i++) {
        const RecordedFile *file = &recording->files[i];
        const char *path = path_resolve(scan->path, file->directory, file->name);
        scan->path_of_file[i] = is_cached_file(path) ? NONE : number_path(scan, path, true);
    }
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
    g_autofree uint32_t *run_ends = g_new0(uint32_t, recording->file_count + 1);
    for (size_t i = 0; i < recording->file_use_count; i++) {
        const FileUse *use = &recording->file_uses[i];
        const uint32_t *bounds = use->files.bounds;
        bool makes = use->access == ACCESS_WROTE || use->access == ACCESS_GROUP;
        for (uint32_t n = 0; makes && n < use->files.count; n += 2)
            run_ends[bounds[n]] = MAX(run_ends[bounds[n]], bounds[n + 1] + 1);
    }
    for (uint32_t i = 0, end = 0; i < recording->file_count; i++) {
        end = MAX(end, run_ends[i]);
        if (i < end && scan->path_of_file[i] != NONE)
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
static int32_t user_of(const Invocations *invocations, const FileUse *use)
{
    const Process *process = &invocations->recording->processes[use->process];
    int32_t exec = exec_in_force(invocations->recording, process, use->time_ns);
    if (exec == NONE && process->exec_count > 0)
        return invocations->of_exec[process->first_exec];
    return invocation_at(invocations, use->process, use->time_ns);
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

static void add_recorded(Scan *scan, const FileUse *use, size_t limit, GArray *accesses)
{
    static const UseKind KINDS[ACCESS_COUNT] = {[ACCESS_WROTE] = USE_WROTE,
                                                [ACCESS_RENAMED] = USE_MOVED_AWAY};
    Access access = {user_of(scan->invocations, use), .kind = KINDS[use->access],
                     .source = use->is_declared ? EDGE_DECLARED : EDGE_OBSERVED};
    bool reads_notes = use->access == ACCESS_READ &&
                       scan->invocations->items[access.invocation].role == ROLE_BUILD_TOOL;
    bool is_whole = list_set(scan, use, limit, g_array_set_size(scan->set, 0));
    for (guint i = 0; i < scan->set->len; i++) {
        uint32_t file = g_array_index(scan->set, uint32_t, i);
        const char *name = scan->invocations->recording->files[file].name;
        access.path = scan->path_of_file[file];
        access.is_interface = is_interface_file(name);
        if (!reads_notes || !is_build_note(name))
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
    g_ptr_array_sort(uses, by_time);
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
        else if (use != nullptr)
            add_recorded(scan, use, limits[use->access == ACCESS_WROTE], accesses);
    }
    return accesses;
}

Accesses accesses_find(const Invocations *invocations, Inputs *inputs)
{
    size_t file_count = invocations->recording->file_count;
    g_autoptr(GHashTable) path_numbers = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GString) path = g_string_new(""), cd = g_string_new("");
    g_autofree int32_t *path_of_file = g_new(int32_t, file_count + 1);
    g_autofree uint32_t *made_files = g_new(uint32_t, file_count + 1);
    g_autofree uint32_t *made_before = g_new(uint32_t, file_count + 1);
    g_autoptr(GArray) named = g_array_new(false, false, sizeof(Access));
    g_autoptr(GArray) set = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref);
    Scan scan = {invocations, inputs, path_numbers, path,           path_of_file, made_files,
                 made_before, groups, .set = set,   .named = named, .cd = cd};
    number_files(&scan);
    scan_commands(&scan);
    list_made_files(&scan);
    return (Accesses){merge_by_time(&scan), g_hash_table_size(path_numbers)};
}
