#include "report/format/verdict_text.h"

#include "report/analysis/verdict/holders.h"
#include "report/analysis/verdict/load.h"
#include "report/analysis/verdict/oom.h"
#include "report/analysis/verdict/phrases.h"
#include "report/units.h"

/* Smaller shares are noise, and get no bar. */
constexpr double LEAST_SHOWN_SHARE = 0.02;

static double busy_cores(const Profile *profile)
{
    const Recording *recording = profile->recording;
    return MIN(share_of(profile->stages->total.cpu_ns, recording->run.wall_ns),
               host_cpus(&recording->host));
}

static void explain_cpu(GString *text, const Profile *profile)
{
    const Host *host = &profile->recording->host;
    if (host_cpus(host) < (double)host->allowed_cpus)
        g_string_append_printf(
            text, "It used %.2g of the %s that its CPU quota allows, so a larger quota would help.",
            busy_cores(profile), show_cores(host_cpus(host)).text);
    else
        g_string_append_printf(text, "It kept %.1f of %s busy, so more or faster cores would help.",
                               busy_cores(profile), show_cores(host_cpus(host)).text);
    const double *shares = profile->verdicts->whole.shares;
    if (profile->recording->sample_count > 0 && !ran_out_of_memory(profile) &&
        (recording_is_complete(profile->recording) || profile->recording->running) &&
        shares[BOUND_MEMORY] + shares[BOUND_DISK] < LEAST_SHOWN_SHARE)
        g_string_append(text, " More RAM or a faster disk would not.");
}

static void explain_memory(GString *text, const Profile *profile)
{
    const Host *host = &profile->recording->host;
    Sample last = final_sample(profile->recording);
    const Timeline *timeline = &profile->verdicts->timeline;
    g_autofree char *limit = describe_memory_limit(profile);
    if (timeline->oom == OOM_AT_LIMIT) {
        g_string_append_printf(text,
                               "It probably did not fit in %s, so that the OOM killer took "
                               "buildstat, alone or with the whole cgroup.",
                               limit);
        return;
    }
    if (ran_out_of_memory(profile)) {
        g_string_append_printf(text,
                               "It did not fit in %s, and the kernel killed %zu of its processes.",
                               limit, MAX(timeline->oom_victim_count, 1));
        return;
    }
    bool cache = is_short_of_cache(profile);
    g_string_append_printf(
        text, "%s did not fit in %s%s", cache ? "The files that it reads" : "It", limit,
        timeline->memory_limit_bytes == host->total_memory_bytes ? " beside other programs" : "");
    int64_t swapped = bytes_of_pages(host, last.swapped_out_pages);
    int64_t reread = MIN(bytes_of_pages(host, last.refaults), profile->stages->total.read_bytes);
    if (swapped > 0)
        g_string_append_printf(text, ": %s went to swap", show_bytes(swapped).text);
    if (reread > 0)
        g_string_append_printf(text, "%s %s had to be read again", swapped > 0 ? ", and" : ":",
                               show_bytes(reread).text);
    g_string_append_printf(text,
                           ". More RAM%s would help; a faster disk would only shorten the paging.",
                           cache || is_peak_mostly_tmpfs(profile) ? "" : " or a lower -j");
}

static void explain_disk(GString *text, const Profile *profile)
{
    bool reading = profile->stages->total.read_bytes >= profile->stages->total.write_bytes;
    g_string_append_printf(text,
                           "It lost %s while it read %s and wrote %s. A faster disk%s would help, "
                           "not more RAM or cores.",
                           show_duration(profile->verdicts->timeline.lost.disk_ns).text,
                           show_bytes(profile->stages->total.read_bytes).text,
                           show_bytes(profile->stages->total.write_bytes).text,
                           reading ? " or a warm cache" : "");
}

static void explain_serial(GString *text, const Profile *profile)
{
    SerialBlame blame = blame_serial_time(profile);
    g_string_append_printf(text, "It kept only %.1f of %s busy, because ", busy_cores(profile),
                           show_cores(host_cpus(&profile->recording->host)).text);
    if (blame.cause == SERIAL_DEPENDENCIES) {
        g_string_append(text, "of its dependencies: no other job was ready to run. Faster cores "
                              "would help, but more of them or a higher -j would not.");
    } else if (blame.cause == SERIAL_CONFIGURE) {
        g_string_append(text, "configuring runs one step at a time. Neither more cores nor a "
                              "higher -j shortens that.");
    } else {
        g_autofree char *limit = describe_slots(profile, blame.pool);
        if (ran_out_of_memory(profile))
            g_string_append_printf(text, "%s. But it has no memory for more jobs.", limit);
        else
            g_string_append_printf(text, "%s. %s is free.", limit,
                                   blame.pool->lost_jobserver ? "Mending that" : "A higher -j");
    }
}

static void explain_contention(GString *text, const Profile *profile)
{
    const Losses *lost = &profile->verdicts->timeline.lost;
    g_autoptr(GArray) neighbours = neighbours_of(profile->recording, false);
    bool stolen = lost->steal_ns > lost->neighbours_ns;
    g_string_append_printf(text, "It was ready to run, but lost %s to %s",
                           show_duration(MAX(lost->neighbours_ns, lost->steal_ns)).text,
                           stolen ? "the hypervisor" : "other programs");
    if (!stolen && neighbours->len > 0)
        g_string_append_printf(text, ", above all %s",
                               g_array_index(neighbours, Neighbour, 0).name);
    g_string_append(text, ". A quieter host would help.");
}

static void explain_waiting(GString *text, const Profile *profile)
{
    g_autoptr(GArray) sleepers = sleepers_of(profile);
    if (sleepers->len > 0)
        g_string_append_printf(text, "It waited longest in %s. ",
                               g_array_index(sleepers, Sleeper, 0).longest->tool);
    g_string_append(text, profile->verdicts->timeline.unseen_work
                              ? "Whether CPU, RAM or disk limits a daemon cannot be seen from "
                                "here: start it under buildstat, or turn it off."
                              : "No hardware shortens a wait for a timer, a lock or the network.");
}

static const struct {
    const char *title;
    const char *before_share;
    void (*explain)(GString *text, const Profile *profile);
} WORDING[BOUND_COUNT] = {
    [BOUND_CPU] = {"CPU-bound", "it used all the CPU that it had for", explain_cpu},
    [BOUND_MEMORY] = {"RAM-bound", "a shortage of memory held back", explain_memory},
    [BOUND_DISK] = {"Disk-bound", "waiting for the disk held back", explain_disk},
    [BOUND_SERIAL] = {"Serial", "cores were left idle for", explain_serial},
    [BOUND_CONTENTION] = {"Crowded out", "others' use of the CPU held back", explain_contention},
    [BOUND_WAITING] = {"Waiting", "it was asleep for", explain_waiting},
};

static bool is_unjudged(const Profile *profile)
{
    return is_too_short_to_judge(profile->recording) && !died_of_oom(profile);
}

char *verdict_headline(const Profile *profile)
{
    if (is_unjudged(profile))
        return g_strdup("Over too soon to say what held it back.");
    Bound bound = profile->verdicts->whole.bound;
    if (died_of_oom(profile))
        return g_strdup_printf(
            "%s: %s.", WORDING[bound].title,
            profile->verdicts->timeline.oom == OOM_FATAL
                ? "the OOM killer cut the build short"
                : "memory was at or near its limit when the recording was cut short");
    bool unseen = bound == BOUND_WAITING && profile->verdicts->timeline.unseen_work;
    return g_strdup_printf(
        "%s: %s %s of the build.", unseen ? "Waiting, perhaps for a daemon" : WORDING[bound].title,
        WORDING[bound].before_share, show_percent(profile->verdicts->whole.shares[bound]).text);
}

char *verdict_evidence(const Profile *profile)
{
    GString *text = g_string_new(nullptr);
    if (!is_unjudged(profile))
        WORDING[profile->verdicts->whole.bound].explain(text, profile);
    return g_string_free(text, false);
}

static void describe_shares(Document *document, Verdict verdict)
{
    while (verdict.shares[verdict.bound] >= LEAST_SHOWN_SHARE) {
        document_bar(document, BOUND_NAMES[verdict.bound], verdict.shares[verdict.bound]);
        verdict.shares[verdict.bound] = 0;
        verdict.bound = verdict_largest(&verdict);
    }
}

void describe_verdict(Document *document, const Profile *profile)
{
    const Timeline *timeline = &profile->verdicts->timeline;
    g_autofree char *headline = verdict_headline(profile);
    if (is_unjudged(profile)) {
        document_paragraph(document, TONE_STRONG, "%s", headline);
        return;
    }
    g_autofree char *evidence = verdict_evidence(profile);
    document_paragraph(document, TONE_STRONG, "%s", headline);
    describe_shares(document, profile->verdicts->whole);
    document_detail(document, TONE_PLAIN, "%s", evidence);
    if (timeline->doubt != nullptr)
        document_detail(document, TONE_FAINT, "%s: %s.",
                        timeline->confidence == CONFIDENCE_LOW ? "Unsure" : "Fairly sure",
                        timeline->doubt);
}
