/* What people call invocations and stages. Each label is new text. */
#pragma once

#include "report/analysis/profile.h"

/* "g++ gimple-match.cc" */
char *invocation_label(const Invocation *invocation);
/* "sleep 5": the tool and about `limit` bytes of its arguments, for one that has no file. */
char *invocation_outline(const Profile *profile, const Invocation *invocation, size_t limit);

/* "stage2/gcc" */
char *stage_path(const Stage *stage);
/* "stage2/gcc compile". The top's is just its phase. */
char *stage_label(const Stage *stage);

/* Keeps at most `limit` bytes from `start` on, ending between characters. "..." marks a cut. */
void text_cut(GString *out, size_t start, size_t limit);
