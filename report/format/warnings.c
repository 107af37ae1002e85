#include "report/format/warnings.h"

#include <math.h>

#include "report/format/phrases.h"

static const char *const FLAW_WORDS[FLAW_COUNT] = {
    [FLAW_STILL_RUNNING] = "the build is still running, so its recording is incomplete",
    [FLAW_INCOMPLETE] = "the recording is incomplete, so it shows only a part of the build",
    [FLAW_FAILED] = "the build failed, so it may have done only a part of its work",
    [FLAW_PAUSED] = "the build was paused, and that time is left out",
    [FLAW_SLOWED_BY_TRACER] = "buildstat's own tracer slowed the build, so its times are too long",
    [FLAW_MISSED_PROCESSES] = "not every process was captured, so short invocations may be missing",
    [FLAW_UNLIKE_FIRST] = "the work, the cores or -j differ from those of the first run",
};

void warn_about_run_set(GPtrArray *warnings, const RunSet *set)
{
    for (RunFlaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
        size_t count = set->flawed_runs[flaw];
        if (count > 0 && set->runs->len == 1)
            phrases_add(warnings, "%s: %s.", set->name, FLAW_WORDS[flaw]);
        else if (count > 0)
            phrases_add(warnings, "%s, %zu of %u runs: %s.", set->name, count, set->runs->len,
                        FLAW_WORDS[flaw]);
    }
}

void warn_about_comparison(GPtrArray *warnings, const Comparison *comparison)
{
    const RunSet *a = comparison->diff.a, *b = comparison->diff.b;
    if (!comparison->diff.related)
        phrases_add(warnings,
                    "%s and %s look like unrelated builds: they have little work in common.",
                    a->name, b->name);
    if (comparison->cause == CAUSE_WORK && fabs(a->mean_cache_hits - b->mean_cache_hits) >= 1)
        phrases_add(warnings,
                    "A compiler cache answered %.0f of the compiles in %s, and %.0f in %s.",
                    a->mean_cache_hits, a->name, b->mean_cache_hits, b->name);
    if (comparison->compilers_differ)
        phrases_add(warnings,
                    "The compilers of %s and %s differ in name or in the memory that they "
                    "use, so CPU speed includes any change of compiler or of common headers.",
                    a->name, b->name);
}

json_object *answer_json_new(const GPtrArray *warnings)
{
    return json_of({"schema", json_count(1)}, {"warnings", json_phrases(warnings)});
}
