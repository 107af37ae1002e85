"""Sets every thread to work in a build with ThreadSanitizer. `make test-threads` runs this."""

import contextlib
import fcntl
import os
import pty
import shutil
import signal
import sqlite3
import termios
import time

import pytest
from harness import BUILD, ROOT, Workspace

# Forks, threads, memory, I/O, a response file, a dependency file, a time trace, a manifest, a lock,
# a program that ptrace steps aside for, and a daemon. It lasts through several commits, and has
# enough text to wake the writer early.
MAKEFILE = """
all: storm compile trace threads long tracer daemon ninja
storm: ; for i in $$(seq 300); do TOKEN=secret-$$i /bin/true $$i; done
compile: ; echo 'int main(void) {}' >a.c; echo -MD a.c >a.rsp; cc @a.rsp; ./a.out
trace: ; -printf '\\043include <stdio.h>' >b.c; clang -MMD -ftime-trace -c b.c
threads: ; known thread 3 burn 150 touch 20 write 2; sleep 1
long: ; for i in $$(seq 20); do /bin/true $$(seq $$i 9000); done
tracer: ; -strace -o /dev/null sh -c 'sleep 0.3; known burn 50'
daemon: ; setsid sleep 3 >/dev/null 2>&1 &
ninja: ; -ninja -j2
"""
MANIFEST = """
rule locked
  command = flock lock sleep 0.4; touch $out
build x: locked
build y: locked
build z: locked x || y
"""


@contextlib.contextmanager
def no_race(work):
    """Fails on a report from any process started meanwhile. buildstat's status is the build's."""
    work.env["TSAN_OPTIONS"] = f"log_path={work.top}/race"
    try:
        yield
    finally:
        paths = list(work.top.glob("race.*"))
        reports = "\n".join(path.read_text() for path in paths)
        for path in paths:
            path.unlink()
        if paths:
            pytest.fail(reports, pytrace=False)


def run_on_terminal(work, *command):
    """Only there do the title and the progress line run. Returns the exit status."""
    controller, terminal = pty.openpty()
    process = work.start(
        *command,
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        env={"TERM": "xterm"},
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    os.close(terminal)
    with open(controller, "rb", 0) as screen, contextlib.suppress(OSError):
        while screen.read(4096):
            pass
    return process.wait()


def test_a_planted_race_is_found(work):
    with pytest.raises(pytest.fail.Exception, match="data race"), no_race(work):
        work.run(BUILD / "tests/threads/planted_race", check=False)
    assert b"libtsan.so" in (BUILD / "buildstat").read_bytes()


def test_recording_a_busy_build(every):
    every.write("Makefile", MAKEFILE)
    every.write("build.ninja", MANIFEST)
    with no_race(every):
        assert run_on_terminal(every, *every.wrap("make", "-s", "-j6", options=())) == 0
        report = every.report()
        assert report["complete"] and report["capture"]["method"] == every.method
        assert report["totals"]["processes"] > (3 if every.method == "sample" else 300)


def test_recording_a_build_that_is_read_paused_and_ended(every):
    script = "touch started; while :; do known thread 2 burn 5; done"
    with no_race(every):
        process = every.start(*every.wrap("sh", "-c", script), start_new_session=True)
        try:
            while not ((every.path / "started").exists() and every.recording.exists()):
                assert process.poll() is None
                time.sleep(0.01)
            assert every.report()["running"]
            for sent in signal.SIGWINCH, signal.SIGSTOP, signal.SIGCONT:
                os.killpg(process.pid, sent)
                time.sleep(0.3)
        finally:
            process.terminate()
            process.communicate(timeout=60)
        assert every.report()["exit"]["signal"] is not None


def test_recording_a_build_that_uses_a_daemon(work):
    script = "for n in 1 2 3; do worker_server ask socket known burn 100 & done; wait"
    with no_race(work), work.start("worker_server", "serve", "socket") as server:
        try:
            server.stdout.readline()
            work.run(*work.wrap("sh", "-c", script, options=["--attach", str(server.pid)]))
        finally:
            server.kill()
        assert work.report()["capture"]["daemons"][0]["cpu_s"] > 0.2


@pytest.fixture(scope="module")
def large(programs):
    """A workspace with recordings that keep two threads busy at once."""
    with Workspace(programs) as work:
        small = work.path / "small"
        shutil.copy(ROOT / "tests/system/format1/bpf.buildstat", small)
        work.run("python3", "-B", ROOT / "bench/enlarge.py", "repeat", "5000", small, "a")
        shutil.copy(work.path / "a", work.path / "cut")
        with contextlib.closing(sqlite3.connect(work.path / "cut")) as database:
            database.executescript("UPDATE run SET wait_status = NULL")
        work.write("buildstat.yml", "budget: {wall: 1000h, regression: {cpu: 10%}}")
        yield work


@pytest.mark.parametrize(
    "use",
    [
        *(f"report a -f {name}" for name in "text json html csv trace openmetrics".split()),
        "report a small cut --all --helpers -o out.md",
        "predict a",
        "predict a --host small",
        "compare a small -o out.html",
        "compare a cut small",
        "check a --baseline a",
        "why a --baseline cut",
        "trend a small cut -o out.html",
        "doctor",
    ],
)
def test_reporting(large, use):
    with no_race(large):
        assert run_on_terminal(large, "buildstat", *use.split()) == 0
