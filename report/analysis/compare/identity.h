/* Gives stages and invocations the keys by which they are recognised in another build. */
#pragma once

#include "recording/model/words.h"
#include "report/analysis/compare/pieces.h"
#include "report/analysis/profile.h"

void identify_stage(Piece *piece, const Stage *stage);

/* Sets the keys and the effort, and returns its title. `stage` is its stage's piece, and `words` a
 * buffer to reuse. */
char *identify_invocation(Piece *piece, const Profile *profile, const Invocation *invocation,
                          const Piece *stage, Words *words);

/* New text that tells it from its namesakes, such as "gcc lib/util.c" or "sleep 5". */
char *invocation_title(const Profile *profile, const Invocation *invocation);
