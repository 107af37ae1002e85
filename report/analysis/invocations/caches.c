/* Tells a cache's hits from its misses by what it ran. See docs/caches.md.
 *
 * A miss shows as a run of the compiler. A hit shows only as the lack of one, so it is claimed
 * only where such a run could not have gone unseen. */
#include "report/analysis/invocations/caches.h"

#include "base/order.h"
#include "report/analysis/invocations/parts.h"

/* What a cache, or its server, ran for one compile. */
typedef struct {
    bool looked_up; /* the preprocessor or the like, to work out the key */
    bool compiled;
    bool passed_on; /* the whole command, whose result it does not keep */
} Runs;

/* A compile of a server's that no client was found for. */
typedef struct {
    int64_t start_ns;
} Stray;

typedef struct {
    const Invocations *invocations;
    const ExecSpan *spans;
    Runs *runs;                              /* by invocation */
    GArray *strays;                          /* by time */
    int64_t server_from_ns, server_until_ns; /* all that a server ran meanwhile was captured */
    bool has_outside_server;
} Evidence;

/* The outermost, which may be beneath a script. One that only links for a compiler is none. */
static void find_clients(Invocations *invocations, const ExecSpan *spans)
{
    g_auto(ExecParser) parser = exec_parser_new(invocations->recording, spans);
    for (int32_t exec = 0; exec < (int32_t)invocations->recording->exec_count; exec++) {
        if (!is_cache_client(&spans[exec]))
            continue;
        Invocation *invocation = &invocations->items[invocations->of_exec[exec]];
        if (invocation->kind == KIND_COMPILE && invocation->cache == nullptr &&
            parse_as_compiler(&parser, exec)->kind == KIND_COMPILE) {
            invocation->cache = spans[exec].cache;
            invocation->cache_exec = exec;
        }
    }
}

/* Of a process that compiles for a client. */
static bool is_passed_on(const Evidence *evidence, const Process *process,
                         const CompilerCache *cache)
{
    if (cache->has_server)
        return evidence->invocations->client_exec[process->id] == NONE;
    /* Sampling can miss the exec by which the cache became the compiler's driver. */
    return evidence->spans[process->first_exec].program.tool->role == ROLE_BACKEND;
}

static void note_run(Evidence *evidence, const Process *process, int32_t starter,
                     const ParsedCommand *command)
{
    const ExecSpan *spans = evidence->spans;
    int32_t index = evidence->invocations->of_exec[starter];
    const Invocation *invocation = &evidence->invocations->items[index];
    Runs *runs = &evidence->runs[index];
    if (invocation->is_server) {
        if (process->wait_status != UNKNOWN && !spans[starter].is_daemon) {
            evidence->server_from_ns = MIN(evidence->server_from_ns, invocation->start_ns);
            evidence->server_until_ns = MAX(evidence->server_until_ns, invocation->end_ns);
        }
        if (command->kind == KIND_COMPILE)
            g_array_append_vals(evidence->strays, &(Stray){process->start_ns}, 1);
    } else if (command->kind != KIND_COMPILE) {
        runs->looked_up |= command->inputs->len > 0;
    } else if (is_passed_on(evidence, process, spans[starter].cache)) {
        runs->passed_on = true;
    } else {
        runs->compiled = true;
    }
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const Stray *)a)->start_ns, ((const Stray *)b)->start_ns);
}

static void find_runs(Evidence *evidence)
{
    const Invocations *invocations = evidence->invocations;
    const Recording *recording = invocations->recording;
    g_auto(ExecParser) parser = exec_parser_new(recording, evidence->spans);
    for (size_t i = 1; i < recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        int32_t client = invocations->client_exec[i];
        int32_t starter = client != NONE ? client : invocations->forking_exec[i];
        if (process->exec_count > 0 && starter != NONE &&
            (evidence->spans[starter].is_server ||
             invocations->items[invocations->of_exec[starter]].cache_exec == starter))
            note_run(evidence, process, starter,
                     parse_as_compiler(&parser, (int32_t)process->first_exec));
    }
    g_array_sort(evidence->strays, by_start);
}

static void find_outside_server(Evidence *evidence)
{
    const Invocations *invocations = evidence->invocations;
    for (size_t i = 0; i < invocations->recording->wait_count; i++) {
        const Wait *wait = &invocations->recording->waits[i];
        const Invocation *waiter =
            &invocations->items[invocation_at(invocations, wait->process, wait->time_ns)];
        evidence->has_outside_server |=
            wait_leads_outside(wait) && waiter->cache != nullptr && waiter->cache->has_server;
    }
}

/* Whether the client's whole life fell in the time for which a server's children were all seen. */
static bool was_server_watched(const Evidence *evidence, const Process *client)
{
    const Recording *recording = evidence->invocations->recording;
    for (size_t i = 0; i < recording->daemon_count; i++) {
        const Daemon *daemon = &recording->daemons[i];
        const Process *server = &recording->processes[daemon->process];
        if (server->exec_count > 0 && evidence->spans[server->first_exec].cache != nullptr &&
            daemon->exact_from_ns != UNKNOWN && client->start_ns >= daemon->exact_from_ns &&
            client->end_ns <= server->end_ns)
            return true;
    }
    return client->end_ns >= evidence->server_from_ns &&
           client->end_ns <= evidence->server_until_ns;
}

static bool server_would_show_miss(const Evidence *evidence, const Process *client, Runs runs)
{
    const Stray *strays = (const Stray *)evidence->strays->data;
    size_t count = evidence->strays->len;
    return was_server_watched(evidence, client) &&
           (runs.looked_up || !evidence->has_outside_server) &&
           COUNT_BELOW(strays, count, start_ns, client->start_ns) ==
               COUNT_BELOW(strays, count, start_ns, client->end_ns);
}

static CacheResult judge(const Evidence *evidence, const Invocation *invocation, Runs runs)
{
    const Recording *recording = evidence->invocations->recording;
    const Process *client = &recording->processes[recording->execs[invocation->cache_exec].process];
    if (client->wait_status > 0)
        return CACHE_UNUSED;
    runs.passed_on |=
        (uint32_t)invocation->cache_exec + 1 < client->first_exec + client->exec_count;
    /* A cache that may not be written to passes a command on after its lookup. */
    if (runs.compiled || (runs.passed_on && runs.looked_up))
        return CACHE_MISS;
    if (runs.passed_on)
        return CACHE_UNCACHEABLE;
    /* An exit is seen only where every fork is. */
    bool saw_all =
        client->wait_status == 0 && recording->run.lost_events <= 0 &&
        (!invocation->cache->has_server || server_would_show_miss(evidence, client, runs));
    return saw_all ? CACHE_HIT : CACHE_UNKNOWN;
}

void invocations_judge_caches(Invocations *invocations, const ExecSpan *spans)
{
    g_autofree Runs *runs = g_new0(Runs, invocations->count);
    g_autoptr(GArray) strays = g_array_new(false, false, sizeof(Stray));
    Evidence evidence = {invocations, spans, runs, strays, .server_from_ns = INT64_MAX};
    find_clients(invocations, spans);
    find_runs(&evidence);
    find_outside_server(&evidence);
    for (size_t i = 0; i < invocations->count; i++) {
        Invocation *invocation = &invocations->items[i];
        if (invocation->cache != nullptr)
            invocation->cache_result = judge(&evidence, invocation, runs[i]);
    }
}

bool caches_sum(const Invocations *invocations, CacheTotals *totals)
{
    *totals = (CacheTotals){};
    bool any = false, has_server = false;
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *invocation = &invocations->items[i];
        has_server |= invocation->is_server;
        if (invocation->cache_result == CACHE_UNUSED)
            continue;
        totals->cache = !any || totals->cache == invocation->cache ? invocation->cache : nullptr;
        totals->counts[invocation->cache_result]++;
        totals->cpu_ns[invocation->cache_result] += MAX(invocation->usage.cpu_ns, 0);
        totals->has_unseen_server |=
            invocation->cache_result == CACHE_UNKNOWN && invocation->cache->has_server;
        any = true;
    }
    for (size_t i = 0; i < invocations->recording->daemon_count; i++)
        totals->has_sampled_server |= totals->has_unseen_server &&
                                      invocations->recording->daemons[i].exact_from_ns == UNKNOWN;
    totals->has_unseen_server &= !has_server;
    /* Sampling misses most hits altogether. */
    bool is_partial =
        totals->counts[CACHE_UNKNOWN] > 0 || recording_is_sampled(invocations->recording);
    for (CacheResult result = CACHE_HIT; is_partial && result <= CACHE_MISS; result++) {
        if (totals->counts[result] == 0)
            totals->counts[result] = totals->cpu_ns[result] = UNKNOWN;
    }
    return any;
}
