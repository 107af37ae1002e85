#include "report/format/document.h"

static void block_clear(void *data)
{
    Block *block = data;
    g_free(block->text);
    g_free(block->link);
    g_clear_pointer(&block->bars, g_array_unref);
    g_free(block->columns);
    g_clear_pointer(&block->cells, g_ptr_array_unref);
}

Document *document_new(void)
{
    Document *document = g_array_new(false, false, sizeof(Block));
    g_array_set_clear_func(document, block_clear);
    return document;
}

static Block *add_block(Document *document, Block block)
{
    g_array_append_val(document, block);
    return &g_array_index(document, Block, document->len - 1);
}

static Block *last_block(const Document *document, BlockType type)
{
    Block *last = document->len > 0 ? &g_array_index(document, Block, document->len - 1) : nullptr;
    return last != nullptr && last->type == type ? last : nullptr;
}

void document_add(Document *document, BlockType type, Tone tone, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (type == BLOCK_TABLE)
        g_ptr_array_add(last_block(document, BLOCK_TABLE)->cells, text);
    else
        add_block(document, (Block){.type = type, .tone = tone, .text = text});
}

void document_paragraphs(Document *document, Tone tone, const GPtrArray *texts)
{
    for (guint i = 0; i < texts->len; i++)
        document_paragraph(document, tone, "%s", (const char *)texts->pdata[i]);
}

void document_add_cells(Document *document, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        document_cell(document, "%s", texts[i] ?: "-");
}

void document_link(Document *document, const char *key, size_t value)
{
    g_array_index(document, Block, document->len - 1).link = g_strdup_printf("%s=%zu", key, value);
}

void document_bar(Document *document, const char *label, double share)
{
    Block *block = last_block(document, BLOCK_BARS);
    if (block == nullptr) {
        block = add_block(document, (Block){.type = BLOCK_BARS});
        block->bars = g_array_new(false, false, sizeof(Bar));
    }
    g_array_append_vals(block->bars, &(Bar){label, share > 0 ? MIN(share, 1) : 0}, 1);
}

void document_table(Document *document, const TableColumn *columns, size_t count)
{
    Block *table = add_block(document, (Block){.type = BLOCK_TABLE, .column_count = count});
    table->columns = g_memdup2(columns, count * sizeof *columns);
    table->cells = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < count; i++)
        document_cell(document, "%s", columns[i].heading);
}
