"""Programs of the build that use ptrace themselves, by whatever means."""

import os

import pytest
from harness import invocations_of
from processes import in_pid_namespace
from skips import need_to_attach_to_siblings, need_tools

GO = """package main

import ("fmt"; "os/exec"; "runtime"; "syscall")

func main() {
    runtime.LockOSThread()
    child := exec.Command("sleep", "600")
    child.SysProcAttr = &syscall.SysProcAttr{Ptrace: ASK}
    err := child.Start()
    if err == nil {
        ATTACH
        child.Process.Kill()
    }
    fmt.Println(err)
}
"""
LIBC = "import ctypes, os, sys; libc = ctypes.CDLL(None)\n"
CHILD_ASKS = "if os.fork() == 0: os._exit(libc.syscall(CALL, 0, 0, 0, 0))\nprint(os.wait()[1])"
ASKS = "print(libc.ptrace(0, 0, 0, 0))"
SEIZES = """import subprocess
child = subprocess.Popen(['sleep', '600'])
print(libc.ptrace(0x4206, child.pid, 0, 0))
child.kill()"""


@pytest.mark.slow
@pytest.mark.parametrize("attach", ["", "err = syscall.PtraceAttach(child.Process.Pid)"])
def test_a_go_program_traces_its_child(exact, go, attach):
    program = go(GO.replace("ATTACH", attach).replace("ASK", "false" if attach else "true"))
    assert exact.run(*exact.wrap("sh", "-c", f"{program}; true")).stdout == "<nil>\n"


def test_only_the_child_that_asks_to_be_traced_is_let_go(exact):
    report = exact.profile("sh", "-ec", "trace_child; for i in 1 2 3; do /bin/echo; done")
    assert len(invocations_of(report, "echo")) == 3
    assert report["totals"]["processes"] == 6


@pytest.mark.parametrize("body", [CHILD_ASKS, ASKS, SEIZES], ids=["child", "itself", "seize"])
@pytest.mark.parametrize("in_file", [False, True])
def test_python_calls_ptrace_through_ctypes(exact, body, in_file):
    script = LIBC + body.replace("CALL", "117" if os.uname().machine == "aarch64" else "101")
    exact.write("script.py", script)
    python = ["python3", "-S", *(["script.py"] if in_file else ["-c", script])]
    # Beneath timeout, whose waiting does not mind being made a tracer.
    assert exact.run(*exact.wrap("timeout", "60", *python)).stdout == "0\n"


def test_a_number_among_a_tracers_arguments_is_not_taken_for_its_target(exact):
    need_tools(exact, "strace")
    names = " ".join(f"-E N{pid}={pid}" for pid in range(1, 20))
    exact.write("Makefile", f"all:\n\tstrace {names} -o trace2.log true\n" + "\t/bin/echo\n" * 50)
    exact.run(*in_pid_namespace(exact, "--mount-proc"), *exact.wrap("make", "-s"))
    assert len(invocations_of(exact.report(), "echo")) == 50


@pytest.mark.slow
@pytest.mark.parametrize("namespace", [False, True])
def test_a_debugger_finds_its_target_by_any_means(exact, namespace):
    need_tools(exact, "gdb")
    need_to_attach_to_siblings(exact)
    script = """sleep 600 & echo "attach $!" >commands; sleep 0.05
                gdb -nx -batch -x commands -ex kill 2>&1; kill $!; /bin/echo"""
    unshare = in_pid_namespace(exact, "--mount-proc") if namespace else []
    assert "killed]" in exact.run(*exact.wrap(*unshare, "sh", "-c", script)).stdout
    report = exact.report()
    assert len(invocations_of(report, "sleep")) == 2 and invocations_of(report, "echo")


def test_a_tracer_that_works_for_long_is_let_go_and_counted_once(exact):
    need_tools(exact, "strace")
    work = "dd if=/dev/zero of=/dev/null bs=1 count=5000 status=none; sleep 0.2"
    script = f"strace -fo /dev/null sh -c '{work}; grep TracerPid /proc/$PPID/status'; true"
    assert exact.run(*exact.wrap("sh", "-c", script)).stdout.split() == ["TracerPid:", "0"]
    pids = exact.query("SELECT pid FROM process")
    assert len(pids) == len(set(pids))
    assert len(invocations_of(exact.report(), "sleep")) == 1
