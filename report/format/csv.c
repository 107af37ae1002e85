/* A row for each invocation or stage, as RFC 4180 has it. Every row also names its build, so that
 * the files of many builds can be queried as one table. */
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "report/analysis/labels.h"
#include "report/format/command_line.h"
#include "report/format/exports.h"
#include "report/format/formats.h"
#include "report/format/printable.h"

static bool is_plain(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return *text == '\0';
}

/* Each of these adds a cell and its comma. An unknown value is an empty cell. */
static void add_text(GString *row, const char *text)
{
    g_autofree char *spelt_out =
        text != nullptr && !is_plain(text) ? printable(text, true) : nullptr;
    text = spelt_out ?: text;
    if (text != nullptr) {
        /* A spreadsheet would run what starts like a formula, quoted or not. */
        char first = text[strspn(text, " ")];
        g_string_append(row, first != '\0' && strchr("=+-@", first) != nullptr ? "\"'" : "\"");
        for (const char *quote; (quote = strchr(text, '"')) != nullptr; text = quote + 1)
            g_string_append_c(g_string_append_len(row, text, quote + 1 - text), '"');
        g_string_append_c(g_string_append(row, text), '"');
    }
    g_string_append_c(row, ',');
}

static void add_figure(GString *row, int64_t value, Unit unit)
{
    char cell[32] = ",";
    if (value >= 0 && unit == UNIT_NS)
        snprintf(cell, sizeof cell, "%" PRId64 ".%06d,", value / NS_PER_S,
                 (int)(value % NS_PER_S / NS_PER_US));
    else if (value >= 0)
        snprintf(cell, sizeof cell, "%" PRId64 ",", value);
    g_string_append(row, cell);
}

static void add_measures(GString *row, const Stage *stage)
{
    for (Measure measure = MEASURE_WEIGHTED; measure < MEASURE_COUNT; measure++)
        add_figure(row, measure_stage(measure, stage), measure_unit(measure));
}

static void write_row(GString *row, FILE *stream)
{
    row->str[row->len - 1] = '\n';
    fwrite(row->str, 1, row->len, stream);
}

typedef struct {
    const Report *report;
    FILE *stream;
    GString *row;
    size_t build_length; /* of the cells that start every row */
} Sheet;

/* Writes the heading, and leaves the cells that name the build in the row. */
static void start_sheet(Sheet *sheet, const char *before_measures, const char *after_measures)
{
    const Recording *recording = sheet->report->profile->recording;
    g_autoptr(GPtrArray) labels = distinct_labels(recording);
    GString *row = g_string_assign(sheet->row, "started,host,cpu_model,cpus,memory_bytes,"
                                               "build_directory,build_wall_s,build_exit,");
    for (size_t i = 0; i < labels->len; i++) {
        g_autofree char *name = g_strconcat("label_", ((Label *)labels->pdata[i])->key, nullptr);
        add_text(row, name);
    }
    g_string_append(row, before_measures);
    for (Measure measure = MEASURE_WEIGHTED; measure < MEASURE_COUNT; measure++)
        g_string_append_printf(row, "%s,", measure_key(measure));
    write_row(g_string_append(row, after_measures), sheet->stream);

    int64_t started_s = recording->run.started_unix_s;
    g_autoptr(GDateTime) started =
        started_s >= 0 ? g_date_time_new_from_unix_utc(started_s) : nullptr;
    g_autofree char *time = started != nullptr ? g_date_time_format_iso8601(started) : nullptr;
    add_text(g_string_truncate(row, 0), time);
    add_text(row, recording->host.name);
    add_text(row, recording->host.cpu_model);
    g_string_append_printf(row, "%g,", host_cpus(&recording->host));
    add_figure(row, recording->host.memory_bytes, UNIT_BYTES);
    add_text(row, recording->run.directory);
    add_figure(row, recording_elapsed_ns(recording), UNIT_NS);
    add_figure(row, shell_status(recording->run.wait_status), UNIT_COUNT);
    for (size_t i = 0; i < labels->len; i++)
        add_text(row, ((Label *)labels->pdata[i])->value);
    sheet->build_length = row->len;
}

static GString *start_row(Sheet *sheet, const Stage *stage)
{
    g_autofree char *path = stage_path(stage);
    add_text(g_string_truncate(sheet->row, sheet->build_length), path);
    add_text(sheet->row, PHASE_NAMES[stage->phase]);
    return sheet->row;
}

static void write_stages(Sheet *sheet)
{
    const Selection *selection = &sheet->report->selection;
    g_autoptr(Rollup) rollup = select_stages(sheet->report);
    g_autoptr(GPtrArray) stages = order_stages(rollup, selection->sort, selection->limit);
    start_sheet(sheet, "stage,phase,invocations,", "bound,");
    for (size_t i = 0; i < stages->len; i++) {
        const Stage *stage = stages->pdata[i];
        GString *row = start_row(sheet, stage);
        add_figure(row, stage->invocation_count, UNIT_COUNT);
        add_measures(row, stage);
        add_text(row, BOUND_NAMES[stage->verdict.bound]);
        write_row(row, sheet->stream);
    }
}

static void write_invocations(Sheet *sheet)
{
    const Profile *profile = sheet->report->profile;
    const Selection *selection = &sheet->report->selection;
    g_autoptr(GPtrArray) rows =
        select_invocations(sheet->report, selection->sort, selection->limit);
    g_autofree bool *critical = critical_marks(profile);
    g_autoptr(GString) command = g_string_new(nullptr);
    g_auto(Words) words = {};
    start_sheet(sheet, "stage,phase,tool,kind,input,output,", "exit,critical,directory,command,");
    for (size_t i = 0; i < rows->len && !ferror(sheet->stream); i++) {
        const Invocation *invocation = rows->pdata[i];
        GString *row = start_row(sheet, stage_of(profile->stages, invocation));
        add_text(row, invocation->tool);
        add_text(row, KIND_NAMES[invocation->kind]);
        add_text(row, invocation->input_count > 0 ? invocation->inputs[0] : nullptr);
        add_text(row, invocation->output);
        Stage figures = invocation_figures(invocation);
        add_measures(row, &figures);
        add_figure(row, shell_status(invocation->wait_status), UNIT_COUNT);
        g_string_append(row,
                        critical[invocation - profile->invocations->items] ? "true," : "false,");
        add_text(row, invocation_directory(profile->invocations, invocation));
        command_line_append(g_string_truncate(command, 0), &words, profile->recording,
                            invocation_command(profile->invocations, invocation), SIZE_MAX);
        add_text(row, command->str);
        write_row(row, sheet->stream);
    }
}

void write_csv(const Report *report, FILE *stream)
{
    g_autoptr(GString) row = g_string_new(nullptr);
    Sheet sheet = {.report = report, .stream = stream, .row = row};
    if (report->selection.stage_rows)
        write_stages(&sheet);
    else
        write_invocations(&sheet);
}
