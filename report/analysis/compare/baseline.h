/* Tells whether an invocation's command or inputs changed since an earlier build, which may have
 * run in another checkout. Either build may have done only a part of the work. */
#pragma once

#include "report/analysis/compare/command_diff.h"
#include "report/analysis/compare/file_versions.h"
#include "report/analysis/invocations/invocation.h"

typedef struct Baseline Baseline;

/* It borrows both. */
Baseline *baseline_new(const Invocations *now, const Invocations *before);
void baseline_free(Baseline *baseline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Baseline, baseline_free)

/* If not, the two builds' times of change cannot be compared. */
bool baseline_is_same_checkout(const Baseline *baseline);

/* The index of the earlier build's invocation that did the same work, or NONE. */
int32_t baseline_find(Baseline *baseline, int32_t invocation);
/* Whether the earlier build compiled the source that this compile does, to any output. */
bool baseline_has_source(const Baseline *baseline, int32_t invocation);

/* As command_diff_find. `earlier` is what baseline_find gave, and 0 with 0 is the builds' own. */
bool baseline_command_diff(Baseline *baseline, int32_t invocation, int32_t earlier,
                           CommandDiff *diff);

/* Of one of the later recording's files, against the last that the earlier one saw of it. */
Contents baseline_contents(const Baseline *baseline, uint32_t file);
/* A file that the invocation read and whose contents changed, or null. Of several, the newest. */
const RecordedFile *baseline_changed_input(const Baseline *baseline, int32_t invocation);
