#include "report/format/comparison_words.h"

#include <math.h>

#include "report/format/phrases.h"

const CauseWords CAUSE_WORDS[CAUSE_COUNT] = {
    [CAUSE_WORK] = {"work", "work", "it did more work", "it did less work", nullptr},
    [CAUSE_CPU_SPEED] = {"cpu_speed", "cpu speed", "its cores are slower", "its cores are faster",
                         nullptr},
    [CAUSE_CPUS] = {"cpus", "cores", "it had fewer cores", "it had more cores", nullptr},
    [CAUSE_JOBS] = {"jobs", "jobs", "it ran fewer jobs at once", "it ran more jobs at once",
                    nullptr},
    [CAUSE_MEMORY] = {"memory", "memory", "it was short of memory", "it was less short of memory",
                      "paged"},
    [CAUSE_DISK] = {"disk", "disk", "it waited longer for the disk", "it waited less for the disk",
                    "stalled on I/O"},
    [CAUSE_CONTENTION] = {"contention", "contention", "other programs took its cores",
                          "other programs took less of its cores", "queued for cores"},
    [CAUSE_WAITING] = {"waiting", "waiting", "it spent longer asleep", "it spent less time asleep",
                       "slept"},
    [CAUSE_NOISE] = {"noise", "noise", "within noise", "within noise", nullptr},
};

const char *const SPEED_SOURCE_NAMES[] = {[SPEED_UNKNOWN] = "unknown",
                                          [SPEED_INFERRED] = "inferred",
                                          [SPEED_MEASURED] = "measured",
                                          [SPEED_COUNTED] = "instructions"};

Shown show_slots(const RunSet *set)
{
    return set->has_slots ? show_jobs(set->slots) : (Shown){"-"};
}

Shown show_cost(const RunSet *set)
{
    double cost = run_set_cost_per_build(set);
    if (!isfinite(cost))
        return show("-");
    /* Three significant digits, with no exponent: a build often costs a fraction of a cent. */
    Shown amount = show("%.*f", cost > 0 ? (int)CLAMP(2 - floor(log10(cost)), 2, 9) : 2, cost);
    bool is_code = *set->currency != '\0' && g_str_is_ascii(set->currency) &&
                   !g_str_has_suffix(set->currency, "$");
    return is_code ? show("%s %s", amount.text, set->currency)
                   : show("%s%s", set->currency, amount.text);
}

Shown show_core_speed(const RunSet *set)
{
    return isnan(set->core_speed) ? show("-") : show("%.2f", set->core_speed);
}

const char *unfinished_clause(const RunSet *set)
{
    static const char *const CLAUSES[FLAW_COUNT] = {[FLAW_STILL_RUNNING] = "is still running",
                                                    [FLAW_INCOMPLETE] = "was recorded only in part",
                                                    [FLAW_FAILED] = "failed"};
    return CLAUSES[run_set_unfinished(set)];
}

const char *cause_clause(const Comparison *comparison)
{
    return comparison->wall_ratio > 1 ? CAUSE_WORDS[comparison->cause].slower
                                      : CAUSE_WORDS[comparison->cause].faster;
}

/* 25% more work (+1.2s of CPU) */
static char *describe_growth(const ChangedFile *change)
{
    return g_strdup_printf("%s %s work (%s%s of CPU)",
                           show_percent(fabs(change->growth_s) / change->before_s).text,
                           change->growth_s > 0 ? "more" : "less", change->growth_s > 0 ? "+" : "-",
                           show_seconds(fabs(change->growth_s)).text);
}

char *describe_changed_file(const ChangedFile *file)
{
    g_autofree char *others = file->other_files == 0
                                  ? g_strdup("")
                                  : g_strdup_printf(" %s also read %s other changed file%s.",
                                                    file->invocations == 1 ? "It" : "They",
                                                    show_exact((int64_t)file->other_files).text,
                                                    plural((int64_t)file->other_files));
    g_autofree char *readers =
        file->invocations == 1
            ? g_strdup("The invocation")
            : g_strdup_printf("The %s invocations", show_exact((int64_t)file->invocations).text);
    g_autofree char *growth = describe_growth(file);
    return g_strdup_printf("%s changed. %s that read it did %s.%s", file->path, readers, growth,
                           others);
}

char *describe_changed_options(const ChangedFile *options)
{
    g_autofree char *growth = describe_growth(options);
    return g_strdup_printf("%s invocation%s had other options, and did %s. `buildstat why "
                           "--baseline` says which options.",
                           show_exact((int64_t)options->invocations).text,
                           plural((int64_t)options->invocations), growth);
}

json_object *changed_options_json(const ChangedFile *options)
{
    if (options->invocations == 0)
        return nullptr;
    return json_of({"invocations", json_count((int64_t)options->invocations)},
                   {"cpu_s", json_number(options->before_s)},
                   {"growth_s", json_number(options->growth_s)});
}

json_object *changed_files_json(const GArray *files)
{
    json_object *rows = json_object_new_array();
    for (guint i = 0; files != nullptr && i < files->len; i++) {
        const ChangedFile *file = &g_array_index(files, ChangedFile, i);
        json_object_array_add(rows,
                              json_of({"path", json_text(file->path)},
                                      {"invocations", json_count((int64_t)file->invocations)},
                                      {"cpu_s", json_number(file->before_s)},
                                      {"growth_s", json_number(file->growth_s)},
                                      {"other_files", json_count((int64_t)file->other_files)}));
    }
    return rows;
}
