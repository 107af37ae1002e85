/* The stages as a whole tree: the build, each prefix of a stage's path, and the stages as leaves.
 */
#pragma once

#include "report/analysis/profile.h"
#include "report/format/json_writer.h"

/* Writes a row for each node, after its parent's. Returns a new array of each stage's node. */
int32_t *tree_write(const Profile *profile, JsonWriter *writer);
