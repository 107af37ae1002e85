#include "report/format/json_writer.h"

#include <errno.h>
#include <math.h>

#include "base/clock.h"
#include "base/side_task.h"
#include "toolchains/schedulers.h"

/* json-c's own 17 digits would print 0.1 as 0.10000000000000001, and printf would take a twentieth
 * of a large report's time. So the digits are written here, from the last. */
const char *json_spell_seconds(char text[SECONDS_TEXT_BYTES], int64_t ns)
{
    enum { DECIMALS = 9 };
    char *start = &text[SECONDS_TEXT_BYTES - 1];
    *start = '\0';
    for (int64_t rest = ns, place = 0; rest > 0 || place <= DECIMALS; rest /= 10, place++) {
        bool is_trailing_zero = rest % 10 == 0 && *start == '\0' && place < DECIMALS - 1;
        if (place == DECIMALS)
            *--start = '.';
        if (!is_trailing_zero)
            *--start = (char)('0' + rest % 10);
    }
    return start;
}

json_object *json_seconds(int64_t ns)
{
    char text[SECONDS_TEXT_BYTES];
    return ns >= 0 ? json_object_new_double_s(seconds_from_ns(ns), json_spell_seconds(text, ns))
                   : nullptr;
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

/* It lasts as long as the value. */
static const char *text_of(json_object *value, int flags)
{
    const char *text =
        json_object_to_json_string_ext(value, flags | JSON_C_TO_STRING_NOSLASHESCAPE);
    check_memory();
    return text;
}

const char *json_spell(json_object *value)
{
    return text_of(value, JSON_C_TO_STRING_PLAIN);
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
    fputs(json_spell(value), writer->stream);
    json_object_put(value);
    writer->state = JSON_AFTER_MEMBER;
}

void json_write_array(JsonWriter *writer, const char *key)
{
    write_key(writer, key);
    fputc('[', writer->stream);
    writer->state = JSON_IN_EMPTY_ARRAY;
}

static void write_row_text(JsonWriter *writer, const char *text)
{
    fputs(writer->state == JSON_AFTER_ROW ? ",\n    " : "\n    ", writer->stream);
    fputs(text, writer->stream);
    writer->state = JSON_AFTER_ROW;
}

void json_write_row(JsonWriter *writer, json_object *row)
{
    write_row_text(writer, json_spell(row));
    json_object_put(row);
}

void json_write_spelt_row(JsonWriter *writer, const GString *row)
{
    write_row_text(writer, row->str);
}

/* Enough to repay the start of a thread, and few enough to hold however long their commands. */
constexpr size_t BATCH_ROWS = 1024;

typedef struct {
    JsonRowMaker *make_row;
    const void *data;
    size_t first;
    GString *texts[BATCH_ROWS];
} Batch;

static void make_texts(void *data, size_t first, size_t end)
{
    Batch *batch = data;
    for (size_t i = first; i < end; i++)
        batch->make_row(g_string_truncate(batch->texts[i], 0), batch->data, batch->first + i);
}

void json_write_rows(JsonWriter *writer, JsonRowMaker *make_row, const void *data, size_t count)
{
    Batch batch = {make_row, data, .first = 0};
    for (size_t i = 0; i < BATCH_ROWS; i++)
        batch.texts[i] = g_string_new("");
    for (; batch.first < count && !ferror(writer->stream); batch.first += BATCH_ROWS) {
        size_t size = MIN(count - batch.first, BATCH_ROWS);
        run_in_halves(make_texts, &batch, size);
        for (size_t i = 0; i < size; i++)
            json_write_spelt_row(writer, batch.texts[i]);
    }
    for (size_t i = 0; i < BATCH_ROWS; i++)
        g_string_free(batch.texts[i], true);
}

void json_write_end(JsonWriter *writer)
{
    fprintf(writer->stream, "%s\n}\n", ENDINGS[writer->state]);
}

void json_write(FILE *stream, json_object *value)
{
    fputs(text_of(value, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED), stream);
    fputc('\n', stream);
}
