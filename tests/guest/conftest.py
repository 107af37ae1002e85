import contextlib
import functools
import shlex
import signal
import subprocess
import sys

import machine
import pytest
from hosts import Host

SWAP_MIB = {"v2": 256}


@pytest.fixture(scope="session")
def on():
    """Gives each of machine.HOSTS by name. One guest of each cgroup layout serves all the tests."""
    with contextlib.ExitStack() as guests:

        @functools.cache
        def guest(cgroups):
            return guests.enter_context(machine.boot(cgroups, swap_mib=SWAP_MIB.get(cgroups, 0)))

        def host(name, bpf=True):
            """Loading eBPF takes seconds under emulation, so tests that need none deny it."""
            run = functools.partial(guest(machine.HOSTS[name]).run, name)
            return Host(run if bpf else lambda text: run(f"forbid bpf sh -c {shlex.quote(text)}"))

        yield host


@pytest.fixture(scope="session", autouse=True)
def inner_pytest(request):
    """Runs the chosen system tests in a guest of their own, while other tests use the other core.
    Gives their names, and the process that will print their JUnit report."""
    chosen = [item for item in request.session.items if "system_test" in item.fixturenames]
    names = [item.callspec.params["system_test"] for item in chosen]
    if not names:
        yield None
        return
    command = [
        *(sys.executable, machine.__file__, "--timeout", "900", "--", "env"),
        *("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "BUILDSTAT_EMULATED=1"),
        f"BUILDSTAT_BUILD={machine.BUILD}",
        *("sh", "-c", '"$@" --junit-xml /tmp/junit.xml >&2; cat /tmp/junit.xml', "sh"),
        *(sys.executable, "-m", "pytest", *names),
    ]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=machine.ROOT, stdout=pipe, stderr=pipe, text=True) as guest:
        yield names, guest
        guest.send_signal(signal.SIGINT)
