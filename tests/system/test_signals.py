"""Signals reach the build as if buildstat were not there."""

import os
import signal
from signal import SIGHUP, SIGINT, SIGQUIT, SIGRTMAX, SIGRTMIN, SIGTERM, SIGUSR1

import pytest
from processes import children_named, eventually, job, members_of, recorder_of, state_of
from skips import need_tools


def assert_nothing_more(build):
    """buildstat passes signals on in order, so a duplicate would come before the last one."""
    os.kill(build.pid, SIGRTMAX)
    assert build.stdout.read() == ""
    assert build.wait() == 0


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_arrives_once(every, send):
    with job(every, *every.wrap("count_signals")) as build:
        build.stdout.readline()
        for number in SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, signal.SIGSEGV, SIGRTMIN, SIGRTMIN:
            send(build.pid, number)
            assert int(build.stdout.readline()) == number
        assert_nothing_more(build)


def test_a_command_in_a_group_of_its_own_gets_the_groups_signals(every):
    lead = "import os; os.setpgid(0, 0); os.execlp('count_signals', 'count_signals')"
    with job(every, *every.wrap("python3", "-Sc", lead)) as build:
        build.stdout.readline()
        os.killpg(build.pid, SIGINT)
        assert int(build.stdout.readline()) == SIGINT
        assert_nothing_more(build)


def test_a_signal_to_buildstats_children_does_not_swallow_a_later_one(every):
    with job(every, *every.wrap("count_signals")) as build:
        build.stdout.readline()
        children = [str(pid) for pid in members_of(build.pid) if pid != build.pid]
        every.run("sh", "-c", "kill -TERM " + " ".join(children))
        assert int(build.stdout.readline()) == SIGTERM
        os.kill(build.pid, SIGTERM)
        os.kill(build.pid, SIGRTMAX)
        assert build.stdout.read() == f"{SIGTERM:d}\n"


@pytest.mark.parametrize("number", [SIGTERM, SIGHUP])
def test_a_terminated_build_still_has_its_summary(every, number):
    command = every.wrap("sh", "-c", "echo up; exec sleep 600", options=())
    with job(every, "env", "--default-signal", *command) as build:
        build.stdout.readline()
        os.kill(build.pid, number)
        assert "sleep 600" in build.communicate(timeout=30)[1]
        assert build.returncode == -number
    assert every.report()["exit"] == {"code": None, "signal": number}


@pytest.mark.parametrize("interrupted", [False, True])
def test_the_end_of_the_summary_keeps_the_builds_status(work, interrupted):
    # The build fills the pipe, so the summary is still being written when the signal comes.
    fill = "import os, fcntl; os.write(2, bytes(fcntl.fcntl(2, fcntl.F_GETPIPE_SZ))); os._exit(7)"
    with job(work, *work.wrap("python3", "-Sc", fill, options=())) as build:
        eventually(lambda: work.recording.exists() and work.report()["complete"], "the build")
        eventually(lambda: not children_named(build.pid, "signal-witness"), "the recorder's end")
        summary = recorder_of(build.pid)
        os.kill(*((build.pid, SIGTERM) if interrupted else (summary, signal.SIGKILL)))
        eventually(lambda: state_of(summary) in "ZX", "the summary to end")
        assert ("the summary was killed" in build.communicate(timeout=30)[1]) != interrupted
        assert build.returncode == 7


def test_a_build_that_kills_its_own_group_ends_as_it_chooses(every):
    command = every.wrap("sh", "-c", "trap 'exit 5' TERM; kill 0; sleep 600")
    with job(every, *command) as build:
        assert build.wait(timeout=30) == 5


def test_a_stop_that_overtakes_a_continue_is_not_undone(work):
    with job(work, *work.wrap("count_signals")) as build:
        build.stdout.readline()
        [probe] = children_named(build.pid, "signal-witness")
        # As when the group's SIGTSTP comes just after buildstat has read its SIGCONT.
        os.kill(probe, signal.SIGTSTP)
        os.kill(build.pid, signal.SIGCONT)
        assert_nothing_more(build)


def test_a_stopped_command_goes_on_when_it_is_continued(every):
    with job(every, *every.wrap("sh", "-c", "echo $$; kill -STOP $$; echo on")) as build:
        pid = int(build.stdout.readline())
        eventually(lambda: state_of(pid) in "Tt", "the command to stop")
        os.kill(pid, signal.SIGCONT)
        assert (build.communicate(timeout=30)[0], build.returncode) == ("on\n", 0)


@pytest.mark.parametrize(
    "number, disposition",
    [(signal.SIGCHLD, "default"), (signal.SIGCONT, "default"), (SIGUSR1, "ignore")],
)
def test_ignored_signals_neither_fail_nor_prolong_epoll_wait(every, number, disposition):
    run = every.run(*every.wrap("doze", str(int(number)), disposition))
    assert run.stdout == "timed out\n" * 2


def test_a_handled_signal_still_interrupts_epoll_wait(every):
    assert "Interrupted" in every.run(*every.wrap("doze", str(int(SIGUSR1)), "handle")).stdout


needs_restarts = pytest.mark.skipif(
    os.uname().machine == "aarch64", reason="on arm64 a tracer cannot restart a call"
)


@needs_restarts
@pytest.mark.parametrize("call", ["write", "writev", "sendmsg", "recv", "getrandom", "urandom"])
def test_an_ignored_signal_does_not_cut_a_transfer_short(exact, call):
    assert exact.run(*exact.wrap("long_transfer", call, "ignore")).stdout == "whole true\n"


@pytest.mark.parametrize("call", ["write", "writev"])
def test_a_handled_signal_still_cuts_a_transfer_short(exact, call):
    assert exact.run(*exact.wrap("long_transfer", call, "handle")).stdout == "short true\n"


def test_a_write_whose_reader_leaves_returns_its_count(exact):
    write = "import os, sys; print(os.write(1, bytes(1000000)), file=sys.stderr)"
    run = exact.run(*exact.wrap("sh", "-c", f"python3 -Sc '{write}' | head -c 1 >/dev/null"))
    assert 0 < int(run.stderr) < 1000000


@needs_restarts
def test_ignored_signals_do_not_put_off_a_timeout_for_ever(exact):
    script = """import os, signal, time
if (child := os.fork()) == 0:
    while not time.sleep(0.01): os.kill(os.getppid(), signal.SIGWINCH)
print(signal.sigtimedwait([signal.SIGUSR1], 0.2))
os.kill(child, signal.SIGKILL)"""
    assert exact.run(*exact.wrap("python3", "-Sc", script)).stdout == "None\n"


def test_a_queued_signal_keeps_its_value(work):
    need_tools(work, "strace")
    work.method = "sample"
    command = work.wrap("strace", "-De", "trace=none", "sh", "-c", "echo up; exec sleep 600")
    with job(work, *command) as build:
        build.stdout.readline()
        work.run("/bin/kill", "-q", "42", "-s", "USR1", str(build.pid))
        assert "si_int=42" in build.communicate(timeout=30)[1]
