#include "collectors/bpf/file_events.h"

#include <string.h>

#include "base/hash.h"
#include "base/paths.h"

/* Most events are of a header or a library that the build has opened before. So the decoded text is
 * kept, in a slot chosen by the event's hash. To bound the memory, all long ones share a slot. */
enum { SLOT_COUNT = 1 << 14, MOST_SLOT_BYTES = 384 };

typedef struct {
    uint64_t hash;
    uint32_t listed_bytes, path_offset; /* both 0 without a path */
    char text[];                        /* as in FileEvent: `listed`, and then `named` or nothing */
} Decoded;

struct FileDecoder {
    GString *path, *named, *text;
    Decoded *slots[SLOT_COUNT];
};

FileDecoder *file_decoder_new(void)
{
    FileDecoder *decoder = g_new0(FileDecoder, 1);
    decoder->path = g_string_new(nullptr);
    decoder->named = g_string_new(nullptr);
    decoder->text = g_string_new(nullptr);
    return decoder;
}

void file_decoder_free(FileDecoder *decoder)
{
    g_string_free(decoder->path, true);
    g_string_free(decoder->named, true);
    g_string_free(decoder->text, true);
    for (size_t i = 0; i < SLOT_COUNT; i++)
        g_free(decoder->slots[i]);
    g_free(decoder);
}

const char *path_from_names(GString *out, Strings names)
{
    if (names.size == 0)
        return g_string_assign(out, "/")->str;
    char *start = g_string_set_size(out, names.size)->str + names.size;
    for (size_t at = 0, length; at < names.size; at += length + 1) {
        length = strnlen(names.data + at, names.size - at - 1);
        start = memcpy(start - length, names.data + at, length);
        *--start = '/';
    }
    return out->str;
}

static Decoded *decode(FileDecoder *decoder, const struct file_details *details, Strings texts)
{
    GString *text = g_string_set_size(decoder->text, sizeof(Decoded));
    Decoded head = {};
    if (details->file_bytes > 0) {
        raw_files_append(text,
                         path_from_names(decoder->path, (Strings){texts.data, details->file_bytes}),
                         details->size_bytes, details->modified_unix_us);
        head.listed_bytes = (uint32_t)(text->len - sizeof head);
        head.path_offset = head.listed_bytes - (uint32_t)decoder->path->len - 1;
    }
    if (details->name_bytes > 0) {
        size_t before = details->file_bytes + details->name_bytes;
        path_from_names(decoder->path, (Strings){texts.data + before, texts.size - before});
        g_string_append(text, path_resolve(decoder->named, decoder->path->str,
                                           texts.data + details->file_bytes));
    }
    return g_memdup2(memcpy(text->str, &head, sizeof head), text->len + 1);
}

FileEvent file_decoder_read(FileDecoder *decoder, const struct file_event *event, size_t size)
{
    const struct file_details *details = &event->details;
    const char *start = (const char *)&details->size_bytes, *end = (const char *)event + size;
    uint64_t hash = hash_bytes(HASH_START, start, (size_t)(end - start));
    Decoded **slot = &decoder->slots[end - start <= MOST_SLOT_BYTES ? hash % SLOT_COUNT : 0];
    if (*slot == nullptr || (*slot)->hash != hash) {
        g_free(*slot);
        *slot = decode(decoder, details, (Strings){(const char *)(event + 1), size - sizeof *event});
        (*slot)->hash = hash;
    }
    const Decoded *decoded = *slot;
    const char *named = decoded->text + decoded->listed_bytes;
    return (FileEvent){
        .program = details->program,
        .access = details->access,
        .listed = {decoded->text, decoded->listed_bytes},
        .path = decoded->listed_bytes > 0 ? decoded->text + decoded->path_offset : nullptr,
        .named = *named != '\0' ? named : nullptr};
}
