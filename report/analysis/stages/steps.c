#include "report/analysis/stages/steps.h"

#include <string.h>

#include "recording/model/words.h"
#include "recording/read/join.h"
#include "report/analysis/graph/graph.h"
#include "report/analysis/verdict/oom.h"

/* The name of a recording in the default folder says nothing of its step. */
#define TIME_AS_NAME "????????T??????.*"

struct Steps {
    GPtrArray *recordings;
    GPtrArray *profiles;
};

/* What is put before a step's paths, and added to its times and indices. */
typedef struct {
    const char *name;
    int64_t time_ns;
    int32_t process;
    int32_t exec;
    int32_t invocation;
    int32_t stage;
} Offsets;

Steps *steps_new(void)
{
    Steps steps = {g_ptr_array_new_with_free_func((GDestroyNotify)recording_free),
                   g_ptr_array_new_with_free_func((GDestroyNotify)profile_free)};
    return g_memdup2(&steps, sizeof steps);
}

void steps_free(Steps *steps)
{
    g_ptr_array_unref(steps->profiles);
    g_ptr_array_unref(steps->recordings);
    g_free(steps);
}

void steps_add(Steps *steps, Recording *recording, Profile *profile)
{
    guint place = steps->recordings->len;
    while (place > 0 && ((Recording *)steps->recordings->pdata[place - 1])->run.started_unix_s >
                            recording->run.started_unix_s)
        place--;
    g_ptr_array_insert(steps->recordings, (int)place, recording);
    g_ptr_array_insert(steps->profiles, (int)place, profile);
}

static char *wanted_name(const Recording *recording)
{
    for (size_t i = recording->label_count; i-- > 0;) {
        if (strcmp(recording->labels[i].key, STEP_LABEL) == 0 && *recording->labels[i].value)
            return g_strdup(recording->labels[i].value);
    }
    g_autofree char *file = g_filename_display_basename(recording->path ?: STEP_LABEL);
    g_auto(Words) words = {};
    words_read_first(&words, recording, recording->run.command, 1);
    if (g_pattern_match_simple(TIME_AS_NAME, file) && words.count > 0)
        return g_path_get_basename(words.argv[0]);
    const char *extension = strrchr(file, '.');
    return g_strndup(file, extension != nullptr && extension > file ? (size_t)(extension - file)
                                                                    : strlen(file));
}

static const char *name_step(Profile *whole, const Recording *recording, GHashTable *taken)
{
    g_autofree char *wanted = wanted_name(recording);
    g_autoptr(GString) name = g_string_new(wanted);
    for (int number = 2; g_hash_table_contains(taken, g_strdelimit(name->str, "/", '-')); number++)
        g_string_printf(name, "%s-%d", wanted, number);
    char *kept = g_string_chunk_insert_const(whole->storage, name->str);
    g_hash_table_add(taken, kept);
    return kept;
}

static void add_invocations(Profile *whole, const Profile *step, const Offsets *offsets)
{
    for (size_t i = 0; i < step->invocations->count; i++) {
        Invocation invocation = step->invocations->items[i];
        invocation.process += offsets->process;
        invocation.exec = invocation.exec != NONE ? invocation.exec + offsets->exec : NONE;
        invocation.parent = invocation.parent != NONE ? invocation.parent + offsets->invocation : 0;
        whole->stages->of_invocation[whole->invocations->count] =
            step->stages->of_invocation[i] + offsets->stage;
        invocation.start_ns += offsets->time_ns;
        invocation.end_ns += offsets->time_ns;
        invocation.replaced_ns += offsets->time_ns;
        whole->verdicts->timeline.serial_ns[whole->invocations->count] =
            step->verdicts->timeline.serial_ns[i];
        whole->verdicts->timeline.waiting_ns[whole->invocations->count] =
            step->verdicts->timeline.waiting_ns[i];
        whole->invocations->items[whole->invocations->count++] = invocation;
    }
    for (size_t i = 0; i < step->recording->process_count; i++)
        whole->invocations->of_process[offsets->process + i] =
            step->invocations->of_process[i] + offsets->invocation;
    for (size_t i = 0; i < step->recording->exec_count; i++)
        whole->invocations->of_exec[offsets->exec + i] =
            step->invocations->of_exec[i] + offsets->invocation;
}

static void add_stages(Profile *whole, const Profile *step, const Offsets *offsets)
{
    for (size_t i = 0; i < step->stages->count; i++) {
        Stage stage = step->stages->items[i];
        uint32_t kept = stage.depth == 1 && strcmp(*stage.path, TOP_STAGE) == 0 ? 0 : stage.depth;
        stage.path = g_new0(const char *, kept + 2);
        stage.path[0] = offsets->name;
        memcpy(stage.path + 1, step->stages->items[i].path, kept * sizeof *stage.path);
        stage.depth = kept + 1;
        stage.in_pass = true;
        stage.start_ns += offsets->time_ns;
        stage.end_ns += offsets->time_ns;
        whole->stages->items[whole->stages->count++] = stage;
    }
}

static void add_timeline(Timeline *whole, const Timeline *step, const Offsets *offsets)
{
    for (size_t i = 0; i < step->count; i++) {
        Slice *slice = &whole->slices[whole->count++];
        *slice = step->slices[i];
        slice->start_ns += offsets->time_ns;
        slice->end_ns += offsets->time_ns;
    }
    losses_add(&whole->lost, &step->lost);
    whole->unseen_work |= step->unseen_work;
    whole->oom_victim_count += step->oom_victim_count;
    whole->steal_in_cpu_ns += step->steal_in_cpu_ns;
}

static void add_totals(Profile *whole, const Profile *step, const Offsets *offsets)
{
    usage_fold(&whole->stages->total, &step->stages->total);
    verdict_add(&whole->verdicts->whole, &step->verdicts->whole,
                (double)step->recording->run.wall_ns);
    if (step->stages->unattributed_cpu_ns != UNKNOWN)
        whole->stages->unattributed_cpu_ns =
            MAX(whole->stages->unattributed_cpu_ns, 0) + step->stages->unattributed_cpu_ns;
    if (step->stages->peak_memory_bytes > whole->stages->peak_memory_bytes) {
        whole->stages->peak_memory_bytes = step->stages->peak_memory_bytes;
        whole->stages->peak_memory_time_ns = step->stages->peak_memory_time_ns + offsets->time_ns;
    }
}

static void add_remarks(Profile *whole, const Profile *step, const Offsets *offsets)
{
    for (size_t i = 0; i < step->findings->len; i++) {
        Finding finding = g_array_index(step->findings, Finding, i);
        g_autofree char *text = g_strdup_printf("%s: %s", offsets->name, finding.text);
        finding.text = g_string_chunk_insert(whole->storage, text);
        g_array_append_val(whole->findings, finding);
    }
    for (size_t i = 0; i < step->blind_spots->len; i++) {
        char *text = g_string_chunk_insert_const(whole->storage, step->blind_spots->pdata[i]);
        if (!g_ptr_array_find(whole->blind_spots, text, nullptr))
            g_ptr_array_add(whole->blind_spots, text);
    }
    const Host *own = &step->recording->host, *main = &whole->recording->host;
    if (host_cpus(own) != host_cpus(main) || g_strcmp0(own->cpu_model, main->cpu_model) != 0) {
        g_autofree char *text = g_strdup_printf(
            "%s ran on other cores than the longest step, whose machine the predictions assume",
            offsets->name);
        g_ptr_array_add(whole->blind_spots, g_string_chunk_insert(whole->storage, text));
    }
}

/* The time of a step that went to `bound`. */
static double time_bound_ns(const Profile *step, Bound bound)
{
    return step->verdicts->whole.shares[bound] * (double)step->recording->run.wall_ns;
}

/* The whole is as short of memory as its worst step, and as sure as the one behind its verdict. */
static void judge_whole(Profile *whole, Profile *const *steps, size_t count)
{
    const Profile *shortest = steps[0];
    for (size_t i = 1; i < count; i++) {
        OomOutcome oom = steps[i]->verdicts->timeline.oom, worst = shortest->verdicts->timeline.oom;
        if (oom != worst
                ? oom > worst
                : time_bound_ns(steps[i], BOUND_MEMORY) > time_bound_ns(shortest, BOUND_MEMORY))
            shortest = steps[i];
    }
    whole->verdicts->timeline.oom = shortest->verdicts->timeline.oom;
    whole->verdicts->timeline.memory_limit_bytes = shortest->verdicts->timeline.memory_limit_bytes;
    verdict_settle(&whole->verdicts->whole);
    const Profile *main = shortest;
    if (died_of_oom(whole))
        whole->verdicts->whole = OUT_OF_MEMORY;
    for (size_t i = 0; i < count && !died_of_oom(whole); i++) {
        if (time_bound_ns(steps[i], whole->verdicts->whole.bound) >
            time_bound_ns(main, whole->verdicts->whole.bound))
            main = steps[i];
    }
    whole->verdicts->timeline.confidence = main->verdicts->timeline.confidence;
    whole->verdicts->timeline.doubt = main->verdicts->timeline.doubt;
}

/* With room for the steps, and an invocation for the process that joins them. */
static Profile *start_whole(const Recording *joined, const GPtrArray *profiles)
{
    size_t invocations = 1, stages = 0, slices = 0;
    for (size_t i = 0; i < profiles->len; i++) {
        const Profile *step = profiles->pdata[i];
        invocations += step->invocations->count;
        stages += step->stages->count;
        slices += step->verdicts->timeline.count;
    }
    Profile *whole = profile_new(joined);
    whole->invocations->items = g_new(Invocation, invocations);
    whole->invocations->of_process = g_new0(int32_t, joined->process_count);
    whole->invocations->of_exec = g_new0(int32_t, joined->exec_count);
    whole->stages->items = g_new(Stage, stages);
    whole->stages->of_invocation = g_new0(int32_t, invocations);
    whole->stages->total = USAGE_UNKNOWN;
    whole->stages->unattributed_cpu_ns = whole->stages->peak_memory_bytes = UNKNOWN;
    whole->verdicts->timeline = (Timeline){.slices = g_new(Slice, slices),
                                           .serial_ns = g_new0(int64_t, invocations),
                                           .waiting_ns = g_new0(int64_t, invocations)};
    whole->invocations->items[whole->invocations->count++] =
        (Invocation){.parent = NONE,
                     .kind = KIND_DRIVER,
                     .tool = "(steps)",
                     .end_ns = joined->run.wall_ns,
                     .replaced_ns = joined->run.wall_ns,
                     .wait_status = joined->run.wait_status,
                     .usage = joined->processes[0].usage};
    return whole;
}

const Profile *steps_join(Steps *steps, GError **error)
{
    size_t count = steps->profiles->len;
    if (count == 1)
        return steps->profiles->pdata[0];
    Recording *joined = recording_join((Recording **)steps->recordings->pdata, count, error);
    if (joined == nullptr)
        return nullptr;
    Profile *whole = start_whole(joined, steps->profiles);
    g_ptr_array_add(steps->recordings, joined);
    g_ptr_array_add(steps->profiles, whole);

    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    Offsets offsets = {.process = 1, .exec = 1};
    for (size_t i = 0; i < count; i++) {
        const Profile *step = steps->profiles->pdata[i];
        offsets.name = name_step(whole, step->recording, names);
        offsets.invocation = (int32_t)whole->invocations->count;
        offsets.stage = (int32_t)whole->stages->count;
        add_invocations(whole, step, &offsets);
        add_stages(whole, step, &offsets);
        add_timeline(&whole->verdicts->timeline, &step->verdicts->timeline, &offsets);
        add_totals(whole, step, &offsets);
        add_remarks(whole, step, &offsets);
        offsets.time_ns += step->recording->run.wall_ns;
        offsets.process += (int32_t)step->recording->process_count;
        offsets.exec += (int32_t)step->recording->exec_count;
    }
    whole->stages->items[0].invocation_count++;
    judge_whole(whole, (Profile **)steps->profiles->pdata, count);
    findings_sort(whole);
    jobs_analyse(whole);
    return whole;
}
