/* A recording has no journal file, since it must open when copied alone after a crash. Yet even
 * appending a row can move older rows from one page to another. This SQLite VFS makes each
 * commit all or nothing, within the one file:
 *
 * 1. It writes the new pages, to which nothing points yet.
 * 2. After them it writes a redo log, of the old pages that change.
 * 3. It overwrites those pages.
 * 4. It cuts the log off again. */
#pragma once

/* The name to give sqlite3_open_v2. For one thread at a time. */
const char *redo_vfs_name(void);
