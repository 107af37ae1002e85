"""A running build's state goes to the window title, and nowhere else."""

import fcntl
import os
import pty
import re
import termios

import pytest

TITLE = re.compile(r"\033]2;(.*?)\007")


def screen_of(work, options, **environment):
    controller, terminal = pty.openpty()
    process = work.start(
        *work.wrap("sh", "-c", "echo one; sleep 1.6; echo two", options=options),
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        env={"TERM": "xterm", **environment},
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    os.close(terminal)
    screen = b""
    with pytest.raises(OSError):  # how a pseudo-terminal says that its other end has closed
        while True:
            screen += os.read(controller, 4096)
    os.close(controller)
    assert process.wait() == 0
    return screen.decode()


@pytest.mark.slow
def test_the_title_shows_time_cores_memory_and_bound(work):
    screen = screen_of(work, [])
    titles = TITLE.findall(screen)
    cpus = r"[\d.]+ (cores?|threads)( \(.*\))?"
    assert re.fullmatch(rf"[\d.]+s \| 0\.0 of {cpus} \| [\d.]+ [KM]iB \| waiting", titles[0])
    assert titles[-1] == "" and screen.count("\033[22;2t") == screen.count("\033[23;2t") == 1
    assert TITLE.sub("", screen).replace("\033[22;2t", "").startswith("one\r\ntwo\r\n")


@pytest.mark.slow
@pytest.mark.parametrize("options, environment", [(["-q"], {}), ([], {"TERM": "dumb"})])
def test_no_title_where_it_is_unwanted(work, options, environment):
    assert "\033]" not in screen_of(work, options, **environment)
