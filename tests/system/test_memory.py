"""Memory that no process shows, and builds that run out of it."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import MIB, NOBODY
from skips import need_a_disk, need_no_swap

MAP_AND_HOLD = """import mmap, sys, time
with open(sys.argv[1], "r+b") as file:
    file.truncate(160 << 20)
    pages = mmap.mmap(file.fileno(), 0)
for at in range(0, len(pages), 4096):
    pages[at] = 1
time.sleep(0.7)
"""


@pytest.fixture
def tmpfs():
    if subprocess.getoutput("stat -f -c%T /dev/shm") != "tmpfs":
        pytest.skip("/dev/shm is no tmpfs")
    if shutil.disk_usage("/dev/shm").free < 512 * MIB:
        pytest.skip("/dev/shm is too small")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


def finding(report, name):
    return " ".join(each["text"] for each in report["findings"] if each["id"] == name)


def peak_mib(report):
    return report["totals"]["peak_memory_bytes"] / MIB


def fill(path, mib):
    return f"dd if=/dev/zero of={path} bs=1M count={mib} status=none"


def test_files_in_a_tmpfs_are_the_peak_and_are_named(every, tmpfs):
    every.write("Makefile", f"all: a b c d\na b c d:\n\t{fill(tmpfs / '$@', 60)}; sleep 0.3\n")
    report = every.profile("make", "-j2")
    assert 230 < peak_mib(report) < 265
    assert "files in /dev/shm" in finding(report, "memory_peak")
    forecast = every.run("buildstat", "predict", every.recording, "--memory", "150M").stdout
    assert "would page or be OOM-killed" in forecast and "files in /dev/shm" in forecast


def test_a_mapped_tmpfs_file_counts_once(every, tmpfs):
    every.write("hold.py", MAP_AND_HOLD)
    report = every.profile("sh", "-c", f"{fill(tmpfs / 'a', 160)}; python3 hold.py {tmpfs}/a")
    assert 155 < peak_mib(report) < 200


def test_a_tmpfs_file_that_was_filled_through_a_mapping_outlasts_its_writer(every, tmpfs):
    every.write("hold.py", MAP_AND_HOLD)
    script = f": >{tmpfs}/a; python3 hold.py {tmpfs}/a; known touch 100 sleep 700"
    assert 245 < peak_mib(every.profile("sh", "-c", script)) < 285


def test_tmpfs_files_that_are_deleted_do_not_add_up(every, tmpfs):
    step = f"{fill(tmpfs / 'a', 80)}; sleep 0.35; rm {tmpfs}/a; sleep 0.35; "
    assert 70 < peak_mib(every.profile("sh", "-c", step * 3)) < 110


def test_what_another_program_puts_in_a_tmpfs_is_not_the_builds(every, tmpfs):
    for name in "started", "filled":
        os.mkfifo(every.path / name)
        every.give(every.path / name)
    with every.start("sh", "-c", f"cat started; {fill(tmpfs / 'a', 200)}; echo >filled"):
        report = every.profile("sh", "-c", "echo >started; cat filled; known burn 300")
    assert peak_mib(report) < 40


def test_a_pipe_does_not_explain_what_another_program_wrote_before(every, tmpfs):
    for name in "started", "filled":
        os.mkfifo(every.path / name)
        every.give(every.path / name)
    neighbour = f"cat started; sleep 0.3; {fill(tmpfs / 'a', 200)}; sleep 0.4; echo >filled"
    script = "echo >started; cat filled; head -c 300M /dev/zero | wc -c; sleep 0.3"
    with every.start("sh", "-c", neighbour):
        assert peak_mib(every.profile("sh", "-c", script)) < 40


def test_a_tmpfs_file_from_one_long_write_is_the_builds(every, tmpfs):
    script = f"dd if=/dev/zero of={tmpfs}/a bs=200M count=1; known touch 250 sleep 700"
    assert 430 < peak_mib(every.profile("sh", "-c", script)) < 490


def limited(work, *command):
    """Runs `command` as the workspace's user, in 200 MiB that an outer buildstat sets."""
    need_no_swap()
    outer = ["buildstat", "-q", "--capture", "sample", "-o", work.top / "outer", "--memory", "200M"]
    user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    own = {"user": None, "group": None, "extra_groups": None}
    run = work.run(*outer, "--", *(user if work.user else []), *command, check=False, **own)
    if run.returncode == 125:
        pytest.skip(run.stderr)
    return run


@pytest.mark.slow  # a sanitizer's own memory would count
def test_a_tmpfs_that_fills_the_recorders_cgroup_is_blamed(every, tmpfs):
    # Its buffer makes dd larger than any shell, and smaller than the recorder.
    script = f"known burn 700; dd if=/dev/zero of={tmpfs}/a bs=2M count=150; exit 3"
    run = limited(every, *every.wrap("sh", "-c", script))
    (tmpfs / "a").unlink()
    assert run.returncode == 3
    report = every.report()
    assert report["verdict"]["bound"] == "memory"
    assert "files in /dev/shm" in finding(report, "memory_peak")


def test_a_retry_with_fewer_jobs_is_bound_by_memory(every):
    # No two fit together, so there is a kill even where a busy host holds one of them back.
    every.write("Makefile", "all: a b c\na b c:\n\tknown touch 105 sleep 400\n")
    assert limited(every, *every.wrap("sh", "-c", "make -j3 || make -j1")).returncode == 0
    report = every.report()
    assert report["verdict"]["bound"] == "memory"
    assert "known" in finding(report, "oom_kill") and not finding(report, "jobs_too_low")


def test_the_j_that_is_advised_after_a_kill_works(exact):
    sizes = [25] * 9 + [90]
    rules = (f"{i}:\n\tknown touch {mib} sleep 200\n" for i, mib in enumerate(sizes))
    exact.write("Makefile", "all: 0 1 2 3 4 5 6 7 8 9\n" + "".join(rules))
    if limited(exact, *exact.wrap("make", "-j9")).returncode == 0:
        pytest.skip("the host is too busy for the jobs to meet")
    (jobs,) = [each["jobs"] for each in exact.report()["remedies"] if "-j" in each["text"]]
    assert limited(exact, "make", f"-j{jobs}").returncode == 0


def test_a_cgroup_full_of_cache_is_not_blamed_for_a_kill_by_hand(work):
    need_a_disk(work)
    # The recorder is among them.
    siblings = "$(tr ' ' '\\n' </proc/$PPID/task/$PPID/children | grep -vx $$)"
    script = f"{fill('big', 300)}; known burn 1000; kill -KILL {siblings} $$"
    limited(work, *work.wrap("sh", "-c", script))
    assert work.query("SELECT max(limited_memory_bytes) FROM sample")[0][0] > 180 * MIB
    report = work.report()
    assert not report["complete"] and report["verdict"]["bound"] != "memory"
