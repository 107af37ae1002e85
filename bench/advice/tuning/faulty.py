"""Builds with a planted fault."""

from advice.build import FOUR_JOBS, MAKE, NINJA, ONE_JOB, Build, Fix, Setting
from advice.projects.make import make_folders, make_growing_jobs, make_objects, make_program
from advice.projects.manifests import NINJA_COMPILE, ninja_assets, ninja_console, ninja_jobs
from advice.projects.packages import cargo_workspace, go_module, setuptools_extensions
from advice.projects.sources import c_files, c_sources, independent, names

ONE_BY_ONE = "one by one|one at a time"

FAULTY = [
    Build(
        "make-folder-loop", "make gcc ar", MAKE, FOUR_JOBS,
        files=make_folders(
            {"audio": [24], "image": [26, 3], "text": [20], "video": [28, 2]},
            "FOLDERS = audio image text video\n.PHONY: loop together $(FOLDERS)\n"
            "loop:\n\tfor d in $(FOLDERS); do $(MAKE) -C $$d || exit; done\n"
            "together: $(FOLDERS)\n$(FOLDERS):\n\t$(MAKE) -C $@\n",
        ),
        fault="a shell loop runs the sub-makes",
        fix=Fix(MAKE + " together", r"one by one|one at a time|\bloop\b"),
    ),
    Build(
        "make-load-limit", "make gcc", MAKE + " -l 0.1", (Setting(jobs=8),),
        files=make_objects(6),
        fault="-l admits one job", fix=Fix(MAKE, r"(?<!\w)-l\b|load (limit|average)"),
    ),
    Build(
        "make-lock", "make gcc flock", MAKE,
        files=make_objects(4, "LAUNCHER = flock L"),
        fault="every recipe takes one lock", fix=Fix(MAKE + " LAUNCHER=", r"\block\b"),
    ),
    Build(
        "make-notparallel", "make gcc", MAKE,
        files=make_objects(6, "ifndef FIXED\n.NOTPARALLEL:\nendif"),
        fault=".NOTPARALLEL", fix=Fix(MAKE + " FIXED=1", "NOTPARALLEL"),
    ),
    Build(
        "make-oom", "make python3", MAKE, (Setting(jobs=8, memory_mib=300),),
        files=make_growing_jobs([80] * 8),
        fault="too many jobs for the memory", tight_mib=(300,),
    ),
    Build(
        "make-serial-submake", "make gcc ar", MAKE,
        files=make_folders(
            {"vendor": [14, 9, 20, 6, 12, 16, 8], "own": [10, 7]},
            "SERIAL = -j1\n.PHONY: all vendor own\nall: vendor own\n"
            "vendor:\n\t$(MAKE) $(SERIAL) -C $@\nown:\n\t$(MAKE) -C $@\n",
        ),
        fault="a sub-make is given -j1", fix=Fix(MAKE + " SERIAL=", r"-j ?1\b|jobserver"),
    ),
    Build(
        "make-slow-checks", "make gcc", MAKE + " check",
        files=make_program(
            c_sources("unit", [10, 6, 12, 5]),
            "check: 0.3.ok 0.15.ok 0.4.ok 0.2.ok 0.35.ok 0.25.ok\n"
            "%.ok: program\n\t./program && sleep $* && touch $@\n",
        ),
        fault="tests that wait hold the slots", predicted_jobs=(8,),
    ),
    Build(
        "cargo-jobs-variable", "cargo", "CARGO_BUILD_JOBS={jobs} cargo build --offline", ONE_JOB,
        files=cargo_workspace(independent(6), functions=20),
        fault="CARGO_BUILD_JOBS=1",
    ),
    Build(
        "go-flags-variable", "go", "GOFLAGS=-p={jobs} go build -gcflags=-c=1 ./...", ONE_JOB,
        files=go_module(independent(6), functions=600), fault="GOFLAGS=-p=1",
    ),
    Build(
        "ninja-console", "ninja gcc", NINJA, FOUR_JOBS,
        files=ninja_console([18, 6, 25, 9, 12, 4, 15]),
        fault="compiles are in the console pool",
        fix=Fix(NINJA + " -f fixed.ninja", r"\bpool\b|\bconsole\b"),
    ),
    Build(
        "ninja-killed", "ninja python3", NINJA, (Setting(jobs=6, memory_mib=260),),
        files=ninja_assets([70, 110, 55, 130, 80, 60, 95]),
        fault="too many jobs for the memory", tight_mib=(260,),
    ),
    Build(
        "ninja-nested", "ninja gcc", NINJA, FOUR_JOBS,
        files={
            f"{part}/{path}": text
            for part in names(4)
            for path, text in c_files(3).items()
        } | {
            "build.ninja": ninja_jobs(
                [f"{part}/all" for part in names(4)],
                "ninja -j4 -C $$(dirname $out) -f ../inner.ninja",
            ),
            "inner.ninja": ninja_jobs(names(3), NINJA_COMPILE),
        },
        fault="each inner Ninja has slots of its own", predicted_jobs=(1,),
    ),
    Build(
        "ninja-pool", "ninja gcc", NINJA,
        files=c_files(6) | {
            "build.ninja": ninja_jobs(names(6), NINJA_COMPILE, pool_depth=1),
            "fixed.ninja": ninja_jobs(names(6), NINJA_COMPILE),
        },
        fault="a pool of depth 1", fix=Fix(NINJA + " -f fixed.ninja", r"\bpool\b"),
    ),
    Build(
        "script-loop", "sh gcc", "sh loop.sh",
        files=c_files(6) | {"loop.sh": "for f in *.c; do gcc -O2 -c $f; done\n"},
        fault="a serial driver",
        fix=Fix("sh -c 'ls *.c | xargs -n1 -P{jobs} gcc -O2 -c'", ONE_BY_ONE),
    ),
    Build(
        "setuptools-extensions", "python3 gcc", "python3 setup.py build_ext",
        files=setuptools_extensions(4), fault="a serial driver",
        fix=Fix("python3 setup.py build_ext -j{jobs}", "build_ext -j|" + ONE_BY_ONE),
    ),
]
