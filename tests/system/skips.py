"""Each of these skips the test on a host that lacks what it names."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

# So that pytest reports a skip at the line of the test.
__tracebackhide__ = True


def need(*programs, path=None):
    for program in programs:
        if shutil.which(program, path=path) is None:
            pytest.skip(f"needs {program}")


def need_tools(work, *programs):
    """On the workspace's PATH, which is not that of the user who runs the tests."""
    need(*programs, path=work.env["PATH"])


def need_to_run(work, *command):
    need_tools(work, command[0])
    if work.run(*command, check=False).returncode != 0:
        pytest.skip(f"cannot run {' '.join(command)}")


def need_mount_namespace(work):
    need_to_run(work, "unshare", "--mount", "true")


def need_root_and_mount_namespace():
    if os.geteuid() != 0 or subprocess.run(["unshare", "--mount", "true"]).returncode != 0:
        pytest.skip("needs root, and mount namespaces")


def need_a_disk(work):
    kind = work.run("stat", "-f", "-c", "%T", ".").stdout.strip()
    if kind in ("tmpfs", "ramfs", "v9fs"):
        pytest.skip(f"the scratch folder is on {kind}, which has no storage I/O")


def need_no_swap():
    if len(Path("/proc/swaps").read_text().splitlines()) > 1:
        pytest.skip("with swap, a process over its memory limit may live")


def need_to_attach_to_siblings(work):
    if work.run("grep", "-s", "[1-9]", "/proc/sys/kernel/yama/ptrace_scope", check=False).stdout:
        pytest.skip("Yama forbids attaching to a sibling")
