/* Output for people, described once and rendered for a terminal or as Markdown.
 * All text is taken literally and copied: the renderers escape it. */
#pragma once

#include <glib.h>

typedef enum { TONE_PLAIN, TONE_STRONG, TONE_FAINT, TONE_GOOD, TONE_BAD } Tone;

typedef enum {
    FIT_NAME,   /* to the left; shortened in the middle where the terminal is too narrow */
    FIT_FIGURE, /* to the right; never shortened */
    FIT_WORD,   /* to the left; never shortened */
    FIT_REMARK, /* to the left; the last column only, where it wraps */
} Fit;

typedef struct {
    const char *heading; /* the first column's is the table's title */
    Fit fit;
    int dispensable; /* a narrow terminal drops the highest first, and never a 0 */
} TableColumn;

typedef enum { BLOCK_TITLE, BLOCK_PARAGRAPH, BLOCK_DETAIL, BLOCK_BARS, BLOCK_TABLE } BlockType;

typedef struct {
    const char *label;
    double share;
} Bar;

typedef struct {
    BlockType type;
    Tone tone;
    bool verbatim;
    const char *text;
    GArray *bars;     /* of Bar */
    GArray *columns;  /* of TableColumn */
    GPtrArray *cells; /* of text, row after row */
} Block;

typedef struct {
    GArray *blocks;
    GStringChunk *storage;
} Document;

Document *document_new(void);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

void document_title(Document *document, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Starts after a blank line. */
void document_paragraph(Document *document, Tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* An indented line, or a list item, under whatever came before. */
void document_detail(Document *document, Tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* A detail that is there to be copied, and so is never wrapped. */
void document_verbatim(Document *document, const char *text);
/* Bars that follow one another share a line. `share` is from 0 to 1. */
void document_bar(Document *document, const char *label, double share);

/* Starts a table, which document_cell then fills row by row. One without a row is not shown. */
void document_table(Document *document, const TableColumn *columns, size_t count);
void document_cell(Document *document, const char *format, ...) G_GNUC_PRINTF(2, 3);

size_t table_row_count(const Block *table);
const char *table_cell(const Block *table, size_t row, size_t column);
