#include "toolchains/declared/cargo_units.h"

#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/declared/cargo_triggers.h"
#include "toolchains/parsed_command.h"

/* A run of a build script. */
typedef struct {
    Launch launch; /* only its process and time */
    char *out_directory;
    bool has_links; /* its package names a native library */
    bool has_user;
} ScriptRun;

typedef struct {
    char *output;
    GPtrArray *libraries; /* the Crate of each that it names, if this build made it */
    const ScriptRun *script;
} Crate;

typedef struct {
    const Driver *driver;
    GPtrArray *crates;
    GHashTable *libraries; /* Crate by the path of its output, without the extension */
    GHashTable *scripts;   /* Crate by the folder of its output */
    GPtrArray *runs;
    GHashTable *runs_by_out_directory;
} Units;

static char *without_extension(const char *path)
{
    return g_strndup(path, strlen(path) - strlen(path_extension(path)));
}

/* Cargo runs a script under another name than the one that rustc gave it. */
static void add_script_run(Units *units, const Launch *job, const char *out_directory)
{
    g_autoptr(GString) path = g_string_new(nullptr), folder = g_string_new(nullptr);
    path_parent(folder, path_resolve(path, job->directory, job->argv[0]));
    const Crate *script = g_hash_table_lookup(units->scripts, folder->str);
    if (script != nullptr)
        driver_add_file(units->driver, job, DECLARED_READ, script->output);
    ScriptRun *run = g_new(ScriptRun, 1);
    *run = (ScriptRun){.launch = {.process = job->process, .time_ns = job->time_ns},
                       .out_directory = g_strdup(out_directory),
                       .has_links = launch_variable(job, "CARGO_MANIFEST_LINKS") != nullptr};
    g_ptr_array_add(units->runs, run);
    g_hash_table_replace(units->runs_by_out_directory, run->out_directory, run);
    driver_add_file(units->driver, job, DECLARED_WROTE, out_directory);
    cargo_triggers_look_at_script(units->driver, job, out_directory);
}

/* A script runs after the scripts of its package's direct dependencies that have `links`. Which
 * those are shows only once the package is compiled. A test has more dependencies. */
static void follow_script(Units *units, Crate *crate, const Launch *job, const char *out_directory)
{
    ScriptRun *run = g_hash_table_lookup(units->runs_by_out_directory, out_directory);
    if (run == nullptr)
        return;
    crate->script = run;
    driver_add_file(units->driver, job, DECLARED_READ, run->out_directory);
    if (run->has_user || g_strv_contains((const char *const *)job->argv, "--test"))
        return;
    run->has_user = true;
    for (guint i = 0; i < crate->libraries->len; i++) {
        const ScriptRun *earlier = ((Crate *)crate->libraries->pdata[i])->script;
        if (earlier != nullptr && earlier != run && earlier->has_links)
            driver_add_file(units->driver, &run->launch, DECLARED_READ, earlier->out_directory);
    }
}

/* A library starts as soon as its dependencies' metadata is written. So they may end after it, and
 * a link waits for each of them. */
static void follow_link(const Units *units, const Crate *crate, const Launch *job)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new(), paths = g_ptr_array_new();
    g_autoptr(GHashTable) known = g_hash_table_new(nullptr, nullptr);
    g_ptr_array_extend(queue, crate->libraries, nullptr, nullptr);
    for (guint i = 0; i < queue->len; i++) {
        Crate *library = queue->pdata[i];
        if (!g_hash_table_add(known, library))
            continue;
        g_ptr_array_add(paths, library->output);
        g_ptr_array_extend(queue, library->libraries, nullptr, nullptr);
    }
    driver_add_files(units->driver, job, DECLARED_READ, paths);
}

static void add_compile(Units *units, const Launch *job, const ParsedCommand *command)
{
    g_autoptr(GString) path = g_string_new(nullptr);
    Crate *crate = g_new(Crate, 1);
    *crate = (Crate){.output = g_strdup(path_resolve(path, job->directory, command->output)),
                     .libraries = g_ptr_array_new()};
    g_ptr_array_add(units->crates, crate);
    cargo_triggers_look_at_compile(units->driver, job, crate->output);
    bool links = false;
    for (guint i = 0; i < command->inputs->len; i++) {
        path_resolve(path, job->directory, command->inputs->pdata[i]);
        g_autofree char *stem = without_extension(path->str);
        Crate *library = g_hash_table_lookup(units->libraries, stem);
        if (library != nullptr)
            g_ptr_array_add(crate->libraries, library);
        links |= strcmp(path_extension(path->str), "rlib") == 0;
    }
    if (links)
        follow_link(units, crate, job);
    follow_script(units, crate, job, launch_variable(job, "OUT_DIR") ?: "");

    if (is_listed(path_extension(crate->output), "rlib rmeta"))
        g_hash_table_insert(units->libraries, without_extension(crate->output), crate);
    else if (g_str_has_prefix(path_name(crate->output), "build_script_"))
        g_hash_table_insert(units->scripts, g_strdup(path_parent(path, crate->output)), crate);
    driver_add_file(units->driver, job, DECLARED_WROTE, crate->output);
}

static void add_job(void *data, const Launch *job)
{
    const char *out_directory = launch_variable(job, "OUT_DIR");
    if (matches_listed(path_name(job->argv[0]), "build-script-* build_script_*")) {
        if (out_directory != nullptr && *out_directory == '/')
            add_script_run(data, job, out_directory);
        return;
    }
    g_auto(ParsedCommand) command = parsed_command_new();
    /* The program may be any wrapper around rustc. */
    parse_rustc(&command, job->expanded ?: job->argv);
    if (command.kind == KIND_COMPILE && command.hints.package != nullptr &&
        strcmp(path_name(job->argv[0]), "rustdoc") != 0 && job->directory[0] == '/')
        add_compile(data, job, &command);
}

static void crate_free(void *data)
{
    Crate *crate = data;
    g_free(crate->output);
    g_ptr_array_unref(crate->libraries);
    g_free(crate);
}

static void run_free(void *run)
{
    g_free(((ScriptRun *)run)->out_directory);
    g_free(run);
}

static void *open_units(const Driver *driver)
{
    cargo_triggers_look_at_workspace(driver);
    Units units = {.driver = driver,
                   .crates = g_ptr_array_new_with_free_func(crate_free),
                   .libraries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
                   .scripts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
                   .runs = g_ptr_array_new_with_free_func(run_free),
                   .runs_by_out_directory = g_hash_table_new(g_str_hash, g_str_equal)};
    return g_memdup2(&units, sizeof units);
}

static void close_units(void *data)
{
    Units *units = data;
    g_ptr_array_unref(units->crates);
    g_hash_table_unref(units->libraries);
    g_hash_table_unref(units->scripts);
    g_ptr_array_unref(units->runs);
    g_hash_table_unref(units->runs_by_out_directory);
    g_free(units);
}

const JobReader CARGO_UNITS = {open_units, add_job, close_units, .reads_environments = true};
