#include "toolchains/declared/cargo_trees.h"

#include <fnmatch.h>

#include "base/paths.h"
#include "base/word_lists.h"

constexpr size_t MAX_FILE_BYTES = 1 << 16;
/* Each is tried on every file. */
constexpr guint MAX_IGNORED_NAMES = 1000;

static char *read_in(const Driver *driver, const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    return driver->ops->read_file(driver, path, MAX_FILE_BYTES, nullptr);
}

static bool has_entry(const Driver *driver, const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    return driver->ops->exists(driver, path);
}

static void add_entries(const Driver *driver, const char *directory, GPtrArray *paths)
{
    g_autofree char *pattern = g_build_filename(directory, "*", nullptr);
    if (strpbrk(directory, "*?[") == nullptr)
        driver->ops->glob(driver, pattern, paths);
}

void cargo_trees_list_directory(const Driver *driver, const char *directory, GPtrArray *paths)
{
    guint next = paths->len;
    add_entries(driver, directory, paths);
    while (next < paths->len && paths->len < MAX_LOOKS)
        add_entries(driver, paths->pdata[next++], paths);
}

/* Only the last name of each pattern is kept, which ignores no less than git does. */
static void add_ignored_names(const Driver *driver, const char *directory, GPtrArray *ignored)
{
    g_autofree char *text = read_in(driver, directory, ".gitignore");
    g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
    for (char **line = lines; *line != nullptr && ignored->len < MAX_IGNORED_NAMES; line++) {
        if (strchr("#!", *g_strstrip(*line)) == nullptr)
            g_ptr_array_add(ignored, g_path_get_basename(*line));
    }
}

static bool is_in_package(const Driver *driver, const char *path, const GPtrArray *ignored)
{
    for (guint i = 0; i < ignored->len; i++) {
        if (fnmatch(ignored->pdata[i], path_name(path), 0) == 0)
            return false;
    }
    g_autofree char *manifest = read_in(driver, path, "Cargo.toml");
    g_autofree char *cache_tag = read_in(driver, path, "CACHEDIR.TAG");
    return manifest == nullptr && cache_tag == nullptr &&
           !matches_listed(path_name(path), "target Cargo.lock *~");
}

void cargo_trees_list_package(const Driver *driver, const char *directory, GPtrArray *paths)
{
    g_autofree char *manifest = read_in(driver, directory, "Cargo.toml");
    if (manifest == nullptr || strstr(manifest, "\ninclude") || strstr(manifest, "\nexclude"))
        return;
    g_autoptr(GPtrArray) ignored = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *above = g_strdup(directory);
    for (char *slash; (slash = strrchr(above, '/')) != nullptr; *slash = '\0') {
        add_ignored_names(driver, above, ignored);
        if (has_entry(driver, above, ".git"))
            break;
    }
    g_autoptr(GPtrArray) queue = g_ptr_array_new_with_free_func(g_free);
    add_entries(driver, directory, queue);
    for (guint i = 0; i < queue->len && paths->len < MAX_LOOKS; i++) {
        const char *path = queue->pdata[i];
        if (!is_in_package(driver, path, ignored))
            continue;
        g_ptr_array_add(paths, g_strdup(path));
        add_ignored_names(driver, path, ignored);
        add_entries(driver, path, queue);
    }
}
