/* A row for each invocation or stage, as RFC 4180 has it. Every row also names its build, so that
 * the files of many builds can be queried as one table. */
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "report/analysis/labels.h"
#include "report/format/printable.h"
#include "report/format/report.h"
#include "report/format/run.h"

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

static void add_metrics(GString *row, const Stage *stage)
{
    for (MetricId metric = METRIC_WEIGHTED; metric < METRIC_COUNT; metric++)
        add_figure(row, stage_metric(stage, metric), METRICS[metric].unit);
}

static void write_row(GString *row, FILE *stream)
{
    row->str[row->len - 1] = '\n';
    fwrite(row->str, 1, row->len, stream);
}

static void write_heading(FILE *stream, GTree *labels, bool of_stages)
{
    g_autoptr(GString) row = g_string_new("started,host,cpu_model,cpus,memory_bytes,"
                                          "build_directory,build_wall_s,build_exit,");
    for (GTreeNode *label = g_tree_node_first(labels); label; label = g_tree_node_next(label)) {
        g_autofree char *name = g_strconcat("label_", g_tree_node_key(label), nullptr);
        add_text(row, name);
    }
    g_string_append(row,
                    of_stages ? "stage,phase,invocations," : "stage,phase,tool,kind,input,output,");
    for (MetricId metric = METRIC_WEIGHTED; metric < METRIC_COUNT; metric++)
        g_string_append_printf(row, "%s,", METRICS[metric].key);
    g_string_append(row, of_stages ? "bound," : "exit,critical,directory,command,");
    write_row(row, stream);
}

static void add_build(GString *row, const Recording *recording, GTree *labels)
{
    int64_t started_s = recording->run.started_unix_s;
    g_autoptr(GDateTime) started =
        started_s >= 0 ? g_date_time_new_from_unix_utc(started_s) : nullptr;
    g_autofree char *time = started != nullptr ? g_date_time_format_iso8601(started) : nullptr;
    add_text(row, time);
    add_text(row, recording->host.name);
    add_text(row, recording->host.cpu_model);
    g_string_append_printf(row, "%g,", host_cpus(&recording->host));
    add_figure(row, recording->host.memory_bytes, UNIT_BYTES);
    add_text(row, recording->run.directory);
    add_figure(row, recording_elapsed_ns(recording), UNIT_NS);
    add_figure(row, shell_status(recording->run.wait_status), UNIT_COUNT);
    for (GTreeNode *label = g_tree_node_first(labels); label; label = g_tree_node_next(label))
        add_text(row, g_tree_node_value(label));
}

static void add_stage_name(GString *row, const Stage *stage)
{
    g_autofree char *path = stage_path(stage);
    add_text(row, path);
    add_text(row, PHASE_NAMES[stage->phase]);
}

static void add_stage(GString *row, const Rollup *rollup, const Stage *stage)
{
    add_stage_name(row, stage);
    add_figure(row, stage->invocation_count, UNIT_COUNT);
    add_metrics(row, stage);
    add_text(row, BOUND_NAMES[rollup_verdict(rollup, stage)->bound]);
}

static void add_invocation(GString *row, const Report *report, const Invocation *invocation,
                           Words *words, GString *command)
{
    const Invocations *invocations = report->profile->invocations;
    add_stage_name(row, stage_of(report->profile->stages, invocation));
    add_text(row, invocation->tool);
    add_text(row, KIND_NAMES[invocation->kind]);
    add_text(row, invocation->main_source
                      ?: invocation->input_count > 0 ? invocation->inputs[0]
                                                     : nullptr);
    add_text(row, invocation->output);
    Stage figures = invocation_as_stage(invocation);
    add_metrics(row, &figures);
    add_figure(row, shell_status(invocation->wait_status), UNIT_COUNT);
    g_string_append(row,
                    report->rows->critical[invocation - invocations->items] ? "true," : "false,");
    add_text(row, invocation_directory(invocations, invocation));
    add_text(row, command_line_assign(command, words, report->profile->recording,
                                      invocation_command(invocations, invocation), SIZE_MAX));
}

void write_csv(const Report *report, FILE *stream)
{
    bool of_stages = report->selection.stage_rows;
    const GPtrArray *rows = of_stages ? report->rows->stages : report->rows->invocations;
    g_autoptr(GTree) labels = labels_by_key(report->profile->recording);
    write_heading(stream, labels, of_stages);

    g_auto(Words) words = {};
    g_autoptr(GString) row = g_string_new(nullptr), command = g_string_new(nullptr);
    add_build(row, report->profile->recording, labels);
    size_t build_length = row->len;
    for (size_t i = 0; i < rows->len && !ferror(stream); i++) {
        g_string_truncate(row, build_length);
        if (of_stages)
            add_stage(row, report->rows->rollup, rows->pdata[i]);
        else
            add_invocation(row, report, rows->pdata[i], &words, command);
        write_row(row, stream);
    }
}
