"""--govern on real processes. Each history says that every job fills the memory and is long, so
exactly one runs at a time on any host."""

import contextlib
import os
import signal
import sqlite3
from pathlib import Path

import pytest
from harness import TIMEOUT_S
from processes import eventually, job, members_of, state_of

# It notes any overlap, and lasts for as long as the file `wait` does.
JOB = """
mkdir running 2>/dev/null || echo overlap >>log
echo $1 >>log
while [ -e wait ]; do [ -e spin ] || sleep 0.01; done
rmdir running 2>/dev/null || true
"""
MAKEFILE = "all: a b c d\na b c d:\n\t@sh job.sh $@\n"
MAKE = ["make", "-sj4"]


def make_history(work, *command, length_s=60, longest="none", is_named=True):
    """Returns the governed command line, which has --history if `is_named`. The job whose last word
    is `longest` takes twice as long as the rest."""
    work.write("job.sh", JOB)
    history = work.top / "history.buildstat"
    work.run("buildstat", "-q", "--capture", "ptrace", "-o", history, "--", *command)
    (work.path / "log").unlink(missing_ok=True)
    scripts = "SELECT process FROM exec, json_each(command), fragment WHERE fragment.rowid = value"
    length_ns = length_s * 10**9
    with contextlib.closing(sqlite3.connect(history)) as database:
        database.executescript(
            f"""
            UPDATE exit SET peak_rss_bytes = 1 << 46
                WHERE process IN ({scripts} AND text LIKE '%job.sh%');
            UPDATE exit SET end_ns = end_ns + {length_ns} WHERE peak_rss_bytes = 1 << 46;
            UPDATE exit SET end_ns = end_ns + {length_ns}
                WHERE process IN ({scripts} AND text LIKE '%{longest}%');
            UPDATE exit SET end_ns = end_ns + 2 * {length_ns} WHERE process = 0;
            UPDATE run SET wall_ns = wall_ns + 2 * {length_ns};
            """
        )
    named = ["--history", history] if is_named else []
    return work.wrap(*command, options=("-q", "--govern", *named))


def log(work):
    path = work.path / "log"
    return path.read_text().split() if path.exists() else []


def stopped_with(build, word):
    """The pids of the build's processes in a ptrace stop that have `word`, by their last one."""
    found = {}
    for pid in members_of(build.pid):
        with contextlib.suppress(OSError):
            words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1]
            if word in words and state_of(pid) == "t":
                found[words[-1]] = pid
    return found


@contextlib.contextmanager
def one_running_and_three_held(work, makefile=MAKEFILE, **history):
    """Yields the build, and the held jobs' pids by name."""
    work.write("Makefile", makefile)
    command = make_history(work, *MAKE, **history)
    work.write("wait", "")

    def held():
        running = log(work)
        pids = stopped_with(build, "job.sh")
        pids = {name: pid for name, pid in pids.items() if name not in running}
        return len(running) == 1 and len(pids) == 3 and pids

    with job(work, "env", "--default-signal", *command) as build:
        yield build, eventually(held, "three jobs to be held")


def finish(work, build):
    (work.path / "wait").unlink()
    return build.wait(TIMEOUT_S)


def test_jobs_that_fill_the_memory_run_in_turn_and_the_longest_first(every):
    makefile = MAKEFILE.replace(" d", " long")
    every.write("spin", "")  # a job that sleeps for half a second lends its room to the next
    with one_running_and_three_held(every, makefile, longest="long") as (build, held):
        if every.method == "sample":
            eventually(lambda: set(held.values()) <= recorded_pids(every), "a sample")
        assert finish(every, build) == 0
    assert sorted(log(every)) == ["a", "b", "c", "long"]
    assert "long" in log(every)[:2]
    assert every.query("SELECT method, is_governed FROM run") == [(every.method, 1)]
    # The last may have been stopped only for the tracer when the test looked.
    rows = every.query("SELECT pid FROM hold, process WHERE id = process AND NOT is_pause")
    assert len(rows) >= 2 and {pid for (pid,) in rows} <= set(held.values())
    assert every.report()["command"] == MAKE


def recorded_pids(work):
    with contextlib.suppress(sqlite3.Error):
        return {pid for (pid,) in work.query("SELECT pid FROM process")}
    return set()


def test_held_jobs_go_on_when_buildstat_is_killed(exact):
    with one_running_and_three_held(exact) as (build, _):
        build.kill()
        eventually(lambda: set(log(exact)) >= set("abcd"), "all jobs to start")


def test_ctrl_c_ends_held_jobs_unrun(exact):
    with one_running_and_three_held(exact) as (build, _):
        os.killpg(build.pid, signal.SIGINT)
        # By itself, make 4.3 exits with 2 if it reaps a job just before it takes the signal.
        assert build.wait(TIMEOUT_S) in (-signal.SIGINT, 2)
        eventually(lambda: not members_of(build.pid), "the jobs to end")
    assert len(log(exact)) == 1


def test_a_held_job_takes_a_signal_and_the_rest_run_after_its_failure(work):
    with one_running_and_three_held(work) as (build, held):
        name, pid = held.popitem()
        os.kill(pid, signal.SIGTERM)
        eventually(lambda: state_of(pid) in "ZX", "the held job to end")
        assert len(log(work)) == 1
        assert finish(work, build) == 2
    assert sorted(log(work)) == sorted(set("abcd") - {name})


def test_a_stop_and_a_continue_free_no_held_job(work):
    with one_running_and_three_held(work) as (build, _):
        os.killpg(build.pid, signal.SIGSTOP)
        eventually(lambda: state_of(build.pid) == "T", "the build to stop")
        os.killpg(build.pid, signal.SIGCONT)
        assert finish(work, build) == 0
    assert sorted(log(work)) == list("abcd")


def test_a_new_job_is_paused_while_it_grows_into_anothers_room(exact):
    # A utility is never held at its start. This one spins with 16 MiB until `wait` is gone.
    grow = 's = "x"; while (length(s) < 1e7) s = s s; while ((getline < "wait") >= 0) close("wait")'
    exact.write("grow.awk", f"BEGIN {{ {grow} }}")
    exact.write("build.sh", "sh job.sh a &\n[ -e wait ] && read go && awk -f grow.awk; wait\n")
    command = make_history(exact, "sh", "build.sh")
    exact.write("wait", "")

    def paused():
        pid = stopped_with(build, "awk").get("grow.awk")
        return pid and int(Path(f"/proc/{pid}/statm").read_text().split()[1]) > 300

    with job(exact, *command, stdin=-1) as build:
        eventually(lambda: log(exact), "the first job")
        print(file=build.stdin, flush=True)
        eventually(paused, "a pause")
        assert finish(exact, build) == 0
    assert exact.query("SELECT count(*) > 0 FROM hold WHERE is_pause") == [(1,)]


def test_jobs_that_wait_for_each_other_end(work):
    work.write("Makefile", "all: a b\na b:\n\t@sh meet-job.sh $@\n")
    work.write(
        "meet-job.sh", "touch $1.here; until [ -e a.here -a -e b.here ]; do sleep 0.1; done\n"
    )
    command = make_history(work, *MAKE, length_s=0)
    for path in work.path.glob("*.here"):
        path.unlink()
    work.run(*command)
    assert work.query("SELECT count(*) FROM hold") == [(1,)]


@pytest.mark.parametrize(
    "script",
    [
        "sh job.sh a | sh job.sh b",
        "make -sj4 check",
        "./ctest",
    ],
    ids=["pipe", "make-check", "test-runner"],
)
def test_pipes_and_tests_are_not_held(work, script):
    work.write("Makefile", "check: a b\na b:\n\t@sh job.sh $@\n")
    work.write("ctest", "#!/bin/sh\nsh job.sh a & sh job.sh b; wait\n", 0o755)
    command = make_history(work, "sh", "-c", script)
    work.write("wait", "")
    with job(work, *command) as build:
        eventually(lambda: "overlap" in log(work), "both jobs to run")
        assert finish(work, build) == 0
    assert work.query("SELECT count(*) FROM hold") == [(0,)]


def test_the_directorys_own_recordings_are_the_default_history(work):
    with one_running_and_three_held(work, is_named=False) as (build, _):
        assert finish(work, build) == 0
    assert sorted(log(work)) == list("abcd")


@pytest.mark.parametrize(
    "command, message",
    [
        (["buildstat", "--history", "x"], "--history needs --govern"),
        (["buildstat", "--govern", "--history", "missing"], "--history: "),
        (["forbid", "ptrace", "buildstat", "--govern"], "--govern holds jobs with ptrace"),
    ],
)
def test_what_cannot_be_honoured_runs_nothing(work, command, message):
    run = work.run(*command, "--", "touch", "ran", check=False)
    assert (run.returncode, (work.path / "ran").exists()) == (125, False)
    assert message in run.stderr
