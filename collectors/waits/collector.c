/* Records what the build's sleeping processes wait for, and the locks that its processes hold.
 * A wait that several looks find is one row, whose ends lie halfway between two looks. */
#include "collectors/collector.h"
#include "collectors/allowance.h"
#include "collectors/waits/causes.h"

/* So that a recording that is cut short has it, a wait gets a row before it is over. */
constexpr int64_t SHORTEST_PARTIAL_ROW_NS = 2 * NS_PER_S;
enum { PARTIAL_ROWS_PER_AGE = 8 };

typedef struct {
    Recorder *recorder;
    Survey survey;
    Allowance allowance;
    GHashTable *open; /* a set of Wait: those of the last look */
} Waits;

static guint hash_wait(const void *wait)
{
    return (guint)((const Wait *)wait)->process;
}

static gboolean is_same_wait(const void *first, const void *second)
{
    const Wait *a = first, *b = second;
    return a->process == b->process && a->kind == b->kind && a->peer == b->peer &&
           g_strcmp0(a->object, b->object) == 0;
}

static GHashTable *wait_set_new(void)
{
    return g_hash_table_new_full(hash_wait, is_same_wait, g_free, nullptr);
}

static void *open_waits(CollectorContext *context, GError **)
{
    Waits waits = {context->recorder, survey_new(context),
                   allowance_for_ticks(host_cpus(&context->host)), wait_set_new()};
    return g_memdup2(&waits, sizeof waits);
}

/* Records all of `set` as lasting until `end_ns`. */
static void end_waits(const Waits *waits, GHashTable *set, int64_t end_ns)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, set);
    for (void *wait; g_hash_table_iter_next(&each, &wait, nullptr);) {
        ((Wait *)wait)->time_ns = end_ns;
        recorder_add(waits->recorder, TABLE_WAIT, wait);
    }
}

static void look(Waits *waits, int64_t now_ns)
{
    Survey *survey = &waits->survey;
    int64_t halfway_ns = (survey->time_ns + now_ns) / 2;
    int64_t longest_ns = MAX(SHORTEST_PARTIAL_ROW_NS, now_ns / PARTIAL_ROWS_PER_AGE);
    g_autoptr(GHashTable) ended = g_steal_pointer(&waits->open);
    g_autoptr(GArray) causes = g_array_new(false, false, sizeof(WaitCause));
    waits->open = wait_set_new();
    survey_refresh(survey, now_ns);
    for (size_t i = 0; i < survey->count; i++) {
        Surveyed *process = &survey->processes[i];
        /* What was left unread must not pass for a peer outside the build, or a lock of its own. */
        survey->was_cut_short = false;
        WaitCause cause = cause_find(survey, process);
        g_array_set_size(causes, 0);
        g_array_append_vals(causes, &cause, cause.kind != NONE && !survey->was_cut_short);
        guint wait_count = causes->len;
        causes_add_held_locks(survey, process, causes);
        if (survey->was_cut_short)
            g_array_set_size(causes, wait_count);
        for (guint c = 0; c < causes->len; c++) {
            cause = g_array_index(causes, WaitCause, c);
            Wait wait = {MAX(halfway_ns, process->start_ns), .process = process->id,
                         .kind = cause.kind, .peer = cause.peer, .object = cause.object};
            const Wait *before = g_hash_table_lookup(ended, &wait);
            if (before != nullptr && halfway_ns - before->start_ns < longest_ns) {
                wait.start_ns = before->start_ns;
                g_hash_table_remove(ended, &wait);
            }
            g_hash_table_add(waits->open, g_memdup2(&wait, sizeof wait));
        }
    }
    end_waits(waits, ended, halfway_ns);
}

static void record_waits(void *state, const Sample *sample, bool last)
{
    Waits *waits = state;
    if (last) {
        end_waits(waits, waits->open, sample->time_ns);
    } else if (sample->time_ns >= waits->allowance.ready_ns) {
        int64_t before_ns = allowance_clock_ns();
        look(waits, sample->time_ns);
        allowance_spend(&waits->allowance, sample->time_ns, allowance_clock_ns() - before_ns);
    }
}

const CollectorOps WAIT_COLLECTOR = {.open = open_waits, .record = record_waits};
