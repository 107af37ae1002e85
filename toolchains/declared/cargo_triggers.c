#include "toolchains/declared/cargo_triggers.h"

#include "base/word_lists.h"
#include "toolchains/build_names.h"
#include "toolchains/declared/cargo_trees.h"
#include "toolchains/declared/cargo_variables.h"
#include "toolchains/dependency_options.h"

constexpr size_t MAX_FILE_BYTES = 1 << 20;

/* Its top is the nearest folder with a lock file. A job may run in a dependency's folder instead.
 */
static char *find_workspace(const Driver *driver)
{
    g_autofree char *above = g_strdup(driver->launch.directory);
    for (char *slash; (slash = strrchr(above, '/')) != nullptr; *slash = '\0') {
        g_autofree char *lock = g_build_filename(above, "Cargo.lock", nullptr);
        if (driver->ops->exists(driver, lock))
            return g_steal_pointer(&above);
    }
    return g_strdup(driver->job_directory);
}

void cargo_triggers_look_at_workspace(const Driver *driver)
{
    static const char *const NAMES[] = {"Cargo.toml", "Cargo.lock", ".cargo/config.toml",
                                        ".cargo/config"};
    g_autofree char *top = find_workspace(driver);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++)
        g_ptr_array_add(paths, g_build_filename(top, NAMES[i], nullptr));
    driver_look(driver, &driver->launch, LOOK_MANIFESTS, paths);
}

/* Cargo removes most outputs just before it starts rustc, so the dependency file stands for the
 * earlier one. That an output is missing is then a reason only where no other can be hidden. */
void cargo_triggers_look_at_compile(const Driver *driver, const Launch *job, const char *output)
{
    const char *package = launch_variable(job, "CARGO_MANIFEST_DIR");
    g_autofree char *manifest = g_build_filename(package ?: job->directory, "Cargo.toml", nullptr);
    driver_look_at(driver, job, LOOK_MANIFESTS, manifest);
    DependencyFile file;
    if (!dependency_file_of(job->expanded ?: job->argv, "", 0, &file))
        return;
    g_autofree char *path = g_canonicalize_filename(file.path, job->directory);
    dependency_file_clear(&file);
    driver_look_at(driver, job, LOOK_OUTPUTS, path);
    if (!cargo_variables_look_at_compile(driver, job, path))
        driver_look_at(driver, job, LOOK_OUTPUTS, output);
}

/* What the script printed last time says which files it follows: by default, all of its package. */
void cargo_triggers_look_at_script(const Driver *driver, const Launch *job,
                                   const char *out_directory)
{
    cargo_variables_look_at_script(driver, job, out_directory);
    g_autofree char *path = g_canonicalize_filename("../output", out_directory);
    uint64_t stamp = driver->ops->stamp_file(driver, path);
    driver_look_at(driver, job, LOOK_OUTPUTS, path);
    g_autofree char *text = driver->ops->read_file(driver, path, MAX_FILE_BYTES, nullptr);
    /* After a quick script, Cargo may just have emptied the file to write it again. */
    if (text == nullptr || job->directory[0] != '/' ||
        (*text == '\0' && driver->ops->stamp_file(driver, path) != stamp))
        return;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GPtrArray) followed = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) beneath = g_ptr_array_new_with_free_func(g_free);
    for (char **line = lines; *line != nullptr && followed->len < MAX_LOOKS; line++) {
        if (!matches_listed(*line, "cargo:" FOLLOW_DIRECTIVE "=* cargo::" FOLLOW_DIRECTIVE "=*"))
            continue;
        char *file = g_canonicalize_filename(strchr(*line, '=') + 1, job->directory);
        g_ptr_array_add(followed, file);
        if (!driver->ops->exists(driver, file))
            driver_look_at(driver, job, LOOK_FORCED, file);
        cargo_trees_list_directory(driver, file, beneath);
    }
    if (strstr(text, ":rerun-if-") == nullptr) {
        g_ptr_array_add(followed, g_strdup(job->directory));
        cargo_trees_list_package(driver, job->directory, beneath);
    }
    driver_look(driver, job, LOOK_TREES, followed);
    driver_look(driver, job, LOOK_NAMED, beneath);
}
