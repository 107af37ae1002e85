#include "report/format/html/page.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "report/format/document.h"
#include "report/format/html/data.h"
#include "report/format/summary.h"
#include "report/format/units.h"

/* In base64 these take 9.3 MB, so that a page stays under 10 MB. */
enum { PAGE_ROOM_BYTES = 7000000 };
/* A ranking can have hundreds of sides, whose timelines nobody would scroll through. */
enum { MOST_TIMELINES = 4 };

static const char page_markup[] = {
#embed "page/page.html" suffix(, )
    0};

static const char page_style[] = {
#embed "page/theme.css" suffix(, )
#embed "page/page.css" suffix(, )
#embed "page/summary.css" suffix(, )
#embed "page/timeline.css" suffix(, )
    0};

static const char page_script[] = {
#embed "page/units.js" suffix(, )
#embed "page/dom.js" suffix(, )
#embed "page/build.js" suffix(, )
#embed "page/focus.js" suffix(, )
#embed "page/view.js" suffix(, )
#embed "page/surface.js" suffix(, )
#embed "page/bar_tracks.js" suffix(, )
#embed "page/level_tracks.js" suffix(, )
#embed "page/timeline.js" suffix(, )
#embed "page/navigation.js" suffix(, )
#embed "page/details.js" suffix(, )
#embed "page/search.js" suffix(, )
#embed "page/invocation_table.js" suffix(, )
#embed "page/stage_table.js" suffix(, )
#embed "page/peak.js" suffix(, )
#embed "page/curve.js" suffix(, )
#embed "page/main.js" suffix(, )
    0};

/* Writes the markup between two of its marks. A null `to` is the end. */
static void write_markup(FILE *stream, const char *from, const char *to)
{
    const char *start = from != nullptr ? strstr(page_markup, from) + strlen(from) : page_markup;
    fwrite(start, 1, to != nullptr ? (size_t)(strstr(start, to) - start) : strlen(start), stream);
}

/* The browser is told to run this one script, and to fetch nothing. */
static void write_policy(FILE *stream)
{
    uint8_t digest[32];
    size_t length = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const uint8_t *)page_script, -1);
    g_checksum_get_digest(checksum, digest, &length);
    g_autofree char *hash = g_base64_encode(digest, length);
    fprintf(stream,
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n",
            hash);
}

static void write_head(FILE *stream, const Document *document)
{
    write_markup(stream, nullptr, "<!--head-->");
    write_policy(stream);
    fputs("<title>", stream);
    html_write_text(stream, g_array_index(document, Block, 0).text ?: "buildstat");
    fprintf(stream, "</title>\n<style>\n%s</style>", page_style);
}

void document_page_write(const Document *document, FILE *stream)
{
    write_head(stream, document);
    fputs("\n</head>\n<body>\n<main>\n", stream);
    html_write_document(stream, document);
    fputs("</main>\n</body>\n</html>\n", stream);
}

/* The summary starts with its title. `fallback` is shown only where scripts cannot run; it and
 * `foot` may be null. After this come the builds, by html_write_data, and then the end. */
static void write_start(FILE *stream, const Document *summary, const Document *fallback,
                        const Document *foot)
{
    write_head(stream, summary);
    write_markup(stream, "<!--head-->", "<!--summary-->");
    html_write_document(stream, summary);
    write_markup(stream, "<!--summary-->", "<!--fallback-->");
    if (fallback != nullptr)
        html_write_document(stream, fallback);
    write_markup(stream, "<!--fallback-->", "<!--foot-->");
    if (foot != nullptr)
        html_write_document(stream, foot);
    write_markup(stream, "<!--foot-->", "<!--data-->");
}

static void write_end(FILE *stream)
{
    fprintf(stream, "<script>%s</script>", page_script);
    write_markup(stream, "<!--data-->", nullptr);
}

/* The terminal's summary, and beneath it the build to explore. */
void write_html(const Report *report, FILE *stream)
{
    g_autoptr(Document) head = document_new(), tables = document_new(), foot = document_new();
    Report unabridged = *report;
    unabridged.selection = (Selection){.all = true};
    summary_add_head(&unabridged, head);
    summary_add_tables(report, tables, G_MAXINT);
    summary_add_foot(&unabridged, foot);
    write_start(stream, head, tables, foot);
    html_write_data(stream, report->profile, report->rows->tree, nullptr, report->analysis,
                    PAGE_ROOM_BYTES);
    write_end(stream);
}

struct ComparisonPage {
    size_t wanted;
    size_t added;
    FILE *timelines; /* writes to: */
    char *text;
    size_t length;
};

ComparisonPage *comparison_page_new(size_t side_count)
{
    ComparisonPage *page = g_new0(ComparisonPage, 1);
    page->wanted = MIN(side_count, MOST_TIMELINES);
    page->timelines = open_memstream(&page->text, &page->length);
    return page;
}

void comparison_page_free(ComparisonPage *page)
{
    fclose(page->timelines);
    free(page->text);
    g_free(page);
}

void comparison_page_add(ComparisonPage *page, const char *name, const Profile *profile,
                         const GArray *tree)
{
    if (page->added == page->wanted)
        return;
    g_autofree char *title =
        g_strdup_printf("%s: %s", name, show_duration(profile->recording->run.wall_ns).text);
    html_write_data(page->timelines, profile, tree, title, nullptr, PAGE_ROOM_BYTES / page->wanted);
    /* A stream in memory that cannot grow sets no error flag. */
    if (errno == ENOMEM || fflush(page->timelines) != 0)
        g_error("no memory for the timelines");
    page->added++;
}

void comparison_page_write(ComparisonPage *page, const Document *comparison, FILE *stream)
{
    write_start(stream, comparison, nullptr, nullptr);
    fwrite(page->text, 1, page->length, stream);
    write_end(stream);
}
