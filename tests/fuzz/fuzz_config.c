/* The config file, and quantities as people type them. */
#include <math.h>

#include "cli/config.h"
#include "cli/quantity.h"
#include "tests/fuzz/fuzz.h"

/* A parser gives a value or an error, never both or neither. */
static bool accepted(bool parsed, GError **error)
{
    g_assert_true(parsed == (*error == nullptr));
    g_clear_error(error);
    return parsed;
}

static void parse_quantities(const char *text)
{
    GError *error = nullptr;
    int64_t whole = 0;
    double real = 0;
    if (accepted(parse_size(text, &whole, &error), &error))
        g_assert_cmpint(whole, >=, 0);
    if (accepted(parse_duration(text, &whole, &error), &error))
        g_assert_cmpint(whole, >=, 0);
    if (accepted(parse_cpus(text, &real, &error), &error))
        g_assert_true(real > 0 && isfinite(real));
    if (accepted(parse_percentage(text, &real, &error), &error))
        g_assert_true(real >= 0 && isfinite(real));
    if (accepted(parse_number(text, &real, &error), &error))
        g_assert_true(real >= 0 && isfinite(real));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) parts = g_strsplit_set(text, ",\n", 8);
    parse_quantities(text);
    for (char **part = parts; *part != nullptr; part++)
        parse_quantities(*part);

    GError *error = nullptr;
    g_autoptr(Config) config = config_load(fuzz_file(data, size), &error);
    accepted(config != nullptr, &error);
    return 0;
}
