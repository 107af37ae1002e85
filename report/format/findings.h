/* A finding as a sentence, and in the JSON report, where its evidence follows from its data. */
#pragma once

#include "report/analysis/findings/finding.h"
#include "report/format/json_writer.h"

/* New text. Where it follows the verdict, it leaves out a cause that the verdict has given. */
char *finding_text(const Finding *finding, bool follows_verdict);
/* New text: "-flto=auto", or whatever would gain its time. Null where that is not known. */
char *finding_change(const Finding *finding);
/* The subcommand that shows more of it, with its options. */
const char *finding_command(const Finding *finding);

/* The index among `all` of one of its invocations, which may be those of a step. */
int32_t finding_index_in(const Invocations *all, const Finding *finding,
                         const Invocation *invocation);
/* `positions` gives the place in the report of each of `all`, or NONE. */
json_object *finding_json(const Finding *finding, const Invocations *all, const int32_t *positions);
