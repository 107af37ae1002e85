"""buildstat-bpf gives an unprivileged user eBPF, and nothing more."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from file_uses import WROTE, paths
from harness import BUILD, NOBODY, TIMEOUT_S, Workspace, invocations_of
from processes import eventually
from pytest import approx
from skips import need_to_run, need_tools

# LeakSanitizer cannot run in a process that has file capabilities.
pytestmark = [pytest.mark.slow, pytest.mark.alone]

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


PRIVILEGES = {
    "setuid": "chmod u+s",
    "setgid": "chmod g+s",
    "capability": "setcap cap_net_raw+p",
    "unreadable": "chmod 711",
}


@pytest.mark.parametrize("privilege", [None, *PRIVILEGES])
def test_the_helper_tells_of_a_descendant_only_what_proc_would(helped, privilege):
    program = shutil.copy("/usr/bin/touch", helped.home)
    if privilege is not None:
        if os.statvfs(program).f_flag & os.ST_NOSUID:
            pytest.skip("the temporary folder is mounted nosuid")
        helped.run(*PRIVILEGES[privilege].split(), program, user=0, group=0)
    helped.profile("sh", "-c", f"{program} a b c; : >after")
    assert (helped.path / "c").exists()
    found = (
        paths(helped, WROTE),
        *helped.query(
            "SELECT lost_file_events, ifnull(line.directory, ''), read_bytes NOT NULL"
            " FROM run, command_line AS line JOIN exit USING (process) WHERE process = 1"
        ),
    )
    if privilege is None:
        assert found == ({"a", "b", "c", "after"}, (0, str(helped.path), True))
    else:
        assert found == ({"after"}, (1, "", False))


def test_the_helper_stops_telling_of_a_process_that_makes_itself_private(helped):
    not_dumpable = "import ctypes; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)"
    helped.profile(sys.executable, "-Bc", f"open('a', 'w'); {not_dumpable}; open('b', 'w')")
    assert paths(helped, WROTE) == {"a"}


def test_the_helper_tells_of_a_user_namespace_that_the_caller_made(helped):
    need_to_run(helped, "unshare", "-r", "true")
    helped.profile("unshare", "-r", "touch", "a")
    assert paths(helped, WROTE) == {"a"}


def test_the_helper_attaches_nothing_for_files_that_are_not_wanted(helped):
    helped.run(*helped.wrap("touch", "a", options=("-q", "--files", "none")))
    assert helped.query("SELECT method, files FROM run") == [("bpf", "none")]
    assert paths(helped, WROTE) == set()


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
    assert "another version" in " ".join(report["capture"]["blind_spots"])


def test_only_the_helper_calls_bpf(helped):
    """Before Linux 5.19, kernel.unprivileged_bpf_disabled forbids every such call."""
    need_tools(helped, "strace")
    trace = ["strace", "-fqq", "-o", "trace", "-e", "trace=bpf,execve", "-u", "nobody"]
    helped.method = "bpf"
    helped.run(*trace, *helped.wrap("true"), user=0)
    calls = (helped.path / "trace").read_text()
    (helper,) = re.findall(r'^(\d+) +execve\("[^"]*buildstat-bpf"', calls, re.M)
    assert set(re.findall(r"^(\d+) +bpf\(", calls, re.M)) == {helper}


# Asks until it is refused, and keeps only one descriptor of each answer.
HOARD = """
import os
target = subprocess.Popen("cat", stdin=subprocess.PIPE)
kept = []
while len(kept) < 200 and (fds := ask(target.pid)):
    kept.append(os.dup(fds[len(kept) % len(fds)]))
    for fd in fds:
        os.close(fd)
print(len(kept), flush=True)
sys.stdin.read()
"""


@contextlib.contextmanager
def hoarding(work, uid):
    with work.start(sys.executable, "-c", ASK + HOARD, stdin=subprocess.PIPE, user=uid) as hoarder:
        yield int(hoarder.stdout.readline())


def try_ebpf(work, uid):
    """Why a user's build did not get eBPF, or nothing."""
    work.recording.unlink(missing_ok=True)
    work.run(*work.wrap("sh", "-c", "/bin/true; :"), user=uid)
    run = work.run("buildstat", "report", work.recording, "-f", "json", user=uid)
    report = json.loads(run.stdout)
    reasons = [spot for spot in report["capture"]["blind_spots"] if "eBPF" in spot]
    assert report["capture"]["method"] == ("ptrace" if reasons else "bpf")
    assert report["totals"]["processes"] == 2
    return "".join(reasons)


def test_the_programs_in_use_are_bounded_for_each_user_and_in_all(helped):
    helped.top.chmod(0o777)
    first, *others, last = range(54320, 54326)
    with contextlib.ExitStack() as hoarders:
        assert hoarders.enter_context(hoarding(helped, first)) == 32
        assert "this user already has 32" in try_ebpf(helped, first)
        assert try_ebpf(helped, last) == ""
        held = sum(hoarders.enter_context(hoarding(helped, uid)) for uid in others)
        # Whatever else uses buildstat on this host counts too.
        assert 32 < held <= 128 - 32

        def host_is_full():
            hoarders.enter_context(hoarding(helped, others[-1]))
            return "this host already has 128" in try_ebpf(helped, last)

        eventually(host_is_full, "the host's bound")
    eventually(lambda: try_ebpf(helped, first) == "", "the kernel to free the programs")


def test_twenty_builds_at_once_all_get_ebpf(helped):
    script = "touch $$.started; until [ $(ls *.started | wc -l) = 20 ]; do sleep 0.2; done"
    builds = [
        helped.start("buildstat", "-q", "-o", f"{n}.buildstat", "--", "sh", "-c", script)
        for n in range(20)
    ]
    for build in builds:
        build.communicate(timeout=TIMEOUT_S)
    for n in range(20):
        helped.recording = helped.path / f"{n}.buildstat"
        assert helped.query("SELECT method FROM run") == [("bpf",)]
    assert [build.returncode for build in builds] == [0] * 20


def test_the_helper_explains_itself_when_run_by_hand(work):
    run = work.run(BUILD / "buildstat-bpf", check=False)
    assert run.returncode == 2 and "setcap" in run.stderr
