/* Makes sense of a stage's name as somebody typed it. */
#pragma once

#include "report/analysis/query/selection.h"

/* Sets the selection's stage and phases from `name`: a path, a phase, or both as the tables print
 * them. The selection borrows `name`, which may be cut short. The error suggests stages of a like
 * name. */
bool select_stage_named(const Profile *profile, Selection *selection, char *name, GError **error);
