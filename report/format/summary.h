/* The summary of a build: one screen, with the largest gain and the verdict first. */
#pragma once

#include "report/format/summary_tables.h"

/* The head, the tables and the foot. */
Document *summary_describe(const Report *report);

/* The title, the largest gain or what failed, the verdict, what would help and the findings. */
void summary_add_head(const Report *report, Document *document);
/* The totals, and what the recording missed or cost. */
void summary_add_foot(const Report *report, Document *document);
