#include "report/format/trend/words.h"

#include "base/paths.h"
#include "report/format/phrases.h"

constexpr int SHORT_HASH_DIGITS = 7;
/* SHA-1's. Anything shorter was chosen by somebody. */
constexpr size_t FULL_HASH_DIGITS = 40;

const Term FIGURE_TERMS[FIGURE_COUNT] = {
    [FIGURE_WALL] = {"wall", "wall time"},
    [FIGURE_CPU] = {"cpu", "CPU time"},
    [FIGURE_MEMORY] = {"memory", "peak memory"},
};

const Term OMISSION_TERMS[OMISSION_COUNT] = {
    [OMISSION_FAILED] = {"failed", "failed"},
    [OMISSION_KILLED] = {"killed", "killed"},
    [OMISSION_INCOMPLETE] = {"incomplete", "incomplete"},
    [OMISSION_NOTHING_BUILT] = {"nothing_built", "with nothing to build"},
    [OMISSION_DAMAGED] = {"damaged", "damaged"},
};

Shown show_amount(double value, Figure figure)
{
    if (figure != FIGURE_MEMORY)
        return show_seconds(value);
    return show_bytes(isnan(value) ? UNKNOWN : llround(fmin(value, (double)MAX_FIGURE)));
}

Shown show_date(const TrendRun *run, const char *format)
{
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_local(run->started_unix_us / G_USEC_PER_SEC);
    g_autofree char *text = time != nullptr ? g_date_time_format(time, format) : nullptr;
    return show("%s", text ?: "-");
}

char *run_name(const TrendRun *run)
{
    if (run->commit == nullptr)
        return g_strdup(path_name(run->path));
    size_t digits = strspn(run->commit, "0123456789abcdef");
    bool is_hash = digits >= FULL_HASH_DIGITS && run->commit[digits] == '\0';
    return is_hash ? g_strndup(run->commit, SHORT_HASH_DIGITS) : g_strdup(run->commit);
}

char *describe_effect(const Shift *shift)
{
    static const struct {
        const char *verb, *more, *less;
    } WORDS[FIGURE_COUNT] = {
        [FIGURE_WALL] = {"took", "longer", "less time"},
        [FIGURE_CPU] = {"used", "more CPU time", "less CPU time"},
        [FIGURE_MEMORY] = {"needed", "more memory", "less memory"},
    };
    Figure figure = shift_figure(shift);
    double ratio = shift_ratio(shift);
    return g_strdup_printf("%s %s %s", WORDS[figure].verb, show_percent(fabs(ratio - 1)).text,
                           ratio > 1 ? WORDS[figure].more : WORDS[figure].less);
}

static void add_names(GPtrArray *parts, const char *const *names, const char *verb)
{
    g_autoptr(GPtrArray) list = phrases_new();
    for (size_t i = 0; i < CULPRITS_KEPT && names[i] != nullptr; i++)
        phrases_add(list, "%s", names[i]);
    g_autofree char *joined = phrases_join(list, " and ");
    if (list->len > 0)
        phrases_add(parts, "%s %s", joined, verb);
}

char *describe_culprits(const Series *series, const Shift *shift)
{
    const TrendRun *before = series_run(series, shift->before);
    const TrendRun *after = series_run(series, shift->after);
    g_autoptr(GPtrArray) parts = phrases_new();
    if (shift->slots[0] != shift->slots[1])
        phrases_add(parts, "%s in place of %s", show_jobs(shift->slots[1]).text,
                    show_jobs(shift->slots[0]).text);
    else if (before->command_key != after->command_key && before->command != after->command)
        phrases_add(parts, "the command became %s", after->command);
    if (shift->compilers[0] != nullptr && shift->compilers[1] != nullptr &&
        !g_str_equal(shift->compilers[0], shift->compilers[1]))
        phrases_add(parts, "%s in place of %s", shift->compilers[1], shift->compilers[0]);
    if (shift->files[0] != nullptr)
        add_names(parts, shift->files, "changed");
    else
        add_names(parts, shift->invocations, shift_ratio(shift) > 1 ? "grew" : "shrank");
    if (shift->stage != nullptr)
        phrases_add(parts, "most in %s", shift->stage);
    g_autofree char *previous = run_name(before);
    if (shift->other_commits > 0)
        phrases_add(parts, "%s commit%s since %s had no run here, and may be the cause",
                    show_exact((int64_t)shift->other_commits).text,
                    plural((int64_t)shift->other_commits), previous);
    g_ptr_array_add(parts, nullptr);
    return g_strjoinv("; ", (char **)parts->pdata);
}
