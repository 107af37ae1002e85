#include "recording/model/redo_log.h"

#include <string.h>
#include <zlib.h>

/* Numbers are little-endian. Each header is followed by its page. */
typedef struct {
    uint64_t offset;
    uint64_t size;
} PageHeader;

typedef struct {
    uint64_t log_bytes; /* before the trailer */
    uint64_t crc;
    char magic[8];
} Trailer;

/* No text in a recording has these bytes. */
#define MAGIC "\xffredo\0\0\xff"

void redo_log_add(GByteArray *log, int64_t offset, const void *page, size_t size)
{
    PageHeader header = {GUINT64_TO_LE(offset), GUINT64_TO_LE(size)};
    g_byte_array_append(log, (const uint8_t *)&header, sizeof header);
    g_byte_array_append(log, page, size);
}

void redo_log_seal(GByteArray *log)
{
    Trailer trailer = {.log_bytes = GUINT64_TO_LE(log->len),
                       .crc = GUINT64_TO_LE(crc32_z(0, log->data, log->len))};
    memcpy(trailer.magic, MAGIC, sizeof trailer.magic);
    g_byte_array_append(log, (const uint8_t *)&trailer, sizeof trailer);
}

bool redo_log_replay(const uint8_t *bytes, size_t size, RedoWriter *write, void *target)
{
    Trailer trailer;
    if (size < sizeof trailer)
        return false;
    const uint8_t *end = bytes + size - sizeof trailer;
    memcpy(&trailer, end, sizeof trailer);
    uint64_t left = GUINT64_FROM_LE(trailer.log_bytes);
    if (memcmp(trailer.magic, MAGIC, sizeof trailer.magic) != 0 || left > size - sizeof trailer ||
        crc32_z(0, end - left, left) != GUINT64_FROM_LE(trailer.crc))
        return false;
    while (left >= sizeof(PageHeader)) {
        PageHeader header;
        memcpy(&header, end - left, sizeof header);
        left -= sizeof header;
        uint64_t page_bytes = GUINT64_FROM_LE(header.size);
        if (page_bytes > left ||
            !write(target, end - left, page_bytes, (int64_t)GUINT64_FROM_LE(header.offset)))
            return false;
        left -= page_bytes;
    }
    return true;
}
