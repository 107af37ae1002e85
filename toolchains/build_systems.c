#include "toolchains/build_systems.h"

#include <string.h>

#include "base/word_lists.h"

static const char SOURCE_FIRST[] = "List it first in its target's sources, and that target first.";

static const struct {
    const char *drivers;
    const char *object_folder; /* a part of the path of every object, whatever the driver */
    const char *order;         /* see order_advice */
    const char *nested_order;
} SYSTEMS[SYSTEM_COUNT] = {
    [SYSTEM_OTHER] = {"", .order = "Put it first in the list of jobs."},
    [SYSTEM_MAKE] = {"make gmake bmake",
                     .order = "List it first among the prerequisites in the makefile.",
                     .nested_order = "List it first among the prerequisites in its makefile, and "
                                     "its sub-make first in the one above."},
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

const char *order_advice(BuildSystem system, bool is_nested)
{
    const char *nested = is_nested ? SYSTEMS[system].nested_order : nullptr;
    return nested ?: SYSTEMS[system].order;
}
