#include "report/format/check.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/runs.h"

static const Option OPTIONS[] = {
    {"budget", 0, OPTION_FILE, "YAML",
     "The config file that holds the budget (default: " DEFAULT_CONFIG_PATH ")", nullptr},
    {"baseline", 0, OPTION_FILE, "FILE",
     "A recording, or a folder of runs, from which growth is counted", nullptr},
    {},
};

typedef struct {
    Check *check;
    const char *path;
} Baseline;

static void add_baseline_run(const Profile *profile, void *data)
{
    const Baseline *baseline = data;
    check_add_baseline(baseline->check, baseline->path, profile);
}

static void judge_run(const Profile *profile, void *check)
{
    check_judge(check, profile);
}

static Config *load_budget(const char *path, GError **error)
{
    if (path == nullptr && !g_file_test(DEFAULT_CONFIG_PATH, G_FILE_TEST_EXISTS)) {
        fail(error, "check needs --budget YAML, or a " DEFAULT_CONFIG_PATH " in this directory");
        return nullptr;
    }
    path = path ?: DEFAULT_CONFIG_PATH;
    g_autoptr(Config) config = config_load(path, error);
    if (config != nullptr && config->limits->len == 0) {
        fail(error, "%s sets no limit; add one such as 'budget: {wall: 10m}'", path);
        return nullptr;
    }
    return g_steal_pointer(&config);
}

static bool run_check(Check *check, const Options *options, const Config *config,
                      const char *baseline_path, GError **error)
{
    const char *path = options->files[0];
    if (path != nullptr && g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, "%s is a folder; only --baseline may be a folder of runs", path);
    RunReader baseline = {config, ANALYSE_FIGURES, add_baseline_run,
                          .data = &(Baseline){check, baseline_path}};
    RunReader build = {config, ANALYSE_FIGURES, judge_run, .data = check};
    if (baseline_path != nullptr && !runs_visit(baseline_path, &baseline, error))
        return false;
    if (!runs_visit(path, &build, error))
        return false;
    g_autoptr(Document) document = check_document(check);
    g_autoptr(json_object) json = check_json(check);
    return output_answer(options, document, json, error);
}

static bool check_budget(const Options *options, GError **error)
{
    g_autoptr(Config) config = load_budget(option_text(options, "budget"), error);
    if (config == nullptr)
        return false;
    g_autoptr(Check) check = check_new(config->limits);
    if (!run_check(check, options, config, option_text(options, "baseline"), error))
        return false;
    if (check->outcome == OUTCOME_KEPT || check->outcome == OUTCOME_BROKEN)
        return check->outcome == OUTCOME_KEPT;
    return fail(error, "the budget could not be checked: %s", check_obstacle(check));
}

const Subcommand CHECK_COMMAND = {
    .name = "check",
    .purpose = "Enforce a budget, or catch a regression",
    .operands = "[FILE]",
    .summary = "Holds a build to its budget. FILE defaults to the latest recording made here.\n"
               "Exits 1 if a limit is broken, and 2 if one cannot be checked.",
    .examples =
        "  buildstat check --budget buildstat.yml\n"
        "  buildstat check branch.buildstat --budget buildstat.yml --baseline main.buildstat",
    .options = OPTIONS,
    .formats = answer_formats,
    .max_files = 1,
    .run = check_budget,
};
