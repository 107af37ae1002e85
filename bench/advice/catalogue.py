"""The builds. build.py says what each field means."""

from advice import projects
from advice.build import Build, Fix, Setting
from advice.cures import CURES
from advice.held_out import HELD_OUT
from advice.projects import chain, independent, layers, names
from workloads import BINUTILS, LINUX, Package

GDB = Package("gdb-source", "gdb.tar.*")

ONE_JOB = (Setting(jobs=1),)
ONE_CORE = (Setting(jobs=2, cpus=1),)
FOUR_JOBS = (Setting(jobs=4),)
MANY_JOBS = 16, 64

MAKE = "make -j{jobs}"
NINJA = "ninja -j{jobs}"
NINJA_COMPILE = "gcc -O2 -c $out.c -o $out"
ONE_BY_ONE = "one by one|one at a time"

# The product's rules and constants may be chosen with these in view.
TUNING = [
    Build(
        "make-wide", "make gcc", MAKE, ONE_JOB + ONE_CORE,
        files=projects.make_objects(8), tight_mib=(48,),
    ),
    Build(
        "make-lock", "make gcc flock", MAKE,
        files=projects.make_objects(4, "LAUNCHER = flock L"),
        fault="every recipe takes one lock", fix=Fix(MAKE + " LAUNCHER=", r"\block\b"),
    ),
    Build(
        "make-load-limit", "make gcc", MAKE + " -l 0.1", (Setting(jobs=8),),
        files=projects.make_objects(6),
        fault="-l admits one job", fix=Fix(MAKE, r"(?<!\w)-l\b|load (limit|average)"),
    ),
    Build(
        "make-notparallel", "make gcc", MAKE,
        files=projects.make_objects(6, "ifndef FIXED\n.NOTPARALLEL:\nendif"),
        fault=".NOTPARALLEL", fix=Fix(MAKE + " FIXED=1", "NOTPARALLEL"),
    ),
    Build(
        "make-fakeroot", "make gcc fakeroot", "fakeroot " + MAKE, ONE_JOB,
        files=projects.make_objects(4, ".DEFAULT_GOAL = one\none:\n\tgcc -O2 -c *.c"),
    ),
    Build(
        "make-configure-chain", "make gcc", MAKE, ONE_JOB + (Setting(jobs=2),),
        files=projects.make_configure_chain(steps=3, count=1),
    ),
    Build(
        "make-precompiled-header", "make g++", MAKE, ONE_JOB,
        files=projects.make_precompiled_header(4),
    ),
    Build("make-modules", "make g++", MAKE, ONE_JOB, files=projects.make_modules(chain(5))),
    Build(
        "make-generated-headers", "make gcc", MAKE, FOUR_JOBS,
        files=projects.make_generated_headers(layers([20, 3, 24, 12], seed=1), seed=1),
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "make-oom", "make python3", MAKE, (Setting(jobs=8, memory_mib=300),),
        files=projects.make_growing_jobs([80] * 8),
        fault="too many jobs for the memory", tight_mib=(300,),
    ),
    Build(
        "make-mixed-sizes", "make python3", MAKE,
        files=projects.make_growing_jobs([10, 60, 10, 10, 60, 10, 10, 60, 10, 60]),
        tight_mib=(180, 260),
    ),
    Build(
        "ninja-pool", "ninja gcc", NINJA,
        files=projects.c_files(6) | {
            "build.ninja": projects.ninja_jobs(names(6), NINJA_COMPILE, pool_depth=1),
            "fixed.ninja": projects.ninja_jobs(names(6), NINJA_COMPILE),
        },
        fault="a pool of depth 1", fix=Fix(NINJA + " -f fixed.ninja", r"\bpool\b"),
    ),
    Build(
        "ninja-under-make", "ninja make", MAKE,
        files={
            "Makefile": "all:\n\t+ninja\n",
            "build.ninja": projects.ninja_jobs(names(12), "sleep 0.3; touch $out"),
        },
        predicted_jobs=(12,),
    ),
    Build(
        "ninja-nested", "ninja gcc", NINJA, FOUR_JOBS,
        files={
            f"{part}/{path}": text
            for part in names(4)
            for path, text in projects.c_files(3).items()
        } | {
            "build.ninja": projects.ninja_jobs(
                [f"{part}/all" for part in names(4)],
                "ninja -j4 -C $$(dirname $out) -f ../inner.ninja",
            ),
            "inner.ninja": projects.ninja_jobs(names(3), NINJA_COMPILE),
        },
        fault="each inner Ninja has slots of its own", predicted_jobs=(1,),
    ),
    Build(
        "cmake-libraries", "cmake make gcc", "cmake --build out -j{jobs}", FOUR_JOBS,
        files=projects.cmake_libraries(layers([1, 5, 3], seed=2), sources=4),
        setup="cmake -B out -DCMAKE_BUILD_TYPE=Release",
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "meson-libraries", "meson ninja gcc", "meson compile -C out -j{jobs}", ONE_JOB,
        files=projects.meson_libraries(layers([2, 4], seed=3)), setup="meson setup out",
    ),
    Build(
        "cargo-jobs-variable", "cargo", "CARGO_BUILD_JOBS={jobs} cargo build --offline", ONE_JOB,
        files=projects.cargo_workspace(independent(6), functions=20),
        fault="CARGO_BUILD_JOBS=1",
    ),
    Build(
        "cargo-workspace", "cargo", "RUSTC_WRAPPER=stretch cargo build --offline -j{jobs}",
        FOUR_JOBS, files=projects.cargo_workspace(layers([10, 2, 12], seed=4), functions=2),
        stretched=True, predicted_jobs=(16,),
    ),
    Build(
        "go-flags-variable", "go", "GOFLAGS=-p={jobs} go build -gcflags=-c=1 ./...", ONE_JOB,
        files=projects.go_module(independent(6), functions=600), fault="GOFLAGS=-p=1",
    ),
    Build(
        "go-packages", "go", "go build -toolexec stretch -gcflags=-c=1 -p {jobs} ./...", FOUR_JOBS,
        files=projects.go_module(layers([24, 4, 24], seed=5), functions=40),
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "setuptools-extensions", "python3 gcc", "python3 setup.py build_ext",
        files=projects.setuptools_extensions(4), fault="a serial driver",
        fix=Fix("python3 setup.py build_ext -j{jobs}", "build_ext -j|" + ONE_BY_ONE),
    ),
    Build(
        "script-loop", "sh gcc", "sh loop.sh",
        files=projects.c_files(6) | {"loop.sh": "for f in *.c; do gcc -O2 -c $f; done\n"},
        fault="a serial driver",
        fix=Fix("sh -c 'ls *.c | xargs -n1 -P{jobs} gcc -O2 -c'", ONE_BY_ONE),
    ),
    Build(
        "script-xargs", "xargs gcc", "xargs -a sources -n1 -P{jobs} gcc -O2 -c", ONE_CORE,
        files=projects.c_files(6), setup="ls *.c >sources",
    ),
    Build(
        "libiberty", "make gcc", MAKE, FOUR_JOBS,
        package=BINUTILS, setup='"$SOURCE"/libiberty/configure CFLAGS=-O0',
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "zlib", "cmake ninja gcc", NINJA, FOUR_JOBS,
        package=BINUTILS, setup='cp -r "$SOURCE"/zlib src; cmake -GNinja src',
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    # These two take about a minute as they are recorded.
    Build(
        "gdb-libraries", "make gcc",
        MAKE + " MAKEINFO=true all-libiberty all-bfd all-opcodes all-readline all-libdecnumber",
        ONE_JOB, package=GDB, setup='"$SOURCE"/configure --disable-nls',
    ),
    Build(
        "kernel", "make gcc flex bison bc", MAKE + " kernel/ mm/", ONE_CORE,
        package=LINUX, setup='make -C "$SOURCE" O="$PWD" tinyconfig; make -j2 prepare',
    ),
]

SETS = {"tuning": TUNING + CURES, "held-out": HELD_OUT}
