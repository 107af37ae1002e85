#include "report/format/forecast.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "report/analysis/predict/governing.h"
#include "report/format/blind_spots.h"
#include "report/format/caches.h"
#include "report/format/daemons.h"
#include "report/format/limits.h"
#include "report/format/phrases.h"

/* Fewer bytes than this were read by a build whose files were all cached. */
constexpr int WARM_READ_BYTES = 1 << 20;

static double recorded_s(const Profile *profile)
{
    return seconds_from_ns(profile->recording->run.wall_ns);
}

static bool has_slots(const Profile *profile)
{
    return profile->graph->main_pool != NONE;
}

static bool changes_disk(const Disk *disk)
{
    return disk->speedup > 0 || disk->iops > 0 || disk->bytes_per_s > 0;
}

static void note(GPtrArray *notes, bool applies, const char *text)
{
    if (applies)
        g_ptr_array_add(notes, g_strdup(text));
}

/* Those that no change of the machine or of its -j lifts. */
static void note_limits(GPtrArray *notes, const Profile *profile)
{
    for (SerialCause cause = 0; cause < SERIAL_CAUSE_COUNT; cause++) {
        Limiter limit = profile->verdicts->serial.worst[cause];
        if (limit.cap == nullptr && (limit.pool == nullptr || cause != SERIAL_SCRIPT))
            continue;
        g_autofree char *text = describe_limit(profile, limit);
        phrases_add(notes, "In the recorded build, %s. That is taken to go on at any -j.", text);
    }
}

/* The reasons to trust it less, as new text. */
static GPtrArray *list_notes(const Forecast *forecast)
{
    const Profile *profile = forecast->profile;
    const Recording *recording = profile->recording;
    const Prediction *prediction = &forecast->prediction;
    GPtrArray *notes = phrases_new();
    note(notes, forecast->unknown_cpu_speed,
         "The two recordings have too little work in common, and not both have a measure of their "
         "cores, so the other host's are taken to be as fast as these. See --cpu-speed.");
    note(notes, recording->running, "The build is still running, so this covers its part so far.");
    note(notes, !recording_is_complete(recording) && !recording->running,
         "The recording is incomplete, so this covers only the part of the build that it holds.");
    note(notes, recording->paused_ns > 0,
         "The recorded build was paused, and that time is left out.");
    note(notes, is_notable(profile, governed_stall_ns(profile)),
         "Running jobs may have slept while they waited for held ones. That sleep is taken to go "
         "on.");
    note(notes, forecast->curve != nullptr && has_held_jobs(profile),
         "The table is for as much memory as the jobs want, so none is held for the lack of it.");
    note(notes, recording->run.wait_status > 0,
         "The recorded build failed, so this covers only the work done before it stopped.");
    note(notes, ran_out_of_memory(profile->verdicts),
         "The recorded build ran out of memory, so it needs more than is shown here.");
    bool leaves_out = prediction->machine.quiet || forecast->curve != nullptr;
    note(notes, prediction->neighbours_s > 0 && leaves_out,
         "Other programs slowed the recorded build. This is for a host without them.");
    note(notes, prediction->neighbours_s > 0 && !leaves_out,
         "Other programs slowed the recorded build, and are taken to go on. --host leaves them "
         "out.");
    note(notes, recording_is_sampled(recording),
         "The recording was sampled: it lacks the short jobs and most signs of their order.");
    note(notes, recording->run.lost_events > 0, "The recording lost some of its processes.");
    g_autoptr(GPtrArray) blind_spots = blind_spots_describe(profile);
    for (size_t i = 0; i < blind_spots->len; i++)
        phrases_add(notes, "Blind spot: %s", (char *)blind_spots->pdata[i]);
    caches_add_assumption(notes, profile);
    note_limits(notes, profile);
    note(notes, forecast->asked.slots > 0 && !has_slots(profile),
         "No make, Ninja or other scheduler ran in this build, so --jobs changes nothing.");
    note(notes,
         changes_disk(&forecast->asked.disk) && profile->stages->total.read_bytes < WARM_READ_BYTES,
         "The recorded build found its files in the cache. To judge a disk, record a cold build.");
    Capacity capacity = machine_capacity(&prediction->machine, &recording->host);
    note(notes, !capacity_is_uniform(&capacity),
         "CPUs are counted as nproc counts them, with the same share of second threads and small "
         "cores at any size. What those add is assumed, not measured.");
    bool more_slots = prediction->machine.slots > graph_slots(profile->graph);
    if (more_slots && prediction->fits && prediction->high_s > WIDE_RANGE * prediction->low_s)
        phrases_add(notes,
                    "The range is wide because some dependencies could not be seen. "
                    "To narrow it, record at a higher -j, even on these cores%s.",
                    could_be_governed(profile) ? ", and with --govern if memory is short" : "");
    return notes;
}

static char *describe_machine(const Profile *profile, const Machine *machine)
{
    GString *text =
        g_string_new(show_cpus(machine_capacity(machine, &profile->recording->host)).text);
    if (machine->cpu_speed != 1)
        g_string_append_printf(text, " at %.3g times the speed", machine->cpu_speed);
    if (has_slots(profile))
        g_string_append_printf(text, ", %s", show_jobs(machine->slots).text);
    if (machine->governor == GOVERNOR_ON)
        g_string_append(text, ", --govern");
    if (machine->memory_bytes > 0)
        g_string_append_printf(text, ", %s", show_bytes(machine->memory_bytes).text);
    const Disk *disk = &machine->disk;
    if (disk->speedup > 0)
        g_string_append_printf(text, ", a disk %.3g times as fast", disk->speedup);
    if (disk->iops > 0)
        g_string_append_printf(text, ", %s IOPS", show_exact(llround(disk->iops)).text);
    if (disk->bytes_per_s > 0)
        g_string_append_printf(text, ", %s/s", show_bytes(llround(disk->bytes_per_s)).text);
    return g_string_free(text, false);
}

static void add_memory(Document *document, const Forecast *forecast)
{
    const Prediction *prediction = &forecast->prediction;
    if (forecast->safe.slots == UNKNOWN)
        return;
    Shown peak = show_bytes(prediction->peak_memory_bytes);
    Shown memory = show_bytes(prediction->machine.memory_bytes);
    bool killed = ran_out_of_memory(forecast->profile->verdicts);
    if (killed)
        document_detail(document, TONE_BAD, "It needs more than %s of memory.", peak.text);
    else if (prediction->fits)
        document_detail(document, TONE_PLAIN, "It needs %s of memory at its peak%s.", peak.text,
                        prediction->peak_memory_bytes > prediction->machine.memory_bytes
                            ? ", but some of that is code that the kernel can drop"
                            : "");
    else
        document_detail(document, TONE_BAD,
                        "It needs %s of memory at its peak, so it would page or be OOM-killed.",
                        peak.text);
    if (forecast->profile->verdicts->memory.mostly_tmpfs) {
        g_autofree char *files = describe_tmpfs(&forecast->profile->verdicts->memory);
        document_detail(document, TONE_PLAIN, "Of that, %s is %s.",
                        show_bytes(forecast->profile->verdicts->memory.tmpfs_bytes).text, files);
    }
    if (!has_slots(forecast->profile))
        return;
    if (prediction->machine.governor == GOVERNOR_ON && forecast->safe.slots > 0 &&
        !forecast->safe.any)
        document_detail(document, TONE_PLAIN,
                        "Without --govern, the highest -j that safely fits in %s is %s.",
                        memory.text, show_jobs(forecast->safe.slots).text);
    else if (forecast->safe.any)
        document_detail(document, TONE_PLAIN, "Any -j fits in %s.", memory.text);
    else if (forecast->safe.slots == 0)
        document_detail(document, TONE_BAD, "Even -j1 does not safely fit in %s.", memory.text);
    else if (forecast->safe.is_unbounded)
        document_detail(document, TONE_BAD,
                        "The build was killed, so it may need more. A recording at -j1 would show "
                        "which -j fits.");
    else if (forecast->safe.is_partial)
        document_detail(document, TONE_PLAIN,
                        "In %s, %s leaves room for jobs larger than those that were seen.",
                        memory.text, show_jobs(forecast->safe.slots).text);
    else if (prediction->fits && forecast->safe.slots < prediction->machine.slots)
        document_detail(document, TONE_BAD,
                        "That is tight: should its jobs peak together, only %s is safe in %s.",
                        show_jobs(forecast->safe.slots).text, memory.text);
    else
        document_detail(document, TONE_PLAIN, "The highest -j that safely fits in %s is %s.",
                        memory.text, show_jobs(forecast->safe.slots).text);
}

static void add_curve(Document *document, const Profile *profile, const Curve *curve)
{
    static const TableColumn COLUMNS[] = {
        {"Cores", FIT_FIGURE, 0},    {"jobs", FIT_FIGURE, 0},     {"wall time", FIT_FIGURE, 0},
        {"speed-up", FIT_FIGURE, 2}, {"peak mem", FIT_FIGURE, 1}, {"", FIT_REMARK, 0},
    };
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (size_t i = 0; i < CURVE_POINT_COUNT; i++) {
        const Prediction *point = &curve->points[i];
        double speedup = point->wall_s > 0 ? curve->points[0].wall_s / point->wall_s : 1;
        document_cells(document, show("%.0f", point->machine.cpus).text,
                       has_slots(profile) ? show_jobs(point->machine.slots).text : "-",
                       show_seconds(point->wall_s).text, show("%.1fx", speedup).text,
                       show_bytes(point->peak_memory_bytes).text,
                       i == curve->knee ? "knee: more cores gain little" : "");
    }
}

/* Why there is no prediction, as new text; or null. */
static char *describe_refusal(const Profile *profile)
{
    if (is_predictable(profile))
        return nullptr;
    if (!has_unseen_work(profile->verdicts))
        return g_strdup("No prediction: buildstat's own tracer slowed the build. Record it with "
                        "eBPF, or with --capture sample.");
    g_autofree char *reason = describe_daemon(profile);
    bool is_adopted = profile->verdicts->outside.daemon.adopted != nullptr;
    return g_strdup_printf("No prediction: %s.%s", reason,
                           is_adopted ? "" : " Name it with --attach PID, or turn it off.");
}

Document *forecast_as_document(const Forecast *forecast)
{
    const Profile *profile = forecast->profile;
    const Host *host = &profile->recording->host;
    const Prediction *prediction = &forecast->prediction;
    Machine recorded = {
        host_cpus(host), 1, graph_slots(profile->graph), .memory_bytes = host->memory_bytes,
        .governor = recording_is_governed(profile->recording) ? GOVERNOR_ON : GOVERNOR_OFF};
    g_autofree char *before = describe_machine(profile, &recorded);
    g_autofree char *after = describe_machine(profile, &prediction->machine);
    Document *document = document_new();
    document_title(document, "Recorded: %s on %s", show_seconds(recorded_s(profile)).text, before);
    g_autofree char *refusal = describe_refusal(profile);
    if (refusal != nullptr) {
        document_paragraph(document, TONE_STRONG, "%s", refusal);
        return document;
    }
    if (forecast->curve == nullptr) {
        document_paragraph(document, TONE_STRONG, "Predicted: %s (%s) on %s",
                           show_seconds(prediction->wall_s).text,
                           show_change(prediction->wall_s / recorded_s(profile)).text, after);
        document_detail(document, TONE_PLAIN, "The likely range is from %s to %s.",
                        show_seconds(prediction->low_s).text,
                        show_seconds(prediction->high_s).text);
    }
    add_memory(document, forecast);
    /* The times of jobs that were killed say nothing of what more cores would gain. */
    if (forecast->curve != nullptr && !died_of_oom(profile->verdicts))
        add_curve(document, profile, forecast->curve);
    g_autoptr(GPtrArray) notes = list_notes(forecast);
    document_paragraphs(document, TONE_PLAIN, notes);
    if (forecast->curve != nullptr)
        document_paragraph(
            document, TONE_FAINT,
            "For one machine, with a range: buildstat predict --cpus N --memory SIZE");
    return document;
}

static json_object *machine_as_json(const Machine *machine)
{
    return json_of(
        {"cpus", json_number(machine->cpus)}, {"cpu_speed", json_number(machine->cpu_speed)},
        {"jobs", json_slots(machine->slots)}, {"memory_bytes", json_count(machine->memory_bytes)},
        {"quiet", json_object_new_boolean(machine->quiet)},
        {"govern", json_object_new_boolean(machine->governor == GOVERNOR_ON)},
        {"disk_speedup", json_number(machine->disk.speedup ?: NAN)},
        {"disk_iops", json_number(machine->disk.iops ?: NAN)},
        {"disk_bytes_per_s", json_number(machine->disk.bytes_per_s ?: NAN)});
}

json_object *curve_as_json(const Curve *curve)
{
    json_object *points = json_object_new_array();
    for (size_t i = 0; i < CURVE_POINT_COUNT; i++) {
        const Prediction *each = &curve->points[i];
        json_object_array_add(points,
                              json_of({"cpus", json_number(each->machine.cpus)},
                                      {"jobs", json_slots(each->machine.slots)},
                                      {"wall_s", json_number(each->wall_s)},
                                      {"peak_memory_bytes", json_count(each->peak_memory_bytes)}));
    }
    return points;
}

json_object *forecast_as_json(const Forecast *forecast)
{
    const Prediction *prediction = &forecast->prediction;
    const Recording *recording = forecast->profile->recording;
    g_autoptr(GPtrArray) notes = list_notes(forecast);
    json_object *json = json_of(
        {"wall_s", json_number(prediction->wall_s)}, {"low_s", json_number(prediction->low_s)},
        {"high_s", json_number(prediction->high_s)},
        {"peak_memory_bytes", json_count(prediction->peak_memory_bytes)},
        {"safe_jobs", json_count(forecast->safe.slots)},
        {"fits", json_object_new_boolean(prediction->fits)},
        {"machine", machine_as_json(&prediction->machine)},
        {"recorded_wall_s", json_seconds(recording->run.wall_ns)},
        {"complete", json_object_new_boolean(recording_is_complete(recording))},
        {"notes", json_phrases(notes)});
    const Curve *curve = forecast->curve;
    if (curve != nullptr) {
        json_set(json, "curve", curve_as_json(curve));
        json_set(json, "knee_cpus", json_number(curve->points[curve->knee].machine.cpus));
    }
    static const char *const PREDICTED[] = {"wall_s",    "low_s", "high_s", "peak_memory_bytes",
                                            "safe_jobs", "fits",  "curve",  "knee_cpus"};
    g_autofree char *refusal = describe_refusal(forecast->profile);
    json_set(json, "no_prediction", json_text(refusal));
    for (size_t i = 0; refusal != nullptr && i < G_N_ELEMENTS(PREDICTED); i++) {
        if (json_object_object_get_ex(json, PREDICTED[i], nullptr))
            json_set(json, PREDICTED[i], nullptr);
    }
    return json;
}
