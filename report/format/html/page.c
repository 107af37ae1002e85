#include "report/format/html/page.h"

#include <stdint.h>
#include <string.h>

#include "report/format/html/summary.h"

/* The assembler includes the files of page/, so that building takes no other tool. */
#define INCLUDE(file) ".incbin \"report/format/html/page/" file "\"\n"
#define EMBED(name, files)                                                      \
    __asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection"); \
    extern const char name[] __attribute__((visibility("hidden")))

// clang-format off
EMBED(page_markup, INCLUDE("page.html"));
EMBED(page_style,
    INCLUDE("theme.css") INCLUDE("page.css") INCLUDE("summary.css") INCLUDE("timeline.css"));
EMBED(page_script,
    ".ascii \"'use strict';\\n\"\n"
    INCLUDE("units.js") INCLUDE("dom.js") INCLUDE("build.js") INCLUDE("focus.js")
    INCLUDE("view.js") INCLUDE("surface.js") INCLUDE("bar_tracks.js") INCLUDE("level_tracks.js")
    INCLUDE("timeline.js") INCLUDE("navigation.js") INCLUDE("details.js") INCLUDE("search.js")
    INCLUDE("job_table.js") INCLUDE("stage_table.js") INCLUDE("peak.js") INCLUDE("curve.js")
    INCLUDE("main.js"));
// clang-format on

/* Writes the markup between two of its marks. A NULL `to` is the end. */
static void write_markup(FILE *stream, const char *from, const char *to)
{
    const char *start = from != NULL ? strstr(page_markup, from) + strlen(from) : page_markup;
    fwrite(start, 1, to != NULL ? (size_t)(strstr(start, to) - start) : strlen(start), stream);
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
    write_markup(stream, NULL, "<!--head-->");
    write_policy(stream);
    fputs("<title>", stream);
    html_write_text(stream, g_array_index(summary->blocks, Block, 0).text ?: "buildstat");
    fprintf(stream, "</title>\n<style>\n%s</style>", page_style);
    write_markup(stream, "<!--head-->", "<!--summary-->");
    html_write_document(stream, summary);
    write_markup(stream, "<!--summary-->", "<!--fallback-->");
    if (fallback != NULL)
        html_write_document(stream, fallback);
    write_markup(stream, "<!--fallback-->", "<!--foot-->");
    if (foot != NULL)
        html_write_document(stream, foot);
    write_markup(stream, "<!--foot-->", "<!--data-->");
}

void page_write_end(FILE *stream)
{
    fprintf(stream, "<script>%s</script>", page_script);
    write_markup(stream, "<!--data-->", NULL);
}
