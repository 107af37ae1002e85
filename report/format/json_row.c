#include "report/format/json_row.h"

#include <string.h>

#include "base/decimal.h"

static void add_key(GString *row, const char *key)
{
    if (row->len > 0 && row->str[row->len - 1] != '{' && row->str[row->len - 1] != '[')
        g_string_append_c(row, ',');
    if (key == nullptr)
        return;
    g_string_append_c(row, '"');
    g_string_append(row, key);
    g_string_append_c(row, '"');
    g_string_append_c(row, ':');
}

static void add_literal(GString *row, const char *key, const char *literal)
{
    add_key(row, key);
    g_string_append(row, literal);
}

static void add_escape(GString *row, char letter)
{
    static const char LETTERS[] = "\"\\\b\f\n\r\t", NAMES[] = "\"\\bfnrt";
    const char *named = strchr(LETTERS, letter);
    if (named == nullptr) {
        g_string_append_printf(row, "\\u%04x", letter);
        return;
    }
    g_string_append_c(row, '\\');
    g_string_append_c(row, NAMES[named - LETTERS]);
}

/* Returns whether all of it is ASCII. */
static bool add_escaped(GString *row, const char *text)
{
    for (unsigned char bits = 0;; text++) {
        const char *start = text;
        for (; (unsigned char)*text >= ' ' && *text != '"' && *text != '\\'; text++)
            bits |= (unsigned char)*text;
        g_string_append_len(row, start, text - start);
        if (*text == '\0')
            return bits < 0x80;
        add_escape(row, *text);
    }
}

void row_add_text(GString *row, const char *key, const char *text)
{
    if (text == nullptr) {
        add_literal(row, key, "null");
        return;
    }
    add_key(row, key);
    g_string_append_c(row, '"');
    size_t start = row->len;
    if (!add_escaped(row, text) && !g_utf8_validate(text, -1, nullptr)) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        add_escaped(g_string_truncate(row, start), valid);
    }
    g_string_append_c(row, '"');
}

void row_add_texts(GString *row, const char *key, const char *const *texts, size_t count)
{
    row_open(row, key, '[');
    for (size_t i = 0; i < count; i++)
        row_add_text(row, nullptr, texts[i]);
    g_string_append_c(row, ']');
}

void row_add_count(GString *row, const char *key, int64_t count)
{
    char text[MAX_DECIMAL_LENGTH + 1] = {};
    add_literal(row, key, count >= 0 ? decimal_before(text + MAX_DECIMAL_LENGTH, count) : "null");
}

void row_add_seconds(GString *row, const char *key, int64_t ns)
{
    char text[SECONDS_TEXT_BYTES];
    add_literal(row, key, ns >= 0 ? json_spell_seconds(text, ns) : "null");
}

void row_add_boolean(GString *row, const char *key, bool value)
{
    add_literal(row, key, value ? "true" : "false");
}

void row_add_value(GString *row, const char *key, json_object *value)
{
    add_literal(row, key, json_spell(value));
    json_object_put(value);
}

void row_open(GString *row, const char *key, char bracket)
{
    add_key(row, key);
    g_string_append_c(row, bracket);
}

void row_add_usage(GString *row, const Usage *usage)
{
    for (MetricId id = METRIC_USAGE; id < METRIC_COUNT; id++) {
        if (METRICS[id].unit == UNIT_NS)
            row_add_seconds(row, METRICS[id].key, usage_get(usage, id));
        else
            row_add_count(row, METRICS[id].key, usage_get(usage, id));
    }
}
