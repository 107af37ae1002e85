#include "report/format/blind_spots.h"

#include "base/share.h"
#include "report/format/daemons.h"
#include "report/format/phrases.h"
#include "toolchains/build_servers.h"

/* A build that has little to do leaves most rules unused, and one line is enough for them. */
constexpr size_t NAMED_UNUSED_RULES = 5;
/* With less of the CPU time in a build server, the other stages explain most of it. */
constexpr double LEAST_SERVER_SHARE = 0.2;

/* Steps often share their rules and their blind spots. Frees `texts`. */
static GPtrArray *without_repeats(GPtrArray *texts)
{
    GPtrArray *kept = phrases_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < texts->len; i++) {
        if (g_hash_table_add(seen, texts->pdata[i]))
            phrases_add(kept, "%s", (char *)texts->pdata[i]);
    }
    g_ptr_array_unref(texts);
    return kept;
}

static void add_rule_problems(GPtrArray *texts, const GArray *problems)
{
    g_autoptr(GPtrArray) unused = phrases_new();
    for (size_t i = 0; i < problems->len; i++) {
        const RuleProblem *problem = &g_array_index(problems, RuleProblem, i);
        if (problem->kind == RULE_UNUSED)
            phrases_add(unused, "'%s' (rule %zu)", problem->name, problem->index + 1);
        else if (problem->kind == RULES_TOO_LARGE)
            phrases_add(texts,
                        "The recording's stage rules are too many or too long, and were left out.");
        else
            phrases_add(texts, "The rule for stage '%s' was given up%s: %s", problem->name,
                        problem->kind == RULES_ALL_GIVEN_UP ? ", and so were all the rest" : "",
                        problem->regex_error ?: "it takes too long on these commands.");
    }
    unused = without_repeats(unused);
    size_t count = unused->len;
    if (count > NAMED_UNUSED_RULES) {
        g_ptr_array_set_size(unused, NAMED_UNUSED_RULES);
        phrases_add(unused, "%zu more", count - NAMED_UNUSED_RULES);
    }
    g_autofree char *list = phrases_join(unused, count > NAMED_UNUSED_RULES ? " and " : ", ");
    if (count > 0)
        phrases_add(texts, "These stage rules matched nothing: %s.", list);
}

static void add_other_hosts(GPtrArray *texts, const Recording *recording)
{
    for (size_t i = 0; i < recording->step_count; i++) {
        const Host *own = &recording->steps[i].recording->host, *main = &recording->host;
        if (host_cpus(own) != host_cpus(main) || g_strcmp0(own->cpu_model, main->cpu_model) != 0)
            phrases_add(texts,
                        "%s ran on other cores than the longest step, "
                        "whose machine the predictions assume",
                        recording->steps[i].name);
    }
}

/* A server's own work shows as one process, but for the compiles that its files gave away. */
static void add_server_work(GPtrArray *texts, const Profile *profile)
{
    const BuildServer *server = nullptr;
    int64_t cpu_ns = 0;
    bool has_modules = false;
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *invocation = &profile->invocations->items[i];
        server = server ?: invocation->hints->server;
        has_modules |= invocation->is_module_compile;
        if (server != nullptr && invocation->hints->server == server)
            cpu_ns += MAX(invocation->usage.cpu_ns, 0);
    }
    if (server != nullptr && share_of(cpu_ns, profile->stages->total.cpu_ns) >= LEAST_SERVER_SHARE)
        phrases_add(texts,
                    "%s used %s of CPU within its own processes%s, which cannot be split by "
                    "%s: see `%s`.",
                    server->name, show_duration(cpu_ns).text,
                    has_modules ? " apart from compiling" : "", server->part, server->profiler);
}

GPtrArray *blind_spots_describe(const Profile *profile)
{
    const Recording *recording = profile->recording;
    GPtrArray *texts = phrases_new();
    for (size_t i = 0; i < recording_step_count(recording); i++) {
        const Recording *step = recording_step(recording, i).recording;
        for (size_t j = 0; j < step->blind_spot_count; j++)
            phrases_add(texts, "%s", step->blind_spots[j].text);
    }
    if (recording->run.lost_file_events > 0)
        phrases_add(texts,
                    "Some files were not seen, so the order between jobs is partly a guess.");
    add_rule_problems(texts, profile->stages->rule_problems);
    if (profile->verdicts->doubt == DOUBT_DAEMON)
        g_ptr_array_add(texts, describe_daemon(profile));
    else
        add_server_work(texts, profile);
    daemons_add_blind_spots(texts, profile);
    add_other_hosts(texts, recording);
    return without_repeats(texts);
}
