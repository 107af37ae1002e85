/* Writes rows to a recording's SQLite file. For one thread at a time. */
#pragma once

#include "recording/model/recording.h"

typedef struct Store Store;

/* Starts a private file beside `path`, which itself stays untouched until store_publish. Fails if
 * `path` exists and is anything but an earlier recording or an empty file. With no path, the store
 * is in memory, and cannot be published. */
Store *store_create(const char *path, GError **error);
void store_publish(Store *store);

/* After the first failure these do nothing; store_close reports it. A Run replaces the last. */
void store_insert(Store *store, TableId table, const void *row);
void store_commit(Store *store);
bool store_has_failed(const Store *store);

/* Offers `edit` the column's text in each row. It may change that, though not its length, and
 * returns whether it did. No copy of the old text stays in the file. */
void store_overwrite(Store *store, TableId table, const char *column,
                     bool (*edit)(char *text, void *data), void *data);

/* Stores the fragments of `text`: valid UTF-8, as words that each end with WORD_END. The result
 * points into `indices`, an array of uint32_t. */
Command store_command(Store *store, const GString *text, GArray *indices);

/* Commits and frees. A file that was never published is removed. */
bool store_close(Store *store, GError **error);
