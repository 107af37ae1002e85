#include "toolchains/declared/make_failures.h"

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/declared/make_jobs.h"
#include "toolchains/declared/make_targets.h"
#include "toolchains/declared/tools.h"
#include "toolchains/parsed_command.h"
#include "toolchains/schedulers.h"

/* Makefiles also name many programs that few of their rules run. */
static const char *const COMPILERS[] = {"CC", "CXX"};

char *make_directory(char *const *argv, const char *directory)
{
    const DeclaringTool *tool = declaring_tool(argv[0], "");
    if (tool == nullptr || tool->jobs != &MAKE_JOBS)
        return nullptr;
    char *path = g_strdup(directory);
    for (char *const *word = argv; *word != nullptr; word++) {
        const char *name = grouped_option_value(&word, scheduler_named("make")->flags, 'C')
                               ?: option_value(&word, "--directory");
        if (name != nullptr) {
            g_autofree char *before = path;
            path = path_join(before, name);
        }
    }
    return path;
}

static char **list_compilers(MakeVariables *variables)
{
    g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(COMPILERS); i++) {
        g_autofree char *reference = g_strdup_printf("%s=$(%s)", COMPILERS[i], COMPILERS[i]);
        char *setting = make_expand(variables, reference);
        setting[strcspn(setting, " \t")] = '\0';
        if (is_known_text(setting))
            g_strv_builder_add(settings, setting);
    }
    return g_strv_builder_end(settings);
}

static bool knows_every_rule(const Makefiles *makefiles)
{
    for (guint i = 0; i < makefiles->rules->len; i++) {
        const MakeRule *rule = makefiles->rules->pdata[i];
        for (char **name = rule->targets; *name != nullptr; name++) {
            if (!is_known_text(*name) || strcmp(*name, ".DEFAULT") == 0)
                return false;
        }
    }
    return !makefiles->has_other_order && makefiles->search_paths->len == 0;
}

static bool has_rule_or_file(const Driver *driver, const MakeTarget *target)
{
    return target->rules->len > 0 || target->is_phony || target->is_uncertain ||
           driver->ops->exists(driver, target->name);
}

static bool may_follow_pattern_rule(const Driver *driver, const MakeTargets *targets,
                                    const MakeTarget *target)
{
    for (guint i = 0; i < targets->recipes->len; i++) {
        const MakeRecipe *recipe = targets->recipes->pdata[i];
        if (recipe->target != target)
            continue;
        const GPtrArray *sources = recipe->prerequisites;
        const MakeTarget *source = sources->len > 0 ? sources->pdata[0] : nullptr;
        /* An object's recipe without a source is make's own. */
        if (source != nullptr ? source->has_recipe || has_rule_or_file(driver, source)
                              : !g_str_has_suffix(target->name, ".o"))
            return true;
    }
    return false;
}

/* Make's own rules make no header, and anything else from a file of the same stem. */
static bool may_follow_built_in_rule(const Driver *driver, const MakeTargets *targets,
                                     const char *name)
{
    const char *extension = path_extension(name);
    if (is_listed(extension, "h hh hpp hxx"))
        return false;
    int length = (int)(strlen(name) - strlen(extension)) - (*extension != '\0');
    g_autofree char *pattern = g_strdup_printf("%.*s.*", length, name);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    driver->ops->glob(driver, pattern, files);
    GHashTableIter each;
    g_hash_table_iter_init(&each, targets->by_name);
    for (MakeTarget *other; g_hash_table_iter_next(&each, nullptr, (void **)&other);) {
        if (other->has_recipe && strcmp(other->name, name) != 0 &&
            strncmp(other->name, pattern, (size_t)length + 1) == 0)
            return true;
    }
    return files->len > 0 || strpbrk(name, "(~") != nullptr || *name == '-';
}

static bool is_option_value(char *const *word)
{
    bool is_number = (*word)[strspn(*word, G_CSET_DIGITS ".")] == '\0';
    return is_number || matches_listed(word[-1], "--directory --file --makefile --include-dir") ||
           g_regex_match_simple("^-[a-zA-Z]*[CfIoW]$", word[-1], 0, 0);
}

/* A new array of MakeTarget. */
static GPtrArray *list_goals(const Driver *driver, const Makefiles *makefiles,
                             const MakeTargets *targets)
{
    GPtrArray *goals = g_ptr_array_new();
    for (char *const *word = driver->launch.argv + 1; *word != nullptr; word++) {
        MakeTarget *goal = g_hash_table_lookup(targets->by_name, *word);
        if (goal != nullptr && !is_option_value(word))
            g_ptr_array_add(goals, goal);
    }
    MakeTarget *first = g_hash_table_lookup(targets->by_name, makefiles->default_goal ?: "");
    if (goals->len == 0 && first != nullptr && first->is_reached)
        g_ptr_array_add(goals, first);
    return goals;
}

static char *find_missing_prerequisite(const Driver *driver, Makefiles *makefiles)
{
    MakeTargets targets = make_targets_find(driver, makefiles);
    g_autoptr(GPtrArray) queue = list_goals(driver, makefiles, &targets);
    char *missing = nullptr;
    guint goal_count = queue->len;
    bool is_sure = knows_every_rule(makefiles);
    for (guint i = 0; is_sure && !missing && i < queue->len && !driver->ops->must_stop(driver);
         i++) {
        MakeTarget *target = queue->pdata[i];
        if (target->visit++ > 0 || target->is_uncertain)
            continue;
        g_ptr_array_extend(queue, target->prerequisites, nullptr, nullptr);
        if (i >= goal_count && !has_rule_or_file(driver, target) &&
            !may_follow_pattern_rule(driver, &targets, target) &&
            !may_follow_built_in_rule(driver, &targets, target->name))
            missing = g_strdup(target->name);
    }
    make_targets_clear(&targets);
    return missing;
}

MakeNeeds make_needs_find(const Driver *driver)
{
    g_autoptr(Makefiles) makefiles = makefiles_read(driver);
    char **compilers = list_compilers(&makefiles->variables);
    return (MakeNeeds){compilers, find_missing_prerequisite(driver, makefiles)};
}

void make_needs_clear(MakeNeeds *needs)
{
    g_strfreev(needs->compilers);
    g_free(needs->prerequisite);
}
