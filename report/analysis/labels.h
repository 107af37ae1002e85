/* What people call invocations and stages. Each label is new text. */
#pragma once

#include "recording/model/words.h"
#include "report/analysis/profile.h"

/* "g++ gimple-match.cc", "rustc serde (build script)" */
char *invocation_label(const Invocation *invocation);
/* "sleep 5": a tool and its arguments, in about `limit` bytes, for an invocation without a file. */
char *words_outline(const char *tool, const Words *words, size_t limit);

/* "stage2/gcc" */
char *stage_path(const Stage *stage);
/* "stage2/gcc compile". The top's is just its phase. */
char *stage_label(const Stage *stage);

/* Keeps at most `limit` bytes, ending between characters. "..." marks a cut. */
void text_cut(GString *out, size_t limit);
