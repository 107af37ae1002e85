/* Reads the runs that an operand names: one recording, or a folder of repeated runs. */
#pragma once

#include "cli/config.h"
#include "report/analysis/profile.h"

typedef void RunVisitor(const Profile *profile, void *data);

/* Loads one run at a time, and frees it after `visit`. A NULL path is the latest recording.
 * The stage rules of `config`, which may be
 * NULL, replace those of the recordings if it has any. */
bool runs_visit(const char *path, const Config *config, RunVisitor *visit, void *data,
                GError **error);
