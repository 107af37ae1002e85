/* The answer of `buildstat trend`. */
#pragma once

#include "report/analysis/trend/trend.h"
#include "report/format/document.h"
#include "report/format/json_writer.h"
#include "report/format/terminal.h"

/* What the charts are drawn for. */
typedef struct {
    bool is_html;
    bool unicode;
    int width; /* in columns, or 0 for a file or a pipe */
} Medium;

void warn_about_damage(GPtrArray *warnings, const GError *damage);
void warn_about_trend(GPtrArray *warnings, const Trend *trend);

Document *trend_document(const Trend *trend, const GPtrArray *warnings, Medium medium);
json_object *trend_json(const Trend *trend, const GPtrArray *warnings);
