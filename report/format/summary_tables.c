#include "report/format/summary_tables.h"

#include <string.h>

#include "base/share.h"
#include "report/analysis/labels.h"
#include "report/format/phrases.h"

/* A table has as many rows as fit, within these bounds. The sum of the other stages is a row. */
enum { MIN_STAGE_ROWS = 4, MAX_STAGE_ROWS = 8, MIN_INVOCATION_ROWS = 2 };
/* The two headings, and the whole build. */
enum { FIXED_LINES = 3 };
/* A build of several passes takes more than a screen, so as to show what is in each. */
enum { MAX_LISTED_PASSES = 7, STAGES_PER_PASS = 5 };
enum { MAX_OUTLINE_BYTES = 32 };

/* Unless all rows are asked for, those with less of the time than this are left out. */
constexpr double NEGLIGIBLE_SHARE = 0.002;

/* The metrics that have a column, and how soon a narrow terminal drops each. */
static const struct {
    MetricId metric;
    int drop_priority;
} COLUMNS[] = {
    {METRIC_OF(cpu_ns), 1},      {METRIC_MEMORY, 2},           {METRIC_OF(read_bytes), 5},
    {METRIC_OF(write_bytes), 4}, {METRIC_OF(major_faults), 6},
};

typedef struct {
    const Report *report;
    Document *document;
    MetricId metrics[G_N_ELEMENTS(COLUMNS) + 1];
    size_t metric_count;
} Tables;

/* The column that is sorted by is always there. `last` follows the figures. */
static void start_table(Tables *tables, const char *title, TableColumn last)
{
    TableColumn columns[G_N_ELEMENTS(COLUMNS) + 5] = {
        {title, FIT_NAME, 0}, {"weighted", FIT_FIGURE, 0}, {"", FIT_FIGURE, 0}};
    size_t count = 3;
    MetricId sort = tables->report->rows->sort;
    bool has_sort = sort == METRIC_WEIGHTED;
    tables->metric_count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS) || !has_sort; i++) {
        MetricId metric = i < G_N_ELEMENTS(COLUMNS) ? COLUMNS[i].metric : sort;
        has_sort |= metric == sort;
        tables->metrics[tables->metric_count++] = metric;
        columns[count++] = (TableColumn){METRICS[metric].heading, FIT_FIGURE,
                                         metric == sort ? 0 : COLUMNS[i].drop_priority};
    }
    columns[count++] = last;
    document_table(tables->document, columns, count);
}

static void add_row(Tables *tables, const char *indent, const char *label, const Stage *figures,
                    const char *last)
{
    Document *document = tables->document;
    bool has_weight = figures->weighted_ns != UNKNOWN;
    double share = share_of(figures->weighted_ns, tables->report->profile->recording->run.wall_ns);
    document_cell(document, "%s%s", indent, label);
    document_cells(document, has_weight ? show_duration(figures->weighted_ns).text : "",
                   has_weight ? show_percent(share).text : "");
    for (size_t i = 0; i < tables->metric_count; i++) {
        MetricId metric = tables->metrics[i];
        document_cell(document, "%s",
                      show_figure(stage_metric(figures, metric), METRICS[metric].unit).text);
    }
    document_cell(document, "%s", last);
}

static void add_stage_row(Tables *tables, const char *indent, const char *label, const Stage *stage,
                          const Verdict *verdict)
{
    bool judged = stage->weighted_ns > 0 &&
                  !is_too_short_to_judge(tables->report->profile->recording) &&
                  tables->report->profile->verdicts->doubt != DOUBT_FAILED_EARLY;
    add_row(tables, indent, label, stage, judged ? BOUND_NAMES[verdict->bound] : "");
}

static bool is_negligible(const Tables *tables, const Stage *row)
{
    const Profile *profile = tables->report->profile;
    const Selection *selection = &tables->report->selection;
    bool is_overview = tables->report->rows->sort == METRIC_WEIGHTED && selection->limit == 0 &&
                       selection->stage == nullptr && selection->phases == 0;
    return !selection->all && (is_overview || row->invocation_count == 0) &&
           share_of(row->weighted_ns, profile->recording->run.wall_ns) < NEGLIGIBLE_SHARE &&
           share_of(row->usage.cpu_ns, profile->stages->total.cpu_ns) < NEGLIGIBLE_SHARE;
}

/* The heading has already named the pass. */
static char *label_within_pass(const Stage *row)
{
    Stage within = *row;
    within.path = row->depth > 1 ? row->path + 1 : (const char *[]){TOP_STAGE, nullptr};
    return stage_label(&within);
}

/* Shows the first `limit` rows, and then the sum of the rest. */
static void add_stage_rows(Tables *tables, const GPtrArray *rows, size_t limit, bool under_pass)
{
    const char *indent = under_pass ? "  " : "";
    Stage rest = {
        .peak_memory_bytes = UNKNOWN, .start_ns = 0, .end_ns = UNKNOWN, .usage = USAGE_UNKNOWN};
    size_t left_out = 0;
    for (size_t i = 0, shown = 0; i < rows->len; i++) {
        const Stage *row = rows->pdata[i];
        bool has_room = shown < limit || (left_out == 0 && i + 1 == rows->len);
        if (has_room && !is_negligible(tables, row)) {
            g_autofree char *label = under_pass ? label_within_pass(row) : stage_label(row);
            add_stage_row(tables, indent, label, row,
                          rollup_verdict(tables->report->rows->rollup, row));
            shown++;
        } else {
            rest.weighted_ns += row->weighted_ns;
            rest.invocation_count += row->invocation_count;
            usage_fold(&rest.usage, &row->usage);
            left_out++;
        }
    }
    if (left_out > 0 && !is_negligible(tables, &rest)) {
        g_autofree char *label = g_strdup_printf("(%s more)", show_exact((int64_t)left_out).text);
        add_row(tables, indent, label, &rest, "");
    }
}

/* Each pass heads its own components. Whatever is in no pass comes last. */
static void add_passes(Tables *tables, const Rollup *passes, size_t limit)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_ref(tables->report->rows->stages);
    for (size_t p = 0; p < passes->count; p++) {
        const Stage *pass = &passes->rows[p];
        g_autoptr(GPtrArray) inside = g_ptr_array_new();
        GPtrArray *outside = g_ptr_array_new();
        for (size_t i = 0; i < rows->len; i++) {
            const Stage *row = rows->pdata[i];
            g_ptr_array_add(row->path[0] == pass->path[0] ? inside : outside, rows->pdata[i]);
        }
        add_stage_row(tables, "", pass->path[0], pass, &passes->verdicts[p]);
        add_stage_rows(tables, inside, limit, true);
        g_ptr_array_unref(rows);
        rows = outside;
    }
    add_stage_rows(tables, rows, limit, false);
}

static void add_helpers(Tables *tables, const HelperIndex *index, const Invocation *invocation)
{
    g_autoptr(GArray) helpers = helpers_of(index, invocation);
    for (size_t i = 0; helpers->len > 1 && i < helpers->len; i++) {
        const Helper *helper = &g_array_index(helpers, Helper, i);
        g_autofree char *label =
            helper->process_count == 1
                ? g_strdup(helper->tool)
                : g_strdup_printf("%s (%s)", helper->tool, show_exact(helper->process_count).text);
        Stage figures = {.start_ns = invocation->start_ns,
                         .end_ns = invocation->start_ns + MIN(helper->wall_ns, INT64_MAX / 2),
                         .weighted_ns = UNKNOWN,
                         .peak_memory_bytes = helper->usage.peak_rss_bytes,
                         .usage = helper->usage};
        add_row(tables, "  ", label, &figures, "");
    }
}

char *summary_name_invocation(const Profile *profile, const Invocation *invocation)
{
    if (invocation_subject(invocation) != nullptr)
        return invocation_label(invocation);
    return describe_command(profile->invocations, invocation, MAX_OUTLINE_BYTES);
}

static void add_invocations(Tables *tables, size_t limit)
{
    const Profile *profile = tables->report->profile;
    const Rows *rows = tables->report->rows;
    start_table(tables, rows->sort == METRIC_START ? "First invocations" : "Heaviest invocations",
                (TableColumn){"stage", FIT_NAME, 3});
    for (size_t i = 0; i < MIN(rows->invocations->len, limit); i++) {
        const Invocation *invocation = rows->invocations->pdata[i];
        const Stage *stage = stage_of(profile->stages, invocation);
        g_autofree char *label = summary_name_invocation(profile, invocation);
        g_autofree char *place =
            strcmp(stage->path[0], TOP_STAGE) == 0 ? stage_label(stage) : stage_path(stage);
        Stage figures = invocation_as_stage(invocation);
        add_row(tables, "", label, &figures, place);
        if (rows->helpers != nullptr)
            add_helpers(tables, rows->helpers, invocation);
    }
}

static char *name_phases(unsigned phases, const char *before_last)
{
    g_autoptr(GPtrArray) names = phrases_new();
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        if (phases & 1U << phase)
            phrases_add(names, "%s", PHASE_NAMES[phase]);
    }
    return phrases_join(names, before_last);
}

void summary_add_tables(const Report *report, Document *document, int lines)
{
    const Selection *selection = &report->selection;
    const Rows *rows = report->rows;
    /* A path that matches nothing is refused earlier, so it is the phases that the build lacks. */
    if (rows->stages->len == 0) {
        g_autofree char *asked = name_phases(selection->phases, " or ");
        g_autofree char *present = name_phases(rows->phases, ", ");
        document_paragraph(document, TONE_STRONG, "%s has no %s phase, only: %s.",
                           selection->stage ?: "The build", asked, present);
        return;
    }
    if (lines < STAGE_TABLE_LINES)
        return;
    /* A half and a third leave a little for blank lines. */
    size_t stage_count = CLAMP((lines - FIXED_LINES) / 2, MIN_STAGE_ROWS, MAX_STAGE_ROWS) - 1;
    if (lines < BOTH_TABLES_LINES)
        stage_count = (size_t)(lines - FIXED_LINES);
    size_t invocation_count =
        CLAMP((lines - FIXED_LINES) / 3, MIN_INVOCATION_ROWS, MAX_INVOCATION_ROWS);
    size_t usual = rows->passes->count > 1 ? STAGES_PER_PASS : stage_count;
    size_t limit = selection->all ? SIZE_MAX : selection->limit ?: usual;
    bool by_pass = rows->passes->count > 1 && rows->passes->count <= MAX_LISTED_PASSES;

    Tables tables = {.report = report, .document = document};
    start_table(&tables, "Stage", (TableColumn){"bound", FIT_WORD, 3});
    if (by_pass)
        add_passes(&tables, rows->passes, limit);
    else
        add_stage_rows(&tables, rows->stages, limit, false);
    Stage total = profile_as_stage(report->profile);
    add_stage_row(&tables, "", "whole build", &total, &report->profile->verdicts->whole);
    if (lines >= BOTH_TABLES_LINES)
        add_invocations(&tables, by_pass || selection->limit > 0 ? SIZE_MAX : invocation_count);
}
