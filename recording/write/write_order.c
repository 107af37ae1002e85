#include "recording/write/write_order.h"

#include <glib.h>
#include <sqlite3.h>

#include "recording/model/redo_log.h"

/* SQLite's own layer takes no more than its largest page at once. */
enum { MAX_WRITE_BYTES = 64 << 10 };

/* Kept in the file's handle, after the part that belongs to SQLite's own layer. */
typedef struct {
    sqlite3_io_methods methods; /* first, so that the handle leads here */
    const sqlite3_io_methods *plain;
    sqlite3_int64 committed_bytes;
    GByteArray *held; /* as a redo log */
    int result;       /* of the latest write */
} Ordering;

static Ordering *ordering_of(const sqlite3_file *file)
{
    return (Ordering *)file->pMethods;
}

/* The store turns cache spilling off, so SQLite reads no page back before the commit ends. */
static int write_or_hold(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    Ordering *ordering = ordering_of(file);
    if (offset >= ordering->committed_bytes)
        return ordering->plain->xWrite(file, data, size, offset);
    redo_log_add(ordering->held, offset, data, size);
    return SQLITE_OK;
}

static bool write_bytes(void *file, const void *data, size_t size, int64_t offset)
{
    Ordering *ordering = ordering_of(file);
    for (size_t at = 0; at < size; at += MAX_WRITE_BYTES) {
        ordering->result =
            ordering->plain->xWrite(file, (const char *)data + at,
                                    (int)MIN(size - at, MAX_WRITE_BYTES), offset + (int64_t)at);
        if (ordering->result != SQLITE_OK)
            return false;
    }
    return true;
}

static int write_held_pages(sqlite3_file *file)
{
    Ordering *ordering = ordering_of(file);
    GByteArray *log = ordering->held;
    int result = ordering->plain->xFileSize(file, &ordering->committed_bytes);
    if (result == SQLITE_OK && log->len > 0) {
        redo_log_seal(log);
        /* On a disk with no room for the log, the commit is still worth having. */
        write_bytes(file, log->data, log->len, ordering->committed_bytes);
        result = redo_log_replay(log->data, log->len, write_bytes, file)
                     ? ordering->plain->xTruncate(file, ordering->committed_bytes)
                     : ordering->result;
    }
    g_byte_array_set_size(log, 0);
    return result;
}

/* SQLITE_FCNTL_SYNC ends each commit and each rollback, even with syncing off. */
static int control(sqlite3_file *file, int operation, void *argument)
{
    return operation == SQLITE_FCNTL_SYNC
               ? write_held_pages(file)
               : ordering_of(file)->plain->xFileControl(file, operation, argument);
}

static int close_file(sqlite3_file *file)
{
    Ordering *ordering = ordering_of(file);
    g_byte_array_unref(ordering->held);
    return ordering->plain->xClose(file);
}

static sqlite3_vfs *plain_vfs;

static int open_file(sqlite3_vfs *, const char *name, sqlite3_file *file, int flags, int *granted)
{
    int result = plain_vfs->xOpen(plain_vfs, name, file, flags, granted);
    if (result != SQLITE_OK || (flags & SQLITE_OPEN_MAIN_DB) == 0)
        return result;
    Ordering *ordering = (Ordering *)((char *)file + plain_vfs->szOsFile);
    *ordering =
        (Ordering){.methods = *file->pMethods, .plain = file->pMethods, .held = g_byte_array_new()};
    ordering->methods.xWrite = write_or_hold;
    ordering->methods.xFileControl = control;
    ordering->methods.xClose = close_file;
    file->pMethods = &ordering->methods;
    return SQLITE_OK;
}

const char *new_pages_first_vfs(void)
{
    static sqlite3_vfs vfs;
    if (plain_vfs == nullptr) {
        plain_vfs = sqlite3_vfs_find(nullptr);
        vfs = *plain_vfs;
        vfs.szOsFile += sizeof(Ordering);
        vfs.xOpen = open_file;
        vfs.zName = "new-pages-first";
        sqlite3_vfs_register(&vfs, false);
    }
    return vfs.zName;
}
