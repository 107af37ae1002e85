"""The projects on which bench/headers.py scores `buildstat headers`."""

from dataclasses import dataclass

from workloads import (
    DELETE_OBJECTS,
    GOOGLETEST_SOURCE,
    LIBIBERTY,
    Package,
    SourcePackage,
    Workload,
)


@dataclass(frozen=True)
class Project:
    workload: Workload
    prelude: str = ""  # a header that the others need before them, as an #include line has it


def cmake(name: str, package: Package, options: str = "", targets: str = "") -> Project:
    configure = f'cmake -Wno-deprecated -GNinja {options} "$SOURCE"'
    return Project(Workload(name, package, configure, f"ninja {targets}", "ninja -t clean"))


def make(name: str, package: Package, setup: str, targets: str = "", prelude: str = "") -> Project:
    return Project(Workload(name, package, setup, f"make -s {targets}", DELETE_OBJECTS), prelude)


# The constants in toolchains/compile_times.c and report/analysis/headers/ may be chosen with these
# in view.
TUNING = [
    cmake("googletest", GOOGLETEST_SOURCE, "-Dgtest_build_samples=ON -DBUILD_GMOCK=OFF"),
    cmake(
        "leveldb",
        SourcePackage("leveldb"),
        "-DCMAKE_BUILD_TYPE=Release -DLEVELDB_BUILD_TESTS=OFF -DLEVELDB_BUILD_BENCHMARKS=OFF",
        "leveldb",
    ),
    # Debian leaves out three generated tables.
    make(
        "re2",
        SourcePackage("re2"),
        'cp -r "$SOURCE"/* .; cd re2; touch perl_groups.cc unicode_casefold.cc unicode_groups.cc',
        targets="obj/libre2.a",
    ),
    Project(LIBIBERTY, '"config.h"'),
]

# Nothing is tuned on these, so only their figures say how other projects will do.
HELD_OUT: list[Project] = []

SETS = {"tuning": TUNING, "held-out": HELD_OUT}
