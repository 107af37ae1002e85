/* The summary's tables of stages and of invocations. */
#include <string.h>

#include "report/analysis/invocations/helpers.h"
#include "report/analysis/labels.h"
#include "report/format/summary.h"
#include "report/units.h"

/* A table has as many rows as fit, within these bounds. The sum of the other stages is a row. */
enum { FEWEST_STAGES = 4, MOST_STAGES = 8, FEWEST_INVOCATIONS = 2, MOST_INVOCATIONS = 4 };
/* The two headings, and the whole build. */
enum { FIXED_LINES = 3 };
/* A build of several passes takes more than a screen, so as to show what is in each. */
enum { MOST_PASSES = 7, STAGES_PER_PASS = 5 };
enum { LABEL_BYTES = 32 };

/* Unless all rows are asked for, those with less of the time than this are left out. */
constexpr double NEGLIGIBLE_SHARE = 0.002;

static const struct {
    Measure measure;
    int dispensable;
} FIGURES[] = {
    {MEASURE_OF(cpu_ns), 1},      {MEASURE_MEMORY, 2},           {MEASURE_OF(read_bytes), 5},
    {MEASURE_OF(write_bytes), 4}, {MEASURE_OF(major_faults), 6},
};

typedef struct {
    const Report *report;
    Document *document;
    Measure sort;
    Measure measures[G_N_ELEMENTS(FIGURES) + 1];
    size_t measure_count;
    size_t stage_rows;
    size_t invocation_rows;
} Sheet;

/* The column that is sorted by is always there. `last` follows the figures. */
static void start_table(Sheet *sheet, const char *title, TableColumn last)
{
    TableColumn columns[G_N_ELEMENTS(FIGURES) + 5] = {
        {title, FIT_NAME, 0}, {"weighted", FIT_FIGURE, 0}, {"", FIT_FIGURE, 0}};
    size_t count = 3;
    bool has_sort = sheet->sort == MEASURE_WEIGHTED;
    sheet->measure_count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(FIGURES) || !has_sort; i++) {
        Measure measure = i < G_N_ELEMENTS(FIGURES) ? FIGURES[i].measure : sheet->sort;
        has_sort |= measure == sheet->sort;
        sheet->measures[sheet->measure_count++] = measure;
        columns[count++] = (TableColumn){measure_heading(measure), FIT_FIGURE,
                                         measure == sheet->sort ? 0 : FIGURES[i].dispensable};
    }
    columns[count++] = last;
    document_table(sheet->document, columns, count);
}

static void add_row(Sheet *sheet, const char *indent, const char *label, const Stage *figures,
                    const char *last)
{
    Document *document = sheet->document;
    bool is_weighed = figures->weighted_ns != UNKNOWN;
    double share = share_of(figures->weighted_ns, sheet->report->profile->recording->run.wall_ns);
    document_cell(document, "%s%s", indent, label);
    document_cell(document, "%s", is_weighed ? show_duration(figures->weighted_ns).text : "");
    document_cell(document, "%s", is_weighed ? show_percent(share).text : "");
    for (size_t i = 0; i < sheet->measure_count; i++) {
        Measure measure = sheet->measures[i];
        document_cell(document, "%s",
                      show_figure(measure_stage(measure, figures), measure_unit(measure)).text);
    }
    document_cell(document, "%s", last);
}

static void add_stage_row(Sheet *sheet, const char *indent, const char *label, const Stage *stage)
{
    bool judged =
        stage->weighted_ns > 0 && !is_too_short_to_judge(sheet->report->profile->recording);
    add_row(sheet, indent, label, stage, judged ? BOUND_NAMES[stage->verdict.bound] : "");
}

static bool is_negligible(const Sheet *sheet, const Stage *row)
{
    const Profile *profile = sheet->report->profile;
    const Selection *selection = &sheet->report->selection;
    bool is_overview = sheet->sort == MEASURE_WEIGHTED && selection->limit == 0 &&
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
static void add_stage_rows(Sheet *sheet, const GPtrArray *rows, size_t limit, bool under_pass)
{
    const char *indent = under_pass ? "  " : "";
    Stage rest = {
        .peak_memory_bytes = UNKNOWN, .start_ns = 0, .end_ns = UNKNOWN, .usage = USAGE_UNKNOWN};
    size_t left_out = 0;
    for (size_t i = 0, shown = 0; i < rows->len; i++) {
        const Stage *row = rows->pdata[i];
        bool has_room = shown < limit || (left_out == 0 && i + 1 == rows->len);
        if (has_room && !is_negligible(sheet, row)) {
            g_autofree char *label = under_pass ? label_within_pass(row) : stage_label(row);
            add_stage_row(sheet, indent, label, row);
            shown++;
        } else {
            rest.weighted_ns += row->weighted_ns;
            rest.invocation_count += row->invocation_count;
            usage_fold(&rest.usage, &row->usage);
            left_out++;
        }
    }
    if (left_out > 0 && !is_negligible(sheet, &rest)) {
        g_autofree char *label = g_strdup_printf("(%s more)", show_exact((int64_t)left_out).text);
        add_row(sheet, indent, label, &rest, "");
    }
}

static Rollup *roll_up_components(const Report *report)
{
    if (report->selection.depth > 0)
        return select_stages(report);
    g_autofree uint32_t *depths = select_depths(report);
    /* Whoever names a stage wants to see what is in it. */
    for (size_t i = 0; report->selection.stage != nullptr && i < report->profile->stages->count;
         i++)
        depths[i] += depths[i] > 0;
    rollup_choose_depths(report->profile, depths);
    return rollup_new(report->profile, depths, true);
}

static Rollup *roll_up_passes(const Report *report)
{
    g_autofree uint32_t *depths = select_depths(report);
    for (size_t i = 0; i < report->profile->stages->count; i++)
        depths[i] = depths[i] > 0 && report->profile->stages->items[i].in_pass &&
                    report->selection.depth != 1;
    return rollup_new(report->profile, depths, false);
}

/* Each pass heads its own components. Whatever is in no pass comes last. */
static void add_stages(Sheet *sheet)
{
    const Report *report = sheet->report;
    g_autoptr(Rollup) components = roll_up_components(report);
    g_autoptr(Rollup) passes = roll_up_passes(report);
    g_autoptr(GPtrArray) rows = order_stages(components, sheet->sort, 0);
    size_t usual = passes->count > 1 ? STAGES_PER_PASS : sheet->stage_rows - 1;
    size_t limit = report->selection.all ? SIZE_MAX : report->selection.limit ?: usual;
    start_table(sheet, "Stage", (TableColumn){"bound", FIT_WORD, 3});
    if (passes->count < 2 || passes->count > MOST_PASSES) {
        add_stage_rows(sheet, rows, limit, false);
        return;
    }
    sheet->invocation_rows = MOST_INVOCATIONS;
    for (size_t p = 0; p < passes->count; p++) {
        const Stage *pass = &passes->rows[p];
        g_autoptr(GPtrArray) inside = g_ptr_array_new();
        GPtrArray *outside = g_ptr_array_new();
        for (size_t i = 0; i < rows->len; i++) {
            const Stage *row = rows->pdata[i];
            g_ptr_array_add(row->path[0] == pass->path[0] ? inside : outside, rows->pdata[i]);
        }
        add_stage_row(sheet, "", pass->path[0], pass);
        add_stage_rows(sheet, inside, limit, true);
        g_ptr_array_unref(rows);
        rows = outside;
    }
    add_stage_rows(sheet, rows, limit, false);
}

static void add_helpers(Sheet *sheet, const HelperIndex *index, const Invocation *invocation)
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
        add_row(sheet, "  ", label, &figures, "");
    }
}

char *summary_name_invocation(const Profile *profile, const Invocation *invocation)
{
    if (invocation_file(invocation) != nullptr)
        return invocation_label(invocation);
    g_auto(Words) words = {};
    words_read(&words, profile->recording, invocation_command(profile->invocations, invocation));
    return words_outline(invocation->tool, &words, LABEL_BYTES);
}

static void add_invocations(Sheet *sheet)
{
    const Report *report = sheet->report;
    const Profile *profile = report->profile;
    g_autoptr(GPtrArray) rows =
        select_invocations(report, sheet->sort, report->selection.limit ?: sheet->invocation_rows);
    g_autoptr(HelperIndex) helpers =
        report->selection.helpers ? helper_index_new(profile->invocations) : nullptr;
    start_table(sheet, sheet->sort == MEASURE_START ? "First invocations" : "Heaviest invocations",
                (TableColumn){"stage", FIT_NAME, 3});
    for (size_t i = 0; i < rows->len; i++) {
        const Invocation *invocation = rows->pdata[i];
        const Stage *stage = stage_of(profile->stages, invocation);
        g_autofree char *label = summary_name_invocation(profile, invocation);
        g_autofree char *place =
            strcmp(stage->path[0], TOP_STAGE) == 0 ? stage_label(stage) : stage_path(stage);
        Stage figures = invocation_figures(invocation);
        add_row(sheet, "", label, &figures, place);
        if (helpers != nullptr)
            add_helpers(sheet, helpers, invocation);
    }
}

/* A path that matches nothing is refused earlier, so it is the phases that the build lacks. */
static void explain_emptiness(const Report *report, Document *document)
{
    Report other = *report;
    g_autoptr(GString) asked = g_string_new(nullptr);
    g_autoptr(GString) present = g_string_new(nullptr);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        other.selection.phases = 1U << phase;
        if (report->selection.phases & other.selection.phases)
            g_string_append_printf(asked, "%s%s", asked->len ? " or " : "", PHASE_NAMES[phase]);
        else if (selects_any(&other))
            g_string_append_printf(present, "%s%s", present->len ? ", " : "", PHASE_NAMES[phase]);
    }
    document_paragraph(document, TONE_STRONG, "%s has no %s phase, only: %s.",
                       report->selection.stage ?: "The build", asked->str, present->str);
}

void summary_add_tables(const Report *report, Document *document, int lines)
{
    if (!selects_any(report)) {
        explain_emptiness(report, document);
        return;
    }
    /* A half and a third leave a little for blank lines. */
    int rows = lines - FIXED_LINES;
    Sheet sheet = {report, document, report->selection.sort ?: MEASURE_WEIGHTED,
                   .stage_rows = CLAMP(rows / 2, FEWEST_STAGES, MOST_STAGES),
                   .invocation_rows = CLAMP(rows / 3, FEWEST_INVOCATIONS, MOST_INVOCATIONS)};
    add_stages(&sheet);
    Stage total = profile_as_stage(report->profile);
    add_stage_row(&sheet, "", "whole build", &total);
    add_invocations(&sheet);
}
