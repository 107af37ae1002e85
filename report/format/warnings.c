#include "report/format/warnings.h"

/* Reruns of a compiler differ in peak RSS by about 2%. */
constexpr double OTHER_MEMORY_RATIO = 1.1;

static void warn_about_runs(GPtrArray *warnings, const Side *side, size_t count, const char *fault)
{
    if (count > 0 && side->runs->len == 1)
        g_ptr_array_add(warnings, g_strdup_printf("%s: %s.", side->name, fault));
    else if (count > 0)
        g_ptr_array_add(warnings, g_strdup_printf("%s, %zu of %u runs: %s.", side->name, count,
                                                  side->runs->len, fault));
}

void warn_about_side(GPtrArray *warnings, const Side *side)
{
    warn_about_runs(warnings, side, side->running_runs,
                    "the build is still running, so its recording is incomplete");
    warn_about_runs(warnings, side, side->incomplete_runs - side->running_runs,
                    "the recording is incomplete, so it shows only a part of the build");
    warn_about_runs(warnings, side, side->failed_runs,
                    "the build failed, so it may have done only a part of its work");
    warn_about_runs(warnings, side, side->paused_runs,
                    "the build was paused, and that time is left out");
    warn_about_runs(warnings, side, side->partial_runs,
                    "not every process was captured, so short invocations may be missing");
    warn_about_runs(warnings, side, side->stray_runs,
                    "the work, the cores or -j differ from those of the first run");
}

void warn_about_comparison(GPtrArray *warnings, const Comparison *comparison)
{
    const Side *a = comparison->a, *b = comparison->b;
    if (!comparison->related)
        g_ptr_array_add(
            warnings, g_strdup_printf(
                          "%s and %s look like unrelated builds: they have little work in common.",
                          a->name, b->name));
    double speed_s = comparison->parts_s[CAUSE_CPU_SPEED];
    double memory_ratio = speed_s > 0 ? comparison->memory_ratio : 1 / comparison->memory_ratio;
    if (speed_s != 0 && a->compiler != nullptr && b->compiler != nullptr &&
        (memory_ratio > OTHER_MEMORY_RATIO || g_strcmp0(a->compiler, b->compiler) != 0))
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
