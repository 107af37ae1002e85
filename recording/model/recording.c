#include "recording/model/recording.h"

#include <string.h>

enum { STORAGE_BLOCK_BYTES = 1 << 16 };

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
#define X(type, rows, count, table) g_free(recording->rows);
    RECORDING_LISTS(X)
#undef X
    g_string_chunk_free(recording->storage);
    g_slist_free_full(recording->command_blocks, g_free);
    g_free(recording->path);
    g_free(recording);
}

/* A list doubles whenever its length reaches a power of two, so it needs no capacity field. */
static void *append(void *rows, size_t *count, const void *row, size_t row_size)
{
    if ((*count & (*count - 1)) == 0)
        rows = g_realloc_n(rows, MAX(2 * *count, 1), row_size);
    memcpy((char *)rows + (*count)++ * row_size, row, row_size);
    return rows;
}

void recording_append(Recording *recording, TableId table, const void *row)
{
    switch (table) {
#define X(type, rows, count, id)                                                         \
    case id:                                                                             \
        recording->rows = append(recording->rows, &recording->count, row, sizeof(type)); \
        break;
        RECORDING_LISTS(X)
#undef X
    default:
        g_assert_not_reached();
    }
}

void recording_take_lists(Recording *recording, Recording *other)
{
#define X(type, rows, count, table)                      \
    if (recording->rows == nullptr) {                    \
        recording->rows = g_steal_pointer(&other->rows); \
        recording->count = other->count;                 \
        other->count = 0;                                \
    }
    RECORDING_LISTS(X)
#undef X
}

void recording_drop_processes(Recording *recording)
{
    g_clear_pointer(&recording->processes, g_free);
    g_clear_pointer(&recording->memory_samples, g_free);
    recording->process_count = recording->memory_sample_count = 0;
}

Command recording_keep_command(Recording *recording, const uint32_t *fragments, uint32_t count)
{
    if (count == 0)
        return (Command){};
    if (recording->command_room < count) {
        recording->command_room = MAX(count, STORAGE_BLOCK_BYTES / sizeof *fragments);
        recording->command_blocks =
            g_slist_prepend(recording->command_blocks, g_new(uint32_t, recording->command_room));
    }
    recording->command_room -= count;
    uint32_t *kept = (uint32_t *)recording->command_blocks->data + recording->command_room;
    return (Command){memcpy(kept, fragments, count * sizeof *fragments), count};
}
