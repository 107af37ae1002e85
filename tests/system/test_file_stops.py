"""`--files all` under ptrace: the build fares as it would without."""

import os
import shutil
import signal

import pytest
from file_uses import READ, paths
from harness import Workspace
from processes import eventually, job
from skips import need_mount_namespace

ALL = ("-q", "--files", "all")


@pytest.fixture
def traced(programs):
    with Workspace(programs, method="ptrace", unprivileged=True) as work:
        work.require_method()
        yield work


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


@pytest.mark.parametrize("files", ["auto", "all"])
def test_a_build_can_compile_on_a_file_system_that_it_serves(programs, files):
    if shutil.which("bindfs") is None or not os.access("/dev/fuse", os.W_OK) or os.geteuid() != 0:
        pytest.skip("needs root, FUSE and bindfs")
    with Workspace(programs, method="ptrace") as work:
        work.require_method()
        work.write("real/a.c", "int main(void) { return 0; }\n")
        need_mount_namespace(work)
        script = "mkdir m; bindfs real m; cd m; gcc -MD a.c -o a; ./a; cd ..; umount m"
        work.run(*work.wrap("unshare", "--mount", "sh", "-ec", script, options=("--files", files)))
        assert "m/a.c" in paths(work, READ)
        assert "bindfs serves a file system" in str(work.report()["capture"]["blind_spots"])


def test_a_process_that_opens_the_fuse_device_is_let_go(programs):
    if not os.access("/dev/fuse", os.R_OK):
        pytest.skip("needs FUSE")
    with Workspace(programs, method="ptrace") as work:
        work.require_method()
        script = "(: </dev/fuse; grep TracerPid /proc/self/status); true"
        assert work.run(*work.wrap("sh", "-c", script, options=ALL)).stdout.split()[1] == "0"
        assert work.report()["capture"]["lost_file_events"] == 1


@pytest.mark.parametrize("variable, is_traced", [("_FUSE_COMMFD", False), ("OTHER", True)])
def test_a_process_that_has_a_file_system_mounted_for_it_is_let_go(traced, variable, is_traced):
    shutil.copy("/bin/true", traced.path / "fusermount3")
    script = f"{variable}=3 ./fusermount3; grep TracerPid /proc/self/status"
    assert (traced.run(*traced.wrap("sh", "-c", script)).stdout.split()[1] != "0") == is_traced
