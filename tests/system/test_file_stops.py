"""`--files all` under ptrace: it sees every file, and the build fares as it would without."""

import os
import shutil
import signal

import pytest
from file_uses import RAN, READ, RENAMED, WROTE, paths, uses
from harness import Workspace
from processes import eventually, job

ALL = ("-q", "--files", "all")
STEPS = """set -e
printf '#!/bin/sh\\necho int x\\\\;\\n' >generate; chmod +x generate
./generate >x.tmp; mv x.tmp x.h; ln x.h hard.h; ln -s x.h soft.h
cat key >/dev/null; cp soft.h copy.h; gcc -c a.c
"""


@pytest.fixture
def traced(programs):
    with Workspace(programs, method="ptrace", unprivileged=True) as work:
        work.require_method()
        yield work


def test_files_are_seen_as_they_are_read_run_written_and_renamed(exact):
    exact.write("key", "secret")
    source = exact.write("a.c", '#include "x.h"\n')
    exact.run(*exact.wrap("sh", "-c", STEPS, options=ALL))
    assert paths(exact, WROTE) == set("generate x.tmp x.h hard.h soft.h copy.h a.o".split())
    assert paths(exact, RAN) == {"generate"} and paths(exact, RENAMED) == {"x.tmp"}
    assert paths(exact, READ, "cp") == {"soft.h", "x.h"}
    assert paths(exact, READ, "cc1") == {"a.c", "x.h"}
    assert "key" not in paths(exact, READ)
    (figures,) = {use.files[str(source)] for use in uses(exact) if str(source) in use.files}
    assert figures == (source.stat().st_size, source.stat().st_mtime_ns // 1000)
    capture = exact.report()["capture"]
    assert (capture["files"], capture["lost_file_events"]) == ("all", 0)


def test_the_summary_says_what_it_changed(traced):
    run = traced.run(*traced.wrap("true", options=("--files", "all")))
    assert "stopped the build at every system call" in " ".join(run.stderr.split())


def test_a_daemon_can_open_files_after_the_build(traced):
    script = "(until test -e go; do sleep 0.02; done; echo done >out) >/dev/null 2>&1 &"
    traced.run(*traced.wrap("sh", "-c", script, options=ALL))
    traced.write("go", "")
    eventually((traced.path / "out").exists, "the daemon's file")


def test_the_build_outlives_a_killed_recorder(traced):
    script = "grep TracerPid /proc/$$/status; until test -e go; do echo x >f || exit 1; done; cat f"
    with job(traced, *traced.wrap("sh", "-c", script, options=ALL)) as build:
        os.kill(int(build.stdout.readline().split()[1]), signal.SIGKILL)
        eventually((traced.path / "f").exists, "a file")
        traced.write("go", "")
        assert build.stdout.read() == "x\n" and build.wait() == 0


def test_tasks_that_spin_do_not_starve_the_one_that_they_wait_for(traced):
    spin = "(until test -e go; do :; done) &"
    script = f"{spin} {spin} {spin} (sleep 0.1; touch go) & {spin} {spin} {spin} wait"
    core = str(min(os.sched_getaffinity(0)))
    traced.run("taskset", "-c", core, *traced.wrap("sh", "-c", script, options=ALL))
    assert paths(traced, WROTE) == {"go"}


@pytest.mark.parametrize("files", ["auto", "all"])
def test_a_build_can_compile_on_a_file_system_that_it_serves(programs, files):
    if shutil.which("bindfs") is None or not os.access("/dev/fuse", os.W_OK) or os.geteuid() != 0:
        pytest.skip("needs root, FUSE and bindfs")
    with Workspace(programs, method="ptrace") as work:
        work.require_method()
        work.write("real/a.c", "int main(void) { return 0; }\n")
        if work.run("unshare", "--mount", "true", check=False).returncode != 0:
            pytest.skip("needs mount namespaces")
        script = "mkdir m; bindfs real m; cd m; gcc -MD a.c -o a; ./a; cd ..; umount m"
        work.run(*work.wrap("unshare", "--mount", "sh", "-ec", script, options=("--files", files)))
        assert "m/a.c" in paths(work, READ)
        assert "bindfs serves a file system" in str(work.report()["capture"]["blind_spots"])
