#include "collectors/daemons/rows.h"

#include "collectors/daemons/requests.h"

/* A daemon that the user named gets its row once it has used this much. */
constexpr int64_t STIRRING_NS = 10 * NS_PER_MS;

void followed_start_tracking(Followed *followed)
{
    followed->tracking = tracking_new(&followed->tree, followed_judge, followed);
    if (followed->tracking == nullptr)
        return;
    /* The children from before that moment are left to polling. */
    followed->sample.exact_from_ns = now_ns_of(followed);
    tree_poll(&followed->tree, now_ns_of(followed), false);
    followed->tree.is_tracked = true;
}

void followed_take_sample(Followed *followed, int64_t now_ns)
{
    const Tree *tree = &followed->tree;
    DaemonSample *sample = &followed->sample;
    bool is_peak = tree->memory_bytes > sample->memory_bytes + sample->memory_bytes / 16;
    if (now_ns - followed->kept_ns < now_ns / SAMPLES_PER_AGE && !is_peak &&
        sample->memory_bytes > 0 && !followed->is_stopped)
        return;
    followed->kept_ns = sample->time_ns = now_ns;
#define X(name) sample->name = tree->total.name;
    DAEMON_USE(X)
#undef X
    if (sample->cpu_wait_ns != UNKNOWN)
        sample->cpu_wait_ns += followed->queued_ns;
    sample->memory_bytes = tree->memory_bytes;
    sample->running_threads = tree->running_threads;
    sample->blocked_threads = tree->blocked_threads;
    confines_read(&followed->confines, sample);
    g_array_append_vals(followed->samples, sample, 1);
}

static bool has_earned_adoption(const Followed *followed)
{
    if (followed->is_named)
        return followed->first_client != NONE || followed->tree.total.cpu_ns >= STIRRING_NS ||
               followed->is_stopped;
    return followed->peer.kind != PEER_UNKNOWN ||
           (!followed->serves_tests &&
            (followed->has_served || evidence_is_enough(&followed->evidence)));
}

/* What was found at the first look had been used since the daemon's row began. */
static void add_opening_sample(Followed *followed)
{
    DaemonSample opening = g_array_index(followed->samples, DaemonSample, 0);
    opening.time_ns = MIN(opening.time_ns, tree_root(&followed->tree)->start_ns);
#define X(name) opening.name = MIN(opening.name, 0);
    DAEMON_USE(X)
#undef X
    g_array_prepend_val(followed->samples, opening);
}

void followed_record(Followed *followed)
{
    if (followed->row.name == nullptr) {
        followed_adopt(followed);
        followed->row.name = followed->peer.name;
        followed->row.program = g_intern_string(tree_root(&followed->tree)->snapshot.stat.name);
        confines_describe(&followed->confines, &followed->row);
        recorder_add(followed->context.recorder, TABLE_DAEMON, &followed->row);
        add_opening_sample(followed);
        if (followed->tracking == nullptr && !followed->is_stopped)
            followed_start_tracking(followed);
    }
    tree_record(&followed->tree);
    for (guint i = 0; i < followed->samples->len; i++) {
        DaemonSample *sample = &g_array_index(followed->samples, DaemonSample, i);
        sample->process = followed->row.process;
        recorder_add(followed->context.recorder, TABLE_DAEMON_SAMPLE, sample);
    }
    g_array_set_size(followed->samples, 0);
}

void followed_record_if_adopted(Followed *followed)
{
    if (is_adopted(followed) || has_earned_adoption(followed))
        followed_record(followed);
}
