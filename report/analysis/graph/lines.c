#include "report/analysis/graph/lines.h"

#include "base/heap.h"
#include "report/analysis/graph/access.h"

/* Make needs about a millisecond for this, and more on a busy machine. */
constexpr int64_t MOST_LINE_GAP_NS = 50 * NS_PER_MS;

int32_t *lines_match_ends(const Invocations *invocations, const int32_t *ends_on,
                          const int32_t *starts_from)
{
    const Invocation *all = invocations->items;
    int32_t *previous = new_indices(invocations->count);
    g_autofree int32_t *below = g_new(int32_t, invocations->count);
    g_autofree int32_t *tops = new_indices(invocations->count);
    g_auto(Heap) running = {};
    for (size_t rank = 0; rank < invocations->count; rank++) {
        int32_t i = invocations_launched(invocations, rank);
        if (ends_on[i] == NONE)
            continue;
        int64_t launch_ns = invocation_launch_ns(&all[i]);
        while (heap_has_due(&running, (double)launch_ns)) {
            int32_t ended = heap_pop(&running);
            below[ended] = tops[ends_on[ended]];
            tops[ends_on[ended]] = ended;
        }
        heap_push(&running, (double)all[i].end_ns, i);
        int32_t top = starts_from[i] != NONE ? tops[starts_from[i]] : NONE;
        if (top != NONE && launch_ns - all[top].end_ns <= MOST_LINE_GAP_NS) {
            previous[i] = top;
            tops[starts_from[i]] = below[top];
        }
    }
    return previous;
}

bool prerequisite_pair(const Invocations *invocations, const Prerequisite *row, int32_t *later,
                       int32_t *earlier)
{
    *later = first_invocation_of(invocations, row->process);
    *earlier =
        row->kind != PREREQUISITE_NO_MORE ? first_invocation_of(invocations, row->earlier) : *later;
    int32_t driver = invocations->items[*later].parent;
    return driver != NONE && driver == invocations->items[*earlier].parent &&
           (*earlier < *later || row->kind == PREREQUISITE_NO_MORE);
}

/* A line such as `$(COMPILE.c) $^` has no word by which its job is known, so the makefile's rows
 * skip it. It is the job that ran in the same slot between the lines around it. */
static void add_skipped_lines(const Invocations *invocations, bool *is_known, int32_t *previous)
{
    const Invocation *all = invocations->items;
    g_autofree int32_t *drivers = g_new(int32_t, invocations->count);
    for (size_t i = 0; i < invocations->count; i++)
        drivers[i] = all[i].parent;
    g_autofree int32_t *in_slot = lines_match_ends(invocations, drivers, drivers);
    for (int32_t i = 0; i < (int32_t)invocations->count; i++) {
        int32_t earlier = previous[i];
        for (int32_t later = i, line; earlier != NONE; later = line) {
            line = in_slot[later];
            if (line <= earlier || line >= later || is_known[line] ||
                invocation_launch_ns(&all[line]) < all[earlier].end_ns - EXIT_LAG_NS)
                break;
            is_known[line] = true;
            previous[later] = line;
            previous[line] = earlier;
        }
    }
}

int32_t *lines_find_previous(const Invocations *invocations)
{
    const Recording *recording = invocations->recording;
    int32_t *previous = new_indices(invocations->count);
    g_autofree bool *is_known = g_new0(bool, invocations->count);
    bool has_lines = false;
    for (size_t i = 0; i < recording->prerequisite_count; i++) {
        const Prerequisite *row = &recording->prerequisites[i];
        int32_t later, earlier;
        if (!prerequisite_pair(invocations, row, &later, &earlier))
            continue;
        is_known[later] = is_known[earlier] = true;
        if (row->kind == PREREQUISITE_LINE)
            previous[later] = earlier;
        has_lines |= row->kind == PREREQUISITE_LINE;
    }
    if (has_lines)
        add_skipped_lines(invocations, is_known, previous);
    return previous;
}
