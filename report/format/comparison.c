#include "report/format/comparison.h"

#include <math.h>

#include "base/order.h"
#include "recording/model/core_speed.h"
#include "report/format/comparison_words.h"
#include "report/format/phrases.h"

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

static void add_run_set(Document *document, const char *letter, const RunSet *set)
{
    const RunTimes *runs = (const RunTimes *)set->runs->data;
    guint count = set->runs->len;
    g_autofree char *spread =
        g_strdup_printf(" (median of %u runs, %s to %s)", count, show_seconds(runs[0].wall_s).text,
                        show_seconds(runs[count - 1].wall_s).text);
    document_detail(document, TONE_PLAIN, "%s: %s, %s%s", letter, set->name,
                    show_seconds(set->wall_s).text, count > 1 ? spread : "");
}

static void add_headline(Document *document, const Comparison *comparison)
{
    const RunSet *a = comparison->diff.a, *b = comparison->diff.b;
    double ratio = comparison->wall_ratio;
    Shown difference = show_seconds(fabs(comparison->difference_s));
    double share = comparison->parts_s[comparison->cause] / comparison->difference_s;
    const char *extent = share > 0.5 ? "mostly" : "partly";
    const char *unfinished_a = unfinished_clause(a), *unfinished_b = unfinished_clause(b);
    if (!comparison->diff.related)
        document_title(document, "A and B are unrelated builds, so no cause can be named.");
    else if (unfinished_a != nullptr || unfinished_b != nullptr)
        document_title(document, "%s %s, so the two may not have done the same work.",
                       unfinished_b != nullptr ? "B" : "A", unfinished_b ?: unfinished_a);
    else if (comparison->cause == CAUSE_NOISE &&
             a->flawed_runs[FLAW_UNLIKE_FIRST] + b->flawed_runs[FLAW_UNLIKE_FIRST] > 0)
        document_title(document, "%s mixes runs of different things, so no cause can be named.",
                       b->flawed_runs[FLAW_UNLIKE_FIRST] > 0 ? "B" : "A");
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
    add_run_set(document, "A", a);
    add_run_set(document, "B", b);
}

static void add_evidence(Document *document, const Comparison *comparison, Cause cause)
{
    const RunSet *a = comparison->diff.a, *b = comparison->diff.b;
    if (cause == CAUSE_WORK && comparison->diff.changed_count > 0)
        document_cell(document, "%s invocation%s changed, came or went",
                      show_exact((int64_t)comparison->diff.changed_count).text,
                      plural((int64_t)comparison->diff.changed_count));
    else if (cause == CAUSE_WORK && comparison->diff.speed.source >= SPEED_MEASURED)
        document_cell(document, "%s of CPU time at equal core speed, spread over many invocations",
                      show_change(comparison->diff.work_ratio).text);
    else if (cause == CAUSE_WORK)
        document_cell(document, "spread over many short invocations");
    else if (cause == CAUSE_CPU_SPEED)
        document_cell(document, "%s of CPU time for the same work%s",
                      show_change(comparison->diff.cpu_time_ratio).text,
                      comparison->diff.speed.source == SPEED_INFERRED ? ", if that was the same"
                                                                      : "");
    else if (cause == CAUSE_CPUS && host_cpus(&a->host) == host_cpus(&b->host))
        document_cell(document, "jobs queued while cores idled, as under taskset");
    else if (cause == CAUSE_CPUS)
        document_cell(document, "%s against %s", show_cpus(capacity_of_host(&b->host)).text,
                      show_cpus(capacity_of_host(&a->host)).text);
    else if (cause == CAUSE_JOBS && a->has_slots != b->has_slots)
        document_cell(document, "%s had no jobs to run side by side", a->has_slots ? "B" : "A");
    else if (cause == CAUSE_JOBS && a->slots != b->slots)
        document_cell(document, "%s against %s", show_jobs(b->slots).text,
                      show_jobs(a->slots).text);
    else if (cause == CAUSE_JOBS && a->is_governed != b->is_governed)
        document_cell(document, "only %s had --govern", a->is_governed ? "A" : "B");
    else if (cause == CAUSE_JOBS)
        document_cell(document, "both had %s, so their dependencies or order differ",
                      show_jobs(a->slots).text);
    else if (cause == CAUSE_NOISE)
        document_cell(document, "no more than reruns may differ by");
    else if (cause == CAUSE_WAITING && a->median->lost_s[cause] + b->median->lost_s[cause] <
                                           fabs(comparison->parts_s[cause]) / 2)
        document_cell(document, "cores idled while single jobs slept");
    else
        document_cell(document, "the build %s for %s in A and %s in B",
                      cause == CAUSE_MEMORY && (a->is_governed || b->is_governed)
                          ? "held jobs or paged"
                          : CAUSE_WORDS[cause].lost_how,
                      show_seconds(a->median->lost_s[cause]).text,
                      show_seconds(b->median->lost_s[cause]).text);
}

static int by_size(const void *a, const void *b, void *data)
{
    const double *parts_s = data;
    return COMPARE(fabs(parts_s[*(const Cause *)b]), fabs(parts_s[*(const Cause *)a]));
}

/* The largest first, and then the noise, unless there is nothing else. */
static void add_causes(Document *document, const Comparison *comparison)
{
    static const TableColumn COLUMNS[] = {
        {"Cause", FIT_WORD, 0}, {"wall time", FIT_FIGURE, 0}, {"evidence", FIT_REMARK, 0}};
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    Cause causes[CAUSE_COUNT];
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        causes[cause] = cause;
    g_qsort_with_data(causes, CAUSE_NOISE, sizeof(Cause), by_size, (void *)comparison->parts_s);
    for (size_t i = 0; i < CAUSE_COUNT && comparison->parts_s[causes[0]] != 0; i++) {
        if (comparison->parts_s[causes[i]] == 0)
            continue;
        document_cell(document, "%s", CAUSE_WORDS[causes[i]].label);
        add_change_cell(document, comparison->parts_s[causes[i]]);
        add_evidence(document, comparison, causes[i]);
    }
}

static Shown show_item_time(const WorkItem *item, MetricId metric)
{
    return item != nullptr ? show_duration(llround(item->values[metric])) : (Shown){"none"};
}

/* One cell for both sides, so that a narrow terminal cannot drop only one of them. */
static void add_times_cell(Document *document, const Pair *pair, MetricId metric)
{
    document_cell(document, "%s to %s", show_item_time(pair->a, metric).text,
                  show_item_time(pair->b, metric).text);
}

static bool moved_enough(const Comparison *comparison, const Move *move)
{
    return fabs(move->change_s) >= SMALLEST_MOVE_SHARE * fabs(comparison->difference_s);
}

static void add_name_cell(Document *document, const Move *move)
{
    const WorkItem *item = pair_item(&move->pair);
    if (item->values[ITEM_INVOCATIONS] >= 2)
        document_cell(document, "%s (%.0f runs)", item->name, item->values[ITEM_INVOCATIONS]);
    else
        document_cell(document, "%s", item->name);
}

static void add_stage_moves(Document *document, const Comparison *comparison)
{
    static const TableColumn COLUMNS[] = {{"Stages that moved", FIT_NAME, 0},
                                          {"change", FIT_FIGURE, 0},
                                          {"weighted", FIT_FIGURE, 2},
                                          {"cpu", FIT_FIGURE, 1}};
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (guint i = 0; i < MIN(comparison->stages->len, MOVES_SHOWN); i++) {
        const Move *move = &g_array_index(comparison->stages, Move, i);
        if (!moved_enough(comparison, move))
            continue;
        add_name_cell(document, move);
        add_change_cell(document, move->change_s);
        add_times_cell(document, &move->pair, METRIC_WEIGHTED);
        add_times_cell(document, &move->pair, METRIC_OF(cpu_ns));
    }
}

static const char *change_word(const Move *move)
{
    if (!move_is_change(move))
        return move->pair.change == CHANGE_KNOWN && move->pair.match < MATCH_COUNT ? "inputs" : "-";
    if (move->pair.match == MATCH_COUNT)
        return move->pair.a == nullptr ? "new" : "gone";
    return move->work_changed ? "work" : "waiting";
}

/* Those that only ran at another pace are listed where the pace is the cause. */
static void add_invocation_moves(Document *document, const Comparison *comparison)
{
    static const TableColumn COLUMNS[] = {{"Invocations that moved", FIT_NAME, 0},
                                          {"changed", FIT_WORD, 0},
                                          {"wall", FIT_FIGURE, 0},
                                          {"cpu", FIT_FIGURE, 1},
                                          {"stage", FIT_NAME, 2}};
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    bool only_changes = comparison->cause == CAUSE_NOISE ||
                        (comparison->cause == CAUSE_WORK && comparison->change_count > 0);
    for (guint i = 0; i < MIN(comparison->invocations->len, MOVES_SHOWN); i++) {
        const Move *move = &g_array_index(comparison->invocations, Move, i);
        if (!move_is_change(move) && (only_changes || !moved_enough(comparison, move)))
            continue;
        add_name_cell(document, move);
        document_cell(document, "%s", change_word(move));
        add_times_cell(document, &move->pair, METRIC_WALL);
        add_times_cell(document, &move->pair, METRIC_OF(cpu_ns));
        document_cell(document, "%s", pair_item(&move->pair)->context);
    }
    if (comparison->change_count > MOVES_SHOWN)
        document_detail(document, TONE_FAINT, "and %s more that changed",
                        show_exact((int64_t)comparison->change_count - MOVES_SHOWN).text);
}

static void add_changes(Document *document, const Comparison *comparison)
{
    if (comparison->options.invocations > 0) {
        g_autofree char *text = describe_changed_options(&comparison->options);
        document_paragraph(document, TONE_PLAIN, "%s", text);
    }
    const GArray *files = comparison->files;
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *text = describe_changed_file(&g_array_index(files, ChangedFile, i));
        document_paragraph(document, TONE_PLAIN, "%s", text);
    }
}

static void add_if_different(Document *document, const char *trait, const char *a, const char *b)
{
    if (g_strcmp0(a, b) != 0)
        document_cells(document, trait, a, b);
}

static void add_hosts(Document *document, const RunSet *a, const RunSet *b)
{
    static const TableColumn COLUMNS[] = {
        {"What differs", FIT_WORD, 0}, {"A", FIT_NAME, 0}, {"B", FIT_NAME, 0}};
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    add_if_different(document, "command", a->command, b->command);
    add_if_different(document, "jobs", show_slots(a).text, show_slots(b).text);
    add_if_different(document, "--govern", a->is_governed ? "yes" : "no",
                     b->is_governed ? "yes" : "no");
    add_if_different(document, "compiler", a->compiler, b->compiler);
    add_if_different(document, "host", a->host.name, b->host.name);
    add_if_different(document, "processor", a->host.cpu_model, b->host.cpu_model);
    add_if_different(document, "cores", show_cpus(capacity_of_host(&a->host)).text,
                     show_cpus(capacity_of_host(&b->host)).text);
    if (fabs(log(a->core_speed / b->core_speed)) > CORE_SPEED_ERROR)
        document_cells(document, "core speed", show_core_speed(a).text, show_core_speed(b).text);
    if (!isnan(a->instructions_per_cycle + b->instructions_per_cycle))
        add_if_different(document, "instructions per cycle",
                         show("%.2f", a->instructions_per_cycle).text,
                         show("%.2f", b->instructions_per_cycle).text);
    add_if_different(document, "memory", show_bytes(a->host.memory_bytes).text,
                     show_bytes(b->host.memory_bytes).text);
    add_if_different(document, "swap", show_bytes(a->host.swap_bytes).text,
                     show_bytes(b->host.swap_bytes).text);
    add_if_different(document, "disk", a->host.disk, b->host.disk);
    add_if_different(document, "virtualisation", a->host.virtualisation, b->host.virtualisation);
    add_if_different(document, "kernel", a->host.kernel, b->host.kernel);
    add_if_different(document, "cost per build", show_cost(a).text, show_cost(b).text);
}

Document *comparison_document(const Comparison *comparison, const GPtrArray *warnings)
{
    Document *document = document_new();
    add_headline(document, comparison);
    add_changes(document, comparison);
    document_paragraphs(document, TONE_BAD, warnings);
    if (comparison->diff.related && run_set_unfinished(comparison->diff.a) == FLAW_NONE &&
        run_set_unfinished(comparison->diff.b) == FLAW_NONE)
        add_causes(document, comparison);
    if (comparison->cause != CAUSE_NOISE)
        add_stage_moves(document, comparison);
    add_invocation_moves(document, comparison);
    add_hosts(document, comparison->diff.a, comparison->diff.b);
    return document;
}
