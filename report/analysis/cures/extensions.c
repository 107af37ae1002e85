/* A packaging script that builds its extension modules one by one, though it has an option not to.
 */
#include <math.h>

#include "recording/model/words.h"
#include "report/analysis/cures/finders.h"
#include "report/analysis/predict/slots.h"
#include "toolchains/build_systems.h"

/* With `by_extension`, the compiles of an extension and its link stay one after another. */
static void add_cure(const Profile *profile, GArray *cures, const Pool *pool, char *const *argv,
                     bool by_extension)
{
    const Graph *graph = profile->graph;
    int32_t slots = (int32_t)ceil(host_cpus(&profile->recording->host));
    ExtensionAdvice advice = extension_advice(argv, by_extension, slots);
    if (advice.fix == nullptr)
        return;
    Cure *cure = cures_add(cures, "serial_extensions");
    cure->fix = advice.fix;
    cure->how = advice.how;
    cure->machine.raised.pool = pool;
    cure->machine.raised_slots = slots;
    const Invocation *previous = nullptr;
    for (size_t i = 0; i < profile->invocations->count; i++) {
        const Invocation *each = &profile->invocations->items[i];
        int32_t own_pool = graph->jobs[graph->job_of_invocation[i]].pool;
        if (!builds_a_file(each->kind) || own_pool == NONE ||
            !pools_are_alike(graph, &graph->pools[own_pool], pool))
            continue;
        cure_add_change(cure, (WorkChange){each, .after = by_extension ? previous : nullptr},
                        each->kind == KIND_COMPILE ? MAX(each->usage.cpu_ns, 1) : 0);
        previous = each->kind == KIND_LINK ? nullptr : each;
        cure->part_count += each->kind == KIND_LINK;
    }
}

void find_serial_extensions(const Profile *profile, GArray *cures)
{
    const Pool *pool = profile->verdicts->serial.worst[SERIAL_SCRIPT].pool;
    if (pool == nullptr)
        return;
    g_auto(Words) words = {};
    words_read(
        &words, profile->recording,
        invocation_command(profile->invocations, &profile->invocations->items[pool->invocation]));
    add_cure(profile, cures, pool, words.argv, true);
    add_cure(profile, cures, pool, words.argv, false);
}
