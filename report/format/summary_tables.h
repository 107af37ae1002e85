/* The summary's tables of stages and of invocations. */
#pragma once

#include "report/format/report.h"

/* The least that these take: two stages and the sum of the others under a heading and over the
 * whole build; and with another stage and two invocations. */
enum { STAGE_TABLE_LINES = 5, BOTH_TABLES_LINES = 9 };

/* With few `lines` to fill, the tables have fewer rows, and then are left out. */
void summary_add_tables(const Report *report, Document *document, int lines);

/* New text. An invocation that has no file goes by its first arguments. */
char *summary_name_invocation(const Profile *profile, const Invocation *invocation);
