#include "report/format/check.h"
#include "base/error.h"
#include "cli/analysis.h"
#include "cli/baselines.h"
#include "cli/config.h"
#include "cli/output.h"
#include "cli/recordings.h"

static const Option OPTIONS[] = {
    {"budget", 0, OPTION_FILE, "YAML",
     "The config file that holds the budget (default: " DEFAULT_CONFIG_PATH ")", nullptr},
    {"baseline", 0, OPTION_FILE, "FILE",
     "A recording, or a folder of runs, from which growth is counted", nullptr},
    {},
};

/* One damaged run in a history must not fail every build until it has aged out. */
static bool add_runs(RunSet *baseline, const GArray *limits, const char *judged_path,
                     const StageRules *rules, GError **error)
{
    g_autoptr(GPtrArray) runs = baselines_list_latest_first(baseline->name, judged_path, error);
    for (guint i = 0; runs != nullptr && i < runs->len; i++) {
        g_autoptr(GError) damage = nullptr;
        g_autoptr(Analysis) run = analysis_open(runs->pdata[i], rules, ANALYSE_FIGURES, &damage);
        if (run != nullptr)
            baseline_add_run(baseline, limits, &run->profile);
        else if (baseline->runs->len > 0 || i + 1 < runs->len)
            complain("%s; the baseline goes without it", damage->message);
        else
            return fail(error, "%s", damage->message);
    }
    return runs != nullptr;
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

static bool check_budget(const Options *options, GError **error)
{
    const char *baseline_path = option_text(options, "baseline");
    g_autoptr(Config) config = load_budget(option_text(options, "budget"), error);
    if (config == nullptr)
        return false;
    g_autofree char *path = g_strdup(options->files[0]) ?: recordings_latest(error);
    if (path == nullptr)
        return false;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, "%s is a folder; only --baseline may be a folder of runs", path);

    g_autoptr(RunSet) baseline = baseline_path != nullptr ? run_set_new(baseline_path) : nullptr;
    const StageRules *rules = config->rules.count > 0 ? &config->rules : nullptr;
    if (baseline != nullptr && !add_runs(baseline, config->limits, path, rules, error))
        return false;
    g_autoptr(Analysis) analysis = analysis_open(path, rules, ANALYSE_FIGURES, error);
    if (analysis == nullptr)
        return false;

    g_autoptr(Check) check = check_build(&analysis->profile, config->limits, baseline);
    g_autoptr(Document) document = check_document(check);
    g_autoptr(json_object) json = check_json(check);
    if (!output_answer(options, document, json, error))
        return false;
    g_autofree char *reason = check_reason(check, check->outcome);
    if (reason != nullptr)
        return fail(error, "the budget could not be checked: %s", reason);
    return check->outcome == OUTCOME_KEPT;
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
