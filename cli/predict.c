/* buildstat predict: replays a recording on another machine. */
#include "cli/analysis.h"
#include "cli/machine.h"
#include "cli/output.h"
#include "recording/read/load.h"
#include "report/analysis/compare/work_diff.h"
#include "report/format/forecast.h"

static const Option OPTIONS[] = {
    {"cpus", 0, OPTION_TEXT, "N", "Cores, such as 16 or 0.5", nullptr},
    {"jobs", 'j', OPTION_TEXT, "N", "The build's -j", nullptr},
    {"memory", 0, OPTION_TEXT, "SIZE", "RAM, such as 32G", nullptr},
    {"disk", 0, OPTION_TEXT, "DISK", "hdd, ssd, nvme, 2x, or 3000iops,125M/s", disk_choices},
    {"cpu-speed", 0, OPTION_TEXT, "FACTOR", "A core's speed, such as 1.5x", nullptr},
    {"host", 0, OPTION_FILE, "FILE", "A host in YAML, or a recording made on it", nullptr},
    {},
};

static bool describes_a_machine(const Options *options)
{
    for (const Option *option = OPTIONS; option->name != nullptr; option++) {
        if (option_text(options, option->name) != nullptr)
            return true;
    }
    return false;
}

/* Sets only what was given. */
static bool read_figures(const Options *options, Machine *machine, GError **error)
{
    for (const Option *option = OPTIONS; option->name != nullptr; option++) {
        const char *text = option_text(options, option->name);
        if (text != nullptr && !machine_set(machine, option->name, text, error)) {
            g_prefix_error(error, "--%s: ", option->name);
            return false;
        }
    }
    return true;
}

/* Of a recording only `work` is kept, so that two large ones are never in memory at once. */
static bool read_host(const char *path, Machine *host, RunSet **work, GError **error)
{
    host->quiet = true;
    if (!file_is_recording(path))
        return machine_read_yaml(path, host, error);
    g_autoptr(Analysis) other = analysis_open(path, nullptr, ANALYSE_PROFILE, error);
    if (other == nullptr)
        return false;
    g_autoptr(Model) model = model_new(&other->profile);
    *host = model_host(model);
    /* Its CPU times are compared, so take out what its threads and small cores added to them. */
    host->cpu_speed = 1 / replay_cpu_speed(&model->baseline);
    *work = run_set_new(path);
    run_set_add(*work, &other->profile);
    return true;
}

static bool predict(const Options *options, GError **error)
{
    /* A mistyped figure is refused before a large recording is loaded. */
    if (!read_figures(options, &(Machine){}, error))
        return false;
    Machine host = {};
    g_autoptr(RunSet) host_work = nullptr;
    const char *host_path = option_text(options, "host");
    if (host_path != nullptr && !read_host(host_path, &host, &host_work, error))
        return false;
    g_autoptr(Analysis) analysis =
        analysis_open(options->files[0], nullptr, ANALYSE_PROFILE, error);
    if (analysis == nullptr)
        return false;
    g_autoptr(Model) model = model_new(&analysis->profile);
    Forecast forecast = {.profile = &analysis->profile, .asked = host};
    if (host_work != nullptr) {
        double ratio = cpu_time_ratio(forecast.profile, host_work);
        forecast.unknown_cpu_speed = ratio <= 0;
        forecast.asked.cpu_speed =
            ratio > 0 ? host.cpu_speed * replay_cpu_speed(&model->baseline) / ratio : 0;
    }
    g_clear_pointer(&host_work, run_set_free);
    if (!read_figures(options, &forecast.asked, error))
        return false;

    /* Whoever chooses a -j asks what that does by itself. */
    if (forecast.asked.slots > 0)
        forecast.asked.governor = GOVERNOR_OFF;
    forecast.prediction = model_predict(model, forecast.asked);
    forecast.safe = model_safe_slots(model, forecast.asked);
    Curve curve;
    if (!describes_a_machine(options)) {
        curve = model_curve(model);
        forecast.curve = &curve;
    }
    g_autoptr(Document) document = forecast_as_document(&forecast);
    g_autoptr(json_object) json = forecast_as_json(&forecast);
    return output_answer(options, document, json, error);
}

const Subcommand PREDICT_COMMAND = {
    .name = "predict",
    .purpose = "What other cores, -j, memory or disk would gain",
    .operands = "[FILE]",
    .summary = "Predicts how a recorded build would run on another machine, or at another -j.\n"
               "With no machine given, it prints the curve from 1 to 256 cores.\n"
               "What you leave out stays as recorded, with one exception: a -j that filled\n"
               "the recorded cores is raised to fill more of them.",
    .examples = "  buildstat predict\n"
                "  buildstat predict --cpus 16 --memory 32G\n"
                "  buildstat predict --disk 3000iops,125M/s\n"
                "  buildstat predict laptop.buildstat --host server.buildstat",
    .options = OPTIONS,
    .formats = answer_formats,
    .max_files = 1,
    .run = predict,
};
