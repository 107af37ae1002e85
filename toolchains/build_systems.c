#include "toolchains/build_systems.h"

#include <glib.h>
#include <string.h>

#include "base/paths.h"
#include "base/word_lists.h"

static const char SOURCE_FIRST[] = "List it first in its target's sources, and that target first.";

static const struct {
    const char *drivers;
    const char *object_folder; /* a part of the path of every object, whatever the driver */
    const char *order;         /* see order_advice */
} SYSTEMS[SYSTEM_COUNT] = {
    [SYSTEM_OTHER] = {"", .order = "Put it first in the list of jobs."},
    [SYSTEM_MAKE] = {"make gmake bmake",
                     .order = "List it first among the prerequisites in the makefile."},
    [SYSTEM_NINJA] = {"ninja ninja-build samu",
                      .order = "Put its build statement first in the manifest."},
    [SYSTEM_CMAKE] = {"", "CMakeFiles/", SOURCE_FIRST},
    [SYSTEM_MESON] = {"", ".p/", SOURCE_FIRST},
    [SYSTEM_CARGO] = {"cargo"},
    [SYSTEM_GO] = {"go"},
    [SYSTEM_CTEST] = {"ctest", .order = "Give its test the highest COST property."},
};

BuildSystem build_system_of(const char *driver, const char *object)
{
    BuildSystem found = SYSTEM_OTHER;
    for (BuildSystem system = 0; system < SYSTEM_COUNT; system++) {
        const char *folder = SYSTEMS[system].object_folder;
        if (folder != nullptr && object != nullptr && strstr(object, folder) != nullptr)
            return system;
        if (is_listed(driver, SYSTEMS[system].drivers))
            found = system;
    }
    return found;
}

const char *order_advice(const char *driver, const char *object, LateReason reason)
{
    BuildSystem system = build_system_of(driver, object);
    /* Since its version 1.12, the manifest's order only breaks ties. */
    if (reason == LATE_BY_DEPTH && build_system_of(driver, nullptr) == SYSTEM_NINJA)
        return "Ninja prefers jobs with more steps after them: move it to a library that the "
               "others link.";
    if (reason == LATE_DRIVER && system == SYSTEM_MAKE)
        return "List it first among its makefile's prerequisites, and that sub-make first.";
    return SYSTEMS[system].order;
}

ExtensionAdvice extension_advice(char *const *argv, bool by_extension, int slots)
{
    while (*argv != nullptr &&
           !is_listed(path_name(*argv), "setup.py _in_process.py build_ext bdist_wheel"))
        argv++;
    if (*argv == nullptr)
        return (ExtensionAdvice){};
    if (!by_extension)
        return (ExtensionAdvice){
            "pybind11's ParallelCompile",
            "Call it in setup.py: setuptools itself runs only whole extensions side by side."};
    g_autofree char *option = g_strdup_printf("build_ext -j%d", slots);
    return (ExtensionAdvice){g_intern_string(option),
                             "Under pip, set parallel in setup.cfg's [build_ext]."};
}
