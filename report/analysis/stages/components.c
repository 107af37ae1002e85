/* Which part of the project each invocation works on. Recursive builds tell by the directory, CMake
 * and Meson by the target, Cargo and Go by the package, and flat builds by the files. */
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "report/analysis/stages/homes.h"
#include "report/analysis/stages/stages.h"

typedef struct {
    Staging *staging;
    const char *root;
    const char *top; /* the empty home */
    Homes *homes;
    GHashTable *producers;    /* output -> the Assignment of what last wrote it */
    GHashTable *source_roots; /* directory -> what the sources compiled there from outside share */
    GHashTable *workshops;    /* a directory outside the project -> the package built in it */
    bool *pinned;             /* for each invocation, whether all that it starts stays with it */
    GString *buffer;
    const char *latest_directory; /* most invocations run where the one before did */
    const char *latest_home;
} Finder;

static const char *source_of(const Invocation *invocation)
{
    for (size_t i = 0; i < invocation->input_count; i++) {
        if (is_source_file(invocation->inputs[i]))
            return invocation->inputs[i];
    }
    return invocation->input_count > 0 ? invocation->inputs[0] : nullptr;
}

static bool runs_at_project_top(const Intent *intent, const Assignment *assignment)
{
    return assignment->project == nullptr || strcmp(assignment->project, intent->directory) == 0;
}

static void find_source_roots(Finder *finder)
{
    Staging *staging = finder->staging;
    for (size_t i = 0; i < staging->profile->invocations->count; i++) {
        const Invocation *invocation = &staging->profile->invocations->items[i];
        const Intent *intent = &staging->intents[i];
        const char *source = invocation->kind == KIND_COMPILE ? source_of(invocation) : nullptr;
        if (source == nullptr || staging->assignments[i].enclosed ||
            path_beneath(source, intent->directory) != nullptr ||
            !runs_at_project_top(intent, &staging->assignments[i]))
            continue;
        const char *so_far = g_hash_table_lookup(finder->source_roots, intent->directory);
        const char *root = shared_start(staging, so_far, path_parent(finder->buffer, source));
        g_hash_table_insert(finder->source_roots, (char *)intent->directory, (char *)root);
    }
}

static const char *home_within(Finder *finder, const char *file, const char *directory)
{
    bool is_within = file != nullptr && path_beneath(file, directory) != nullptr;
    return is_within ? home_of_file(finder->homes, file).path : nullptr;
}

/* `here` is the home of its directory. */
static const char *home_of_compile(Finder *finder, const Invocation *invocation,
                                   const Intent *intent, const char *here)
{
    const char *source = source_of(invocation);
    const char *of_source = home_within(finder, source, intent->directory);
    const char *of_output = home_within(finder, invocation->output, intent->directory);
    if (of_source != nullptr || source == nullptr)
        return of_source ?: of_output ?: here;

    /* Out of tree, the objects' directories either mirror the sources' or tell nothing. */
    const char *folder = path_parent(finder->buffer, source);
    if (of_output != nullptr && strcmp(path_name(of_output), path_name(folder)) == 0)
        return of_output;
    const char *root = g_hash_table_lookup(finder->source_roots, intent->directory);
    const char *relative = root != nullptr ? path_beneath(folder, root) : nullptr;
    return relative != nullptr ? home_beneath(finder->homes, here, relative) : here;
}

/* What its inputs have in common, unless the first is a target's own object. */
static Home home_of_inputs(Finder *finder, const Invocation *invocation)
{
    const char *shared = nullptr;
    for (size_t i = 0; i < invocation->input_count; i++) {
        Home home = home_of_file(finder->homes, invocation->inputs[i]);
        const Assignment *producer = g_hash_table_lookup(finder->producers, invocation->inputs[i]);
        if (home.is_target)
            return home;
        if (producer != nullptr || home.path != nullptr)
            shared = shared_start(finder->staging, shared, producer ? producer->home : home.path);
    }
    return (Home){.path = shared};
}

/* Objects that no directory sets apart belong to the first library or program made of them. */
static const char *claim_objects(Finder *finder, const Invocation *invocation)
{
    const char *product = home_named_after(finder->homes, invocation->output);
    for (size_t i = 0; i < invocation->input_count; i++) {
        Assignment *producer = g_hash_table_lookup(finder->producers, invocation->inputs[i]);
        if (producer != nullptr && *producer->home == '\0')
            producer->home = product;
    }
    return product;
}

static const char *home_of_product(Finder *finder, const Invocation *invocation,
                                   const Intent *intent, const char *here)
{
    Home inputs = home_of_inputs(finder, invocation);
    if (inputs.is_target || (inputs.path != nullptr && *inputs.path != '\0' &&
                             path_beneath(inputs.path, here) != nullptr))
        return inputs.path;
    const char *home = home_within(finder, invocation->output, intent->directory) ?: here;
    bool is_nameless = *here == '\0' && (*home == '\0' || is_listed(home, "bin lib"));
    return is_nameless && invocation->output != nullptr ? claim_objects(finder, invocation) : home;
}

/* A Go package of the project's own goes by its directory, and any other by its import path. Go
 * builds each in a temporary directory, where C compilers then work for it. */
static const char *package_of(Finder *finder, const Invocation *invocation, const Intent *intent)
{
    if (invocation->output == nullptr ||
        home_of_file(finder->homes, invocation->output).path != nullptr)
        return intent->component;
    const char *source = source_of(invocation);
    const char *local = home_within(finder, source, finder->root);
    const char *workshop = path_parent(finder->buffer, invocation->output);
    /* A program is linked in a subdirectory of its main package's. */
    if (invocation->kind == KIND_LINK && g_str_has_suffix(workshop, "/exe"))
        g_string_truncate(finder->buffer, finder->buffer->len - strlen("/exe"));
    const char *known = g_hash_table_lookup(finder->workshops, workshop);
    if (intent->component == nullptr || source == nullptr ||
        !is_listed(path_extension(source), "go s"))
        return intent->component ?: known;
    if (known == nullptr) {
        known = local != nullptr && *local != '\0' ? local : intent->component;
        g_hash_table_insert(finder->workshops, g_strdup(workshop), (char *)known);
    }
    return known;
}

static const char *home_of_workplace(Finder *finder, const Intent *intent)
{
    if (finder->latest_directory != intent->directory)
        finder->latest_home = home_of_directory(finder->homes, intent->directory).path;
    finder->latest_directory = intent->directory;
    return finder->latest_home;
}

static const char *home_of(Finder *finder, const Invocation *invocation, const Intent *intent)
{
    const Staging *staging = finder->staging;
    const char *inherited = finder->top;
    bool stayed = false;
    if (invocation->parent != NONE) {
        inherited = staging->assignments[invocation->parent].home;
        stayed = strcmp(staging->intents[invocation->parent].directory, intent->directory) == 0;
        /* A configure script may run that of a subproject. */
        bool is_subproject = intent->encloses && intent->role == ROLE_PROGRAM && !stayed;
        if (finder->pinned[invocation->parent] && !is_subproject)
            return inherited;
    }
    Home output = home_of_file(finder->homes, invocation->output);
    const char *package = package_of(finder, invocation, intent);
    if (package != nullptr || output.is_target)
        return package ?: output.path;

    const char *here = home_of_workplace(finder, intent) ?: inherited;
    /* Some work in the source tree, and write to the build tree. */
    if (output.path != nullptr && *output.path != '\0' &&
        path_beneath(intent->directory, finder->root) == nullptr &&
        path_beneath(invocation->output, finder->root) != nullptr)
        return output.path;
    if (invocation->kind == KIND_COMPILE)
        return home_of_compile(finder, invocation, intent, here);
    if (builds_a_file(invocation->kind))
        return home_of_product(finder, invocation, intent, here);
    if (intent->subject != nullptr)
        return home_of_directory(finder->homes, intent->subject).path ?: here;
    const char *of_output = home_within(finder, invocation->output, intent->directory);
    if (of_output != nullptr && of_output != here && *inherited == '\0')
        return of_output;
    return stayed || (*here && path_beneath(inherited, here) != nullptr) ? inherited : here;
}

void assign_components(Staging *staging)
{
    Profile *profile = staging->profile;
    const char *root = find_root(staging);
    g_autoptr(Homes) homes = homes_new(root, profile->recording->run.directory, profile->storage);
    g_autoptr(GHashTable) producers = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) source_roots = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) workshops =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autofree bool *pinned = g_new(bool, profile->invocations->count);
    g_autoptr(GString) buffer = g_string_new(nullptr);
    const char *top = staging_intern(staging, "");
    Finder finder = {staging,      root,      top,    homes,           producers,
                     source_roots, workshops, pinned, .buffer = buffer};

    find_source_roots(&finder);
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        Assignment *assignment = &staging->assignments[i];
        assignment->home = home_of(&finder, invocation, &staging->intents[i]);
        pinned[i] = assignment->enclosed || staging->intents[i].component != nullptr ||
                    (i > 0 && pinned[invocation->parent]);
        if (invocation->output != nullptr && !assignment->enclosed)
            g_hash_table_insert(producers, (char *)invocation->output, assignment);
    }
    for (size_t i = 0; i < profile->invocations->count; i++) {
        Assignment *assignment = &staging->assignments[i];
        if (*assignment->home == '\0' && assignment->step != nullptr)
            assignment->home = staging_intern(staging, assignment->step);
    }
}
