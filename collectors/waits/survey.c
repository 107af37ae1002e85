#include "collectors/waits/survey.h"

#include "base/order.h"
#include "collectors/allowance.h"
#include "collectors/proc/usage.h"
#include "collectors/waits/channels.h"

/* A client that shows progress, or a JVM, wakes often while it waits. */
constexpr double MOST_SLEEPER_CORES = 0.25;

/* The next sample waits for a look. What one has read of sleeping processes is kept, so the next
 * goes on from there. Half of this is for finding where they sleep. */
constexpr int64_t LONGEST_LOOK_NS = 10 * NS_PER_MS;

Survey survey_new(const CollectorContext *context)
{
    GHashTable *lock_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    return (Survey){
        .table = context->processes,
        .daemon_news = context->daemon_news,
        .unread = g_array_new(false, false, sizeof(Descriptor)),
        .inherited = descriptors_read(context->command.pid, nullptr, lock_numbers),
        .lock_numbers = lock_numbers,
        .socket_peers = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
    };
}

Surveyed *survey_find(const Survey *survey, int64_t id)
{
    size_t at = COUNT_BELOW(survey->processes, survey->count, id, id);
    return at < survey->count && survey->processes[at].id == id ? &survey->processes[at] : nullptr;
}

bool survey_has_time(Survey *survey)
{
    bool has_time = allowance_clock_ns() < survey->deadline_ns;
    survey->was_cut_short |= !has_time;
    return has_time;
}

const GArray *survey_descriptors(Survey *survey, Surveyed *process)
{
    if (process->descriptors == nullptr && survey_has_time(survey))
        process->descriptors =
            descriptors_read(process->pid, survey->inherited, survey->lock_numbers);
    return process->descriptors ?: survey->unread;
}

static void refresh_process(Survey *survey, Surveyed *process, int64_t interval_ns)
{
    int64_t cpu_ns = process_cpu_ns(process->pid), ran_ns = cpu_ns - process->cpu_ns;
    if (ran_ns == 0 && process->channels != 0)
        return;
    if (ran_ns != 0)
        g_clear_pointer(&process->descriptors, g_array_unref);
    bool slept = cpu_ns != UNKNOWN && (double)ran_ns <= MOST_SLEEPER_CORES * (double)interval_ns;
    process->channels = slept && survey_has_time(survey) ? channels_read(process->pid) : 0;
    process->cpu_ns = cpu_ns;
}

void survey_refresh(Survey *survey, int64_t now_ns)
{
    g_autoptr(GArray) live = process_table_list(survey->table);
    const Survey before = *survey;
    survey->processes = g_new(Surveyed, live->len);
    survey->time_ns = now_ns;
    survey->deadline_ns = allowance_clock_ns() + LONGEST_LOOK_NS / 2;
    for (survey->count = 0; survey->count < live->len; survey->count++) {
        const LiveProcess *each = &g_array_index(live, LiveProcess, survey->count);
        Surveyed *process = &survey->processes[survey->count];
        Surveyed *old = survey_find(&before, each->id), *parent = survey_find(survey, each->parent);
        *process = (Surveyed){each->id, each->parent, each->pid, .start_ns = each->start_ns};
        if (old != nullptr) {
            *process = *old;
            old->descriptors = nullptr;
        }
        process->has_children = false;
        if (parent != nullptr)
            parent->has_children = true;
        refresh_process(survey, process, now_ns - MAX(before.time_ns, each->start_ns));
    }
    survey->deadline_ns += LONGEST_LOOK_NS / 2;
    for (size_t i = 0; i < before.count; i++)
        g_clear_pointer(&before.processes[i].descriptors, g_array_unref);
    g_free(before.processes);
    sockets_forget(&survey->sockets);
}
