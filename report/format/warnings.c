#include "report/format/warnings.h"

static const char *const FLAW_WORDS[FLAW_COUNT] = {
    [FLAW_STILL_RUNNING] = "the build is still running, so its recording is incomplete",
    [FLAW_INCOMPLETE] = "the recording is incomplete, so it shows only a part of the build",
    [FLAW_FAILED] = "the build failed, so it may have done only a part of its work",
    [FLAW_PAUSED] = "the build was paused, and that time is left out",
    [FLAW_MISSED_PROCESSES] = "not every process was captured, so short invocations may be missing",
    [FLAW_UNLIKE_FIRST] = "the work, the cores or -j differ from those of the first run",
};

void warn_about_run_set(GPtrArray *warnings, const RunSet *set)
{
    for (RunFlaw flaw = 0; flaw < FLAW_COUNT; flaw++) {
        size_t count = set->flawed_runs[flaw];
        if (count > 0 && set->runs->len == 1)
            g_ptr_array_add(warnings, g_strdup_printf("%s: %s.", set->name, FLAW_WORDS[flaw]));
        else if (count > 0)
            g_ptr_array_add(warnings, g_strdup_printf("%s, %zu of %u runs: %s.", set->name, count,
                                                      set->runs->len, FLAW_WORDS[flaw]));
    }
}

void warn_about_comparison(GPtrArray *warnings, const Comparison *comparison)
{
    const RunSet *a = comparison->diff.a, *b = comparison->diff.b;
    if (!comparison->diff.related)
        g_ptr_array_add(
            warnings, g_strdup_printf(
                          "%s and %s look like unrelated builds: they have little work in common.",
                          a->name, b->name));
    if (comparison->compilers_differ)
        g_ptr_array_add(
            warnings, g_strdup_printf(
                          "The compilers of %s and %s differ in name or in the memory that they "
                          "use, so CPU speed includes any change of compiler or of common headers.",
                          a->name, b->name));
}

void document_warnings(Document *document, const GPtrArray *warnings)
{
    for (guint i = 0; i < warnings->len; i++)
        document_paragraph(document, TONE_BAD, "%s", (const char *)warnings->pdata[i]);
}

json_object *answer_json_new(const GPtrArray *warnings)
{
    json_object *json = json_object_new_object();
    json_set(json, "schema", json_count(1));
    json_set(json, "warnings", json_texts((const char *const *)warnings->pdata, warnings->len));
    return json;
}
