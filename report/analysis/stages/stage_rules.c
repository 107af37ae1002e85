/* The user's stage rules. The first that matches wins. */
#include <fnmatch.h>
#include <string.h>

#include "recording/words.h"
#include "report/analysis/paths.h"
#include "report/analysis/stages/command_pattern.h"
#include "report/analysis/stages/stages.h"

#define NO_RULE INT32_MAX
/* A build that has little to do leaves most rules idle, and one line is enough for them. */
enum { NAMED_IDLE_RULES = 5 };

typedef struct {
    const char *name;
    bool has_command;
    CommandPattern command;
    char *directory;
    bool abandoned;
    bool used;
} Matcher;

typedef struct {
    Staging *staging;
    GArray *matchers;
    Words words;
    GString *line; /* the current invocation's command, once a rule has needed it */
    GString *buffer;
} Rules;

static void matcher_clear(void *data)
{
    Matcher *matcher = data;
    command_pattern_clear(&matcher->command);
    g_free(matcher->directory);
}

static bool add_matcher(Rules *rules, const StageRule *rule, GHashTable *tools, GError **error)
{
    Matcher matcher = {staging_intern(rules->staging, rule->name),
                       .has_command = rule->command != NULL};
    if (matcher.has_command &&
        !command_pattern_init(&matcher.command, rule->command, tools, error)) {
        g_prefix_error(error, "the rule for stage '%s': ", rule->name);
        matcher_clear(&matcher);
        return false;
    }
    /* Drops the "./" and the closing "/" that people write. */
    if (rule->directory != NULL)
        matcher.directory = g_strdup(path_resolve(rules->buffer, "/", rule->directory) +
                                     (rule->directory[0] != '/'));
    g_array_append_val(rules->matchers, matcher);
    return true;
}

static bool path_matches(Rules *rules, const char *glob, const char *path, const char *ending)
{
    const char *start = rules->staging->profile->recording->run.directory;
    const char *relative = glob[0] == '/' ? path : path_beneath(path, start);
    if (relative == NULL || *glob == '\0')
        return relative != NULL;
    g_string_append(g_string_assign(rules->buffer, relative), ending);
    return fnmatch(glob, rules->buffer->str, FNM_LEADING_DIR) == 0;
}

/* In a flat build all runs in one directory, so the source and the output count too. */
static bool directory_matches(Rules *rules, const char *glob, size_t index)
{
    const Invocation *invocation = &rules->staging->profile->invocations[index];
    const Intent *intent = &rules->staging->intents[index];
    const char *home = rules->staging->assignments[index].home;
    if (path_matches(rules, glob, intent->subject ?: intent->directory, "/") ||
        (invocation->output != NULL && path_matches(rules, glob, invocation->output, "")) ||
        (invocation->kind == KIND_COMPILE && invocation->input_count > 0 &&
         path_matches(rules, glob, invocation->inputs[0], "")))
        return true;
    /* An out-of-tree build mirrors the directories that the user knows. */
    return *home != '\0' && fnmatch(glob, home, FNM_LEADING_DIR) == 0;
}

static bool command_matches(Rules *rules, Matcher *matcher, size_t index)
{
    Profile *profile = rules->staging->profile;
    if (g_hash_table_contains(matcher->command.programs, profile->invocations[index].tool))
        return true;
    if (matcher->command.text == NULL)
        return false;
    if (rules->line->len == 0) {
        words_read(&rules->words, profile->recording,
                   invocation_command(profile, &profile->invocations[index]));
        for (size_t i = 0; i < rules->words.count; i++)
            g_string_append(g_string_append(rules->line, i > 0 ? " " : ""), rules->words.argv[i]);
    }
    g_autoptr(GError) cause = NULL;
    bool matches = g_regex_match_full(matcher->command.text, rules->line->str,
                                      (gssize)rules->line->len, 0, 0, NULL, &cause);
    /* A pattern that backtracks without end would do so again on each further command. */
    if (cause != NULL) {
        g_autofree char *text = g_strdup_printf("The rule for stage '%s' was given up: %s",
                                                matcher->name, cause->message);
        g_ptr_array_add(profile->blind_spots, g_string_chunk_insert(profile->storage, text));
        matcher->abandoned = true;
    }
    return matches;
}

static Matcher *matcher_at(const Rules *rules, int32_t index)
{
    return &g_array_index(rules->matchers, Matcher, index);
}

static int32_t first_match(Rules *rules, size_t index)
{
    g_string_truncate(rules->line, 0);
    for (int32_t i = 0; i < (int32_t)rules->matchers->len; i++) {
        Matcher *matcher = matcher_at(rules, i);
        if (!matcher->abandoned &&
            (matcher->directory == NULL || directory_matches(rules, matcher->directory, index)) &&
            (!matcher->has_command || command_matches(rules, matcher, index)))
            return i;
    }
    return NO_RULE;
}

typedef struct {
    int32_t own;
    int32_t beneath;   /* the first rule that any of its descendants matches */
    int32_t passed_on; /* to its descendants */
} Match;

static void apply_matchers(Rules *rules)
{
    Staging *staging = rules->staging;
    const Invocation *invocations = staging->profile->invocations;
    size_t count = staging->profile->invocation_count;
    g_autofree Match *matches = g_new(Match, count);
    for (size_t i = 0; i < count; i++)
        matches[i] = (Match){first_match(rules, i), NO_RULE, NO_RULE};
    for (size_t i = count; i-- > 1;) {
        Match *parent = &matches[invocations[i].parent];
        parent->beneath = MIN(parent->beneath, MIN(matches[i].own, matches[i].beneath));
    }
    for (size_t i = 0; i < count; i++) {
        Match *match = &matches[i];
        int32_t inherited = i > 0 ? matches[invocations[i].parent].passed_on : NO_RULE;
        bool by_command = match->own != NO_RULE && matcher_at(rules, match->own)->has_command;
        /* `sh -c 'make && doxygen'` only quotes the command that the rule is about. */
        if (by_command && staging->intents[i].role == ROLE_SHELL &&
            !staging->intents[i].has_script && match->beneath != NO_RULE)
            match->own = NO_RULE;
        match->passed_on = by_command ? MIN(inherited, match->own) : inherited;
        int32_t rule = MIN(inherited, match->own);
        if (rule != NO_RULE) {
            staging->assignments[i].pass = NULL;
            staging->assignments[i].home = matcher_at(rules, rule)->name;
            staging->assignments[i].ruled = true;
            matcher_at(rules, rule)->used = true;
        }
    }
}

static void report_idle_rules(const Rules *rules)
{
    Profile *profile = rules->staging->profile;
    g_autoptr(GString) text = g_string_new("These stage rules matched nothing: ");
    size_t count = 0;
    for (int32_t i = 0; i < (int32_t)rules->matchers->len; i++) {
        const Matcher *matcher = matcher_at(rules, i);
        if (!matcher->used && !matcher->abandoned && count++ < NAMED_IDLE_RULES)
            g_string_append_printf(text, "%s'%s' (rule %d)", count > 1 ? ", " : "", matcher->name,
                                   i + 1);
    }
    if (count > NAMED_IDLE_RULES)
        g_string_append_printf(text, " and %zu more", count - NAMED_IDLE_RULES);
    if (count > 0)
        g_ptr_array_add(profile->blind_spots,
                        g_string_chunk_insert(profile->storage, g_string_append_c(text, '.')->str));
}

bool assign_by_rules(Staging *staging, const StageRule *list, size_t count, GError **error)
{
    if (count == 0)
        return true;
    g_autoptr(GHashTable) tools = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < staging->profile->invocation_count; i++)
        g_hash_table_add(tools, (char *)staging->profile->invocations[i].tool);
    g_autoptr(GArray) matchers = g_array_new(false, false, sizeof(Matcher));
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) buffer = g_string_new(NULL);
    g_array_set_clear_func(matchers, matcher_clear);
    Rules rules = {staging, matchers, .line = line, .buffer = buffer};
    for (size_t i = 0; i < count; i++) {
        if (!add_matcher(&rules, &list[i], tools, error))
            return false;
    }
    apply_matchers(&rules);
    report_idle_rules(&rules);
    words_clear(&rules.words);
    return true;
}
