#include "tests/unit/advice.h"

#include <string.h>

#include "report/format/forecast.h"
#include "report/format/verdict_text.h"
#include "tests/unit/unit.h"

void build_wait(SketchedBuild *build, int64_t process, double from_s, double until_s, WaitKind kind,
                int64_t peer)
{
    Wait wait = {sketch_ns(from_s),
                 sketch_ns(until_s),
                 process,
                 kind,
                 peer,
                 kind == WAIT_SOCKET ? nullptr : "lock 1"};
    recording_append(build->recording, TABLE_WAIT, &wait);
}

double predict_s(const SketchedBuild *build, Machine machine)
{
    g_autoptr(Model) model = model_new(build->profile);
    return model_estimate(model, machine).wall_s;
}

const Remedy *build_remedy(const SketchedBuild *build, RemedyKind kind)
{
    const Remedies *remedies = analysis_remedies(analysis_of(build->profile));
    for (size_t i = 0; i < remedies->count; i++) {
        if (remedies->items[i].kind == kind)
            return &remedies->items[i];
    }
    return nullptr;
}

void assert_best_remedy(const SketchedBuild *build, const char *text, double wall_s)
{
    const Remedies *remedies = analysis_remedies(analysis_of(build->profile));
    g_autoptr(json_object) rows = remedies_as_json(build->profile, remedies);
    json_object *best = json_object_array_get_idx(rows, 0);
    assert_string_equal(json_object_get_string(json_object_object_get(best, "text")), text);
    assert_within(remedies->items[0].prediction.wall_s, wall_s, 0.02);
}

void assert_cause(SketchedBuild *build, SerialCause cause, const char *phrase)
{
    build_analyse(build);
    g_autofree char *evidence = verdict_evidence(build->profile);
    assert_contains(evidence, phrase);
    assert_int_equal(build->profile->verdicts->serial.cause, cause);
}
