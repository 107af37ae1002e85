#include "report/format/largest_gain.h"

#include <math.h>

#include "base/share.h"
#include "report/format/findings.h"
#include "report/format/forecast.h"
#include "report/format/units.h"

/* A finding without a remedy gives only the most that could be saved. It leads where this share of
 * that is more than new hardware saves, or this share more than a change that costs nothing. */
constexpr double SHARE_AGAINST_HARDWARE = 0.5;
constexpr double SHARE_AGAINST_FREE_CHANGE = 0.2;

typedef struct {
    int64_t saved_ns;
    bool is_limit; /* it saves at most that */
    bool is_free;
    char *change;
    const char *command;
} Gain;

static const char *command_of(const Profile *profile, const Remedy *remedy)
{
    if (remedy->cure != nullptr) {
        Finding finding = finding_of_cure(profile, remedy->cure);
        return finding_command(&finding);
    }
    return remedy->kind == REMEDY_LIMIT || remedy->kind == REMEDY_GOVERN ||
                   remedy->kind == REMEDY_QUIET
               ? "report --all"
               : "predict";
}

/* New text, to follow "from". */
static char *change_of(const Profile *profile, const Remedy *remedy)
{
    g_autofree char *change = remedy_change(profile, remedy);
    return g_strconcat(remedy->kind == REMEDY_QUIET ? "having " : "", change, nullptr);
}

static Gain best_remedy(const Profile *profile, const Remedies *remedies)
{
    for (size_t i = 0; i < remedies->count; i++) {
        const Remedy *remedy = &remedies->items[i];
        if (remedy->gains)
            return (Gain){
                profile->recording->run.wall_ns - llround(remedy->prediction.wall_s * NS_PER_S),
                .is_free = remedy->kind <= REMEDY_CURE, .change = change_of(profile, remedy),
                .command = command_of(profile, remedy)};
    }
    return (Gain){};
}

/* The findings come with the most costly first. */
static void offer_findings(Gain *best, const GArray *findings)
{
    double share = best->is_free ? SHARE_AGAINST_FREE_CHANGE : SHARE_AGAINST_HARDWARE;
    for (size_t i = 0; i < findings->len && !best->is_limit; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        if (finding->cure != nullptr || share * (double)finding->gain_ns <= (double)best->saved_ns)
            continue;
        char *change = finding_change(finding);
        if (change != nullptr) {
            g_free(best->change);
            *best = (Gain){finding->gain_ns, true, .change = change,
                           .command = finding_command(finding)};
        }
    }
}

char *describe_largest_gain(const Analysis *analysis, bool with_command)
{
    const Profile *profile = &analysis->profile;
    if (!has_time_to_gain(profile))
        return nullptr;
    const Remedies *remedies = analysis_remedies(analysis);
    if (remedies->count > 0 && isnan(remedies->items[0].prediction.wall_s))
        return nullptr;
    Gain best = best_remedy(profile, remedies);
    offer_findings(&best, analysis->findings);
    g_autofree char *change = best.change;
    if (!is_notable(profile, best.saved_ns))
        return nullptr;
    bool has_unknown = false;
    for (size_t i = 0; i < remedies->count; i++)
        has_unknown |= remedies->items[i].may_gain;
    /* A line that is too long breaks at the two blanks. */
    return g_strdup_printf(
        "Largest %sgain: %s%s from %s.%s%s", has_unknown ? "known " : "",
        best.is_limit ? "up to " : "",
        show_percent(share_of(best.saved_ns, profile->recording->run.wall_ns)).text, change,
        with_command ? "  More: buildstat " : "", with_command ? best.command : "");
}
