#include "report/analysis/findings/findings.h"

#include <math.h>

#include "base/clock.h"
#include "report/analysis/predict/slots.h"

static Finder *const *const FINDER_LISTS[] = {MEMORY_FINDERS, IDLE_CORES_FINDERS, REPEAT_FINDERS,
                                              OVERHEAD_FINDERS, OUTSIDE_FINDERS};

static void clear_finding(void *finding)
{
    g_array_unref(((Finding *)finding)->contributors);
}

static void run_finder(Finder *finder, const Profile *profile, const Step *step, GArray *findings)
{
    Finding finding = finder(profile);
    finding.gain_ns = MIN(finding.gain_ns, profile->recording->run.wall_ns);
    finding.contributors = finding.contributors ?: contributors_new();
    finding.profile = profile;
    finding.step = step;
    if (finding.applies)
        g_array_append_val(findings, finding);
    else
        clear_finding(&finding);
}

static void add_cures(const Profile *profile, const Step *step, GArray *findings)
{
    for (size_t i = 0; i < profile->cures->len; i++) {
        Finding finding = finding_of_cure(profile, cure_at(profile, i));
        finding.step = step;
        g_array_ref(finding.contributors);
        g_array_append_val(findings, finding);
    }
}

static int compare_findings(const void *a, const void *b)
{
    const Finding *x = a, *y = b;
    return COMPARE(y->urgency, x->urgency) ?: COMPARE(y->gain_ns, x->gain_ns);
}

GArray *findings_find(const Profile *profiles, const Step *steps, size_t count)
{
    GArray *findings = g_array_new(false, false, sizeof(Finding));
    g_array_set_clear_func(findings, clear_finding);
    for (size_t i = 0; i < count; i++) {
        if (profiles[i].verdicts->doubt == DOUBT_FAILED_EARLY)
            continue;
        const Step *step = steps != nullptr ? &steps[i] : nullptr;
        add_cures(&profiles[i], step, findings);
        for (size_t list = 0; list < G_N_ELEMENTS(FINDER_LISTS); list++) {
            /* The cores that look idle may have been the daemon's. */
            if (FINDER_LISTS[list] == IDLE_CORES_FINDERS && !is_predictable(&profiles[i]))
                continue;
            for (Finder *const *finder = FINDER_LISTS[list]; *finder != nullptr; finder++)
                run_finder(*finder, &profiles[i], step, findings);
        }
    }
    g_array_sort(findings, compare_findings);
    return findings;
}

bool findings_need_gains(const GArray *findings, const Profile *profile)
{
    for (size_t i = 0; i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        if ((finding->has_remedy || finding->shares_idle_time) && finding->profile == profile)
            return true;
    }
    return false;
}

/* The slots that a remedy gives to the pool, or 0 where it does not raise them. */
static int32_t raised_slots(const Graph *graph, const Pool *pool, const Remedy *remedy)
{
    const Machine *machine = &remedy->prediction.machine;
    if (remedy->kind == REMEDY_LIMIT && pools_are_alike(graph, pool, machine->raised.pool))
        return machine->raised_slots;
    bool raises = remedy->kind == REMEDY_SLOTS && machine->slots > pool->slots;
    return raises && pool_follows_main(graph, pool) ? machine->slots : 0;
}

/* Returns whether the finding stands. A lost jobserver is a fault whatever it costs. */
static bool take_gain(Finding *finding, const Remedies *remedies)
{
    const Profile *profile = finding->profile;
    for (size_t i = 0; i < remedies->count; i++) {
        const Remedy *remedy = &remedies->items[i];
        int32_t slots = raised_slots(profile->graph, finding->pool, remedy);
        if (slots == 0 || !remedy->gains || isnan(remedy->prediction.wall_s))
            continue;
        finding->gain_ns =
            profile->recording->run.wall_ns - llround(remedy->prediction.wall_s * NS_PER_S);
        for (NamedFigure *figure = finding->figures; figure->name != nullptr; figure++) {
            if (g_str_equal(figure->name, "advised_jobs") && figure->value != UNKNOWN)
                figure->value = slots;
        }
        return true;
    }
    return remedies->count == 0 || finding->pool->lost_jobserver;
}

/* Returns whether the finding stands. No use of idle cores beats spreading the work evenly. */
static bool leave_remedies_their_gain(Finding *finding, const Remedies *remedies)
{
    const Profile *profile = finding->profile;
    double even_ns = (double)profile->stages->total.cpu_ns / host_cpus(&profile->recording->host);
    for (size_t i = 0; i < remedies->count; i++) {
        const Remedy *remedy = &remedies->items[i];
        double left_ns = remedy->prediction.wall_s * NS_PER_S - even_ns;
        if ((remedy->kind == REMEDY_SLOTS || remedy->kind == REMEDY_LIMIT) && remedy->gains &&
            left_ns < (double)finding->gain_ns)
            finding->gain_ns = llround(left_ns);
    }
    return is_notable(profile, finding->gain_ns);
}

void findings_take_gains(GArray *findings, const Profile *profile, const Remedies *remedies)
{
    for (guint i = findings->len; i-- > 0;) {
        Finding *finding = &g_array_index(findings, Finding, i);
        if (finding->profile != profile)
            continue;
        if ((finding->has_remedy && !take_gain(finding, remedies)) ||
            (finding->shares_idle_time && !leave_remedies_their_gain(finding, remedies)))
            g_array_remove_index(findings, i);
    }
    g_array_sort(findings, compare_findings);
}
