"""The options of a recording, and where it is kept. What cannot be honoured is refused before the
build starts, and nothing is lost."""

import json
import os
import stat

import pytest
from harness import Workspace

COMMAND = ["--", "touch", "ran"]


@pytest.fixture
def user(programs):
    with Workspace(programs, unprivileged=True) as work:
        yield work


def kept(work):
    return sorted((work.home / ".local/state/buildstat").glob("*"))


@pytest.mark.parametrize(
    "arguments, status, cause",
    [
        (["--captur", "bpf", *COMMAND], 125, "--captur"),
        (["--capture", "dtrace", *COMMAND], 125, "auto, bpf, ptrace, sample"),
        (["--label", "runner", *COMMAND], 125, "KEY=VALUE"),
        (["--label", "a=1", "--label", "a=2", *COMMAND], 125, "twice"),
        (["--memory", "lots", *COMMAND], 125, "--memory"),
        (["--cpus", "0", *COMMAND], 125, "--cpus"),
        (["--config", "absent.yml", *COMMAND], 125, "absent.yml"),
        (["--config", "bad.yml", *COMMAND], 125, "bad.yml:1"),
        (["touch", "ran"], 125, "buildstat -- touch"),
        (["make", "-j8"], 125, "buildstat -- make"),
        (["--label=a=b", "make", "-j8"], 125, "buildstat -- make"),
        (["report"], 125, "must come first"),
        (["--"], 125, "no command"),
        (["--", "no-such-program"], 127, "not found"),
        (["--", "./bad.yml"], 126, "Permission denied"),
    ],
)
def test_a_refused_run_overwrites_nothing(user, arguments, status, cause):
    user.write("bad.yml", "stagse: []\n")
    user.run(*user.wrap("true"))
    earlier = user.recording.read_bytes()
    run = user.run("buildstat", "-o", user.recording, *arguments, check=False)
    assert (run.returncode, run.stdout) == (status, "") and cause in run.stderr
    assert user.recording.read_bytes() == earlier
    assert not (user.path / "ran").exists() and not list(user.top.glob(".buildstat*"))


@pytest.mark.parametrize(
    "output, cause",
    [
        ("Makefile", "not a recording"),
        ("link", "not a recording"),
        ("/dev/null", "not a recording"),
        (".", "directory"),
        ("absent/out", "No such file"),
        ("/out", "Permission denied"),
        ("", "not a file name"),
        ("-", "not a file name"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused(user, output, cause):
    makefile = user.write("Makefile", "all:\n")
    (user.path / "link").symlink_to("Makefile")
    run = user.run("buildstat", "-o", output, *COMMAND, check=False)
    assert run.returncode == 125 and cause in run.stderr
    assert makefile.read_text() == "all:\n" and not (user.path / "ran").exists()


def test_a_method_that_is_not_available_is_refused(user):
    run = user.run("buildstat", "--capture", "bpf", *COMMAND, check=False)
    assert run.returncode == 125 and "bpf capture is not available" in run.stderr
    assert not (user.path / "ran").exists() and kept(user) == []


def test_a_recording_in_progress_is_not_replaced(user):
    script = f"sleep 0.2; buildstat -o {user.recording} -- true; echo $?"
    run = user.run(*user.wrap("sh", "-c", script))
    assert run.stdout == "125\n" and "another buildstat" in run.stderr


def test_a_broken_default_config_costs_one_line(user):
    user.write("buildstat.yml", "stages: 3\n")
    run = user.run("buildstat", *COMMAND)
    assert [line for line in run.stderr.splitlines() if "buildstat.yml" in line] == [
        run.stderr.splitlines()[0]
    ]
    assert (user.path / "ran").exists()


@pytest.mark.parametrize("script", [["sh", "-c", "sleep 0.2; rm -r out"], ["rm", "-r", "out"]])
def test_a_recording_that_the_build_deletes_is_put_back(user, script):
    (user.write("out/keep", "")).unlink()
    user.run("buildstat", "-q", "-o", "out/r", "--", *script)
    assert json.loads(user.run("buildstat", "report", "out/r", "-f", "json").stdout)["complete"]


def test_a_user_without_a_home_gets_no_warning_from_a_library(work):
    if os.geteuid() != 0:
        pytest.skip("changing user needs root")
    run = work.run("env", "-u", "HOME", "buildstat", "-q", "--", "true", user=54321, cwd="/")
    assert run.stderr == ""


def test_recordings_are_private_and_outside_the_build_tree(user):
    run = user.run("buildstat", "-q", "--", "true", umask=0)
    (recording,) = kept(user)
    assert stat.S_IMODE(recording.stat().st_mode) == 0o600
    assert stat.S_IMODE(recording.parent.stat().st_mode) == 0o700
    assert list(user.path.iterdir()) == [] and run.stdout == run.stderr == ""


def test_the_default_file_is_the_latest_made_in_this_directory(user):
    def latest():
        return json.loads(user.run("buildstat", "report", "-f", "json").stdout)["command"]

    user.run("buildstat", "-q", "--", "true", "first")
    user.run("buildstat", "-q", "--", "true", "elsewhere", cwd=user.home)
    assert latest() == ["true", "first"]
    user.run(*user.wrap("true", "second"))
    assert latest() == ["true", "second"]
    user.recording.unlink()
    assert latest() == ["true", "first"]


def test_the_default_folder_is_bounded_and_keeps_what_is_not_ours(user):
    user.run("buildstat", "-q", "--", "true")
    (first,) = kept(user)
    older = [first.with_name(f"2001{n:04}{first.name[8:]}") for n in range(30)]
    for path in older[1:]:
        user.write(path, first.read_bytes())
    strangers = [user.write(older[0], "notes"), user.write(first.with_name("a.buildstat"), b"")]
    strangers[1].write_bytes(first.read_bytes())
    user.run("buildstat", "-q", "--", "true")
    assert len(kept(user)) == 20 + len(strangers)
    assert all(path.exists() for path in [*strangers, first, older[-1]])


def test_list_shows_past_recordings_newest_first(user):
    user.run("buildstat", "-q", "--", "true", cwd=user.home)
    user.run("buildstat", "-q", "--label", "k=v", "--", "false", check=False)
    listed = json.loads(user.run("buildstat", "list", "--all", "-f", "json").stdout)["recordings"]
    assert [(r["command"], r["exit"]["code"]) for r in listed] == [(["false"], 1), (["true"], 0)]
    assert listed[0]["labels"] == {"k": "v"}
    here = user.run("buildstat", "list").stdout
    assert "false" in here and "true" not in here
