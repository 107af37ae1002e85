"""A tracer that is slowed on purpose gives up detail, and then processes, and says so."""

import subprocess

import pytest
from harness import Workspace, invocations_of

SLOW_PTRACE = """#include <sys/syscall.h>
#include <unistd.h>
long ptrace(long request, long pid, long address, long data) {
    usleep(10000);
    return syscall(SYS_ptrace, request, pid, address, data);
}"""
UNTIL_UNTRACED = """
while grep -q '^TracerPid:.[1-9]' /proc/$$/status; do echo traced; done
sleep 0.2; echo untraced; exit 3
"""


@pytest.mark.slow
def test_a_slow_tracer_lets_the_build_go_and_says_so(programs):
    with Workspace(programs, "ptrace") as work:
        work.require_method()
        library = work.path / "slow.so"
        compile_library = ["gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
        subprocess.run(compile_library, input=SLOW_PTRACE, text=True, check=True)
        command = work.wrap("sh", "-c", UNTIL_UNTRACED)
        run = work.run(*command, env={"LD_PRELOAD": str(library)}, check=False)
        assert run.returncode == 3
        assert run.stdout.startswith("traced\n") and run.stdout.endswith("\nuntraced\n")
        report = work.report()
        [spot] = [text for text in report["capture"]["blind_spots"] if "could not keep up" in text]
        assert "short processes were missed" in spot
        assert report["capture"]["stopped_s"] > 1
        assert invocations_of(report, "grep")
        assert report["verdict"]["confidence"] == "low"
        said = work.run("buildstat", "compare", work.recording, work.recording).stdout
        assert "own tracer slowed the build" in said
        assert "not every process was captured" in said
        said = work.run("buildstat", "predict", work.recording, check=False)
        assert "No prediction" in said.stdout + said.stderr


def test_only_a_tracer_stops_processes(exact):
    stopped_s = exact.profile("sh", "-c", "/bin/true; /bin/true")["capture"]["stopped_s"]
    assert (stopped_s > 0) == (exact.method == "ptrace")
