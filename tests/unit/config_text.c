#include "tests/unit/config_text.h"

#include <unistd.h>

#include "tests/unit/unit.h"

Config *config_from_text(const char *text, gssize length, GError **error)
{
    g_autofree char *path = nullptr;
    close(g_file_open_tmp("buildstat-XXXXXX.yml", &path, nullptr));
    assert_true(
        g_file_set_contents_full(path, text, length, G_FILE_SET_CONTENTS_NONE, 0600, nullptr));
    Config *config = config_load(path, error);
    unlink(path);
    return config;
}
