"""systemd-oomd kills beneath a user's manager, so it must get no hold on a login's build."""

import shutil

import pytest


@pytest.fixture(scope="module")
def login(on):
    if shutil.which("oomctl") is None:
        pytest.skip("systemd-oomd is not installed")
    on("root-login").run("systemctl unmask systemd-oomd; systemctl start systemd-oomd")
    yield on("login")
    on("root-login").run("systemctl mask --now systemd-oomd")


def test_a_build_stays_in_its_session(login):
    bare, wrapped = login.words("cat /proc/self/cgroup; record -- cat /proc/self/cgroup")
    assert wrapped == bare and "user@" not in bare


def test_a_rehearsal_still_gets_its_scope(login):
    assert ".scope/buildstat-" in login.run("record --memory 64M -- cat /proc/self/cgroup").stdout
