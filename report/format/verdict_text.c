#include "report/format/verdict_text.h"

#include "base/share.h"
#include "report/analysis/predict/safe_slots.h"
#include "report/format/limits.h"
#include "report/format/phrases.h"

/* A smaller gap between two figures passes for rounding. */
constexpr double LEAST_QUEUED_SHARE = 0.08;

static double busy_cores(const Profile *profile)
{
    const Recording *recording = profile->recording;
    return MIN(share_of(profile->stages->total.cpu_ns, recording->run.wall_ns),
               host_cpus(&recording->host));
}

/* The wall time that the headline gives as a percentage. */
static Shown show_bound_time(const Profile *profile)
{
    const Verdict *whole = &profile->verdicts->whole;
    return show_seconds(whole->shares[whole->bound] *
                        seconds_from_ns(profile->recording->run.wall_ns));
}

/* The cpu share includes time in which jobs queued and yet a core was idle, as it is while the
 * scheduler moves them or a tracer holds them. */
static const char *queueing_clause(const Profile *profile)
{
    double busy_share = busy_cores(profile) / host_cpus(&profile->recording->host);
    return profile->verdicts->whole.shares[BOUND_CPU] - busy_share > LEAST_QUEUED_SHARE
               ? " and had jobs queued for the rest"
               : "";
}

static void explain_cpu(GString *text, const Profile *profile)
{
    const Recording *recording = profile->recording;
    Shown cores = show_cpus(capacity_of_host(&recording->host));
    if (host_cpus(&recording->host) < (double)recording->host.allowed_cpus)
        g_string_append_printf(
            text, "It used %s of the %s that its CPU quota allows, so a larger quota would help.",
            show(busy_cores(profile) < 10 ? "%.2g" : "%.0f", busy_cores(profile)).text, cores.text);
    else
        g_string_append_printf(text,
                               "It kept %.1f of %s busy%s, so more or faster cores would help.",
                               busy_cores(profile), cores.text, queueing_clause(profile));
    const double *shares = profile->verdicts->whole.shares;
    if (recording->sample_count > 0 && !ran_out_of_memory(profile->verdicts) &&
        (recording_is_complete(recording) || recording->running) &&
        shares[BOUND_MEMORY] + shares[BOUND_DISK] < LEAST_SHOWN_SHARE)
        g_string_append(text, " More RAM or a faster disk would not.");
}

static void explain_paging(GString *text, const Profile *profile, const char *limit)
{
    const MemoryUse *memory = &profile->verdicts->memory;
    bool had_whole_host = memory->limit_bytes == profile->recording->host.total_memory_bytes;
    g_string_append_printf(text, "%s did not fit in %s%s",
                           memory->short_of_cache ? "The files that it reads" : "It", limit,
                           had_whole_host ? " beside other programs" : "");
    if (memory->swapped_bytes > 0)
        g_string_append_printf(text, ": %s went to swap", show_bytes(memory->swapped_bytes).text);
    if (memory->reread_bytes > 0)
        g_string_append_printf(text, "%s %s had to be read again",
                               memory->swapped_bytes > 0 ? ", and" : ":",
                               show_bytes(memory->reread_bytes).text);
    g_string_append_printf(text,
                           ". More RAM%s would help; a faster disk would only shorten the paging.",
                           memory->short_of_cache || memory->mostly_tmpfs ? "" : " or a lower -j");
}

static void explain_memory(GString *text, const Profile *profile)
{
    const Verdicts *verdicts = profile->verdicts;
    g_autofree char *limit = describe_memory_limit(&verdicts->memory);
    if (verdicts->oom == OOM_AT_LIMIT)
        g_string_append_printf(text,
                               "It probably did not fit in %s, so that the OOM killer took "
                               "buildstat, alone or with the whole cgroup.",
                               limit);
    else if (ran_out_of_memory(verdicts))
        g_string_append_printf(text,
                               "It did not fit in %s, and the kernel killed %u of its processes.",
                               limit, MAX(verdicts->victims->len, 1));
    else if (whole_held_share(verdicts) > whole_paging_share(verdicts))
        g_string_append_printf(text,
                               "To stay within %s, jobs were held beside idle cores for %s. More "
                               "RAM would help, not more cores.",
                               limit, show_duration(verdicts->timeline.lost.held_ns).text);
    else
        explain_paging(text, profile, limit);
}

static void explain_disk(GString *text, const Profile *profile)
{
    const Usage *total = &profile->stages->total;
    g_string_append_printf(text,
                           "It lost %s while it read %s and wrote %s. A faster disk%s would help, "
                           "not more RAM or cores.",
                           show_bound_time(profile).text, show_bytes(total->read_bytes).text,
                           show_bytes(total->write_bytes).text,
                           total->read_bytes >= total->write_bytes ? " or a warm cache" : "");
}

static const char *limit_advice(const Graph *graph, SerialCause cause, Limiter limit)
{
    if (cause == SERIAL_SCRIPT)
        return "Running them side by side would help, with no new hardware";
    if (limit.cap != nullptr && limit.cap->kind >= CAP_LOCK)
        return "Neither more cores nor a higher -j shortens that";
    if (graph->hides_order)
        return "More jobs at once may help, but what they need from each other was not seen";
    if (limit.cap != nullptr)
        return "Lifting that would help, but a higher -j alone would not";
    if (limit.pool->lost_jobserver)
        return "Fixing that would help, with no new hardware";
    if (limit.pool->is_inner)
        return "Raising it there would help, with no new hardware";
    return cause == SERIAL_LIMIT ? "Raising that would help, with no new hardware"
                                 : "A higher -j would help, with no new hardware";
}

static void explain_serial(GString *text, const Profile *profile)
{
    const SerialTime *serial = &profile->verdicts->serial;
    g_string_append_printf(text, "It kept only %.1f of %s busy, because ", busy_cores(profile),
                           show_cpus(capacity_of_host(&profile->recording->host)).text);
    if (serial->cause == SERIAL_DEPENDENCIES) {
        g_string_append(text,
                        serial->is_unsure
                            ? "its jobs waited, either for their dependencies or for a limit that "
                              "was not seen."
                            : "of its dependencies: no other job was ready to run.");
        if (profile->cures == nullptr || profile->cures->len == 0)
            g_string_append(text,
                            " Faster cores would help, but more of them or a higher -j would not.");
    } else if (serial->cause == SERIAL_CONFIGURE) {
        g_string_append(text, "configuring runs one step at a time. Neither more cores nor a "
                              "higher -j shortens that.");
    } else {
        g_autofree char *limit = describe_limit(profile, serial->limit);
        g_string_append_printf(text, "%s. %s.", limit,
                               has_memory_for_another_job(profile, serial->limit)
                                   ? limit_advice(profile->graph, serial->cause, serial->limit)
                                   : "But it has no memory for more jobs");
    }
}

/* That share also has buildstat's own cost, and the time for which a cautious governor held jobs.
 */
static bool is_mostly_own_contention(const Verdicts *verdicts)
{
    const Losses *lost = &verdicts->timeline.lost;
    return verdicts->whole.bound == BOUND_CONTENTION &&
           lost->recorder_ns > lost->neighbours_ns + lost->steal_ns;
}

static void explain_contention(GString *text, const Profile *profile)
{
    const Losses *lost = &profile->verdicts->timeline.lost;
    if (is_mostly_own_contention(profile->verdicts)) {
        g_string_append_printf(
            text, "A quieter host would save that. It lost another %s to %s.",
            show_percent(share_of(lost->recorder_ns, profile->recording->run.wall_ns)).text,
            recording_is_governed(profile->recording) ? "the caution of --govern"
                                                      : "buildstat's own cost");
        return;
    }
    const GArray *neighbours = profile->verdicts->outside.cpu_neighbours;
    bool stolen = lost->steal_ns > lost->neighbours_ns;
    int64_t rest_ns = MIN(lost->steal_ns, lost->neighbours_ns) + lost->recorder_ns;
    bool has_rest = share_of(rest_ns, profile->recording->run.wall_ns) >= LEAST_SHOWN_SHARE;
    g_string_append_printf(text, "It was ready to run, but lost %s%s to %s",
                           show_bound_time(profile).text, has_rest ? ", mostly" : "",
                           stolen ? "the hypervisor" : "other programs");
    if (!stolen && neighbours->len > 0)
        g_string_append_printf(text, ", above all %s", contributor_at(neighbours, 0)->name);
    g_string_append(text, ". A quieter host would help.");
}

static void explain_waiting(GString *text, const Profile *profile)
{
    const Outside *outside = &profile->verdicts->outside;
    if (outside->sleepers->len > 0) {
        const Contributor *longest = contributor_at(outside->sleepers, 0);
        g_autofree char *cause = longest->wait ? describe_wait(profile, longest->wait) : nullptr;
        g_string_append_printf(text, "It waited longest in %s%s%s. ", longest->name,
                               cause != nullptr ? ", " : "", cause ?: "");
    }
    g_string_append(text, profile->verdicts->doubt == DOUBT_DAEMON
                              ? "Whether CPU, RAM or disk limits a daemon cannot be seen from "
                                "here: name it with --attach PID, or turn it off."
                              : "No hardware shortens a wait for a timer, a lock or the network.");
}

/* Whatever the bound, it is that of the part that was seen, so no advice follows from it. */
static char *explain_unseen_work(const Profile *profile)
{
    const UnseenDaemon *daemon = &profile->verdicts->outside.daemon;
    if (daemon->adopted != nullptr && !daemon->is_shared)
        return g_strdup_printf("It waited %s for %s, which slept too. Any work that it handed on "
                               "was not seen, so nothing is predicted.",
                               show_duration(daemon->waiting_ns).text, daemon->sleeper);
    if (daemon->adopted != nullptr)
        return g_strdup_printf("%s also worked for others, and the build's part is not known, so "
                               "nothing is predicted: give the build a daemon of its own.",
                               daemon->sleeper);
    g_autofree char *cause = daemon->wait != nullptr ? describe_wait(profile, daemon->wait)
                                                     : g_strdup_printf("in %s", daemon->client);
    return g_strdup_printf("It waited %s %s. The work done there was not seen, so nothing is "
                           "predicted: name the daemon with --attach PID, or turn it off.",
                           show_duration(daemon->waiting_ns).text, cause);
}

static const struct {
    const char *title;
    const char *before_share;
    void (*explain)(GString *text, const Profile *profile);
    const char *relief; /* for a bound whose gain can be less than its share */
} WORDING[BOUND_COUNT] = {
    [BOUND_CPU] = {"CPU-bound", "it used all the CPU that it had for", explain_cpu, "halving it"},
    [BOUND_MEMORY] = {"RAM-bound", "a shortage of memory held back", explain_memory, "more RAM"},
    [BOUND_DISK] = {"Disk-bound", "waiting for the disk held back", explain_disk, nullptr},
    [BOUND_SERIAL] = {"Serial", "cores were left idle for", explain_serial, "using every core"},
    [BOUND_CONTENTION] = {"Crowded out", "others' use of the CPU held back", explain_contention,
                          "it includes buildstat's own cost: a quieter host"},
    [BOUND_WAITING] = {"Waiting", "it was asleep for", explain_waiting, nullptr},
};

char *verdict_headline(const Profile *profile)
{
    const Verdicts *verdicts = profile->verdicts;
    if (verdicts->doubt == DOUBT_TOO_SHORT)
        return g_strdup("Over too soon to say what held it back.");
    if (verdicts->doubt == DOUBT_FAILED_EARLY)
        return g_strdup("It failed too early to say what would hold it back.");
    Bound bound = verdicts->whole.bound;
    if (died_of_oom(verdicts))
        return g_strdup_printf(
            "%s: %s.", WORDING[bound].title,
            verdicts->oom == OOM_FATAL
                ? "the OOM killer cut the build short"
                : "memory was at or near its limit when the recording was cut short");
    const char *title = WORDING[bound].title;
    if (bound == BOUND_WAITING && verdicts->doubt == DOUBT_DAEMON)
        title = verdicts->outside.daemon.wait || verdicts->outside.daemon.adopted
                    ? "Waiting for a daemon"
                    : "Waiting, perhaps for a daemon";
    double share = is_mostly_own_contention(verdicts) ? verdicts->whole.gains[bound]
                                                      : verdicts->whole.shares[bound];
    return g_strdup_printf("%s: %s %s of the build.", title, WORDING[bound].before_share,
                           show_percent(share).text);
}

char *verdict_evidence(const Profile *profile)
{
    const Verdict *whole = &profile->verdicts->whole;
    if (has_unseen_work(profile->verdicts) && whole->bound != BOUND_MEMORY)
        return explain_unseen_work(profile);
    GString *text = g_string_new(nullptr);
    WORDING[whole->bound].explain(text, profile);
    Bound largest = largest_bound(whole->shares);
    if (largest != whole->bound && WORDING[largest].relief != nullptr)
        g_string_append_printf(text,
                               " The %s share is larger, but %s would save only %s of the build.",
                               BOUND_NAMES[largest], WORDING[largest].relief,
                               show_percent(whole->gains[largest]).text);
    return g_string_free(text, false);
}

const char *doubt_text(Doubt doubt)
{
    static const char *const CLAUSES[DOUBT_NONE + 1] = {
        [DOUBT_DAEMON] = "work may have gone on outside the build",
        [DOUBT_TOO_SHORT] = "the build was too short to judge",
        [DOUBT_FAILED_EARLY] = "the build failed before it had done enough to judge",
        [DOUBT_FAILED] = "the build failed, so this covers only the part that ran",
        [DOUBT_TRACER] = "buildstat's own tracer slowed the build",
        [DOUBT_NO_SAMPLES] = "the recording has no samples, so stalls cannot be told from sleep",
        [DOUBT_KILL_UNSEEN] = "the recording ends too soon to show the kill itself",
        [DOUBT_CUT_SHORT] = "the recording was cut short, and does not show why",
        [DOUBT_SHARED_PAGING] = "paging was counted for other programs too",
        [DOUBT_NO_PRESSURE] =
            "it had no pressure files of its own, so stalls are inferred from process states",
        [DOUBT_SERIAL_CAUSE] = "nothing shows what the jobs needed from each other",
        [DOUBT_CLOSE_CALL] = "relieving another bound would save nearly as much",
    };
    return CLAUSES[doubt];
}

/* The bound comes first, and then the others by size. */
static void describe_shares(Document *document, Verdict verdict)
{
    for (Bound bound = verdict.bound; verdict.shares[bound] >= LEAST_SHOWN_SHARE;
         bound = largest_bound(verdict.shares)) {
        document_bar(document, BOUND_NAMES[bound], verdict.shares[bound]);
        verdict.shares[bound] = 0;
    }
}

void describe_verdict(Document *document, const Profile *profile)
{
    Doubt doubt = profile->verdicts->doubt;
    g_autofree char *headline = verdict_headline(profile);
    document_paragraph(document, TONE_STRONG, "%s", headline);
    if (doubt == DOUBT_TOO_SHORT || doubt == DOUBT_FAILED_EARLY)
        return;
    g_autofree char *evidence = verdict_evidence(profile);
    describe_shares(document, profile->verdicts->whole);
    document_detail(document, TONE_PLAIN, "%s", evidence);
    if (doubt != DOUBT_NONE)
        document_detail(document, TONE_FAINT, "%s: %s.",
                        confidence_despite(doubt) == CONFIDENCE_LOW ? "Unsure" : "Fairly sure",
                        doubt_text(doubt));
}
