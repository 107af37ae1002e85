#include "report/format/finding_template.h"

#include "report/analysis/labels.h"
#include "report/format/limits.h"
#include "report/format/phrases.h"

/* These keep a sentence to a line or two. */
constexpr size_t MOST_NAMED = 3;
constexpr size_t OUTLINE_BYTES = 24;

double finding_figure(const Finding *finding, const char *name)
{
    for (size_t i = 0; i < MOST_FIGURES; i++) {
        if (g_strcmp0(finding->figures[i].name, name) == 0)
            return finding->figures[i].value;
    }
    g_assert(g_str_equal(name, "gain_ns"));
    return (double)finding->gain_ns;
}

static Shown show_named(const char *name, double value)
{
    if (g_str_has_suffix(name, "_ns"))
        return show_seconds(value / NS_PER_S);
    if (g_str_has_suffix(name, "_bytes"))
        return show_bytes((int64_t)value);
    if (g_str_has_suffix(name, "share"))
        return show_percent(value);
    return g_str_has_suffix(name, "cores") ? show_cores(value) : show_exact((int64_t)value);
}

static char *contributor_label(const Contributor *each)
{
    return each->name != nullptr ? g_strdup(each->name) : invocation_label(each->invocation);
}

/* "g++ big.cc (12 GiB, at 8.0s)", "ffmpeg (12s of CPU)" */
static char *describe_contributor(const Finding *finding, size_t index)
{
    const Contributor *each = contributor_at(finding->contributors, index);
    g_autofree char *label = contributor_label(each);
    Shown amount = show_named(finding->amount_name, each->amount);
    if (each->process != nullptr)
        return g_strdup_printf("%s (%s, at %s)", label, amount.text,
                               show_duration(each->process->end_ns).text);
    bool says_cpu = index == 0 && g_str_equal(finding->amount_name, "cpu_ns");
    return g_strdup_printf("%s (%s%s)", label, amount.text, says_cpu ? " of CPU" : "");
}

char *finding_list_contributors(GPtrArray *items, const Finding *finding)
{
    size_t count = finding->contributors->len;
    for (size_t i = 0; i < MIN(count, MOST_NAMED); i++)
        g_ptr_array_add(items, describe_contributor(finding, i));
    if (count > MOST_NAMED) {
        int64_t rest = contributors_sum(finding->contributors, MOST_NAMED);
        phrases_add(items, "%zu more (%s)", count - MOST_NAMED,
                    show_named(finding->amount_name, rest).text);
    }
    return phrases_join(items, " and ");
}

/* What {name} stands for in a sentence: one of these phrases, or else a figure. */
static char *expand(const Finding *finding, const char *name)
{
    const GArray *contributors = finding->contributors;
    g_autoptr(GPtrArray) items = phrases_new();
    if (g_str_has_prefix(name, "contributors") && contributors->len > 0)
        return finding_list_contributors(items, finding);
    if (g_str_has_prefix(name, "contributors or "))
        return g_strdup(name + strlen("contributors or "));
    if (g_str_equal(name, "first name"))
        return contributor_label(contributor_at(contributors, 0));
    if (g_str_equal(name, "first subject")) {
        const Invocation *first = contributor_at(contributors, 0)->invocation;
        return g_strdup(invocation_subject(first))
                   ?: describe_command(finding->profile->invocations, first, OUTLINE_BYTES);
    }
    if (g_str_equal(name, "first amount"))
        return g_strdup(
            show_named(finding->amount_name, contributor_at(contributors, 0)->amount).text);
    if (g_str_equal(name, "memory limit"))
        return describe_memory_limit(&finding->profile->verdicts->memory);
    if (g_str_equal(name, "host"))
        return g_strdup(show_cpus(capacity_of_host(&finding->profile->recording->host)).text);
    if (g_str_equal(name, "driver"))
        return g_strdup(finding->profile->invocations->items[finding->pool->invocation].tool);
    if (g_str_equal(name, "jobserver advice"))
        return g_strdup(finding->pool->scheduler->jobserver_advice);
    if (g_str_equal(name, "slots"))
        return describe_slots(finding->profile, finding->pool,
                              finding_figure(finding, "other_drivers"));
    if (g_str_equal(name, "advised setting"))
        return describe_setting(finding->pool, (int32_t)finding_figure(finding, "advised_jobs"));
    if (g_str_equal(name, "fault"))
        return g_strdup(finding->cure->fault);
    if (g_str_equal(name, "fix"))
        return g_strdup(finding->cure->fix);
    if (g_str_equal(name, "script"))
        return describe_driver(finding->profile, finding->cure->machine.raised.pool);
    if (g_str_equal(name, "contributed"))
        return g_strdup(show_named(finding->amount_name, contributors_sum(contributors, 0)).text);
    if (g_str_equal(name, "in parts"))
        return g_strdup(finding->cure->part_count > 1
                            ? show(" in %d partitions", (int)finding->cure->part_count).text
                            : "");
    if (g_str_equal(name, "and others"))
        return contributors->len > 1 ? g_strdup_printf(" and %u more", contributors->len - 1)
                                     : g_strdup("");
    if (g_str_equal(name, "saving"))
        return finding->gain_ns == UNKNOWN
                   ? g_strdup("time")
                   : g_strconcat("about ", show_duration(finding->gain_ns).text, nullptr);
    return g_strdup(show_named(name, finding_figure(finding, name)).text);
}

void finding_say(GString *text, const Finding *finding, const char *template)
{
    g_auto(GStrv) parts = g_strsplit_set(template, "{}", -1);
    for (size_t i = 0; parts[i] != nullptr; i++) {
        g_autofree char *part = i % 2 ? expand(finding, parts[i]) : g_strdup(parts[i]);
        g_string_append(text, part);
    }
}
