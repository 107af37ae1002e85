"""Processes that do a known amount of work are charged that amount."""

import os
import shutil

import pytest
from harness import MIB, invocations_of
from pytest import approx
from skips import need_a_disk

pytestmark = pytest.mark.guest

EMULATED = "BUILDSTAT_EMULATED" in os.environ
# Long enough that a process's exit, which is charged too, stays well within 5% of it.
BURN_S = 1.5 if EMULATED else 0.4
BURN = ["burn", f"{BURN_S * 1000:.0f}"]


def known(report):
    (invocation,) = invocations_of(report, "known")
    return invocation


def test_cpu_memory_and_writes_are_charged_within_5_percent(exact):
    need_a_disk(exact)
    # An emulated machine needs longer for the memory and the writes alone.
    burn_s = 4 if EMULATED else 1
    script = f"known touch 64 write 60 burn {burn_s * 1000:.0f}; true"
    charged = known(exact.profile("sh", "-c", script))
    assert charged["cpu_s"] == approx(burn_s, rel=0.05)
    assert charged["peak_rss_bytes"] == approx(66 * MIB, rel=0.05)
    assert charged["write_bytes"] == approx(60 * MIB, rel=0.05)


def test_cold_reads_are_charged(exact):
    need_a_disk(exact)
    exact.run("known", "write", "20")
    assert known(exact.profile("known", "read", "20"))["read_bytes"] == approx(20 * MIB, rel=0.05)


def test_threads_add_up_to_one_process(exact):
    report = exact.profile("known", "thread", "2", *BURN)
    assert report["totals"]["processes"] == 1
    # On an emulated machine, starting and ending can add a tenth. The kernel's own total has that.
    [(reaped_ns,)] = exact.query("SELECT reaped_cpu_ns FROM run")
    assert known(report)["cpu_s"] == approx(reaped_ns / 1e9, rel=0.05)
    assert 0.95 < known(report)["cpu_s"] / (2 * BURN_S) < (1.5 if EMULATED else 1.05)


def test_memory_that_was_freed_before_exit_is_still_the_peak(exact):
    assert known(exact.profile("known", "spike", "64"))["peak_rss_bytes"] == approx(
        65 * MIB, rel=0.05
    )


def test_mapped_files_are_told_from_a_programs_own_memory(exact):
    exact.run(*exact.wrap("known", "write", "40", "map", "40", "touch", "30"))
    (row,) = exact.query("SELECT peak_rss_bytes, file_rss_bytes FROM exit")
    assert [size / MIB for size in row] == approx([72, 41], abs=3)


def test_a_small_child_of_a_large_parent_has_its_own_peak(exact):
    child = exact.programs / "known"
    exact.run(*exact.wrap("known", "touch", "200", "start", "3", child, "touch", "40"))
    peaks = [row[0] for row in exact.query("SELECT peak_rss_bytes FROM exit ORDER BY process")]
    assert peaks == approx([201 * MIB, 41 * MIB, 41 * MIB, 41 * MIB], rel=0.05)


def peaks_mib(report):
    return [invocation["peak_rss_bytes"] / MIB for invocation in report["invocations"]]


def test_memory_held_before_an_exec_is_charged_to_the_program_that_held_it(exact):
    report = exact.profile("known", "spike", "100", "exec", "true")
    assert [invocation["tool"] for invocation in report["invocations"]] == ["known", "true"]
    assert peaks_mib(report) == approx([101, 1], abs=4)
    assert report["totals"]["peak_memory_bytes"] == approx(101 * MIB, rel=0.05)


def test_memory_that_a_fork_takes_before_its_exec_is_its_parents_program(exact):
    report = exact.profile("known", "fork", "1", "spike", "100", "exec", "true")
    assert peaks_mib(report) == approx([101, 1], abs=4)


def test_a_childs_memory_is_not_charged_to_a_parent_that_execs(exact):
    report = exact.profile("sh", "-c", "known spike 100; exec true")
    assert peaks_mib(report) == approx([1, 101, 1], abs=4)


def test_a_parent_that_outgrows_its_children_and_execs_is_charged(exact):
    (shell,) = invocations_of(exact.profile("sh", "-c", 'x=$(seq 5000000); exec true'), "sh")
    assert shell["peak_rss_bytes"] > 35 * MIB


def test_each_program_in_a_chain_of_execs_has_its_own_peak(every):
    hold = ["sleep", "3000" if EMULATED else "1200", "exec"]
    shutil.copy(every.programs / "known", every.path / "second")
    report = every.profile(
        "known", "touch", "100", *hold, "./second", "touch", "50", *hold, "sleep", "0.3"
    )
    assert peaks_mib(report) == approx([101, 51, 1], abs=4)


def test_cpu_time_is_divided_at_an_exec(exact):
    report = exact.profile("known", "touch", "20", *BURN, "exec", "true")
    used_s = [invocation["cpu_s"] for invocation in report["invocations"]]
    assert used_s == approx([BURN_S, 0], abs=BURN_S / 10)


def test_a_write_under_three_shells_counts_once(exact):
    need_a_disk(exact)
    report = exact.profile("sh", "-c", """sh -c "sh -c 'known write 50; :'; :"; :""")
    assert report["totals"]["write_bytes"] == approx(50 * MIB, rel=0.05)
    assert known(report)["write_bytes"] == approx(50 * MIB, rel=0.05)


def test_a_parent_is_not_charged_for_its_children(exact):
    exact.run(*exact.wrap("known", *BURN, "fork", "2", *BURN))
    used_s = [row[0] / 1e9 for row in exact.query("SELECT cpu_ns FROM exit ORDER BY process")]
    assert used_s == approx([BURN_S] * 3, rel=0.05)


def test_a_child_that_nobody_waits_for_is_counted(exact):
    report = exact.profile("sh", "-c", f"known orphan 1 {' '.join(BURN)} | cat")
    assert exact.query("SELECT max(cpu_ns) FROM exit")[0][0] == approx(BURN_S * 1e9, rel=0.05)
    assert report["totals"]["cpu_s"] >= BURN_S


def test_exec_from_a_thread_stays_one_process(exact):
    exact.run(*exact.wrap("known", "thread", "1", "exec", "sh", "-c", "exit 7"), check=False)
    assert exact.query("SELECT process, wait_status FROM exit") == [(0, 7 << 8)]
    assert exact.query("SELECT count(*) FROM exec") == [(2,)]


def test_short_processes_are_each_counted_once_however_they_start(exact):
    count = 60 if EMULATED else 600
    report = exact.profile("known", "start", str(count), shutil.which("true"))
    assert report["totals"]["processes"] == count + 1
    assert len(invocations_of(report, "true")) == count
    assert report["capture"]["lost_events"] == 0
    assert report["capture"]["unattributed_cpu_s"] < 0.02 * report["totals"]["cpu_s"]
