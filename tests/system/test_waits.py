"""What sleeping processes wait for, on real processes whose answers are known."""

import contextlib
import json

import pytest
from harness import invocations_of
from processes import background

KINDS = ["lock", "pipe", "child", "socket", "timer", "held"]


def waits_of(work):
    """Each (pid, kind, peer's pid, object) that has a row."""
    rows = work.query(
        "SELECT own.pid, kind, other.pid, object FROM wait "
        "JOIN process own ON own.id = process LEFT JOIN process other ON other.id = peer"
    )
    return {(pid, KINDS[kind], peer, name) for pid, kind, peer, name in rows}


@contextlib.contextmanager
def outside_server(work):
    """Gives its addresses."""
    with background(work, "sleepers", "serve", "private.socket") as server:
        yield {"tcp": server.stdout.readline().strip(), "unix": "private.socket"}


def test_each_wait_is_recorded_with_its_peer(every):
    lines = every.run(*every.wrap("sleepers", "cases", "700")).stdout.splitlines()
    waits = waits_of(every)
    locks = set()
    assert len(lines) == 10
    for name, waiter, peer in map(str.split, lines):
        kind, waiter, peer = name.split("-")[0], int(waiter), int(peer)
        objects = [wait[3] for wait in waits if wait[:3] == (waiter, kind, peer)]
        assert len(objects) == 1, name
        assert (peer, "timer", None, None) in waits
        if kind == "lock":
            assert (peer, "held", None, objects[0]) in waits
            locks.add(objects[0])
    assert len(locks) == 3


def test_a_lock_that_was_passed_on_is_held_though_nobody_waits(work):
    script = "(flock 9; echo $BASHPID; sleep 0.3; true) 9>lock"
    pids = work.run(*work.wrap("bash", "-c", f"{script}; {script}; true")).stdout.split()
    held = {pid: name for pid, kind, _, name in waits_of(work) if kind == "held"}
    assert set(held) == set(map(int, pids))
    assert len(set(held.values())) == 1


def test_a_lock_that_is_held_outside_the_build_has_no_peer(work):
    with work.start("flock", "lock", "sh", "-c", "echo; sleep 0.7") as holder:
        holder.stdout.readline()
        work.run(*work.wrap("flock", "lock", "true"))
    assert ("lock", None, None) in {wait[1:] for wait in waits_of(work)}


def test_a_look_that_runs_out_of_time_takes_no_peer_for_an_outsider(work):
    script = "for i in $(seq 200); do sleep 1.5 | cat & done; wait"
    work.run(*work.wrap("sh", "-c", script))
    # A process that ends during a look can be missed as a peer.
    peers = work.query("SELECT peer FROM wait WHERE kind = 1 AND start_ns < 1e9")
    assert (None,) not in peers and waits_of(work)


def test_a_parent_that_waits_for_its_children_has_no_row(work):
    work.write("Makefile", "all: a b c\na b c:\n\t@x=$$(sleep 0.4); true\n")
    work.run(*work.wrap("make", "-j2"))
    kinds = work.query("SELECT kind FROM wait WHERE time_ns - start_ns > 150000000")
    assert {KINDS[kind] for (kind,) in kinds} == {"timer"}


@pytest.mark.parametrize("protocol", ["unix", "tcp"])
def test_only_the_name_of_an_outside_peer_is_stored(every, protocol):
    with outside_server(every) as addresses:
        every.run(*every.wrap("sleepers", "ask", addresses[protocol], "700"))
    assert {wait[1:] for wait in waits_of(every)} - {("socket", None, None)} == {
        ("socket", None, "sleepers")
    }


def test_work_in_an_outside_server_gets_no_prediction(work):
    with outside_server(work) as addresses:
        work.write("Makefile", f"all: a b c\na b c:\n\tsleepers ask {addresses['tcp']} 300\n")
        report = work.profile("make", "-j1")
    assert report["remedies"] == []
    findings = {finding["id"]: finding for finding in report["findings"]}
    assert "jobs_too_low" not in findings
    cause = findings["idle_gap"]["evidence"]["contributors"][0]["waited_for"]
    assert (cause["kind"], cause["program"], cause["invocation"]) == ("socket", "sleepers", None)
    for machine in [], ["--jobs", "3"]:
        command = ["buildstat", "predict", work.recording, *machine]
        assert "Predicted" not in work.run(*command).stdout
        answer = json.loads(work.run(*command, "--format", "json").stdout)
        assert [answer.get(key) for key in ("wall_s", "low_s", "high_s", "curve")] == [None] * 4
        assert "a socket to sleepers" in answer["no_prediction"]


def test_a_server_that_the_build_starts_is_a_bystander(work):
    script = (
        "sleepers serve socket >/dev/null & until [ -S socket ]; do :; done; sleep 0.05;"
        "sleepers ask socket 600; kill $!; wait"
    )
    report = work.profile("sh", "-c", script)
    server, client = sorted(invocations_of(report, "sleepers"), key=lambda each: each["start_s"])
    assert server["weighted_s"] < 0.1 * client["weighted_s"]
    assert report["remedies"] != []
    assert ("socket", None, "(a client)") in {wait[1:] for wait in waits_of(work)}
