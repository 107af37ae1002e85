#include "recording/read/cancelled_writes.h"

#include <stdckdint.h>

#include "base/clock.h"

/* A temporary file is deleted soon, by its writer or a close relative: gcc deletes what cc1 wrote,
 * and a script's rm what the script's last compiles did. The search is this wide. */
enum { MOST_GENERATIONS = 6, MOST_RELATIVES = 32 };
enum { SIZE_CLASSES = 64 };
/* The samples hear of a process's last writes at most this long after its end. */
constexpr int64_t SAMPLE_LAG_NS = 100 * NS_PER_MS;
/* The kernel counts dirty pages in batches for each core, so less than this proves nothing. */
enum { DIRTY_ERROR_BYTES = 1 << 20 };

/* A process's own place in the lists of writers, and the list of its descendants that have written
 * and ended, the latest first. */
typedef struct {
    int32_t next;
    int32_t first_descendant;
    int32_t last_descendant;
    int32_t next_of_size;
    int64_t cancelled_bytes; /* of those that it wrote */
} Writer;

typedef struct {
    int64_t time_ns;
    int32_t process;
    bool is_end; /* or else the start of its last program */
} Event;

typedef struct {
    Recording *recording;
    Writer *writers;                     /* one for each process */
    int32_t first_of_size[SIZE_CLASSES]; /* of all that have started, by log2 of what is left */
    int64_t unattributed_bytes;          /* written by processes that the capture missed */
    int64_t allowed_bytes;               /* how much more can have been cancelled */
} Ledger;

static int64_t bytes_left(const Ledger *ledger, int32_t process)
{
    return MAX(ledger->recording->processes[process].usage.write_bytes, 0);
}

/* Writes count for a process's last program, so `rm old; exec dd of=new` cancels none of dd's. */
static int64_t writing_from_ns(const Recording *recording, const Process *process)
{
    return process->exec_count > 0
               ? recording->execs[process->first_exec + process->exec_count - 1].time_ns
               : process->start_ns;
}

/* These return how many of the bytes remain to be cancelled. */
static int64_t cancel_in(Ledger *ledger, int32_t process, int64_t bytes)
{
    int64_t taken = MIN(bytes, bytes_left(ledger, process));
    ledger->recording->processes[process].usage.write_bytes -= taken;
    ledger->writers[process].cancelled_bytes += taken;
    ledger->allowed_bytes -= taken;
    return bytes - taken;
}

/* Only if they wrote enough between them. One that wrote just enough is the likeliest. */
static int64_t cancel_among(Ledger *ledger, const int32_t *processes, size_t count, int64_t bytes)
{
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += bytes_left(ledger, processes[i]);
    while (count > 0 && sum >= bytes && bytes > 0) {
        int32_t best = processes[0];
        for (size_t i = 1; i < count; i++) {
            int64_t left = bytes_left(ledger, processes[i]), best_left = bytes_left(ledger, best);
            if (best_left >= bytes ? left >= bytes && left < best_left : left > best_left)
                best = processes[i];
        }
        bytes = cancel_in(ledger, best, bytes);
    }
    return bytes;
}

static int64_t cancel_among_relatives(Ledger *ledger, const Process *deleter, int64_t bytes)
{
    const Recording *recording = ledger->recording;
    int32_t ancestor = (int32_t)deleter->id;
    for (int i = 0; i < MOST_GENERATIONS && ancestor != NONE && bytes > 0; i++) {
        const Writer *family = &ledger->writers[ancestor];
        int32_t relatives[MOST_RELATIVES];
        size_t count = 0;
        if (writing_from_ns(recording, &recording->processes[ancestor]) <= deleter->end_ns)
            relatives[count++] = ancestor;
        for (int32_t each = family->first_descendant; each != NONE && count < MOST_RELATIVES;
             each = each != family->last_descendant ? ledger->writers[each].next : NONE)
            relatives[count++] = each;
        bytes = cancel_among(ledger, relatives, count, bytes);
        ancestor = (int32_t)recording->processes[ancestor].parent;
    }
    return bytes;
}

static void list_by_size(Ledger *ledger, int32_t process)
{
    if (bytes_left(ledger, process) == 0)
        return;
    int32_t *first = &ledger->first_of_size[63 - __builtin_clzll(bytes_left(ledger, process))];
    ledger->writers[process].next_of_size = *first;
    *first = process;
}

static int64_t cancel_among_largest(Ledger *ledger, int64_t bytes)
{
    for (int class = SIZE_CLASSES - 1; class >= 0; class--) {
        while (bytes > 0 && ledger->first_of_size[class] != NONE) {
            int32_t process = ledger->first_of_size[class];
            ledger->first_of_size[class] = ledger->writers[process].next_of_size;
            if (bytes_left(ledger, process) >> class != 0)
                bytes = cancel_in(ledger, process, bytes);
            list_by_size(ledger, process);
        }
    }
    return bytes;
}

static int64_t cancel_unattributed(Ledger *ledger, int64_t bytes)
{
    int64_t taken = MIN(bytes, ledger->unattributed_bytes);
    ledger->unattributed_bytes -= taken;
    ledger->allowed_bytes -= taken;
    return bytes - taken;
}

/* Puts a process that has ended, and its descendants, at the front of its parent's list. */
static void join_parents_list(Ledger *ledger, const Process *process)
{
    Writer *own = &ledger->writers[process->id];
    int32_t first = own->first_descendant, last = own->last_descendant;
    if (bytes_left(ledger, (int32_t)process->id) > 0) {
        own->next = first;
        first = (int32_t)process->id;
        last = last != NONE ? last : first;
    }
    if (first == NONE || process->parent == NONE)
        return;
    Writer *parent = &ledger->writers[process->parent];
    ledger->writers[last].next = parent->first_descendant;
    parent->first_descendant = first;
    if (parent->last_descendant == NONE)
        parent->last_descendant = last;
}

/* At one moment, starts come first, and a child ends before its parent. */
static int compare_events(const void *a, const void *b)
{
    const Event *x = a, *y = b;
    if (x->time_ns != y->time_ns)
        return x->time_ns < y->time_ns ? -1 : 1;
    return x->is_end != y->is_end ? x->is_end - y->is_end : y->process - x->process;
}

static GArray *list_events(const Recording *recording)
{
    GArray *events = g_array_new(false, false, sizeof(Event));
    for (int32_t i = 0; i < (int32_t)recording->process_count; i++) {
        const Process *process = &recording->processes[i];
        if (process->usage.write_bytes > 0)
            g_array_append_vals(events, &(Event){writing_from_ns(recording, process), i, false}, 1);
        g_array_append_vals(events, &(Event){process->end_ns, i, true}, 1);
    }
    g_array_sort(events, compare_events);
    return events;
}

/* Forgets this much of what the processes cancelled, as being of older files. Those go first in a
 * build, and mostly by rm or by the tool that replaces them. A parent deletes temporary files. */
static void forget_foreign(Recording *recording, const GArray *events, int64_t bytes)
{
    g_autofree bool *is_parent = g_new0(bool, recording->process_count);
    for (size_t i = 0; i < recording->process_count; i++) {
        if (recording->processes[i].parent != NONE)
            is_parent[recording->processes[i].parent] = true;
    }
    for (int parents = false; parents <= true; parents++) {
        for (guint i = 0; i < events->len && bytes > 0; i++) {
            const Event *event = &g_array_index(events, Event, i);
            if (!event->is_end || is_parent[event->process] != parents)
                continue;
            Usage *usage = &recording->processes[event->process].usage;
            int64_t taken = CLAMP(usage->cancelled_write_bytes, 0, bytes);
            usage->cancelled_write_bytes -= taken;
            bytes -= taken;
        }
    }
}

/* What is cancelled beyond all that the build has written so far was somebody else's. */
static void replay(Ledger *ledger, const GArray *events)
{
    for (guint i = 0; i < events->len; i++) {
        const Event *event = &g_array_index(events, Event, i);
        Process *process = &ledger->recording->processes[event->process];
        if (!event->is_end) {
            list_by_size(ledger, event->process);
            continue;
        }
        join_parents_list(ledger, process);
        int64_t bytes = MIN(process->usage.cancelled_write_bytes, ledger->allowed_bytes);
        if (bytes <= 0)
            continue;
        bytes = cancel_among_relatives(ledger, process, bytes);
        cancel_among_largest(ledger, cancel_unattributed(ledger, bytes));
    }
}

/* Each writer's cancelled bytes are taken off at its end, and then the rise before that. */
static void correct_samples(const Ledger *ledger, const GArray *events, int64_t total_bytes)
{
    Recording *recording = ledger->recording;
    int64_t later_bytes = INT64_MAX;
    guint unended = events->len;
    for (size_t i = recording->sample_count; i-- > 0;) {
        Sample *sample = &recording->samples[i];
        for (; unended > 0 && i + 1 < recording->sample_count; unended--) {
            const Event *event = &g_array_index(events, Event, unended - 1);
            if (event->time_ns + SAMPLE_LAG_NS <= sample->time_ns)
                break;
            total_bytes -= event->is_end ? ledger->writers[event->process].cancelled_bytes : 0;
        }
        if (sample->write_bytes != UNKNOWN)
            sample->write_bytes = later_bytes =
                CLAMP(sample->write_bytes - total_bytes, 0, later_bytes);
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
 * before it, or else what is missing of its writes at the end. `last` may be null. */
static int64_t own_cancelled_bytes(const Host *host, const Sample *last, int64_t written_bytes,
                                   int64_t cancelled_bytes)
{
    int64_t bytes = host->dirty_bytes != UNKNOWN ? cancelled_bytes - host->dirty_bytes : 0;
    int64_t kept_bytes = 0;
    if (last != nullptr) {
        bytes = MAX(bytes, written_bytes - most_surviving_bytes(host, last));
        kept_bytes = MAX(last->dirty_bytes, 0);
    }
    bytes = MIN(bytes, MIN(cancelled_bytes, written_bytes - kept_bytes));
    return bytes >= DIRTY_ERROR_BYTES ? bytes : 0;
}

/* `unseen_bytes` were cancelled by processes that the capture missed, or as one closed its files.
 */
static void remove_from(Recording *recording, const Usage *total, const Sample *last,
                        int64_t unseen_bytes)
{
    int64_t written_bytes = MAX(total->write_bytes, 0);
    int64_t unattributed_bytes = MAX(recording->run.reaped_write_bytes - written_bytes, 0);
    int64_t cancelled_bytes = MAX(total->cancelled_write_bytes, 0) + unseen_bytes;
    int64_t allowed_bytes = own_cancelled_bytes(
        &recording->host, last, written_bytes + unattributed_bytes, cancelled_bytes);
    if (allowed_bytes == 0)
        return;

    g_autofree Writer *writers = g_new(Writer, recording->process_count);
    for (size_t i = 0; i < recording->process_count; i++)
        writers[i] = (Writer){NONE, NONE, NONE, NONE, 0};
    Ledger ledger = {recording, writers, {}, unattributed_bytes, allowed_bytes};
    for (int i = 0; i < SIZE_CLASSES; i++)
        ledger.first_of_size[i] = NONE;

    g_autoptr(GArray) events = list_events(recording);
    forget_foreign(recording, events, cancelled_bytes - allowed_bytes);
    replay(&ledger, events);
    cancel_among_largest(&ledger,
                         cancel_unattributed(&ledger, MIN(unseen_bytes, ledger.allowed_bytes)));

    int64_t total_bytes = allowed_bytes - ledger.allowed_bytes;
    correct_samples(&ledger, events,
                    total_bytes - (unattributed_bytes - ledger.unattributed_bytes));
    if (recording->run.reaped_write_bytes != UNKNOWN)
        recording->run.reaped_write_bytes = MAX(recording->run.reaped_write_bytes - total_bytes, 0);
    recording->cancelled_write_bytes += total_bytes;
}

void cancelled_writes_remove(Recording *recording)
{
    Usage total = USAGE_UNKNOWN;
    for (size_t i = 0; i < recording->process_count; i++)
        usage_fold(&total, &recording->processes[i].usage);
    const Sample *last = nullptr;
    int64_t unseen_bytes = UNKNOWN;
    if (recording->sample_count > 0 && recording_is_complete(recording)) {
        last = &recording->samples[recording->sample_count - 1];
        unseen_bytes = last->cancelled_write_bytes - MAX(total.cancelled_write_bytes, 0);
    }
    if (total.cancelled_write_bytes != UNKNOWN || unseen_bytes >= 0) {
        recording->cancelled_write_bytes = MAX(recording->cancelled_write_bytes, 0);
        remove_from(recording, &total, last, MAX(unseen_bytes, 0));
    }

    /* A join finishes these rows again. */
    for (size_t i = 0; i < recording->process_count; i++)
        recording->processes[i].usage.cancelled_write_bytes = UNKNOWN;
    for (size_t i = 0; i < recording->sample_count; i++)
        recording->samples[i].cancelled_write_bytes = UNKNOWN;
}
