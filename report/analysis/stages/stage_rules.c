/* The user's stage rules. The first that matches wins. See docs/config.md. */
#include "report/analysis/stages/staging.h"

#include <fnmatch.h>
#include <string.h>

#include "base/clock.h"
#include "recording/model/words.h"
#include "report/analysis/stages/command_pattern.h"

constexpr int32_t NO_RULE = INT32_MAX;

/* The CPU time that the rules may take. Reading each command once takes about a tenth of it, so it
 * runs out only for a pattern that backtracks, or for hundreds that each read every command. */
constexpr int64_t RULES_GRACE_NS = NS_PER_S;
constexpr int64_t NS_PER_INVOCATION = 50'000;
constexpr int64_t NS_PER_TRY = 500;
constexpr int64_t NS_PER_BYTE = 20;
constexpr int MOST_SEARCHES_PAID_FOR = 20; /* of one command */
/* Reading the CPU clock is a system call. */
constexpr int64_t CLOCK_CHECK_INTERVAL_NS = 10 * NS_PER_MS;
/* Each rule that is given up may have cost the grace, so after these the rest go too. */
constexpr int MOST_GIVEN_UP = 3;

typedef struct {
    const char *name;
    bool has_command;
    CommandPattern command;
    const char *directory;
    bool repeated; /* an earlier rule takes all that it would match */
    bool abandoned;
    bool used;
    int64_t spent_ns; /* by the wall clock */
} Matcher;

typedef struct {
    Staging *staging;
    Matcher *matchers;
    int32_t count;
    GArray *problems;
    Words words;
    GString *line; /* the current invocation's command, once a rule has needed it */
    int searches;  /* of that line */
    GString *buffer;
    int64_t deadline_ns; /* on this thread's CPU clock */
    int64_t check_at_ns; /* on the wall clock */
    int given_up;
} Rules;

static bool repeats_earlier_rule(const StageRule *list, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (g_strcmp0(list[i].command, list[index].command) == 0 &&
            g_strcmp0(list[i].directory, list[index].directory) == 0)
            return true;
    }
    return false;
}

static bool init_matcher(Rules *rules, const StageRule *list, size_t index, GHashTable *tools,
                         GError **error)
{
    const StageRule *rule = &list[index];
    Matcher *matcher = &rules->matchers[index];
    matcher->name = staging_intern(rules->staging, rule->name);
    matcher->has_command = rule->command != nullptr;
    matcher->repeated = repeats_earlier_rule(list, index);
    /* Drops the "./" and the closing "/" that people write. */
    if (rule->directory != nullptr)
        matcher->directory =
            staging_intern(rules->staging, path_resolve(rules->buffer, "/", rule->directory) +
                                               (rule->directory[0] != '/'));
    if (!matcher->has_command || matcher->repeated ||
        command_pattern_init(&matcher->command, rule->command, tools, error))
        return true;
    g_prefix_error(error, "the rule for stage '%s': ", rule->name);
    return false;
}

static bool path_matches(Rules *rules, const char *glob, const char *path, const char *ending)
{
    const char *start = rules->staging->start_directory;
    const char *relative = glob[0] == '/' ? path : path_beneath(path, start);
    if (relative == nullptr || *glob == '\0')
        return relative != nullptr;
    g_string_append(g_string_assign(rules->buffer, relative), ending);
    return fnmatch(glob, rules->buffer->str, FNM_LEADING_DIR) == 0;
}

/* In a flat build all runs in one directory, so the source and the output count too. */
static bool directory_matches(Rules *rules, const char *glob, size_t index)
{
    const Invocation *invocation = &rules->staging->items[index];
    const char *directory =
        invocation->hints->target_directory ?: staging_directory(rules->staging, invocation);
    const char *component = rules->staging->assignments[index].component;
    if (path_matches(rules, glob, directory, "/") ||
        (invocation->output != nullptr && path_matches(rules, glob, invocation->output, "")) ||
        (invocation->kind == KIND_COMPILE && invocation->input_count > 0 &&
         path_matches(rules, glob, invocation->inputs[0], "")))
        return true;
    /* An out-of-tree build mirrors the directories that the user knows. */
    return *component != '\0' && fnmatch(glob, component, FNM_LEADING_DIR) == 0;
}

static void note_problem(Rules *rules, RuleProblemKind kind, const Matcher *matcher,
                         const char *regex_error)
{
    RuleProblem problem = {kind, (size_t)(matcher - rules->matchers), matcher->name,
                           regex_error ? staging_intern(rules->staging, regex_error) : nullptr};
    g_array_append_val(rules->problems, problem);
}

static void give_up(Rules *rules, Matcher *matcher, const char *regex_error)
{
    bool all = ++rules->given_up > MOST_GIVEN_UP;
    note_problem(rules, all ? RULES_ALL_GIVEN_UP : RULE_GIVEN_UP, matcher, regex_error);
    matcher->abandoned = true;
    for (int32_t i = 0; all && i < rules->count; i++)
        rules->matchers[i].abandoned = true;
    rules->deadline_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + RULES_GRACE_NS;
}

static void give_up_slowest(Rules *rules)
{
    Matcher *slowest = nullptr;
    for (int32_t i = 0; i < rules->count; i++) {
        Matcher *matcher = &rules->matchers[i];
        if (!matcher->abandoned && (slowest == nullptr || matcher->spent_ns > slowest->spent_ns))
            slowest = matcher;
    }
    if (slowest != nullptr)
        give_up(rules, slowest, nullptr);
}

/* Charges a try that began at `start_ns`, and returns the time now. */
static int64_t charge_try(Rules *rules, int32_t rule, int64_t start_ns)
{
    int64_t now_ns = clock_now_ns();
    rules->matchers[rule].spent_ns += now_ns - start_ns;
    rules->deadline_ns += NS_PER_TRY;
    if (now_ns > rules->check_at_ns) {
        rules->check_at_ns = now_ns + CLOCK_CHECK_INTERVAL_NS;
        if (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) > rules->deadline_ns)
            give_up_slowest(rules);
    }
    return now_ns;
}

static bool command_matches(Rules *rules, Matcher *matcher, size_t index)
{
    const Invocations *invocations = rules->staging->invocations;
    const Invocation *invocation = &rules->staging->items[index];
    if (g_hash_table_contains(matcher->command.programs, invocation->tool))
        return true;
    if (matcher->command.text == nullptr)
        return false;
    if (rules->line->len == 0) {
        words_read(&rules->words, invocations->recording,
                   invocation_command(invocations, invocation));
        for (size_t i = 0; i < rules->words.count; i++)
            g_string_append(g_string_append(rules->line, i > 0 ? " " : ""), rules->words.argv[i]);
    }
    if (rules->searches++ < MOST_SEARCHES_PAID_FOR)
        rules->deadline_ns += NS_PER_BYTE * (int64_t)rules->line->len;
    g_autoptr(GError) cause = nullptr;
    bool matches = g_regex_match_full(matcher->command.text, rules->line->str,
                                      (gssize)rules->line->len, 0, 0, nullptr, &cause);
    /* A pattern that backtracks without end would do so again on each further command. */
    if (cause != nullptr)
        give_up(rules, matcher, cause->message);
    return matches;
}

static int32_t first_match(Rules *rules, size_t index)
{
    g_string_truncate(rules->line, 0);
    rules->searches = 0;
    rules->deadline_ns += NS_PER_INVOCATION;
    int64_t now_ns = clock_now_ns();
    for (int32_t i = 0; i < rules->count; i++) {
        Matcher *matcher = &rules->matchers[i];
        if (matcher->abandoned || matcher->repeated)
            continue;
        bool matches = (matcher->directory == nullptr ||
                        directory_matches(rules, matcher->directory, index)) &&
                       (!matcher->has_command || command_matches(rules, matcher, index));
        now_ns = charge_try(rules, i, now_ns);
        if (matches)
            return i;
    }
    return NO_RULE;
}

typedef struct {
    int32_t own;
    int32_t beneath;   /* the first rule that any of its descendants matches */
    int32_t passed_on; /* to its descendants */
} RuleMatch;

static void apply_matchers(Rules *rules)
{
    Staging *staging = rules->staging;
    size_t count = staging->count;
    g_autofree RuleMatch *matches = g_new(RuleMatch, count);
    rules->deadline_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + RULES_GRACE_NS;
    /* A rule that is given up keeps nothing, so that no stage is only partly there. */
    for (int given_up = -1; given_up != rules->given_up;) {
        given_up = rules->given_up;
        for (size_t i = 0; i < count && given_up == rules->given_up; i++)
            matches[i] = (RuleMatch){first_match(rules, i), NO_RULE, NO_RULE};
    }
    for (size_t i = count; i-- > 1;) {
        RuleMatch *parent = &matches[staging_parent(staging, i)];
        parent->beneath = MIN(parent->beneath, MIN(matches[i].own, matches[i].beneath));
    }
    for (size_t i = 0; i < count; i++) {
        RuleMatch *match = &matches[i];
        int32_t inherited = i > 0 ? matches[staging_parent(staging, i)].passed_on : NO_RULE;
        bool by_command = match->own != NO_RULE && rules->matchers[match->own].has_command;
        /* `sh -c 'make && doxygen'` only quotes the command that the rule is about. */
        if (by_command && staging->items[i].role == ROLE_SHELL && !staging->items[i].has_script &&
            match->beneath != NO_RULE)
            match->own = NO_RULE;
        match->passed_on = by_command ? MIN(inherited, match->own) : inherited;
        int32_t rule = MIN(inherited, match->own);
        if (rule != NO_RULE) {
            staging->assignments[i].pass = nullptr;
            staging->assignments[i].component = rules->matchers[rule].name;
            staging->assignments[i].by_rule = true;
            rules->matchers[rule].used = true;
        }
    }
}

bool assign_by_rules(Staging *staging, StageRules list, GArray *problems, GError **error)
{
    if (list.count == 0)
        return true;
    size_t bytes = 0;
    for (size_t i = 0; i < list.count; i++)
        bytes += stage_rule_bytes(&list.items[i]);
    if (list.count > MOST_STAGE_RULES || bytes > MOST_STAGE_RULE_BYTES) {
        g_array_append_vals(problems, &(RuleProblem){.kind = RULES_TOO_LARGE}, 1);
        return true;
    }
    g_autoptr(GHashTable) tools = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < staging->count; i++)
        g_hash_table_add(tools, (char *)staging->items[i].tool);
    g_autofree Matcher *matchers = g_new0(Matcher, list.count);
    g_autoptr(GString) line = g_string_new(nullptr);
    g_autoptr(GString) buffer = g_string_new(nullptr);
    Rules rules = {staging,  matchers,     (int32_t)list.count,
                   problems, .line = line, .buffer = buffer};
    bool is_valid = true;
    for (size_t i = 0; is_valid && i < list.count; i++)
        is_valid = init_matcher(&rules, list.items, i, tools, error);
    if (is_valid)
        apply_matchers(&rules);
    for (size_t i = 0; i < list.count; i++) {
        if (!matchers[i].used && !matchers[i].abandoned)
            note_problem(&rules, RULE_UNUSED, &matchers[i], nullptr);
        command_pattern_clear(&matchers[i].command);
    }
    words_clear(&rules.words);
    return is_valid;
}
