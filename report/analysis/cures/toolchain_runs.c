#include "report/analysis/cures/toolchain_runs.h"

#include "base/share.h"
#include "recording/model/execs.h"
#include "recording/model/words.h"

/* No flag saves anything of a run that is shorter. */
constexpr int64_t LEAST_RUN_CPU_NS = 100 * NS_PER_MS;
/* Of what a link needs, so many stand for all. */
constexpr size_t MOST_FOLLOWED_NEEDS = 512;
constexpr int MOST_LEVELS_TO_BUILD_TOOL = 3;

static bool is_of_interest(const Invocation *invocation)
{
    bool makes_more_than_object =
        invocation->kind == KIND_LINK ||
        (invocation->kind == KIND_COMPILE && !is_object_file(invocation->output ?: ""));
    return makes_more_than_object && invocation->usage.cpu_ns >= LEAST_RUN_CPU_NS &&
           invocation->exec != NONE && !invocation->configures;
}

static char *const *read_arguments(Words *words, const Recording *recording, int32_t exec)
{
    words_read(words, recording, exec_arguments(&recording->execs[exec]));
    return words->argv;
}

static BuildSystem system_of(const Invocations *invocations, const Invocation *invocation)
{
    const char *input = invocation->input_count > 0 ? invocation->inputs[0] : nullptr;
    const Invocation *driver = build_tool_above(invocations, invocation, MOST_LEVELS_TO_BUILD_TOOL);
    return build_system_of(driver->tool, input);
}

static HelperUse use_of(const Invocations *invocations, int32_t exec)
{
    const Recording *recording = invocations->recording;
    Usage usage = exec_usage(recording, exec);
    int64_t cpu_ns = MAX(usage.cpu_ns, 0);
    int64_t start_ns = recording->processes[recording->execs[exec].process].start_ns;
    int64_t end_ns = exec_end_ns(recording, exec);
    int64_t held_ns = invocation_held_between_ns(&invocations->items[invocations->of_exec[exec]],
                                                 start_ns, end_ns);
    return (HelperUse){seconds_from_ns(cpu_ns),
                       share_of(cpu_ns + MAX(usage.cpu_wait_ns, 0), end_ns - start_ns - held_ns),
                       (double)usage.peak_rss_bytes};
}

/* Follows a link's needs, through archives. Where the build made only some of its objects, each
 * input counts alike. */
static void add_modules(const Profile *profile, InvocationRun *link, Words *words)
{
    const Invocation *all = profile->invocations->items;
    GArray *modules_s = link->run.modules_s;
    const Invocation *found[MOST_FOLLOWED_NEEDS] = {link->invocation};
    for (size_t next = 0, count = 1; next < count; next++) {
        const Invocation *each = found[next];
        size_t need_count = 0;
        const Need *needs = needs_of(profile->graph->needs, (size_t)(each - all), &need_count);
        if (next == 0 || each->kind == KIND_ARCHIVE) {
            for (size_t i = 0; i < need_count && count < MOST_FOLLOWED_NEEDS; i++)
                found[count++] = &all[needs[i].maker];
        } else if (each->kind == KIND_COMPILE && each->exec != NONE) {
            if (modules_s->len == 0)
                toolchain_run_read_compile(&link->run,
                                           read_arguments(words, profile->recording, each->exec));
            g_array_append_vals(modules_s, &(double){seconds_from_ns(MAX(each->usage.cpu_ns, 1))},
                                1);
        }
    }
    size_t input_count = MIN(link->invocation->input_count, MOST_FOLLOWED_NEEDS);
    if (2 * modules_s->len < input_count) {
        g_array_set_size(modules_s, (guint)input_count);
        for (size_t i = 0; i < input_count; i++)
            g_array_index(modules_s, double, i) = 1;
    }
}

static void clear_run(void *data)
{
    toolchain_run_clear(&((InvocationRun *)data)->run);
}

GArray *toolchain_runs_find(const Profile *profile)
{
    const Invocations *invocations = profile->invocations;
    const Recording *recording = profile->recording;
    GArray *runs = g_array_new(false, false, sizeof(InvocationRun));
    g_array_set_clear_func(runs, clear_run);
    g_autofree guint *numbers = g_new0(guint, invocations->count); /* of their runs, from 1 */
    g_auto(Words) words = {};
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *each = &invocations->items[i];
        if (!is_of_interest(each))
            continue;
        InvocationRun found = {each,
                               toolchain_run_new(read_arguments(&words, recording, each->exec),
                                                 system_of(invocations, each),
                                                 seconds_from_ns(each->usage.cpu_ns))};
        numbers[i] = g_array_append_val(runs, found)->len;
    }
    for (int32_t exec = 0; exec < (int32_t)recording->exec_count; exec++) {
        guint number = numbers[invocations->of_exec[exec]];
        if (number > 0)
            toolchain_run_add_helper(&g_array_index(runs, InvocationRun, number - 1).run,
                                     read_arguments(&words, recording, exec),
                                     use_of(invocations, exec));
    }
    for (size_t i = 0; i < runs->len; i++)
        add_modules(profile, &g_array_index(runs, InvocationRun, i), &words);
    return runs;
}
