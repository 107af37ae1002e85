#include "collectors/waits/causes.h"

#include "base/clock.h"
#include "collectors/daemons/news.h"
#include "collectors/proc/pid_namespace.h"
#include "collectors/waits/channels.h"

enum { MAX_SOCKETS_REMEMBERED = 4096 };

static const WaitCause NO_CAUSE = {NONE, UNKNOWN, nullptr};

static const char *lock_name(const Descriptor *descriptor)
{
    char name[32];
    g_snprintf(name, sizeof name, "lock %u", descriptor->lock_number);
    return g_intern_string(name);
}

/* Whether `theirs` is what keeps the user of `own` waiting. Both are open on one file. */
static bool is_counterpart(const Descriptor *own, const Descriptor *theirs)
{
    if (own->kind == OPEN_PIPE)
        return own->reads ? theirs->writes : theirs->reads;
    return own->kind == OPEN_SOCKET || theirs->lock != UNLOCKED;
}

static const Descriptor *counterpart_in(const GArray *descriptors, const Descriptor *own)
{
    const Descriptor *theirs = nullptr;
    while ((theirs = descriptors_find(descriptors, own, theirs)) && !is_counterpart(own, theirs))
        continue;
    return theirs;
}

/* The oldest process with a counterpart of `own`. Its children have only inherited it. */
static WaitCause find_peer(Survey *survey, const Surveyed *process, const Descriptor *own,
                           WaitKind kind)
{
    size_t count = survey_has_time(survey) ? survey->count : 0;
    for (size_t i = 0; i < count && !survey->was_cut_short; i++) {
        Surveyed *other = &survey->processes[i];
        const Descriptor *theirs =
            other != process ? counterpart_in(survey_descriptors(survey, other), own) : nullptr;
        if (theirs != nullptr)
            return (WaitCause){kind, other->id, kind == WAIT_LOCK ? lock_name(theirs) : nullptr};
    }
    return (WaitCause){kind, UNKNOWN, nullptr};
}

/* /proc/locks would name the lock, but reading it waits for every core to pass through RCU. */
static WaitCause find_lock(Survey *survey, Surveyed *process)
{
    WaitCause cause = {WAIT_LOCK, UNKNOWN, nullptr};
    const GArray *descriptors = survey_descriptors(survey, process);
    for (guint i = 0; i < descriptors->len; i++) {
        const Descriptor *own = &g_array_index(descriptors, Descriptor, i);
        if (own->kind == OPEN_FILE && own->lock == UNLOCKED && cause.peer == UNKNOWN)
            cause = find_peer(survey, process, own, WAIT_LOCK);
    }
    return cause;
}

/* False if it is worth asking again. */
static bool identify_peer(Survey *survey, const Surveyed *process, const Descriptor *own,
                          WaitCause *cause)
{
    static const char *const PLACEHOLDERS[] = {[END_ANY] = PEER_ANY_CLIENT,
                                               [END_REMOTE] = PEER_REMOTE};
    ProcPath path = descriptor_path(process->pid, own);
    SocketEnd end = sockets_find_end(&survey->sockets, path.path, own->inode);
    *cause = (WaitCause){WAIT_SOCKET, UNKNOWN, PLACEHOLDERS[end.place]};
    if (end.place != END_LOCAL)
        return end.place != END_PENDING;
    Descriptor theirs = {.kind = OPEN_SOCKET, .device = own->device, .inode = end.inode};
    if (descriptors_find(process->descriptors, &theirs, nullptr) != nullptr) {
        *cause = NO_CAUSE; /* its threads wake each other with it */
        return true;
    }
    *cause = find_peer(survey, process, &theirs, WAIT_SOCKET);
    if (cause->peer != UNKNOWN || survey->was_cut_short)
        return cause->peer != UNKNOWN;
    ProcStat owner = sockets_find_owner(&survey->sockets, end.inode);
    if (owner.state == 0) {
        cause->object = PEER_UNNAMED;
        return true;
    }
    cause->peer = process_table_find(survey->table, pid_from_proc(owner.pid)).id;
    if (cause->peer == NONE)
        daemon_news_offer(survey->daemon_news, (Offer){process->pid, pid_from_proc(owner.pid)});
    if (cause->peer == NONE && proc_age_ns(&owner) >= YOUNGEST_OUTSIDER_NS)
        cause->object = g_intern_string(owner.name);
    return cause->peer != NONE || cause->object != nullptr;
}

static WaitCause find_socket_peer(Survey *survey, const Surveyed *process, const Descriptor *own)
{
    void *key = GSIZE_TO_POINTER(own->inode);
    const WaitCause *known = g_hash_table_lookup(survey->socket_peers, key);
    if (known != nullptr && known->peer != process->id)
        return *known;
    if (g_hash_table_size(survey->socket_peers) >= MAX_SOCKETS_REMEMBERED)
        g_hash_table_remove_all(survey->socket_peers);
    WaitCause cause = NO_CAUSE;
    if (survey_has_time(survey) && identify_peer(survey, process, own, &cause))
        g_hash_table_insert(survey->socket_peers, key, g_memdup2(&cause, sizeof cause));
    return cause;
}

/* Which of its files a thread sleeps on is told only for epoll. For the rest, any that fits may be
 * the one. poll may also be watching a parent's children, and then most often is. */
static bool may_wait_on(const Surveyed *process, const Descriptor *own)
{
    unsigned channels = process->channels;
    bool polled = ((channels & IN_POLL) && !process->has_children) ||
                  ((channels & IN_EPOLL) && own->in_epoll);
    if (own->kind != OPEN_PIPE)
        return own->kind == OPEN_SOCKET && (polled || (channels & IN_SOCKET));
    /* With both ends, it is a jobserver's pipe or wakes the process's own threads. */
    if (counterpart_in(process->descriptors, own) != nullptr)
        return false;
    return own->reads ? !process->has_children && (polled || (channels & IN_PIPE_READ))
                      : channels & IN_PIPE_WRITE;
}

/* Of several things that it may wait for, the one that says most. */
static int rank(WaitCause cause)
{
    enum { NOTHING, UNKNOWN_PEER, IN_BUILD, LISTENING, REMOTE, OUTSIDE };
    if (g_strcmp0(cause.object, PEER_ANY_CLIENT) == 0)
        return LISTENING;
    if (cause.object != nullptr)
        return g_str_equal(cause.object, PEER_REMOTE) ? REMOTE : OUTSIDE;
    return cause.peer != UNKNOWN ? IN_BUILD : cause.kind != NONE ? UNKNOWN_PEER : NOTHING;
}

static WaitCause find_file(Survey *survey, Surveyed *process)
{
    WaitCause best = NO_CAUSE;
    const GArray *descriptors = survey_descriptors(survey, process);
    for (guint i = 0; i < descriptors->len; i++) {
        const Descriptor *own = &g_array_index(descriptors, Descriptor, i);
        if (!may_wait_on(process, own))
            continue;
        WaitCause cause = own->kind == OPEN_PIPE ? find_peer(survey, process, own, WAIT_PIPE)
                                                 : find_socket_peer(survey, process, own);
        best = rank(cause) > rank(best) ? cause : best;
    }
    return best;
}

static bool has_pipe_to_read(const GArray *descriptors)
{
    for (guint i = 0; i < descriptors->len; i++) {
        const Descriptor *own = &g_array_index(descriptors, Descriptor, i);
        if (own->reads)
            return true;
    }
    return false;
}

WaitCause cause_find(Survey *survey, Surveyed *process)
{
    unsigned channels = process->channels;
    if (channels & IN_LOCK)
        return find_lock(survey, process);
    WaitCause cause = channels & ~(IN_CHILD | IN_TIMER) ? find_file(survey, process) : NO_CAUSE;
    if (cause.kind != NONE || (process->has_children && channels != IN_TIMER))
        return cause;
    if (channels & IN_CHILD)
        cause.kind = WAIT_CHILD;
    else if ((channels & (IN_PIPE_READ | IN_PIPE_WRITE | IN_PIPE_OPEN)) && !(channels & IN_TIMER))
        cause.kind = WAIT_PIPE;
    else if (channels & (IN_TIMER | IN_EPOLL))
        cause.kind = WAIT_TIMER;
    else if (channels & IN_POLL) /* such as a make that waits for a slot */
        cause.kind = has_pipe_to_read(survey_descriptors(survey, process)) ? NONE : WAIT_TIMER;
    return cause;
}

void causes_add_held_locks(Survey *survey, Surveyed *process, GArray *causes)
{
    /* A busy process is checked each time that its age doubles, until it is seen with a lock. */
    if (process->channels == 0 && survey->time_ns < process->next_lock_check_ns)
        return;
    Surveyed *parent = survey_find(survey, process->parent);
    const GArray *descriptors = survey_descriptors(survey, process);
    if (!survey->was_cut_short)
        process->next_lock_check_ns = 2 * survey->time_ns - process->start_ns;
    for (guint i = 0; i < descriptors->len; i++) {
        const Descriptor *own = &g_array_index(descriptors, Descriptor, i);
        if (own->lock != LOCKED_EXCLUSIVE || counterpart_in(descriptors, own) != own ||
            (parent != nullptr && counterpart_in(survey_descriptors(survey, parent), own)))
            continue;
        process->next_lock_check_ns = 0;
        g_array_append_vals(causes, &(WaitCause){WAIT_LOCK_HELD, UNKNOWN, lock_name(own)}, 1);
    }
}
