#include "report/format/findings.h"

#include "report/format/finding_template.h"
#include "report/format/phrases.h"

/* These keep a sentence to a line or two. */
constexpr size_t MOST_NAMED_SLEEPERS = 2;
constexpr size_t QUOTED_BYTES = 48;
/* An earlier moment is "the start". */
constexpr int64_t EARLIEST_SHOWN_NS = 100 * NS_PER_MS;

static void say_memory_peak(GString *text, const Finding *finding)
{
    const MemoryUse *memory = &finding->profile->verdicts->memory;
    /* A mapped file counts against the limit of whoever read it first. */
    bool exceeds_limit =
        finding_figure(finding, "peak_bytes") > finding_figure(finding, "limit_bytes");
    finding_say(text, finding, "Memory use peaked {at_ns} into the build, at {peak_bytes}");
    if (memory->limit_bytes != UNKNOWN)
        finding_say(
            text, finding,
            exceeds_limit
                ? ". Some of that is shared files, which its {limit_bytes} limit does not count"
                : " of {limit_bytes}");
    g_autoptr(GPtrArray) items = phrases_new();
    g_autofree char *files = describe_tmpfs(memory);
    if (memory->tmpfs_bytes > 0)
        phrases_add(items, "%s (%s)", files, show_bytes(memory->tmpfs_bytes).text);
    g_autofree char *holders = finding_list_contributors(items, finding);
    g_string_append_printf(text, "%s%s.", *holders != '\0' ? ". The largest parts: " : "", holders);
    if (memory->mostly_tmpfs)
        finding_say(text, finding,
                    " A tmpfs keeps its files in memory: on a disk they would need none.");
    if (finding->gain_ns != UNKNOWN)
        finding_say(text, finding,
                    memory->short_of_cache
                        ? " Re-reading files that did not fit in the cache cost {gain_ns}."
                        : " Paging cost {gain_ns}.");
}

static void say_jobs_too_high(GString *text, const Finding *finding)
{
    finding_say(text, finding, "{driver} ran {peak_jobs} jobs at once");
    if (finding_figure(finding, "advised_jobs") != UNKNOWN)
        finding_say(
            text, finding,
            " on {host}, so they mostly queued. -j{advised_jobs} is as fast, and needs less "
            "memory.");
    else if (finding->profile->verdicts->oom == OOM_AT_LIMIT)
        finding_say(text, finding,
                    ", which probably did not fit in {memory limit}. A lower -j needs less.");
    else
        finding_say(text, finding, ", which did not fit in {memory limit}. A lower -j needs less.");
}

static void say_critical_path(GString *text, const Finding *finding)
{
    finding_say(text, finding, "The critical path, {invocation_count} invocations that ");
    finding_say(
        text, finding,
        finding->profile->verdicts->serial.is_unsure
            ? "ran one after another, took {wall_ns} ({share} of the build)."
            : "each wait for the one before, takes {wall_ns} ({share} of the build) on any number "
              "of cores.");
    finding_say(text, finding, " Its longest parts: {contributors}.");
}

static void say_idle_gap(GString *text, const Finding *finding)
{
    const GArray *sleepers = finding->contributors;
    finding_say(
        text, finding,
        finding_figure(finding, "longest_at_ns") < EARLIEST_SHOWN_NS
            ? "Nothing ran for {gain_ns}. The longest gap was at the start"
            : "Nothing ran for {gain_ns}. The longest gap began {longest_at_ns} into the build");
    for (size_t i = 0; i < MIN(sleepers->len, MOST_NAMED_SLEEPERS); i++) {
        const Contributor *sleeper = contributor_at(sleepers, i);
        g_string_append_printf(text, "%s %s ", i == 0 ? ". In all, it waited" : "; and",
                               show_duration(sleeper->amount).text);
        g_autofree char *cause =
            sleeper->wait != nullptr ? describe_wait(finding->profile, sleeper->wait) : nullptr;
        g_string_append_printf(text, "%s%s", cause ?: "", cause != nullptr ? ", in " : "for ");
        if (sleeper->count > 1)
            g_string_append_printf(text, "%s runs of %s, such as ", show_exact(sleeper->count).text,
                                   sleeper->name);
        g_autofree char *command =
            describe_command(finding->profile->invocations, sleeper->invocation, QUOTED_BYTES);
        g_string_append_printf(text, "`%s`", command);
    }
    finding_say(text, finding, ".");
}

/* See finding_say for the braces. A sentence with several cases has a function instead. */
static const struct Sentence {
    const char *id;
    const char *template;
    void (*say)(GString *text, const Finding *finding);
    const char *sequel; /* what is left to say where the verdict has given the cause */
    const char *change; /* what would gain its time, in a few words; null where that is not known */
    const char *command; /* the subcommand that shows more of that, if not `report --all` */
} SENTENCES[] = {
    {"oom_kill",
     .template = "The OOM killer took {contributors or a process that the capture "
                 "missed}: the build did not fit in {memory limit}.",
     .sequel = "The OOM killer took {contributors or a process that the capture missed}."},
    {"memory_peak", .say = say_memory_peak},
    {"jobs_too_high", .say = say_jobs_too_high,
     .sequel = "{driver} ran {peak_jobs} jobs at once. A lower -j needs less memory."},
    {"jobs_too_low", .template = "{slots} on {host}: {advised setting} would save {saving}.",
     .sequel = "Running {driver} with {advised setting} would save {saving}."},
    {"lost_jobserver", .template = "{slots}, which cost {saving}. {jobserver advice}",
     .sequel = "The lost jobserver cost {saving}. {jobserver advice}"},
    {"nested_builders",
     .template = "{driver} ran {builder_count} builders that each took slots of their own, so "
                 "{peak_jobs} jobs ran at once on {host}. One jobserver for all, or a lower -j "
                 "for each, needs less memory."},
    {"ran_alone", .template = "{contributors} ran alone while cores idled. Splitting such work "
                              "would save up to {gain_ns}."},
    {"late_start",
     .template = "{contributors} started late, and ended with cores idle. Starting first would "
                 "save {saving}.",
     .change = "starting {first subject}{and others} first", .command = "report -o build.html"},
    {"serial_lto",
     .template = "{first name}{and others} spent {contributed} of CPU on LTO{in parts}, and left "
                 "cores idle because of {fault}: {fix} would save {saving}.",
     .change = "{fix}", .command = "report --helpers"},
    {"full_lto",
     .template = "{first name}{and others} spent {contributed} of CPU on full LTO, which uses one "
                 "core, because of {fault}: {fix} would save {saving}.",
     .change = "{fix}", .command = "report --phase link"},
    {"serial_crate",
     .template = "{first name}{and others} spent {contributed} of CPU with {fault}, which keeps a "
                 "crate to one core: {fix} would save {saving}.",
     .change = "{fix}"},
    {"slow_linker",
     .template = "{first name}{and others} spent {contributed} of CPU in {fault}: {fix} would save "
                 "{saving}.",
     .change = "{fix}", .command = "report --helpers"},
    {"serial_extensions",
     .template = "{script} ran {invocation_count} compiles one by one: {fix} would save {saving}.",
     .change = "{fix}"},
    {"precompiled_header",
     .template = "Many compiles parse the same headers. A precompiled header for each target "
                 "that `buildstat headers` names would save {saving}.",
     .change = "precompiled headers", .command = "headers"},
    {"critical_path", .say = say_critical_path},
    {"duplicate_compile",
     .template =
         "{invocation_count} of the compiles repeated an earlier one with the same source and "
         "options, for {cpu_ns} of CPU and {gain_ns} of the build. The largest: {first name}.",
     .change = "compiling each source once"},
    {"configure",
     .template = "Configuring took {gain_ns} ({share} of the build) in {invocation_count} "
                 "invocations, on {cores}. Keep the build directory, or cache its results.",
     .change = "not configuring again", .command = "report --phase configure"},
    {"process_startup",
     .template =
         "Starting {invocation_count} brief programs took {gain_ns}; {first amount} of them "
         "were {first name}. Fewer, larger steps would save most of that.",
     .change = "fewer, larger steps"},
    {"cpu_neighbour",
     .template =
         "The build lost {gain_ns} queueing for cores behind {contributors or other programs}."},
    {"disk_neighbour", .template = "The build waited {stalled_ns} for the disk, where its own "
                                   "{own_bytes} competed with traffic from {contributors}."},
    {"steal", .template =
                  "The hypervisor withheld {withheld_ns} of CPU time, which cost {gain_ns}. This "
                  "machine shares its cores, or has run out of CPU credits."},
    {"idle_gap", .say = say_idle_gap, .change = "shorter waits"},
};

static const struct Sentence *sentence_of(const Finding *finding)
{
    size_t row = 0;
    while (row < G_N_ELEMENTS(SENTENCES) && !g_str_equal(finding->id, SENTENCES[row].id))
        row++;
    g_assert(row < G_N_ELEMENTS(SENTENCES));
    return &SENTENCES[row];
}

/* Whether the verdict's evidence names the same -j, or the same shortage of memory. */
static bool verdict_gives_cause(const Finding *finding)
{
    const Verdicts *verdicts = finding->profile->verdicts;
    if (finding->step != nullptr || verdicts->doubt == DOUBT_TOO_SHORT)
        return false;
    if (g_str_equal(finding->id, "oom_kill"))
        return verdicts->whole.bound == BOUND_MEMORY;
    if (g_str_equal(finding->id, "jobs_too_high"))
        return verdicts->whole.bound == BOUND_MEMORY &&
               finding_figure(finding, "advised_jobs") == UNKNOWN;
    return verdicts->whole.bound == BOUND_SERIAL && verdicts->serial.limit.pool == finding->pool &&
           finding_figure(finding, "other_drivers") == 0;
}

char *finding_text(const Finding *finding, bool follows_verdict)
{
    GString *text = g_string_new(nullptr);
    if (finding->step != nullptr)
        g_string_printf(text, "%s: ", finding->step->name);
    const struct Sentence *sentence = sentence_of(finding);
    if (follows_verdict && sentence->sequel != nullptr && verdict_gives_cause(finding))
        finding_say(text, finding, sentence->sequel);
    else if (sentence->template != nullptr)
        finding_say(text, finding, sentence->template);
    else
        sentence->say(text, finding);
    if (finding->cure != nullptr && finding->cure->how != nullptr)
        g_string_append_printf(text, " %s", finding->cure->how);
    return g_string_free(text, false);
}

char *finding_change(const Finding *finding)
{
    if (sentence_of(finding)->change == nullptr)
        return nullptr;
    GString *text = g_string_new(nullptr);
    finding_say(text, finding, sentence_of(finding)->change);
    return g_string_free(text, false);
}

const char *finding_command(const Finding *finding)
{
    return sentence_of(finding)->command ?: "report --all";
}
