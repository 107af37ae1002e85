"""On a terminal, Ctrl-C, Ctrl-Z, bg and fg work as if buildstat were not there."""

import os
import shlex
import signal
import time
from signal import SIGHUP, SIGINT, SIGRTMAX

import pytest
from processes import eventually, interactive_shell, members_of, state_of, status_of

CTRL_C, CTRL_Z = "\x03", "\x1a"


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
