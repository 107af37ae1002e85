/* Which part of the project each invocation works on. Recursive builds tell by the directory, CMake
 * and Meson by the target, Cargo and Go by the package, and flat builds by the files. */
#include "report/analysis/stages/staging.h"

#include <string.h>

#include "base/hash.h"
#include "toolchains/build_names.h"

/* The name that a project's developers would use for one of its directories. */
typedef struct {
    const char *path; /* such as "arch/x86"; "" for the top; null outside the project */
    bool is_target;   /* the directory is one that the build tool keeps for a single target */
} Component;

typedef struct {
    Staging *staging;
    const char *root;         /* the top of the build tree */
    GHashTable *known;        /* directory -> Component */
    GHashTable *producers;    /* output -> the Assignment of what last wrote it */
    GHashTable *source_roots; /* directory -> what the sources compiled there from outside share */
    GHashTable *packages;     /* a work directory -> the component of the package built in it */
    GString *buffer;
    GString *folder;              /* for component_of_file, whose callers may be using the buffer */
    const char *latest_directory; /* most invocations run where the one before did */
    const char *latest_component;
} ComponentSearch;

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

/* Null outside both the build tree and the directory in which the command was typed. */
static const char *relative_to_project(const ComponentSearch *search, const char *directory)
{
    const char *start = search->staging->start_directory;
    if (directory[0] != '/')
        return nullptr;
    if (path_beneath(search->root, directory) != nullptr)
        return "";
    bool may_be_project = start[0] == '/' && start[1] != '\0';
    return path_beneath(directory, search->root)
               ?: may_be_project ? path_beneath(directory, start)
                                 : nullptr;
}

/* The component of a relative directory beneath another component. */
static Component component_beneath(ComponentSearch *search, const char *component,
                                   const char *relative)
{
    g_autoptr(GString) path = g_string_new(component);
    bool is_target = append_component_names(path, relative);
    return (Component){staging_intern(search->staging, path->str), is_target};
}

static Component component_of_directory(ComponentSearch *search, const char *directory)
{
    const Component *known = g_hash_table_lookup(search->known, directory);
    if (known != nullptr)
        return *known;
    const char *relative = relative_to_project(search, directory);
    Component component =
        relative != nullptr ? component_beneath(search, "", relative) : (Component){};
    g_hash_table_insert(search->known, g_strdup(directory),
                        g_memdup2(&component, sizeof component));
    return component;
}

static Component component_of_file(ComponentSearch *search, const char *file)
{
    return file != nullptr ? component_of_directory(search, path_parent(search->folder, file))
                           : (Component){};
}

static void find_source_roots(ComponentSearch *search)
{
    const Staging *staging = search->staging;
    for (size_t i = 0; i < staging->count; i++) {
        const Invocation *invocation = &staging->items[i];
        const char *source =
            invocation->kind == KIND_COMPILE ? invocation_file(invocation) : nullptr;
        if (source == nullptr || invocation->is_enclosed)
            continue;
        const char *directory = staging_directory(staging, invocation);
        if (path_beneath(source, directory) != nullptr ||
            strcmp(staging_project_directory(staging, i), directory) != 0)
            continue;
        const char *so_far = g_hash_table_lookup(search->source_roots, directory);
        const char *root =
            staging_shared_path(staging, so_far, path_parent(search->buffer, source));
        g_hash_table_insert(search->source_roots, (char *)directory, (char *)root);
    }
}

static const char *component_within(ComponentSearch *search, const char *file,
                                    const char *directory)
{
    bool is_within = file != nullptr && path_beneath(file, directory) != nullptr;
    return is_within ? component_of_file(search, file).path : nullptr;
}

/* `here` is the component of its directory. */
static const char *component_of_compile(ComponentSearch *search, const Invocation *invocation,
                                        const char *directory, const char *here)
{
    const char *source = invocation_file(invocation);
    const char *of_source = component_within(search, source, directory);
    const char *of_output = component_within(search, invocation->output, directory);
    if (of_source != nullptr || source == nullptr)
        return of_source ?: of_output ?: here;

    /* Out of tree, the objects' directories either mirror the sources' or tell nothing. */
    const char *folder = path_parent(search->buffer, source);
    if (of_output != nullptr && strcmp(path_name(of_output), path_name(folder)) == 0)
        return of_output;
    const char *root = g_hash_table_lookup(search->source_roots, directory);
    const char *relative = root != nullptr ? path_beneath(folder, root) : nullptr;
    return relative != nullptr ? component_beneath(search, here, relative).path : here;
}

/* What its inputs have in common, unless the first is a target's own object. */
static Component component_of_inputs(ComponentSearch *search, const Invocation *invocation)
{
    const char *shared = nullptr;
    for (size_t i = 0; i < invocation->input_count; i++) {
        Component component = component_of_file(search, invocation->inputs[i]);
        const Assignment *producer = g_hash_table_lookup(search->producers, invocation->inputs[i]);
        if (component.is_target)
            return component;
        if (producer != nullptr || component.path != nullptr)
            shared = staging_shared_path(search->staging, shared,
                                         producer ? producer->component : component.path);
    }
    return (Component){.path = shared};
}

/* Objects that no directory sets apart belong to the first library or program made of them. */
static const char *claim_objects(ComponentSearch *search, const Invocation *invocation)
{
    g_autofree char *name = product_name(invocation->output);
    const char *product = staging_intern(search->staging, name);
    for (size_t i = 0; i < invocation->input_count; i++) {
        Assignment *producer = g_hash_table_lookup(search->producers, invocation->inputs[i]);
        if (producer != nullptr && *producer->component == '\0')
            producer->component = product;
    }
    return product;
}

static const char *component_of_product(ComponentSearch *search, const Invocation *invocation,
                                        const char *directory, const char *here)
{
    Component inputs = component_of_inputs(search, invocation);
    if (inputs.is_target || (inputs.path != nullptr && *inputs.path != '\0' &&
                             path_beneath(inputs.path, here) != nullptr))
        return inputs.path;
    const char *component = component_within(search, invocation->output, directory) ?: here;
    bool is_nameless = *here == '\0' && (*component == '\0' || is_product_directory(component));
    return is_nameless && invocation->output != nullptr ? claim_objects(search, invocation)
                                                        : component;
}

/* A package that has a work directory goes by its sources' directory if that is in the project, and
 * else by its name. Other tools that write to the work directory then work for the package. */
static const char *package_of(ComponentSearch *search, const Invocation *invocation,
                              Component of_output)
{
    const StageHints *hints = invocation->hints;
    const char *name = hints->package ? staging_intern(search->staging, hints->package) : nullptr;
    if (invocation->output == nullptr || of_output.path != nullptr)
        return name;
    const char *directory =
        hints->work_directory ?: path_parent(search->buffer, invocation->output);
    const char *known = g_hash_table_lookup(search->packages, directory);
    if (known != nullptr || name == nullptr || hints->work_directory == nullptr)
        return known ?: name;
    const char *local = component_within(search, invocation_file(invocation), search->root);
    known = local != nullptr && *local != '\0' ? local : name;
    g_hash_table_insert(search->packages, (char *)directory, (char *)known);
    return known;
}

static const char *component_of_working_directory(ComponentSearch *search, const char *directory)
{
    if (search->latest_directory != directory)
        search->latest_component = component_of_directory(search, directory).path;
    search->latest_directory = directory;
    return search->latest_component;
}

static const char *component_of(ComponentSearch *search, size_t index)
{
    const Staging *staging = search->staging;
    const Invocation *invocation = &staging->items[index];
    int32_t parent = staging_parent(staging, index);
    const char *inherited =
        parent != NONE ? staging->assignments[parent].component : staging_intern(staging, "");
    if (parent != NONE && staging->assignments[parent].is_pinned)
        return inherited;
    Component output = component_of_file(search, invocation->output);
    const char *package = package_of(search, invocation, output);
    if (package != nullptr || output.is_target)
        return package ?: output.path;

    const char *directory = staging_directory(staging, invocation);
    const char *here = component_of_working_directory(search, directory) ?: inherited;
    if (invocation->hints->target_directory != nullptr)
        return component_of_directory(search, invocation->hints->target_directory).path ?: here;
    if (invocation->kind == KIND_COMPILE)
        return component_of_compile(search, invocation, directory, here);
    if (builds_a_file(invocation->kind))
        return component_of_product(search, invocation, directory, here);
    if (*inherited == '\0' && output.path != nullptr && *output.path != '\0')
        return output.path;
    /* What its parent works on may be more exact than the directory. */
    bool stayed = parent != NONE &&
                  strcmp(staging_directory(staging, &staging->items[parent]), directory) == 0;
    return stayed || (*here && path_beneath(inherited, here) != nullptr) ? inherited : here;
}

void assign_components(Staging *staging)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(hash_text_key, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) producers = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) source_roots = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) packages = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) buffer = g_string_new(nullptr);
    g_autoptr(GString) folder = g_string_new(nullptr);
    ComponentSearch search = {staging,          find_root(staging), known,
                              producers,        source_roots,       packages,
                              .buffer = buffer, .folder = folder};

    find_source_roots(&search);
    for (size_t i = 0; i < staging->count; i++) {
        const Invocation *invocation = &staging->items[i];
        Assignment *own = &staging->assignments[i];
        own->component = component_of(&search, i);
        bool has_package = invocation->hints->package != nullptr && !invocation->hints->server;
        own->is_pinned = invocation->is_enclosed || has_package ||
                         (i > 0 && staging->assignments[staging_parent(staging, i)].is_pinned);
        if (invocation->output != nullptr && !invocation->is_enclosed)
            g_hash_table_insert(producers, (char *)invocation->output, own);
    }
    for (size_t i = 0; i < staging->count; i++) {
        Assignment *assignment = &staging->assignments[i];
        if (*assignment->component == '\0' && assignment->task != nullptr)
            assignment->component = staging_intern(staging, assignment->task);
    }
}
