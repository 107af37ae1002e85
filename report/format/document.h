/* Output for people, described once and rendered for a terminal, as Markdown or as HTML.
 * All text is taken literally and copied: the renderers escape it. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* TONE_PATH is faint and never wrapped, so that it can be copied. */
typedef enum { TONE_PLAIN, TONE_STRONG, TONE_FAINT, TONE_PATH, TONE_BAD } Tone;

typedef enum {
    FIT_NAME,   /* to the left; shortened in the middle where the terminal is too narrow */
    FIT_FIGURE, /* to the right; never shortened */
    FIT_WORD,   /* to the left; never shortened */
    FIT_REMARK, /* to the left; the last column only, where it wraps */
} Fit;

typedef struct {
    const char *heading; /* the first column's is the table's title */
    Fit fit;
    int drop_priority; /* a narrow terminal drops the highest first, and never a 0 */
} TableColumn;

typedef enum {
    BLOCK_TITLE,
    BLOCK_PARAGRAPH,
    BLOCK_DETAIL,
    BLOCK_CODE,
    BLOCK_BARS,
    BLOCK_TABLE,
    BLOCK_DRAWING, /* markup, which is not escaped: only for a document that becomes HTML */
} BlockType;

typedef struct {
    const char *label;
    double share;
} Bar;

typedef struct {
    BlockType type;
    Tone tone;
    char *text;
    char *link;           /* see document_link; or null */
    GArray *bars;         /* of Bar */
    TableColumn *columns; /* read their headings from `cells` */
    size_t column_count;
    GPtrArray *cells; /* of text, row after row, from the headings on */
} Block;

typedef GArray Document; /* of Block */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, g_array_unref)

Document *document_new(void);

/* Adds a block of text or, for BLOCK_TABLE, a cell to the last block. Use it by the names below. */
void document_add(Document *document, BlockType type, Tone tone, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

#define document_title(document, ...) document_add(document, BLOCK_TITLE, TONE_STRONG, __VA_ARGS__)
/* Starts after a blank line. */
#define document_paragraph(document, tone, ...) \
    document_add(document, BLOCK_PARAGRAPH, tone, __VA_ARGS__)
/* One for each of `texts`. */
void document_paragraphs(Document *document, Tone tone, const GPtrArray *texts);
/* An indented line, or a list item, under whatever came before. */
#define document_detail(document, tone, ...) document_add(document, BLOCK_DETAIL, tone, __VA_ARGS__)
/* A line to copy, under a paragraph or another such line. It is never wrapped. */
#define document_code(document, ...) document_add(document, BLOCK_CODE, TONE_PLAIN, __VA_ARGS__)
/* Links the last block of text to a view of the HTML report, such as "job=12": page/state.js lists
 * the keys. Other formats leave it out. */
void document_link(Document *document, const char *key, size_t value);
#define document_drawing(document, markup) \
    document_add(document, BLOCK_DRAWING, TONE_PLAIN, "%s", markup)
/* Bars that follow one another share a line. `label` is a constant, which also names the bar's
 * colour in page/theme.css. `share` is from 0 to 1. */
void document_bar(Document *document, const char *label, double share);

/* Starts a table, which document_cell then fills row by row. One without a row is not shown. */
void document_table(Document *document, const TableColumn *columns, size_t count);
#define document_cell(document, ...) document_add(document, BLOCK_TABLE, TONE_PLAIN, __VA_ARGS__)

/* Several cells, one for each text: document_cells(document, name, "yes"). Null is shown as "-". */
#define document_cells(document, ...)                           \
    document_add_cells(document, (const char *[]){__VA_ARGS__}, \
                       G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))
void document_add_cells(Document *document, const char *const *texts, size_t count);

/* The headings count as a row. */
static inline size_t table_row_count(const Block *table)
{
    return table->cells->len / table->column_count;
}

static inline const char *table_cell(const Block *table, size_t row, size_t column)
{
    return table->cells->pdata[row * table->column_count + column];
}

static inline bool block_is_shown(const Block *block)
{
    return block->type != BLOCK_TABLE || table_row_count(block) > 1;
}

/* Whether it belongs to the block before it. */
static inline bool block_is_attached(const Block *block)
{
    return block->type == BLOCK_DETAIL || block->type == BLOCK_CODE || block->type == BLOCK_BARS;
}

/* GitHub-flavoured, and at most a third of what GitHub takes as a job summary: long cells and
 * tables are shortened. */
char *document_as_markdown(const Document *document);

/* As HTML, which needs no script to be read. */
void html_write_document(FILE *stream, const Document *document);
/* Writes a stranger's text so that it stays text, in an element or a quoted attribute. */
void html_write_text(FILE *stream, const char *text);
