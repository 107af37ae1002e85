#include "wrapper/missing_program.h"

#include <glib.h>
#include <string.h>

#include "toolchains/failure_signs.h"

/* A relative path may be meant for another directory, and a variable is yet to be expanded. */
static bool is_missing(const char *program)
{
    if (*program == '\0' || strpbrk(program, "$`'\"\\=:@") != nullptr ||
        (strchr(program, '/') != nullptr && *program != '/'))
        return false;
    g_autofree char *path = g_find_program_in_path(program);
    return path == nullptr;
}

char *missing_program_find(char *const *argv)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_auto(GStrv) environment = g_get_environ();
    char *const *const lists[] = {argv, environment};
    /* A word overrides the environment, and any word before it. */
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        for (guint i = g_strv_length((char **)lists[list]); i-- > 0;) {
            g_auto(GStrv) parts = g_strsplit(lists[list][i], "=", 2);
            if (g_strv_length(parts) < 2 || !names_a_program(parts[0]) ||
                !g_hash_table_add(seen, g_strdup(parts[0])))
                continue;
            parts[1][strcspn(parts[1], " \t")] = '\0';
            if (is_missing(parts[1]))
                return g_strjoinv("=", parts);
        }
    }
    return nullptr;
}
