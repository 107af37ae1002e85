"""Builds whose jobs mostly sleep, on which predictions for many cores are tested."""

from advice.build import CMAKE, FOUR_JOBS, MAKE, MANY_JOBS, MESON_SETUP, NINJA, Build
from advice.projects.make import make_folders, make_generated_headers, make_program
from advice.projects.manifests import cmake_libraries, cmake_tested_library, meson_generated_table
from advice.projects.packages import cargo_workspace, go_module, go_packages
from advice.projects.sources import c_sources, growing_graph, layers, skewed
from workloads import BINUTILS

STRETCHED = [
    Build(
        "make-generated-headers", "make gcc", MAKE, FOUR_JOBS,
        files=make_generated_headers(layers([20, 3, 24, 12], seed=1), seed=1),
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "make-long-file", "make gcc", MAKE, FOUR_JOBS,
        files=make_program(
            c_sources("early", skewed(22, 4, seed=15)) | c_sources("long", [12])
            | c_sources("late", skewed(10, 4, seed=16))
        ),
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    # No file shows the order of these folders.
    Build(
        "make-phony-folders", "make gcc ar", MAKE, FOUR_JOBS,
        files=make_folders(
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
        "cargo-workspace", "cargo", "RUSTC_WRAPPER=stretch cargo build --offline -j{jobs}",
        FOUR_JOBS, files=cargo_workspace(layers([10, 2, 12], seed=4), functions=2),
        stretched=True, predicted_jobs=(16,),
    ),
    Build(
        "cmake-libraries", "cmake make gcc", "cmake --build out -j{jobs}", FOUR_JOBS,
        files=cmake_libraries(layers([1, 5, 3], seed=2), sources=4),
        setup="cmake -B out -DCMAKE_BUILD_TYPE=Release",
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "cmake-tested-library", "cmake ninja gcc", CMAKE, FOUR_JOBS,
        files=cmake_tested_library(skewed(16, 9, seed=17), skewed(10, 3, seed=18)),
        setup="cmake -B out -GNinja -DCMAKE_BUILD_TYPE=RelWithDebInfo",
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "go-packages", "go", "go build -toolexec stretch -gcflags=-c=1 -p {jobs} ./...", FOUR_JOBS,
        files=go_module(layers([24, 4, 24], seed=5), functions=40),
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "go-service", "go", "go build -toolexec stretch -gcflags=-c=1 -p {jobs} ./...", FOUR_JOBS,
        files=go_packages(
            growing_graph(36, seed=21), [10 * size for size in skewed(36, 6, seed=22)]
        ),
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "libiberty", "make gcc", MAKE, FOUR_JOBS,
        package=BINUTILS, setup='"$SOURCE"/libiberty/configure CFLAGS=-O0',
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "meson-generated-table", "meson ninja gcc", NINJA + " -C out", FOUR_JOBS,
        files=meson_generated_table(skewed(14, 7, seed=19), skewed(16, 4, seed=20)),
        setup=MESON_SETUP, stretched=True, predicted_jobs=MANY_JOBS,
    ),
    Build(
        "zlib", "cmake ninja gcc", NINJA, FOUR_JOBS,
        package=BINUTILS, setup='cp -r "$SOURCE"/zlib src; cmake -GNinja src',
        stretched=True, predicted_jobs=MANY_JOBS,
    ),
]
