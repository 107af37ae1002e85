/* Turns a stored command back into its words. */
#pragma once

#include "recording/model/recording.h"

/* Ends each word inside a fragment. The recorder escapes it where it occurs in an argument. */
#define WORD_END '\x1f'

/* A buffer to reuse from command to command. Start it as `g_auto(Words) words = {};`. */
typedef struct {
    char **argv; /* null-terminated, and valid until the next read */
    size_t count;
    char *text;
    size_t argv_bytes; /* allocated, like the next */
    size_t text_bytes;
} Words;

void words_read(Words *words, const Recording *recording, Command command);
/* Reads no more than the first `limit` words, which is much quicker on a long command. */
void words_read_first(Words *words, const Recording *recording, Command command, size_t limit);
void words_clear(Words *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Words, words_clear)

/* The arguments as the program understood them. */
static inline Command exec_arguments(const Exec *exec)
{
    return exec->expanded.count > 0 ? exec->expanded : exec->command;
}
