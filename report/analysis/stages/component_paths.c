#include "report/analysis/stages/component_paths.h"

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/build_names.h"

/* That two trees lie in one of these does not make them parts of one project. */
static const char SHARED_DIRECTORIES[] = "/tmp /var /var/tmp /usr /home /opt /dev /dev/shm";

ComponentPaths component_paths_new(const char *root, const char *start, GStringChunk *storage)
{
    return (ComponentPaths){root, start, storage,
                            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                            g_string_new(nullptr)};
}

void component_paths_clear(ComponentPaths *paths)
{
    g_hash_table_unref(paths->known);
    g_string_free(paths->buffer, true);
}

static const char *relative_to_project(const ComponentPaths *paths, const char *directory)
{
    if (directory[0] != '/')
        return nullptr;
    const char *relative = path_beneath(directory, paths->root);
    if (relative != nullptr)
        return relative;
    if (path_beneath(paths->root, directory) != nullptr)
        return "";
    if (paths->start[0] == '/' && path_beneath(paths->root, paths->start) == nullptr &&
        path_beneath(directory, paths->start) != nullptr)
        return path_beneath(directory, paths->start);
    size_t shared = path_shared_length(directory, paths->root);
    g_autofree char *ancestor = g_strndup(directory, shared);
    if (shared > 0 && !is_listed(ancestor, SHARED_DIRECTORIES))
        return path_beneath(directory, ancestor);
    return paths->start[0] == '/' && paths->start[1] ? path_beneath(directory, paths->start)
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
    return (Component){g_string_chunk_insert_const(paths->storage, path->str), is_target};
}
