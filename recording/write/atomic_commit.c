#include "recording/write/atomic_commit.h"

#include <glib.h>

#include "recording/model/redo_log.h"

/* The default VFS writes no more than SQLite's largest page at once. */
enum { MAX_WRITE_BYTES = 64 << 10 };

typedef struct {
    sqlite3_io_methods methods; /* first, so that the file's handle leads here */
    const sqlite3_io_methods *plain;
    sqlite3_int64 committed_bytes;
    GByteArray *held; /* as a redo log */
    int result;       /* of the latest write */
} RedoFile;

static RedoFile *redo_of(const sqlite3_file *file)
{
    return (RedoFile *)file->pMethods;
}

/* The store turns cache spilling off, so SQLite reads no page back before the commit ends. */
static int write_or_hold(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    RedoFile *redo = redo_of(file);
    if (offset >= redo->committed_bytes)
        return redo->plain->xWrite(file, data, size, offset);
    redo_log_add(redo->held, offset, data, size);
    return SQLITE_OK;
}

static bool write_bytes(void *file, const void *data, size_t size, int64_t offset)
{
    RedoFile *redo = redo_of(file);
    for (size_t at = 0; at < size; at += MAX_WRITE_BYTES) {
        redo->result =
            redo->plain->xWrite(file, (const char *)data + at, (int)MIN(size - at, MAX_WRITE_BYTES),
                                offset + (int64_t)at);
        if (redo->result != SQLITE_OK)
            return false;
    }
    return true;
}

static int write_held_pages(sqlite3_file *file)
{
    RedoFile *redo = redo_of(file);
    GByteArray *log = redo->held;
    int result = redo->plain->xFileSize(file, &redo->committed_bytes);
    if (result == SQLITE_OK && log->len > 0) {
        redo_log_seal(log);
        /* On a disk with no room for the log, the commit is still worth having. */
        write_bytes(file, log->data, log->len, redo->committed_bytes);
        result = redo_log_replay(log->data, log->len, write_bytes, file)
                     ? redo->plain->xTruncate(file, redo->committed_bytes)
                     : redo->result;
    }
    g_byte_array_set_size(log, 0);
    return result;
}

/* SQLITE_FCNTL_SYNC ends each commit and each rollback, even with syncing off. */
static int control(sqlite3_file *file, int operation, void *argument)
{
    return operation == SQLITE_FCNTL_SYNC
               ? write_held_pages(file)
               : redo_of(file)->plain->xFileControl(file, operation, argument);
}

static int close_file(sqlite3_file *file)
{
    RedoFile *redo = redo_of(file);
    file->pMethods = redo->plain;
    g_byte_array_unref(redo->held);
    g_free(redo);
    return file->pMethods->xClose(file);
}

void atomic_commit_enable(sqlite3 *database)
{
    sqlite3_file *file;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    RedoFile *redo = g_new(RedoFile, 1);
    *redo =
        (RedoFile){.methods = *file->pMethods, .plain = file->pMethods, .held = g_byte_array_new()};
    redo->methods.xWrite = write_or_hold;
    redo->methods.xFileControl = control;
    redo->methods.xClose = close_file;
    file->pMethods = &redo->methods;
}
