"""What is deleted before writeback was never written."""

import os

import pytest
from harness import MIB, invocations_of
from pytest import approx
from skips import need_a_disk


def dd(name, mib, *options):
    return " ".join([f"dd if=/dev/zero of={name} bs=1M count={mib} status=none", *options])


def written_mib(work, script, cancelled_mib, earlier=":"):
    """The build's total, having checked that its stages add up to that."""
    need_a_disk(work)
    os.sync()
    work.run("sh", "-c", earlier)
    run = work.run(*work.wrap("sh", "-c", 'sh -c "$0"; grep cancelled /proc/$$/io', script))
    if int(run.stdout.split()[-1]) < cancelled_mib * MIB:
        pytest.skip("the kernel wrote the file back before it was deleted")
    report = work.report()
    total = report["totals"]["write_bytes"]
    assert sum(stage["write_bytes"] or 0 for stage in report["stages"]) == total
    return total / MIB


def corrected_mib(work, script, cancelled_mib):
    """Likewise, where the build must be seen to have cancelled its own writes."""
    total = written_mib(work, script, cancelled_mib)
    [(dirty_bytes,)] = work.query("SELECT dirty_bytes FROM host")
    if dirty_bytes > MIB * 0.75:
        pytest.skip("another program had just written files, which the build may have deleted")
    return total


@pytest.mark.guest
def test_a_file_that_is_deleted_at_once_was_not_written(every):
    assert corrected_mib(every, f"{dd('a', 20)}; rm a", 20) == approx(0, abs=1)
    assert every.report()["totals"]["cancelled_write_bytes"] == approx(20 * MIB, rel=0.05)


@pytest.mark.guest
def test_the_writer_of_the_deleted_file_is_the_one_corrected(exact):
    assert corrected_mib(exact, f"{dd('a', 8)}; {dd('b', 20)}; rm a", 8) == approx(20, abs=1)
    by_dd = [each["write_bytes"] / MIB for each in invocations_of(exact.report(), "dd")]
    assert by_dd == approx([0, 20], abs=1)


@pytest.mark.guest
def test_a_file_that_is_truncated_was_not_written(every):
    assert corrected_mib(every, f"{dd('a', 20)}; truncate -s 5M a", 15) == approx(5, abs=1)


@pytest.mark.guest
def test_an_unlinked_file_that_is_closed_by_an_exit_was_not_written(every):
    script = "exec 3>a; rm a; exec dd if=/dev/zero bs=1M count=20 status=none >&3"
    assert corrected_mib(every, script, 20) == approx(0, abs=1)


@pytest.mark.guest
def test_a_file_that_reached_the_disk_was_written(every):
    assert written_mib(every, f"{dd('a', 20, 'conv=fsync')}; rm a", 0) == approx(20, abs=1)


@pytest.mark.parametrize(
    "script",
    [
        dd("old", 20),
        dd("old", 20, "conv=fsync"),
        "head -c 20M /dev/zero >old",
        f"rm old; {dd('new', 20)}",
        f"{dd('new', 20)}; rm old",
    ],
    ids=["overwrite", "overwrite-and-sync", "redirect", "clean-first", "clean-last"],
)
def test_replacing_an_earlier_runs_file_cancels_nothing_of_this_one(every, script):
    assert written_mib(every, script, 20, earlier=dd("old", 20)) == approx(20, abs=1)
