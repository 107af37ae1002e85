"""buildstat-bpf gives an unprivileged user eBPF, and nothing more."""

import shutil
import subprocess
import sys

import pytest
from harness import BUILD, NOBODY, Workspace, invocations_of
from pytest import approx

# LeakSanitizer cannot run in a process that has file capabilities.
pytestmark = pytest.mark.slow

# Asks as buildstat does, and returns the descriptors that came.
ASK = """
import socket, subprocess, sys
def ask(pid):
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    subprocess.run(["buildstat-bpf", str(pid)], stdin=theirs, check=True)
    return socket.recv_fds(ours, 1024, 16)[1]
"""


def give_capabilities(work):
    setcap = ["setcap", "cap_bpf,cap_perfmon+ep", work.home / "buildstat-bpf"]
    return subprocess.run(setcap, env=work.env).returncode == 0


@pytest.fixture
def helped(programs):
    """An unprivileged user's workspace, with a helper that has its capabilities."""
    with Workspace(programs, unprivileged=True) as work:
        for name in "buildstat", "buildstat-bpf":
            shutil.copy(BUILD / name, work.home)
        if not work.user or not give_capabilities(work):
            pytest.skip("giving capabilities needs root")
        with Workspace(programs, method="bpf") as as_root:
            as_root.require_method()
        work.env["PATH"] = f"{work.home}:{work.env['PATH']}"
        yield work


def test_the_helper_gives_ebpf_and_nobody_else_holds_a_capability(helped):
    script = "grep -h CapPrm /proc/$$/status /proc/$PPID/status; known burn 100; :"
    run = helped.run(*helped.wrap("sh", "-c", script))
    assert run.stdout.split() == ["CapPrm:", "0" * 16] * 2
    report = helped.report()
    assert report["capture"]["method"] == "bpf"
    assert invocations_of(report, "known")[0]["cpu_s"] == approx(0.1, rel=0.1)


def test_the_helper_shows_only_the_build(helped):
    neighbour = helped.start("sh", "-c", "while :; do sleep 0.01; done")
    try:
        report = helped.profile("known", "sleep", "300")
    finally:
        neighbour.kill()
        neighbour.communicate()
    assert report["capture"]["method"] == "bpf"
    assert report["totals"]["processes"] == 1


@pytest.mark.parametrize("proc", [[], ["--mount-proc"]], ids=["outer-proc", "own-proc"])
def test_the_helper_works_in_a_pid_namespace(helped, proc):
    enter = ["unshare", "-pf", *proc, f"--setuid={NOBODY}", f"--setgid={NOBODY}"]
    helped.run(*enter, *helped.wrap("sh", "-c", "/bin/true; /bin/true; :"), user=0)
    report = helped.report()
    assert (report["capture"]["method"], report["totals"]["processes"]) == ("bpf", 3)


def is_followed(work, script):
    """Whether the helper accepts the `pid` that the script sets."""
    run = work.run(sys.executable, "-c", f"{ASK}\n{script}\nprint(len(ask(pid)))")
    return int(run.stdout) > 0


@pytest.mark.parametrize(
    ("prefix", "overrides", "accepted"),
    [
        ([], {}, True),
        ([], {"user": 0}, False),
        ([], {"group": 0}, False),
        (
            ["setpriv", f"--reuid={NOBODY}", "--inh-caps=+perfmon", "--ambient-caps=+perfmon"],
            {"user": 0},
            False,
        ),
    ],
    ids=["same-user", "other-user", "other-group", "same-capability-as-the-helper"],
)
def test_the_helper_follows_only_a_sibling_that_the_caller_can_read(
    helped, prefix, overrides, accepted
):
    with helped.start(*prefix, "sh", "-c", "echo; read _", stdin=-1, **overrides) as sh:
        sh.stdout.readline()
        assert is_followed(helped, f"pid = {sh.pid}") == accepted


def test_the_helper_follows_a_child_but_no_other_relative(helped):
    helped.write("inner.sh", "echo $$; read _")
    script = "sh = subprocess.Popen('sh inner.sh; :', shell=True, stdin=-1, stdout=-1)"
    assert is_followed(helped, f"{script}\nsh.stdout.readline()\npid = sh.pid")
    assert not is_followed(helped, f"{script}\npid = int(sh.stdout.readline())")
    for pid in "1", "0", "-1", "'self'", "1 << 40":
        assert not is_followed(helped, f"pid = {pid}")


def test_a_helper_of_another_version_gives_way_to_ptrace(helped):
    # The first release answered with 88 bytes, which began with five descriptors.
    source = "#include <unistd.h>\nint main(void) { return write(0, (char[88]){0}, 88) != 88; }"
    (helped.home / "buildstat-bpf").unlink()
    helped.run("cc", "-xc", "-", "-o", helped.home / "buildstat-bpf", input=source)
    assert give_capabilities(helped)
    report = helped.profile("sh", "-c", "/bin/true; :")
    assert (report["capture"]["method"], report["totals"]["processes"]) == ("ptrace", 2)
    assert "another version" in " ".join(helped.run("buildstat", "doctor").stdout.split())


def test_the_helper_explains_itself_when_run_by_hand(work):
    run = work.run(BUILD / "buildstat-bpf", check=False)
    assert run.returncode == 2 and "setcap" in run.stderr
