"""A build that is stopped from outside is paused, and that time is left out."""

import contextlib
import os
import signal
import time
from pathlib import Path

import pytest
from harness import TIMEOUT_S
from pytest import approx

PAUSE_S = 2
# Each end of a pause is known to within a tick, which is longer on a busy host.
SLACK_S = 0.6
WORK = "touch started; known burn 1200"


def start(work, script):
    """In a group of its own that is not orphaned, as a shell's job is."""
    build = work.start(*work.wrap("sh", "-c", script), process_group=0)
    deadline = time.monotonic() + TIMEOUT_S
    while not (work.path / "started").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    time.sleep(0.4)
    return build


def finish(work, build):
    build.communicate(timeout=TIMEOUT_S)
    assert build.returncode == 0
    return work.report()


def pause(build, stop=signal.SIGTSTP):
    os.killpg(build.pid, stop)
    time.sleep(PAUSE_S)
    os.killpg(build.pid, signal.SIGCONT)


def assert_left_out(report):
    totals = report["totals"]
    assert totals["paused_s"] == approx(PAUSE_S, abs=SLACK_S)
    assert totals["wall_s"] > PAUSE_S + 1.2
    weighted_s = sum(stage["weighted_s"] for stage in report["stages"])
    assert weighted_s == approx(totals["wall_s"] - totals["paused_s"], abs=0.001)
    assert report["verdict"]["shares"]["waiting"] < 0.35


@pytest.mark.parametrize("stop", [signal.SIGTSTP, signal.SIGSTOP], ids=["ctrl-z", "sigstop"])
def test_a_stop_of_the_group_is_left_out(every, stop):
    build = start(every, WORK)
    pause(build, stop)
    assert_left_out(finish(every, build))


def test_a_pause_is_mentioned_and_breaks_no_budget(work):
    build = start(work, WORK)
    pause(build)
    wall_s = finish(work, build)["totals"]["wall_s"]
    for name in "text", "markdown":
        shown = work.run("buildstat", "report", work.recording, "--format", name).stdout
        assert "paused for" in shown
    assert "paused" in work.run("buildstat", "predict", work.recording, "--cpus", "4").stdout
    work.write("buildstat.yml", f"budget: {{wall: {wall_s - 1:.2f}s}}\n")
    assert "paused" in work.run("buildstat", "check", work.recording).stdout


def threads_of(pid):
    return list(Path(f"/proc/{pid}/task").iterdir())


def family_of(pid):
    children = " ".join((task / "children").read_text() for task in threads_of(pid)).split()
    return [pid, *(member for child in children for member in family_of(int(child)))]


def await_end_of_tick(family):
    """A freeze in the middle of a tick cannot be told from a slow read of /proc."""
    threads = [thread for pid in family for thread in threads_of(pid)]
    (sampler,) = [thread for thread in threads if (thread / "comm").read_text() == "sampler\n"]
    ran = (sampler / "schedstat").read_text()
    while (sampler / "schedstat").read_text() == ran:
        time.sleep(0.001)
    while ") S " not in (sampler / "stat").read_text():
        time.sleep(0.001)


def signal_all(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def test_a_freeze_of_the_recorder_too_is_left_out(every):
    if not Path("/proc/thread-self/children").exists():
        pytest.skip("this kernel does not list a process's children")
    build = start(every, WORK)
    family = family_of(build.pid)
    await_end_of_tick(family)
    signal_all(family, signal.SIGSTOP)
    time.sleep(PAUSE_S)
    signal_all(reversed(family), signal.SIGCONT)
    assert_left_out(finish(every, build))


def test_a_daemon_may_stay_awake(every):
    build = start(every, f"setsid known burn 6000 </dev/null >/dev/null 2>&1 & {WORK}; kill $!")
    pause(build)
    assert_left_out(finish(every, build))


@pytest.mark.parametrize(
    "script",
    [
        "sleep 1.2",
        "sleep 9 & kill -STOP $!; sleep 1.2; kill -KILL $!",
        "(sleep 1.2; kill -CONT $$) & kill -STOP $$",
    ],
    ids=["sleeps", "stops-a-child", "stops-itself"],
)
def test_a_build_that_waits_of_its_own_accord_is_not_paused(every, script):
    report = every.profile("sh", "-c", script, process_group=0)
    assert report["totals"]["paused_s"] == 0
    assert report["totals"]["wall_s"] > 1.2
