#include "report/format/forecast.h"

#include <math.h>

#include "base/clock.h"
#include "report/format/findings.h"
#include "report/format/limits.h"
#include "report/format/phrases.h"

/* A wide range has to span this much of the recorded time to matter. */
constexpr double WIDE_RANGE_SHARE = 0.2;
/* Where neighbours take this much of a predicted time, they are what is least sure about it. */
constexpr double CROWDED_SHARE = 0.15;

static char *describe_limit_change(const Profile *profile, const Machine *machine)
{
    g_autofree char *change =
        describe_raised_limit(profile, machine->raised, machine->raised_slots);
    if (machine->slots == graph_slots(profile->graph))
        return g_steal_pointer(&change);
    return g_strdup_printf("%s, at %s", change, show_jobs(machine->slots).text);
}

static Limiter main_limit(const Graph *graph)
{
    return (Limiter){.pool = graph->main_pool != NONE ? &graph->pools[graph->main_pool] : nullptr};
}

static char *describe_governing(const Profile *profile, const Machine *machine)
{
    if (machine->slots == graph_slots(profile->graph))
        return g_strdup("buildstat --govern");
    g_autofree char *slots =
        describe_raised_limit(profile, main_limit(profile->graph), machine->slots);
    return g_strdup_printf("buildstat --govern with %s", slots);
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
                                      : limit_remark(profile, main_limit(profile->graph));
        return describe_raised_limit(profile, main_limit(profile->graph), machine->slots);
    case REMEDY_LIMIT:
        *remark = limit_remark(profile, machine->raised);
        return describe_limit_change(profile, machine);
    case REMEDY_GOVERN:
        *remark = remedy->may_not_fit ? "it may not be enough" : "no new hardware";
        return describe_governing(profile, machine);
    case REMEDY_CURE:
        *remark = "no new hardware";
        Finding finding = finding_of_cure(profile, remedy->cure);
        return finding_change(&finding);
    case REMEDY_MEMORY:
        if (machine->memory_bytes != UNKNOWN)
            return g_strdup_printf("%s of RAM", show_bytes(machine->memory_bytes).text);
        *remark = "amount unknown, as the build was killed";
        return g_strdup("more RAM");
    case REMEDY_DISK:
        if (whole_paging_share(profile->verdicts) > shares[BOUND_DISK])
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

char *remedy_change(const Profile *profile, const Remedy *remedy)
{
    const char *remark = nullptr;
    return describe_change(profile, remedy, &remark);
}

/* Whether its ends would lead to different decisions. A large build may have no range. */
static bool shows_range(const Remedy *remedy, double recorded_s)
{
    const Prediction *prediction = &remedy->prediction;
    double width_s = prediction->high_s - prediction->low_s;
    if (remedy->may_gain)
        return width_s > 0;
    return remedy->gains && prediction->fits && !remedy->is_capped &&
           prediction->high_s > WIDE_RANGE * prediction->low_s &&
           width_s > recorded_s * WIDE_RANGE_SHARE;
}

/* The one run that would narrow the range. The order of jobs shows once slots are left free. */
static Shown show_settling_run(const Remedy *remedy)
{
    const Prediction *prediction = &remedy->prediction;
    if (!prediction->machine.quiet && prediction->neighbours_s > CROWDED_SHARE * prediction->wall_s)
        return show("a run on a quiet host");
    if (remedy->revealing_slots > 0)
        return show("%s at %s", remedy->reveals_governed ? "--govern" : "a run",
                    show_jobs(remedy->revealing_slots).text);
    return show("trying it");
}

void remedies_add_to_document(Document *document, const Profile *profile, const Remedies *remedies,
                              size_t most_rows)
{
    size_t count = MIN(remedies->count, most_rows);
    Shown left_out = show("(%zu more with --all)", remedies->count - count);
    TableColumn columns[] = {{"What would help", FIT_NAME, 0},
                             {"wall time", FIT_WORD, 0},
                             {count < remedies->count ? left_out.text : "", FIT_REMARK, 0}};
    document_table(document, columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < count; i++) {
        const Remedy *remedy = &remedies->items[i];
        const char *remark = "";
        g_autofree char *change = describe_change(profile, remedy, &remark);
        document_cell(document, "%s", change);
        double wall_s = remedy->prediction.wall_s;
        double recorded_s = seconds_from_ns(profile->recording->run.wall_ns);
        if (isnan(wall_s))
            document_cell(document, "-");
        else if (remedy->gains)
            document_cell(document, "%s (%s)", show_seconds(wall_s).text,
                          show_change(wall_s / recorded_s).text);
        else
            document_cell(document, "%s", remedy->may_gain ? "unknown" : "no gain");
        if (shows_range(remedy, recorded_s))
            document_cell(
                document, "%s to %s; %s would tell", show_seconds(remedy->prediction.low_s).text,
                show_seconds(remedy->prediction.high_s).text, show_settling_run(remedy).text);
        else
            document_cell(document, "%s", remark);
    }
}

/* `jobs` changes only where the user's own command can change it. */
static void add_jobs(json_object *row, const Profile *profile, const Machine *machine)
{
    const Graph *graph = profile->graph;
    const Pool *main = main_limit(graph).pool, *inner = machine->raised.pool;
    int32_t slots = machine->slots, inner_slots = machine->raised_slots;
    if (main == nullptr && is_scripted(machine->raised)) {
        slots = inner_slots; /* a script's slots are then the only ones */
    } else if (main != nullptr && main->is_inner && slots != main->slots) {
        inner = main;
        inner_slots = slots;
        slots = main->slots;
    }
    bool has_inner = inner != nullptr && (inner->is_inner || inner->lost_jobserver);
    g_autofree char *where = has_inner ? describe_driver(profile, inner) : nullptr;
    json_with(row, {"jobs", json_slots(slots)},
              {"inner_jobs", has_inner ? json_slots(inner_slots) : nullptr},
              {"where", json_text(where)});
}

json_object *remedies_as_json(const Profile *profile, const Remedies *remedies)
{
    json_object *rows = json_object_new_array();
    for (size_t i = 0; i < remedies->count; i++) {
        const Prediction *prediction = &remedies->items[i].prediction;
        const char *remark = nullptr;
        g_autofree char *change = describe_change(profile, &remedies->items[i], &remark);
        double wall_s = remedies->items[i].may_gain ? NAN : prediction->wall_s;
        json_object *row = json_of(
            {"text", json_text(change)}, {"remark", json_text(remark)},
            {"wall_s", json_number(wall_s)}, {"low_s", json_number(prediction->low_s)},
            {"high_s", json_number(prediction->high_s)},
            {"cpus", json_number(prediction->machine.cpus)},
            {"memory_bytes", json_count(prediction->machine.memory_bytes)},
            {"govern", json_object_new_boolean(prediction->machine.governor == GOVERNOR_ON)});
        add_jobs(row, profile, &prediction->machine);
        json_object_array_add(rows, row);
    }
    return rows;
}
