/* buildstat predict: replays a recording on another machine. */
#include <string.h>

#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/machine.h"
#include "cli/output.h"
#include "cli/quantity.h"
#include "recording/read/load.h"
#include "report/analysis/compare/comparison.h"
#include "report/format/forecast.h"

static const Synopsis SYNOPSIS = {
    .name = "buildstat predict",
    .operands = "[FILE]",
    .summary = "Predicts how a recorded build would run on another machine, or at another -j.\n"
               "With no machine given, it prints the curve from 1 to 256 cores.\n"
               "What you leave out stays as recorded, with one exception: a -j that filled\n"
               "the recorded cores is raised to fill more of them.",
    .examples = "Examples:\n"
                "  buildstat predict\n"
                "  buildstat predict --cpus 16 --memory 32G\n"
                "  buildstat predict --disk 3000iops,125M/s\n"
                "  buildstat predict laptop.buildstat --host server.buildstat",
    .formats = ANSWER_FORMATS,
    .max_files = 1,
};

/* The options as they were typed. */
typedef struct {
    char *cpus;
    char *cpu_speed;
    char *jobs;
    char *memory;
    char *disk;
    char *host;
} Request;

static void request_clear(Request *request)
{
    g_free(request->cpus);
    g_free(request->cpu_speed);
    g_free(request->jobs);
    g_free(request->memory);
    g_free(request->disk);
    g_free(request->host);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static bool parse_request(Request *request, Options *options, int argc, char **argv, GError **error)
{
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"cpus", 0, 0, text, &request->cpus, "Cores, such as 16 or 0.5", "N"},
        {"jobs", 'j', 0, text, &request->jobs, "The build's -j", "N"},
        {"memory", 0, 0, text, &request->memory, "RAM, such as 32G", "SIZE"},
        {"disk", 0, 0, text, &request->disk, "hdd, ssd, nvme, 2x, or 3000iops,125M/s", "DISK"},
        {"cpu-speed", 0, 0, text, &request->cpu_speed, "A core's speed, such as 1.5x", "FACTOR"},
        {"host", 0, 0, text, &request->host, "A host in YAML, or a recording made on it", "FILE"},
        {},
    };
    /* GOption would read make's -j8 as two short options. */
    g_autoptr(GPtrArray) spelt = g_ptr_array_new_with_free_func(g_free);
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (g_str_has_prefix(argv[i], "-j") && g_ascii_isdigit(argv[i][2]))
            g_ptr_array_add(spelt, argv[i] = g_strconcat("--jobs=", argv[i] + 2, nullptr));
    }
    return options_parse(options, &SYNOPSIS, entries, argc, argv, error);
}

/* Sets only what was given. */
static bool read_figures(const Request *request, Machine *machine, GError **error)
{
    if (request->cpus != nullptr && !parse_cpus(request->cpus, &machine->cpus, error))
        return options_blame("--cpus", error);
    if (request->cpu_speed != nullptr &&
        !parse_speed(request->cpu_speed, &machine->cpu_speed, error))
        return options_blame("--cpu-speed", error);
    if (request->jobs != nullptr && !parse_jobs(request->jobs, &machine->slots, error))
        return options_blame("--jobs", error);
    if (request->memory != nullptr && !parse_memory(request->memory, &machine->memory_bytes, error))
        return options_blame("--memory", error);
    if (request->disk != nullptr && !parse_disk(request->disk, &machine->disk, error))
        return options_blame("--disk", error);
    return true;
}

/* Of a recording only `work` is kept, so that two large ones are never in memory at once. */
static bool read_host(const char *path, Machine *host, Side **work, GError **error)
{
    host->quiet = true;
    if (!file_is_recording(path))
        return machine_read_yaml(path, host, error);
    g_autoptr(Analysis) other = analysis_open(path, nullptr, ANALYSE_PROFILE, error);
    if (other == nullptr)
        return false;
    Model *model = model_new(&other->profile);
    *host = model_host(model);
    model_free(model);
    *work = side_new(path);
    side_add_run(*work, &other->profile);
    return true;
}

static bool predict(const Request *request, const Options *options, GError **error)
{
    /* A mistyped figure is refused before a large recording is loaded. */
    if (!read_figures(request, &(Machine){}, error))
        return false;
    Machine host = {};
    g_autoptr(Side) host_work = nullptr;
    if (request->host != nullptr && !read_host(request->host, &host, &host_work, error))
        return false;
    g_autoptr(Analysis) analysis =
        analysis_open(options->files[0], nullptr, ANALYSE_PROFILE, error);
    if (analysis == nullptr)
        return false;
    Forecast forecast = {.profile = &analysis->profile, .asked = host};
    if (host_work != nullptr) {
        double ratio = cpu_time_ratio(forecast.profile, host_work);
        forecast.unknown_cpu_speed = ratio <= 0;
        forecast.asked.cpu_speed = ratio > 0 ? 1 / ratio : 0;
    }
    g_clear_pointer(&host_work, side_free);
    if (!read_figures(request, &forecast.asked, error))
        return false;

    g_autoptr(Model) model = model_new(&analysis->profile);
    forecast.prediction = model_predict(model, forecast.asked);
    forecast.safe = model_safe_slots(model, forecast.asked);
    Curve curve;
    if (!(request->cpus || request->cpu_speed || request->jobs || request->memory ||
          request->disk || request->host)) {
        curve = model_curve(model);
        forecast.curve = &curve;
    }
    g_autoptr(Document) document = forecast_as_document(&forecast);
    g_autoptr(json_object) json = forecast_as_json(&forecast);
    return output_answer(options, document, json, error);
}

int command_predict(int argc, char **argv)
{
    g_auto(Request) request = {};
    g_auto(Options) options = {};
    g_autoptr(GError) error = nullptr;
    bool done = parse_request(&request, &options, argc, argv, &error) &&
                predict(&request, &options, &error);
    return done ? 0 : refuse(error);
}
