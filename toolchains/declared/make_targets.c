#include "toolchains/declared/make_targets.h"

#include "base/paths.h"

/* Rules tried and prerequisites added, for one make. */
constexpr size_t MAX_STEPS = 2'000'000;
/* A pattern rule's prerequisite may have such a rule of its own, as a generated source does. */
constexpr int MAX_PATTERN_CHAIN = 2;
/* Make's own rules for objects, whatever the language. */
#define BUILT_IN_COMPILE UNKNOWN_TEXT " -c -o $@ " UNKNOWN_TEXT
static const char *const BUILT_IN_SOURCES[] = {"%.c", "%.cc", "%.cpp", "%.f", "%.F", "%.s", "%.S"};

typedef struct {
    MakeTarget *target;
    int chain; /* how many pattern rules in a row led to it */
} Reached;

typedef struct {
    Makefiles *makefiles;
    MakeTargets targets;
    GPtrArray *pattern_rules;
    GArray *queue; /* of Reached */
    size_t steps;
} Search;

MakeStem make_stem_match(const char *pattern, const char *path)
{
    const char *name = strchr(pattern, '/') != nullptr ? path : path_name(path);
    char *stem = make_pattern_stem(pattern, name);
    return (MakeStem){stem != nullptr ? g_strndup(path, (size_t)(name - path)) : nullptr, stem};
}

char *make_stem_fill(const MakeStem *match, const char *name)
{
    if (match->stem == nullptr || strchr(name, '%') == nullptr)
        return g_strdup(name);
    g_autofree char *filled = make_pattern_fill(name, match->stem);
    return g_strconcat(match->directory ?: "", filled, nullptr);
}

void make_stem_clear(MakeStem *match)
{
    g_free(match->directory);
    g_free(match->stem);
}

static bool take_steps(Search *search, size_t count)
{
    search->steps += count;
    return search->steps <= MAX_STEPS;
}

static MakeTarget *target_named(Search *search, const char *name)
{
    MakeTarget *target = g_hash_table_lookup(search->targets.by_name, name);
    if (target == nullptr) {
        target = g_new(MakeTarget, 1);
        *target = (MakeTarget){g_strdup(name), g_ptr_array_new(), g_ptr_array_new(),
                               .is_uncertain = !is_known_text(name) || strpbrk(name, "$*?[(")};
        g_hash_table_insert(search->targets.by_name, target->name, target);
    }
    return target;
}

static MakeTarget *reach(Search *search, const char *name, int chain)
{
    MakeTarget *target = target_named(search, name);
    if (!target->is_reached)
        g_array_append_vals(search->queue, &(Reached){target, chain}, 1);
    target->is_reached = true;
    search->targets.has_unknown_name |= !is_known_text(name);
    return target;
}

/* ".c.o:" is the older way to write "%.o: %.c". */
static void convert_suffix_rule(Arena *arena, MakeRule *rule)
{
    char *name = rule->targets[0];
    char *second = name != nullptr && *name == '.' ? strchr(name + 1, '.') : nullptr;
    if (second == nullptr || strchr(name, '/') != nullptr || rule->prerequisites[0] != nullptr)
        return;
    g_autofree char *source = g_strdup_printf("%%%.*s", (int)(second - name), name);
    char *sources[] = {arena_copy_text(arena, source, strlen(source)), nullptr};
    rule->prerequisites = arena_copy(arena, sources, sizeof sources);
    second[-1] = '%';
    rule->targets[0] = second - 1;
}

static void index_rule(Search *search, MakeRule *rule)
{
    convert_suffix_rule(&search->makefiles->variables.arena, rule);
    const char *first = rule->targets[0] ?: "";
    if (strcmp(first, ".PHONY") == 0) {
        for (char **name = rule->prerequisites; *name != nullptr; name++)
            target_named(search, *name)->is_phony = true;
    } else if (strchr(first, '%') == nullptr) {
        for (char **name = rule->targets; *name != nullptr; name++)
            g_ptr_array_add(target_named(search, *name)->rules, rule);
    } else if (rule->recipe->len > 0) {
        g_ptr_array_add(search->pattern_rules, rule);
    }
}

static void add_prerequisites(Search *search, const MakeRule *rule, const MakeStem *match,
                              int chain, GPtrArray *prerequisites)
{
    for (char **name = rule->prerequisites; *name != nullptr; name++) {
        bool has_stem = match->stem != nullptr && strchr(*name, '%') != nullptr;
        g_autofree char *path = make_stem_fill(match, *name);
        if (!take_steps(search, 1 + strlen(path) / sizeof(MakeTarget)))
            return;
        g_ptr_array_add(prerequisites, reach(search, path, has_stem ? chain : 0));
    }
}

/* Takes `prerequisites`. `first` is the one that $< stands for, or null. */
static void add_recipe(Search *search, MakeTarget *target, const GPtrArray *lines,
                       GPtrArray *prerequisites, const MakeTarget *first, const char *stem)
{
    MakeVariables *variables = &search->makefiles->variables;
    bool knows_first = first != nullptr && search->makefiles->search_paths->len == 0;
    make_variables_override(variables, "@", target->name);
    make_variables_override(variables, "<", knows_first ? first->name : UNKNOWN_TEXT);
    make_variables_override(variables, "*", stem ?: UNKNOWN_TEXT);
    MakeRecipe recipe = {target, prerequisites, g_ptr_array_new_with_free_func(g_free),
                         .is_from_pattern = stem != nullptr};
    for (guint i = 0; i < lines->len && take_steps(search, 1); i++) {
        char *line = make_expand(variables, lines->pdata[i]);
        char *command = g_strchomp(line + strspn(line, " \t@+-"));
        /* Make starts no process for these. */
        if (*command != '\0' && strcmp(command, ":") != 0)
            g_ptr_array_add(recipe.lines, g_strdup(command));
    }
    target->has_recipe |= recipe.lines->len > 0;
    g_ptr_array_add(search->targets.recipes, g_memdup2(&recipe, sizeof recipe));
}

/* Returns whether the rule has a recipe. Of targets that are made together, the first has the
 * recipe, and the others need that one. */
static bool apply_rule(Search *search, MakeTarget *target, const MakeRule *rule)
{
    if (rule->is_grouped && strcmp(target->name, rule->targets[0]) != 0) {
        g_ptr_array_add(target->prerequisites, reach(search, rule->targets[0], 0));
        return true;
    }
    g_autofree char *stem =
        rule->pattern != nullptr ? make_pattern_stem(rule->pattern, target->name) : nullptr;
    GPtrArray *all = target->prerequisites;
    guint first = all->len;
    target->is_uncertain |= rule->is_uncertain;
    add_prerequisites(search, rule, &(MakeStem){.stem = stem}, 0, all);
    if (rule->recipe->len > 0)
        add_recipe(search, target, rule->recipe, g_ptr_array_new(),
                   first < all->len ? all->pdata[first] : nullptr, stem);
    return rule->recipe->len > 0;
}

/* Which of them applies depends on the files that exist, so the job's command has to tell. */
static void apply_pattern(Search *search, Reached reached, const MakeRule *rule,
                          const char *pattern)
{
    const char *path = reached.target->name;
    /* One that matches anything would give each source a recipe. */
    if (strcmp(pattern, "%") == 0 && (reached.chain > 0 || strchr(path_name(path), '.') != nullptr))
        return;
    g_auto(MakeStem) match = make_stem_match(pattern, path);
    if (match.stem == nullptr)
        return;
    /* The targets of a pattern rule are always made together. */
    if (pattern != rule->targets[0]) {
        g_autofree char *first = make_stem_fill(&match, rule->targets[0]);
        g_ptr_array_add(reached.target->prerequisites, reach(search, first, reached.chain + 1));
        return;
    }
    g_autofree char *whole_stem = make_stem_fill(&match, "%");
    GPtrArray *own = g_ptr_array_new();
    add_prerequisites(search, rule, &match, reached.chain + 1, own);
    add_recipe(search, reached.target, rule->recipe, own, own->len > 0 ? own->pdata[0] : nullptr,
               whole_stem);
}

static void apply_built_in_rule(Search *search, Reached reached)
{
    g_autofree char *stem = make_pattern_stem("%.o", reached.target->name);
    if (stem == nullptr || !take_steps(search, G_N_ELEMENTS(BUILT_IN_SOURCES)))
        return;
    GPtrArray *sources = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(BUILT_IN_SOURCES); i++) {
        g_autofree char *source = make_pattern_fill(BUILT_IN_SOURCES[i], stem);
        g_ptr_array_add(sources, reach(search, source, reached.chain + 1));
    }
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_ptr_array_add(lines, BUILT_IN_COMPILE);
    add_recipe(search, reached.target, lines, sources, nullptr, nullptr);
}

static void resolve(Search *search, Reached reached)
{
    MakeTarget *target = reached.target;
    /* It stands for many targets, and its lines would have too few words to tell any job by. */
    if (strcmp(target->name, UNKNOWN_TEXT) == 0)
        return;
    bool has_own_recipe = false;
    for (guint i = 0; i < target->rules->len; i++)
        has_own_recipe |= apply_rule(search, target, target->rules->pdata[i]);
    if (has_own_recipe || target->is_phony || reached.chain >= MAX_PATTERN_CHAIN)
        return;
    for (guint i = 0; i < search->pattern_rules->len && take_steps(search, 1); i++) {
        const MakeRule *rule = search->pattern_rules->pdata[i];
        for (char **pattern = rule->targets; *pattern && take_steps(search, 1); pattern++)
            apply_pattern(search, reached, rule, *pattern);
    }
    if (!target->has_recipe)
        apply_built_in_rule(search, reached);
}

/* What $(wildcard) lists may need any target that has a recipe. */
static void reach_behind_unknown_names(Search *search)
{
    const GPtrArray *rules = search->makefiles->rules;
    for (guint i = 0; search->targets.has_unknown_name && i < rules->len && take_steps(search, 1);
         i++) {
        const MakeRule *rule = rules->pdata[i];
        if (rule->recipe->len > 0 && rule->targets[0] && !strchr(rule->targets[0], '%'))
            reach(search, rule->targets[0], 0);
    }
}

static void target_free(void *data)
{
    MakeTarget *target = data;
    g_free(target->name);
    g_ptr_array_unref(target->rules);
    g_ptr_array_unref(target->prerequisites);
    g_free(target);
}

static void recipe_free(void *data)
{
    MakeRecipe *recipe = data;
    g_ptr_array_unref(recipe->prerequisites);
    g_ptr_array_unref(recipe->lines);
    g_free(recipe);
}

MakeTargets make_targets_find(const Driver *driver, Makefiles *makefiles)
{
    g_autoptr(GPtrArray) pattern_rules = g_ptr_array_new();
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(Reached));
    Search search = {makefiles,
                     {g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, target_free),
                      .recipes = g_ptr_array_new_with_free_func(recipe_free)},
                     pattern_rules,
                     .queue = queue};
    for (guint i = 0; i < makefiles->rules->len; i++)
        index_rule(&search, makefiles->rules->pdata[i]);
    /* A word that is no goal leads only to recipes that no job will match. */
    for (char *const *word = driver->launch.argv + 1; *word != nullptr; word++) {
        if (**word != '-' && strchr(*word, '=') == nullptr)
            reach(&search, *word, 0);
    }
    const char *chosen = g_strstrip(make_expand(&makefiles->variables, "$(.DEFAULT_GOAL)"));
    reach(&search, is_known_text(chosen) ? chosen : makefiles->default_goal ?: "", 0);
    /* Make brings its own makefiles up to date too. */
    for (guint i = 0; i < makefiles->paths->len; i++) {
        const char *path = makefiles->paths->pdata[i];
        const char *name = path_beneath(path, driver->job_directory) ?: path;
        if (g_hash_table_contains(search.targets.by_name, name))
            reach(&search, name, 0);
    }
    guint done = 0;
    while (done < queue->len && take_steps(&search, 1) && !driver->ops->must_stop(driver)) {
        resolve(&search, g_array_index(queue, Reached, done++));
        if (done == queue->len)
            reach_behind_unknown_names(&search);
    }
    makefiles->has_other_order |= done < queue->len || !take_steps(&search, 0);
    return search.targets;
}

void make_targets_clear(MakeTargets *targets)
{
    g_hash_table_unref(targets->by_name);
    g_ptr_array_unref(targets->recipes);
}
