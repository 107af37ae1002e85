#include "recording/model/recording.h"

#include <stdlib.h>
#include <string.h>

#include "base/order.h"

enum { STORAGE_BLOCK_BYTES = 1 << 12 };

Recording *recording_new(void)
{
    Recording *recording = g_new0(Recording, 1);
    recording->storage = g_string_chunk_new(STORAGE_BLOCK_BYTES);
    recording->cancelled_write_bytes = UNKNOWN;
    row_clear(TABLE_RUN, &recording->run);
    row_clear(TABLE_HOST, &recording->host);
    return recording;
}

void recording_free(Recording *recording)
{
    for (TableId table = 0; table < LIST_COUNT; table++)
        g_free(recording->lists[table].rows);
    for (size_t i = 0; i < recording->step_count; i++)
        recording_free(recording->steps[i].recording);
    g_free(recording->steps);
    g_string_chunk_free(recording->storage);
    arena_clear(&recording->arena);
    g_free(recording->path);
    g_free(recording);
}

/* A list doubles whenever its length reaches a power of two, so it needs no capacity field. */
void row_list_append(RowList *list, TableId table, const void *row)
{
    if ((list->count & (list->count - 1)) == 0)
        list->rows = g_realloc_n(list->rows, MAX(2 * list->count, 1), TABLES[table].row_size);
    memcpy(table_row(table, list->rows, list->count++), row, TABLES[table].row_size);
}

void recording_append(Recording *recording, TableId table, const void *row)
{
    g_assert(table < LIST_COUNT);
    row_list_append(&recording->lists[table], table, row);
}

void recording_drop_processes(Recording *recording)
{
    g_clear_pointer(&recording->processes, g_free);
    g_clear_pointer(&recording->memory_samples, g_free);
    recording->process_count = recording->memory_sample_count = 0;
}

const uint32_t *recording_keep_indices(Recording *recording, const uint32_t *indices,
                                       uint32_t count)
{
    if (count == 0)
        return nullptr;
    size_t bytes = count * sizeof *indices;
    return memcpy(arena_allocate(&recording->arena, bytes), indices, bytes);
}

Sample final_sample(const Recording *recording)
{
    if (recording->sample_count > 0)
        return recording->samples[recording->sample_count - 1];
    Sample unknown;
    row_clear(TABLE_SAMPLE, &unknown);
    return unknown;
}

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const Hold *)a)->start_ns, ((const Hold *)b)->start_ns);
}

Hold *recording_holds_by_start(const Recording *recording)
{
    Hold *holds = g_memdup2(recording->holds, recording->hold_count * sizeof *holds);
    if (holds != nullptr)
        qsort(holds, recording->hold_count, sizeof *holds, by_start);
    return holds;
}
