"""What is deleted before writeback was never written."""

import pytest
from harness import MIB, invocations_of
from pytest import approx
from test_known_answers import need_a_disk

pytestmark = pytest.mark.guest


def dd(name, mib, *options):
    return " ".join([f"dd if=/dev/zero of={name} bs=1M count={mib} status=none", *options])


def written_mib(work, script, cancelled_mib):
    """The total, once the books are seen to balance."""
    need_a_disk(work)
    run = work.run(*work.wrap("sh", "-c", 'sh -c "$0"; grep cancelled /proc/$$/io', script))
    if int(run.stdout.split()[-1]) < cancelled_mib * MIB:
        pytest.skip("the kernel wrote the file back before it was deleted")
    report = work.report()
    total = report["totals"]["write_bytes"]
    assert sum(stage["write_bytes"] or 0 for stage in report["stages"]) == total
    return total / MIB


def test_a_file_that_is_deleted_at_once_was_not_written(every):
    assert written_mib(every, f"{dd('a', 20)}; rm a", 20) == approx(0, abs=1)
    assert every.report()["totals"]["cancelled_write_bytes"] == approx(20 * MIB, rel=0.05)


def test_the_writer_of_the_deleted_file_is_the_one_corrected(exact):
    assert written_mib(exact, f"{dd('a', 8)}; {dd('b', 20)}; rm a", 8) == approx(20, abs=1)
    by_dd = [each["write_bytes"] / MIB for each in invocations_of(exact.report(), "dd")]
    assert by_dd == approx([0, 20], abs=1)


def test_a_file_that_is_truncated_was_not_written(every):
    assert written_mib(every, f"{dd('a', 20)}; truncate -s 5M a", 15) == approx(5, abs=1)


def test_an_unlinked_file_that_is_closed_by_an_exit_was_not_written(every):
    script = "exec 3>a; rm a; exec dd if=/dev/zero bs=1M count=20 status=none >&3"
    assert written_mib(every, script, 20) == approx(0, abs=1)


def test_a_file_that_reached_the_disk_was_written(every):
    assert written_mib(every, f"{dd('a', 20, 'conv=fsync')}; rm a", 0) == approx(20, abs=1)


def test_deleting_an_older_file_cancels_nothing_of_the_builds(exact):
    exact.run("sh", "-c", dd("old", 20))
    assert written_mib(exact, f"rm old; {dd('new', 10)}", 20) == approx(10, abs=1)
