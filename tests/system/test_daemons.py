"""Servers that were running before the build: sccache, and one that buildstat does not know."""

import contextlib
import os
from pathlib import Path

import pytest
from harness import NOBODY, Workspace, free_port, invocations_of
from processes import background
from skips import need_tools

TICK_S = 1 / os.sysconf("SC_CLK_TCK")
SLOW_SOURCE = "".join(
    f"int f{n}(int *a) {{ int s = {n}; for (int i = 0; i < *a; i++) s += a[i] * s; return s; }}\n"
    for n in range(25)
)


@pytest.fixture(params=["bpf", "ptrace-nobody"])
def both(request, programs):
    """A daemon's children are exact in the first, and sampled in the second."""
    method, _, user = request.param.partition("-")
    with Workspace(programs, method=method, unprivileged=bool(user)) as workspace:
        workspace.require_method()
        yield workspace


@contextlib.contextmanager
def serving(work, address="socket", *options, **overrides):
    """Gives the server, which works in another folder, and sets SERVER to its address."""
    address = address if address == "tcp" else work.path / address
    command = ["worker_server", "serve", address, *options]
    with background(work, *command, cwd="/", **overrides) as server:
        work.env["SERVER"] = server.stdout.readline().strip()
        yield server


def tree_cpu_s(pid):
    """Of the process, and of the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) * TICK_S


def ask(*requests):
    return "sh", "-c", "; ".join(f"worker_server ask $SERVER {each}" for each in requests)


def assert_balanced(report):
    stages_s = sum(stage["cpu_s"] for stage in report["stages"])
    assert stages_s == pytest.approx(report["totals"]["cpu_s"], abs=1e-3)


def assert_nothing_stored(work, report):
    assert report["capture"]["daemons"] == []
    assert not work.query("SELECT * FROM command_line WHERE command LIKE '%worker_server serve%'")


def compiled(report):
    compiles = [each for each in report["invocations"] if each["kind"] == "compile"]
    return {os.path.basename(each["output"]): each for each in compiles}, len(compiles)


@pytest.mark.parametrize("address, option", [("socket", "threads"), ("tcp", "forking")])
def test_an_unknown_server_counts_from_the_builds_request(both, address, option):
    with serving(both, address, option) as server:
        both.run(*ask("burn 100"))
        before_s = tree_cpu_s(server.pid)
        report = both.profile(*ask("burn 500"))
        used_s = tree_cpu_s(server.pid) - before_s
    (daemon,) = report["capture"]["daemons"]
    assert (daemon["name"], daemon["pid"], daemon["shared_s"]) == ("worker_server", server.pid, 0)
    assert 0.05 <= daemon["cpu_s"] <= used_s + 4 * TICK_S
    assert report["totals"]["cpu_s"] >= daemon["cpu_s"]
    assert_balanced(report)


def test_an_attached_server_counts_in_full_but_not_its_past(both):
    with serving(both) as server:
        both.run(*ask("worker_server burn 200"))
        command = ask("worker_server burn 200", "burn 100", "true", "true")
        both.run(*both.wrap(*command, options=["-q", "--attach", str(server.pid)]))
        status = Path(f"/proc/{server.pid}/status").read_text()
    report = both.report()
    (daemon,) = report["capture"]["daemons"]
    assert 0.3 - 4 * TICK_S <= daemon["cpu_s"] < 0.45
    assert daemon["method"] == ("bpf" if both.method == "bpf" else "sample")
    assert "TracerPid:\t0" in status
    assert_balanced(report)
    if both.method == "bpf":
        assert len(invocations_of(report, "true")) == 2


def test_a_client_and_the_compile_that_it_asked_for_are_one_invocation(work):
    for name in "ab":
        work.write(f"{name}.c", SLOW_SOURCE)
    script = "for n in a b; do worker_server gcc -O2 -DTOKEN=hunter2hunter2 -c $n.c -o $n.o; done"
    with serving(work) as server:
        work.run(*work.wrap("sh", "-c", script, options=["-q", "--attach", str(server.pid)]))
    report = work.report()
    compiles, count = compiled(report)
    assert (set(compiles), count) == ({"a.o", "b.o"}, 2)
    if report["capture"]["daemons"][0]["method"] == "bpf":
        assert sum(each["cpu_s"] for each in compiles.values()) > 0.5 * report["totals"]["cpu_s"]
    assert b"hunter2" not in work.recording.read_bytes()


@pytest.mark.parametrize("option", ["threads", "busy"])
def test_an_idle_peer_and_a_busy_stranger_are_not_adopted(work, option):
    with serving(work, "socket", option):
        report = work.profile(*ask("nap 300"))
    assert_nothing_stored(work, report)


def test_a_server_that_a_test_queries_is_not_adopted(work):
    work.write("Makefile", "check:\n\tworker_server ask $$SERVER burn 300\n")
    with serving(work):
        report = work.profile("make", "check")
    assert_nothing_stored(work, report)


def test_work_for_another_client_is_not_claimed(both):
    with serving(both) as server:
        command = ["worker_server", "ask", both.env["SERVER"], "sh", "-c"]
        os.mkfifo(both.path / "started", 0o666)
        both.give(both.path / "started")
        script = "echo $$ >started; exec worker_server burn 99999 private"
        with both.start(*command, script):
            stranger = int((both.path / "started").read_text())
            try:
                options = ["-q", "--attach", str(server.pid)]
                both.run(*both.wrap(*ask("nap 400"), options=options))
            finally:
                os.kill(stranger, 9)
    (daemon,) = both.report()["capture"]["daemons"]
    assert daemon["cpu_s"] < 0.05
    assert b"private" not in both.recording.read_bytes()


@contextlib.contextmanager
def abandoned_job(work, program):
    """Gives the pid of a job that the server goes on with, though its client is gone."""
    os.mkfifo(work.path / "started", 0o666)
    script = f"echo $$ >started; exec {program}"
    with work.start("worker_server", "ask", work.env["SERVER"], "sh", "-c", script) as client:
        job = int((work.path / "started").read_text())
        client.kill()
    try:
        yield job
    finally:
        os.kill(job, 9)


@pytest.mark.parametrize("address, is_attached", [("socket", False), ("tcp", True)])
def test_a_job_whose_client_has_hung_up_is_not_claimed(work, address, is_attached):
    with serving(work, address) as server, abandoned_job(work, "worker_server burn 99999 private"):
        options = ["-q", "--attach", str(server.pid)] if is_attached else ["-q"]
        work.run(*work.wrap(*ask("sleep 0.4"), options=options))
    assert b"private" not in work.recording.read_bytes()
    assert all(daemon["cpu_s"] < 0.05 for daemon in work.report()["capture"]["daemons"])


def test_a_worker_that_is_attached_beside_its_parent_counts_once(work):
    with serving(work) as server, abandoned_job(work, "sleep 99") as worker:
        options = ["-q", "--attach", str(worker), "--attach", str(server.pid)]
        work.run(*work.wrap("true", options=options))
    assert [daemon["pid"] for daemon in work.report()["capture"]["daemons"]] == [server.pid]


def test_a_daemon_that_dies_half_way_leaves_a_whole_recording(both):
    with serving(both) as server:
        command = ask("burn 200", "die 50", "burn 50 || exit 3")
        options = ["-q", "--attach", str(server.pid)]
        assert both.run(*both.wrap(*command, options=options), check=False).returncode == 3
    report = both.report()
    assert report["capture"]["daemons"][0]["cpu_s"] < 0.3
    assert report["capture"]["lost_events"] == 0
    assert_balanced(report)


def test_a_daemon_that_proc_hides_is_a_blind_spot(programs):
    with Workspace(programs, unprivileged=True) as work, serving(work, "tcp", "hidden") as server:
        assert_nothing_stored(work, work.profile(*ask("burn 200")))
        refused = work.run(*work.wrap("true", options=["--attach", str(server.pid)]), check=False)
    assert refused.returncode == 125 and "needs root" in refused.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_counts_another_users_daemon_only_if_it_is_attached(work):
    with serving(work, "tcp", user=NOBODY, group=NOBODY) as server:
        assert_nothing_stored(work, work.profile(*ask("burn 200")))
        work.run(*work.wrap(*ask("burn 100"), options=["-q", "--attach", str(server.pid)]))
    assert work.report()["capture"]["daemons"][0]["cpu_s"] >= 0.09


@pytest.mark.parametrize(
    "pid, complaint",
    [("x", "a process id"), ("4194304", "no process"), (None, "started buildstat")],
)
def test_attach_refuses_what_it_cannot_follow(work, pid, complaint):
    options = ["--attach", pid or str(os.getpid())]
    run = work.run(*work.wrap("touch", "ran", options=options), check=False)
    assert (run.returncode, complaint in run.stderr) == (125, True)
    assert not (work.path / "ran").exists()


def test_attach_refuses_more_daemons_than_a_recording_holds(work):
    with serving(work) as server:
        options = ["--attach", str(server.pid)] * 65
        run = work.run(*work.wrap("true", options=options), check=False)
    assert run.returncode == 125 and "at most 64 times" in run.stderr


def test_two_builds_on_one_sccache_each_get_their_own_compiles(both):
    need_tools(both, "sccache")
    both.env["SCCACHE_SERVER_PORT"] = str(free_port())
    for name in "ours/a", "ours/b", "ours/c", "ours/d", "theirs/private":
        both.write(f"{name}.c", f"int {os.path.basename(name)};\n{SLOW_SOURCE}")
    theirs = "n=0; while [ ! -e done ]; do sccache gcc -O2 -Dint=long -Dprivate=p$((n+=1)) "
    theirs += "-c private.c; done"
    ours = "cd ours; for n in a b c d a; do sccache gcc -O2 -c $n.c -o $n$((i+=1)).o; done"
    both.run("sccache", "--start-server")
    try:
        with both.start("sh", "-c", theirs, cwd=both.path / "theirs"):
            try:
                report = both.profile("sh", "-c", ours)
            finally:
                both.write("theirs/done", "")
    finally:
        both.run("sccache", "--stop-server", check=False)
    compiles, count = compiled(report)
    assert (set(compiles), count) == ({"a1.o", "b2.o", "c3.o", "d4.o", "a5.o"}, 5)
    assert [daemon["name"] for daemon in report["capture"]["daemons"]] == ["sccache"]
    assert any(each["cache"] == "miss" for each in compiles.values())
    assert compiles["a5.o"]["cache"] != "miss"
    assert all(each["cache"] != "hit" for name, each in compiles.items() if name != "a5.o")
    assert b"private" not in both.recording.read_bytes()
    assert_balanced(report)
