#include "report/analysis/findings/findings.h"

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
        for (size_t list = 0; list < G_N_ELEMENTS(FINDER_LISTS); list++) {
            /* The cores that look idle may have been the daemon's. */
            if (FINDER_LISTS[list] == IDLE_CORES_FINDERS && has_unseen_work(profiles[i].verdicts))
                continue;
            for (Finder *const *finder = FINDER_LISTS[list]; *finder != nullptr; finder++)
                run_finder(*finder, &profiles[i], steps != nullptr ? &steps[i] : nullptr, findings);
        }
    }
    g_array_sort(findings, compare_findings);
    return findings;
}
