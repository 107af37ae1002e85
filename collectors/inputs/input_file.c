#include "collectors/inputs/input_file.h"

#include <endian.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "toolchains/c_source.h"
#include "toolchains/compiler_inputs.h"

/* A file is held in memory whole. SQLite's amalgamation has 9 MiB. */
enum { MAX_INPUT_BYTES = 16 << 20 };

RecordedFile version_of(const struct stat *status)
{
    uint64_t time_us = (uint64_t)status->st_mtim.tv_sec * G_USEC_PER_SEC +
                       (uint64_t)(status->st_mtim.tv_nsec / NS_PER_US);
    return (RecordedFile){.size_bytes = status->st_size, .modified_unix_us = (int64_t)time_us};
}

/* Recordings are compared by this, so it must not change. The quick hash could be solved for a few
 * unknown bytes of a file, so only a one-way function of it is stored. */
static int64_t digest_of(const char *text, size_t size)
{
    uint64_t words[4] = {htole64(hash_bytes(HASH_START, text, size))};
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)words, sizeof *words);
    g_checksum_get_digest(checksum, (guint8 *)words, &(gsize){sizeof words});
    return (int64_t)(le64toh(words[0]) & MAX_FIGURE);
}

static char *read_unchanged(int fd, const struct stat *before)
{
    char start[TOOL_OUTPUT_MAGIC_BYTES + 1] = {};
    if (before->st_size > MAX_INPUT_BYTES || pread(fd, start, sizeof start - 1, 0) < 0 ||
        is_tool_output(start))
        return nullptr;
    size_t size = (size_t)before->st_size;
    g_autofree char *text = g_try_malloc(size + 1);
    struct stat after;
    if (text == nullptr || pread(fd, text, size, 0) != before->st_size || fstat(fd, &after) != 0 ||
        after.st_size != before->st_size ||
        memcmp(&after.st_mtim, &before->st_mtim, sizeof after.st_mtim) != 0)
        return nullptr;
    text[size] = '\0';
    return g_steal_pointer(&text);
}

bool input_file_read(int fd, const struct stat *status, const char *path, GString *includes,
                     RawInput *input)
{
    g_autofree char *text = read_unchanged(fd, status);
    close(fd);
    if (text == nullptr)
        return false;
    size_t size = (size_t)status->st_size;
    row_clear(TABLE_INPUT, &input->row);
    input->row.file = version_of(status);
    input->row.digest = digest_of(text, size);
    g_string_truncate(includes, 0);
    if (strlen(text) == size)
        c_source_scan(path, text, &input->row.code, includes);
    input->path = path;
    input->includes = (Strings){includes->str, includes->len};
    return true;
}
