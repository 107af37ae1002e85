/* Finds the compiles that a build server ran within its own process.
 *
 * One lasts from the server's first read of a module's sources to its last write of that module's
 * classes. It gets the server's CPU time of that stretch, shared equally with any beside it. */
#include "report/analysis/invocations/parts.h"

#include <math.h>
#include <string.h>

#include "base/heap.h"
#include "base/order.h"
#include "base/paths.h"
#include "toolchains/build_servers.h"

/* A compiler reads its sources in one go. Earlier reads were a check of what is up to date. */
constexpr int64_t LONGEST_READ_GAP_NS = 2 * NS_PER_S;

typedef struct {
    int32_t server;
    const char *module;
    int64_t start_ns; /* or UNKNOWN, like the next two */
    int64_t read_ns;
    int64_t end_ns;
    double cpu_ns;
} Compile;

typedef struct {
    Invocations *invocations;
    GHashTable *latest; /* a module's directory -> its Compile that may still go on */
    GArray *compiles;
    GString *path;
} ModuleScan;

typedef void FileVisitor(ModuleScan *scan, int32_t server, const FileUse *use,
                         const RecordedFile *file);

static void visit_servers_files(ModuleScan *scan, FileVisitor *visit)
{
    const Recording *recording = scan->invocations->recording;
    for (size_t i = 0; i < recording->file_use_count; i++) {
        const FileUse *use = &recording->file_uses[i];
        int32_t server = invocation_at(scan->invocations, use->process, use->time_ns);
        if (scan->invocations->items[server].hints->server == nullptr || use->is_declared > 0)
            continue;
        FOR_EACH_FILE (file, use->files)
            visit(scan, server, use, &recording->files[file]);
    }
}

static const char *written_module(ModuleScan *scan, const FileUse *use, const RecordedFile *file)
{
    return use->access == ACCESS_WROTE ? module_of_classes(scan->path, file->directory) : nullptr;
}

static void note_module(ModuleScan *scan, int32_t, const FileUse *use, const RecordedFile *file)
{
    const char *module = written_module(scan, use, file);
    if (module == nullptr || g_hash_table_contains(scan->latest, module))
        return;
    char *kept = g_string_chunk_insert_const(scan->invocations->storage, module);
    Compile none = {NONE, kept, UNKNOWN, UNKNOWN, .end_ns = UNKNOWN};
    g_hash_table_insert(scan->latest, kept, g_memdup2(&none, sizeof none));
}

/* Of the innermost module that holds the file; or null. */
static Compile *compile_of_source(ModuleScan *scan, const RecordedFile *file)
{
    Compile *compile = nullptr;
    char *path = g_string_assign(scan->path, file->directory)->str;
    for (char *end = strchr(path, '\0'); compile == nullptr && end != nullptr;
         end = strrchr(path, '/')) {
        *end = '\0';
        compile = g_hash_table_lookup(scan->latest, path);
    }
    return compile;
}

static void end_compile(void *, void *value, void *scan)
{
    Compile *compile = value;
    if (compile->end_ns > compile->start_ns)
        g_array_append_vals(((ModuleScan *)scan)->compiles, compile, 1);
    compile->start_ns = compile->end_ns = UNKNOWN;
}

static void note_use(ModuleScan *scan, int32_t server, const FileUse *use, const RecordedFile *file)
{
    const char *module = written_module(scan, use, file);
    bool reads = use->access == ACCESS_READ && is_jvm_source(file->name);
    Compile *compile = module != nullptr ? g_hash_table_lookup(scan->latest, module)
                       : reads           ? compile_of_source(scan, file)
                                         : nullptr;
    if (compile == nullptr)
        return;
    if (!reads) {
        if (compile->server == server)
            compile->end_ns = use->time_ns;
        return;
    }
    if (compile->server != server || compile->end_ns != UNKNOWN ||
        use->time_ns - compile->read_ns > LONGEST_READ_GAP_NS) {
        end_compile(nullptr, compile, scan);
        compile->server = server;
        compile->start_ns = use->time_ns;
    }
    compile->read_ns = use->time_ns;
}

/* A server's CPU time so far. */
typedef struct {
    int64_t time_ns;
    double cpu_ns;
} Progress;

/* A new array that has, at each sample, the CPU time of all but the server, if each of them used
 * its own evenly. */
static double *others_cpu_ns(const Invocations *invocations, const Invocation *server)
{
    const Sample *samples = invocations->recording->samples;
    size_t count = invocations->recording->sample_count;
    double *sums = g_new0(double, count + 1);
    g_autofree double *rates = g_new0(double, count + 1);
    for (const Invocation *each = invocations->items;
         each < invocations->items + invocations->count; each++) {
        double cpu_ns = each != server ? (double)MAX(each->usage.cpu_ns, 0) : 0;
        double rate = cpu_ns / (double)MAX(each->end_ns - each->start_ns, 1);
        size_t first = COUNT_BELOW(samples, count, time_ns, each->start_ns);
        size_t after = COUNT_BELOW(samples, count, time_ns, each->end_ns);
        rates[first] += rate;
        rates[after] -= rate;
        sums[first] -= rate * (double)each->start_ns;
        sums[after] += rate * (double)each->start_ns + cpu_ns;
    }
    double sum = 0, rate = 0;
    for (size_t i = 0; i < count; i++) {
        sum += sums[i];
        rate += rates[i];
        sums[i] = sum + rate * (double)samples[i].time_ns;
    }
    return sums;
}

/* A new array of Progress, from its start to its end. Without samples it used its time evenly. */
static GArray *trace_progress(const Invocations *invocations, const Invocation *server)
{
    const Recording *recording = invocations->recording;
    g_autofree double *others_ns = others_cpu_ns(invocations, server);
    GArray *points = g_array_new(false, false, sizeof(Progress));
    Progress point = {.time_ns = server->start_ns};
    g_array_append_val(points, point);
    double before_ns = 0;
    for (size_t i = 0; i < recording->sample_count && point.time_ns < server->end_ns; i++) {
        const Sample *sample = &recording->samples[i];
        double rest_ns = (double)sample_cpu_ns(sample) - others_ns[i];
        if (sample->time_ns > point.time_ns) {
            point = (Progress){MIN(sample->time_ns, server->end_ns),
                               point.cpu_ns + fmax(rest_ns - before_ns, 0)};
            g_array_append_val(points, point);
        }
        before_ns = rest_ns;
    }
    if (point.cpu_ns <= 0) {
        point = (Progress){server->end_ns + 1, 1};
        g_array_append_val(g_array_set_size(points, 1), point);
    }
    for (guint i = 0; i < points->len; i++)
        g_array_index(points, Progress, i).cpu_ns *=
            (double)MAX(server->usage.cpu_ns, 0) / point.cpu_ns;
    return points;
}

static double cpu_ns_at(const GArray *progress, int64_t time_ns)
{
    const Progress *points = (const Progress *)progress->data;
    size_t next = CLAMP(COUNT_BELOW(points, progress->len, time_ns, time_ns), 1, progress->len - 1);
    const Progress *from = &points[next - 1], *to = &points[next];
    double share = (double)(time_ns - from->time_ns) / (double)(to->time_ns - from->time_ns);
    return from->cpu_ns + (to->cpu_ns - from->cpu_ns) * CLAMP(share, 0, 1);
}

/* `compiles` are one server's, by their start. */
static void share_cpu(const Invocations *invocations, Compile *compiles, size_t count)
{
    g_autoptr(GArray) progress = trace_progress(invocations, &invocations->items[compiles->server]);
    g_auto(Heap) running = {};
    /* What a compile would have by now, had it run from the start. */
    double credit_ns = 0, used_ns = 0;
    for (size_t next = 0; next < count || running.count > 0;) {
        bool starts = running.count == 0 ||
                      (next < count && !heap_has_due(&running, (double)compiles[next].start_ns));
        Compile *compile = &compiles[starts ? next : (size_t)running.entries[0].index];
        double now_used_ns = cpu_ns_at(progress, starts ? compile->start_ns : compile->end_ns);
        credit_ns += running.count > 0 ? (now_used_ns - used_ns) / (double)running.count : 0;
        used_ns = now_used_ns;
        compile->cpu_ns += starts ? -credit_ns : credit_ns;
        if (starts)
            heap_push(&running, (double)compile->end_ns, (int32_t)next++);
        else
            heap_pop(&running);
    }
}

static int64_t take_share(int64_t *whole, double share)
{
    int64_t part = *whole > 0 ? (int64_t)((double)*whole * share) : 0;
    *whole -= part;
    return *whole != UNKNOWN ? part : UNKNOWN;
}

/* Its times are taken from the server's. Memory and I/O cannot be divided, and stay there. */
static Invocation invocation_of_compile(Invocations *invocations, const Compile *compile)
{
    Invocation *server = &invocations->items[compile->server], own = *server;
    StageHints *hints = g_new0(StageHints, 1);
    g_ptr_array_add(invocations->hints, hints);
    hints->target_directory = compile->module;
    own.hints = hints;
    own.parent = compile->server;
    own.kind = KIND_OTHER;
    own.role = ROLE_PROGRAM;
    own.command_phase = PHASE_COMPILE;
    own.is_module_compile = true;
    own.is_server = false;
    own.input_count = 0;
    g_autofree char *subject = g_strconcat("compile of ", path_name(compile->module), nullptr);
    own.subject = g_string_chunk_insert_const(invocations->storage, subject);
    own.start_ns = MAX(compile->start_ns, server->start_ns);
    own.end_ns = own.replaced_ns = MAX(compile->end_ns, own.start_ns);
    own.wait_status = UNKNOWN;
    own.usage = USAGE_UNKNOWN;
    double share = CLAMP(compile->cpu_ns / (double)MAX(server->usage.cpu_ns, 1), 0, 1);
    own.usage.cpu_ns = take_share(&server->usage.cpu_ns, share);
    own.usage.system_ns = take_share(&server->usage.system_ns, share);
    own.usage.cpu_wait_ns = take_share(&server->usage.cpu_wait_ns, share);
    return own;
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const Invocation *)a)->start_ns, ((const Invocation *)b)->start_ns);
}

/* Keeps the items in order of their start. */
static void insert(Invocations *invocations, GArray *added)
{
    g_array_sort(added, by_start);
    size_t count = invocations->count;
    g_autofree Invocation *before = invocations->items;
    g_autofree int32_t *moved = g_new(int32_t, count);
    invocations->count += added->len;
    invocations->items = g_new(Invocation, invocations->count);
    const Invocation *news = (const Invocation *)added->data;
    for (size_t kept = 0, taken = 0; kept + taken < invocations->count;) {
        Invocation *item = &invocations->items[kept + taken];
        if (kept == count || (taken < added->len && by_start(&news[taken], &before[kept]) < 0)) {
            *item = news[taken++];
        } else {
            moved[kept] = (int32_t)(kept + taken);
            *item = before[kept++];
        }
        item->parent = item->parent != NONE ? moved[item->parent] : NONE;
    }
    invocations_renumber(invocations, moved);
}

static int by_server_and_start(const void *a, const void *b)
{
    const Compile *x = a, *y = b;
    return COMPARE(x->server, y->server)
               ?: COMPARE(x->start_ns, y->start_ns) ?: strcmp(x->module, y->module);
}

void invocations_add_module_compiles(Invocations *invocations)
{
    bool has_server = false;
    for (size_t i = 0; i < invocations->hints->len; i++)
        has_server |= ((const StageHints *)invocations->hints->pdata[i])->server != nullptr;
    if (!has_server)
        return;
    g_autoptr(GHashTable) latest = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(Compile));
    g_autoptr(GString) path = g_string_new(nullptr);
    ModuleScan scan = {invocations, latest, found, path};
    visit_servers_files(&scan, note_module);
    visit_servers_files(&scan, note_use);
    g_hash_table_foreach(latest, end_compile, &scan);
    g_array_sort(found, by_server_and_start);

    /* Each server takes a pass over the whole build, and no real build has more. */
    enum { MOST_SERVERS = 64 };
    Compile *compiles = (Compile *)found->data;
    size_t end = 0;
    for (int servers = 0; end < found->len && servers < MOST_SERVERS; servers++) {
        size_t first = end;
        while (end < found->len && compiles[end].server == compiles[first].server)
            end++;
        share_cpu(invocations, &compiles[first], end - first);
    }
    g_autoptr(GArray) added = g_array_new(false, false, sizeof(Invocation));
    for (size_t i = 0; i < end; i++) {
        Invocation compile = invocation_of_compile(invocations, &compiles[i]);
        g_array_append_val(added, compile);
    }
    insert(invocations, added);
}
