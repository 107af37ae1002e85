#include "wrapper/missing_program.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "collectors/declared/driver_ops.h"
#include "toolchains/declared/make_failures.h"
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

/* `makefile_settings` may be null. */
static char *find_missing_setting(char *const *argv, char *const *makefile_settings)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_auto(GStrv) environment = g_get_environ();
    char *const *const lists[] = {argv, makefile_settings, environment};
    /* Each list overrides the next, and a word any word before it. */
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        for (guint i = lists[list] ? g_strv_length((char **)lists[list]) : 0; i-- > 0;) {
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

char *missing_program_find(const CollectorContext *context, char *const *argv,
                           const char *directory)
{
    g_autofree char *job_directory = make_directory(argv, directory);
    if (job_directory == nullptr)
        return find_missing_setting(argv, nullptr);
    g_auto(GStrv) environment = g_get_environ();
    Launch launch = {ROOT_PROCESS, .directory = (char *)directory, .argv = (char **)argv,
                     .environment = environment};
    RootedDriver make = {{&DRIVER_OPS, launch, .job_directory = job_directory},
                         context,
                         root_query_of(getpid()),
                         .deadline = &(ReadDeadline){.build_ended = true}};
    g_auto(MakeNeeds) needs = make_needs_find(&make.driver);
    if (needs.prerequisite != nullptr)
        driver_look_at(&make.driver, &launch, LOOK_PREREQUISITES, needs.prerequisite);
    return find_missing_setting(argv, needs.compilers);
}
