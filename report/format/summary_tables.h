/* The summary's tables of stages and of invocations. */
#pragma once

#include "report/format/report.h"

/* With few `lines` to fill, the tables have fewer rows. */
void summary_add_tables(const Report *report, Document *document, int lines);

/* New text. An invocation that has no file goes by its first arguments. */
char *summary_name_invocation(const Profile *profile, const Invocation *invocation);
