/* A recording has no journal file, since it must open when copied alone after a crash. Yet even
 * appending a row can move older rows from one page to another. These file methods make each
 * commit all or nothing, within the one file:
 *
 * 1. It writes the new pages, to which nothing points yet.
 * 2. After them it writes a redo log, of the old pages that change.
 * 3. It overwrites those pages.
 * 4. It cuts the log off again. */
#pragma once

#include <sqlite3.h>

/* For a database that has just been opened on an empty file. */
void atomic_commit_enable(sqlite3 *database);
