#include "report/format/forecast.h"

#include <math.h>

#include "base/clock.h"
#include "report/format/limits.h"
#include "report/format/phrases.h"

/* From low to high, a range wider than this is more than the drift between two runs. */
constexpr double WIDE_RANGE = 1.6;

static char *describe_limit_change(const Profile *profile, const Machine *machine)
{
    g_autofree char *change =
        describe_raised_limit(profile, machine->raised, machine->raised_slots);
    if (machine->slots == graph_slots(profile->graph))
        return g_steal_pointer(&change);
    return g_strdup_printf("%s, at %s", change, show_jobs(machine->slots).text);
}

static bool raises_script(const Machine *machine)
{
    return machine->raised.pool != nullptr && machine->raised.pool->source == SLOTS_SCRIPT;
}

/* New text. Sets `remark` where there is one. */
static char *describe_change(const Profile *profile, const Remedy *remedy, const char **remark)
{
    const Machine *machine = &remedy->prediction.machine;
    const double *shares = profile->verdicts->whole.shares;
    switch (remedy->kind) {
    case REMEDY_SLOTS:
        *remark = remedy->may_not_fit ? "it may not be enough"
                  : remedy->is_capped ? "more would not fit in memory"
                                      : "no new hardware";
        return describe_raised_limit(
            profile, (Limiter){.pool = &profile->graph->pools[profile->graph->main_pool]},
            machine->slots);
    case REMEDY_LIMIT:
        *remark = raises_script(machine) ? "they ran one by one" : "no new hardware";
        return describe_limit_change(profile, machine);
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

/* Whether its ends would lead to different decisions. */
static bool has_wide_range(const Remedy *remedy, double recorded_s)
{
    const Prediction *prediction = &remedy->prediction;
    return prediction->high_s > WIDE_RANGE * prediction->low_s &&
           prediction->low_s < recorded_s * (1 - WORTHWHILE_GAIN) &&
           prediction->high_s - prediction->low_s > recorded_s * WORTHWHILE_GAIN;
}

/* The range, and the one run that would narrow it. */
static void add_range(Document *document, const Remedy *remedy)
{
    const Prediction *prediction = &remedy->prediction;
    Shown run = remedy->revealing_slots > 0
                    ? show("a run at %s", show_jobs(remedy->revealing_slots).text)
                    : show("trying it");
    document_cell(document, "%s to %s; %s would tell", show_seconds(prediction->low_s).text,
                  show_seconds(prediction->high_s).text, run.text);
}

void remedies_add_to_document(Document *document, const Profile *profile, const Remedies *remedies)
{
    static const TableColumn COLUMNS[] = {
        {"What would help", FIT_NAME, 0}, {"wall time", FIT_WORD, 0}, {"", FIT_REMARK, 0}};
    document_table(document, COLUMNS, G_N_ELEMENTS(COLUMNS));
    for (size_t i = 0; i < remedies->count; i++) {
        const Remedy *remedy = &remedies->items[i];
        const char *remark = "";
        g_autofree char *change = describe_change(profile, remedy, &remark);
        document_cell(document, "%s", change);
        double wall_s = remedy->prediction.wall_s;
        double recorded_s = seconds_from_ns(profile->recording->run.wall_ns);
        bool is_wide = has_wide_range(remedy, recorded_s);
        if (isnan(wall_s))
            document_cell(document, "-");
        else if (remedy->gains)
            document_cell(document, "%s (%s)", show_seconds(wall_s).text,
                          show_change(wall_s / recorded_s).text);
        else
            document_cell(document, "%s", is_wide ? "unknown" : "no gain");
        if (is_wide && (remedy->prediction.fits || !remedy->gains))
            add_range(document, remedy);
        else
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
        const Machine *machine = &prediction->machine;
        /* Without a -j, a script's slots are the only ones. */
        int32_t slots = profile->graph->main_pool == NONE && raises_script(machine)
                            ? machine->raised_slots
                            : machine->slots;
        json_object *row = json_of(
            {"text", json_text(change)}, {"remark", json_text(remark)},
            {"wall_s", json_number(prediction->wall_s)}, {"low_s", json_number(prediction->low_s)},
            {"high_s", json_number(prediction->high_s)},
            {"cpus", json_number(prediction->machine.cpus)}, {"jobs", json_slots(slots)},
            {"memory_bytes", json_count(prediction->machine.memory_bytes)});
        json_object_array_add(rows, row);
    }
    return rows;
}
