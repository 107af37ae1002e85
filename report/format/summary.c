#include "report/format/summary.h"

#include <math.h>
#include <string.h>

#include "base/share.h"
#include "report/format/blind_spots.h"
#include "report/format/caches.h"
#include "report/format/causes.h"
#include "report/format/daemons.h"
#include "report/format/failures.h"
#include "report/format/findings.h"
#include "report/format/forecast.h"
#include "report/format/governor.h"
#include "report/format/largest_gain.h"
#include "report/format/phrases.h"
#include "report/format/run.h"
#include "report/format/verdict_text.h"
#include "toolchains/c_options.h"

/* The title has this much of the command, or on a narrow screen as little as that. */
enum { LONGEST_COMMAND_BYTES = 60, SHORTEST_COMMAND_BYTES = 24 };
/* Without --all. */
constexpr size_t SHOWN_FAILURES = 3;
/* Even with --all, since one broken header can fail every compile of a build that keeps going. */
constexpr size_t MOST_FAILURES = 50;
/* A narrower screen has to be scrolled, and gets what one of this width would. */
constexpr int USUAL_WIDTH = 80;
/* Much taller text has to be scrolled anyway, and is easier to read with its gaps. */
constexpr double MOST_SQUEEZED_SCREENS = 1.5;

typedef struct {
    size_t findings;
    size_t remedies;
    size_t blind_spots;
    int table_lines; /* that must be left */
} Allowance;

/* By Report.brevity. A screen gets the first that fits it. */
static const Allowance ALLOWANCES[] = {
    {3, SIZE_MAX, 4, BOTH_TABLES_LINES},
    {2, SIZE_MAX, 4, BOTH_TABLES_LINES},
    {1, 4, 2, BOTH_TABLES_LINES},
    {1, 3, 1, STAGE_TABLE_LINES},
    {1, 2, 0, 0},
};

static Allowance allowance_of(const Report *report)
{
    return report->selection.all ? (Allowance){SIZE_MAX, SIZE_MAX, SIZE_MAX, 0}
                                 : ALLOWANCES[report->brevity];
}

static void add_title(const Report *report, Document *document)
{
    const Recording *recording = report->profile->recording;
    g_autofree char *ending = run_ending(recording);
    bool knows_memory = recording->host.memory_bytes != UNKNOWN;
    g_autofree char *facts = g_strdup_printf(
        "   %s   %s   on %s%s%s", show_duration(recording_elapsed_ns(recording)).text, ending,
        show_cpus(capacity_of_host(&recording->host)).text, knows_memory ? ", " : "",
        knows_memory ? show_bytes(recording->host.memory_bytes).text : "");
    int room = report->is_page ? PAGE_COMMAND_BYTES : LONGEST_COMMAND_BYTES;
    if (report->screen != nullptr && report->screen->width > 0)
        room = CLAMP(report->screen->width - (int)(strlen(facts) + strlen("...")),
                     SHORTEST_COMMAND_BYTES, room);
    g_autofree char *command = command_line(recording, recording->run.command, (size_t)room);
    document_title(document, "%s%s", command, facts);
    if (recording->paused_ns > 0)
        document_detail(document, TONE_PLAIN,
                        "The build was paused for %s, which is left out below. It ran for %s.",
                        show_duration(recording->paused_ns).text,
                        show_duration(recording->run.wall_ns).text);
    if (!recording_is_complete(recording) && !recording->running)
        document_detail(document, TONE_BAD,
                        "The recording was cut short. This covers the build up to that moment.");
}

static void add_failures(const Report *report, Document *document)
{
    const GArray *failures = report->analysis->failures;
    size_t count = MIN(failures->len, report->selection.all ? MOST_FAILURES : SHOWN_FAILURES);
    for (size_t i = 0; i < count; i++) {
        const Failure *failure = &g_array_index(failures, Failure, i);
        g_autofree char *text = failure_text(report->profile, failure);
        document_detail(document, TONE_BAD, "%s", text);
        document_link(document, "job", failure->invocation - report->profile->invocations->items);
    }
    if (count < failures->len)
        document_detail(document, TONE_FAINT, "(%zu more failed)", failures->len - count);
}

static void add_progress(const Report *report, Document *document)
{
    Completion completion = report->analysis->completion;
    Shown before = show_duration(report->analysis->previous->run.wall_ns);
    if (completion.remaining_ns != UNKNOWN)
        document_detail(document, TONE_PLAIN,
                        "About %s done and %s to go, judging by the previous run, which took %s.",
                        show_percent(completion.done).text,
                        show_duration(completion.remaining_ns).text, before.text);
    else
        document_detail(document, TONE_PLAIN, "It has %s the previous run, which took %s.",
                        completion.done >= 1 ? "done more than" : "barely begun the work of",
                        before.text);
}

static void add_findings(const Report *report, Document *document)
{
    const GArray *findings = report->analysis->findings;
    size_t count = MIN(findings->len, allowance_of(report).findings);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *text = finding_text(&g_array_index(findings, Finding, i), true);
        document_detail(document, TONE_PLAIN, "%s", text);
        document_link(document, "finding", i);
    }
    if (count < findings->len)
        document_detail(document, TONE_FAINT, "(%zu more with --all)", findings->len - count);
}

void summary_add_head(const Report *report, Document *document)
{
    add_title(report, document);
    g_autofree char *gain = describe_largest_gain(report->analysis, !report->is_page);
    if (gain != nullptr)
        document_detail(document, TONE_STRONG, "%s", gain);
    add_failures(report, document);
    if (report->analysis->previous != nullptr)
        add_progress(report, document);
    causes_add_to_summary(document, &report->analysis->causes);
    governor_add_to_document(document, report->profile, analysis_remedies(report->analysis));
    daemons_add_to_document(document, report->profile);
    caches_add_to_document(document, report->profile);
    describe_verdict(document, report->profile);
    if (report->is_page && died_of_oom(report->profile->verdicts))
        document_detail(document, TONE_FAINT,
                        "All of the time counts as lost to memory, because the build did not "
                        "finish. The Bound track shows what held it back while it ran.");
    /* A screen has no room for their heading, so there they follow the verdict's evidence. */
    if (report->screen != nullptr)
        add_findings(report, document);
    remedies_add_to_document(document, report->profile, analysis_remedies(report->analysis),
                             allowance_of(report).remedies);
    if (report->screen == nullptr && report->analysis->findings->len > 0) {
        document_paragraph(document, TONE_STRONG, "Findings");
        add_findings(report, document);
    }
}

static void add_gaps(const Report *report, Document *document)
{
    const Profile *profile = report->profile;
    int64_t lost = profile->recording->run.lost_events;
    int64_t gap_ns = profile->stages->unattributed_cpu_ns;
    if (lost > 0)
        document_detail(document, TONE_BAD, "%s process event%s lost.", show_exact(lost).text,
                        lost == 1 ? " was" : "s were");
    if (share_of(gap_ns, profile->stages->total.cpu_ns) >= LEAST_SHOWN_SHARE &&
        recording_is_complete(profile->recording))
        document_detail(document, TONE_PLAIN, "%s of CPU time could not be traced to a process.",
                        show_duration(gap_ns).text);
    g_autoptr(GPtrArray) blind_spots = blind_spots_describe(profile);
    size_t count = MIN(blind_spots->len, allowance_of(report).blind_spots);
    for (size_t i = 0; i < count; i++)
        document_detail(document, TONE_PLAIN, "Blind spot: %s", (char *)blind_spots->pdata[i]);
    if (count < blind_spots->len)
        document_detail(document, TONE_FAINT, "(%zu %sblind spot%s with --all)",
                        blind_spots->len - count, count > 0 ? "more " : "",
                        plural((int64_t)(blind_spots->len - count)));
}

static void add_missing_sources(const Recording *recording, Document *document)
{
    g_autoptr(GPtrArray) missing = phrases_new();
    if (g_strcmp0(recording->run.method, "ptrace") == 0)
        phrases_add(missing, "eBPF");
    if (recording->run.cgroup == nullptr)
        phrases_add(missing, "a cgroup of its own");
    if (recording->host.pressure_scope == nullptr)
        phrases_add(missing, "pressure files");
    g_autofree char *list = phrases_join(missing, " or ");
    if (missing->len > 0)
        document_detail(document, TONE_FAINT, "Measured without %s: see `buildstat doctor`.", list);
}

static bool compiles_c(const Invocations *invocations)
{
    for (size_t i = 0; i < invocations->count; i++) {
        const Invocation *each = &invocations->items[i];
        if (each->kind == KIND_COMPILE && each->input_count > 0 && is_c_source(each->inputs[0]))
            return true;
    }
    return false;
}

void summary_add_foot(const Report *report, Document *document)
{
    const Recording *recording = report->profile->recording;
    const Run *run = &recording->run;
    g_autoptr(GString) line = g_string_new(nullptr);
    g_string_printf(line, "%s process%s, captured by %s.",
                    show_exact((int64_t)recording->process_count).text,
                    recording->process_count == 1 ? "" : "es", run->method);
    const Usage *total = &report->profile->stages->total;
    if (!isnan(usage_instructions_per_cycle(total)))
        g_string_append_printf(line, " They ran %s instructions, at %.2f per cycle.",
                               show_count(total->instructions).text,
                               usage_instructions_per_cycle(total));
    if (run->recorder_cpu_ns != UNKNOWN)
        g_string_append_printf(line, " Recording took %s of CPU and %s.",
                               show_duration(run->recorder_cpu_ns).text,
                               show_bytes(run->recorder_peak_rss_bytes).text);
    int64_t delay_ns = report->profile->verdicts->timeline.lost.recorder_ns;
    if (share_of(delay_ns, run->wall_ns) >= LEAST_SHOWN_SHARE && !is_too_short_to_judge(recording))
        g_string_append_printf(line, " The build waited %s for it.", show_duration(delay_ns).text);
    document_paragraph(document, TONE_FAINT, "%s", line->str);
    add_missing_sources(recording, document);
    add_gaps(report, document);
    if (report->screen != nullptr)
        document_paragraph(document, TONE_FAINT,
                           "More: buildstat %swhy, predict, report --all or report -o build.html",
                           compiles_c(report->profile->invocations) ? "headers, " : "");
}

/* Without a screen to fit, there is no end to them. */
static int lines_for_tables(const Report *report)
{
    if (report->screen == nullptr)
        return G_MAXINT;
    g_autoptr(Document) document = document_new();
    summary_add_head(report, document);
    summary_add_foot(report, document);
    Terminal screen = *report->screen;
    screen.width = screen.width > 0 ? MAX(screen.width, USUAL_WIDTH) : 0;
    return screen.height - document_line_count(document, screen);
}

Document *summary_describe(const Report *report)
{
    Report fitted = *report;
    int lines = lines_for_tables(&fitted);
    while (lines < allowance_of(&fitted).table_lines &&
           fitted.brevity + 1 < G_N_ELEMENTS(ALLOWANCES)) {
        fitted.brevity++;
        lines = lines_for_tables(&fitted);
    }
    Document *document = document_new();
    summary_add_head(&fitted, document);
    summary_add_tables(&fitted, document, lines);
    summary_add_foot(&fitted, document);
    return document;
}

static bool is_overview(const Selection *selection)
{
    return !selection->all && !selection->helpers && selection->limit == 0 &&
           selection->depth == 0 && selection->phases == 0 && selection->stage == nullptr;
}

/* Takes out the blank line under the title, and then others from the end. Each part still stands
 * out by its unindented heading. */
static void squeeze(GString *text, int height)
{
    int lines = 0;
    for (const char *at = text->str; (at = strchr(at, '\n')) != nullptr; at++)
        lines++;
    if (lines > height * MOST_SQUEEZED_SCREENS)
        return;
    for (const char *gap = strstr(text->str, "\n\n"); gap != nullptr && lines > height; lines--) {
        g_string_erase(text, gap - text->str, 1);
        gap = g_strrstr(text->str, "\n\n");
    }
}

void write_text(const Report *report, FILE *stream)
{
    Terminal terminal = terminal_of(stream);
    Report fitted = *report;
    fitted.screen = is_overview(&report->selection) ? &terminal : nullptr;
    g_autoptr(Document) document = summary_describe(&fitted);
    g_autofree char *rendered = document_as_text(document, terminal);
    g_autoptr(GString) text = g_string_new(rendered);
    if (fitted.screen != nullptr)
        squeeze(text, terminal.height);
    fputs(text->str, stream);
}

void write_markdown(const Report *report, FILE *stream)
{
    g_autoptr(Document) document = summary_describe(report);
    g_autofree char *text = document_as_markdown(document);
    fputs(text, stream);
}
