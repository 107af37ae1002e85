/* Two sides, in words and tables. */
#include <math.h>
#include <string.h>

#include "report/format/comparison.h"
#include "report/format/comparison_words.h"
#include "report/format/phrases.h"
#include "report/format/warnings.h"

constexpr int MOVES_SHOWN = 6;
/* A row that moved by less than this share of the difference explains nothing. */
constexpr double SMALLEST_MOVE_SHARE = 0.02;
/* From here on "2.5 times as long" reads better than "150% longer". */
constexpr double RATIO_IN_TIMES = 1.95;

static void add_change_cell(Document *document, double seconds)
{
    Shown size = show_seconds(fabs(seconds));
    bool trace = size.text[0] == '<' || seconds == 0;
    document_cell(document, "%s%s", trace ? "" : seconds < 0 ? "-" : "+", size.text);
}

static void add_side(Document *document, const char *letter, const Side *side)
{
    const GArray *runs = side->runs;
    g_autofree char *spread =
        runs->len == 1
            ? g_strdup("")
            : g_strdup_printf(
                  " (median of %u runs, %s to %s)", runs->len,
                  show_seconds(g_array_index(runs, RunDigest, 0).wall_s).text,
                  show_seconds(g_array_index(runs, RunDigest, runs->len - 1).wall_s).text);
    document_detail(document, TONE_PLAIN, "%s: %s, %s%s", letter, side->name,
                    show_seconds(side_wall_s(side)).text, spread);
}

static void add_headline(Document *document, const Comparison *comparison)
{
    double ratio = comparison->wall_ratio;
    Shown difference = show_seconds(fabs(comparison_difference_s(comparison)));
    double share = comparison->parts_s[comparison->cause] / comparison_difference_s(comparison);
    const char *extent = share > 0.5 ? "mostly" : "partly";
    const char *fault_a = side_fault(comparison->a), *fault_b = side_fault(comparison->b);
    if (!comparison->related)
        document_title(document, "A and B are unrelated builds, so no cause can be named.");
    else if (fault_a != nullptr || fault_b != nullptr)
        document_title(document, "%s %s, so the two may not have done the same work.",
                       fault_b != nullptr ? "B" : "A", fault_b ?: fault_a);
    else if (comparison->cause == CAUSE_NOISE &&
             comparison->a->stray_runs + comparison->b->stray_runs > 0)
        document_title(document, "%s mixes runs of different things, so no cause can be named.",
                       comparison->b->stray_runs > 0 ? "B" : "A");
    else if (comparison->cause == CAUSE_NOISE)
        document_title(document, "The difference in wall time (%s) is within noise.",
                       show_change(ratio).text);
    else if (ratio >= RATIO_IN_TIMES)
        document_title(document, "B took %.1f times as long as A (+%s), %s because %s.", ratio,
                       difference.text, extent, cause_clause(comparison));
    else
        document_title(document, "B took %s %s than A (%s%s), %s because %s.",
                       show_percent(fabs(ratio - 1)).text, ratio > 1 ? "longer" : "less time",
                       ratio > 1 ? "+" : "-", difference.text, extent, cause_clause(comparison));
    add_side(document, "A", comparison->a);
    add_side(document, "B", comparison->b);
}

static void add_stall_evidence(Document *document, const Comparison *comparison, Bound bound)
{
    static const char *const VERBS[BOUND_COUNT] = {[BOUND_MEMORY] = "paged",
                                                   [BOUND_DISK] = "stalled on I/O",
                                                   [BOUND_CONTENTION] = "queued for cores",
                                                   [BOUND_WAITING] = "slept"};
    document_cell(document, "the build %s for %s in A and %s in B", VERBS[bound],
                  show_seconds(side_stalled_s(comparison->a, bound)).text,
                  show_seconds(side_stalled_s(comparison->b, bound)).text);
}

static void add_evidence(Document *document, const Comparison *comparison, Cause cause)
{
    const Side *a = comparison->a, *b = comparison->b;
    if (cause == CAUSE_WORK && comparison->changed_count > 0)
        document_cell(document, "%s invocation%s changed, came or went",
                      show_exact((int64_t)comparison->changed_count).text,
                      plural((int64_t)comparison->changed_count));
    else if (cause == CAUSE_WORK)
        document_cell(document, "spread over many short invocations");
    else if (cause == CAUSE_CPU_SPEED)
        document_cell(document, "%s of CPU time for the same work",
                      show_change(comparison->cpu_time_ratio).text);
    else if (cause == CAUSE_CPUS && host_cpus(&a->host) == host_cpus(&b->host))
        document_cell(document, "jobs queued while cores idled, as under taskset");
    else if (cause == CAUSE_CPUS)
        document_cell(document, "%s against %s", show_cores(host_cpus(&b->host)).text,
                      show_cores(host_cpus(&a->host)).text);
    else if (cause == CAUSE_JOBS && a->scheduled != b->scheduled)
        document_cell(document, "%s had no jobs to run side by side", a->scheduled ? "B" : "A");
    else if (cause == CAUSE_JOBS && a->jobs != b->jobs)
        document_cell(document, "%s against %s", show_jobs(b->jobs).text, show_jobs(a->jobs).text);
    else if (cause == CAUSE_JOBS)
        document_cell(document, "both had %s, so their dependencies or order differ",
                      show_jobs(a->jobs).text);
    else if (cause == CAUSE_NOISE)
        document_cell(document, "parts that are each within what reruns differ by");
    else if (cause == CAUSE_WAITING &&
             side_stalled_s(a, BOUND_WAITING) + side_stalled_s(b, BOUND_WAITING) <
                 fabs(comparison->parts_s[cause]) / 2)
        document_cell(document, "cores idled while single jobs slept");
    else
        add_stall_evidence(document, comparison, bound_of_cause(cause));
}

static void add_causes(Document *document, const Comparison *comparison)
{
    static const TableColumn COLUMNS[] = {
        {"Cause", FIT_WORD, 0}, {"wall time", FIT_FIGURE, 0}, {"evidence", FIT_REMARK, 0}};
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    double left_s[CAUSE_COUNT];
    memcpy(left_s, comparison->parts_s, sizeof left_s);
    for (bool any = false;; any = true) {
        Cause next = 0;
        for (Cause cause = 1; cause < CAUSE_NOISE; cause++)
            next = fabs(left_s[cause]) > fabs(left_s[next]) ? cause : next;
        next = left_s[next] == 0 && any ? CAUSE_NOISE : next;
        if (left_s[next] == 0)
            return;
        document_cell(document, "%s", cause_label(next));
        add_change_cell(document, left_s[next]);
        add_evidence(document, comparison, next);
        left_s[next] = 0;
    }
}

static Shown show_measure(const Piece *piece, PieceMeasure measure)
{
    return piece != nullptr ? show_seconds(piece->measures[measure]) : (Shown){"none"};
}

/* One cell for both sides, so that a narrow terminal cannot drop only one of them. */
static void add_measure_cell(Document *document, const Pair *pair, PieceMeasure measure)
{
    document_cell(document, "%s to %s", show_measure(pair->a, measure).text,
                  show_measure(pair->b, measure).text);
}

static void add_moves(Document *document, const Comparison *comparison, const char *title,
                      const GArray *moves)
{
    const TableColumn columns[] = {
        {title, FIT_NAME, 0},   {"change", FIT_FIGURE, 0}, {"weighted", FIT_FIGURE, 2},
        {"cpu", FIT_FIGURE, 1}, {"stage", FIT_NAME, 1},
    };
    bool of_invocations = moves == comparison->invocations;
    document_table(document, columns, G_N_ELEMENTS(columns) - !of_invocations);
    double smallest_s = SMALLEST_MOVE_SHARE * fabs(comparison_difference_s(comparison));
    bool only_work =
        comparison->cause == CAUSE_NOISE ||
        (comparison->cause == CAUSE_WORK && of_invocations && comparison->changed_count > 0);
    for (guint i = 0; i < MIN(moves->len, MOVES_SHOWN); i++) {
        const Move *move = &g_array_index(moves, Move, i);
        if (only_work ? !move->work_changed : fabs(move_change_s(move)) < smallest_s)
            continue;
        double count = move_piece(move)->measures[PIECE_RUNS];
        if (count >= 2)
            document_cell(document, "%s (%.0f runs)", move_piece(move)->name, count);
        else
            document_cell(document, "%s", move_piece(move)->name);
        add_change_cell(document, move_change_s(move));
        add_measure_cell(document, &move->pair, PIECE_WEIGHTED_S);
        add_measure_cell(document, &move->pair, PIECE_CPU_S);
        if (of_invocations)
            document_cell(document, "%s", move_piece(move)->context);
    }
}

static void add_if_different(Document *document, const char *trait, const char *a, const char *b)
{
    if (g_strcmp0(a, b) == 0)
        return;
    document_cell(document, "%s", trait);
    document_cell(document, "%s", a ?: "-");
    document_cell(document, "%s", b ?: "-");
}

static void add_hosts(Document *document, const Side *a, const Side *b)
{
    static const TableColumn COLUMNS[] = {
        {"What differs", FIT_WORD, 0}, {"A", FIT_NAME, 0}, {"B", FIT_NAME, 0}};
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    add_if_different(document, "command", a->command, b->command);
    add_if_different(document, "jobs", side_show_jobs(a).text, side_show_jobs(b).text);
    add_if_different(document, "compiler", a->compiler, b->compiler);
    add_if_different(document, "host", a->host.name, b->host.name);
    add_if_different(document, "processor", a->host.cpu_model, b->host.cpu_model);
    add_if_different(document, "cores", show_cores(host_cpus(&a->host)).text,
                     show_cores(host_cpus(&b->host)).text);
    add_if_different(document, "memory", show_bytes(a->host.memory_bytes).text,
                     show_bytes(b->host.memory_bytes).text);
    add_if_different(document, "swap", show_bytes(a->host.swap_bytes).text,
                     show_bytes(b->host.swap_bytes).text);
    add_if_different(document, "disk", a->host.disk, b->host.disk);
    add_if_different(document, "virtualisation", a->host.virtualisation, b->host.virtualisation);
    add_if_different(document, "kernel", a->host.kernel, b->host.kernel);
    add_if_different(document, "cost per build", show_side_cost(a).text, show_side_cost(b).text);
}

Document *comparison_document(const Comparison *comparison, const GPtrArray *warnings)
{
    Document *document = document_new();
    add_headline(document, comparison);
    document_warnings(document, warnings);
    if (comparison->related)
        add_causes(document, comparison);
    if (comparison->cause != CAUSE_NOISE)
        add_moves(document, comparison, "Stages that moved", comparison->stages);
    add_moves(document, comparison, "Invocations that moved", comparison->invocations);
    add_hosts(document, comparison->a, comparison->b);
    return document;
}
