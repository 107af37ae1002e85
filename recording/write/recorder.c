#include "recording/write/recorder.h"

#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/locks.h"
#include "base/worker.h"

enum {
    /* A crash loses at most this much of the recording. */
    COMMIT_INTERVAL_NS = 250 * NS_PER_MS,
    /* The writer wakes early for this much. */
    BATCH_BYTES = 256 << 10,
    /* If the disk stalls, first inputs are dropped, then files and command lines, which are
     * counted, and then the recording ends. The build must not wait, and memory must not grow. */
    BACKLOG_DROPS_INPUTS_BYTES = 2 << 20,
    BACKLOG_DROPS_FILES_BYTES = 3 << 20,
    BACKLOG_DROPS_EXECS_BYTES = 6 << 20,
    BACKLOG_ENDS_RECORDING_BYTES = 15 << 20,
    /* More would not be read, and each is kept in memory to drop its repeats. */
    MAX_BLIND_SPOTS = 20,
    MAX_TEXT_COLUMNS = 32,
};

/* In the queue, each entry is followed by its row, raw or not, and then by the row's text. */
typedef struct {
    size_t size;
    TableId table;
} Entry;

struct Recorder {
    Store *store; /* once the writer thread runs, only it uses these three */
    RowWriter *row_writer;
    Run run;
    bool published;
    _Atomic int64_t origin_ns;

    Worker writer; /* a wake has it commit at once; its lock guards the rest */
    GString *queue;
    GString *environment; /* of the last exec queued */
    GHashTable *blind_spots;
    int64_t lost_events;
    int64_t lost_file_events;
    int64_t outputs, found_outputs; /* as in Run */
    bool lost_declared_files;
    bool overflowed; /* the queue, which has ended the recording */
};

static Recorder *recorder_new(void)
{
    Recorder *recorder = g_new0(Recorder, 1);
    recorder->origin_ns = INT64_MAX; /* until it begins, the time is 0 */
    recorder->queue = g_string_new(nullptr);
    recorder->environment = g_string_new(nullptr);
    recorder->blind_spots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    return recorder;
}

static void recorder_free(Recorder *recorder)
{
    g_string_free(recorder->queue, true);
    g_string_free(recorder->environment, true);
    g_hash_table_unref(recorder->blind_spots);
    g_free(recorder);
}

Recorder *recorder_create(const char *path, GError **error)
{
    Store *store = store_create(path, error);
    if (store == nullptr)
        return nullptr;
    Recorder *recorder = recorder_new();
    recorder->store = store;
    recorder->row_writer = row_writer_new(store);
    return recorder;
}

Recorder *recorder_new_discarding(void)
{
    Recorder *recorder = recorder_new();
    recorder->overflowed = true;
    return recorder;
}

void recorder_free_discarding(Recorder *recorder)
{
    recorder_free(recorder);
}

int64_t recorder_time_ns(const Recorder *recorder, int64_t monotonic_ns)
{
    int64_t origin_ns = recorder->origin_ns;
    return monotonic_ns > origin_ns ? monotonic_ns - origin_ns : 0;
}

int64_t recorder_now_ns(const Recorder *recorder)
{
    return recorder_time_ns(recorder, clock_now_ns());
}

/* Called with the lock held. */
static void enqueue(Recorder *recorder, TableId table, const void *row, size_t row_size,
                    const Strings *texts, size_t text_count)
{
    GString *queue = recorder->queue;
    recorder->overflowed |= queue->len > BACKLOG_ENDS_RECORDING_BYTES;
    if (recorder->overflowed)
        return;
    size_t start = queue->len;
    g_string_append_len(queue, (const char *)&(Entry){.table = table}, sizeof(Entry));
    g_string_append_len(queue, row, (gssize)row_size);
    for (size_t i = 0; i < text_count; i++)
        g_string_append_c(g_string_append_len(queue, texts[i].data ?: "", texts[i].size), '\0');
    g_string_set_size(queue, queue->len + (-queue->len & (alignof(Entry) - 1)));
    ((Entry *)(queue->str + start))->size = queue->len - start;
    if (start < BATCH_BYTES && queue->len >= BATCH_BYTES)
        pthread_cond_signal(&recorder->writer.changed);
}

static void enqueue_row(Recorder *recorder, TableId table, const void *row)
{
    Strings texts[MAX_TEXT_COLUMNS];
    size_t count = 0;
    for (const Column *column = TABLES[table].columns; column->name != nullptr; column++) {
        const char *text = column->type == COLUMN_TEXT ? COLUMN_IN(row, column, char *) : nullptr;
        g_assert(count < MAX_TEXT_COLUMNS);
        if (text != nullptr)
            texts[count++] = (Strings){text, strlen(text)};
    }
    enqueue(recorder, table, row, TABLES[table].row_size, texts, count);
}

static void write_row(Recorder *recorder, TableId table, void *row)
{
    const char *text = (const char *)row + TABLES[table].row_size;
    for (const Column *column = TABLES[table].columns; column->name != nullptr; column++) {
        if (column->type == COLUMN_TEXT && COLUMN_IN(row, column, const char *) != nullptr) {
            COLUMN_IN(row, column, const char *) = text;
            text += strlen(text) + 1;
        }
    }
    row_writer_row(recorder->row_writer, table, row);
}

static void write_exec(Recorder *recorder, RawExec *exec)
{
    const char *text = (const char *)(exec + 1);
    Strings *parts[] = {&exec->directory, &exec->arguments, &exec->expanded, &exec->environment};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        parts[i]->data = text;
        text += parts[i]->size + 1;
    }
    row_writer_exec(recorder->row_writer, exec);
}

static void write_files(Recorder *recorder, RawFiles *files)
{
    files->files.data = (const char *)(files + 1);
    row_writer_files(recorder->row_writer, files);
}

static void write_input(Recorder *recorder, RawInput *input)
{
    input->path = (const char *)(input + 1);
    input->includes.data = input->path + strlen(input->path) + 1;
    if (input->row.found_as != nullptr)
        input->row.found_as = input->includes.data + input->includes.size + 1;
    row_writer_input(recorder->row_writer, input);
}

static void write_batch(Recorder *recorder, GString *batch)
{
    for (size_t at = 0; at < batch->len;) {
        Entry *entry = (Entry *)(batch->str + at);
        if (entry->table == TABLE_EXEC)
            write_exec(recorder, (RawExec *)(entry + 1));
        else if (entry->table == TABLE_FILE_USE)
            write_files(recorder, (RawFiles *)(entry + 1));
        else if (entry->table == TABLE_INPUT)
            write_input(recorder, (RawInput *)(entry + 1));
        else
            write_row(recorder, entry->table, entry + 1);
        at += entry->size;
    }
    g_string_truncate(batch, 0);
}

static void *write_until_closed(void *data)
{
    Recorder *recorder = data;
    Worker *writer = &recorder->writer;
    g_autoptr(GString) batch = g_string_new(nullptr);
    int64_t commit_at_ns = clock_now_ns() + COMMIT_INTERVAL_NS;
    for (bool closing = false; !closing;) {
        pthread_mutex_lock(&writer->lock);
        if (!writer->stopping && !writer->woken && recorder->queue->len < BATCH_BYTES)
            cond_wait_until(&writer->changed, &writer->lock, commit_at_ns);
        GString *emptied = batch;
        batch = recorder->queue;
        recorder->queue = emptied;
        closing = writer->stopping;
        bool flushing = writer->woken;
        writer->woken = false;
        bool lost_more = recorder->run.lost_events < recorder->lost_events ||
                         recorder->run.lost_file_events < recorder->lost_file_events;
        recorder->run.lost_events = recorder->lost_events;
        recorder->run.lost_file_events = recorder->lost_file_events;
        pthread_mutex_unlock(&writer->lock);

        write_batch(recorder, batch);
        if (lost_more)
            row_writer_row(recorder->row_writer, TABLE_RUN, &recorder->run);
        if (closing || flushing || clock_now_ns() >= commit_at_ns) {
            store_commit(recorder->store);
            commit_at_ns = clock_now_ns() + COMMIT_INTERVAL_NS;
        }
    }
    return nullptr;
}

void recorder_begin(Recorder *recorder, const Run *run, char *const *argv)
{
    recorder->run = *run;
    recorder->run.lost_events = recorder->run.lost_file_events = 0;
    recorder->run.command = row_writer_build_command(recorder->row_writer, argv);
    row_writer_row(recorder->row_writer, TABLE_RUN, &recorder->run);
    pthread_mutex_lock(&recorder->writer.lock);
    write_batch(recorder, recorder->queue);
    pthread_mutex_unlock(&recorder->writer.lock);
    store_commit(recorder->store);
    recorder->origin_ns = clock_now_ns();
}

void recorder_publish(Recorder *recorder)
{
    store_publish(recorder->store);
    recorder->writer.thread = g_thread_try_new("writer", write_until_closed, recorder, nullptr);
    recorder->published = true;
}

bool recorder_close(Recorder *recorder, const Run *run, GError **error)
{
    bool has_thread = recorder->writer.thread != nullptr;
    worker_stop(&recorder->writer);
    if (recorder->published && !has_thread)
        write_until_closed(recorder);

    row_writer_finish(recorder->row_writer);
    /* After the writer's last commit, so that a recording which says it is complete is. */
    if (recorder->published && !recorder->overflowed) {
        Run outcome = *run;
        outcome.command = recorder->run.command;
        outcome.lost_events = recorder->run.lost_events;
        outcome.lost_file_events = recorder->run.lost_file_events;
        outcome.outputs = recorder->outputs;
        outcome.found_outputs = recorder->found_outputs;
        outcome.recorder_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
        row_writer_row(recorder->row_writer, TABLE_RUN, &outcome);
    }
    bool written = store_close(recorder->store, error) &&
                   (!recorder->overflowed || fail(error, "the recording's disk could not keep up"));
    row_writer_free(recorder->row_writer);
    recorder_free(recorder);
    return written;
}

void recorder_add(Recorder *recorder, TableId table, const void *row)
{
    LOCK_FOR_SCOPE(&recorder->writer.lock);
    enqueue_row(recorder, table, row);
}

void recorder_flush(Recorder *recorder)
{
    worker_wake(&recorder->writer);
}

void recorder_exec(Recorder *recorder, const RawExec *exec)
{
    LOCK_FOR_SCOPE(&recorder->writer.lock);
    if (recorder->queue->len > BACKLOG_DROPS_EXECS_BYTES || recorder->overflowed) {
        recorder->lost_events++;
        return;
    }
    RawExec row = *exec;
    GString *last = recorder->environment;
    row.same_environment = last->len == row.environment.size && last->len > 0 &&
                           memcmp(last->str, row.environment.data, last->len) == 0;
    if (row.same_environment)
        row.environment.size = 0;
    else
        g_string_append_len(g_string_truncate(last, 0), row.environment.data ?: "",
                            (gssize)row.environment.size);
    Strings parts[] = {row.directory, row.arguments, row.expanded, row.environment};
    enqueue(recorder, TABLE_EXEC, &row, sizeof row, parts, G_N_ELEMENTS(parts));
}

void recorder_files(Recorder *recorder, const RawFiles *files)
{
    LOCK_FOR_SCOPE(&recorder->writer.lock);
    recorder->outputs += is_output_role(files->rule_role);
    recorder->found_outputs += files->rule_role == RULE_OUTPUT_FOUND;
    /* A list of prerequisites passes for complete, so none may follow the loss of their makers. */
    if (recorder->queue->len + files->files.size > BACKLOG_DROPS_FILES_BYTES ||
        (files->access == ACCESS_NEEDED && recorder->lost_declared_files)) {
        recorder->lost_file_events += !files->only_figures && files->rule_role == RULE_NONE;
        recorder->lost_declared_files |= files->is_declared;
    } else {
        enqueue(recorder, TABLE_FILE_USE, files, sizeof *files, &files->files, 1);
    }
}

void recorder_input(Recorder *recorder, const RawInput *input)
{
    const char *found_as = input->row.found_as ?: "";
    Strings parts[] = {
        {input->path, strlen(input->path)}, input->includes, {found_as, strlen(found_as)}};
    LOCK_FOR_SCOPE(&recorder->writer.lock);
    if (recorder->queue->len < BACKLOG_DROPS_INPUTS_BYTES)
        enqueue(recorder, TABLE_INPUT, input, sizeof *input, parts, G_N_ELEMENTS(parts));
}

void recorder_lose_file_events(Recorder *recorder, int64_t count)
{
    LOCK_FOR_SCOPE(&recorder->writer.lock);
    recorder->lost_file_events += count;
}

void recorder_lose_events(Recorder *recorder, int64_t count)
{
    LOCK_FOR_SCOPE(&recorder->writer.lock);
    recorder->lost_events += count;
}

void recorder_blind_spot(Recorder *recorder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    LOCK_FOR_SCOPE(&recorder->writer.lock);
    if (g_hash_table_size(recorder->blind_spots) < MAX_BLIND_SPOTS &&
        g_hash_table_add(recorder->blind_spots, g_strdup(text)))
        enqueue_row(recorder, TABLE_BLIND_SPOT, &(BlindSpot){text});
}
