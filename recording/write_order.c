#include "recording/write_order.h"

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>

typedef struct {
    sqlite3_int64 offset;
    GBytes *data;
} HeldPage;

/* Kept in the file's handle, after the part that belongs to SQLite's own layer. */
typedef struct {
    sqlite3_io_methods methods; /* first, so that the handle leads here */
    const sqlite3_io_methods *plain;
    sqlite3_int64 committed_bytes;
    GArray *held;
} Ordering;

static Ordering *ordering_of(const sqlite3_file *file)
{
    return (Ordering *)file->pMethods;
}

static void held_page_clear(void *page)
{
    g_bytes_unref(((HeldPage *)page)->data);
}

/* The store turns cache spilling off, so SQLite reads no page back before the commit ends. */
static int write_or_hold(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    Ordering *ordering = ordering_of(file);
    if (offset >= ordering->committed_bytes)
        return ordering->plain->xWrite(file, data, size, offset);
    HeldPage page = {offset, g_bytes_new(data, size)};
    g_array_append_val(ordering->held, page);
    return SQLITE_OK;
}

static int write_held_pages(sqlite3_file *file)
{
    Ordering *ordering = ordering_of(file);
    int result = SQLITE_OK;
    for (guint i = 0; i < ordering->held->len && result == SQLITE_OK; i++) {
        const HeldPage *page = &g_array_index(ordering->held, HeldPage, i);
        gsize size;
        const void *data = g_bytes_get_data(page->data, &size);
        result = ordering->plain->xWrite(file, data, (int)size, page->offset);
    }
    g_array_set_size(ordering->held, 0);
    return result ?: ordering->plain->xFileSize(file, &ordering->committed_bytes);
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
    g_array_unref(ordering->held);
    return ordering->plain->xClose(file);
}

static sqlite3_vfs *plain_vfs;

static int open_file(G_GNUC_UNUSED sqlite3_vfs *vfs, const char *name, sqlite3_file *file,
                     int flags, int *granted)
{
    int result = plain_vfs->xOpen(plain_vfs, name, file, flags, granted);
    if (result != SQLITE_OK || (flags & SQLITE_OPEN_MAIN_DB) == 0)
        return result;
    Ordering *ordering = (Ordering *)((char *)file + plain_vfs->szOsFile);
    *ordering = (Ordering){.methods = *file->pMethods,
                           .plain = file->pMethods,
                           .held = g_array_new(false, false, sizeof(HeldPage))};
    g_array_set_clear_func(ordering->held, held_page_clear);
    ordering->methods.xWrite = write_or_hold;
    ordering->methods.xFileControl = control;
    ordering->methods.xClose = close_file;
    file->pMethods = &ordering->methods;
    return SQLITE_OK;
}

const char *new_pages_first_vfs(void)
{
    static sqlite3_vfs vfs;
    if (plain_vfs == NULL) {
        plain_vfs = sqlite3_vfs_find(NULL);
        vfs = *plain_vfs;
        vfs.szOsFile += sizeof(Ordering);
        vfs.xOpen = open_file;
        vfs.zName = "new-pages-first";
        sqlite3_vfs_register(&vfs, false);
    }
    return vfs.zName;
}
