#include "report/format/governor.h"

#include <math.h>

#include "base/clock.h"
#include "report/format/phrases.h"
#include "report/format/units.h"

/* A hold is recorded as it ends, so a recording that has no end may lack any. */
static bool knows_holds(const Profile *profile)
{
    return has_held_jobs(profile) || recording_is_complete(profile->recording);
}

static void describe_holds(GString *text, const Profile *profile)
{
    const HeldJobs *jobs = &profile->invocations->held_jobs;
    if (!knows_holds(profile)) {
        g_string_append(text, "Governed: any job that was still held shows as asleep.");
        return;
    }
    if (jobs->count == 0) {
        g_string_append(text, "Governed: no job had to be held.");
        return;
    }
    g_string_append_printf(text, "Governed: %s%s job%s held for %s%s.",
                           recording_is_complete(profile->recording) ? "" : "at least ",
                           show_exact(jobs->count).text, jobs->count == 1 ? " was" : "s were",
                           show_duration(jobs->held_ns).text, jobs->count == 1 ? "" : " in all");
}

void governor_add_to_document(Document *document, const Profile *profile, const Remedies *remedies)
{
    if (!recording_is_governed(profile->recording))
        return;
    g_autoptr(GString) text = g_string_new(nullptr);
    describe_holds(text, profile);
    const Prediction *fixed = &remedies->best_fixed;
    Shown jobs = show_jobs(fixed->machine.slots), wall = show_seconds(fixed->wall_s);
    if (fixed->machine.slots > 0 && remedies->governing_gain_s > 0)
        g_string_append_printf(text, " That saved %s over the best fixed -j: %s would take %s.",
                               show_percent(remedies->governing_gain_s / fixed->wall_s).text,
                               jobs.text, wall.text);
    else if (fixed->machine.slots > 0 && has_held_jobs(profile))
        g_string_append_printf(text, " That gained nothing: a fixed %s would take %s.", jobs.text,
                               wall.text);
    else if (fixed->machine.slots > 0)
        g_string_append(text, " So governing gained nothing.");
    else if (remedies->stall_ns > 0)
        g_string_append_printf(text,
                               " For %s the running ones only slept, perhaps waiting for a held "
                               "one, so a run without --govern may be quicker.",
                               show_duration(remedies->stall_ns).text);
    document_detail(document, TONE_PLAIN, "%s", text->str);
}

json_object *governor_as_json(const Profile *profile, const Remedies *remedies)
{
    if (!recording_is_governed(profile->recording))
        return nullptr;
    const HeldJobs *jobs = knows_holds(profile) ? &profile->invocations->held_jobs
                                                : &(HeldJobs){UNKNOWN, UNKNOWN, UNKNOWN};
    int64_t holding_ns = knows_holds(profile) ? profile->verdicts->timeline.holding_ns : UNKNOWN;
    const Prediction *fixed = &remedies->best_fixed;
    bool is_compared = fixed->machine.slots > 0;
    return json_of({"held_s", json_seconds(jobs->held_ns)}, {"held_jobs", json_count(jobs->count)},
                   {"paused_jobs", json_count(jobs->paused_count)},
                   {"holding_s", json_seconds(holding_ns)},
                   {"fixed_jobs", is_compared ? json_count(fixed->machine.slots) : nullptr},
                   {"fixed_wall_s", json_number(is_compared ? fixed->wall_s : NAN)},
                   {"gain_s", json_number(is_compared ? remedies->governing_gain_s : NAN)});
}
