/* Writes rows to a recording's SQLite file. For one thread at a time. */
#pragma once

#include "recording/model/recording.h"
#include "recording/write/secrets/secrets.h"

/* A run of NUL-terminated strings, as the kernel keeps arguments and the environment. */
typedef struct {
    const char *data;
    size_t size;
} Strings;

typedef struct Store Store;

/* Starts a private file beside `path`, which itself stays untouched until store_publish. Fails if
 * `path` exists and is anything but an earlier recording or an empty file. With no path, the store
 * is in memory, and cannot be published. */
Store *store_create(const char *path, GError **error);
void store_publish(Store *store);

/* After the first failure these do nothing; store_close reports it. A Run replaces the last. */
void store_insert(Store *store, TableId table, const void *row);
/* Gives an earlier file the size and time of `file`. */
void store_set_figures(Store *store, uint32_t index, const RecordedFile *file);
void store_commit(Store *store);

/* Overwrites the known secrets in a column of the rows so far. No copy of one stays in the file. */
void store_mask_again(Store *store, TableId table, const char *column, Secrets *secrets);

/* Stores the fragments of `text`: valid UTF-8, as words that each end with WORD_END. The result
 * points into `indices`, an array of uint32_t. */
Command store_command(Store *store, const GString *text, GArray *indices);

/* Stores valid UTF-8 as one fragment, and gives its index. */
uint32_t store_fragment(Store *store, const char *text);

/* Commits and frees. A file that was never published is removed. */
bool store_close(Store *store, GError **error);
