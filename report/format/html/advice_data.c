#include "report/format/html/advice_data.h"

#include "report/format/findings.h"
#include "report/format/forecast.h"
#include "report/format/phrases.h"

/* This many holders fit beside the curve, and a bar of this share of the largest still shows. */
enum { MAX_PEAK_HOLDERS = 9 };
constexpr double MIN_HOLDER_SHARE = 0.02;

json_object *peak_data(const Profile *profile)
{
    json_object *holders = json_object_new_array();
    const MemoryUse *memory = &profile->verdicts->memory;
    const GArray *largest = memory->holders;
    int64_t unlisted_count = 0;
    for (size_t i = 0; i < largest->len; i++) {
        const Contributor *holder = contributor_at(largest, i);
        if (i >= MAX_PEAK_HOLDERS ||
            holder->amount < contributor_at(largest, 0)->amount * MIN_HOLDER_SHARE) {
            unlisted_count++;
            continue;
        }
        json_object_array_add(
            holders,
            json_of({"invocation", json_count(holder->invocation - profile->invocations->items)},
                    {"bytes", json_count(holder->amount)}));
    }
    g_autofree char *files = describe_tmpfs(memory);
    return json_of({"unlisted", json_count(unlisted_count)},
                   {"bytes", json_count(profile->stages->peak_memory_bytes)},
                   {"time_s", json_seconds(profile->stages->peak_memory_time_ns)},
                   {"tmpfs", json_text(files)}, {"tmpfs_bytes", json_count(memory->tmpfs_bytes)},
                   {"holders", holders});
}

/* The JSON report lists only the first few. */
static json_object *list_concerned(const Finding *finding, const Invocations *all)
{
    json_object *indices = json_object_new_array();
    for (size_t i = 0; i < finding->contributors->len; i++) {
        const Invocation *invocation = contributor_at(finding->contributors, i)->invocation;
        if (invocation != nullptr)
            json_object_array_add(indices, json_count(finding_index_in(all, finding, invocation)));
    }
    return indices;
}

json_object *findings_data(const Analysis *analysis)
{
    const Invocations *all = analysis->profile.invocations;
    g_autofree int32_t *positions = g_new(int32_t, all->count);
    for (size_t i = 0; i < all->count; i++)
        positions[i] = (int32_t)i;
    json_object *rows = json_object_new_array();
    for (size_t i = 0; i < analysis->findings->len; i++) {
        const Finding *finding = &g_array_index(analysis->findings, Finding, i);
        json_object_array_add(rows, json_with(finding_json(finding, all, positions),
                                              {"invocations", list_concerned(finding, all)}));
    }
    return rows;
}

/* With twice the cores. */
static bool is_short_of_memory(const Remedies *remedies)
{
    for (const Remedy *each = remedies->items; each < remedies->items + remedies->count; each++) {
        if (each->kind == REMEDY_CORES)
            return each->is_capped || !each->prediction.fits || each->prediction.paging_s > 0;
    }
    return false;
}

/* Each note is a reason for the curve to differ from this run, or from "What would help". */
json_object *curve_data(const Analysis *analysis)
{
    const Profile *profile = &analysis->profile;
    const Curve *curve = analysis_curve(analysis);
    g_autoptr(GPtrArray) notes = phrases_new();
    if (curve == nullptr || died_of_oom(profile->verdicts)) {
        phrases_add(notes, "No prediction: %s.",
                    curve == nullptr ? "a daemon's work was not seen"
                                     : "the build ran out of memory");
        return json_of({"points", json_object_new_array()}, {"notes", json_phrases(notes)});
    }
    phrases_add(notes,
                "Each point has a -j that fills its CPUs, and all the memory that it needs.");
    if (curve->points[0].neighbours_s > 0)
        phrases_add(notes, "Other programs slowed this run. The curve is for a host without them, "
                           "while \"What would help\" assumes that they go on.");
    if (is_short_of_memory(analysis_remedies(analysis)) || has_held_jobs(profile))
        phrases_add(notes, "\"What would help\" keeps to this host's memory, so it may gain less.");
    if (profile->recording->run.wait_status != 0)
        phrases_add(notes, "The build did not finish, so this covers only the work that it did.");
    return json_of({"points", curve_as_json(curve)}, {"knee", json_count((int64_t)curve->knee)},
                   {"notes", json_phrases(notes)});
}
