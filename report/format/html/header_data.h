/* What the page's picture of headers is drawn from, as page/types.d.ts describes it. */
#pragma once

#include "report/format/headers.h"

/* Writes nothing where no header's time is known. Of `report`, it needs the profile, the units and
 * the costs. */
void html_write_headers(FILE *stream, const HeaderReport *report, const ParseTimes *times);
