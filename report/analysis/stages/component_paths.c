#include "report/analysis/stages/component_paths.h"

#include "toolchains/build_names.h"

/* The deepest directory that holds every project, and all else in which files are built. A makefile
 * that only starts other projects is none itself. */
static const char *find_root(const Staging *staging)
{
    const Assignment *assignments = staging->assignments;
    g_autofree bool *holds_projects = g_new0(bool, staging->count);
    for (size_t i = 1; i < staging->count; i++) {
        int32_t above = assignments[staging_parent(staging, i)].project;
        if (above != NONE && above != assignments[i].project)
            holds_projects[above] = true;
    }
    const char *start = staging->start_directory, *root = nullptr;
    bool is_scripted = false;
    for (int32_t i = 0; i < (int32_t)staging->count; i++) {
        int32_t project = assignments[i].project;
        bool builds = builds_a_file(staging->items[i].kind) && !staging->items[i].is_enclosed;
        bool is_job = project != NONE && project != i && !holds_projects[project];
        const char *directory = staging_project_directory(staging, (size_t)i);
        if ((builds || is_job) && directory[0] == '/')
            root = staging_shared_path(staging, root, directory);
        is_scripted |= builds && project == NONE;
    }
    /* A script that compiles in one of its subdirectories is still the project's top. */
    return root == nullptr || (is_scripted && start[0] && path_beneath(root, start)) ? start : root;
}

ComponentPaths component_paths_new(const Staging *staging)
{
    return (ComponentPaths){staging, find_root(staging),
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                            g_string_new(nullptr)};
}

void component_paths_clear(ComponentPaths *paths)
{
    g_hash_table_unref(paths->known);
    g_string_free(paths->buffer, true);
}

/* Null outside both the build tree and the directory in which the command was typed. */
static const char *relative_to_project(const ComponentPaths *paths, const char *directory)
{
    const char *start = paths->staging->start_directory;
    if (directory[0] != '/')
        return nullptr;
    if (path_beneath(paths->root, directory) != nullptr)
        return "";
    bool may_be_project = start[0] == '/' && start[1] != '\0';
    return path_beneath(directory, paths->root)
               ?: may_be_project ? path_beneath(directory, start)
                                 : nullptr;
}

Component component_of_directory(ComponentPaths *paths, const char *directory)
{
    const Component *known = g_hash_table_lookup(paths->known, directory);
    if (known != nullptr)
        return *known;
    const char *relative = relative_to_project(paths, directory);
    Component component =
        relative != nullptr ? component_beneath(paths, "", relative) : (Component){};
    g_hash_table_insert(paths->known, g_strdup(directory), g_memdup2(&component, sizeof component));
    return component;
}

Component component_of_file(ComponentPaths *paths, const char *file)
{
    return file != nullptr ? component_of_directory(paths, path_parent(paths->buffer, file))
                           : (Component){};
}

Component component_beneath(ComponentPaths *paths, const char *component, const char *relative)
{
    g_autoptr(GString) path = g_string_new(component);
    bool is_target = append_component_names(path, relative);
    return (Component){staging_intern(paths->staging, path->str), is_target};
}
