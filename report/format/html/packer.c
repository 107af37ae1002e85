#include "report/format/html/packer.h"

#include <zlib.h>

enum {
    BATCH_BYTES = 1 << 16,
    LONGEST_NUMBER_BYTES = 10,
    GZIP_WINDOW_BITS = MAX_WBITS + 16, /* zlib's way to ask for a gzip header */
};

struct Packer {
    z_stream deflater;
    GByteArray *packed;
    size_t waiting_bytes;
    uint8_t waiting[BATCH_BYTES];
};

Packer *packer_new(void)
{
    Packer *packer = g_new0(Packer, 1);
    packer->packed = g_byte_array_new();
    if (deflateInit2(&packer->deflater, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("no memory for zlib");
    return packer;
}

void packer_free(Packer *packer)
{
    deflateEnd(&packer->deflater);
    g_byte_array_unref(packer->packed);
    g_free(packer);
}

static void pack_waiting(Packer *packer, int flush)
{
    z_stream *deflater = &packer->deflater;
    deflater->next_in = packer->waiting;
    deflater->avail_in = packer->waiting_bytes;
    packer->waiting_bytes = 0;
    do {
        uint8_t batch[BATCH_BYTES];
        deflater->next_out = batch;
        deflater->avail_out = sizeof batch;
        deflate(deflater, flush);
        g_byte_array_append(packer->packed, batch, sizeof batch - deflater->avail_out);
    } while (deflater->avail_out == 0);
}

void packer_add(Packer *packer, const void *bytes, size_t length)
{
    for (size_t added = 0, part; added < length; added += part) {
        if (packer->waiting_bytes == BATCH_BYTES)
            pack_waiting(packer, Z_NO_FLUSH);
        part = MIN(length - added, BATCH_BYTES - packer->waiting_bytes);
        memcpy(packer->waiting + packer->waiting_bytes, (const uint8_t *)bytes + added, part);
        packer->waiting_bytes += part;
    }
}

static ssize_t add_from_stream(void *packer, const char *bytes, size_t length)
{
    packer_add(packer, bytes, length);
    return (ssize_t)length;
}

FILE *packer_open_stream(Packer *packer)
{
    return fopencookie(packer, "w", (cookie_io_functions_t){.write = add_from_stream});
}

void packer_add_number(Packer *packer, int64_t number)
{
    if (packer->waiting_bytes + LONGEST_NUMBER_BYTES > BATCH_BYTES)
        pack_waiting(packer, Z_NO_FLUSH);
    uint64_t rest = (uint64_t)number + 1;
    for (; rest > 0x7f; rest >>= 7)
        packer->waiting[packer->waiting_bytes++] = (rest & 0x7f) | 0x80;
    packer->waiting[packer->waiting_bytes++] = rest;
}

size_t packer_packed_bytes(const Packer *packer)
{
    return packer->packed->len;
}

size_t packer_unpacked_bytes(const Packer *packer)
{
    return packer->deflater.total_in;
}

void packer_write(Packer *packer, FILE *stream, const char *name)
{
    pack_waiting(packer, Z_FINISH);
    g_autofree char *text = g_base64_encode(packer->packed->data, packer->packed->len);
    fprintf(stream, "<script type=\"text/plain\" data-name=\"%s\">%s</script>\n", name, text);
}
