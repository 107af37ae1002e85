"""The projects on which bench/headers.py scores `buildstat headers`."""

from dataclasses import dataclass
from pathlib import Path

from workloads import (
    BENCH,
    DELETE_OBJECTS,
    GOOGLETEST_SOURCE,
    LIBIBERTY,
    Package,
    SourcePackage,
    Workload,
    made_once,
)


@dataclass(frozen=True)
class Project:
    workload: Workload
    prelude: str = ""  # a header that the others need before them, as an #include line has it


# Headers whose size says nothing of their cost, each with the sources that include it.
PLANTED_SOURCES = range(12)
PLANTED_HEADERS = {
    "common.h": ("#include <string>", PLANTED_SOURCES),
    "comments.h": ("// a line of comment\n" * 20_000, PLANTED_SOURCES),
    "disabled.h": ("#if 0\n" + "int f(int a) { return a; }\n" * 10_000 + "#endif", PLANTED_SOURCES),
    "cheap.h": ("#include <regex>", range(3)),
    "evaluated.h": (
        "constexpr int spin() { int s = 0; for (int i = 0; i < 200000; i++) s ^= i; return s; }\n"
        "constexpr int spun = spin();",
        range(2, 6),
    ),
    "instantiated.h": (
        "template <int A, int B> constexpr int grid = grid<A - 1, B> ^ grid<A, B - 1>;\n"
        "template <int A> constexpr int grid<A, 0> = 1;\n"
        "template <int B> constexpr int grid<0, B> = 1;\n"
        "static_assert(grid<120, 120> < 2);",
        range(6, 9),
    ),
    **{
        f"declarations{n}.h": ("".join(f"int d{n}_{i}();\n" for i in range(500)), PLANTED_SOURCES)
        for n in range(6)
    },
}


class Planted(Package):
    def source(self) -> Path:
        return made_once(BENCH / "source" / self.name, write_planted)


def write_planted(folder: Path) -> None:
    for name, (text, _) in PLANTED_HEADERS.items():
        (folder / name).write_text(f"#pragma once\n{text}\n")
    for n in PLANTED_SOURCES:
        lines = [f'#include "{h}"\n' for h, (_, users) in PLANTED_HEADERS.items() if n in users]
        (folder / f"f{n}.cc").write_text("".join(lines) + f"int f{n}() {{ return {n}; }}\n")
    (folder / "Makefile").write_text(f"all: {' '.join(f'f{n}.o' for n in PLANTED_SOURCES)}\n")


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
    make("planted", Planted("planted-headers", ""), 'cp "$SOURCE"/* .'),
    cmake(
        "yaml-cpp",
        SourcePackage("yaml-cpp"),
        "-DCMAKE_BUILD_TYPE=Release -DYAML_CPP_BUILD_TESTS=OFF",
    ),
    cmake(
        "ninja-build",
        SourcePackage("ninja-build"),
        "-DCMAKE_BUILD_TYPE=Debug -DBUILD_TESTING=OFF",
    ),
    Project(
        Workload(
            "cppunit",
            SourcePackage("cppunit"),
            configure='cp -a "$SOURCE"/. .; ./configure --disable-static --disable-doxygen',
            build="make -s -C src/cppunit",
            clean="make -s -C src/cppunit clean",
        )
    ),
    cmake("libuv1", SourcePackage("libuv1"), "-DCMAKE_BUILD_TYPE=Release", "uv_run_tests_a"),
]

# Nothing is tuned on these, so only their figures say how other projects will do.
HELD_OUT = [
    # Debian's patch looks for the bundled UTF-8 library under another name.
    Project(
        Workload(
            "taglib",
            SourcePackage("taglib"),
            configure='ln -s "$SOURCE"/3rdparty/utf8-cpp utf8\n'
            'cmake -Wno-deprecated -GNinja -DBUILD_TESTING=OFF -DWITH_ZLIB=OFF "$SOURCE"',
            build="ninja tag",
            clean="ninja -t clean",
        )
    ),
    cmake(
        "jsoncpp",
        SourcePackage("libjsoncpp"),
        "-DCMAKE_BUILD_TYPE=Release -DBUILD_STATIC_LIBS=OFF -DBUILD_OBJECT_LIBS=OFF "
        "-DJSONCPP_WITH_EXAMPLE=ON -DJSONCPP_WITH_POST_BUILD_UNITTEST=OFF -DCCACHE_EXECUTABLE=",
    ),
    # It was written for C++98.
    make(
        "ragel",
        SourcePackage("ragel"),
        'cp -a "$SOURCE"/. .; ./configure CXXFLAGS="-std=gnu++98 -O0"',
        targets="-C ragel",
    ),
    cmake(
        "libevent",
        SourcePackage("libevent"),
        "-DCMAKE_BUILD_TYPE=Release -DEVENT__LIBRARY_TYPE=STATIC -DEVENT__DISABLE_OPENSSL=ON "
        "-DEVENT__DISABLE_REGRESS=ON",
    ),
]

SETS = {"tuning": TUNING, "held-out": HELD_OUT}
