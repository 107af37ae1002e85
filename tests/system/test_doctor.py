"""`buildstat doctor` says what a real run then finds."""

import json
import os

import pytest
from harness import Workspace


@pytest.fixture(params=[False, True], ids=["caller", "nobody"])
def user(request, programs):
    with Workspace(programs, unprivileged=request.param) as workspace:
        yield workspace


def doctor(workspace, *prefix, **overrides):
    command = [*prefix, "buildstat", "doctor", "--format", "json"]
    return json.loads(workspace.run(*command, **overrides).stdout)


def test_doctor_agrees_with_real_runs(user):
    found = doctor(user)
    capture = user.profile("true")["capture"]
    assert (found["method"], found["cgroup"]) == (capture["method"], capture["cgroup"])
    assert (found["checks"]["cgroup"]["available"] == "yes") == (capture["cgroup"] is not None)
    files = {"all": "yes", "declared": "partly", "none": "no"}[capture["files"]]
    assert found["checks"]["files"]["available"] == files
    for check, options in {
        "bpf": ["--capture", "bpf"],
        "ptrace": ["--capture", "ptrace"],
        "rehearse_memory": ["--memory", "100M"],
        "rehearse_fraction": ["--cpus", "0.25"],
    }.items():
        works = user.run(*user.wrap("true", options=options), check=False).returncode == 0
        assert (found["checks"][check]["available"] == "yes") == works, check


@pytest.mark.parametrize("prefix", [(), ("forbid", "bpf"), ("forbid", "ptrace,bpf")], ids=str)
def test_doctor_knows_which_figures_a_run_gets(user, prefix):
    env = {"ASAN_OPTIONS": "detect_leaks=0"}
    checks = doctor(user, *prefix, env=env)["checks"]
    user.run(*prefix, *user.wrap("sleep", "0.3"), env=env)
    [invocation] = user.report()["invocations"]
    figures = {"process_io": "read_bytes", "cpu_wait": "cpu_wait_s", "io_wait": "io_wait_s"}
    for check, key in figures.items():
        assert (checks[check]["available"] == "yes") == (invocation[key] is not None), check


def test_doctor_does_not_promise_the_io_of_other_users(user):
    if user.run("cat", "/proc/1/io", check=False).returncode == 0:
        pytest.skip("this user may read it")
    assert doctor(user)["checks"]["neighbours"]["available"] == "partly"


def test_denied_system_calls_are_found_by_trying(work):
    # A sanitized build needs ptrace to look for leaks.
    found = doctor(work, "forbid", "ptrace,bpf", env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert found["method"] == "sample"
    assert found["checks"]["ptrace"]["available"] == found["checks"]["bpf"]["available"] == "no"


def test_unwritable_state_folder_is_a_gap(work):
    found = doctor(work, env={"XDG_STATE_HOME": "/proc/nowhere"})
    assert "/proc/nowhere" in found["checks"]["recordings"]["detail"]


def test_doctor_leaves_no_recording_behind(work):
    work.run("buildstat", "doctor", env={"TMPDIR": str(work.path)})
    assert os.listdir(work.path) == []
    assert work.run("buildstat", "report", check=False).returncode == 2


def test_commands_stay_whole_on_a_narrow_terminal(user):
    narrow = {"COLUMNS": "40", "XDG_STATE_HOME": "/proc/nowhere"}
    remedies = {check["remedy"] for check in doctor(user, env=narrow)["checks"].values()} - {None}
    text = user.run("buildstat", "doctor", env=narrow).stdout
    assert remedies and remedies <= {line.strip() for line in text.splitlines()}
    assert not any("sudo buildstat" in remedy for remedy in remedies)
