"""The build starts and ends as it would without buildstat."""

import os
import re
import resource
import shlex
import signal

import pytest
from processes import eventually, job, state_of, status_of


def same_as_bare(work, *command, **options):
    bare = work.run(*command, check=False, **options)
    wrapped = work.run(*work.wrap(*command), check=False, **options)
    assert (wrapped.returncode, wrapped.stdout, wrapped.stderr) == (
        bare.returncode,
        bare.stdout,
        bare.stderr,
    )
    return bare


def test_exit_codes_and_deaths_are_the_commands(every):
    for code in 42, 125, 255:
        assert same_as_bare(every, "sh", "-c", f"exit {code}").returncode == code
        assert every.report()["exit"] == {"code": code, "signal": None}
    for number in signal.SIGTERM, signal.SIGKILL, signal.SIGSEGV, signal.SIGPIPE, signal.SIGRTMIN:
        assert same_as_bare(every, "sh", "-c", f"kill -{number:d} $$").returncode == -number
        assert every.report()["exit"] == {"code": None, "signal": number}


def test_commands_that_cannot_run(every):
    every.write("data", "")
    every.write("orphan", "#!/no/such/interpreter\n", 0o755)
    every.write("windows", "#!/bin/sh\r\n", 0o755)
    for command, code, reason in (
        ("./data", 126, "Permission denied"),
        ("/", 126, "Permission denied"),
        ("missing", 127, "command not found"),
        ("./orphan", 127, "interpreter /no/such/interpreter is missing"),
        ("./windows", 127, "carriage return"),
        ("CC=/bin/cc", 127, "env NAME=VALUE"),
        ("make -j2", 127, "sh -c"),
    ):
        run = every.run(*every.wrap(command), check=False)
        assert (run.returncode, run.stderr.count("\n")) == (code, 1)
        assert command in run.stderr and reason in run.stderr
        assert sorted(path.name for path in every.top.iterdir()) == ["home", "src"]


def test_a_script_without_an_interpreter_line_runs_under_sh(every):
    every.write("script", "echo ran $1\n", 0o755)
    assert every.run(*every.wrap("./script", "it")).stdout == "ran it\n"


def unusual_caller():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGTERM, signal.SIGRTMIN + 1])
    for number in signal.SIGCHLD, signal.SIGHUP, signal.SIGPIPE, signal.SIGTSTP, signal.SIGINT:
        signal.signal(number, signal.SIG_IGN)
    os.umask(0o277)
    os.nice(1)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, 900))
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (1 << 16, 1 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (1000, 2000))
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 30))


@pytest.mark.parametrize("caller", [None, unusual_caller])
def test_signal_state_umask_limits_and_environment_are_the_callers(every, caller):
    state = "^(Umask|Uid|Gid|Groups|Sig(Blk|Ign|Pnd)|ShdPnd|Cap|NoNew|Seccomp|Cpus_al|Max )"
    options = {"preexec_fn": caller, "env": {"ODD": "a\nb=\udcff", "EMPTY": "", "TMPDIR": "/none"}}
    # In a sanitized buildstat, the runtime would change the limit on core files.
    options["env"]["ASAN_OPTIONS"] = "disable_coredump=0"
    shown = same_as_bare(
        every, "grep", "-E", state, "/proc/self/status", "/proc/self/limits", **options
    )
    assert "SigIgn" in shown.stdout and "Max open files" in shown.stdout
    assert "ODD=" in same_as_bare(every, "env", "-0", **options).stdout
    assert same_as_bare(every, "sh", "-c", "nice; pwd; exit 3", **options).returncode == 3
    assert every.report()["complete"]


@pytest.mark.parametrize("redirections", ["", "3</dev/null 9>/dev/null", "<&-", "<&- >&- 2>&-"])
def test_descriptors_are_the_callers(every, redirections):
    script = "for n in $(seq 0 99); do [ -e /proc/$$/fd/$n ] && open+=$n,; done; echo $open >>fds"
    command = ["bash", "-c", script]
    for line in command, every.wrap(*command, options=()):
        every.run("sh", "-c", f"exec {shlex.join(line)} {redirections}")
    bare, wrapped = (every.path / "fds").read_text().split("\n")[:2]
    assert wrapped == bare
    assert every.report()["complete"]


def test_a_pipe_closes_when_the_build_closes_it(every):
    reader, writer = os.pipe()
    command = every.wrap("bash", "-c", f"exec >&- {writer}>&-; exec sleep 600")
    with job(every, *command, pass_fds=[writer]) as build, open(reader) as extra:
        os.close(writer)
        for pipe in build.stdout, extra:
            os.set_blocking(pipe.fileno(), False)
            eventually(lambda: pipe.buffer.raw.read(1) == b"", "the end of the pipe")
        assert build.poll() is None


def test_a_lock_that_the_caller_took_lasts_for_the_build(work):
    lock = "import fcntl, os, sys; fd = os.open('lock', os.O_RDWR); "
    lock += "fcntl.lockf(fd, fcntl.LOCK_EX | fcntl.LOCK_NB); "
    work.write("lock", "")
    hand_over = lock + "os.set_inheritable(fd, True); os.execvp(sys.argv[1], sys.argv[1:])"
    run = work.run("python3", "-Sc", hand_over, *work.wrap("python3", "-Sc", lock), check=False)
    assert "BlockingIOError" in run.stderr


def test_a_working_directory_that_is_gone(work):
    line = shlex.join(["buildstat", "--", "sh", "-c", "exit 4"])
    run = work.run("sh", "-c", f"mkdir gone; cd gone; rmdir ../gone; exec {line}", check=False)
    assert run.returncode == 4 and "exit 4" in run.stderr


def test_stdin_and_stdout_pass_byte_for_byte(every):
    data = bytes(range(256)).replace(b"\r", b"").decode(errors="surrogateescape") * 2000
    run = every.run(*every.wrap("cat", options=()), input=data)
    assert run.stdout == data
    assert "exit 0" in run.stderr


def test_unread_input_is_left_for_the_next_reader(every):
    line = shlex.join(every.wrap("sh", "-c", "read a"))
    assert every.run("sh", "-c", f"{line}; cat", input="one\ntwo\n").stdout == "two\n"


@pytest.mark.parametrize("redirection", ["", "2>&1"])
def test_piped_into_head(every, redirection):
    for command, status in (["yes"], 141), (["sh", "-c", "trap '' PIPE; yes; exit 7"], 7):
        line = shlex.join(every.wrap(*command, options=()))
        run = every.run("bash", "-c", f"{line} {redirection} | head -1; echo ${{PIPESTATUS[0]}}")
        assert run.stdout == f"y\n{status}\n"
        assert every.report()["complete"]


def test_a_daemon_lives_on_untraced(every):
    daemon = "until [ -e go ]; do sleep 0.01; done; cat /proc/self/cgroup >seen; mv seen done"
    script = f"sh -c '{daemon}' >/dev/null 2>&1 & echo $!"
    with job(every, *every.wrap("sh", "-c", script)) as build:
        pid = int(build.communicate(timeout=30)[0])
        assert build.returncode == 0
        assert status_of(pid)["TracerPid"] == "0"
        assert every.report()["complete"]
        every.write("go", "")
        eventually((every.path / "done").exists, "the daemon")
    assert "buildstat" not in re.sub(
        re.escape(every.run("cat", "/proc/self/cgroup").stdout),
        "",
        (every.path / "done").read_text(),
    )


def test_a_daemon_is_not_woken_when_the_build_ends(exact):
    script = "doze 0 default & until grep -qs ep_poll /proc/$!/wchan; do kill -0 $! || break; done"
    assert exact.run(*exact.wrap("sh", "-c", script)).stdout == "timed out\n" * 2


def test_a_daemons_write_is_not_cut_short_when_the_build_ends(exact):
    write = "python3 -Sc 'import os; os.write(1, bytes(1000000))'"
    script = f"{write} & until grep -qs pipe_w /proc/$!/wchan; do kill -0 $! || break; done"
    with job(exact, *exact.wrap("sh", "-c", script)) as build:
        assert build.wait(timeout=30) == 0
        assert len(build.stdout.read()) == 1000000


def test_a_stopped_daemon_stays_stopped_until_it_is_continued(every):
    script = """exec 2>&-; sh -c 'touch up; exec sleep 600' >&- & until [ -e up ]; do :; done
                echo $!; kill -STOP $!; until grep -qi '^State:.t' /proc/$!/status; do :; done"""
    with job(every, *every.wrap("sh", "-c", script)) as build:
        pid = int(build.communicate(timeout=30)[0])
        eventually(lambda: state_of(pid) == "T", "the daemon to be stopped")
        os.kill(pid, signal.SIGCONT)
        eventually(lambda: state_of(pid) == "S", "the daemon to go on")


def test_the_jobserver_survives(every):
    # Each job waits for all the others, so the build ends only if all four run at once.
    every.write(
        "sub.mk",
        "all: a b c d\na b c d:\n\t@touch $@.up; "
        "timeout 30 sh -c 'until ls a.up b.up c.up d.up; do sleep .01; done' >/dev/null 2>&1\n",
    )
    every.write("Makefile", f"all:\n\t+@{shlex.join(every.wrap())} $(MAKE) -s -f sub.mk\n")
    assert every.run("make", "-s", "-j4").stderr == ""


def test_buildstat_inside_buildstat(every):
    burn = "import time\nwhile time.process_time() < 0.2: pass"
    inner = every.wrap("python3", "-Sc", burn)
    outer_recording = every.top / "outer.buildstat"
    inner_recording, every.recording = every.recording, outer_recording
    outer = every.profile("sh", "-c", shlex.join(inner) + "; true")
    every.recording = inner_recording
    inner = every.report()
    assert inner["capture"]["method"] == outer["capture"]["method"] == every.method
    assert 0.2 <= inner["totals"]["cpu_s"] <= outer["totals"]["cpu_s"]
    stepped_aside = any(
        re.match("buildstat .* not traced", text) for text in outer["capture"]["blind_spots"]
    )
    assert stepped_aside == (every.method == "ptrace")
