/* Reduces a profile to the little that comparing needs. */
#pragma once

#include "report/analysis/compare/side.h"

RunDigest reduce_run(const Profile *profile);

/* Sets two new arrays of Piece, whose text goes into `storage`. */
void reduce_work(const Profile *profile, GStringChunk *storage, GArray **stages,
                 GArray **invocations);
