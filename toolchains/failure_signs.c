#include "toolchains/failure_signs.h"

#include <glib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/programs.h"

enum { NOT_FOUND_STATUS = 127, GCC_INTERNAL_ERROR_STATUS = 4 };

static const char ALWAYS_KEEPING_GOING[] = "ctest meson xargs go";
/* Of any build tool. */
static const char KEEP_GOING_OPTIONS[] = "-k* -sk* --keep-going --no-fail-fast";

static const char BUILT_INS[] = ": cd echo printf true test [ set export umask ulimit trap pwd "
                                "false read shift unset wait kill type hash alias local readonly";
static const char KEYWORDS[] = "if for while until case exec eval command . source exit { !";

bool keeps_going_after_failure(const char *program, char *const *argv)
{
    if (is_listed(path_name(program), ALWAYS_KEEPING_GOING))
        return true;
    if (program_identify((char *[]){(char *)program, nullptr}).tool->role != ROLE_BUILD_TOOL)
        return false;
    while (*argv != nullptr && !matches_listed(*argv, KEEP_GOING_OPTIONS))
        argv++;
    return *argv != nullptr;
}

bool is_not_found_status(int wait_status)
{
    return WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == NOT_FOUND_STATUS;
}

/* GCC's compilers catch their own crashes. */
bool is_internal_error(const char *program, int wait_status)
{
    return matches_listed(program, "cc1* f951 lto1") && WIFEXITED(wait_status) &&
           WEXITSTATUS(wait_status) == GCC_INTERNAL_ERROR_STATUS;
}

char **shell_sure_commands(char *const *argv)
{
    g_autoptr(GStrvBuilder) programs = g_strv_builder_new();
    bool has_script = g_strv_length((char **)argv) > 2 && matches_listed(argv[1], "-c -ec");
    g_autofree char *script = g_strdup(has_script ? argv[2] : "");
    /* Where the script can go on after a failed `&&`, what follows that may have been skipped. */
    char *chain = strstr(script, "&&");
    if (chain != nullptr && (strpbrk(chain, ";\n") != nullptr || strstr(chain, "||") != nullptr))
        *chain = '\0';
    *(strstr(script, "||") ?: strchr(script, '\0')) = '\0';
    /* In 2>&1, what follows the & is no command. */
    for (char *at = script; (at = strstr(at, ">&")) != nullptr; at++)
        at[1] = '>';
    g_auto(GStrv) commands = g_strsplit_set(script, ";&|\n", -1);
    for (char **command = commands; *command != nullptr; command++) {
        if (*g_strstrip(*command) == '\0')
            continue;
        /* This fails where the script was split within quotes. */
        g_auto(GStrv) words = nullptr;
        if (!g_shell_parse_argv(*command, nullptr, &words, nullptr))
            break;
        char **word = words;
        while (*word != nullptr && strchr(*word, '=') != nullptr)
            word++;
        if (*word != nullptr && (strpbrk(*word, "$`()<>") != nullptr || is_listed(*word, KEYWORDS)))
            break;
        if (*word != nullptr && !is_listed(*word, BUILT_INS))
            g_strv_builder_add(programs, *word);
    }
    return g_strv_builder_end(programs);
}

bool names_a_program(const char *variable)
{
    return is_listed(variable, "CC CXX CPP FC AS LD AR RANLIB STRIP OBJCOPY YACC LEX HOSTCC NVCC "
                               "PYTHON PERL RUSTC RUSTC_WRAPPER RUSTC_WORKSPACE_WRAPPER");
}
