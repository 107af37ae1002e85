/* JSON through json-c. Each constructor gives null, which is JSON's null, for what is unknown. */
#pragma once

#include <glib.h>
#include <json.h>
#include <stdio.h>

#include "recording/model/usage.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

json_object *json_seconds(int64_t ns);
json_object *json_count(int64_t count);
json_object *json_figure(int64_t value, Unit unit);
json_object *json_number(double value); /* may be negative; NaN and infinity are unknown */

json_object *json_text(const char *text);
json_object *json_texts(const char *const *texts, size_t count);
json_object *json_phrases(const GPtrArray *texts);
json_object *json_slots(int64_t slots); /* null for a -j without a limit */

/* For json_row.h. The first returns where its text starts; the second's lasts as long as the value.
 */
enum { SECONDS_TEXT_BYTES = 32 };
const char *json_spell_seconds(char text[SECONDS_TEXT_BYTES], int64_t ns);
const char *json_spell(json_object *value);

/* Takes `value` over. The key must be new to the object, and outlive it. */
void json_set(json_object *object, const char *key, json_object *value);

typedef struct {
    const char *key;
    json_object *value;
} JsonMember;

/* Sets each of `members`, of which the last has no key, and returns the object. */
json_object *json_set_members(json_object *object, const JsonMember *members);
/* json_with(object, {"name", json_text(name)}, {"size", json_count(size)}) */
#define json_with(object, ...) json_set_members(object, (const JsonMember[]){__VA_ARGS__, {}})
/* The same for a new object. */
#define json_of(...) json_with(json_object_new_object(), __VA_ARGS__)
json_object *json_with_usage(json_object *object, const Usage *usage);

/* Writes an object a member at a time, and a long array a row at a time, so that memory stays
 * flat. Start it as `JsonWriter writer = {.stream = stream};`. Each call frees its value. */
typedef struct {
    FILE *stream;
    enum { JSON_AT_START, JSON_AFTER_MEMBER, JSON_IN_EMPTY_ARRAY, JSON_AFTER_ROW } state;
} JsonWriter;

void json_write_member(JsonWriter *writer, const char *key, json_object *value);
/* The array takes rows until the next member or the end. */
void json_write_array(JsonWriter *writer, const char *key);
void json_write_row(JsonWriter *writer, json_object *row);
void json_write_spelt_row(JsonWriter *writer, const GString *row);
/* The rows below `count`. Two threads call `make_row`, each time with an empty text. */
typedef void JsonRowMaker(GString *row, const void *data, size_t index);
void json_write_rows(JsonWriter *writer, JsonRowMaker *make_row, const void *data, size_t count);
void json_write_end(JsonWriter *writer);

/* Writes a whole value that is small enough to hold. The caller keeps it. */
void json_write(FILE *stream, json_object *value);
