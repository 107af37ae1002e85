#include "tests/unit/fake_driver.h"

#include <fnmatch.h>
#include <string.h>

#include "base/paths.h"

#define DIRECTORY "/top/dir"

static const char *text_of(const Driver *driver, const char *path)
{
    const FakeDriver *fake = (const FakeDriver *)driver;
    g_autoptr(GString) resolved = g_string_new(nullptr);
    return g_hash_table_lookup(fake->files, path_resolve(resolved, "", path)) ?: fake->other_files;
}

static char *read_file(const Driver *driver, const char *path, size_t most_bytes, size_t *size)
{
    const char *text = text_of(driver, path);
    if (text == nullptr || strlen(text) > most_bytes)
        return nullptr;
    char *copy = g_strdup(text);
    if (size != nullptr) {
        *size = strlen(text);
        g_strdelimit(copy, "~", '\0');
    }
    return copy;
}

static uint64_t stamp_file(const Driver *driver, const char *path)
{
    return g_str_hash(text_of(driver, path) ?: "");
}

static bool must_stop(const Driver *driver)
{
    return ((const FakeDriver *)driver)->build_ended;
}

static GString *start_row(const Driver *driver, const Launch *launch)
{
    GString *rows = ((const FakeDriver *)driver)->rows;
    g_string_append_printf(rows, "%s%d ", rows->len > 0 ? "; " : "", (int)launch->process);
    return rows;
}

static void add_files(const Driver *driver, const Launch *user, DeclaredUse use,
                      const char *const *paths, size_t count)
{
    static const char *const NAMES[] = {"read", "compiled", "wrote", "needed", "group", "members"};
    if (count == 0 && use != DECLARED_NEEDED)
        return;
    GString *rows = g_string_append(start_row(driver, user), NAMES[use]);
    for (size_t i = 0; i < count; i++) {
        g_assert(paths[i][0] == '/');
        g_string_append_printf(rows, " %s", path_beneath(paths[i], DIRECTORY) ?: paths[i]);
    }
}

static void add_limit(const Driver *driver, const Launch *limited, int32_t slots,
                      const char *setting, const char *pool)
{
    g_assert(slots > 0);
    g_string_append_printf(start_row(driver, limited), "%s=%d", pool ?: setting, slots);
}

static void add_order(const Driver *driver, const Launch *job, DeclaredOrder order, int64_t earlier)
{
    GString *rows = start_row(driver, job);
    if (order == ORDERED_AFTER_NO_MORE)
        g_string_append(rows, "only");
    else
        g_string_append_printf(rows, "%s %d", order == ORDERED_AFTER_LINE ? "continues" : "after",
                               (int)earlier);
}

static bool exists(const Driver *driver, const char *name)
{
    g_autofree char *path = driver_path(driver, name);
    return text_of(driver, path) != nullptr;
}

static void list_matches(const Driver *driver, const char *pattern, GPtrArray *names)
{
    g_autofree char *path = driver_path(driver, pattern);
    g_autoptr(GList) files = g_hash_table_get_keys(((const FakeDriver *)driver)->files);
    for (const GList *file = files; file != nullptr; file = file->next) {
        if (fnmatch(path, file->data, FNM_PATHNAME) == 0)
            g_ptr_array_add(names, g_strdup(file->data));
    }
}

static void look_at(const Driver *driver, const Launch *, Look look, const char *const *names,
                    size_t count)
{
    static const char *const NAMES[] = {"manifests", "prerequisites", "trees",  "named",
                                        "logs",      "outputs",       "forced", "variable",
                                        "gone",      "expansion",     "listed"};
    GString *looks = ((const FakeDriver *)driver)->looks;
    const char *heading = NAMES[look];
    for (size_t i = 0; i < count; i++) {
        if (look < LOOK_OUTPUTS && !exists(driver, names[i]))
            continue;
        if (heading != nullptr)
            g_string_append_printf(looks, "%s%s", looks->len > 0 ? "; " : "", heading);
        heading = nullptr;
        g_string_append_printf(looks, " %s", path_beneath(names[i], DIRECTORY) ?: names[i]);
    }
}

static const DriverOps OPS = {read_file, stamp_file, must_stop,    add_files, add_limit,
                              add_order, exists,     list_matches, look_at};

static Launch launch_of(int64_t process, const char *command)
{
    g_auto(GStrv) words = nullptr;
    if (!g_shell_parse_argv(command, nullptr, &words, nullptr))
        words = g_strsplit("job", " ", -1);
    size_t variables = 0;
    while (words[variables + 1] != nullptr && strchr(words[variables], '=') != nullptr)
        variables++;
    Launch launch = {process, process, DIRECTORY, g_strdupv(words + variables),
                     .environment = g_new0(char *, variables + 1)};
    for (size_t i = 0; i < variables; i++)
        launch.environment[i] = g_strdup(words[i]);
    return launch;
}

FakeDriver *fake_driver_new(const char *command)
{
    FakeDriver *fake = g_new(FakeDriver, 1);
    *fake = (FakeDriver){.driver = {&OPS, launch_of(0, command), DIRECTORY, .cores = 8},
                         .files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         .rows = g_string_new(nullptr),
                         .looks = g_string_new(nullptr)};
    fake->tool = declaring_tool(fake->driver.launch.argv[0], fake->driver.launch.argv[1] ?: "");
    return fake;
}

void fake_driver_free(FakeDriver *fake)
{
    if (fake->reader != nullptr)
        fake->tool->jobs->close(fake->reader);
    g_strfreev(fake->driver.launch.argv);
    g_strfreev(fake->driver.launch.environment);
    g_hash_table_unref(fake->files);
    g_string_free(fake->rows, true);
    g_string_free(fake->looks, true);
    g_free(fake);
}

void fake_driver_write(FakeDriver *fake, const char *name, const char *text)
{
    g_hash_table_insert(fake->files, g_canonicalize_filename(name, DIRECTORY), g_strdup(text));
}

const char *fake_driver_start(FakeDriver *fake, const char *command)
{
    Launch job = launch_of(++fake->job_count, command);
    job.is_sampled = !fake->sees_all_jobs;
    g_string_truncate(fake->rows, 0);
    g_string_truncate(fake->looks, 0);
    if (fake->job_count == 1) {
        fake->tool->find_limits(&fake->driver, &job);
        fake->reader =
            fake->tool->jobs != nullptr ? fake->tool->jobs->open(&fake->driver) : nullptr;
    }
    if (fake->reader != nullptr)
        fake->tool->jobs->add_job(fake->reader, &job);
    g_strfreev(job.argv);
    g_strfreev(job.environment);
    return fake->rows->str;
}
