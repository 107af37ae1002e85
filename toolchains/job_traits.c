#include "toolchains/job_traits.h"

#include <string.h>

#include "base/paths.h"
#include "toolchains/build_names.h"
#include "toolchains/daemons.h"
#include "toolchains/job_keys.h"
#include "toolchains/programs.h"
#include "toolchains/schedulers.h"

static bool is_build_tool(char *const *argv)
{
    Program program = program_identify(argv);
    const char *name = path_name(argv[program.word]);
    if (program.tool->parse == parse_cmake)
        return g_strcmp0(argv[1], "--build") == 0;
    return program.tool->role == ROLE_BUILD_TOOL ||
           (scheduler_named(name) != nullptr && program.tool->phase != PHASE_TEST);
}

/* A word after an option is that option's value, as in `-x go`, unless it is the shell's text. */
static bool names_build_tool(char *const *argv)
{
    g_autofree char **tokens = command_tokens(argv);
    for (size_t i = 1; tokens[0] != nullptr && tokens[i] != nullptr; i++) {
        bool is_value = i > 2 && tokens[i - 1][0] == '-';
        if (!is_value && tokens[i][0] != '-' && is_build_tool((char *[]){tokens[i], nullptr}))
            return true;
    }
    return false;
}

static bool runs_tests(Program program, char *const *argv)
{
    g_auto(ParsedCommand) command = parsed_command_new();
    program_parse(program, argv, &command);
    return command.phase == PHASE_TEST;
}

bool may_run_tests(char *const *argv)
{
    if (*argv == nullptr)
        return false;
    g_auto(ParsedCommand) command = parsed_command_new();
    Program program = program_identify(argv);
    program_parse(program, argv, &command);
    const char *file = program.script > 0 ? argv[program.script] : command.hints.program;
    return command.phase == PHASE_TEST || command.has_test_goal ||
           (file != nullptr && is_named_like_a_test(file));
}

JobTraits job_traits(char *const *argv)
{
    if (*argv == nullptr)
        return (JobTraits){};
    Program program = program_identify(argv);
    Role role = program.tool->role;
    const char *name = path_name(argv[0]);
    JobTraits traits = {
        .is_build_tool = is_build_tool(argv),
        .is_toolchain = is_toolchain(role),
        .is_shell = is_shell(name),
        .is_utility = role == ROLE_UTILITY || is_timer_program(name),
        .has_timer = strcmp(name, "timeout") == 0,
        .runs_tests = runs_tests(program, argv),
        .may_start_daemon = is_daemon_client(name) || is_server_client(name),
    };
    traits.is_driver = traits.is_build_tool ||
                       ((role == ROLE_SHELL || role == ROLE_WRAPPER) && names_build_tool(argv));
    return traits;
}
