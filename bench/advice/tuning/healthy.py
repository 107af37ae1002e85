"""Small builds without a fault."""

from advice.build import CMAKE, MAKE, MESON_SETUP, NINJA, ONE_CORE, ONE_JOB, Build, Setting
from advice.projects.applications import (
    cargo_client, cargo_utilities, cmake_daemon, go_messages, make_emulator, make_plugins,
    meson_toolkit, script_search_indexes,
)
from advice.projects.make import (
    automake_project, make_configure_chain, make_cxx_library, make_fortran, make_growing_jobs,
    make_interpreter, make_modules, make_objects, make_precompiled_header,
)
from advice.projects.manifests import (
    cmake_cxx_library, meson_components, meson_libraries, meson_tools, ninja_jobs, ninja_project,
)
from advice.projects.packages import (
    cargo_application, cargo_workspace, go_packages, setuptools_package,
)
from advice.projects.products import (
    cargo_crates, go_commands, go_tested_library, make_library_with_tests, ninja_viewer,
)
from advice.projects.scripts import script_assets, script_release
from advice.projects.sources import (
    c_files, c_sources, chain, cxx_sources, growing_graph, layers, names, skewed,
)

HEALTHY = [
    Build(
        "make-configure-chain", "make gcc", MAKE, ONE_JOB + (Setting(jobs=2),),
        files=make_configure_chain(steps=3, count=1),
    ),
    Build(
        "make-fakeroot", "make gcc fakeroot", "fakeroot " + MAKE, ONE_JOB,
        files=make_objects(4, ".DEFAULT_GOAL = one\none:\n\tgcc -O2 -c *.c"),
    ),
    Build(
        "make-fortran", "make gfortran", MAKE, ONE_JOB,
        files=make_fortran(growing_graph(9, seed=23), functions=5),
    ),
    Build(
        "make-interpreter", "make gcc bison flex", MAKE,
        files=make_interpreter([30, 8, 14, 5, 11, 20, 4]), predicted_jobs=(1,),
    ),
    Build(
        "make-mixed-sizes", "make python3", MAKE,
        files=make_growing_jobs([10, 60, 10, 10, 60, 10, 10, 60, 10, 60]),
        tight_mib=(180, 260),
    ),
    Build("make-modules", "make g++", MAKE, ONE_JOB, files=make_modules(chain(5))),
    Build(
        "make-precompiled-header", "make g++", MAKE, ONE_JOB,
        files=make_precompiled_header(4),
    ),
    Build(
        "make-wide", "make gcc", MAKE, ONE_JOB + ONE_CORE,
        files=make_objects(8), tight_mib=(48,),
    ),
    Build(
        "automake-libtool", "make gcc autoreconf automake libtoolize", MAKE, ONE_JOB,
        files=automake_project([8, 3, 5, 2], [7, 4]), setup="autoreconf -i; ./configure",
    ),
    Build(
        "cargo-application", "cargo", "cargo build --offline -j{jobs}", ONE_JOB,
        files=cargo_application([12, 4, 20, 7, 3]),
    ),
    Build(
        "cmake-cxx", "cmake make g++", "CMAKE_BUILD_PARALLEL_LEVEL={jobs} cmake --build out",
        files=cmake_cxx_library(
            ["vector", "memory", "cstdio", "map", "cstring", "string", "array", "list"]
        ),
        setup="cmake -B out -DCMAKE_BUILD_TYPE=Debug", tight_mib=(140,),
    ),
    Build(
        "go-one-core", "go", "go build -p {jobs} ./...", ONE_CORE,
        files=go_packages(
            growing_graph(10, seed=24), [100 * size for size in skewed(10, 4, seed=25)]
        ),
    ),
    Build(
        "meson-libraries", "meson ninja gcc", "meson compile -C out -j{jobs}", ONE_JOB,
        files=meson_libraries(layers([2, 4], seed=3)), setup=MESON_SETUP,
    ),
    Build(
        "meson-tools", "meson ninja gcc", "meson compile -C out -j{jobs}", ONE_CORE,
        files=meson_tools([9, 5, 14, 6, 8, 11, 5, 7, 10]), setup=MESON_SETUP,
        tight_mib=(100,),
    ),
    Build(
        "ninja-lto", "ninja gcc", NINJA, ONE_CORE,
        files=ninja_project(c_sources("unit", [12, 7, 16, 5, 9, 11]), "gcc -O2 -flto"),
    ),
    Build(
        "ninja-under-make", "ninja make", MAKE,
        files={
            "Makefile": "all:\n\t+ninja\n",
            "build.ninja": ninja_jobs(names(12), "sleep 0.3; touch $out"),
        },
        predicted_jobs=(12,),
    ),
    Build(
        "script-assets", "python3", "python3 assets.py -j {jobs}",
        files=script_assets([40, 25, 90, 30, 45, 20, 70, 35, 50, 30]),
        tight_mib=(140, 190),
    ),
    Build(
        "script-release", "sh make gcc tar xz", "sh -e release.sh {jobs}", ONE_JOB,
        files=script_release([16, 7, 12, 20, 5, 9]),
    ),
    Build(
        "script-xargs", "xargs gcc", "xargs -a sources -n1 -P{jobs} gcc -O2 -c", ONE_CORE,
        files=c_files(6), setup="ls *.c >sources",
    ),
    Build(
        "setuptools-package", "python3 gcc", "python3 setup.py build -j{jobs}", ONE_JOB,
        files=setuptools_package({"core": [14, 8, 11], "codec": [12, 6], "fast": [5]}),
    ),
    Build(
        "make-cxx-library", "make g++ ar", MAKE, ONE_JOB,
        files=make_cxx_library(
            "string cmath vector sstream utility set cstdlib functional tuple deque algorithm"
        ),
        tight_mib=(125, 185),
    ),
    Build(
        "ninja-cxx-library", "ninja g++", NINJA,
        files=ninja_project(
            cxx_sources(
                "bitset optional queue string stack random list variant iterator map".split()
            ),
            "g++ -std=c++17 -O1",
        ),
        tight_mib=(150,),
    ),
    Build(
        "meson-suite", "meson ninja gcc", NINJA + " -C out", ONE_JOB,
        files=meson_components(
            {"parse": [12, 30, 7, 9, 15], "plan": [8, 22, 10, 6], "run": [14, 9, 18, 7, 11]}
        ),
        setup=MESON_SETUP, tight_mib=(46, 62),
    ),
    Build(
        "cargo-libraries", "cargo", "cargo build --offline -j{jobs}", ONE_CORE,
        files=cargo_workspace(layers([12, 2], seed=112), functions=6), tight_mib=(130, 180),
    ),
    Build(
        "go-monorepo", "go", "go build -p {jobs} ./...", ONE_JOB,
        files=go_packages(
            layers([13, 3, 1], seed=113), [70 * size for size in skewed(17, 5, seed=114)]
        ),
        tight_mib=(96, 120),
    ),
    Build(
        "go-messages", "go", "go build -p {jobs} ./...", ONE_CORE,
        files=go_messages([60, 25, 140, 40, 90, 30, 180, 55, 70, 35, 110, 45]), tight_mib=(160,),
    ),
    # The standard library is in the cache, as on a developer's machine.
    Build(
        "go-commands", "go", "go build -p {jobs} -o bin/ ./cmd/...", ONE_JOB,
        files=go_commands(
            {"users": 40, "orders": 110, "stock": 25, "billing": 70, "mail": 12, "audit": 18},
            {
                "api": "users orders stock billing", "admin": "users audit", "mailer": "mail",
                "invoicer": "billing orders mail", "importer": "stock",
            },
        ),
        setup="go build encoding/json log net/http", tight_mib=(230,),
    ),
    # The cache is from the commit before, as in CI.
    Build(
        "go-tests", "go", "go test -p {jobs} ./...", ONE_CORE,
        files=go_tested_library(
            {"csv": 30, "ini": 12, "toml": 70, "yaml": 160, "dotenv": 6, "hosts": 20, "cron": 45}
        ),
        setup="go test ./...; sed -i s/64/128/ limits/limits.go", tight_mib=(160,),
    ),
    Build(
        "make-emulator", "make gcc", MAKE, ONE_JOB,
        files=make_emulator([40, 150, 25, 90, 60, 210, 30, 75, 50, 120], fonts_kib=[96, 32, 160]),
        tight_mib=(72, 100),
    ),
    Build(
        "cargo-test-programs", "cargo cc", "cargo test --no-run --offline -j{jobs}", ONE_JOB,
        files=cargo_crates(
            {
                "units": (3, ""), "tables": (8, ""), "plots": (5, "units"), "stats": (12, "tables"),
                "import": (4, "tables"), "export": (6, "tables"), "fit": (9, "stats units"),
            },
            macros="", programs="import export fit",
        ),
        tight_mib=(190,),
    ),
    Build(
        "meson-toolkit", "meson ninja g++", NINJA + " -C out", ONE_CORE,
        files=meson_toolkit("index print text order maths queue log owner print".split()),
        setup="CXX=g++ meson setup out", tight_mib=(150, 215),
    ),
    Build(
        "cmake-daemon", "cmake make g++", CMAKE,
        files=cmake_daemon("clock paths log tasks".split()),
        setup="CXX=g++ cmake -B out -DCMAKE_BUILD_TYPE=Debug", tight_mib=(330,),
    ),
    Build(
        "cargo-client", "cargo", "cargo build --offline -j{jobs}", ONE_JOB,
        files=cargo_client([6, 14, 4, 9, 22, 5, 11, 3, 8, 12]), tight_mib=(190, 250),
    ),
    Build(
        "script-search-indexes", "sh xargs python3 tar", "sh -e site.sh {jobs}", ONE_JOB,
        files=script_search_indexes([170, 130, 150, 60, 165, 140, 90, 155]), tight_mib=(520, 880),
    ),
    # The standard library is in the cache, as on a developer's machine.
    Build(
        "go-operators", "go", "go build -p {jobs} -o bin/ ./cmd/...",
        files=go_commands(
            {"nodes": 15, "volumes": 55, "leases": 8, "quotas": 30},
            {
                "scheduler": "nodes quotas", "agent": "nodes volumes", "reaper": "leases",
                "exporter": "quotas", "snapshots": "volumes", "proxy": "nodes leases",
                "console": "nodes volumes leases quotas", "probe": "nodes",
            },
        ),
        setup="go build encoding/json log net/http", tight_mib=(300,),
    ),
    Build(
        "make-tested-library", "make gcc g++ ar", MAKE + " CC=gcc", ONE_JOB,
        files=make_library_with_tests(
            [10, 4, 18, 7], "maths order clock index log text queue print owner".split()
        ),
        tight_mib=(280, 400),
    ),
    Build(
        "ninja-viewer", "ninja gcc g++ ar python3", NINJA,
        files=ninja_viewer(
            [4, 12, 3, 20, 6, 2, 9, 5, 3], "text paths print index maths log".split(), icon_kib=300
        ),
        tight_mib=(170,),
    ),
    Build(
        "cargo-utilities", "cargo cc", "cargo build --release --offline -j{jobs}",
        files=cargo_utilities([5, 18, 2, 9, 30, 4, 12, 7, 21]), tight_mib=(170, 220),
    ),
    Build(
        "make-plugins", "make g++", MAKE, ONE_JOB,
        files=make_plugins("queue text index print log owner order maths clock".split()),
        tight_mib=(130, 170),
    ),
    Build(
        "cmake-service", "cmake make g++", CMAKE,
        files=cmake_daemon("log owner text order index queue maths print text owner".split()),
        setup="CXX=g++ cmake -B out -DCMAKE_BUILD_TYPE=Release", tight_mib=(256, 384),
    ),
    Build(
        "cargo-toolbox", "cargo cc", "cargo build --offline -j{jobs}", ONE_JOB,
        files=cargo_utilities([14, 3, 8, 25, 6, 10, 4, 17, 2, 11]), tight_mib=(192, 256),
    ),
    Build(
        "cargo-bindings", "cargo", "cargo build --offline -j{jobs}", ONE_CORE,
        files=cargo_client([10, 5, 18, 7, 3, 13, 9, 20, 4, 6, 8]), tight_mib=(224,),
    ),
    Build(
        "make-filters", "make g++", MAKE,
        files=make_plugins("owner order log index text queue maths print order index".split()),
        tight_mib=(192,),
    ),
    Build(
        "go-protocols", "go", "go build -p {jobs} ./...", ONE_JOB,
        files=go_messages([50, 120, 20, 80, 35, 150, 65, 30, 100, 45, 25, 70]), tight_mib=(192,),
    ),
    Build(
        "script-glossaries", "sh xargs python3 tar", "sh -e site.sh {jobs}", ONE_JOB,
        files=script_search_indexes([60, 120, 40, 95, 70, 110, 55, 80, 100, 45]), tight_mib=(512,),
    ),
    Build(
        "make-console", "make gcc", MAKE, ONE_CORE,
        files=make_emulator([70, 30, 180, 45, 110, 20, 140, 55, 85, 35], fonts_kib=[64, 128]),
        tight_mib=(96,),
    ),
]
