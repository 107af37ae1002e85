"""Signals and job control reach the build as if buildstat were not there."""

import os
import shlex
import signal
import time
from signal import SIGHUP, SIGINT, SIGQUIT, SIGRTMAX, SIGRTMIN, SIGTERM, SIGUSR1

import pytest
from processes import (
    children_named,
    eventually,
    interactive_shell,
    job,
    members_of,
    recorder_of,
    state_of,
    status_of,
)
from skips import need_tools

CTRL_C, CTRL_Z = "\x03", "\x1a"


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


def start(terminal, work, script, suffix=""):
    terminal.type(shlex.join(work.wrap("sh", "-c", script, options=())) + suffix + "\n")


def test_ctrl_c_arrives_once_and_the_summary_prints(every):
    with interactive_shell(every) as terminal:
        start(terminal, every, "exec count_signals")
        pid = int(terminal.expect(r"\n(\d+)\r")[1])
        terminal.type(CTRL_C)
        terminal.expect(r"2\r")
        os.kill(int(status_of(pid)["PPid"]), SIGRTMAX)
        assert "\n2\r" not in terminal.expect("exit 0").string
        assert terminal.status() == 0

        # The shell abandons the rest of the line only if the job really died of SIGINT.
        start(terminal, every, "echo up$$; exec sleep 600", "; touch after")
        terminal.expect(r"up\d")
        terminal.type(CTRL_C)
        terminal.expect("sleep 600")
        assert terminal.status() == 128 + SIGINT
        assert not (every.path / "after").exists()


def test_ctrl_z_then_bg_and_fg(every):
    script = "test -t 0 -a -t 1 -a -t 2 && echo up$$; read a; echo got-$a; exit 3"
    with interactive_shell(every) as terminal:
        start(terminal, every, script)
        pid = int(terminal.expect(r"up(\d+)\r")[1])
        terminal.type(CTRL_Z)
        assert terminal.status() == 128 + signal.SIGTSTP
        assert state_of(pid) in "Tt"
        # In the background its read of the terminal stops the job again.
        terminal.type("bg; wait %1\n")
        assert terminal.status() == 128 + signal.SIGTTIN
        terminal.type("fg\nword\n")
        terminal.expect("got-word")
        assert terminal.status() == 3
    assert every.report()["complete"]


def test_ctrl_z_between_vfork_and_exec(every):
    """The parent cannot stop until its child has exec'd, and the child has stopped."""
    with interactive_shell(every) as terminal:
        start(terminal, every, "exec linger_in_vfork")
        terminal.expect(r"lingering\r")
        terminal.type(CTRL_Z)
        assert terminal.status() == 128 + signal.SIGTSTP
        terminal.type("fg\n\n")
        assert terminal.status() == 0


def test_ctrl_z_at_any_moment_of_a_busy_make(every):
    every.write("Makefile", "all: a b c\na b c:\n\t@$(MAKE) -sf step.mk\n")
    every.write("step.mk", "all: $(shell seq 9999)\nstep.mk:;\n%:\n\t@/bin/true\n")
    with interactive_shell(every) as terminal:
        start(terminal, every, "exec make -sj3")
        for pause_ms in range(0, 24, 2):
            eventually(lambda: os.tcgetpgrp(terminal.fd) != terminal.shell.pid, "the job")
            group = os.tcgetpgrp(terminal.fd)
            eventually(lambda: status_of(group)["Name"] == "buildstat", "buildstat")
            eventually(lambda: state_of(group) != "T", "the job to go on")
            time.sleep(pause_ms / 1000)
            terminal.type(CTRL_Z)
            assert terminal.status() == 128 + signal.SIGTSTP
            terminal.type("fg\n")


def test_a_command_that_ignores_ctrl_z_keeps_running(every):
    with interactive_shell(every) as terminal:
        start(terminal, every, "trap '' TSTP; echo up$$; read a; sleep 0.2; exit 4")
        terminal.expect(r"up\d+\r")
        terminal.type(CTRL_Z + "\n")
        assert terminal.status() == 4


@pytest.mark.parametrize("name", ["TSTP", "STOP"])
def test_a_command_that_suspends_itself_gives_the_terminal_back(every, name):
    with interactive_shell(every) as terminal:
        start(terminal, every, f"kill -{name} $$; exit 6")
        assert terminal.status() == 128 + signal.SIGTSTP
        terminal.type("fg\n")
        assert terminal.status() == 6


def test_a_command_that_starts_a_group_of_its_own_keeps_the_terminal(every):
    with interactive_shell(every) as terminal:
        start(terminal, every, "exec timeout 600 sh -c 'while read a; do echo got-$a; done'")
        terminal.type("one\n")
        terminal.expect("got-one")
        terminal.type(CTRL_Z)
        assert terminal.status() == 128 + signal.SIGTSTP
        terminal.type("fg\ntwo\n")
        terminal.expect("got-two")
        terminal.type(CTRL_C)
        assert terminal.status() == 128 + SIGINT


def test_a_process_that_ignores_ctrl_z_works_on_while_the_job_is_stopped(exact):
    worker = "(trap '' TSTP; echo up$$; until [ -e go ]; do sleep .01; done; touch done)"
    with interactive_shell(exact) as terminal:
        start(terminal, exact, f"{worker}; exit")
        terminal.expect(r"up\d+\r")
        terminal.type(CTRL_Z)
        assert terminal.status() == 128 + signal.SIGTSTP
        exact.write("go", "")
        eventually((exact.path / "done").exists, "the worker")


def test_closing_the_terminal_ends_the_build(every):
    with interactive_shell(every) as terminal:
        start(terminal, every, "echo up$$; sleep 600; true")
        terminal.expect(r"up\d+\r")
        os.kill(terminal.shell.pid, SIGHUP)
        eventually(lambda: not members_of(terminal.shell.pid), "the job to end")
    assert every.report()["exit"]["signal"] == SIGHUP
