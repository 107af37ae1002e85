/* Sorts each task's inputs by their times: changed since it last ran, or made by this build. */
#pragma once

#include "report/analysis/rebuild/reasons.h"

/* An input that an earlier task of this build wrote. */
typedef struct {
    const Version *version;
    int32_t maker;
} Made;

typedef struct Triggers Triggers;

Triggers *triggers_new(const Tasks *tasks);
void triggers_free(Triggers *triggers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Triggers, triggers_free)

/* Whether any of its inputs has changed since it last ran. */
bool triggers_has_changed(const Triggers *triggers, const Task *task);
/* All such inputs of the build's work, as one Version for each path. */
const GPtrArray *triggers_changed_files(const Triggers *triggers);
Explanation triggers_root(const Triggers *triggers, const Version *changed);

/* To be called for each task in turn. The next two are as of the latest. */
Changes triggers_advance(Triggers *triggers, const Task *task);
/* Of Made. */
const GArray *triggers_made_inputs(const Triggers *triggers);
/* An earlier task that wrote it, or NONE. */
int32_t triggers_maker_of(const Triggers *triggers, const Version *version);
