#include "report/format/blind_spots.h"

#include "report/format/units.h"

/* A build that has little to do leaves most rules unused, and one line is enough for them. */
constexpr size_t NAMED_UNUSED_RULES = 5;

/* Takes over `text`. Steps often share their rules. */
static void add_once(GPtrArray *texts, char *text)
{
    if (g_ptr_array_find_with_equal_func(texts, text, g_str_equal, nullptr))
        g_free(text);
    else
        g_ptr_array_add(texts, text);
}

static void add_rule_problems(GPtrArray *texts, const GArray *problems)
{
    g_autoptr(GPtrArray) unused = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < problems->len; i++) {
        const RuleProblem *problem = &g_array_index(problems, RuleProblem, i);
        if (problem->kind == RULE_UNUSED)
            add_once(unused, g_strdup_printf("'%s' (rule %zu)", problem->name, problem->index + 1));
        else if (problem->kind == RULES_TOO_LARGE)
            add_once(texts, g_strdup("The recording's stage rules are too many or too long, and "
                                     "were left out."));
        else
            add_once(texts,
                     g_strdup_printf(
                         "The rule for stage '%s' was given up%s: %s", problem->name,
                         problem->kind == RULES_ALL_GIVEN_UP ? ", and so were all the rest" : "",
                         problem->regex_error ?: "it takes too long on these commands."));
    }
    if (unused->len == 0)
        return;
    GString *text = g_string_new("These stage rules matched nothing: ");
    for (size_t i = 0; i < MIN(unused->len, NAMED_UNUSED_RULES); i++)
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", (char *)unused->pdata[i]);
    if (unused->len > NAMED_UNUSED_RULES)
        g_string_append_printf(text, " and %zu more", unused->len - NAMED_UNUSED_RULES);
    g_ptr_array_add(texts, g_string_free(g_string_append_c(text, '.'), false));
}

static void add_other_hosts(GPtrArray *texts, const Recording *recording)
{
    for (size_t i = 0; i < recording->step_count; i++) {
        const Host *own = &recording->steps[i].recording->host, *main = &recording->host;
        if (host_cpus(own) != host_cpus(main) || g_strcmp0(own->cpu_model, main->cpu_model) != 0)
            g_ptr_array_add(texts, g_strdup_printf("%s ran on other cores than the longest step, "
                                                   "whose machine the predictions assume",
                                                   recording->steps[i].name));
    }
}

static char *describe_daemon(const Outside *outside)
{
    const UnseenDaemon *daemon = &outside->daemon;
    Shown wait = show_duration(daemon->waiting_ns);
    if (daemon->client != nullptr)
        return g_strdup_printf("%s hands its work to a daemon or server outside the build, which "
                               "is not measured; the build waited for %s",
                               daemon->client, wait.text);
    const GArray *neighbours = outside->cpu_neighbours;
    return g_strdup_printf("while %s slept for %s, %s outside the build kept %s busy: if that is a "
                           "daemon working for the build, its work is not measured",
                           daemon->sleeper->name, wait.text,
                           neighbours->len > 0 ? contributor_at(neighbours, 0)->name : "something",
                           show_cores(daemon->cores).text);
}

GPtrArray *blind_spots_describe(const Profile *profile)
{
    const Recording *recording = profile->recording;
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < recording_step_count(recording); i++) {
        const Recording *step = recording_step(recording, i).recording;
        for (size_t j = 0; j < step->blind_spot_count; j++) {
            if (g_hash_table_add(seen, (char *)step->blind_spots[j].text))
                g_ptr_array_add(texts, g_strdup(step->blind_spots[j].text));
        }
    }
    add_rule_problems(texts, profile->stages->rule_problems);
    if (profile->verdicts->doubt == DOUBT_DAEMON)
        g_ptr_array_add(texts, describe_daemon(&profile->verdicts->outside));
    add_other_hosts(texts, recording);
    return texts;
}
