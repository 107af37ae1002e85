"""Whatever happens to buildstat, the build finishes."""

import os
import resource
import shlex
import shutil
import signal
import subprocess
import time

import pytest
from harness import MIB, invocations_of
from processes import (
    assert_next_run_removes,
    cgroup_directories,
    cgroups_of,
    eventually,
    job,
    members_of,
    recorder_of,
    status_of,
)

# Writes about 1 MiB of distinct arguments, once a first commit is past.
WORDY_BUILD = """sleep 0.3; for i in 1 2 3 4 5 6 7 8 9 10
                 do /bin/true $(seq ${i}000000 ${i}010000); done; echo built; exit 9"""


def assert_cut_short(work, run):
    assert (run.returncode, run.stdout) == (9, "built\n")
    assert "the recording is incomplete" in run.stderr
    assert not work.report()["complete"]


def test_a_limit_on_file_size(exact):
    command = exact.wrap("sh", "-c", WORDY_BUILD, options=())
    assert_cut_short(exact, exact.run("prlimit", "--fsize=200000", *command, check=False))


def on_small_disk(work, size, script):
    """Runs `script` with a file system of that size on ./disk."""
    (work.path / "disk").mkdir()
    enter = ["unshare", "--mount"] + (["--map-root-user"] if work.user or os.geteuid() else [])
    mount = f"mount -t tmpfs -o size={size} tmpfs disk"
    if work.run(*enter, "sh", "-c", mount, check=False).returncode != 0:
        pytest.skip("cannot mount a small file system here")
    return work.run(*enter, "sh", "-c", f"{mount}; {script}", check=False)


def test_the_recordings_disk_fills(exact):
    kept, exact.recording = exact.recording, "disk/recording"
    line = shlex.join(exact.wrap("sh", "-c", WORDY_BUILD, options=()))
    run = on_small_disk(exact, "200k", f"{line}; status=$?; cp disk/recording {kept}; exit $status")
    exact.recording = kept
    assert_cut_short(exact, run)


def test_the_home_disk_is_already_full(work):
    script = "cat /dev/zero >disk/filler; HOME=$PWD/disk buildstat -- sh -c 'echo built; exit 9'"
    run = on_small_disk(work, "16k", script)
    assert (run.returncode, run.stdout) == (9, "built\n")
    assert "will not be kept" in run.stderr and "exit 9" in run.stderr


@pytest.mark.parametrize("temporary", ["/tmp", "/proc"])
def test_a_read_only_home_costs_one_line(every, temporary):
    command = ["buildstat", "--capture", every.method, "--", "sh", "-c", "echo built; exit 9"]
    run = every.run(*command, env={"HOME": "/proc", "TMPDIR": temporary}, check=False)
    assert (run.returncode, run.stdout) == (9, "built\n")
    assert "-o FILE" in run.stderr.splitlines()[0] and "\nbuildstat: " not in run.stderr
    assert ("exit 9" in run.stderr) == (temporary == "/tmp")
    assert not list(every.path.iterdir())


def test_with_tracing_forbidden_the_build_is_sampled(work):
    env = {"ASAN_OPTIONS": "detect_leaks=0"}  # a sanitized buildstat would need ptrace itself
    run = work.run("forbid", "ptrace,bpf", *work.wrap("sleep", "0.05", options=()), env=env)
    assert "buildstat doctor" in " ".join(run.stderr.split())
    assert work.report()["capture"]["method"] == "sample"

    work.method = "ptrace"
    run = work.run("forbid", "ptrace", *work.wrap("touch", "ran"), env=env, check=False)
    assert run.returncode == 125 and "ptrace capture is not available" in run.stderr
    assert not (work.path / "ran").exists()


def run_with_limit(work, limit, value, **options):
    """The command needs next to nothing, so only buildstat can run short."""
    command = ["buildstat", "--", "sh", "-c", "echo built; exit 9"]
    run = work.run("prlimit", f"--{limit}={value}", *command, check=False, **options)
    assert (run.returncode, run.stdout) == (9, "built\n"), f"{limit}={value}: {run.stderr}"
    assert "exit 9" in run.stderr or "buildstat: " in run.stderr
    return "exit 9" in run.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "limit, values",
    [
        ("nofile", [4, 8, 16, 47, 48]),
        ("as", [size * MIB for size in (32, 64, 127, 128, 256)]),
        ("data", [size * MIB for size in (8, 16, 63, 64, 256)]),
        ("stack", [64 << 10, 256 << 10, 1 << 40]),
        ("fsize", [0, 1000, MIB]),
    ],
)
@pytest.mark.parametrize("exact", ["bpf", "ptrace-nobody"], indirect=True)
def test_tight_limits_cost_at_most_the_recording(exact, limit, values):
    summarised = [run_with_limit(exact, limit, value) for value in values]
    assert summarised[-1]


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="needs a user who runs nothing else")
def test_a_tight_limit_on_processes_costs_at_most_the_recording(work):
    user = 2_000_000 + os.getpid()
    for folder in work.top, work.path, work.home:
        os.chown(folder, user, user)
    summarised = [run_with_limit(work, "nproc", count, user=user) for count in range(1, 10)]
    assert summarised[-1]


def test_buildstats_own_limit_on_cpu_time_is_not_the_builds(work):
    with job(work, *work.wrap("count_signals")) as build:
        build.stdout.readline()

        def was_warned(pid):
            for _ in range(1000):  # the limit is checked only while a process runs
                os.kill(pid, signal.SIGCHLD)
            return resource.prlimit(pid, resource.RLIMIT_CPU)[0] > 0

        resource.prlimit(build.pid, resource.RLIMIT_CPU, (0, resource.RLIM_INFINITY))
        eventually(lambda: was_warned(build.pid), "SIGXCPU")
        os.kill(build.pid, signal.SIGRTMAX)
        assert build.stdout.read() == ""


def test_buildstat_is_killed(every):
    script = "sleep 0.1; echo $$; read go; for i in 1 2 3; do /bin/true; done; echo built"
    with job(every, *every.wrap("sh", "-c", script), stdin=subprocess.PIPE) as build:
        memberships = cgroups_of(int(build.stdout.readline()))
        eventually(
            lambda: every.recording.exists() and invocations_of(every.report(), "sleep"), "a commit"
        )
        build.kill()
        assert build.communicate("\n", timeout=30)[0] == "built\n"
        eventually(lambda: not members_of(build.pid), "every process to end")
    every.recording = shutil.copy(every.recording, every.path / "copy")
    every.give(every.recording)
    report = every.report()
    assert not report["complete"] and invocations_of(report, "sleep")
    assert_next_run_removes(every, memberships)


FORKS_AFTER_A_LINE = "echo $$; read go; for i in 1 2 3; do /bin/true; done; echo built; exit 9"


def test_the_recorder_is_killed(every):
    command = every.wrap("sh", "-c", FORKS_AFTER_A_LINE, options=())
    with job(every, *command, stdin=subprocess.PIPE) as build:
        memberships = cgroups_of(int(build.stdout.readline()))
        eventually(lambda: list(every.home.rglob("*.buildstat")), "the recording to be in place")
        os.kill(recorder_of(build.pid), signal.SIGKILL)
        output, errors = build.communicate("\n", timeout=30)
    assert (build.returncode, output) == (9, "built\n")
    assert "the recorder was killed" in errors and "read go" in errors
    assert not every.report()["complete"]
    assert not cgroup_directories(memberships - cgroups_of("self"))


def test_the_recorder_is_stopped(every):
    with job(every, *every.wrap("sh", "-c", FORKS_AFTER_A_LINE), stdin=subprocess.PIPE) as build:
        build.stdout.readline()
        os.kill(recorder_of(build.pid), signal.SIGSTOP)
        assert (build.communicate("\n", timeout=30)[0], build.returncode) == ("built\n", 9)
    assert every.report()["complete"]


@pytest.mark.slow  # a sanitizer's own memory would count
def test_the_process_that_the_caller_waits_on_is_smaller_than_a_shell(every):
    def oom_size_kib(pid):
        return sum(int(status_of(pid)[field].split()[0]) for field in ("VmRSS", "VmPTE"))

    with job(every, *every.wrap("sh", "-c", FORKS_AFTER_A_LINE), stdin=subprocess.PIPE) as build:
        shell = int(build.stdout.readline())
        eventually(lambda: oom_size_kib(build.pid) < oom_size_kib(shell), "buildstat to shrink")


def test_twenty_at_once_each_count_their_own_build(every):
    builds = []
    for count in range(1, 21):
        every.recording = every.top / f"{count}.buildstat"
        script = f"echo up; head -n 1 /dev/stdin mark{count}; " + "/bin/true; " * count + "exit"
        every.write(f"mark{count}", "")
        builds.append(every.start(*every.wrap("sh", "-c", script), stdin=subprocess.PIPE))
    for build in builds:
        build.stdout.readline()
    time.sleep(0.1)
    for build in builds:
        build.stdin.close()
    for count, build in enumerate(builds, 1):
        with build:
            assert build.wait(timeout=60) == 0
        every.recording = every.top / f"{count}.buildstat"
        report = every.report()
        marks = {each["command"][-1] for each in invocations_of(report, "head")}
        if every.method == "sample":
            assert marks <= {f"mark{count}"} and report["totals"]["processes"] <= count + 2
        else:
            assert marks == {f"mark{count}"} and report["totals"]["processes"] == count + 2
