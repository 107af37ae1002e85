"""A full ring buffer costs the events that did not fit, and no others."""

import subprocess

import pytest
from harness import Workspace
from processes import eventually, job, proceed, state_of, stopped

WORD = "0" * 999  # a number, which is never masked


@pytest.fixture
def work(programs):
    with Workspace(programs, method="bpf") as workspace:
        workspace.require_method()
        yield workspace


def test_an_exec_that_is_cut_leaves_nothing_to_the_next(work):
    # Twelve commands of 900 KB overflow the largest ring, so one of them is cut.
    work.write("first.sh", "echo; until [ -e go ]; do sleep 0.1; done; exec /bin/true second")
    script = f"""words=$(yes {WORD} | head -900); echo; read _
        for n in $(seq 12); do sh first.sh $words & done; read _; sleep 0.5; touch go; wait"""
    with job(work, *work.wrap("sh", "-c", script), stdin=subprocess.PIPE) as build:
        build.stdout.readline()
        with stopped(build):
            proceed(build, lines=12)
        proceed(build, lines=0)
        assert build.wait() == 0
    commands = [text for (text,) in work.query("SELECT ifnull(command, '') FROM command_line")]
    firsts = [text for text in commands if "first.sh 0" in text]
    assert 0 < len(firsts) < 12
    assert {text.count(WORD) for text in firsts} == {900}
    assert [text[:40] for text in commands if "true second" in text] == ["/bin/true second"] * 12
    assert work.query("SELECT lost_events FROM run")[0][0] >= 12 - len(firsts)


def test_a_flood_of_files_costs_no_process(work):
    # These events would fill the largest ring twice over.
    name = work.write("n" * 250, "").name
    script = f"""echo; read _; n=0; while [ $n != 30000 ]; do : <{name}; n=$((n + 1)); done
        for n in $(seq 50); do /bin/true; done; echo; read _; :"""
    with job(work, *work.wrap("sh", "-c", script), stdin=subprocess.PIPE) as build:
        build.stdout.readline()
        with stopped(build):
            proceed(build)
        proceed(build, lines=0)
        assert build.wait() == 0
    report = work.report()
    assert (report["totals"]["processes"], report["capture"]["lost_events"]) == (52, 0)
    assert 20000 < report["capture"]["lost_file_events"] < 30000


def test_losses_that_no_event_follows_are_all_counted(work):
    # The first loop nearly fills the ring, and the second leaves no room even for an exit.
    script = f"""words=$(yes {WORD} | head -900); echo; read _
        for n in $(seq 12); do /bin/true $words; done
        n=0; while [ $n != 500 ]; do (:); n=$((n + 1)); done; echo"""
    with job(work, *work.wrap("sh", "-c", script), stdin=subprocess.PIPE) as build:
        build.stdout.readline()
        with stopped(build):
            proceed(build)
            ((command,),) = work.query("SELECT pid FROM process WHERE id = 0")
            eventually(lambda: state_of(command) == "Z", "the command to end")
        assert build.wait() == 0
    ((processes, exits, lost),) = work.query(
        "SELECT (SELECT count(*) FROM process), (SELECT count(*) FROM exit), lost_events FROM run"
    )
    assert processes == exits < 500
    # A process that is missing lost its fork, its thread's exit and its own.
    assert lost >= 3 * (512 - processes)
