#include "toolchains/declared/job_settings.h"

#include <math.h>
#include <string.h>

#include "toolchains/declared/cargo_config.h"
#include "toolchains/schedulers.h"

/* CMake, PyTorch's extensions and node-gyp turn these into a -j for the tool that they start. */
static const char *const FORWARDED_VARIABLES[] = {"CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS",
                                                  "npm_config_jobs", "JOBS"};

constexpr size_t MAX_GO_ENV_BYTES = 1 << 20;

/* In this file, 0 slots means that a setting gives none. */
static bool add_limit(const Driver *driver, int32_t slots, const char *setting)
{
    if (slots > 0)
        driver->ops->add_limit(driver, &driver->launch, slots, setting, nullptr);
    return slots > 0;
}

static int32_t slots_in_variable(const Driver *driver, const char *name)
{
    guint64 count = 0;
    g_ascii_string_to_unsigned(launch_variable(&driver->launch, name) ?: "", 10, 1, SLOTS_UNLIMITED,
                               &count, nullptr);
    return (int32_t)count;
}

static int32_t slots_in_command(const Driver *driver, const char *tool)
{
    return scheduler_slots_given(scheduler_named(tool), driver->launch.argv);
}

/* `options` may be null. */
static int32_t slots_in_options(const char *options, const char *tool)
{
    g_auto(GStrv) words = g_strsplit_set(options ?: "", " \t\r\n", -1);
    return scheduler_slots_given(scheduler_named(tool), words);
}

/* An equal value is only a hint, and the report words it as one. */
static void find_forwarded(const Driver *driver, const char *tool)
{
    int32_t slots = driver->is_command ? 0 : slots_in_command(driver, tool);
    for (size_t i = 0; slots > 0 && i < G_N_ELEMENTS(FORWARDED_VARIABLES); i++) {
        if (slots_in_variable(driver, FORWARDED_VARIABLES[i]) == slots) {
            add_limit(driver, slots, FORWARDED_VARIABLES[i]);
            return;
        }
    }
}

static void find_in_options(const Driver *driver, const char *tool, const char *variable,
                            const char *setting)
{
    const char *options = launch_variable(&driver->launch, variable);
    if (slots_in_command(driver, tool) == 0)
        add_limit(driver, slots_in_options(options, tool), setting);
}

/* A job's MAKEFLAGS include what the makefile added, unless $(shell) started the job. */
static void find_load(const Driver *driver, const Launch *job)
{
    const Scheduler *make = scheduler_named("make");
    g_autofree char *flags = g_strjoin(" ", launch_variable(job, "GNUMAKEFLAGS") ?: "",
                                       launch_variable(job, "MAKEFLAGS") ?: "", nullptr);
    g_auto(GStrv) words = g_strsplit(flags, " ", -1);
    if (scheduler_load_given(make, driver->launch.argv) == 0)
        add_limit(driver, (int32_t)ceil(scheduler_load_given(make, words)), LOAD_SETTING);
}

void find_make_limits(const Driver *driver, const Launch *first_job)
{
    find_forwarded(driver, "make");
    find_load(driver, first_job);
}

void find_ninja_limits(const Driver *driver, const Launch *)
{
    find_forwarded(driver, "ninja");
}

void find_samurai_limits(const Driver *driver, const Launch *)
{
    find_forwarded(driver, "samu");
    find_in_options(driver, "samu", "SAMUFLAGS", "SAMUFLAGS=-j");
}

void find_scons_limits(const Driver *driver, const Launch *)
{
    find_in_options(driver, "scons", "SCONSFLAGS", "SCONSFLAGS=-j");
}

void find_ctest_limits(const Driver *driver, const Launch *)
{
    if (slots_in_command(driver, "ctest") == 0)
        add_limit(driver, slots_in_variable(driver, "CTEST_PARALLEL_LEVEL"),
                  "CTEST_PARALLEL_LEVEL");
}

/* Cargo then takes its slots from the jobserver, whatever its own settings say. */
static bool inherits_jobserver(const Launch *launch)
{
    const char *flags =
        launch_variable(launch, "CARGO_MAKEFLAGS") ?: launch_variable(launch, "MAKEFLAGS");
    return flags != nullptr && strstr(flags, "--jobserver-") != nullptr;
}

void find_cargo_limits(const Driver *driver, const Launch *)
{
    if (slots_in_command(driver, "cargo") != 0 || inherits_jobserver(&driver->launch))
        return;
    CargoJobs jobs = cargo_config_jobs(driver);
    add_limit(driver, jobs.count < 0 ? MAX(driver->cores + jobs.count, 1) : jobs.count,
              jobs.setting);
}

/* The file that `go env -w` writes. */
static char *go_env_path(const Launch *launch)
{
    const char *given = launch_variable(launch, "GOENV");
    const char *config = launch_variable(launch, "XDG_CONFIG_HOME");
    if (given != nullptr)
        return g_strdup(given);
    if (config != nullptr)
        return g_build_filename(config, "go/env", nullptr);
    return g_build_filename(launch_variable(launch, "HOME") ?: "", ".config/go/env", nullptr);
}

static int32_t slots_in_go_flags(const Driver *driver)
{
    const char *flags = launch_variable(&driver->launch, "GOFLAGS");
    if (flags != nullptr)
        return slots_in_options(flags, "go");
    g_autofree char *path = go_env_path(&driver->launch);
    g_autofree char *text = driver->ops->read_file(driver, path, MAX_GO_ENV_BYTES, nullptr);
    g_auto(GStrv) variables = g_strsplit(text ?: "", "\n", -1);
    return slots_in_options(g_environ_getenv(variables, "GOFLAGS"), "go");
}

void find_go_limits(const Driver *driver, const Launch *)
{
    if (slots_in_command(driver, "go") == 0 &&
        !add_limit(driver, slots_in_go_flags(driver), "GOFLAGS=-p"))
        add_limit(driver, slots_in_variable(driver, "GOMAXPROCS"), "GOMAXPROCS");
}
