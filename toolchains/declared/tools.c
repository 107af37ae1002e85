#include "toolchains/declared/tools.h"

#include "base/paths.h"
#include "base/word_lists.h"
#include "toolchains/declared/cargo_units.h"
#include "toolchains/declared/go_packages.h"
#include "toolchains/declared/job_settings.h"
#include "toolchains/declared/make_jobs.h"
#include "toolchains/declared/ninja_jobs.h"
#include "toolchains/programs.h"

static const DeclaringTool TOOLS[] = {
    {"make gmake", find_make_limits, &MAKE_JOBS},
    {"ninja ninja-build", find_ninja_limits, &NINJA_JOBS},
    {"samu", find_samurai_limits, &NINJA_JOBS},
    {"cargo", find_cargo_limits, &CARGO_UNITS},
    {"go", find_go_limits, &GO_PACKAGES},
    {"ctest", find_ctest_limits, nullptr},
};
static const DeclaringTool SCONS = {"scons scons.py", find_scons_limits, nullptr};

const DeclaringTool *declaring_tool(const char *program, const char *next)
{
    for (size_t i = 0; i < G_N_ELEMENTS(TOOLS); i++) {
        if (is_listed(path_name(program), TOOLS[i].names))
            return &TOOLS[i];
    }
    return is_listed(path_name(next), SCONS.names) && is_interpreter(program) ? &SCONS : nullptr;
}
