"""The commands that `buildstat doctor` gives do mend what it says, on hosts that may be changed."""

import shlex

import pytest

DOCTOR = "buildstat doctor --format json"
AS_USER = "HOME=/home/user setpriv --reuid 1000 --regid 1000 --clear-groups"


def before_and_after(root, check, doctor=DOCTOR):
    """The user's check, before and after root has run its remedy as `sudo` would."""
    (before,) = root.reports(f"{AS_USER} {doctor}")
    remedy = before["checks"][check]["remedy"]
    (after,) = root.reports(f"""sudo() {{ "$@" >&2; }}; {remedy}; {AS_USER} {doctor}""")
    return before, after


@pytest.mark.parametrize("name", ["root", "v1"])
def test_delegation_lets_a_user_rehearse(on, name):
    before, after = before_and_after(on(name, bpf=False), "rehearse_memory")
    for check in "cgroup", "paging", "rehearse_memory":
        assert before["checks"][check]["available"] != "yes"
    for check in "cgroup", "rehearse_memory":
        assert after["checks"][check]["available"] == "yes"


def test_setcap_gives_a_user_ebpf(on):
    folder = shlex.quote("/tmp/a folder")
    on("root").run(f"mkdir {folder}; cp /opt/bin/buildstat* {folder}")
    before, after = before_and_after(on("root"), "bpf", f"{folder}/{DOCTOR}")
    assert (before["method"], after["method"]) == ("ptrace", "bpf")


def test_locked_container_is_told_what_to_ask_for(on):
    (doctor,) = on("locked-container").reports(DOCTOR)
    assert (doctor["method"], doctor["cpus"]) == ("sample", 0.5)
    assert "SYS_PTRACE" in doctor["checks"]["ptrace"]["remedy"]
    assert doctor["checks"]["cgroup"]["remedy"] is None
