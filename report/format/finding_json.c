#include "report/format/findings.h"

#include "report/format/phrases.h"

/* A chain or a list of repeats can be as long as the build. */
constexpr size_t MOST_LISTED_CONTRIBUTORS = 20;

/* Times are exported in seconds. */
static void set_figure(json_object *object, const char *name, double value)
{
    bool is_time = g_str_has_suffix(name, "_ns");
    g_autofree char *key =
        is_time ? g_strdup_printf("%.*s_s", (int)(strlen(name) - strlen("_ns")), name)
                : g_strdup(name);
    json_object_object_add(object, key,
                           value < 0 ? nullptr : json_number(is_time ? value / NS_PER_S : value));
}

/* A step's invocation is found in the joined build by its exec. */
int32_t finding_index_in(const Invocations *all, const Finding *finding,
                         const Invocation *invocation)
{
    const Step *step = finding->step;
    if (step == nullptr)
        return (int32_t)(invocation - all->items);
    if (invocation->exec == NONE)
        return all->of_process[step->first_process + invocation->process];
    const Exec *exec = &step->recording->execs[invocation->exec];
    return invocation_at(all, step->first_process + exec->process, step->start_ns + exec->time_ns);
}

static json_object *wait_json(const Finding *finding, const Wait *wait, const Invocations *all,
                              const int32_t *positions)
{
    static const char *const KINDS[WAIT_COUNT] = {"lock", "pipe", "child", "socket", "timer"};
    const Invocation *peer = wait_peer(finding->profile->invocations, wait);
    g_autofree char *text = describe_wait(finding->profile, wait);
    return json_of({"kind", json_text(KINDS[wait->kind])}, {"text", json_text(text)},
                   {"invocation",
                    peer ? json_count(positions[finding_index_in(all, finding, peer)]) : nullptr},
                   {"program", json_text(peer ? peer->tool : wait_program(wait))});
}

static json_object *contributors_json(const Finding *finding, const Invocations *all,
                                      const int32_t *positions)
{
    json_object *array = json_object_new_array();
    for (size_t i = 0; i < MIN(finding->contributors->len, MOST_LISTED_CONTRIBUTORS); i++) {
        const Contributor *each = contributor_at(finding->contributors, i);
        const Invocation *invocation = each->invocation;
        json_object *object =
            json_of({"invocation",
                     invocation ? json_count(positions[finding_index_in(all, finding, invocation)])
                                : nullptr},
                    {"file", json_text(invocation ? invocation_main_file(invocation) : nullptr)},
                    {"name", json_text(each->name)});
        set_figure(object, finding->amount_name, each->amount);
        if (each->wait != nullptr)
            json_set(object, "waited_for", wait_json(finding, each->wait, all, positions));
        json_object_array_add(array, object);
    }
    return array;
}

json_object *finding_json(const Finding *finding, const Invocations *all, const int32_t *positions)
{
    json_object *evidence = json_object_new_object();
    for (size_t i = 0; i < MOST_FIGURES && finding->figures[i].name != nullptr; i++)
        set_figure(evidence, finding->figures[i].name, finding->figures[i].value);
    const Pool *pool = finding->pool;
    if (pool != nullptr) {
        const Invocation *driver = &finding->profile->invocations->items[pool->invocation];
        json_set(evidence, "driver", json_count(positions[finding_index_in(all, finding, driver)]));
        json_set(evidence, "jobs", json_slots(pool->slots));
    }
    if (finding->cure != nullptr) {
        json_set(evidence, "fault", json_text(finding->cure->fault));
        json_set(evidence, "fix", json_text(finding->cure->fix));
    }
    json_set(evidence, "contributors", contributors_json(finding, all, positions));

    g_autofree char *text = finding_text(finding, false);
    return json_of({"id", json_text(finding->id)}, {"text", json_text(text)},
                   {"gain_s", json_seconds(finding->gain_ns)}, {"evidence", evidence});
}
