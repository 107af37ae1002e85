"""Looks at live processes, and drives a shell on a terminal."""

import contextlib
import os
import re
import select
import signal
import time
from pathlib import Path

import pytest

WAIT_LIMIT_S = 20


def eventually(condition, what):
    deadline = time.monotonic() + WAIT_LIMIT_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.005)
    return result


def status_of(pid):
    """The fields of /proc/PID/status; none once the process has gone."""
    try:
        text = Path(f"/proc/{pid}/status").read_text(errors="replace")
    except OSError:
        return {}
    return dict(re.findall(r"^(\w+):\s*(.*)$", text, re.M))


def state_of(pid):
    return status_of(pid).get("State", "X")[0]


def members_of(session):
    """The live processes of a session."""
    members = []
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError):
            if os.getsid(pid) == session and state_of(pid) not in "ZX":
                members.append(pid)
    return members


def children_named(parent, name):
    statuses = {pid: status_of(pid) for pid in members_of(os.getsid(parent))}
    wanted = {"Name": name, "PPid": str(parent)}.items()
    return [pid for pid, status in statuses.items() if wanted <= status.items()]


def recorder_of(buildstat):
    """Also the process that prints the summary, once the recorder has ended."""
    return eventually(lambda: children_named(buildstat, "buildstat"), "the recorder")[-1]


@contextlib.contextmanager
def stopped(wrapper):
    """Holds buildstat's own processes still, so that nothing empties the ring."""
    everyone = {int(pid): status_of(pid) for pid in os.listdir("/proc") if pid.isdigit()}
    pids = [wrapper.pid] + [
        pid
        for pid, status in everyone.items()
        if status.get("PPid") == str(wrapper.pid) and status["Name"] != "sh"
    ]
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
        eventually(lambda: state_of(pid) == "T", "buildstat to stop")
    yield
    for pid in pids:
        os.kill(pid, signal.SIGCONT)


def proceed(build, lines=1):
    print(file=build.stdin, flush=True)
    for _ in range(lines):
        build.stdout.readline()


def in_pid_namespace(work, *options):
    """The words that run a command in a new one."""
    user = [] if os.geteuid() == 0 and not work.user else ["--map-current-user"]
    unshare = ["unshare", *user, "--pid", "--fork", *options]
    if work.run(*unshare, "true", check=False).returncode != 0:
        pytest.skip(f"cannot run {' '.join(unshare)}")
    return unshare


@contextlib.contextmanager
def job(work, *command, **options):
    """Starts `command` in a session of its own, and ends whatever is left of that."""
    with work.start(*command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            while members := members_of(process.pid):
                for pid in members:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)


@contextlib.contextmanager
def background(work, *command, **options):
    """Runs `command` until the block ends."""
    with work.start(*command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Terminal:
    def __init__(self, fd, shell):
        self.fd = fd
        self.shell = shell
        self.unread = ""

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def expect(self, pattern):
        """Reads up to the pattern, and returns the match. Its string has what came before."""
        while not (match := re.search(pattern, self.unread)):
            ready, _, _ = select.select([self.fd], [], [], WAIT_LIMIT_S)
            assert ready, f"no {pattern!r} in {self.unread!r}"
            self.unread += os.read(self.fd, 1 << 16).decode(errors="replace")
        self.unread = self.unread[match.end() :]
        return match

    def status(self):
        self.expect("prompt> ")
        self.type("echo status=$?\n")
        status = int(self.expect(r"status=(\d+)\s")[1])
        self.expect("prompt> ")
        return status


@contextlib.contextmanager
def interactive_shell(work):
    ours, theirs = os.openpty()
    bash = ["bash", "--norc", "--noediting", "-i"]
    # A test runner in the background has these ignored, and a login does not.
    login = ["env", "--default-signal", "sh", "-c", 'exec "$@" <>"$0" >&0 2>&0', os.ttyname(theirs)]
    work.give(os.ttyname(theirs))
    try:
        with job(work, *login, *bash, env={"PS1": "prompt> ", "TERM": "dumb"}) as shell:
            terminal = Terminal(ours, shell)
            terminal.expect("prompt> ")
            yield terminal
    finally:
        os.close(ours)
        os.close(theirs)


def cgroups_of(pid):
    return set(Path(f"/proc/{pid}/cgroup").read_text().splitlines())


def cgroup_directories(memberships):
    paths = [line.split(":", 2)[2].lstrip("/") for line in memberships]
    mounts = [Path("/sys/fs/cgroup"), *Path("/sys/fs/cgroup").iterdir()]
    return [mount / path for mount in mounts for path in paths if (mount / path).is_dir()]


def assert_next_run_removes(work, memberships):
    """Other buildstats on this host may be sweeping too, and hold the lock that ours needs."""

    def removed():
        work.run(*work.wrap("true"))
        return not cgroup_directories(memberships - cgroups_of("self"))

    eventually(removed, "stale cgroups to go")
