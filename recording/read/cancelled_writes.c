/* The kernel counts a write when it reaches the page cache. If the file is deleted or truncated
 * before writeback, those bytes never reach the disk, and it counts them as cancelled for whoever
 * did that. It does not say whose they were. */
#include "recording/read/corrections.h"

#include <stdckdint.h>

#include "base/clock.h"
#include "base/heap.h"
#include "base/merge_sort.h"
#include "base/order.h"

/* A temporary file is deleted soon, by its writer or a close relative: a compiler's driver deletes
 * what its passes wrote, and a script what its last commands wrote. The search is this wide. */
enum { MAX_GENERATIONS = 6, MAX_RELATIVES = 32 };
/* A process's last writes reach the samples at most this long after its end. */
constexpr int64_t SAMPLE_LAG_NS = 100 * NS_PER_MS;
/* The kernel counts dirty pages in batches for each core, so less than this proves nothing. */
enum { DIRTY_ERROR_BYTES = 1 << 20 };

/* What the walk keeps for each process. Its descendants that have written and ended form a linked
 * list, latest first. */
typedef struct {
    int32_t next;
    int32_t first_descendant;
    int32_t last_descendant;
    bool is_parent;
    int64_t cancelled_bytes; /* of those that it wrote */
} WalkEntry;

typedef struct {
    int64_t time_ns;
    int32_t process;
    bool is_end; /* or else the start of its last program */
} Event;

/* The state of a walk through the events, which decides whose writes each process cancelled. */
typedef struct {
    Recording *recording;
    WalkEntry *entries;         /* one for each process */
    Heap largest;               /* the writers that have started, the largest first */
    int64_t unattributed_bytes; /* written by processes that the capture missed */
    int64_t removed_bytes;      /* so far, from those and from the writers */
} Walk;

static int64_t bytes_left(const Walk *walk, int32_t process)
{
    return MAX(walk->recording->processes[process].usage.write_bytes, 0);
}

/* Writes count for a process's last program, so `rm old; exec dd of=new` cancels none of dd's. */
static int64_t writing_from_ns(const Recording *recording, const Process *process)
{
    return process->exec_count > 0
               ? recording->execs[process->first_exec + process->exec_count - 1].time_ns
               : process->start_ns;
}

/* This and the next two return how many of the bytes remain to be cancelled. */
static int64_t cancel_in(Walk *walk, int32_t process, int64_t bytes)
{
    int64_t taken = MIN(bytes, bytes_left(walk, process));
    walk->recording->processes[process].usage.write_bytes -= taken;
    walk->entries[process].cancelled_bytes += taken;
    walk->removed_bytes += taken;
    return bytes - taken;
}

/* Does nothing unless they wrote enough between them. It takes the smallest writer that wrote
 * enough alone, as the likeliest, or else the largest, and so on. */
static int64_t cancel_among(Walk *walk, const int32_t *processes, size_t count, int64_t bytes)
{
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += bytes_left(walk, processes[i]);
    while (count > 0 && sum >= bytes && bytes > 0) {
        int32_t best = processes[0];
        for (size_t i = 1; i < count; i++) {
            int64_t left = bytes_left(walk, processes[i]), best_left = bytes_left(walk, best);
            if (best_left >= bytes ? left >= bytes && left < best_left : left > best_left)
                best = processes[i];
        }
        bytes = cancel_in(walk, best, bytes);
    }
    return bytes;
}

static int64_t cancel_among_relatives(Walk *walk, const Process *deleter, int64_t bytes)
{
    const Recording *recording = walk->recording;
    int32_t ancestor = (int32_t)deleter->id;
    for (int i = 0; i < MAX_GENERATIONS && ancestor != NONE && bytes > 0; i++) {
        const WalkEntry *family = &walk->entries[ancestor];
        int32_t relatives[MAX_RELATIVES];
        size_t count = 0;
        if (writing_from_ns(recording, &recording->processes[ancestor]) <= deleter->end_ns)
            relatives[count++] = ancestor;
        for (int32_t each = family->first_descendant; each != NONE && count < MAX_RELATIVES;
             each = each != family->last_descendant ? walk->entries[each].next : NONE)
            relatives[count++] = each;
        bytes = cancel_among(walk, relatives, count, bytes);
        ancestor = (int32_t)recording->processes[ancestor].parent;
    }
    return bytes;
}

static void push_writer(Walk *walk, int32_t process)
{
    if (bytes_left(walk, process) > 0)
        heap_push(&walk->largest, (double)-bytes_left(walk, process), process);
}

/* Takes from the processes that the capture missed, and then from the largest writers. Whatever
 * remains was not the build's. */
static void cancel_anywhere(Walk *walk, int64_t bytes)
{
    int64_t taken = MIN(bytes, walk->unattributed_bytes);
    walk->unattributed_bytes -= taken;
    walk->removed_bytes += taken;
    for (bytes -= taken; bytes > 0 && walk->largest.count > 0;) {
        double pushed_bytes = -walk->largest.entries[0].key;
        int32_t process = heap_pop(&walk->largest);
        /* One that has shrunk since it was pushed may no longer be the largest. */
        if ((double)bytes_left(walk, process) == pushed_bytes)
            bytes = cancel_in(walk, process, bytes);
        push_writer(walk, process);
    }
}

/* Puts a process that has ended, and its descendants, at the front of its parent's list. */
static void join_parents_list(Walk *walk, const Process *process)
{
    WalkEntry *own = &walk->entries[process->id];
    int32_t first = own->first_descendant, last = own->last_descendant;
    if (bytes_left(walk, (int32_t)process->id) > 0) {
        own->next = first;
        first = (int32_t)process->id;
        last = last != NONE ? last : first;
    }
    if (first == NONE || process->parent == NONE)
        return;
    WalkEntry *parent = &walk->entries[process->parent];
    walk->entries[last].next = parent->first_descendant;
    parent->first_descendant = first;
    if (parent->last_descendant == NONE)
        parent->last_descendant = last;
}

/* At one moment, starts come first, and a child ends before its parent. */
static int compare_events(const void *a, const void *b)
{
    const Event *x = a, *y = b;
    if (x->time_ns != y->time_ns)
        return COMPARE(x->time_ns, y->time_ns);
    return x->is_end != y->is_end ? x->is_end - y->is_end : y->process - x->process;
}

/* Also initialises the walk's entries. */
static GArray *list_events(Walk *walk)
{
    const Recording *recording = walk->recording;
    GArray *events = g_array_new(false, false, sizeof(Event));
    for (int32_t i = 0; i < (int32_t)recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        walk->entries[i] = (WalkEntry){NONE, NONE, NONE, false, 0};
        if (process->parent != NONE)
            walk->entries[process->parent].is_parent = true;
        if (process->usage.write_bytes > 0)
            g_array_append_vals(events, &(Event){writing_from_ns(recording, process), i, false}, 1);
        g_array_append_vals(events, &(Event){process->end_ns, i, true}, 1);
    }
    merge_sort_array(events, compare_events);
    return events;
}

/* Ignores this much of what the processes cancelled, as being of files from before the build. Those
 * are deleted early, and mostly by a process without children. A parent deletes temporary files. */
static void ignore_older_files(Walk *walk, const GArray *events, int64_t bytes)
{
    for (int parents = false; parents <= true; parents++) {
        for (guint i = 0; i < events->len && bytes > 0; i++) {
            const Event *event = &g_array_index(events, Event, i);
            if (!event->is_end || walk->entries[event->process].is_parent != parents)
                continue;
            Usage *usage = &walk->recording->processes[event->process].usage;
            int64_t taken = CLAMP(usage->cancelled_write_bytes, 0, bytes);
            usage->cancelled_write_bytes -= taken;
            bytes -= taken;
        }
    }
}

static void cancel_in_time_order(Walk *walk, const GArray *events)
{
    for (guint i = 0; i < events->len; i++) {
        const Event *event = &g_array_index(events, Event, i);
        const Process *process = &walk->recording->processes[event->process];
        if (event->is_end) {
            join_parents_list(walk, process);
            int64_t bytes = MAX(process->usage.cancelled_write_bytes, 0);
            cancel_anywhere(walk, cancel_among_relatives(walk, process, bytes));
        } else {
            push_writer(walk, event->process);
        }
    }
}

/* From its end on, a writer's cancelled bytes come off the samples. Earlier samples are then
 * lowered where needed, so that the count never falls. */
static void correct_samples(const Walk *walk, const GArray *events, int64_t cancelled_bytes)
{
    Recording *recording = walk->recording;
    int64_t later_bytes = INT64_MAX;
    guint unended = events->len;
    for (size_t i = recording->sample_count; i-- > 0;) {
        Sample *sample = &recording->samples[i];
        for (; unended > 0 && i + 1 < recording->sample_count; unended--) {
            const Event *event = &g_array_index(events, Event, unended - 1);
            if (event->time_ns + SAMPLE_LAG_NS <= sample->time_ns)
                break;
            cancelled_bytes -= event->is_end ? walk->entries[event->process].cancelled_bytes : 0;
        }
        if (sample->write_bytes != UNKNOWN)
            sample->write_bytes = later_bytes =
                CLAMP(sample->write_bytes - cancelled_bytes, 0, later_bytes);
    }
}

/* The most of the build's writes that can have been written back or be waiting for it. */
static int64_t most_surviving_bytes(const Host *host, const Sample *last)
{
    int64_t dirty_bytes =
        last->dirty_bytes != UNKNOWN ? last->dirty_bytes : last->shared_dirty_bytes;
    int64_t bytes;
    if (dirty_bytes == UNKNOWN || last->written_back_pages == UNKNOWN || host->page_bytes <= 0 ||
        ckd_mul(&bytes, last->written_back_pages, host->page_bytes))
        return INT64_MAX;
    /* Only the disks count direct I/O, and only the page cache counts network file systems. */
    bytes = MAX(bytes, last->disk_write_bytes);
    return ckd_add(&bytes, bytes, dirty_bytes) ? INT64_MAX : bytes;
}

/* How much of what the build cancelled it must have written itself: what exceeds all that was dirty
 * before it, or else what is missing of its writes at the end. */
static int64_t own_cancelled_bytes(const Host *host, const Sample *last, int64_t written_bytes,
                                   int64_t cancelled_bytes)
{
    int64_t bytes = host->dirty_bytes != UNKNOWN ? cancelled_bytes - host->dirty_bytes : 0;
    bytes = MAX(bytes, written_bytes - most_surviving_bytes(host, last));
    bytes = MIN(bytes, MIN(cancelled_bytes, written_bytes - MAX(last->dirty_bytes, 0)));
    return bytes >= DIRTY_ERROR_BYTES ? bytes : 0;
}

/* `total` is that of the processes. Returns how many bytes it removed. */
static int64_t remove_own(Recording *recording, const Usage *total, const Sample *last)
{
    int64_t written_bytes = MAX(total->write_bytes, 0);
    int64_t unattributed_bytes = MAX(recording->run.reaped_write_bytes - written_bytes, 0);
    int64_t cancelled_bytes = MAX(total->cancelled_write_bytes, last->cancelled_write_bytes);
    /* By processes that the capture missed, or by one as it closed its files. */
    int64_t unseen_bytes = cancelled_bytes - MAX(total->cancelled_write_bytes, 0);
    int64_t own_bytes = own_cancelled_bytes(&recording->host, last,
                                            written_bytes + unattributed_bytes, cancelled_bytes);
    if (own_bytes == 0)
        return 0;

    g_autofree WalkEntry *entries = g_new(WalkEntry, recording->process_count);
    Walk walk = {recording, entries, .unattributed_bytes = unattributed_bytes};
    g_autoptr(GArray) events = list_events(&walk);
    ignore_older_files(&walk, events, cancelled_bytes - own_bytes);
    cancel_in_time_order(&walk, events);
    cancel_anywhere(&walk, MIN(unseen_bytes, own_bytes - walk.removed_bytes));
    heap_clear(&walk.largest);

    correct_samples(&walk, events,
                    walk.removed_bytes - (unattributed_bytes - walk.unattributed_bytes));
    Run *run = &recording->run;
    if (run->reaped_write_bytes != UNKNOWN)
        run->reaped_write_bytes = MAX(run->reaped_write_bytes - walk.removed_bytes, 0);
    return walk.removed_bytes;
}

void cancelled_writes_remove(Recording *recording)
{
    Usage total = USAGE_UNKNOWN;
    for (size_t i = 0; i < recording->process_count; i++)
        usage_fold(&total, &recording->processes[i].usage);
    Sample last;
    row_clear(TABLE_SAMPLE, &last);
    if (recording->sample_count > 0 && recording_is_complete(recording))
        last = recording->samples[recording->sample_count - 1];
    if (total.cancelled_write_bytes != UNKNOWN || last.cancelled_write_bytes != UNKNOWN)
        recording->cancelled_write_bytes = remove_own(recording, &total, &last);
}
