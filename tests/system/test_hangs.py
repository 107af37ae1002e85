"""Signals at the worst moments. What they show depends on timing, so each test repeats itself."""

import os
import random
import shlex
import signal
import time

import pytest
from harness import invocations_of
from processes import assert_next_run_removes, eventually, job, members_of

# CI takes the first few runs of each test; BUILDSTAT_SIGNAL_RUNS=1000 is the long form.
RUNS = int(os.environ.get("BUILDSTAT_SIGNAL_RUNS", 4))

# Go preempts its threads with signals, new ones too.
GOROUTINES = """package main

import ("os/exec"; "sync")

func main() {
    var all sync.WaitGroup
    for i := 0; i < 50; i++ {
        all.Add(1)
        go func() { defer all.Done(); exec.Command("true").Run() }()
    }
    all.Wait()
}
"""


@pytest.mark.parametrize("kind", ["processes", "threads"])
def test_a_signal_reaches_a_task_that_has_only_just_started(exact, kind):
    # Beneath a shell, so that wait4 reports a child before its parent's fork.
    script = f"signal_at_birth {kind} 500; true"
    for _ in range(RUNS):
        assert exact.run(*exact.wrap("sh", "-c", script)).stdout == "500\n"
        assert exact.query("SELECT count(*) FROM exit") == [(502 if kind == "processes" else 2,)]


@pytest.mark.slow
def test_goroutines_start_processes(exact, go):
    for _ in range(RUNS):
        report = exact.profile("sh", "-c", f"{go(GOROUTINES)}; exit")
        assert len(invocations_of(report, "true")) == 50
        assert all(text.startswith("--files all") for text in report["capture"]["blind_spots"])
        assert not report["capture"]["lost_events"]


def test_a_stream_of_ignored_signals_to_a_forking_build(exact):
    exact.write("Makefile", "all: $(shell seq 100)\n%:\n\t@/bin/true\nMakefile:;\n")
    for _ in range(RUNS):
        with job(exact, *exact.wrap("make", "-sj8")) as build:
            deadline = time.monotonic() + 30
            while build.poll() is None:
                assert time.monotonic() < deadline
                os.killpg(build.pid, signal.SIGWINCH)
                time.sleep(0.001)
        assert build.returncode == 0
        assert exact.query("SELECT count(*) FROM exit") == [(103,)]


SIGNALS = [
    getattr(signal, "SIG" + name)
    for name in "INT TERM HUP QUIT KILL STOP TSTP TTIN CONT USR1 PIPE ALRM CHLD WINCH SEGV".split()
]


def signal_at_random(work, choose, numbers, targets, options):
    """Returns what was done."""
    number = choose.choice(numbers)
    target = choose.choice(targets)
    delay_s = choose.uniform(0, choose.choice([0.01, 0.05, 0.2]))
    place = choose.random()
    # The shell keeps the job's group from being orphaned, which would disarm SIGTSTP.
    line = shlex.join(work.wrap("make", "-sj8", options=options))
    script = f"ulimit -c 0; set -m; {line} >/dev/null 2>&1 & set +m; echo $!; wait $!"
    with job(work, "env", "--default-signal", "bash", "-c", script) as shell:
        pid = int(shell.stdout.readline())
        time.sleep(delay_s)
        members = [each for each in members_of(shell.pid) if each not in (shell.pid, pid)] or [pid]
        victim = {"buildstat": pid, "group": -pid, "member": members[int(place * len(members))]}
        for each in number, signal.SIGCONT:
            try:
                os.kill(victim[target] if each == number else -pid, each)
            except ProcessLookupError:
                break
            time.sleep(0.06 * place * (each != signal.SIGCONT))
        what = f"{number.name} to {target} after {delay_s:.3f} s"
        eventually(lambda: not members_of(shell.pid), f"the end of a build that had {what}")
    return what


@pytest.mark.parametrize(
    "numbers, targets, options",
    [
        ([signal.SIGINT], ["group"], []),
        (SIGNALS, ["group"], []),
        (SIGNALS, ["buildstat", "member"], []),
        # On one core, most of the jobs are held.
        (SIGNALS, ["group", "buildstat", "member"], ["--govern", "--cpus", "1"]),
    ],
    ids=["ctrl-c", "group", "one", "governed"],
)
def test_a_random_signal_at_a_random_moment(every, numbers, targets, options):
    every.write(
        "Makefile",
        "all: $(shell seq 40)\n%:\n\t@/bin/true | cat; sleep 0.01\n"
        "Makefile:;\n$(shell cat /proc/self/cgroup >>cgroups)\n",
    )
    every.write("cgroups", "")
    for run in range(RUNS):
        choose = random.Random(f"{every.method} {bool(every.user)} {len(targets)} {run}")
        what = signal_at_random(every, choose, numbers, targets, options)
        if every.recording.exists():
            assert every.report()["command"] == ["make", "-sj8"], what
            every.recording.unlink()
    assert_next_run_removes(every, set((every.path / "cgroups").read_text().splitlines()))
