"""The builds on which the advice is judged. No rule or constant may be chosen with them in view."""

from advice import held_out_projects as projects
from advice.build import Build, Fix, Setting
from advice.held_out_projects import growing_graph, skewed, sources
from workloads import GOOGLETEST_SOURCE, LINUX

ONE_JOB = (Setting(jobs=1),)
ONE_CORE = (Setting(jobs=2, cpus=1),)
FOUR_JOBS = (Setting(jobs=4),)
MANY_JOBS = 16, 64

MAKE = "make -j{jobs}"
NINJA = "ninja -j{jobs}"
CMAKE = "cmake --build out -j{jobs}"
# Without CC, Meson uses ccache where it finds one.
MESON_SETUP = "CC=gcc meson setup out"

STRETCHED = [
    # No file shows the order of these folders.
    Build(
        "make-phony-folders", "make gcc ar", MAKE, FOUR_JOBS,
        files=projects.make_folders(
            {
                "base": skewed(8, 3, seed=11), "net": skewed(9, 4, seed=12),
                "store": skewed(7, 4, seed=13), "ui": skewed(10, 3, seed=14),
            },
            "FOLDERS = base net store ui\n.PHONY: all $(FOLDERS)\nall: $(FOLDERS)\n"
            "net store: base\nui: net\n$(FOLDERS):\n\t$(MAKE) -C $@\n",
        ),
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "make-long-file", "make gcc", MAKE, FOUR_JOBS,
        files=projects.make_program(
            sources("early", skewed(22, 4, seed=15)) | sources("long", [12])
            | sources("late", skewed(10, 4, seed=16))
        ),
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "cmake-tested-library", "cmake ninja gcc", CMAKE, FOUR_JOBS,
        files=projects.cmake_tested_library(skewed(16, 9, seed=17), skewed(10, 3, seed=18)),
        setup="cmake -B out -GNinja -DCMAKE_BUILD_TYPE=RelWithDebInfo",
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "meson-generated-table", "meson ninja gcc", NINJA + " -C out", FOUR_JOBS,
        files=projects.meson_generated_table(skewed(14, 7, seed=19), skewed(16, 4, seed=20)),
        setup=MESON_SETUP, stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "go-service", "go", "go build -toolexec stretch -gcflags=-c=1 -p {jobs} ./...", FOUR_JOBS,
        files=projects.go_packages(
            growing_graph(36, seed=21), [10 * size for size in skewed(36, 6, seed=22)]
        ),
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
]

SMALL = [
    Build(
        "automake-libtool", "make gcc autoreconf automake libtoolize", MAKE, ONE_JOB,
        files=projects.automake_project([8, 3, 5, 2], [7, 4]), setup="autoreconf -i; ./configure",
    ),
    Build(
        "make-folder-loop", "make gcc ar", MAKE, FOUR_JOBS,
        files=projects.make_folders(
            {"audio": [24], "image": [26, 3], "text": [20], "video": [28, 2]},
            "FOLDERS = audio image text video\n.PHONY: loop together $(FOLDERS)\n"
            "loop:\n\tfor d in $(FOLDERS); do $(MAKE) -C $$d || exit; done\n"
            "together: $(FOLDERS)\n$(FOLDERS):\n\t$(MAKE) -C $@\n",
        ),
        fault="a shell loop runs the sub-makes",
        fix=Fix(MAKE + " together", r"one by one|one at a time|\bloop\b"),
    ),
    Build(
        "make-serial-submake", "make gcc ar", MAKE,
        files=projects.make_folders(
            {"vendor": [14, 9, 20, 6, 12, 16, 8], "own": [10, 7]},
            "SERIAL = -j1\n.PHONY: all vendor own\nall: vendor own\n"
            "vendor:\n\t$(MAKE) $(SERIAL) -C $@\nown:\n\t$(MAKE) -C $@\n",
        ),
        fault="a sub-make is given -j1", fix=Fix(MAKE + " SERIAL=", r"-j ?1\b|jobserver"),
    ),
    Build(
        "make-interpreter", "make gcc bison flex", MAKE,
        files=projects.make_interpreter([30, 8, 14, 5, 11, 20, 4]), predicted_jobs=(1,),
    ),
    Build(
        "make-fortran", "make gfortran", MAKE, ONE_JOB,
        files=projects.make_fortran(growing_graph(9, seed=23), functions=5),
    ),
    Build(
        "make-slow-checks", "make gcc", MAKE + " check",
        files=projects.make_program(
            sources("unit", [10, 6, 12, 5]),
            "check: 0.3.ok 0.15.ok 0.4.ok 0.2.ok 0.35.ok 0.25.ok\n"
            "%.ok: program\n\t./program && sleep $* && touch $@\n",
        ),
        fault="tests that wait hold the slots", predicted_jobs=(8,),
    ),
    Build(
        "ninja-console", "ninja gcc", NINJA, FOUR_JOBS,
        files=projects.ninja_console([18, 6, 25, 9, 12, 4, 15]),
        fault="compiles are in the console pool",
        fix=Fix(NINJA + " -f fixed.ninja", r"\bpool\b|\bconsole\b"),
    ),
    Build(
        "ninja-lto", "ninja gcc", NINJA, ONE_CORE,
        files=projects.ninja_project(sources("unit", [12, 7, 16, 5, 9, 11]), "gcc -O2 -flto"),
    ),
    Build(
        "ninja-killed", "ninja python3", NINJA, (Setting(jobs=6, memory_mib=260),),
        files=projects.ninja_assets([70, 110, 55, 130, 80, 60, 95]),
        fault="too many jobs for the memory", tight_mib=(260,),
    ),
    Build(
        "cmake-cxx", "cmake make g++", "CMAKE_BUILD_PARALLEL_LEVEL={jobs} cmake --build out",
        files=projects.cmake_cxx_library(
            ["vector", "memory", "cstdio", "map", "cstring", "string", "array", "list"]
        ),
        setup="cmake -B out -DCMAKE_BUILD_TYPE=Debug", tight_mib=(140,),
    ),
    Build(
        "meson-tools", "meson ninja gcc", "meson compile -C out -j{jobs}", ONE_CORE,
        files=projects.meson_tools([9, 5, 14, 6, 8, 11, 5, 7, 10]), setup=MESON_SETUP,
        tight_mib=(100,),
    ),
    Build(
        "cargo-application", "cargo", "cargo build --offline -j{jobs}", ONE_JOB,
        files=projects.cargo_application([12, 4, 20, 7, 3]),
    ),
    Build(
        "go-one-core", "go", "go build -p {jobs} ./...", ONE_CORE,
        files=projects.go_packages(
            growing_graph(10, seed=24), [100 * size for size in skewed(10, 4, seed=25)]
        ),
    ),
    Build(
        "setuptools-package", "python3 gcc", "python3 setup.py build -j{jobs}", ONE_JOB,
        files=projects.setuptools_package({"core": [14, 8, 11], "codec": [12, 6], "fast": [5]}),
    ),
    Build(
        "script-release", "sh make gcc tar xz", "sh -e release.sh {jobs}", ONE_JOB,
        files=projects.script_release([16, 7, 12, 20, 5, 9]),
    ),
    Build(
        "script-assets", "python3", "python3 assets.py -j {jobs}",
        files=projects.script_assets([40, 25, 90, 30, 45, 20, 70, 35, 50, 30]),
        tight_mib=(140, 190),
    ),
]

# These take just over a minute as they are recorded.
REAL = [
    Build(
        "googletest-samples", "cmake make g++", CMAKE, ONE_JOB,
        package=GOOGLETEST_SOURCE,
        setup='cmake -B out -Wno-deprecated -DCMAKE_BUILD_TYPE=RelWithDebInfo '
        '-DCMAKE_CXX_STANDARD=23 -Dgtest_build_samples=ON "$SOURCE"',
    ),
    Build(
        "kernel-platform", "make gcc flex bison bc", MAKE + " arch/x86/ drivers/ fs/ lib/",
        package=LINUX, setup='make -C "$SOURCE" O="$PWD" tinyconfig; make -j2 prepare',
    ),
]

HELD_OUT = STRETCHED + SMALL + REAL
