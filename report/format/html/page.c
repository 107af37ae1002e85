#include "report/format/html/page.h"

#include <stdint.h>
#include <string.h>

#include "base/paths.h"
#include "report/analysis/compare/run_set.h"
#include "report/format/html/data.h"
#include "report/format/html/header_data.h"
#include "report/format/phrases.h"
#include "report/format/run.h"
#include "report/format/summary.h"

/* In base64 these take 12 MB, which leaves room for the rest within 15 MB. */
enum { PAGE_ROOM_BYTES = 9'000'000 };

static const char page_markup[] = {
#embed "page/page.html" suffix(, )
    0};

static const char page_style[] = {
#embed "page/theme.css" suffix(, )
#embed "page/page.css" suffix(, )
#embed "page/tables.css" suffix(, )
#embed "page/summary.css" suffix(, )
#embed "page/timeline.css" suffix(, )
#embed "page/details.css" suffix(, )
#embed "page/charts.css" suffix(, )
#embed "page/trend.css" suffix(, )
    0};

static const char page_script[] = {
#embed "page/units.js" suffix(, )
#embed "page/printable.js" suffix(, )
#embed "page/dom.js" suffix(, )
#embed "page/state.js" suffix(, )
#embed "page/unpack.js" suffix(, )
#embed "page/details_data.js" suffix(, )
#embed "page/build.js" suffix(, )
#embed "page/stages.js" suffix(, )
#embed "page/search.js" suffix(, )
#embed "page/focus.js" suffix(, )
#embed "page/view.js" suffix(, )
#embed "page/surface.js" suffix(, )
#embed "page/lanes.js" suffix(, )
#embed "page/bar_tracks.js" suffix(, )
#embed "page/level_tracks.js" suffix(, )
#embed "page/timeline.js" suffix(, )
#embed "page/pointer.js" suffix(, )
#embed "page/navigation.js" suffix(, )
#embed "page/command.js" suffix(, )
#embed "page/explanations.js" suffix(, )
#embed "page/details.js" suffix(, )
#embed "page/evidence.js" suffix(, )
#embed "page/timeline_section.js" suffix(, )
#embed "page/sorting.js" suffix(, )
#embed "page/invocation_table.js" suffix(, )
#embed "page/stage_table.js" suffix(, )
#embed "page/peak.js" suffix(, )
#embed "page/curve.js" suffix(, )
#embed "page/headers.js" suffix(, )
#embed "page/links.js" suffix(, )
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
    unabridged.is_page = true;
    summary_add_head(&unabridged, head);
    summary_add_tables(report, tables, G_MAXINT);
    summary_add_foot(&unabridged, foot);
    write_start(stream, head, tables, foot);
    PageBuild build = {report->profile, report->rows->tree, .analysis = report->analysis};
    html_write_data(stream, &build, PAGE_ROOM_BYTES);
    const Analysis *analysis = report->analysis;
    if (analysis->header_costs != nullptr)
        html_write_headers(stream,
                           &(HeaderReport){report->profile, analysis->groundwork.units,
                                           .costs = analysis->header_costs},
                           analysis->groundwork.parse_times);
    write_end(stream);
}

void headers_page_write(const HeaderReport *report, const ParseTimes *times, FILE *stream)
{
    HeaderReport for_page = *report;
    for_page.is_page = true;
    g_autoptr(Document) document = headers_as_document(&for_page);
    write_start(stream, document, nullptr, nullptr);
    html_write_headers(stream, report, times);
    write_end(stream);
}

void comparison_page_start(const Document *comparison, FILE *stream)
{
    write_start(stream, comparison, nullptr, nullptr);
}

static gboolean add_label(void *key, void *value, void *phrases)
{
    phrases_add(phrases, "%s=%s", (char *)key, (char *)value);
    return false;
}

/* It has the letter or the rank that the comparison gives it. */
static json_object *describe_side(const GPtrArray *sets, size_t index, const Recording *recording)
{
    const RunSet *set = sets->pdata[index];
    Shown mark = sets->len == 2 ? show("%c:", index == 0 ? 'A' : 'B') : show("%zu.", index + 1);
    g_autofree char *title = g_strdup_printf("%s %s", mark.text, set->name);
    g_autoptr(GPtrArray) facts = phrases_new();
    phrases_add(facts, "%s", show_duration(recording->run.wall_ns).text);
    if (set->runs->len > 1)
        phrases_add(facts, "%s, the %s of %u runs", path_name(recording->path),
                    set->runs->len % 2 == 1 ? "median" : "faster middle one", set->runs->len);
    phrases_add(facts, "%s", show_cpus(capacity_of_host(&recording->host)).text);
    g_autoptr(GTree) labels = labels_by_key(recording);
    g_tree_foreach(labels, add_label, facts);
    return json_of({"title", json_text(title)}, {"facts", json_phrases(facts)},
                   {"count", json_count(sets->len)});
}

void comparison_page_add(const GPtrArray *sets, size_t index, const Profile *profile, FILE *stream)
{
    g_autoptr(GArray) tree = stage_tree(profile);
    g_autoptr(json_object) side = describe_side(sets, index, profile->recording);
    html_write_data(stream, &(PageBuild){profile, tree, .side = side},
                    PAGE_ROOM_BYTES / MIN(sets->len, MOST_TIMELINES));
}

void comparison_page_end(FILE *stream)
{
    write_end(stream);
}
