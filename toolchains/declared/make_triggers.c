#include "toolchains/declared/make_triggers.h"

#include "base/hash.h"
#include "base/paths.h"
#include "toolchains/build_names.h"
#include "toolchains/declared/make_targets.h"
#include "toolchains/programs.h"
#include "toolchains/shell_file_refs.h"

/* Targets tried and files looked at, for one make. Later jobs go by their commands' names alone. */
constexpr size_t MAX_STEPS = 1'000'000;
constexpr size_t STEPS_PER_LOOK = 10;
constexpr size_t STEPS_PER_PATTERN = 1000;
/* With no more dependency files than this, each may be for many targets. */
constexpr guint MOST_SHARED_LISTINGS = 2;
/* Each is tried on every rule. A longer command is seldom a generator's. */
constexpr guint MOST_TRIED_NAMES = 8;
constexpr size_t MAX_DEPENDS_BYTES = 1 << 20;

struct MakeTriggers {
    const Driver *driver;
    Makefiles *makefiles;
    GHashTable *phony;    /* like the next, it borrows its names from the rules */
    GHashTable *empty;    /* the targets of rules without prerequisites or a recipe */
    GHashTable *bare;     /* those of double-colon rules without prerequisites, which always run */
    GHashTable *listings; /* the included dependency files, by stem_hash */
    size_t steps;
};

/* The same for o/a.o, o/a.d and .deps/a.o.d. */
static void *stem_hash(const char *path)
{
    return GSIZE_TO_POINTER(hash_bytes(HASH_START, path_name(path), strcspn(path_name(path), ".")));
}

MakeTriggers *make_triggers_new(const Driver *driver, Makefiles *makefiles)
{
    MakeTriggers triggers = {driver, makefiles, g_hash_table_new(g_str_hash, g_str_equal),
                             g_hash_table_new(g_str_hash, g_str_equal),
                             .bare = g_hash_table_new(g_str_hash, g_str_equal)};
    driver_look(driver, &driver->launch, LOOK_MANIFESTS, makefiles->paths);
    triggers.listings = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < makefiles->listings->len; i++)
        g_hash_table_insert(triggers.listings, stem_hash(makefiles->listings->pdata[i]),
                            makefiles->listings->pdata[i]);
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
    g_hash_table_unref(triggers->listings);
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

/* Of several pattern rules, the one whose first prerequisite exists applies. */
static MakeStem match_rule(MakeTriggers *triggers, const MakeRule *rule, const char *name)
{
    for (char **target = rule->targets; *target != nullptr; target++) {
        triggers->steps++;
        if (strcmp(*target, name) == 0)
            return (MakeStem){.stem = make_pattern_stem(rule->pattern ?: "%", name)};
        if (strchr(*target, '%') == nullptr || strcmp(*target, "%") == 0)
            continue;
        MakeStem match = make_stem_match(*target, name);
        g_autofree char *first =
            match.stem != nullptr ? make_stem_fill(&match, rule->prerequisites[0] ?: ".") : nullptr;
        g_autofree char *found = first != nullptr ? search_for(triggers, first) : nullptr;
        if (first != nullptr && exists(triggers, found ?: first))
            return match;
        make_stem_clear(&match);
    }
    return (MakeStem){};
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

static void add_prerequisite(MakeTriggers *triggers, const char *word, const MakeStem *match,
                             GPtrArray *names)
{
    if (g_str_has_prefix(word, WILDCARD_MARK))
        word += strlen(WILDCARD_MARK);
    else if (!is_known_text(word))
        return;
    g_autofree char *name = make_stem_fill(match, word);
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
        g_auto(MakeStem) match = applies ? match_rule(triggers, rule, target) : (MakeStem){};
        has_rule |= match.stem != nullptr;
        for (guint n = 0; match.stem && n < rule->normal_count && rule->prerequisites[n]; n++) {
            const char *name = rule->prerequisites[n];
            if (!(may_do_nothing(rule) && is_never_up_to_date(triggers, name)))
                add_prerequisite(triggers, name, &match, names);
        }
    }
    return has_rule;
}

/* Returns whether its prerequisites may be what set it off. */
static bool look_at_target(MakeTriggers *triggers, const Launch *job, const char *target,
                           const GPtrArray *prerequisites)
{
    bool is_phony = g_hash_table_contains(triggers->phony, target);
    bool is_forced = is_phony || g_hash_table_contains(triggers->bare, target);
    for (guint i = 0; i < prerequisites->len && !is_forced; i++) {
        const char *name = prerequisites->pdata[i];
        /* An empty rule for its dependency file has a compile make that again if it is lost. */
        if (!is_dependency_file(name))
            is_forced = is_never_up_to_date(triggers, name);
        else if (is_never_up_to_date(triggers, name))
            driver_look_at(triggers->driver, job, LOOK_OUTPUTS, name);
    }
    if (!is_phony)
        driver_look_at(triggers->driver, job, LOOK_OUTPUTS, target);
    if (is_forced)
        driver_look_at(triggers->driver, job, LOOK_FORCED, target);
    return !is_forced;
}

/* A compiler's own dependency file is read as it ends. CMake's messages and links are many. */
static bool needs_listing(char *const *argv)
{
    for (; *argv != nullptr; argv++) {
        if (strstr(*argv, "-MD") || strstr(*argv, "-MMD") || strstr(*argv, "cmake_echo_color") ||
            strstr(*argv, "cmake_link_script"))
            return false;
    }
    return true;
}

static void look_at_listing(const MakeTriggers *triggers, const Launch *job, const char *name,
                            const char *target)
{
    const Driver *driver = triggers->driver;
    driver->ops->look(driver, job, LOOK_LISTED, (const char *[]){name, target}, 2);
}

/* The target's rule in an included dependency file. One whose name is unknown is mostly beside it.
 */
static void look_at_listings(MakeTriggers *triggers, const Launch *job, const char *target)
{
    const GPtrArray *names = triggers->makefiles->listings;
    if ((names->len == 0 && !triggers->makefiles->variables.has_unread) ||
        !needs_listing(job->argv) || !exists(triggers, target))
        return;
    if (is_dependency_file(target)) {
        driver_look_at(triggers->driver, job, LOOK_LISTED, target);
        return;
    }
    const char *named = g_hash_table_lookup(triggers->listings, stem_hash(target));
    const char *dot = strrchr(path_name(target), '.') ?: strchr(target, '\0');
    g_autofree char *beside = g_strdup_printf("%.*s.d", (int)(dot - target), target);
    if (exists(triggers, beside))
        named = beside;
    if (named != nullptr)
        look_at_listing(triggers, job, named, target);
    for (guint i = 0; !named && names->len <= MOST_SHARED_LISTINGS && i < names->len; i++)
        look_at_listing(triggers, job, names->pdata[i], target);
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

/* Whether the job is a $(shell) that may write a file, itself or by a script.
 */
static bool is_writing_expansion(const MakeTriggers *triggers, const Launch *job,
                                 const GPtrArray *written, bool has_rule)
{
    const char *commands = triggers->makefiles->shell_lines->str;
    if (*commands == '\0' || !is_shell(job->argv[0]) || job->argv[1] == nullptr)
        return false;
    if (job->argv[1][0] != '-')
        return !has_rule && !is_toolchain(program_identify(job->argv).tool->role) &&
               strstr(commands, path_name(job->argv[1]));
    for (guint i = 0; i < written->len; i++) {
        /* A $(shell) may only read a file that a rule makes. */
        g_autofree char *word = g_strconcat(has_rule ? "> " : " ", written->pdata[i], nullptr);
        const char *at = strstr(commands, word);
        if (at != nullptr && strchr(" );&|", at[strlen(word)]) != nullptr)
            return true;
    }
    return false;
}

/* As in `generate a.def a.c`: a file that the job names, along with its first prerequisite. */
static const char *find_named_target(MakeTriggers *triggers, const GPtrArray *named,
                                     GPtrArray *prerequisites)
{
    bool may_search = named->len <= MOST_TRIED_NAMES && triggers->steps < MAX_STEPS / 2;
    for (guint i = may_search ? named->len : 0; i-- > 0;) {
        if (add_prerequisites(triggers, named->pdata[i], prerequisites) && prerequisites->len > 0 &&
            g_ptr_array_find_with_equal_func((GPtrArray *)named, prerequisites->pdata[0],
                                             g_str_equal, nullptr))
            return named->pdata[i];
        g_ptr_array_set_size(prerequisites, 0);
    }
    return nullptr;
}

static bool may_generate(char *const *argv)
{
    Role role = program_identify(argv).tool->role;
    return !is_toolchain(role) && role != ROLE_UTILITY && role != ROLE_BUILD_TOOL;
}

void make_triggers_look(MakeTriggers *triggers, const Launch *job, const char *target)
{
    const Driver *driver = triggers->driver;
    g_autoptr(GPtrArray) written = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) named = g_ptr_array_new_with_free_func(g_free);
    shell_file_refs_list(job->argv, written, named);
    g_autoptr(GPtrArray) prerequisites = g_ptr_array_new_with_free_func(g_free);
    if (add_cmake_inputs(driver, job->argv, prerequisites) || !is_known_text(target ?: ""))
        target = nullptr;
    if (target != nullptr)
        add_prerequisites(triggers, target, prerequisites);
    for (guint i = 0; target == nullptr && i < written->len; i++)
        target = add_prerequisites(triggers, written->pdata[i], prerequisites) ? written->pdata[i]
                                                                               : nullptr;
    if (target == nullptr && written->len + prerequisites->len == 0 && may_generate(job->argv))
        target = find_named_target(triggers, named, prerequisites);
    if (is_writing_expansion(triggers, job, written, target != nullptr)) {
        driver_look_at(driver, job, LOOK_EXPANSION, triggers->makefiles->paths->pdata[0]);
        return;
    }
    if (target != nullptr && look_at_target(triggers, job, target, prerequisites))
        look_at_listings(triggers, job, target);
    driver_look(driver, job, LOOK_PREREQUISITES, prerequisites);
    /* A built-in rule or a function may add to those. */
    if (target != nullptr || written->len > 0)
        driver_look(driver, job, LOOK_NAMED, named);
}
