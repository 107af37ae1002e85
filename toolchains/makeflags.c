#include "toolchains/makeflags.h"

#include <glib.h>

static const char *after(const char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) : nullptr;
}

void makeflags_read(const char *variable, MakeFlags *flags)
{
    const char *value = after(variable, "MAKEFLAGS=");
    if (value == nullptr)
        return;
    g_auto(GStrv) words = g_strsplit(value, " ", -1);
    for (char **word = words; *word != nullptr && strcmp(*word, "--") != 0; word++) {
        const char *count = after(*word, "-j") ?: after(*word, "--jobs=");
        if (count != nullptr && *count == '\0' && word[1] != nullptr)
            count = word[1];
        if (count != nullptr)
            flags->slots =
                g_ascii_isdigit(*count) ? MIN(strtoul(count, nullptr, 10), INT32_MAX) : 0;
        flags->jobserver |= after(*word, "--jobserver-auth=") || after(*word, "--jobserver-fds=");
    }
}
