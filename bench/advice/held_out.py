"""The builds on which the advice is judged. No rule or constant may be chosen with them in view."""

from advice.build import (
    CMAKE, FOUR_JOBS, MAKE, MANY_JOBS, MESON_SETUP, NINJA, ONE_CORE, ONE_JOB, Build, Fix, Setting,
)
from advice.projects.applications import (
    cargo_client, cargo_utilities, cmake_daemon, go_messages, make_emulator, make_plugins,
    script_search_indexes,
)
from advice.projects.make import automake_project, make_folders, make_fortran, make_program
from advice.projects.manifests import (
    CMAKE_HEADER, GENERATOR, cmake_cxx_library, cmake_libraries,
    cmake_tested_library, meson_components,
)
from advice.projects.packages import (
    cargo_application, cargo_workspace, go_packages, setuptools_package,
)
from advice.projects.products import (
    RUST_PROBE, cargo_crates, cargo_native_library, make_library_with_tests, meson_media_server,
)
from advice.projects.sources import (
    MAIN, Files, Folders, Sizes, c_sources, growing_graph, inside, layers, objects, skewed,
    words,
)
from advice.tuning.cures import FIXED, branching_code
from advice.tuning.real import GIT_SETUP, ZEROMQ_SETUP
from workloads import (
    DOUBLE_CONVERSION, LEVELDB, LIBARCHIVE, LIBARCHIVE_OBJECT, PCRE2, YAML_CPP, SourcePackage,
    Workload,
)

ANY_JOBS = r"-j ?\d|--parallel|--jobs"


def make_generated_config(plain: Sizes, users: Sizes) -> Files:
    """Every object waits for the generated header, as is usual, though only some include it."""
    own = c_sources("util", plain) | c_sources("feature", users, '#include "config.h"')
    rules = (
        f"{objects(own)}: | config.h\nconfig.h: mkconfig\n\t./mkconfig >$@\n"
        "mkconfig: mkconfig.c\n\t$(CC) -MMD $< -o $@\n"
    )
    return make_program(own, rules) | {"mkconfig.c": GENERATOR}


def make_amalgamation(sizes: Sizes, vendored: int) -> Files:
    """A library that comes as one large source is listed after the program's own."""
    own, large = c_sources("app", sizes), c_sources("vendor", [vendored])
    return make_program(own | large) | {"first.mk": make_program(large | own)["Makefile"]}


def make_downloads(folders: Folders, waits_s: list[float]) -> Files:
    """Each dependency is fetched, which is a sleep here, then unpacked and built."""
    makefile = f"all: {' '.join(f'{folder}.built' for folder in folders)}\n"
    for folder, wait_s in zip(folders, waits_s, strict=True):
        makefile += f"{folder}.tar:\n\tsleep {wait_s} && tar cf $@ -C mirror {folder}\n"
    makefile += "%.built: %.tar\n\ttar xf $<\n\t$(MAKE) -C $*\n\ttouch $@\n"
    return inside("mirror", make_folders(folders, "")) | {"Makefile": makefile}


def cmake_external_project(own: Sizes, vendored: Sizes) -> Files:
    """The dependency's own Make takes its -j from $VENDOR_JOBS."""
    sources = c_sources("app", own) | {"main.c": MAIN}
    text = (
        f"{CMAKE_HEADER}project(app C)\ninclude(ExternalProject)\n"
        "ExternalProject_Add(codec SOURCE_DIR ${CMAKE_SOURCE_DIR}/codec BUILD_IN_SOURCE ON\n"
        '    CONFIGURE_COMMAND "" BUILD_COMMAND sh build.sh INSTALL_COMMAND ""\n'
        "    BUILD_BYPRODUCTS <SOURCE_DIR>/libcodec.a)\n"
        f"add_executable(app {' '.join(sources)})\nadd_dependencies(app codec)\n"
        "target_link_libraries(app ${CMAKE_SOURCE_DIR}/codec/libcodec.a)\n"
    )
    return sources | make_folders({"codec": vendored}, "") | {
        "CMakeLists.txt": text, "codec/build.sh": 'exec make -j"$VENDOR_JOBS"\n',
    }


def cmake_engine(sizes: Sizes) -> Files:
    """A shared library, and a small program that uses it."""
    own = {f"engine{n}.c": branching_code(f"engine{n}", size) for n, size in enumerate(sizes)}
    text = (
        f"{CMAKE_HEADER}project(engine C)\nadd_library(engine SHARED {' '.join(own)})\n"
        "add_executable(shell main.c)\ntarget_link_libraries(shell engine)\n"
    )
    main = f"int put(int s, int *v) {{ return s + *v; }}\n{MAIN}"
    return own | {"main.c": main, "CMakeLists.txt": text}


def script_two_configurations(sizes: Sizes) -> Files:
    """A debug build and then a release build, each linked, run and packed."""
    script = (
        "for level in 0 2; do\n    mkdir O$level; cd O$level\n"
        '    ls ../*.c | xargs -n1 -P"$1" gcc -g -O$level -c\n'
        "    gcc *.o -o program; ./program\n    cd ..; tar czf O$level.tar.gz O$level\ndone\n"
    )
    return c_sources("unit", sizes) | {"main.c": MAIN, "ci.sh": script}


STRETCHED = [
    Build(
        "make-generated-config", "make gcc", MAKE, FOUR_JOBS,
        files=make_generated_config(skewed(17, 5, seed=101), skewed(21, 7, seed=102)),
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "cmake-plugins", "cmake ninja gcc", CMAKE, FOUR_JOBS,
        files=cmake_libraries(growing_graph(10, seed=103), sources=3),
        setup="cmake -B out -GNinja -DCMAKE_BUILD_TYPE=MinSizeRel",
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "meson-components", "meson ninja gcc", NINJA + " -C out", FOUR_JOBS,
        files=meson_components(
            {
                "core": skewed(13, 8, seed=104), "io": skewed(6, 5, seed=105),
                "model": skewed(11, 5, seed=106), "view": skewed(5, 5, seed=107),
            }
        ),
        setup=MESON_SETUP, stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "cargo-many-crates", "cargo", "RUSTC_WRAPPER=stretch cargo build --offline -j{jobs}",
        FOUR_JOBS, files=cargo_workspace(growing_graph(20, seed=108), functions=1),
        stretched=True, predicted_jobs=(16,),
    ),
    Build(
        "go-pyramid", "go", "go build -toolexec stretch -gcflags=-c=1 -p {jobs} ./...", FOUR_JOBS,
        files=go_packages(
            layers([26, 11, 4, 1], seed=109), [12 * size for size in skewed(42, 7, seed=110)]
        ),
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    # As with crates from a registry, a macro and two build scripts hold up what needs them.
    Build(
        "cargo-dependency-tree", "cargo", "RUSTC_WRAPPER=stretch cargo build --offline -j{jobs}",
        FOUR_JOBS,
        files=cargo_crates(
            {
                "tokens": (1, ""), "syntax": (4, "tokens"), "derive": (0, "syntax tokens"),
                "system": (2, ""), "bytes": (2, ""), "digits": (1, ""), "flags": (1, ""),
                "logging": (1, ""), "hashing": (2, ""), "unicode": (3, ""), "colour": (1, ""),
                "search": (2, ""), "pattern": (6, "search unicode"), "random": (1, "system"),
                "clock": (2, "system digits"), "poll": (2, "system logging flags"),
                "runtime": (5, "poll bytes"), "table": (2, "hashing"), "url": (2, "unicode"),
                "options": (3, "colour unicode"), "json": (3, "derive digits table"),
                "http": (4, "runtime url table"),
                "fetcher": (2, "http json options pattern clock random"),
            },
            macros="derive", programs="fetcher",
        )
        | {"tokens/build.rs": RUST_PROBE, "system/build.rs": RUST_PROBE},
        stretched=True, predicted_jobs=(16,),
    ),
    Build(
        "meson-media-server", "meson ninja gcc", NINJA + " -C out", FOUR_JOBS,
        files=meson_media_server(
            base=skewed(7, 4, seed=201), core=skewed(12, 7, seed=202),
            plugins={"ogg": [2, 1, 4], "wave": [1], "rtp": [3, 1]}, tools=[2, 1, 1],
        ),
        setup=MESON_SETUP, stretched=True, predicted_jobs=MANY_JOBS,
    ),
]

HEALTHY = [
    Build(
        "make-fortran-solver", "make gfortran", MAKE, ONE_CORE,
        files=make_fortran(layers([1, 4, 1, 3, 1], seed=111), functions=9),
    ),
    Build(
        "automake-tool", "make gcc autoreconf automake libtoolize", MAKE, ONE_CORE,
        files=automake_project([21, 4, 9], [5, 26, 3, 12, 7]),
        setup="autoreconf -i; ./configure --disable-static",
    ),
    Build(
        "script-configurations", "sh xargs gcc tar gzip", "sh -e ci.sh {jobs}", ONE_JOB,
        files=script_two_configurations([9, 34, 5, 17, 12, 6, 23, 8]),
    ),
    Build(
        "cargo-database", "cargo cc ar", "cargo build --release --offline -j{jobs}",
        ONE_JOB + ONE_CORE,
        files=cargo_crates(
            {
                "derive": (0, ""), "codec": (9, ""), "compress": (2, ""),
                "schema": (6, "derive codec"), "storage": (16, "compress codec"),
                "query": (22, "schema"), "server": (10, "storage query"), "shell": (4, "query"),
            },
            macros="derive", programs="server shell",
        )
        | cargo_native_library("compress", [18, 7, 12]),
    ),
    Build(
        "cmake-broker", "cmake make g++", CMAKE, ONE_JOB,
        files=cmake_daemon("queue clock print index owner log order text maths".split()),
        setup="CXX=g++ cmake -B out -DCMAKE_BUILD_TYPE=RelWithDebInfo", tight_mib=(340,),
    ),
    Build(
        "cargo-workbench", "cargo cc", "cargo build --offline -j{jobs}",
        files=cargo_utilities([7, 19, 4, 12, 28, 3, 9, 15, 6]), tight_mib=(224,),
    ),
    Build(
        "cargo-protocols", "cargo", "cargo build --offline -j{jobs}", ONE_JOB,
        files=cargo_client([16, 4, 9, 25, 6, 12, 3, 19, 7, 10]), tight_mib=(208,),
    ),
    Build(
        "make-codecs", "make g++", MAKE, ONE_CORE,
        files=make_plugins("text maths index print owner queue log order text".split()),
        tight_mib=(160,),
    ),
    Build(
        "go-schemas", "go", "go build -p {jobs} ./...",
        files=go_messages([90, 30, 140, 55, 25, 110, 70, 40, 160, 60, 35]), tight_mib=(160,),
    ),
    Build(
        "script-catalogues", "sh xargs python3 tar", "sh -e site.sh {jobs}",
        files=script_search_indexes([85, 50, 130, 75, 105, 45, 115, 65, 90]), tight_mib=(640,),
    ),
    Build(
        "make-handheld", "make gcc", MAKE, ONE_JOB,
        files=make_emulator([120, 40, 75, 200, 25, 95, 60, 150, 50], fonts_kib=[96]),
        tight_mib=(88,),
    ),
]

FAULTY = [
    # Listed as c++, the compiler stays in the page cache. So it is killed, where it would thrash.
    Build(
        "cmake-killed", "cmake ninja c++", CMAKE, (Setting(jobs=10, memory_mib=160),),
        files=cmake_cxx_library(
            "map string vector memory set list unordered_map deque array tuple".split()
        ),
        setup="cmake -B out -GNinja -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_STANDARD=17",
        fault="the host's -j in a small container", tight_mib=(160,),
    ),
    Build(
        "cmake-without-jobs", "cmake make gcc", "cmake --build out",
        files=cmake_tested_library([19, 8, 31, 12, 6, 14], [5, 9, 4, 7]),
        setup="cmake -B out -DCMAKE_BUILD_TYPE=RelWithDebInfo",
        fault="no -j is given", fix=Fix(CMAKE, ANY_JOBS),
    ),
    Build(
        "cmake-external-project", "cmake ninja make gcc ar",
        "VENDOR_JOBS={jobs} ninja -j2 -C out", ONE_JOB,
        files=cmake_external_project([13, 7, 16, 9], [18, 25, 9, 14, 21, 6, 12, 17]),
        setup="cmake -B out -GNinja -DCMAKE_BUILD_TYPE=Release",
        fault="an external project is built with one job",
    ),
    Build(
        "cargo-configured-jobs", "cargo", "cargo build --offline",
        files=cargo_application([30, 9, 44, 16, 25, 6])
        | {".cargo/config.toml": "[build]\njobs = 1\n"},
        fault="jobs = 1 in Cargo's configuration",
        fix=Fix("cargo build --offline -j{jobs}", rf"config\.toml|build\.jobs|{ANY_JOBS}"),
    ),
    Build(
        "make-downloads", "make gcc ar tar", MAKE,
        files=make_downloads(
            {"json": [17, 8], "tls": [24, 13, 19, 7], "zip": [15, 11], "log": [9], "db": [28, 10]},
            waits_s=[0.3, 0.8, 0.4, 0.25, 0.6],
        ),
        fault="downloads hold the slots",
    ),
    # The library fits at this -j, so the kill comes late, with some tests not yet begun.
    Build(
        "make-killed-tests", "make cc c++ ar", MAKE, (Setting(jobs=6, memory_mib=240),),
        files=make_library_with_tests(
            [6, 14, 3, 9, 5, 11, 4], "index print queue paths text owner order log".split()
        ),
        fault="a -j that suits the library, but not its tests", tight_mib=(240,),
    ),
]

CURES = [
    Build(
        "cmake-serial-lto", "cmake ninja make gcc", NINJA + " -C serial",
        files=cmake_engine([95, 20, 60, 35, 110, 15, 45]),
        setup="export CMAKE_GENERATOR=Ninja\n"
        "CFLAGS='-O2 -flto' cmake -B serial; CFLAGS='-O2 -flto=auto' cmake -B auto",
        fault="-flto in CFLAGS", fix=Fix(NINJA + " -C auto", "-flto=auto"), cure="serial_lto",
    ),
    Build(
        "make-amalgamation", "make gcc", MAKE,
        files=make_amalgamation([14, 5, 22, 9, 7, 17, 4, 11, 8], vendored=115),
        fault="a large vendored source is listed last", cure="late_start", twins=(FIXED,),
        fix=Fix(MAKE + " -f first.mk", r"vendor0\.c first"),
    ),
    Build(
        "setuptools-in-place", "python3 gcc", "python3 setup.py build_ext --inplace",
        files=setuptools_package(
            {"linalg": [24, 15, 9], "parser": [27], "random": [11, 14], "sparse": [19], "io": [6]}
        ),
        fault="a serial driver", cure="serial_extensions", twins=(FIXED,),
        fix=Fix("python3 setup.py build_ext --inplace -j{jobs}", "build_ext -j"),
    ),
]

LEVELDB_FILES = "builder db_iter dumpfile filename log_reader memtable repair write_batch".split()
YAML_CPP_FILES = "convert directives emit exp node nodeevents parse regex_yaml simplekey".split()
LIBARCHIVE_FILES = "acl entry match pathmatch read read_disk_posix string util write".split()
PCRE2_FILES = "auto_possess convert dfa_match study substitute substring valid_utf xclass".split()


def part_of_cmake(workload: Workload, targets: str, memory_mib: int, how: Setting) -> Build:
    """Finding the highest -j that fits takes a dozen runs, so this is only a part."""
    return Build(
        f"{workload.name}-part", "ninja gcc g++ cmake", f"{NINJA} {targets}", (how,),
        package=workload.package, setup=workload.configure, tight_mib=(memory_mib,),
    )


REAL_PARTS = [
    part_of_cmake(
        LEVELDB, words("CMakeFiles/leveldb.dir/db/{}.cc.o", LEVELDB_FILES), 384, Setting(2)
    ),
    part_of_cmake(
        YAML_CPP, words("CMakeFiles/yaml-cpp.dir/src/{}.cpp.o", YAML_CPP_FILES), 448, Setting(1)
    ),
    part_of_cmake(LIBARCHIVE, words(LIBARCHIVE_OBJECT, LIBARCHIVE_FILES), 112, Setting(2)),
    part_of_cmake(
        PCRE2, words("CMakeFiles/pcre2-8-static.dir/src/pcre2_{}.c.o", PCRE2_FILES), 96, Setting(1)
    ),
    part_of_cmake(DOUBLE_CONVERSION, "double-conversion", 160, Setting(2, cpus=1)),
]

# Each takes just over a minute as it is recorded.
REAL = [
    Build(
        "libxml2", "make gcc autoreconf automake libtoolize pkg-config",
        MAKE + " xmllint xmlcatalog runtest runsuite runxmlconf testchar testdict testlimits"
        " testrecurse testHTML testSAX testXPath testReader testC14N",
        ONE_JOB, package=SourcePackage("libxml2"),
        setup='cp -a "$SOURCE"/. .; autoreconf -fi\n'
        "./configure --without-python --disable-static CFLAGS='-g -O3 -funroll-loops'",
    ),
    Build(
        "zeromq", "cmake ninja g++", NINJA, ONE_CORE,
        package=SourcePackage("zeromq3"), setup=ZEROMQ_SETUP,
    ),
    Build(
        "git", "make gcc ar", MAKE + " git", ONE_JOB, package=SourcePackage("git"),
        setup=GIT_SETUP + "echo 'CFLAGS = -g -O0' >>config.mak",
    ),
]

HELD_OUT = STRETCHED + HEALTHY + FAULTY + CURES + REAL_PARTS + REAL
