/* The user's stage rules. The first that matches wins. */
#include <fnmatch.h>
#include <string.h>

#include "base/clock.h"
#include "base/paths.h"
#include "recording/model/words.h"
#include "report/analysis/stages/command_pattern.h"
#include "report/analysis/stages/rule_limits.h"
#include "report/analysis/stages/stages.h"

#define NO_RULE INT32_MAX
/* A build that has little to do leaves most rules idle, and one line is enough for them. */
enum { NAMED_IDLE_RULES = 5 };

/* The CPU time that the rules may take. Reading each command once takes about a tenth of it, so it
 * runs out only for a pattern that backtracks, or for hundreds that each read every command. */
enum {
    GRACE_NS = 1000 * 1000 * 1000,
    NS_PER_INVOCATION = 50 * 1000,
    NS_PER_TRY = 500,
    NS_PER_BYTE = 20,
    MOST_SEARCHES_PAID_FOR = 20, /* of one command */
    /* Reading the CPU clock is a system call. */
    CHECK_INTERVAL_NS = 10 * 1000 * 1000,
    /* Each rule that is given up may have cost the grace, so after these the rest go too. */
    MOST_GIVEN_UP = 3,
};

typedef struct {
    const char *name;
    bool has_command;
    CommandPattern command;
    char *directory;
    bool repeated; /* an earlier rule takes all that it would match */
    bool abandoned;
    bool used;
    int64_t spent_ns; /* by the wall clock */
} Matcher;

typedef struct {
    Staging *staging;
    GArray *matchers;
    Words words;
    GString *line; /* the current invocation's command, once a rule has needed it */
    int searches;  /* of that line */
    GString *buffer;
    int64_t deadline_ns; /* on this thread's CPU clock */
    int64_t check_at_ns; /* on the wall clock */
    int given_up;
} Rules;

static void matcher_clear(void *data)
{
    Matcher *matcher = data;
    command_pattern_clear(&matcher->command);
    g_free(matcher->directory);
}

static bool repeats_earlier_rule(const StageRule *list, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (g_strcmp0(list[i].command, list[index].command) == 0 &&
            g_strcmp0(list[i].directory, list[index].directory) == 0)
            return true;
    }
    return false;
}

static bool add_matcher(Rules *rules, const StageRule *list, size_t index, GHashTable *tools,
                        GError **error)
{
    const StageRule *rule = &list[index];
    Matcher matcher = {staging_intern(rules->staging, rule->name),
                       .has_command = rule->command != nullptr,
                       .repeated = repeats_earlier_rule(list, index)};
    if (matcher.has_command && !matcher.repeated &&
        !command_pattern_init(&matcher.command, rule->command, tools, error)) {
        g_prefix_error(error, "the rule for stage '%s': ", rule->name);
        matcher_clear(&matcher);
        return false;
    }
    /* Drops the "./" and the closing "/" that people write. */
    if (rule->directory != nullptr)
        matcher.directory = g_strdup(path_resolve(rules->buffer, "/", rule->directory) +
                                     (rule->directory[0] != '/'));
    g_array_append_val(rules->matchers, matcher);
    return true;
}

static bool path_matches(Rules *rules, const char *glob, const char *path, const char *ending)
{
    const char *start = rules->staging->profile->recording->run.directory;
    const char *relative = glob[0] == '/' ? path : path_beneath(path, start);
    if (relative == nullptr || *glob == '\0')
        return relative != nullptr;
    g_string_append(g_string_assign(rules->buffer, relative), ending);
    return fnmatch(glob, rules->buffer->str, FNM_LEADING_DIR) == 0;
}

/* In a flat build all runs in one directory, so the source and the output count too. */
static bool directory_matches(Rules *rules, const char *glob, size_t index)
{
    const Invocation *invocation = &rules->staging->profile->invocations->items[index];
    const Intent *intent = &rules->staging->intents[index];
    const char *home = rules->staging->assignments[index].home;
    if (path_matches(rules, glob, intent->subject ?: intent->directory, "/") ||
        (invocation->output != nullptr && path_matches(rules, glob, invocation->output, "")) ||
        (invocation->kind == KIND_COMPILE && invocation->input_count > 0 &&
         path_matches(rules, glob, invocation->inputs[0], "")))
        return true;
    /* An out-of-tree build mirrors the directories that the user knows. */
    return *home != '\0' && fnmatch(glob, home, FNM_LEADING_DIR) == 0;
}

static Matcher *matcher_at(const Rules *rules, int32_t index)
{
    return &g_array_index(rules->matchers, Matcher, index);
}

static void add_blind_spot(Profile *profile, const char *text)
{
    g_ptr_array_add(profile->blind_spots, g_string_chunk_insert(profile->storage, text));
}

static void give_up(Rules *rules, Matcher *matcher, const char *reason)
{
    bool all = ++rules->given_up > MOST_GIVEN_UP;
    g_autofree char *text =
        g_strdup_printf("The rule for stage '%s' was given up%s: %s", matcher->name,
                        all ? ", and so were all the rest" : "", reason);
    add_blind_spot(rules->staging->profile, text);
    matcher->abandoned = true;
    for (int32_t i = 0; all && i < (int32_t)rules->matchers->len; i++)
        matcher_at(rules, i)->abandoned = true;
    rules->deadline_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + GRACE_NS;
}

static void give_up_slowest_if_late(Rules *rules)
{
    if (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) <= rules->deadline_ns)
        return;
    Matcher *slowest = nullptr;
    for (int32_t i = 0; i < (int32_t)rules->matchers->len; i++) {
        Matcher *matcher = matcher_at(rules, i);
        if (!matcher->abandoned && (slowest == nullptr || matcher->spent_ns > slowest->spent_ns))
            slowest = matcher;
    }
    if (slowest != nullptr)
        give_up(rules, slowest, "it takes too long on these commands.");
}

/* Charges a try that began at `start_ns`, and returns the time now. */
static int64_t charge_try(Rules *rules, int32_t rule, int64_t start_ns)
{
    int64_t now_ns = clock_now_ns();
    matcher_at(rules, rule)->spent_ns += now_ns - start_ns;
    rules->deadline_ns += NS_PER_TRY;
    if (now_ns > rules->check_at_ns) {
        rules->check_at_ns = now_ns + CHECK_INTERVAL_NS;
        give_up_slowest_if_late(rules);
    }
    return now_ns;
}

static bool command_matches(Rules *rules, Matcher *matcher, size_t index)
{
    Profile *profile = rules->staging->profile;
    if (g_hash_table_contains(matcher->command.programs, profile->invocations->items[index].tool))
        return true;
    if (matcher->command.text == nullptr)
        return false;
    if (rules->line->len == 0) {
        words_read(&rules->words, profile->recording,
                   invocation_command(profile->invocations, &profile->invocations->items[index]));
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
    for (int32_t i = 0; i < (int32_t)rules->matchers->len; i++) {
        Matcher *matcher = matcher_at(rules, i);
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
} Match;

static void apply_matchers(Rules *rules)
{
    Staging *staging = rules->staging;
    const Invocation *invocations = staging->profile->invocations->items;
    size_t count = staging->profile->invocations->count;
    g_autofree Match *matches = g_new(Match, count);
    rules->deadline_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + GRACE_NS;
    /* A rule that is given up keeps nothing, so that no stage is only partly there. */
    for (int given_up = -1; given_up != rules->given_up;) {
        given_up = rules->given_up;
        for (size_t i = 0; i < count && given_up == rules->given_up; i++)
            matches[i] = (Match){first_match(rules, i), NO_RULE, NO_RULE};
    }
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
            staging->assignments[i].pass = nullptr;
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
        add_blind_spot(profile, g_string_append_c(text, '.')->str);
}

bool assign_by_rules(Staging *staging, const StageRule *list, size_t count, GError **error)
{
    if (count == 0)
        return true;
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += stage_rule_bytes(&list[i]);
    if (count > MOST_STAGE_RULES || bytes > MOST_STAGE_RULE_BYTES) {
        add_blind_spot(staging->profile,
                       "The recording's stage rules are too many or too long, and were left out.");
        return true;
    }
    g_autoptr(GHashTable) tools = g_hash_table_new(nullptr, nullptr);
    for (size_t i = 0; i < staging->profile->invocations->count; i++)
        g_hash_table_add(tools, (char *)staging->profile->invocations->items[i].tool);
    g_autoptr(GArray) matchers = g_array_new(false, false, sizeof(Matcher));
    g_autoptr(GString) line = g_string_new(nullptr);
    g_autoptr(GString) buffer = g_string_new(nullptr);
    g_array_set_clear_func(matchers, matcher_clear);
    Rules rules = {staging, matchers, .line = line, .buffer = buffer};
    for (size_t i = 0; i < count; i++) {
        if (!add_matcher(&rules, list, i, tools, error))
            return false;
    }
    apply_matchers(&rules);
    report_idle_rules(&rules);
    words_clear(&rules.words);
    return true;
}
