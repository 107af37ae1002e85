#include "toolchains/declared/cargo_config.h"

#include <string.h>

#include "base/paths.h"
#include "toolchains/parsed_command.h"
#include "toolchains/schedulers.h"

#define JOBS_KEY "build.jobs"
#define JOBS_VARIABLE "CARGO_BUILD_JOBS"

/* A file may include itself, or any number of files that do not exist. */
enum { MAX_CONFIG_BYTES = 1 << 18, MAX_OPENS = 256, MAX_VALUE_NESTING = 8 };

typedef struct {
    const Driver *driver;
    int opens;
    CargoJobs jobs;
} Search;

/* Just enough of TOML to tell each value's full key. */
typedef struct {
    const char *at;
    GString *key; /* with dots, and without quotes */
    CargoJobs jobs;
    GPtrArray *includes;
} Toml;

static int32_t count_in(const char *text)
{
    int64_t count = g_ascii_strtoll(text, nullptr, 10);
    return (int32_t)CLAMP(count, -SLOTS_UNLIMITED, SLOTS_UNLIMITED);
}

static void skip_space(Toml *toml)
{
    while (*(toml->at += strspn(toml->at, " \t\r\n,")) == '#')
        toml->at += strcspn(toml->at, "\n");
}

/* Leaves escapes as they are. */
static char *read_string(Toml *toml)
{
    char quote = *toml->at;
    size_t quotes = toml->at[1] == quote && toml->at[2] == quote ? 3 : 1;
    const char *opening = toml->at, *start = opening + quotes, *end = start;
    while (*end != '\0' && strncmp(end, opening, quotes) != 0)
        end += quote == '"' && *end == '\\' && end[1] != '\0' ? 2 : 1;
    toml->at = *end != '\0' ? end + quotes : end;
    return g_strndup(start, (size_t)(end - start));
}

/* Adds to toml->key, and passes the character that ends the key. */
static void read_key(Toml *toml, char end)
{
    if (toml->key->len > 0)
        g_string_append_c(toml->key, '.');
    for (; *toml->at != '\0' && *toml->at != end; toml->at++) {
        if (strchr(" \t\"'[", *toml->at) == nullptr)
            g_string_append_c(toml->key, *toml->at);
    }
    toml->at += strspn(toml->at, (char[]){end, '\0'});
}

static void read_pair(Toml *toml, int depth);

static void read_value(Toml *toml, int depth)
{
    skip_space(toml);
    char first = *toml->at;
    if (strcmp(toml->key->str, JOBS_KEY) == 0)
        toml->jobs = (CargoJobs){JOBS_KEY, count_in(toml->at)};
    if (first == '"' || first == '\'') {
        g_autofree char *text = read_string(toml);
        if (strcmp(toml->key->str, "include") == 0 || strcmp(toml->key->str, "include.path") == 0)
            g_ptr_array_add(toml->includes, g_steal_pointer(&text));
    } else if ((first == '[' || first == '{') && depth < MAX_VALUE_NESTING) {
        toml->at++;
        for (skip_space(toml); strchr("]}", *toml->at) == nullptr; skip_space(toml))
            (first == '[' ? read_value : read_pair)(toml, depth + 1);
        toml->at += *toml->at != '\0';
    } else if (first != '\0') {
        toml->at += 1 + strcspn(toml->at + 1, ",]}#\n");
    }
}

static void read_pair(Toml *toml, int depth)
{
    size_t table_length = toml->key->len;
    read_key(toml, '=');
    read_value(toml, depth);
    g_string_truncate(toml->key, table_length);
}

static bool search_file(Search *search, const char *directory, const char *name);

/* A file's own value wins over those that it includes, and a later one of those over an earlier. */
static void search_text(Search *search, const char *directory, const char *text)
{
    g_autoptr(GString) key = g_string_new("");
    g_autoptr(GPtrArray) includes = g_ptr_array_new_with_free_func(g_free);
    Toml toml = {.at = text, .key = key, .includes = includes};
    for (skip_space(&toml); *toml.at != '\0'; skip_space(&toml)) {
        if (*toml.at == '[') {
            g_string_truncate(key, 0);
            read_key(&toml, ']');
        } else {
            read_pair(&toml, 0);
        }
    }
    search->jobs = toml.jobs;
    for (guint i = includes->len; i-- > 0 && search->jobs.setting == nullptr;)
        search_file(search, directory, includes->pdata[i]);
}

/* False if there is no such file. */
static bool search_file(Search *search, const char *directory, const char *name)
{
    if (search->opens++ >= MAX_OPENS)
        return false;
    g_autoptr(GString) path = g_string_new(nullptr), parent = g_string_new(nullptr);
    g_autofree char *text = search->driver->ops->read_file(
        search->driver, path_resolve(path, directory, name), MAX_CONFIG_BYTES, nullptr);
    if (text == nullptr)
        return false;
    search_text(search, path_parent(parent, path->str), text + byte_order_mark_length(text));
    return true;
}

static void search_folder(Search *search, const char *parent, const char *name)
{
    g_autoptr(GString) folder = g_string_new(nullptr);
    path_resolve(folder, parent, name);
    if (search->jobs.setting == nullptr && !search_file(search, folder->str, "config"))
        search_file(search, folder->str, "config.toml");
}

/* Each --config is a file or a line of TOML, and the last one wins. */
static void search_options(Search *search, const Launch *launch)
{
    CargoJobs last = {};
    for (char *const *word = launch->argv; *word != nullptr && strcmp(*word, "--") != 0; word++) {
        const char *value = option_value(&word, "--config");
        search->jobs = (CargoJobs){};
        if (value != nullptr && !search_file(search, launch->directory, value))
            search_text(search, launch->directory, value);
        last = search->jobs.setting != nullptr ? search->jobs : last;
    }
    search->jobs = last;
}

/* Where the search for config files starts. `cargo install` has none, unless it has a --path. */
static bool find_project(const Launch *launch, GString *project)
{
    char *const *word = launch->argv + 1;
    while (*word != nullptr && (**word == '-' || **word == '+'))
        word++;
    bool installs = g_strcmp0(*word, "install") == 0;
    const char *path = installs ? nullptr : ".";
    for (; installs && *word != nullptr; word++)
        take_option(&path, &word, "--path");
    return path != nullptr && *path_resolve(project, launch->directory, path) == '/';
}

/* Cuts `directory` short as it goes. */
static void search_upwards(Search *search, char *directory)
{
    for (char *end = strchr(directory, '\0'); end != nullptr; end = strrchr(directory, '/')) {
        *end = '\0';
        search_folder(search, *directory != '\0' ? directory : "/", ".cargo");
    }
}

CargoJobs cargo_config_jobs(const Driver *driver)
{
    const Launch *launch = &driver->launch;
    Search search = {.driver = driver};
    search_options(&search, launch);
    const char *variable = launch_variable(launch, JOBS_VARIABLE);
    if (search.jobs.setting == nullptr && variable != nullptr)
        return (CargoJobs){JOBS_VARIABLE, count_in(variable)};

    g_autoptr(GString) project = g_string_new(nullptr);
    if (find_project(launch, project))
        search_upwards(&search, project->str);
    const char *home = launch_variable(launch, "CARGO_HOME");
    if (home != nullptr)
        search_folder(&search, launch->directory, home);
    else
        search_folder(&search, launch_variable(launch, "HOME") ?: "", ".cargo");
    return search.jobs;
}
