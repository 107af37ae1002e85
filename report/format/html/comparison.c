#include "report/format/html/comparison.h"

#include <errno.h>
#include <stdlib.h>

#include "report/format/html/data.h"
#include "report/format/html/page.h"
#include "report/format/units.h"

/* A ranking can have hundreds of sides, whose timelines nobody would scroll through. */
enum { MOST_TIMELINES = 4 };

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
    page_write_start(stream, comparison, nullptr, nullptr);
    fwrite(page->text, 1, page->length, stream);
    page_write_end(stream);
}
