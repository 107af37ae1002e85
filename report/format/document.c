#include "report/format/document.h"

static void block_clear(void *data)
{
    Block *block = data;
    g_clear_pointer(&block->bars, g_array_unref);
    g_clear_pointer(&block->columns, g_array_unref);
    g_clear_pointer(&block->cells, g_ptr_array_unref);
}

Document *document_new(void)
{
    Document *document = g_new(Document, 1);
    document->blocks = g_array_new(false, false, sizeof(Block));
    g_array_set_clear_func(document->blocks, block_clear);
    document->storage = g_string_chunk_new(4096);
    return document;
}

void document_free(Document *document)
{
    g_array_unref(document->blocks);
    g_string_chunk_free(document->storage);
    g_free(document);
}

static Block *add_block(Document *document, Block block)
{
    g_array_append_val(document->blocks, block);
    return &g_array_index(document->blocks, Block, document->blocks->len - 1);
}

static Block *last_block(const Document *document, BlockType type)
{
    GArray *blocks = document->blocks;
    Block *last = blocks->len > 0 ? &g_array_index(blocks, Block, blocks->len - 1) : nullptr;
    return last != nullptr && last->type == type ? last : nullptr;
}

G_GNUC_PRINTF(2, 0)
static char *keep(Document *document, const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    return g_string_chunk_insert(document->storage, text);
}

/* The formatted text of the variadic function that this stands in. */
#define FORMATTED(document, format)                     \
    ({                                                  \
        va_list arguments;                              \
        va_start(arguments, format);                    \
        char *kept = keep(document, format, arguments); \
        va_end(arguments);                              \
        kept;                                           \
    })

void document_title(Document *document, const char *format, ...)
{
    const char *text = FORMATTED(document, format);
    add_block(document, (Block){.type = BLOCK_TITLE, .tone = TONE_STRONG, .text = text});
}

void document_paragraph(Document *document, Tone tone, const char *format, ...)
{
    const char *text = FORMATTED(document, format);
    add_block(document, (Block){.type = BLOCK_PARAGRAPH, .tone = tone, .text = text});
}

void document_detail(Document *document, Tone tone, const char *format, ...)
{
    const char *text = FORMATTED(document, format);
    add_block(document, (Block){.type = BLOCK_DETAIL, .tone = tone, .text = text});
}

void document_verbatim(Document *document, const char *text)
{
    document_detail(document, TONE_FAINT, "%s", text);
    last_block(document, BLOCK_DETAIL)->verbatim = true;
}

void document_bar(Document *document, const char *label, double share)
{
    Block *block = last_block(document, BLOCK_BARS);
    if (block == nullptr) {
        block = add_block(document, (Block){.type = BLOCK_BARS});
        block->bars = g_array_new(false, false, sizeof(Bar));
    }
    Bar bar = {g_string_chunk_insert(document->storage, label), share > 0 ? MIN(share, 1) : 0};
    g_array_append_val(block->bars, bar);
}

void document_table(Document *document, const TableColumn *columns, size_t count)
{
    Block *table = add_block(document, (Block){.type = BLOCK_TABLE});
    table->columns = g_array_new(false, false, sizeof(TableColumn));
    table->cells = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        TableColumn column = columns[i];
        column.heading = g_string_chunk_insert(document->storage, column.heading);
        g_array_append_val(table->columns, column);
    }
}

void document_cell(Document *document, const char *format, ...)
{
    Block *table = last_block(document, BLOCK_TABLE);
    g_assert(table != nullptr);
    g_ptr_array_add(table->cells, FORMATTED(document, format));
}

size_t table_row_count(const Block *table)
{
    return table->cells->len / table->columns->len;
}

const char *table_cell(const Block *table, size_t row, size_t column)
{
    return g_ptr_array_index(table->cells, row * table->columns->len + column);
}
