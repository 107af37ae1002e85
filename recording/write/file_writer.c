#include "recording/write/file_writer.h"

#include "base/decimal.h"
#include "base/hash.h"
#include "base/order.h"
#include "base/paths.h"
#include "base/recent_set.h"
#include "recording/write/fragments.h"
#include "toolchains/build_servers.h"

struct FileWriter {
    Store *store;
    PathMask *mask;
    void *data;
    Fragments *numbers; /* of the files, by the text that raw_files_append made */
    RecentSet written;  /* paths */
    GArray *indices;    /* of the set at hand */
    GArray *bounds;
};

void raw_files_append(GString *files, const char *path, int64_t size_bytes,
                      int64_t modified_unix_us)
{
    char figures[2 * MAX_DECIMAL_LENGTH + 1], *end = figures + sizeof figures;
    char *start = decimal_before(end, modified_unix_us);
    *--start = ' ';
    start = decimal_before(start, size_bytes);
    g_string_append_len(files, start, end - start);
    g_string_append_len(files, path, (gssize)strlen(path) + 1);
}

const char *raw_file_parse(const char *text, RecordedFile *file)
{
    char *rest;
    int64_t size_bytes = strtoll(text, &rest, 10), modified_unix_us = strtoll(rest, &rest, 10);
    file->size_bytes = MIN(size_bytes, MAX_FIGURE);
    file->modified_unix_us = MIN(modified_unix_us, MAX_FIGURE);
    return rest;
}

/* `file` lies within `row`, and is filled in from `text`. */
static void store_row(const FileWriter *writer, const char *text, TableId table, const void *row,
                      RecordedFile *file)
{
    const char *path = writer->mask(writer->data, raw_file_parse(text, file));
    g_autoptr(GString) directory = g_string_new(nullptr);
    file->directory = path_parent(directory, path);
    file->name = path_name(path);
    store_insert(writer->store, table, row);
}

static void store_file(const char *text, void *writer)
{
    RecordedFile file = {};
    store_row(writer, text, TABLE_FILE, &file, &file);
}

FileWriter *file_writer_new(Store *store, PathMask *mask, void *data)
{
    FileWriter *writer = g_new(FileWriter, 1);
    *writer = (FileWriter){.store = store,
                           .mask = mask,
                           .data = data,
                           .numbers = fragments_new(store_file, writer),
                           .written = recent_set_new(),
                           .indices = g_array_new(false, false, sizeof(uint32_t)),
                           .bounds = g_array_new(false, false, sizeof(uint32_t))};
    return writer;
}

void file_writer_free(FileWriter *writer)
{
    fragments_free(writer->numbers);
    recent_set_clear(&writer->written);
    g_array_unref(writer->indices);
    g_array_unref(writer->bounds);
    g_free(writer);
}

static bool may_keep(FileWriter *writer, const RawFiles *raw, const char *path)
{
    if (raw->by_toolchain && raw->access != ACCESS_WROTE)
        return true;
    uint64_t key = hash_text(HASH_START, path);
    bool was_written = raw->access == ACCESS_WROTE || recent_set_has(&writer->written, key);
    if (was_written)
        recent_set_add(&writer->written, key);
    return was_written || raw->access == ACCESS_NEEDED || raw->access == ACCESS_GROUP ||
           raw->access == ACCESS_MEMBERS || is_jvm_source(path);
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static FileSet find_runs(GArray *indices, GArray *bounds)
{
    g_array_sort(indices, ascending);
    g_array_set_size(bounds, 0);
    for (guint i = 0; i < indices->len; i++) {
        uint32_t index = g_array_index(indices, uint32_t, i);
        if (i == 0 || index > g_array_index(indices, uint32_t, i - 1) + 1)
            g_array_append_vals(bounds, (uint32_t[]){index, index}, 2);
        g_array_index(bounds, uint32_t, bounds->len - 1) = index;
    }
    return (FileSet){(const uint32_t *)bounds->data, bounds->len};
}

void file_writer_set_figures(FileWriter *writer, const char *path, const RecordedFile *file)
{
    g_autoptr(GString) listed = g_string_new(nullptr);
    raw_files_append(listed, path, UNKNOWN, UNKNOWN);
    store_set_figures(writer->store, fragments_intern(writer->numbers, listed->str), file);
}

static void set_figures(FileWriter *writer, Strings files)
{
    for (size_t at = 0; at < files.size; at += strlen(files.data + at) + 1) {
        RecordedFile file;
        const char *path = raw_file_parse(files.data + at, &file);
        file_writer_set_figures(writer, path, &file);
    }
}

void file_writer_add(FileWriter *writer, const RawFiles *raw)
{
    if (raw->only_figures) {
        set_figures(writer, raw->files);
        return;
    }
    if (raw->rule_role != RULE_NONE) {
        RuleFile row = {.process = raw->process, .role = raw->rule_role};
        store_row(writer, raw->files.data, TABLE_RULE_FILE, &row, &row.file);
        return;
    }
    g_array_set_size(writer->indices, 0);
    for (size_t at = 0; at < raw->files.size; at += strlen(raw->files.data + at) + 1) {
        const char *text = raw->files.data + at, *path = strchr(text, '/');
        if (path != nullptr && may_keep(writer, raw, path))
            g_array_append_vals(writer->indices,
                                &(uint32_t){fragments_intern(writer->numbers, text)}, 1);
    }
    if (writer->indices->len > 0 || raw->access == ACCESS_NEEDED)
        store_insert(writer->store, TABLE_FILE_USE,
                     &(FileUse){raw->process, raw->time_ns, raw->access, raw->is_declared,
                                find_runs(writer->indices, writer->bounds)});
}
