"""systemd-oomd, which watches each user's manager, gets no hold on a login's build."""

import functools
import shutil
import signal

import machine
import pytest
from hosts import Host

# The packaged rule for user@.service, made quick. Memory is short for the user as a whole.
START_OOMD = r"""
mkdir -p /etc/systemd/oomd.conf.d
printf '[OOM]\nDefaultMemoryPressureDurationSec=1s\n' >/etc/systemd/oomd.conf.d/99-quick.conf
systemctl set-property --runtime user@1000.service ManagedOOMMemoryPressureLimit=2%
systemctl set-property --runtime user-1000.slice MemoryMax=80M
systemctl start systemd-oomd
until oomctl | grep -q user@1000; do sleep 0.2; done
"""


@pytest.fixture(scope="module")
def login():
    if shutil.which("oomctl") is None:
        pytest.skip("systemd-oomd is not installed")
    with machine.boot("systemd", swap_mib=512) as guest:
        Host(functools.partial(guest.run, "root-login")).run(START_OOMD)
        yield Host(functools.partial(guest.run, "login"))


def test_a_build_stays_in_its_session_because_a_scope_would_be_killed(login):
    bare, wrapped = login.words("cat /proc/self/cgroup; record -- cat /proc/self/cgroup")
    assert wrapped == bare
    thrash = "timeout --foreground 300 dd if=/dev/zero of=/dev/null bs=120M"
    login.run(f"systemd-run --user --scope {thrash}", status=128 + signal.SIGKILL)


def test_a_rehearsal_still_gets_its_scope(login):
    assert ".scope/buildstat-" in login.run("record --memory 64M -- cat /proc/self/cgroup").stdout
