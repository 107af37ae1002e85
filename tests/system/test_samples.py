"""The timed collectors, and the verdict from what they record, on real processes."""

import os
import shutil
import signal
import subprocess
from itertools import pairwise

import pytest
from harness import MIB
from skips import need_a_disk, need_no_swap

pytestmark = pytest.mark.alone

NS = 10**9


def findings_of(report):
    return {finding["id"]: finding["text"] for finding in report["findings"]}


def test_forks_that_share_memory_count_it_once(every):
    report = every.profile("known", "touch", "200", "fork", "8", "sleep", "700")
    assert 195 * MIB < report["totals"]["peak_memory_bytes"] < 220 * MIB
    shares = every.query(
        """SELECT time_ns, (SELECT sum(bytes) FROM
               (SELECT bytes, max(time_ns) FROM memory_sample WHERE time_ns <= sample.time_ns
                GROUP BY process)) AS total FROM sample WHERE total NOT NULL ORDER BY time_ns"""
    )
    assert max(total for _, total in shares) > 180 * MIB
    # A share has no row to end it, so it adds up only in samples that were over before any exit.
    [(exit_ns,)] = every.query("SELECT min(end_ns) FROM exit")
    totals = [total for (_, total), (next_ns, _) in pairwise(shares) if next_ns < exit_ns]
    assert max(totals) < 230 * MIB


def test_memory_that_forks_do_not_share_adds_up(every):
    report = every.profile("known", "fork", "4", "touch", "30", "sleep", "700")
    assert 115 * MIB < report["totals"]["peak_memory_bytes"] < 135 * MIB
    [(anonymous, code)] = every.query(
        "SELECT max(anonymous_bytes), bytes - anonymous_bytes FROM memory_sample"
    )
    assert 29 * MIB < anonymous < 32 * MIB and 0 < code < 3 * MIB


def test_written_files_are_not_memory_that_the_build_needs(work):
    need_a_disk(work)
    report = work.profile("dd", "if=/dev/zero", "of=big", "bs=1M", "count=200")
    assert report["totals"]["peak_memory_bytes"] < 10 * MIB


def test_the_processes_give_a_cpu_timeline_without_a_cgroup(every):
    every.profile("known", "burn", "200", "sleep", "300")
    levels = [ns for ns, in every.query("SELECT process_cpu_ns FROM sample") if ns is not None]
    assert levels == sorted(levels)
    assert any(0.02 * NS < ns < 0.19 * NS for ns in levels)
    assert levels[-1] == pytest.approx(0.2 * NS, rel=0.1)


def test_a_sleeping_build_is_waiting_and_says_for_what(every):
    report = every.profile("sleep", "0.6")
    assert report["verdict"]["bound"] == "waiting"
    assert "sleep 0.6" in findings_of(report)["idle_gap"]


def test_a_busy_neighbour_is_named_without_its_arguments(work):
    core = str(min(os.sched_getaffinity(0)))
    hog = shutil.copy(work.programs / "known", work.top / "hog")
    with subprocess.Popen(["taskset", "-c", core, hog, "thread", "3", "burn", "987654"]) as process:
        try:
            build = work.wrap("sh", "-c", "timeout 1.5 md5sum /dev/zero || true")
            work.run("taskset", "-c", core, *build)
        finally:
            process.kill()
    report = work.report()
    assert report["host"]["cpus"] == 1
    assert report["verdict"]["bound"] == "contention"
    assert "cpu_neighbour" in findings_of(report)
    names = {name for name, in work.query("SELECT name FROM neighbour")}
    assert "hog" in names
    assert b"987654" not in work.recording.read_bytes()


def test_neither_the_build_nor_the_reaper_of_its_orphans_is_its_neighbour(work):
    # Those of another run of this test would be true neighbours, so the names are this run's alone.
    worker, reaper = f"worker{os.getpid()}", f"reaper{os.getpid()}"
    known = shutil.copy(work.programs / "known", work.top / worker)
    # The first orphan outlives the build, and so is no longer followed at the last look.
    script = f"({known} burn 20000 >&- 2>&- & echo $!); "
    script += f"({known} burn 300 &); sleep 0.35; " * 5
    reaping = shutil.copy(work.programs / "adopt", work.top / reaper)
    with subprocess.Popen([work.programs / "known", "burn", "987654"]) as process:
        try:
            survivor = int(work.run(reaping, *work.wrap("sh", "-c", script)).stdout)
            os.kill(survivor, signal.SIGKILL)
        finally:
            process.kill()
    names = {name for name, in work.query("SELECT name FROM neighbour")}
    assert "known" in names and not names & {worker, reaper}


def test_the_host_is_described(work):
    host = work.profile("true")["host"]
    assert host["kernel"] == os.uname().release
    assert host["allowed_cpus"] == len(os.sched_getaffinity(0))
    assert host["total_memory_bytes"] == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")


def test_what_the_oom_killer_took_is_named_though_the_build_failed(work):
    need_no_swap()
    work.write("Makefile", "all:\n\tknown touch 40 sleep 300 touch 200\n")
    run = work.run(*work.wrap("make", options=["-q", "--memory", "100M"]), check=False)
    if run.returncode == 125:
        pytest.skip(run.stderr)
    report = work.report()
    assert report["exit"]["code"] == 2
    assert "known" in findings_of(report)["oom_kill"]
    assert "known" in findings_of(report)["memory_peak"]
    assert report["verdict"]["shares"]["memory"] > 0.2


def test_work_in_a_daemon_that_was_already_running_is_a_blind_spot(work):
    for name in "request", "reply":
        os.mkfifo(work.path / name)
    with work.start("sh", "-c", "cat request; known burn 600; echo >reply") as daemon:
        report = work.profile("sh", "-c", "echo >request; cat reply")
        daemon.wait()
    assert report["verdict"]["confidence"] == "low"
    assert any("daemon" in text for text in report["capture"]["blind_spots"])
