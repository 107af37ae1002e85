#include "report/format/html/packer.h"

#include "base/clock.h"

/* Commands can shrink a hundredfold. This much takes either side a few tenths of a second. */
enum { MAX_UNPACKED_BYTES = 32 << 20 };
enum { GZIP_WINDOW_BITS = MAX_WBITS + 16 }; /* zlib's way to ask for a gzip header */

const int64_t FINEST_STEPS[] = {[UNIT_NS] = NS_PER_US, [UNIT_BYTES] = 1024, [UNIT_COUNT] = 1};

static void pack(Packer *packer, const char *bytes, size_t length, int flush)
{
    z_stream *deflater = &packer->deflater;
    deflater->next_in = (uint8_t *)bytes;
    deflater->avail_in = length;
    do {
        uint8_t batch[BUFSIZ];
        deflater->next_out = batch;
        deflater->avail_out = sizeof batch;
        deflate(deflater, flush);
        g_byte_array_append(packer->packed, batch, sizeof batch - deflater->avail_out);
    } while (deflater->avail_out == 0);
}

static ssize_t pack_input(void *packer, const char *bytes, size_t length)
{
    pack(packer, bytes, length, Z_NO_FLUSH);
    return (ssize_t)length;
}

Packer *packer_new(void)
{
    Packer *packer = g_new0(Packer, 1);
    packer->packed = g_byte_array_new();
    packer->input = fopencookie(packer, "w", (cookie_io_functions_t){.write = pack_input});
    if (packer->input == nullptr ||
        deflateInit2(&packer->deflater, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("no memory for zlib");
    return packer;
}

void packer_add_number(Packer *packer, int64_t number)
{
    uint64_t rest = (uint64_t)number + 1;
    for (; rest > 0x7f; rest >>= 7)
        putc_unlocked((rest & 0x7f) | 0x80, packer->input);
    putc_unlocked(rest, packer->input);
}

void packer_add_figure(Packer *packer, int64_t figure, Unit unit)
{
    packer_add_number(packer, in_steps(figure, FINEST_STEPS[unit]));
}

json_object *packed_field(const char *key, const char *heading, Unit unit, int64_t step)
{
    return json_of({"key", json_text(key)}, {"heading", json_text(heading)},
                   {"scale", json_figure(step, unit)});
}

bool packers_fit(const Packer *first, const Packer *second, size_t room_bytes)
{
    return first->packed->len + (second ? second->packed->len : 0) < room_bytes &&
           first->deflater.total_in + (second ? second->deflater.total_in : 0) < MAX_UNPACKED_BYTES;
}

void packer_finish(Packer *packer, FILE *stream, const char *name)
{
    fclose(packer->input);
    pack(packer, nullptr, 0, Z_FINISH);
    g_autofree char *text = g_base64_encode(packer->packed->data, packer->packed->len);
    fprintf(stream, "<script type=\"text/plain\" data-name=\"%s\">%s</script>\n", name, text);
    deflateEnd(&packer->deflater);
    g_byte_array_unref(packer->packed);
    g_free(packer);
}
