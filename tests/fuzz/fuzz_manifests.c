/* What build tools declare. Form feeds part the input: a line for the tool and for each of its
 * jobs, then its main file, then the text of every other file. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/fake_driver.h"

static const char *const MAIN_FILES[] = {"build.ninja", "Makefile", ".cargo/config"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strdup_printf("%.*s\f\f", (int)size, size > 0 ? (char *)data : "");
    g_auto(GStrv) parts = g_strsplit(text, "\f", -1);
    g_auto(GStrv) commands = g_strsplit(parts[0], "\n", -1);
    g_autoptr(FakeDriver) fake = fake_driver_new(commands[0] ?: "");
    for (size_t i = 0; i < G_N_ELEMENTS(MAIN_FILES); i++)
        fake_driver_write(fake, MAIN_FILES[i], parts[1]);
    fake->other_files = parts[2];
    for (size_t i = 1; fake->tool != nullptr && commands[i] != nullptr; i++)
        fake_driver_start(fake, commands[i]);
    return 0;
}
