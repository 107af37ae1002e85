#include "toolchains/declared/make_triggers.h"

#include "toolchains/programs.h"
#include "toolchains/shell_file_refs.h"

/* Targets tried and files looked at, for one make. Later jobs go by their commands' names alone. */
constexpr size_t MAX_STEPS = 1'000'000;
constexpr size_t STEPS_PER_LOOK = 10;
constexpr size_t STEPS_PER_PATTERN = 1000;
constexpr size_t MAX_DEPENDS_BYTES = 1 << 20;

struct MakeTriggers {
    const Driver *driver;
    Makefiles *makefiles;
    GHashTable *phony; /* like the next, it borrows its names from the rules */
    GHashTable *empty; /* the targets of rules without prerequisites or a recipe */
    GHashTable *bare;  /* those of double-colon rules without prerequisites, which always run */
    size_t steps;
};

MakeTriggers *make_triggers_new(const Driver *driver, Makefiles *makefiles)
{
    MakeTriggers triggers = {driver, makefiles, g_hash_table_new(g_str_hash, g_str_equal),
                             g_hash_table_new(g_str_hash, g_str_equal),
                             .bare = g_hash_table_new(g_str_hash, g_str_equal)};
    driver_look(driver, &driver->launch, LOOK_MANIFESTS, makefiles->paths);
    for (guint i = 0; i < makefiles->rules->len; i++) {
        const MakeRule *rule = makefiles->rules->pdata[i];
        for (char **name = rule->targets; rule->is_double_colon && *name != nullptr; name++) {
            if (rule->prerequisites[0] == nullptr && rule->recipe->len > 0)
                g_hash_table_add(triggers.bare, *name);
        }
        if (rule->is_uncertain || rule->targets[0] == nullptr)
            continue;
        bool lists_phony = strcmp(rule->targets[0], ".PHONY") == 0;
        for (char **name = rule->prerequisites; lists_phony && *name != nullptr; name++)
            g_hash_table_add(triggers.phony, *name);
        if (rule->prerequisites[0] == nullptr && rule->recipe->len == 0)
            g_hash_table_add(triggers.empty, rule->targets[0]);
    }
    return g_memdup2(&triggers, sizeof triggers);
}

void make_triggers_free(MakeTriggers *triggers)
{
    g_hash_table_unref(triggers->phony);
    g_hash_table_unref(triggers->empty);
    g_hash_table_unref(triggers->bare);
    makefiles_free(triggers->makefiles);
    g_free(triggers);
}

static bool exists(MakeTriggers *triggers, const char *name)
{
    triggers->steps += STEPS_PER_LOOK;
    return triggers->driver->ops->exists(triggers->driver, name);
}

/* A new path, at which a search path has the file. Null if none does, or it is here. */
static char *search_for(MakeTriggers *triggers, const char *name)
{
    const GPtrArray *paths = triggers->makefiles->search_paths;
    if (paths->len == 0 || *name == '/' || exists(triggers, name))
        return nullptr;
    for (guint i = 0; i < paths->len && triggers->steps++ < MAX_STEPS; i++) {
        char **words = paths->pdata[i];
        g_autofree char *stem = *words != nullptr ? make_pattern_stem(*words, name) : nullptr;
        while (stem != nullptr && *++words != nullptr && triggers->steps < MAX_STEPS) {
            g_autofree char *path = g_build_filename(*words, name, nullptr);
            if (is_known_text(path) && exists(triggers, path))
                return g_steal_pointer(&path);
        }
    }
    return nullptr;
}

/* If the rule is for that name: new text that its "%" stands for. Of several pattern rules, the one
 * whose first prerequisite exists applies. */
static char *stem_in(MakeTriggers *triggers, const MakeRule *rule, const char *name)
{
    for (char **target = rule->targets; *target != nullptr; target++) {
        triggers->steps++;
        if (strcmp(*target, name) == 0)
            return make_pattern_stem(rule->pattern ?: "%", name);
        bool is_pattern = strchr(*target, '%') != nullptr && strcmp(*target, "%") != 0;
        g_autofree char *stem = is_pattern ? make_pattern_stem(*target, name) : nullptr;
        g_autofree char *first =
            stem != nullptr ? make_pattern_fill(rule->prerequisites[0] ?: ".", stem) : nullptr;
        g_autofree char *found = first != nullptr ? search_for(triggers, first) : nullptr;
        if (first != nullptr && exists(triggers, found ?: first))
            return g_steal_pointer(&stem);
    }
    return nullptr;
}

/* A phony target, or an empty rule that makes no file, as the customary FORCE. */
static bool is_never_up_to_date(MakeTriggers *triggers, const char *name)
{
    return g_hash_table_contains(triggers->phony, name) ||
           (g_hash_table_contains(triggers->empty, name) && !exists(triggers, name));
}

/* Kbuild forces all of its rules, and has a function decide whether each does anything. */
static bool may_do_nothing(const MakeRule *rule)
{
    const char *line = rule->recipe->len > 0 ? rule->recipe->pdata[0] : "";
    return strstr(line, "$(call ") != nullptr || strstr(line, "$(if ") != nullptr;
}

static void add_prerequisite(MakeTriggers *triggers, const char *word, const char *stem,
                             GPtrArray *names)
{
    if (g_str_has_prefix(word, WILDCARD_MARK))
        word += strlen(WILDCARD_MARK);
    else if (!is_known_text(word))
        return;
    g_autofree char *name = make_pattern_fill(word, stem);
    if (g_str_has_suffix(name, UNKNOWN_TEXT))
        name[strlen(name) - strlen(UNKNOWN_TEXT)] = '\0';
    if (!is_known_text(name) || names->len >= MAX_LOOKS || triggers->steps >= MAX_STEPS)
        return;
    guint known = names->len;
    bool is_pattern = strpbrk(name, "*?[") != nullptr;
    if (is_pattern)
        triggers->driver->ops->glob(triggers->driver, name, names);
    else
        g_ptr_array_add(names, search_for(triggers, name) ?: g_steal_pointer(&name));
    triggers->steps += is_pattern * STEPS_PER_PATTERN + (names->len - known) * STEPS_PER_LOOK;
}

/* Returns whether any rule is for that target. */
static bool add_prerequisites(MakeTriggers *triggers, const char *target, GPtrArray *names)
{
    const GPtrArray *rules = triggers->makefiles->rules;
    bool has_rule = false;
    for (guint i = 0; i < rules->len && triggers->steps < MAX_STEPS; i++) {
        const MakeRule *rule = rules->pdata[i];
        bool applies = !rule->is_uncertain || rule->is_double_colon;
        g_autofree char *stem = applies ? stem_in(triggers, rule, target) : nullptr;
        has_rule |= stem != nullptr;
        for (guint n = 0; stem && n < rule->normal_count && rule->prerequisites[n]; n++) {
            const char *name = rule->prerequisites[n];
            if (!(may_do_nothing(rule) && is_never_up_to_date(triggers, name)))
                add_prerequisite(triggers, name, stem, names);
        }
    }
    return has_rule;
}

static void look_at_target(MakeTriggers *triggers, const Launch *job, const char *target,
                           const GPtrArray *prerequisites)
{
    bool is_forced = g_hash_table_contains(triggers->phony, target);
    if (!is_forced)
        driver_look_at(triggers->driver, job, LOOK_OUTPUTS, target);
    is_forced |= g_hash_table_contains(triggers->bare, target);
    for (guint i = 0; i < prerequisites->len && !is_forced; i++)
        is_forced = is_never_up_to_date(triggers, prerequisites->pdata[i]);
    if (is_forced)
        driver_look_at(triggers->driver, job, LOOK_FORCED, target);
}

/* CMake's makefiles have a phony rule that leaves it to CMake to tell whether it must configure
 * again. Returns whether this is that. */
static bool add_cmake_inputs(const Driver *driver, char *const *argv, GPtrArray *names)
{
    while (*argv != nullptr && strcmp(*argv, "--check-build-system") != 0)
        argv++;
    if (argv[0] == nullptr || argv[1] == nullptr)
        return false;
    g_autofree char *path = driver_path(driver, argv[1]);
    g_autofree char *text = driver->ops->read_file(driver, path, MAX_DEPENDS_BYTES, nullptr);
    const char *list = strstr(text ?: "", "set(CMAKE_MAKEFILE_DEPENDS");
    g_auto(GStrv) parts = g_strsplit(list ?: "", "\"", 2 * MAX_LOOKS);
    for (char **part = parts; part[0] && part[1] && !strchr(part[0], ')'); part += 2)
        g_ptr_array_add(names, g_strdup(part[1]));
    return true;
}

/* What $(shell) writes as the makefile is read, it writes in every build. */
static void look_at_shell_outputs(const MakeTriggers *triggers, const Launch *job,
                                  const GPtrArray *written)
{
    for (guint i = 0; is_shell(job->argv[0]) && i < written->len; i++) {
        g_autofree char *redirect = g_strconcat("> ", written->pdata[i], nullptr);
        if (strstr(triggers->makefiles->shell_lines->str, redirect) != nullptr)
            driver_look_at(triggers->driver, job, LOOK_FORCED, written->pdata[i]);
    }
}

void make_triggers_look(MakeTriggers *triggers, const Launch *job, const char *target)
{
    const Driver *driver = triggers->driver;
    g_autoptr(GPtrArray) written = shell_file_refs_list(job->argv, FILE_REF_WRITTEN);
    g_autoptr(GPtrArray) prerequisites = g_ptr_array_new_with_free_func(g_free);
    if (add_cmake_inputs(driver, job->argv, prerequisites) || !is_known_text(target ?: ""))
        target = nullptr;
    if (target != nullptr)
        add_prerequisites(triggers, target, prerequisites);
    for (guint i = 0; target == nullptr && i < written->len; i++)
        target = add_prerequisites(triggers, written->pdata[i], prerequisites) ? written->pdata[i]
                                                                               : nullptr;
    if (target != nullptr)
        look_at_target(triggers, job, target, prerequisites);
    look_at_shell_outputs(triggers, job, written);
    driver_look(driver, job, LOOK_PREREQUISITES, prerequisites);
    /* A built-in rule or a function may add to those. */
    if (target != nullptr || written->len > 0) {
        g_autoptr(GPtrArray) named = shell_file_refs_list(job->argv, FILE_REF_NAMED);
        driver_look(driver, job, LOOK_NAMED, named);
    }
}
