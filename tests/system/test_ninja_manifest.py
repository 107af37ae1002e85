"""Each job of a real Ninja is matched to its edge."""

import os
import shutil

import pytest
from file_uses import NEEDED, READ, WROTE, file_rows, paths
from harness import Workspace
from skips import need_mount_namespace

pytestmark = pytest.mark.skipif(shutil.which("ninja") is None, reason="ninja is not installed")

TOUCH = "rule touch\n  command = touch $out\n"


def declared(work, *command):
    """The prerequisites of each job, by its outputs."""
    work.run(*work.wrap(*command))
    texts = dict(work.query("SELECT rowid, text FROM fragment"))
    path_of = {
        row: os.path.relpath(f"{texts[folder]}/{texts[name]}", work.path)
        for row, folder, name in work.query("SELECT rowid, directory, name FROM file")
    }
    uses = {}
    for process, access, files in work.query(
        "SELECT process, access, files FROM file_use WHERE is_declared"
    ):
        uses[process, access] = " ".join(sorted(path_of[row] for row in file_rows(files)))
    return {uses[job, WROTE]: uses[job, access] for job, access in uses if access == NEEDED}


def test_jobs_need_what_the_build_made(exact):
    exact.write("out/sub.ninja", "name = it's$ here\nbuild $name | extra: touch || alias\n")
    exact.write(
        "out/other.ninja",
        TOUCH + "build a: touch\nbuild alias: phony ./x/../a\nsubninja sub.ninja\n"
        "build b: touch | extra |@ check\nbuild check: touch b\n",
    )
    assert declared(exact, "ninja", "-C", "out", "-f", "other.ninja", "b") == {
        "out/a": "",
        "out/extra out/it's here": "out/a",
        "out/b": "out/extra",
        "out/check": "out/b",
    }


def test_a_job_is_in_its_pool_under_every_method(every):
    every.write(
        "build.ninja",
        "pool heavy\n  depth = 2\nrule nap\n  command = sleep $time\n  pool = heavy\n"
        "build a: nap\n  time = 0.3\nbuild b: nap\n  time = 0.31\n  pool = console\n"
        "build c: nap\n  time = 0.32\n  pool =\n",
    )
    every.run(*every.wrap("ninja", "-j3", options=["-q", "--files", "none"]))
    assert sorted(every.query("SELECT pool, slots FROM job_limit")) == [
        ("console", 1),
        ("heavy", 2),
    ]
    assert every.query("SELECT * FROM file_use") == []


def test_a_manifest_that_is_regenerated_is_read_again(exact):
    # As CMake and Meson do. One that is written in place may be read while it is empty.
    rule = "rule copy\n  command = cp $in new && mv new $out\n"
    common = TOUCH + rule + "build build.ninja: copy next.ninja\n"
    os.utime(exact.write("build.ninja", common + "build old: touch\n"), (1, 1))
    exact.write("next.ninja", common + "build a: touch\nbuild b: touch a\n")
    assert declared(exact, "ninja") == {
        "build.ninja": "",
        "a": "build.ninja",
        "b": "a build.ninja",
    }


def test_a_dyndep_file_adds_to_its_edges(exact):
    exact.write(
        "dd.in",
        "ninja_dyndep_version = 1\nbuild a | a.mod: dyndep\nbuild b: dyndep | a.mod\n",
    )
    exact.write(
        "build.ninja",
        "rule copy\n  command = cp $in $out\nrule mod\n  command = touch $out $out.mod\n"
        "  dyndep = dd\nbuild dd: copy dd.in\nbuild a: mod || dd\nbuild b: mod || dd\n",
    )
    assert declared(exact, "ninja") == {"dd": "", "a a.mod": "dd", "b": "a.mod dd"}


def test_a_sampled_compiles_headers_come_from_the_log(programs):
    with Workspace(programs, method="sample") as work:
        rule = "rule run\n  command = ./$tool $out $header\n  depfile = $out.d\n  deps = gcc\n"
        edges = "build a: run\n  tool = gcc\n  header = {}\nbuild b: run\n  tool = sign\n"
        for tool in "gcc", "sign":
            script = '#!/bin/sh\nsleep 0.3; touch $1; echo "$1: ${2:-key}" > $1.d\n'
            work.write(tool, script, mode=0o755)
        work.write("build.ninja", "builddir = logs\n" + rule + edges.format("old.h"))
        work.run("ninja")
        work.write("build.ninja", "builddir = logs\n" + rule + edges.format("new.h"))
        work.run(*work.wrap("ninja"))
        assert paths(work, READ) == {"new.h"}


def test_the_manifest_is_the_one_in_ninjas_own_mount_namespace(exact):
    need_mount_namespace(exact)
    nap = "rule nap\n  command = sleep 0.5\n"
    exact.write("out/build.ninja", nap + "build outer: nap\n")
    exact.write("hidden/build.ninja", nap + "build inner: nap\n")
    script = "mount --bind hidden out && ninja -C out"
    assert declared(exact, "unshare", "--mount", "sh", "-c", script) == {"out/inner": ""}


def test_every_job_behind_a_large_target_needs_all_of_it(work):
    headers = [f"h{i}" for i in range(70)]
    edges = "".join(f"build {header}: touch\n" for header in headers)
    edges += f"build all: phony {' '.join(headers)}\nbuild a: touch || all\nbuild b: touch || all\n"
    work.write("build.ninja", TOUCH + edges)
    invocations = work.profile("ninja")["invocations"]
    assert [len(each["needs"]) for each in invocations if each["needs"]] == [70, 70]
