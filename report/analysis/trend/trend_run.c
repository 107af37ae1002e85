#include "report/analysis/trend/trend_run.h"

#include "base/order.h"
#include "base/paths.h"
#include "recording/model/core_speed.h"
#include "report/analysis/labels.h"
#include "report/analysis/stages/totals.h"

constexpr size_t LONGEST_COMMAND_BYTES = 80;

static double known_or_nan(int64_t value)
{
    return value != UNKNOWN ? (double)value : NAN;
}

static void read_labels(TrendRun *run, const Recording *recording)
{
    run->labels = g_array_new(false, false, sizeof(Label));
    for (size_t i = 0; i < recording->label_count; i++) {
        Label label = {g_intern_string(recording->labels[i].key),
                       g_intern_string(recording->labels[i].value ?: "")};
        g_array_append_val(run->labels, label);
        if (*label.value != '\0' && g_strcmp0(label.key, "commit") == 0)
            run->commit = label.value;
        if (*label.value != '\0' && g_strcmp0(label.key, "runner") == 0)
            run->host_name = label.value;
    }
}

static void read_command(TrendRun *run, const Recording *recording)
{
    g_auto(Words) words = {};
    words_read(&words, recording, recording->run.command);
    g_autoptr(GString) line = g_string_new(nullptr);
    /* These change a build's time as a change of its command may. */
    run->command_key = hash_text(run->is_governed, run->capture);
    run->command_key = hash_text(run->command_key, recording->run.files);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.argv[i];
        const char *part = *word == '/' ? path_name(word) : word;
        bool is_number = part[strspn(part, G_CSET_DIGITS ".")] == '\0';
        run->command_key = is_number ? hash_text(run->command_key, part)
                                     : hash_shape(run->command_key, part, false);
        g_autofree char *quoted = strchr(word, ' ') != nullptr ? g_shell_quote(word) : nullptr;
        g_string_append(g_string_append(line, i > 0 ? " " : ""), quoted ?: word);
    }
    text_cut(line, LONGEST_COMMAND_BYTES);
    run->command = g_intern_string(line->str);
}

/* The time that would have gone had no job queued for a core, as far as the build's own jobs leave
 * room, and other programs did use the cores. The verdict knows better, but needs every row. */
static double crowded_out_ns(const Sample *before, const Sample *after, double cpus)
{
#define GROWTH(field) fdim((double)counter_growth(before->field, after->field), 0)
    double length_ns = GROWTH(time_ns);
    double cpu_ns = fdim((double)counter_growth(sample_cpu_ns(before), sample_cpu_ns(after)), 0);
    double ready_ns = cpu_ns + GROWTH(cpu_wait_ns) + GROWTH(cores_steal_ns);
    double others_ns = fdim(GROWTH(cores_busy_ns), cpu_ns) + GROWTH(cores_steal_ns);
#undef GROWTH
    double queued_ns = ready_ns > 0 ? fmin(ready_ns, length_ns) * (1 - cpu_ns / ready_ns) : 0;
    return fmin(fmin(queued_ns, others_ns / cpus), fdim(length_ns, cpu_ns / cpus));
}

static void read_activity(TrendRun *run, const Recording *recording, int64_t cpu_ns)
{
    double active_ns = 0, lost_ns = 0, wall_ns = (double)MAX(recording->run.wall_ns, 1);
    Sample before = {};
    for (size_t i = 0; i < recording->sample_count; before = recording->samples[i++]) {
        const Sample *sample = &recording->samples[i];
        double now_lost_ns = crowded_out_ns(&before, sample, run->cpus);
        double used_ns = (double)counter_growth(sample_cpu_ns(&before), sample_cpu_ns(sample));
        active_ns += CLAMP(used_ns, 0, (double)(sample->time_ns - before.time_ns) - now_lost_ns);
        lost_ns += now_lost_ns;
    }
    active_ns +=
        CLAMP((double)(cpu_ns - sample_cpu_ns(&before)), 0, wall_ns - (double)before.time_ns);
    double quiet_ns = fmax(wall_ns - lost_ns, 1);
    run->crowding = wall_ns / quiet_ns;
    run->active_share = CLAMP(active_ns / quiet_ns, 0, 1);
}

static void read_figures(TrendRun *run, const Recording *recording)
{
    Stage all = {.usage = USAGE_UNKNOWN};
    for (size_t i = 0; i < recording->process_count; i++)
        usage_fold(&all.usage, &recording->processes[i].usage);
    Usage rest = totals_unattributed(recording, &all, 1);
    usage_fold(&all.usage, &rest);
    int64_t peak_bytes = all.usage.peak_rss_bytes;
    for (size_t i = 0; i < recording->sample_count; i++)
        peak_bytes = MAX(peak_bytes, recording->samples[i].memory_bytes);

    run->measured[FIGURE_WALL] = seconds_from_ns(recording->run.wall_ns);
    run->measured[FIGURE_CPU] = known_or_nan(all.usage.cpu_ns) / NS_PER_S;
    run->measured[FIGURE_MEMORY] = known_or_nan(peak_bytes);
    read_activity(run, recording, all.usage.cpu_ns);
    run->core_speed = recording_core_speed(recording, SCALE_ANY_HOST);
    run->close_speed = recording_core_speed(recording, SCALE_SAME_CONDITIONS);
    run->speed_conditions = recording_speed_conditions(recording);
    run->minor_faults = known_or_nan(all.usage.minor_faults);
}

static Omission omission_of(const Recording *recording)
{
    if (!recording_is_complete(recording))
        return OMISSION_INCOMPLETE;
    if (recording->run.wait_status == 0)
        return OMISSION_NONE;
    return recording_has_failed(recording) ? OMISSION_FAILED : OMISSION_KILLED;
}

TrendRun *trend_run_new(const Recording *recording, int64_t file_bytes)
{
    TrendRun *run = g_new(TrendRun, 1);
    *run = (TrendRun){
        .path = g_strdup(recording->path),
        .file_bytes = file_bytes,
        .started_unix_us = recording_start_unix_us(recording),
        .directory = g_intern_string(recording->run.directory),
        .host_name = g_intern_string(recording->host.name),
        .cpu_model = g_intern_string(recording->host.cpu_model),
        .cpus = host_cpus(&recording->host),
        .host_memory_bytes = recording->host.memory_bytes,
        .capture = g_intern_string(recording->run.method),
        .is_governed = recording_is_governed(recording),
        .is_incremental = recording_is_incremental(recording),
        .outputs = recording->run.outputs,
        .process_count = recording->process_count,
        .series = NONE,
        .omission = omission_of(recording),
        .slowness = 1,
        .link = NO_ESTIMATE,
    };
    read_labels(run, recording);
    read_command(run, recording);
    read_figures(run, recording);
    return run;
}

void trend_run_free(TrendRun *run)
{
    g_free(run->path);
    g_array_unref(run->labels);
    g_clear_error(&run->damage);
    g_free(run->stages.items);
    g_free(run);
}

double trend_run_adjust(const TrendRun *run, Figure figure, double value, double active_share)
{
    if (figure == FIGURE_WALL)
        return on_faster_cores(value / run->crowding, active_share, run->slowness);
    return figure == FIGURE_CPU ? value / run->slowness : value;
}

static int heaviest_first(const void *a, const void *b)
{
    return COMPARE(item_weighted_s(b), item_weighted_s(a));
}

static void keep_stages(TrendRun *run, WorkItems stages)
{
    GArray *top = g_array_new(false, false, sizeof(WorkItem));
    for (size_t i = 0; i < stages.count; i++)
        top_offer(top, STAGES_KEPT, &stages.items[i], heaviest_first);
    run->stages.count = top->len;
    run->stages.items = (WorkItem *)g_array_free(top, false);
}

RunSet *trend_runs_read(TrendRun *const *runs, size_t count, const RunReader *reader)
{
    g_autoptr(RunSet) set = run_set_new(runs[0]->path);
    for (size_t i = 0; i < count; i++) {
        TrendRun *run = runs[i];
        if (run->damage == nullptr && reader->read(run->path, set, reader->data, &run->damage) &&
            set->runs->len == 1 && run->stages.items == nullptr)
            keep_stages(run, set->work.stages);
    }
    return set->runs->len > 0 ? g_steal_pointer(&set) : nullptr;
}
