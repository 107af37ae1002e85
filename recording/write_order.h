/* A recording has no journal, since it must open when copied alone after a crash. SQLite writes a
 * commit's pages in ascending order, so a table's root could be left pointing at pages that never
 * arrived, which would lose the whole table. This file system layer writes the new pages first.
 * Rows are only ever appended, so a commit that is cut anywhere then loses only its own rows. */
#pragma once

/* The name to give sqlite3_open_v2. For one thread at a time. */
const char *new_pages_first_vfs(void);
