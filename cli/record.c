/* `buildstat [OPTION...] -- COMMAND...` */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/side_task.h"
#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/exit_status.h"
#include "cli/history.h"
#include "cli/live_title.h"
#include "cli/options.h"
#include "cli/out_of_memory.h"
#include "cli/quantity.h"
#include "cli/recordings.h"
#include "collectors/capture.h"
#include "collectors/daemons/daemons.h"
#include "report/format/formats.h"
#include "wrapper/launch.h"
#include "wrapper/supervisor.h"

/* The kernel gives out none that is higher. */
enum { MAX_PID = 1 << 22 };

typedef struct {
    RunRequest request;
    const char *output;  /* or null */
    const char *history; /* or null */
    bool quiet;
    StageRules rules;
    GArray *labels;             /* of Label */
    const char *temporary_path; /* without the default folder there can still be a summary */
    pid_t own_pid;              /* of the process whose status the caller gets */
} RecordContext;

static const char *capture_choices(size_t index)
{
    if (index == 0)
        return "auto";
    return CAPTURE_METHODS[index - 1] != nullptr ? CAPTURE_METHODS[index - 1]->name : nullptr;
}

static const char *files_choices(size_t index)
{
    static const char *const NAMES[] = {"auto", "all", "none", nullptr};
    return NAMES[index];
}

static const Option OPTIONS[] = {
    {"output", 'o', OPTION_FILE, "FILE", "The recording (default: under $XDG_STATE_HOME/buildstat)",
     nullptr},
    {"quiet", 'q', OPTION_FLAG, nullptr, "Print nothing", nullptr},
    {"capture", 0, OPTION_TEXT, "METHOD", nullptr, capture_choices},
    {"files", 0, OPTION_TEXT, "WHICH",
     "auto, all or none. Without eBPF, all slows each system call", files_choices},
    {"attach", 0, OPTION_REPEATED, "PID", "Count a running daemon's work; may be repeated",
     nullptr},
    {"govern", 0, OPTION_FLAG, nullptr,
     "Keep the build within its memory, and start long jobs first", nullptr},
    {"history", 0, OPTION_FILE, "FILE",
     "What --govern learns from (default: this directory's recordings)", nullptr},
    {"config", 0, OPTION_FILE, "FILE",
     "Stage rules (default: ./" DEFAULT_CONFIG_PATH ", if present)", nullptr},
    {"label", 0, OPTION_REPEATED, "KEY=VALUE", "Keep a label in the recording; may be repeated",
     nullptr},
    {"cpus", 0, OPTION_TEXT, "N", "Rehearse on fewer cores", nullptr},
    {"memory", 0, OPTION_TEXT, "SIZE", "Rehearse with less memory", nullptr},
    {"version", 0, OPTION_FLAG, nullptr, "Show the version", nullptr},
    {},
};

const Subcommand RECORD_COMMAND = {
    .operands = "-- COMMAND...",
    .summary = "Runs a build unchanged, and says where its time went and what held it back.\n\n"
               "Commands, each with its own --help:",
    .examples = "  buildstat -- make -j16\n"
                "  buildstat -o ci.buildstat --label runner=large -- cmake --build build\n"
                "  buildstat --cpus 2 --memory 4G -- cargo build\n"
                "  buildstat --govern -- make -j64\n"
                "  buildstat report --format html -o build.html",
    .options = OPTIONS,
    .max_files = SIZE_MAX,
    .subcommands = SUBCOMMANDS,
};

static bool split_labels(GArray *labels, char **texts, GError **error)
{
    for (char **text = texts; text != nullptr && *text != nullptr; text++) {
        char *equals = strchr(*text, '=');
        if (equals == nullptr || equals == *text)
            return fail(error, "--label needs KEY=VALUE, not '%s'", *text);
        *equals = '\0';
        for (char **earlier = texts; earlier < text; earlier++) {
            if (strcmp(*earlier, *text) == 0)
                return fail(error, "--label %s is given twice", *text);
        }
        g_array_append_vals(labels, &((Label){*text, equals + 1}), 1);
    }
    return true;
}

static bool read_attached(GArray *pids, char **texts, GError **error)
{
    for (char **text = texts; text != nullptr && *text != nullptr; text++) {
        if (pids->len == MAX_DAEMONS)
            return fail(error, "--attach may be given at most %d times", MAX_DAEMONS);
        guint64 pid;
        if (!g_ascii_string_to_unsigned(*text, 10, 1, MAX_PID, &pid, nullptr))
            return fail(error, "--attach needs a process id, not '%s'", *text);
        if (!daemons_check_attachable((pid_t)pid, error)) {
            g_prefix_error(error, "--attach: ");
            return false;
        }
        g_array_append_vals(pids, &(pid_t){(pid_t)pid}, 1);
    }
    return true;
}

static bool read_limits(RequestedLimits *requested, const Options *options, GError **error)
{
    const char *cpus = option_text(options, "cpus"), *memory = option_text(options, "memory");
    if (cpus != nullptr && !parse_cpus(cpus, &requested->cpus, error))
        g_prefix_error(error, "--cpus: ");
    else if (memory != nullptr && !parse_memory(memory, &requested->memory_bytes, error))
        g_prefix_error(error, "--memory: ");
    else
        return true;
    return false;
}

/* Trouble with a file that the user did not name must not stop their build. */
static bool read_config(Config **config, const char *path, bool quiet, GError **error)
{
    if (path != nullptr)
        return (*config = config_load(path, error)) != nullptr;
    if (!g_file_test(DEFAULT_CONFIG_PATH, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autoptr(GError) cause = nullptr;
    *config = config_load(DEFAULT_CONFIG_PATH, &cause);
    if (*config == nullptr && !quiet)
        complain("%s; going on without it", cause->message);
    return true;
}

static bool check_command(const char *operand, char *const *command, GError **error)
{
    if (subcommand_find(operand) != nullptr || g_strcmp0(operand, "help") == 0)
        return fail(error, "'%s' must come first, before any option", operand);
    if (operand != nullptr)
        return fail(error,
                    "'%s' is not a buildstat command (see --help); to profile a program of that "
                    "name: buildstat -- %s ...",
                    operand, operand);
    return *command != nullptr ||
           fail(error, "no command to run; for example: buildstat -- make -j8 (see --help)");
}

static Plan *make_plan(void *data, GError **error)
{
    const RecordContext *context = data;
    return history_read(context->history, error);
}

static bool read_governing(RecordContext *context, const Options *options, GError **error)
{
    bool governs = option_flag(options, "govern");
    context->history = option_text(options, "history");
    context->request.make_plan = governs ? make_plan : nullptr;
    return governs || context->history == nullptr || fail(error, "--history needs --govern");
}

static bool read_options(RecordContext *context, const Options *options, GError **error)
{
    if (option_flag(options, "version"))
        exit(puts("buildstat " BUILDSTAT_VERSION) < 0);
    if (!check_command(options->files[0], context->request.argv, error))
        return false;
    int method =
        options_choose("--capture", option_text(options, "capture"), capture_choices, error);
    if (method < 0)
        return false;
    int files = options_choose("--files", option_text(options, "files"), files_choices, error);
    context->request.method = method > 0 ? CAPTURE_METHODS[method - 1] : nullptr;
    context->request.files = MAX(files, 0);
    context->output = option_text(options, "output");
    context->quiet = option_flag(options, "quiet");
    return files >= 0 && split_labels(context->labels, option_texts(options, "label"), error) &&
           read_attached(context->request.attached, option_texts(options, "attach"), error) &&
           read_governing(context, options, error) &&
           read_limits(&context->request.limits, options, error);
}

static Recorder *create_recorder(void *data, char **path, GError **error)
{
    const RecordContext *context = data;
    bool is_governed = context->request.make_plan != nullptr;
    g_autoptr(GError) cause = nullptr;
    *path = context->output != nullptr ? g_strdup(context->output) : recordings_new_path(&cause);
    Recorder *recorder = *path != nullptr ? recorder_create(*path, &cause) : nullptr;
    if (recorder == nullptr && context->output != nullptr) {
        g_propagate_error(error, g_steal_pointer(&cause));
    } else if (recorder == nullptr && (!context->quiet || is_governed)) {
        if (!context->quiet)
            complain("%s; this build's recording will not be kept (-o FILE keeps it)",
                     cause->message);
        g_free(*path);
        *path = g_strdup(context->temporary_path);
        recorder = recorder_create(*path, is_governed ? error : nullptr);
    }
    if (recorder == nullptr)
        return nullptr;

    for (guint i = 0; i < context->labels->len; i++)
        recorder_add(recorder, TABLE_LABEL, &g_array_index(context->labels, Label, i));
    for (size_t i = 0; i < context->rules.count; i++)
        recorder_add(recorder, TABLE_STAGE_RULE, &context->rules.items[i]);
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
    if (context->output != nullptr)
        recordings_remember(context->output);
}

static void prune(void *)
{
    recordings_prune();
}

static void summarise(void *data, const char *path, const GError *trouble)
{
    const RecordContext *context = data;
    if (getpid() != context->own_pid)
        out_of_memory_exits("no summary: ", EXIT_SUCCESS);
    if (trouble != nullptr && !context->quiet)
        complain("%s; the recording is incomplete", trouble->message);
    g_autoptr(SideTask) pruning = side_task_start(prune, nullptr);
    if (path != nullptr && !context->quiet)
        print_summary(path);
}

/* The host's trouble must not fail the build, unless an option asked for what it prevents. */
static int run_without_recording(const RecordContext *context, const GError *cause)
{
    const RunRequest *request = &context->request;
    if (context->output != nullptr || request->method != nullptr || request->limits.cpus > 0 ||
        request->limits.memory_bytes > 0 || request->attached->len > 0 ||
        request->make_plan != nullptr) {
        complain("%s", cause->message);
        return EXIT_CANNOT_RECORD;
    }
    if (!context->quiet)
        complain("%s; the build runs unrecorded", cause->message);
    return refuse_command(request->argv[0], launch_in_place(request->argv));
}

static int run_build(const RecordContext *context)
{
    if (!context->quiet)
        live_title_open();
    g_autoptr(GError) error = nullptr;
    RunOutcome outcome;
    if (!supervisor_run(&context->request, &outcome, &error))
        return run_without_recording(context, error);
    if (outcome.exec_errno != 0)
        return refuse_command(context->request.argv[0], outcome.exec_errno);
    unlink(context->temporary_path);
    end_as_command_did(&outcome, context->quiet);
}

int record_build(int argc, char **argv)
{
    int own_count = 1;
    while (own_count < argc && strcmp(argv[own_count], "--") != 0)
        own_count++;
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *temporary_path = g_strdup_printf("%s/buildstat-%s", g_get_tmp_dir(), unique);
    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(Label));
    g_autoptr(GArray) attached = g_array_new(false, false, sizeof(pid_t));
    RecordContext context = {
        .request = {.argv = argv + MIN(own_count + 1, argc),
                    .attached = attached,
                    .create_recorder = create_recorder,
                    .started = on_started,
                    .listener = live_title_update,
                    .ended = live_title_restore,
                    .summarise = summarise,
                    .data = &context},
        .labels = labels,
        .temporary_path = temporary_path,
        .own_pid = getpid(),
    };
    g_auto(Options) options = {};
    g_autoptr(Config) config = nullptr;
    g_autoptr(GError) error = nullptr;
    /* Everything is checked here, so that nothing is refused once the build has started. */
    if (!options_parse(&options, &RECORD_COMMAND, own_count, argv, &error) ||
        !read_options(&context, &options, &error) ||
        !read_config(&config, option_text(&options, "config"), context.quiet, &error)) {
        complain("%s", error->message);
        return EXIT_CANNOT_RECORD;
    }
    if (config != nullptr)
        context.rules = config->rules;
    return run_build(&context);
}
