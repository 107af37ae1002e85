#include "report/format/html/page.h"

#include <stdint.h>
#include <string.h>

#include "report/format/html/document.h"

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

void page_write_start(FILE *stream, const Document *summary, const Document *fallback,
                      const Document *foot)
{
    write_markup(stream, nullptr, "<!--head-->");
    write_policy(stream);
    fputs("<title>", stream);
    html_write_text(stream, g_array_index(summary->blocks, Block, 0).text ?: "buildstat");
    fprintf(stream, "</title>\n<style>\n%s</style>", page_style);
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

void page_write_end(FILE *stream)
{
    fprintf(stream, "<script>%s</script>", page_script);
    write_markup(stream, "<!--data-->", nullptr);
}
