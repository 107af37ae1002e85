#include "toolchains/declared/ninja_jobs.h"

#include <string.h>

#include "base/paths.h"
#include "toolchains/declared/ninja_deps_log.h"
#include "toolchains/declared/ninja_manifest.h"
#include "toolchains/declared/ninja_triggers.h"
#include "toolchains/programs.h"
#include "toolchains/schedulers.h"

/* Any job that matches no edge may have rewritten the manifest. These bound the cost of many. */
enum { MAX_STAMPS = 200'000, MAX_READS = 8 };
/* Many jobs may share a long list of prerequisites. This many looks take about a second. */
constexpr size_t MAX_LOOKS_IN_ALL = 250'000;

typedef struct {
    /* For an edge that did not run: the nearest files upstream that the build made, as NinjaNode.
     * It is set once a job behind the edge has started, so nothing upstream can still run. */
    GPtrArray *made;
    bool is_entered;    /* by the search upstream */
    bool skips_command; /* `made` passes over an edge that is taken to have been up to date */
    bool has_run;
    bool makes_manifest;    /* or something that the manifest needs */
    bool shares_command;    /* with a later edge, so a job could be either */
    bool shares_other_pool; /* one of those edges is in another pool */
} EdgeState;

typedef struct {
    const Driver *driver;
    const char *manifest_name;
    NinjaManifest *manifest;
    EdgeState *states;      /* by the edges' indices */
    GHashTable *by_command; /* the first edge with each hash */
    LoggedJobs logged;
    int reads;
    size_t stamps;
    size_t looks;
    bool may_have_changed; /* the manifest, by the latest job */
    bool missed_edge;      /* a job has run whose edge is unknown */
} NinjaJobs;

/* A set of NinjaNode, and whether it passes over a command. */
typedef struct {
    GPtrArray *nodes;
    bool skips_command;
} Prerequisites;

static EdgeState *state_of(const NinjaJobs *jobs, const NinjaEdge *edge)
{
    return &jobs->states[edge->index];
}

static void record(const NinjaJobs *jobs, const Launch *user, DeclaredUse use, void *const *nodes,
                   size_t count)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) path = g_string_new(nullptr);
    for (size_t i = 0; i < count; i++) {
        path_resolve(path, jobs->driver->job_directory, ((const NinjaNode *)nodes[i])->path);
        g_ptr_array_add(paths, g_strdup(path->str));
    }
    driver_add_files(jobs->driver, user, use, paths);
}

/* Prerequisites. */

static void add_once(GPtrArray *nodes, GHashTable *known, NinjaNode *node)
{
    if (g_hash_table_add(known, node))
        g_ptr_array_add(nodes, node);
}

static Prerequisites gather(const NinjaJobs *jobs, const GPtrArray *inputs)
{
    g_autoptr(GHashTable) known = g_hash_table_new(nullptr, nullptr);
    Prerequisites set = {.nodes = g_ptr_array_new()};
    for (guint i = 0; i < inputs->len; i++) {
        NinjaNode *input = inputs->pdata[i];
        const EdgeState *maker = input->maker != nullptr ? state_of(jobs, input->maker) : nullptr;
        if (maker != nullptr && maker->has_run) {
            add_once(set.nodes, known, input);
        } else if (maker != nullptr && maker->made != nullptr) {
            set.skips_command |= maker->skips_command;
            for (guint j = 0; j < maker->made->len; j++)
                add_once(set.nodes, known, maker->made->pdata[j]);
        }
    }
    return set;
}

static void resolve_edge(NinjaJobs *jobs, const NinjaEdge *edge, int64_t time_ns)
{
    Prerequisites set = gather(jobs, edge->inputs);
    if (set.nodes->len > MAX_FILES_PER_TARGET) {
        const Launch driver = {.process = jobs->driver->launch.process, .time_ns = time_ns};
        record(jobs, &driver, DECLARED_GROUP, edge->outputs->pdata, 1);
        record(jobs, &driver, DECLARED_MEMBERS, set.nodes->pdata, set.nodes->len);
        g_ptr_array_unref(set.nodes);
        set.nodes = g_ptr_array_new();
        g_ptr_array_add(set.nodes, edge->outputs->pdata[0]);
    }
    state_of(jobs, edge)->made = set.nodes;
    state_of(jobs, edge)->skips_command = set.skips_command || !edge->is_phony;
}

static void push_unentered(const NinjaJobs *jobs, GPtrArray *stack, const GPtrArray *inputs)
{
    for (guint i = 0; i < inputs->len; i++) {
        NinjaEdge *maker = ((NinjaNode *)inputs->pdata[i])->maker;
        if (maker != nullptr && !state_of(jobs, maker)->is_entered)
            g_ptr_array_add(stack, maker);
    }
}

/* Sets `made` for each edge that lies between `inputs` and those that ran. A chain may be too long
 * for recursion. */
static void resolve_upstream(NinjaJobs *jobs, const GPtrArray *inputs, int64_t time_ns)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    push_unentered(jobs, stack, inputs);
    while (stack->len > 0) {
        const NinjaEdge *edge = stack->pdata[stack->len - 1];
        EdgeState *state = state_of(jobs, edge);
        if (!state->is_entered) {
            state->is_entered = true;
            push_unentered(jobs, stack, edge->inputs);
            continue;
        }
        g_ptr_array_remove_index(stack, stack->len - 1);
        if (state->made == nullptr)
            resolve_edge(jobs, edge, time_ns);
    }
}

static void record_prerequisites(NinjaJobs *jobs, const NinjaEdge *edge, const Launch *job,
                                 bool is_complete)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_ptr_array_extend(inputs, edge->inputs, nullptr, nullptr);
    /* Ninja brings its manifest up to date before it starts anything else. */
    if (!state_of(jobs, edge)->makes_manifest)
        g_ptr_array_add(inputs, jobs->manifest->top_file);
    resolve_upstream(jobs, inputs, job->time_ns);
    Prerequisites set = gather(jobs, inputs);
    is_complete &= !(set.skips_command && jobs->missed_edge);
    record(jobs, job, is_complete ? DECLARED_NEEDED : DECLARED_READ, set.nodes->pdata,
           set.nodes->len);
    g_ptr_array_unref(set.nodes);
}

/* The manifest. */

static void mark_manifest_makers(NinjaJobs *jobs)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_ptr_array_add(nodes, jobs->manifest->top_file);
    for (guint i = 0; i < nodes->len; i++) {
        const NinjaEdge *maker = ((NinjaNode *)nodes->pdata[i])->maker;
        if (maker != nullptr && !state_of(jobs, maker)->makes_manifest) {
            state_of(jobs, maker)->makes_manifest = true;
            g_ptr_array_extend(nodes, maker->inputs, nullptr, nullptr);
        }
    }
}

static void index_commands(NinjaJobs *jobs)
{
    for (guint i = 0; i < jobs->manifest->edges->len; i++) {
        NinjaEdge *edge = jobs->manifest->edges->pdata[i];
        if (edge->is_phony)
            continue;
        const NinjaEdge *first = g_hash_table_lookup(jobs->by_command, &edge->command_hash);
        if (first == nullptr) {
            g_hash_table_insert(jobs->by_command, &edge->command_hash, edge);
        } else {
            state_of(jobs, first)->shares_command = true;
            state_of(jobs, first)->shares_other_pool |= first->pool != edge->pool;
        }
    }
}

static void mark_run(NinjaJobs *jobs, const NinjaEdge *edge)
{
    state_of(jobs, edge)->has_run = state_of(jobs, edge)->is_entered = true;
}

static void drop_manifest(const NinjaJobs *jobs)
{
    if (jobs->manifest == nullptr)
        return;
    for (guint i = 0; i < jobs->manifest->edges->len; i++)
        g_clear_pointer(&jobs->states[i].made, g_ptr_array_unref);
    g_free(jobs->states);
    g_hash_table_unref(jobs->by_command);
    ninja_manifest_free(jobs->manifest);
}

static void read_manifest(NinjaJobs *jobs)
{
    NinjaJobs old = *jobs;
    jobs->reads++;
    jobs->manifest = ninja_manifest_read(jobs->driver, jobs->manifest_name);
    jobs->states = g_new0(EdgeState, jobs->manifest->edges->len);
    jobs->by_command = g_hash_table_new(g_int64_hash, g_int64_equal);
    if (jobs->manifest->is_valid) {
        index_commands(jobs);
        mark_manifest_makers(jobs);
    }
    for (guint i = 0; old.manifest != nullptr && i < old.manifest->edges->len; i++) {
        const NinjaEdge *edge = old.manifest->edges->pdata[i];
        for (guint j = 0; old.states[i].has_run && j < edge->outputs->len; j++) {
            const NinjaNode *output = edge->outputs->pdata[j];
            output = g_hash_table_lookup(jobs->manifest->nodes, output->path);
            if (output != nullptr && output->maker != nullptr)
                mark_run(jobs, output->maker);
        }
    }
    drop_manifest(&old);
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (guint i = 0; i < jobs->manifest->files->len; i++)
        g_ptr_array_add(paths, (char *)g_array_index(jobs->manifest->files, NinjaFile, i).path);
    driver_look(jobs->driver, &jobs->driver->launch, LOOK_MANIFESTS, paths);
}

static bool manifest_has_changed(NinjaJobs *jobs)
{
    const GArray *files = jobs->manifest->files;
    for (guint i = 0; i < files->len && jobs->stamps++ < MAX_STAMPS; i++) {
        const NinjaFile *file = &g_array_index(files, NinjaFile, i);
        if (jobs->driver->ops->stamp_file(jobs->driver, file->path) != file->stamp)
            return true;
    }
    return false;
}

/* Jobs. */

/* Ninja runs `sh -c COMMAND`. A poll may see only the program that the shell became. */
static const char *shell_command(char *const *argv)
{
    return g_strv_length((char **)argv) == 3 && strcmp(argv[1], "-c") == 0 ? argv[2] : nullptr;
}

static const NinjaEdge *edge_with(const NinjaJobs *jobs, const char *command)
{
    return g_hash_table_lookup(jobs->by_command, &(uint64_t){ninja_hash_command(command)});
}

static const NinjaEdge *find_edge(const NinjaJobs *jobs, char **argv)
{
    const NinjaEdge *edge = shell_command(argv) != nullptr ? edge_with(jobs, argv[2]) : nullptr;
    g_autofree char *words = edge == nullptr ? g_strjoinv(" ", argv) : nullptr;
    return edge ?: edge_with(jobs, words);
}

static bool is_compile(char **argv)
{
    g_auto(GStrv) words = nullptr;
    if (shell_command(argv) != nullptr)
        g_shell_parse_argv(argv[2], nullptr, &words, nullptr);
    return is_toolchain(program_identify(words ?: argv).tool->role);
}

static void add_job(void *data, const Launch *job)
{
    NinjaJobs *jobs = data;
    const Driver *driver = jobs->driver;
    const NinjaEdge *edge = find_edge(jobs, job->argv);
    if ((edge == nullptr || jobs->may_have_changed) && jobs->reads < MAX_READS &&
        manifest_has_changed(jobs)) {
        read_manifest(jobs);
        edge = find_edge(jobs, job->argv);
    }
    const EdgeState *state = edge != nullptr ? state_of(jobs, edge) : nullptr;
    jobs->may_have_changed = edge == nullptr || state->makes_manifest;
    if (edge != nullptr && edge->pool != nullptr && edge->pool->depth > 0 &&
        !state->shares_other_pool)
        driver->ops->add_limit(driver, job, edge->pool->depth, "pool", edge->pool->name);
    /* Meson's `reconfigure` has the command of its manifest, and is seldom asked for. */
    if (edge != nullptr && (!state->shares_command || state->makes_manifest) &&
        jobs->looks < MAX_LOOKS_IN_ALL)
        jobs->looks += ninja_triggers_look(driver, job, edge);
    if (edge == nullptr || state->shares_command) {
        jobs->missed_edge = true;
        return;
    }
    bool is_complete =
        edge->dyndep == nullptr || ninja_manifest_add_dyndep(jobs->manifest, driver, edge->dyndep);
    record_prerequisites(jobs, edge, job, is_complete);
    record(jobs, job, DECLARED_WROTE, edge->outputs->pdata, edge->outputs->len);
    mark_run(jobs, edge);
    bool is_sampled_compile = job->is_sampled && is_compile(job->argv);
    if (is_sampled_compile || edge->logs_depfile)
        g_hash_table_insert(is_sampled_compile ? jobs->logged.compiles : jobs->logged.generators,
                            g_strdup(((NinjaNode *)edge->outputs->pdata[0])->path),
                            launch_mark(job));
}

static void *open_jobs(const Driver *driver)
{
    NinjaJobs *jobs = g_new(NinjaJobs, 1);
    *jobs = (NinjaJobs){.driver = driver,
                        .manifest_name = "build.ninja",
                        .logged = {g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)}};
    for (char *const *word = driver->launch.argv; *word != nullptr; word++)
        jobs->manifest_name = grouped_option_value(&word, scheduler_named("ninja")->flags, 'f')
                                  ?: jobs->manifest_name;
    read_manifest(jobs);
    ninja_triggers_look_at_logs(driver, jobs->manifest);
    return jobs;
}

static void close_jobs(void *data)
{
    NinjaJobs *jobs = data;
    if (jobs->manifest->is_valid)
        ninja_deps_log_record(jobs->driver, jobs->manifest->deps_log, jobs->logged);
    g_hash_table_unref(jobs->logged.compiles);
    g_hash_table_unref(jobs->logged.generators);
    drop_manifest(jobs);
    g_free(jobs);
}

const JobReader NINJA_JOBS = {open_jobs, add_job, .close = close_jobs};
