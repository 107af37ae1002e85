import contextlib
import functools
import shlex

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
