/* Appends compact JSON straight to a text, for the arrays that have a row for each invocation.
 * Building those from json-c's objects takes several times as long. The text is the same. */
#pragma once

#include "report/format/json_writer.h"

/* Each adds a member, or with a null key an element, and the comma before it. */
void row_add_text(GString *row, const char *key, const char *text);
void row_add_texts(GString *row, const char *key, const char *const *texts, size_t count);
void row_add_count(GString *row, const char *key, int64_t count);
void row_add_seconds(GString *row, const char *key, int64_t ns);
void row_add_boolean(GString *row, const char *key, bool value);
/* For what is rare. It frees the value. */
void row_add_value(GString *row, const char *key, json_object *value);
/* `bracket` is '{' or '['. The caller appends the closing one. */
void row_open(GString *row, const char *key, char bracket);

void row_add_usage(GString *row, const Usage *usage);
