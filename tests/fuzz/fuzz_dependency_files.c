/* The rules of a dependency file, and the command lines that ask for one. */
#include <string.h>

#include "collectors/declared/make_rules.h"
#include "tests/fuzz/fuzz.h"
#include "toolchains/dependency_options.h"

static void count_words(void *bytes, Strings targets, Strings prerequisites)
{
    g_assert_true(targets.data[0] != '\0' && targets.data[targets.size - 1] == '\0');
    g_assert_true(prerequisites.data[prerequisites.size - 1] == '\0');
    *(size_t *)bytes += targets.size + prerequisites.size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    size_t bytes = 0;
    make_rules_parse(text, count_words, &bytes);
    g_assert_cmpuint(bytes, <=, 2 * size);

    /* The last line is the environment of the commands, which are all the lines. */
    const char *variable = strchr(text, '\n') != nullptr ? strrchr(text, '\n') + 1 : text;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line != nullptr; line++) {
        g_auto(GStrv) argv = g_strsplit(*line, " ", -1);
        DependencyFile file;
        if (!dependency_file_of(argv, variable, strlen(variable) + 1, &file))
            continue;
        g_strfreev(dependency_file_later_names(file.path));
        dependency_file_clear(&file);
    }
    return 0;
}
