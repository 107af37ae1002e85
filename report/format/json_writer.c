#include "report/format/json_writer.h"

#include <errno.h>
#include <math.h>

#include "base/clock.h"
#include "toolchains/schedulers.h"

/* json-c's own 17 digits would print 0.1 as 0.10000000000000001, and printf would take a twentieth
 * of a large report's time. So the digits are written here, from the last. */
json_object *json_seconds(int64_t ns)
{
    enum { DECIMALS = 9 };
    if (ns < 0)
        return nullptr;
    char text[32] = {}, *start = &text[sizeof text - 1];
    for (int64_t rest = ns, place = 0; rest > 0 || place <= DECIMALS; rest /= 10, place++) {
        bool is_trailing_zero = rest % 10 == 0 && *start == '\0' && place < DECIMALS - 1;
        if (place == DECIMALS)
            *--start = '.';
        if (!is_trailing_zero)
            *--start = (char)('0' + rest % 10);
    }
    return json_object_new_double_s(seconds_from_ns(ns), start);
}

json_object *json_count(int64_t count)
{
    return count < 0 ? nullptr : json_object_new_int64(count);
}

json_object *json_phrases(const GPtrArray *texts)
{
    return json_texts((const char *const *)texts->pdata, texts->len);
}

json_object *json_slots(int64_t slots)
{
    return json_count(slots < SLOTS_UNLIMITED ? slots : UNKNOWN);
}

json_object *json_figure(int64_t value, Unit unit)
{
    return unit == UNIT_NS ? json_seconds(value) : json_count(value);
}

json_object *json_number(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (!isfinite(value))
        return nullptr;
    return json_object_new_double_s(value, g_ascii_formatd(text, sizeof text, "%.12g", value));
}

json_object *json_text(const char *text)
{
    if (text == nullptr)
        return nullptr;
    if (g_utf8_validate(text, -1, nullptr))
        return json_object_new_string(text);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_object_new_string(valid);
}

json_object *json_texts(const char *const *texts, size_t count)
{
    json_object *array = json_object_new_array_ext((int)MAX(count, 1));
    for (size_t i = 0; i < count; i++)
        json_object_array_add(array, json_text(texts[i]));
    return array;
}

/* Short of memory, json-c gives null, which is also JSON's null, or leaves out part of a text. */
static void check_memory(void)
{
    if (errno == ENOMEM)
        g_error("no memory for JSON");
}

void json_set(json_object *object, const char *key, json_object *value)
{
    json_object_object_add_ex(object, key, value,
                              JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT);
    check_memory();
}

json_object *json_set_members(json_object *object, const JsonMember *members)
{
    for (; members->key != nullptr; members++)
        json_set(object, members->key, members->value);
    return object;
}

json_object *json_with_usage(json_object *object, const Usage *usage)
{
    for (MetricId id = METRIC_USAGE; id < METRIC_COUNT; id++)
        json_set(object, METRICS[id].key, json_figure(usage_get(usage, id), METRICS[id].unit));
    return object;
}

static void write_value(FILE *stream, json_object *value, int flags)
{
    const char *text =
        json_object_to_json_string_ext(value, flags | JSON_C_TO_STRING_NOSLASHESCAPE);
    check_memory();
    fputs(text, stream);
}

/* What completes the text so far, before the next member or the end. */
static const char *const ENDINGS[] = {[JSON_AT_START] = "{",
                                      [JSON_AFTER_MEMBER] = "",
                                      [JSON_IN_EMPTY_ARRAY] = "]",
                                      [JSON_AFTER_ROW] = "\n  ]"};

static void write_key(JsonWriter *writer, const char *key)
{
    fprintf(writer->stream, "%s%s\n  \"%s\": ", ENDINGS[writer->state],
            writer->state == JSON_AT_START ? "" : ",", key);
}

void json_write_member(JsonWriter *writer, const char *key, json_object *value)
{
    write_key(writer, key);
    write_value(writer->stream, value, JSON_C_TO_STRING_PLAIN);
    json_object_put(value);
    writer->state = JSON_AFTER_MEMBER;
}

void json_write_array(JsonWriter *writer, const char *key)
{
    write_key(writer, key);
    fputc('[', writer->stream);
    writer->state = JSON_IN_EMPTY_ARRAY;
}

void json_write_row(JsonWriter *writer, json_object *row)
{
    fputs(writer->state == JSON_AFTER_ROW ? ",\n    " : "\n    ", writer->stream);
    write_value(writer->stream, row, JSON_C_TO_STRING_PLAIN);
    json_object_put(row);
    writer->state = JSON_AFTER_ROW;
}

void json_write_end(JsonWriter *writer)
{
    fprintf(writer->stream, "%s\n}\n", ENDINGS[writer->state]);
}

void json_write(FILE *stream, json_object *value)
{
    write_value(stream, value, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
    fputc('\n', stream);
}
