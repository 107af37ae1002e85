#include "report/format/daemons.h"

#include <inttypes.h>

#include "base/share.h"
#include "report/format/phrases.h"
#include "report/format/units.h"

/* With less of the build's CPU time in a daemon, its missing detail hides little. */
constexpr double LEAST_DAEMON_SHARE = 0.2;

void daemons_add_to_document(Document *document, const Profile *profile)
{
    const Recording *recording = profile->recording;
    for (size_t i = 0; i < recording->daemon_count; i++) {
        const Daemon *daemon = &recording->daemons[i];
        g_autoptr(GString) text = g_string_new(nullptr);
        g_string_printf(text, "Includes %s of CPU in the daemon %s.",
                        show_duration(daemon->cpu_ns).text, daemon->name);
        if (daemon->shared_ns > 0)
            g_string_append_printf(text, " It was shared with others for %s.",
                                   show_duration(daemon->shared_ns).text);
        if (daemon->sets_limits)
            g_string_append(text, " The cores and memory shown are its own.");
        else if (daemon->allowed_cpus > 0 && daemon->allowed_cpus < recording->host.allowed_cpus)
            g_string_append_printf(text, " It may use only %" PRId64 " of the cores.",
                                   daemon->allowed_cpus);
        document_detail(document, TONE_PLAIN, "%s", text->str);
    }
}

char *describe_daemon(const Profile *profile)
{
    const Outside *outside = &profile->verdicts->outside;
    const UnseenDaemon *daemon = &outside->daemon;
    Shown wait = show_duration(daemon->waiting_ns);
    if (daemon->adopted != nullptr && !daemon->is_shared)
        return g_strdup_printf("%s slept for %s while the build waited for it: any work that it "
                               "handed on is not measured",
                               daemon->sleeper, wait.text);
    if (daemon->adopted != nullptr)
        return g_strdup_printf(
            "%s was shared with others for %s: the build's part of the %s of CPU "
            "that it used then is not measured",
            daemon->sleeper, wait.text, show_duration(daemon->adopted->unsure_cpu_ns).text);
    if (daemon->wait != nullptr) {
        g_autofree char *cause = describe_wait(profile, daemon->wait);
        return g_strdup_printf("%s waited %s %s: the work of a daemon or server outside the build "
                               "is not measured",
                               daemon->sleeper, wait.text, cause);
    }
    if (daemon->client != nullptr)
        return g_strdup_printf("%s hands its work to a daemon or server outside the build, which "
                               "is not measured; the build waited for %s",
                               daemon->client, wait.text);
    const GArray *neighbours = outside->cpu_neighbours;
    return g_strdup_printf("while %s slept for %s, %s outside the build kept %s busy: if that is a "
                           "daemon working for the build, its work is not measured",
                           daemon->sleeper, wait.text,
                           neighbours->len > 0 ? contributor_at(neighbours, 0)->name : "something",
                           show_cores(daemon->cores).text);
}

void daemons_add_blind_spots(GPtrArray *texts, const Profile *profile)
{
    const Recording *recording = profile->recording;
    for (size_t i = 0; i < recording->daemon_count; i++) {
        const Daemon *daemon = &recording->daemons[i];
        const Invocation *own =
            &profile->invocations->items[profile->invocations->of_process[daemon->process]];
        bool works_alone = recording->processes[daemon->process].usage.cpu_ns > daemon->cpu_ns / 2;
        bool matters = share_of(daemon->cpu_ns, profile->stages->total.cpu_ns) > LEAST_DAEMON_SHARE;
        if (matters && !works_alone && daemon->exact_from_ns == UNKNOWN)
            phrases_add(texts,
                        "The processes of %s were sampled, so short ones are unattributed. "
                        "eBPF sees them only as root, and once the daemon is adopted.",
                        daemon->name);
        else if (matters && works_alone && own->hints->server == nullptr)
            phrases_add(texts, "%s used %s of CPU within its own process, which cannot be split.",
                        daemon->name,
                        show_duration(recording->processes[daemon->process].usage.cpu_ns).text);
    }
}

json_object *daemons_as_json(const Profile *profile)
{
    const Recording *recording = profile->recording;
    json_object *list = json_object_new_array();
    for (size_t i = 0; i < recording->daemon_count; i++) {
        const Daemon *daemon = &recording->daemons[i];
        const Process *process = &recording->processes[daemon->process];
        json_object_array_add(
            list,
            json_of({"name", json_text(daemon->name)}, {"cpu_s", json_seconds(daemon->cpu_ns)},
                    {"pid", json_count(process->pid)}, {"start_s", json_seconds(process->start_ns)},
                    {"method", json_text(daemon->exact_from_ns != UNKNOWN ? "bpf" : "sample")},
                    {"shared_s", json_seconds(daemon->shared_ns)},
                    {"uncounted_cpu_s", json_seconds(daemon->unsure_cpu_ns)}));
    }
    return list;
}
