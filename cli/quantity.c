#include "cli/quantity.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/word_lists.h"
#include "recording/model/schema.h"

/* Far above any real figure, and still exact in an int64_t. */
constexpr double LARGEST_QUANTITY = 0x1p62;
/* A smaller number with no unit was surely meant as megabytes or gigabytes. */
constexpr double SMALLEST_PLAIN_BYTES = 0x1p20;

typedef struct {
    const char *spellings; /* in lower case, separated by spaces */
    double scale;
} QuantityUnit;

typedef struct {
    const char *noun;
    const char *examples;
    const QuantityUnit *units;
    double smallest_plain; /* that is accepted without a unit */
    bool compound;         /* may be a sum of terms in falling units, like 1h30m */
} QuantityKind;

static const QuantityUnit SIZE_UNITS[] = {
    {"b byte bytes", 1},
    {"k kb ki kib kilobytes", 0x1p10},
    {"m mb mi mib megabytes", 0x1p20},
    {"g gb gi gib gigabytes", 0x1p30},
    {"t tb ti tib terabytes", 0x1p40},
    {nullptr, 0},
};
static const QuantityUnit DURATION_UNITS[] = {
    {"ms msec milliseconds", 1e6},
    {"s sec secs second seconds", 1e9},
    {"m min mins minute minutes", 60e9},
    {"h hr hrs hour hours", 3600e9},
    {"d day days", 86400e9},
    {nullptr, 0},
};
static const QuantityUnit CPU_UNITS[] = {
    {"core cores cpu cpus vcpu vcpus", 1},
    {"m", 0.001},
    {nullptr, 0},
};
static const QuantityUnit PERCENT_UNITS[] = {{"% percent", 0.01}, {nullptr, 0}};
static const QuantityUnit NO_UNITS[] = {{nullptr, 0}};

static const QuantityKind SIZE = {"a size", "512M or 16G", SIZE_UNITS, SMALLEST_PLAIN_BYTES, false};
static const QuantityKind DURATION = {"a duration", "90s, 10m or 1h30m", DURATION_UNITS, INFINITY,
                                      true};
static const QuantityKind CPUS = {"a number of cores", "8 or 0.5", CPU_UNITS, 0, false};
static const QuantityKind PERCENTAGE = {"a percentage", "10%", PERCENT_UNITS, INFINITY, false};
static const QuantityKind NUMBER = {"a number", "12 or 0.25", NO_UNITS, 0, false};

static bool refuse(const QuantityKind *kind, const char *text, const char *fault, GError **error)
{
    g_autofree char *shown = g_utf8_make_valid(text, -1);
    return fail(error, "'%s' %s; write %s like %s", shown, fault, kind->noun, kind->examples);
}

/* Pasted text often has a no-break space before the unit. */
static const char *skip_spaces(const char *text)
{
    while (g_unichar_isspace(g_utf8_get_char(text)))
        text = g_utf8_next_char(text);
    return text;
}

/* Returns what is wrong with the number at the cursor, or null. */
static const char *scan_number(const char **cursor, double *number)
{
    const char *start = *cursor;
    size_t whole = strspn(start, G_CSET_DIGITS);
    bool has_mark = start[whole] == '.' || start[whole] == ',';
    size_t decimals = has_mark ? strspn(start + whole + 1, G_CSET_DIGITS) : 0;
    if (whole + decimals == 0)
        return *start == '-' ? "is negative" : "cannot be read";
    if (start[whole] == ',' && decimals == 3 && whole > 0 && *start != '0')
        return "is ambiguous, since its comma may mark thousands or decimals";
    size_t length = whole + has_mark + decimals;
    g_autofree char *digits = g_strdelimit(g_strndup(start, length), ",", '.');
    *number = g_ascii_strtod(digits, nullptr);
    *cursor += length;
    return nullptr;
}

/* Returns the scale of the unit at the cursor, or 0 if there is no such unit. */
static double scan_unit(const char **cursor, const QuantityUnit *units)
{
    size_t length = 0;
    while (g_ascii_isalpha((*cursor)[length]) || (*cursor)[length] == '%')
        length++;
    g_autofree char *word = g_ascii_strdown(*cursor, (gssize)length);
    *cursor += length;
    while (units->spellings != nullptr && !is_listed(word, units->spellings))
        units++;
    return units->scale;
}

/* Returns what is wrong with the text, or null. */
static const char *scan_terms(const QuantityKind *kind, const char *cursor, double *total)
{
    double last_scale = INFINITY;
    *total = 0;
    do {
        double number = 0;
        const char *fault = scan_number(&cursor, &number);
        if (fault != nullptr)
            return fault;
        cursor = skip_spaces(cursor);
        if (*cursor == '\0') {
            *total += number;
            return number == 0 || number >= kind->smallest_plain ? nullptr : "needs a unit";
        }
        double scale = scan_unit(&cursor, kind->units);
        if (scale == 0 || scale >= last_scale)
            return "cannot be read";
        *total += number * scale;
        last_scale = scale;
        cursor = skip_spaces(cursor);
    } while (*cursor != '\0' && kind->compound);
    return *cursor == '\0' ? nullptr : "cannot be read";
}

static bool parse_quantity(const QuantityKind *kind, const char *text, double *value,
                           GError **error)
{
    if (!g_utf8_validate(text, -1, nullptr))
        return refuse(kind, text, "cannot be read", error);
    const char *start = skip_spaces(text);
    const char *fault = scan_terms(kind, start + (*start == '+'), value);
    if (fault != nullptr)
        return refuse(kind, text, fault, error);
    return *value <= LARGEST_QUANTITY || refuse(kind, text, "is too large", error);
}

static bool parse_whole(const QuantityKind *kind, const char *text, int64_t *whole, GError **error)
{
    double value = 0;
    if (!parse_quantity(kind, text, &value, error))
        return false;
    *whole = llround(value);
    return true;
}

bool parse_size(const char *text, int64_t *bytes, GError **error)
{
    return parse_whole(&SIZE, text, bytes, error);
}

bool parse_memory(const char *text, int64_t *bytes, GError **error)
{
    return parse_size(text, bytes, error) &&
           (*bytes > 0 || fail(error, "'%s' leaves a build no memory", text));
}

bool parse_duration(const char *text, int64_t *ns, GError **error)
{
    if (strchr(text, ':') == nullptr || !g_utf8_validate(text, -1, nullptr))
        return parse_whole(&DURATION, text, ns, error);
    if (g_regex_match_simple("^\\d+:\\d\\d$", text, 0, 0))
        return refuse(&DURATION, text, "is ambiguous, since it may start with hours or minutes",
                      error);
    g_autoptr(GRegex) clock = g_regex_new("^(\\d+):([0-5]\\d):([0-5]\\d)$", 0, 0, nullptr);
    g_autofree char *with_units = g_regex_replace(clock, text, -1, 0, "\\1h\\2m\\3s", 0, nullptr);
    return parse_whole(&DURATION, with_units, ns, error);
}

bool parse_cpus(const char *text, double *cpus, GError **error)
{
    return parse_quantity(&CPUS, text, cpus, error) &&
           (*cpus > 0 || refuse(&CPUS, text, "is zero", error)) &&
           (*cpus <= MAX_CPUS || refuse(&CPUS, text, "is too large", error));
}

bool parse_percentage(const char *text, double *fraction, GError **error)
{
    return parse_quantity(&PERCENTAGE, text, fraction, error);
}

bool parse_number(const char *text, double *number, GError **error)
{
    return parse_quantity(&NUMBER, text, number, error);
}

/* As in $1, US$1, 1 EUR or 1€. */
static GRegex *currency_pattern(void)
{
    return g_regex_new("[A-Z]{0,3}\\p{Sc}|[A-Z]{3}", 0, 0, nullptr);
}

bool parse_price(const char *text, double *price, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GRegex) currency = currency_pattern();
    g_autofree char *number = g_regex_replace_literal(currency, valid, -1, 0, "", 0, nullptr);
    return parse_number(number, price, error);
}

const char *price_currency(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GRegex) currency = currency_pattern();
    g_autoptr(GMatchInfo) match = nullptr;
    g_autofree char *found =
        g_regex_match(currency, valid, 0, &match) ? g_match_info_fetch(match, 0) : nullptr;
    return g_intern_string(found ?: "");
}
