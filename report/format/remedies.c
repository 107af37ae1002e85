#include "report/format/forecast.h"

#include <math.h>

#include "base/clock.h"
#include "report/format/phrases.h"

static char *describe_slots_change(const Graph *graph, int32_t slots)
{
    const Pool *pool = &graph->pools[graph->main_pool];
    const char *tool = graph->invocations->items[pool->invocation].tool;
    if (pool->scheduler != nullptr)
        return g_strdup_printf("%s %s%d", tool, pool->scheduler->option, slots);
    return g_strdup_printf("%d job%s in %s", slots, plural(slots), tool);
}

/* New text. Sets `remark` where there is one. */
static char *describe_change(const Profile *profile, const Remedy *remedy, const char **remark)
{
    const Machine *machine = &remedy->prediction.machine;
    const double *shares = profile->verdicts->whole.shares;
    switch (remedy->kind) {
    case REMEDY_SLOTS:
        *remark = remedy->may_not_fit ? "free, but one job may be too large alone"
                  : remedy->is_capped ? "free; more would not fit in memory"
                                      : "free";
        return describe_slots_change(profile->graph, machine->slots);
    case REMEDY_MEMORY:
        if (machine->memory_bytes != UNKNOWN)
            return g_strdup_printf("%s of RAM", show_bytes(machine->memory_bytes).text);
        *remark = "the kill hides how much";
        return g_strdup("more RAM");
    case REMEDY_DISK:
        if (shares[BOUND_MEMORY] > shares[BOUND_DISK])
            *remark = "only shortens the re-reading";
        return g_strdup("a disk twice as fast");
    case REMEDY_QUIET:
        return g_strdup("the host to itself");
    case REMEDY_CPU_SPEED:
        return g_strdup_printf("cores %s faster", show_percent(machine->cpu_speed - 1).text);
    default:
        if (remedy->gains && !remedy->prediction.fits)
            *remark = "would run short of memory";
        else if (remedy->is_capped)
            *remark = "more jobs would not fit in memory";
        if (remedy->is_capped || (remedy->gains && machine->slots != graph_slots(profile->graph)))
            return g_strdup_printf("twice the cores, at %s", show_jobs(machine->slots).text);
        return g_strdup("twice the cores");
    }
}

void remedies_add_to_document(Document *document, const Profile *profile, const Remedies *remedies)
{
    static const TableColumn COLUMNS[] = {
        {"What would help", FIT_NAME, 0}, {"wall time", FIT_WORD, 0}, {"", FIT_REMARK, 1}};
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (size_t i = 0; i < remedies->count; i++) {
        const Remedy *remedy = &remedies->items[i];
        const char *remark = "";
        g_autofree char *change = describe_change(profile, remedy, &remark);
        document_cell(document, "%s", change);
        double wall_s = remedy->prediction.wall_s;
        double ratio = wall_s / seconds_from_ns(profile->recording->run.wall_ns);
        if (isnan(wall_s))
            document_cell(document, "-");
        else if (remedy->gains)
            document_cell(document, "%s (%s)", show_seconds(wall_s).text, show_change(ratio).text);
        else
            document_cell(document, "no gain");
        document_cell(document, "%s", remark);
    }
}

json_object *remedies_as_json(const Profile *profile, const Remedies *remedies)
{
    json_object *rows = json_object_new_array();
    for (size_t i = 0; i < remedies->count; i++) {
        const Prediction *prediction = &remedies->items[i].prediction;
        const char *remark = nullptr;
        g_autofree char *change = describe_change(profile, &remedies->items[i], &remark);
        json_object *row = json_of({"text", json_text(change)}, {"remark", json_text(remark)},
                                   {"wall_s", json_number(prediction->wall_s)},
                                   {"low_s", json_number(prediction->low_s)},
                                   {"high_s", json_number(prediction->high_s)},
                                   {"cpus", json_number(prediction->machine.cpus)},
                                   {"jobs", json_slots(prediction->machine.slots)},
                                   {"memory_bytes", json_count(prediction->machine.memory_bytes)});
        json_object_array_add(rows, row);
    }
    return rows;
}
