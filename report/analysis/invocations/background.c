/* Finds the bystanders: servers and filters that only idle or answer beside the work. */
#include "report/analysis/invocations/parts.h"

#include <signal.h>
#include <sys/wait.h>

#include "toolchains/schedulers.h"

/* A filter that uses less of a core than this is idle. */
constexpr double IDLE_SHARE = 0.05;
/* A server takes turns with its client, as faked does for each file that a recipe looks at. One
 * that is busier than this works by itself. */
constexpr double ANSWERING_SHARE = 2.0 / 3;
/* A filter that sees this many invocations start reads more than one command's output. */
constexpr size_t OUTLASTED_INVOCATIONS = 4;
/* One that reads more from storage than its own code was waiting for the disk, not for a pipe. */
constexpr int64_t MAX_FILTER_READ_BYTES = 2 << 20;

static bool is_filter(const Invocations *invocations, size_t index, int64_t wall_ns)
{
    const Invocation *invocation = &invocations->items[index];
    return (double)invocation->usage.cpu_ns <= IDLE_SHARE * (double)wall_ns &&
           index + OUTLASTED_INVOCATIONS < invocations->count &&
           invocation[OUTLASTED_INVOCATIONS].start_ns < invocation->end_ns &&
           invocation->usage.read_bytes < MAX_FILTER_READ_BYTES &&
           is_output_filter(invocation->tool);
}

/* Whether it would have gone on: it was told to stop, or was still there when the build ended. */
static bool never_finished(const Recording *recording, const Invocation *invocation)
{
    int status = (int)invocation->wait_status;
    if (invocation->wait_status == UNKNOWN)
        return recording_is_complete(recording) && invocation->end_ns >= recording->run.wall_ns;
    return WIFSIGNALED(status) && (WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGKILL ||
                                   WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGHUP);
}

/* A new array that tells for each invocation whether it was seen to wait for a client. */
static bool *find_listeners(const Invocations *invocations)
{
    const Recording *recording = invocations->recording;
    bool *listens = g_new0(bool, invocations->count);
    for (size_t i = 0; i < recording->wait_count; i++) {
        const Wait *wait = &recording->waits[i];
        if (g_strcmp0(wait->object, PEER_ANY_CLIENT) == 0)
            listens[invocation_at(invocations, wait->process, wait->time_ns)] = true;
    }
    return listens;
}

void invocations_find_background(Invocations *invocations)
{
    g_autofree bool *listens = find_listeners(invocations);
    /* For each parent, the first end among the children that have been gone through, or 0. */
    g_autofree int64_t *later_end_ns = g_new0(int64_t, invocations->count);
    for (size_t i = invocations->count; i-- > 0;) {
        Invocation *each = &invocations->items[i];
        if (each->parent == NONE || each->is_module_compile)
            continue;
        const Invocation *parent = &invocations->items[each->parent];
        int64_t wall_ns = invocation_wall_ns(each), *later_ns = &later_end_ns[each->parent];
        bool outlasts_sibling = *later_ns != 0 && *later_ns <= each->end_ns;
        *later_ns = outlasts_sibling ? *later_ns : each->end_ns;
        /* However busy it is, its clients stand for that time. */
        each->is_background = each->is_server;
        if (each->is_server || each->kind != KIND_OTHER || wall_ns < START_UP_NS ||
            (double)each->usage.cpu_ns > ANSWERING_SHARE * (double)wall_ns)
            continue;
        bool was_left = each->end_ns > parent->end_ns + MIN(LINGERING_NS, wall_ns / 2);
        /* As in `server & make; kill $!`. What a scheduler starts is a job, whatever it does. */
        bool served_script = outlasts_sibling &&
                             (listens[i] || never_finished(invocations->recording, each)) &&
                             scheduler_named(parent->tool) == nullptr;
        each->is_background = was_left || served_script || is_filter(invocations, i, wall_ns);
    }
}
