#include "cli/record.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/analysis.h"
#include "cli/exec_failure.h"
#include "cli/exit_status.h"
#include "cli/live_title.h"
#include "cli/options.h"
#include "cli/out_of_memory.h"
#include "cli/record_options.h"
#include "cli/recordings.h"
#include "report/format/report.h"
#include "wrapper/launch.h"
#include "wrapper/supervisor.h"

typedef struct {
    const RecordOptions *options;
    char *temporary_path; /* without the default folder there can still be a summary */
    pid_t own_pid;        /* of the process whose status the caller gets */
} RecordContext;

static Recorder *create_recorder(void *data, char **path, GError **error)
{
    const RecordContext *context = data;
    const RecordOptions *options = context->options;
    g_autoptr(GError) cause = nullptr;
    *path = options->output != nullptr ? g_strdup(options->output) : recordings_new_path(&cause);
    Recorder *recorder = *path != nullptr ? recorder_create(*path, &cause) : nullptr;
    if (recorder == nullptr && options->output != nullptr) {
        g_propagate_error(error, g_steal_pointer(&cause));
    } else if (recorder == nullptr && !options->quiet) {
        complain("%s; this build's recording will not be kept (-o FILE keeps it)", cause->message);
        g_free(*path);
        *path = g_strdup(context->temporary_path);
        recorder = recorder_create(*path, nullptr);
    }
    if (recorder == nullptr)
        return nullptr;

    for (guint i = 0; i < options->labels->len; i++)
        recorder_add(recorder, TABLE_LABEL, &g_array_index(options->labels, Label, i));
    for (size_t i = 0; options->config != nullptr && i < options->config->stage_rule_count; i++)
        recorder_add(recorder, TABLE_STAGE_RULE, &options->config->stage_rules[i]);
    return recorder;
}

static void print_summary(const char *recording_path)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(Analysis) analysis = analysis_open(recording_path, nullptr, ANALYSE_ADVICE, &error);
    if (analysis == nullptr) {
        complain("no summary: %s", error->message);
        return;
    }
    g_auto(Rows) rows = rows_query(&analysis->profile, &(Selection){}, QUERY_SUMMARY);
    fputc('\n', stderr);
    write_text(&(Report){.profile = &analysis->profile, .analysis = analysis, .rows = &rows},
               stderr);
}

static void on_started(void *data)
{
    const RecordContext *context = data;
    if (context->options->output != nullptr)
        recordings_remember(context->options->output);
}

static void summarise(void *data, const char *path, const GError *trouble)
{
    const RecordContext *context = data;
    if (getpid() != context->own_pid)
        out_of_memory_exits("no summary: ", EXIT_SUCCESS);
    if (trouble != nullptr && !context->options->quiet)
        complain("%s; the recording is incomplete", trouble->message);
    if (path != nullptr && !context->options->quiet)
        print_summary(path);
    recordings_prune();
}

/* The host's trouble must not fail the build, unless an option asked for what it prevents. */
static int run_without_recording(const RecordOptions *options, const GError *cause)
{
    if (options->output != nullptr || options->method != nullptr || options->requested.cpus > 0 ||
        options->requested.memory_bytes > 0) {
        complain("%s", cause->message);
        return EXIT_CANNOT_RECORD;
    }
    if (!options->quiet)
        complain("%s; the build runs unrecorded", cause->message);
    return refuse_command(options->command[0], launch_in_place(options->command));
}

int record_build(int argc, char **argv)
{
    g_autoptr(GError) error = nullptr;
    g_auto(RecordOptions) options = {};
    if (!record_options_parse(&options, argc, argv, &error)) {
        complain("%s", error->message);
        return EXIT_CANNOT_RECORD;
    }
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *temporary_path = g_strdup_printf("%s/buildstat-%s", g_get_tmp_dir(), unique);
    RecordContext context = {&options, temporary_path, getpid()};
    if (!options.quiet)
        live_title_open();
    RunRequest request = {.argv = options.command,
                          .method = options.method,
                          .limits = options.requested,
                          .create_recorder = create_recorder,
                          .started = on_started,
                          .listener = live_title_update,
                          .ended = live_title_restore,
                          .summarise = summarise,
                          .data = &context};
    RunOutcome outcome;
    bool started = supervisor_run(&request, &outcome, &error);
    if (started && outcome.exec_errno == 0) {
        unlink(temporary_path);
        end_as_command_did(&outcome, options.quiet);
    }
    return started ? refuse_command(options.command[0], outcome.exec_errno)
                   : run_without_recording(&options, error);
}
