/* A series' charts as HTML and SVG, which need no script. page/trend.css has their style. */
#pragma once

#include "report/analysis/trend/series.h"
#include "report/format/document.h"

/* A chart for each figure of the build. Steps have their numbers in series->steps, from 1. */
void charts_add_build(Document *document, const Series *series);
/* Small ones for each stage. */
void charts_add_stages(Document *document, const Series *series);
