#include "report/analysis/stages/root.h"

enum { RUNS_JOBS = 1, BUILDS_FILES = 2, HOLDS_PROJECTS = 4, IS_SCRIPTED = 8 };

static void note_activity(GHashTable *projects, const char *directory, int activity)
{
    int so_far = GPOINTER_TO_INT(g_hash_table_lookup(projects, directory));
    if ((so_far | activity) != so_far && directory[0] == '/')
        g_hash_table_insert(projects, (char *)directory, GINT_TO_POINTER(so_far | activity));
}

/* A new table of what happens in each project, and wherever else files are built. */
static GHashTable *survey_projects(const Staging *staging)
{
    GHashTable *projects = g_hash_table_new(g_str_hash, g_str_equal);
    const char *running_jobs = nullptr; /* noted last; this saves most of the look-ups */
    for (size_t i = 0; i < staging->count; i++) {
        const Invocation *invocation = &staging->items[i];
        const Assignment *own = &staging->assignments[i];
        const char *above =
            i > 0 ? staging->assignments[staging_parent(staging, i)].project : nullptr;
        bool builds = builds_a_file(invocation->kind) && !invocation->is_enclosed;
        if (above == nullptr && builds)
            note_activity(projects, staging_directory(staging, invocation),
                          BUILDS_FILES | IS_SCRIPTED);
        else if (above != nullptr && (builds || above != own->project))
            note_activity(projects, above, builds ? BUILDS_FILES : HOLDS_PROJECTS);
        else if (above != nullptr && above != running_jobs)
            note_activity(projects, running_jobs = above, RUNS_JOBS);
    }
    return projects;
}

/* A makefile that only starts other projects is none itself. */
const char *find_root(const Staging *staging)
{
    const char *start = staging->start_directory, *root = nullptr;
    g_autoptr(GHashTable) projects = survey_projects(staging);
    GHashTableIter iterator;
    void *directory = nullptr, *value = nullptr;
    bool is_scripted = false;
    for (g_hash_table_iter_init(&iterator, projects);
         g_hash_table_iter_next(&iterator, &directory, &value);) {
        int activity = GPOINTER_TO_INT(value);
        if ((activity & BUILDS_FILES) != 0 || (activity & HOLDS_PROJECTS) == 0)
            root = staging_shared_path(staging, root, directory);
        is_scripted |= (activity & IS_SCRIPTED) != 0;
    }
    /* A script that compiles in one of its subdirectories is still the project's top. */
    return root == nullptr || (is_scripted && start[0] && path_beneath(root, start)) ? start : root;
}
