"""Runs buildstat in a scratch folder, as a user would."""

import contextlib
import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILDSTAT_BUILD", ROOT / "build"))
# Where `make test-deps` puts a compiler and a CMake, if the system's are too old.
TOOLCHAIN = [str(folder) for folder in ROOT.glob(".toolchain/bin")]
SYSTEM_PATH = ":".join([*TOOLCHAIN, "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"])
FILES = os.environ.get("BUILDSTAT_FILES")
BROWSERS = os.environ.get("BUILDSTAT_BROWSERS", "chromium").split()
NOBODY = 65534
MIB = 1 << 20
TIMEOUT_S = 120
# The build's status hides those of the recorder and the summary, so their ends show only in stderr.
CRASH = re.compile(
    r"the \w+ crashed|\b(cli|wrapper|collectors|recording|report|scheduling)/[\w/]+\.c:\d+"
)


class Workspace:
    """A folder, a home and a user. buildstat and the programs of tests/programs are on PATH."""

    unavailable = {}

    def __init__(self, programs, method=None, unprivileged=False):
        self.method = method
        self.programs = programs
        self.top = Path(tempfile.mkdtemp(prefix="buildstat-test-")).resolve()
        self.path = self.top / "src"
        self.home = self.top / "home"
        self.recording = self.top / "build.buildstat"
        self.env = {
            "PATH": f"{programs}:{SYSTEM_PATH}",
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
        }
        if "G_SLICE" in os.environ:  # see mk/threads.mk
            self.env["G_SLICE"] = os.environ["G_SLICE"]
        self.user = {}
        if unprivileged and os.geteuid() == 0:
            self.user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        for folder in self.top, self.path, self.home:
            folder.mkdir(exist_ok=True)
            self.give(folder)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        shutil.rmtree(self.top, ignore_errors=True)

    def give(self, path):
        if self.user:
            os.chown(path, NOBODY, NOBODY)

    def require_method(self):
        key = self.method, bool(self.user)
        if key not in self.unavailable:
            run = self.run(*self.wrap("true"), check=False)
            refused = run.returncode == 125 and "is not available" in run.stderr
            self.unavailable[key] = run.stderr if refused else None
            self.recording.unlink(missing_ok=True)
        if self.unavailable[key]:
            pytest.skip(self.unavailable[key])

    def write(self, name, text, mode=0o644):
        path = self.path / name
        for folder in reversed(path.parents):
            if not folder.exists():
                folder.mkdir()
                self.give(folder)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        path.chmod(mode)
        self.give(path)
        return path

    def options(self, overrides):
        return {
            "cwd": self.path,
            "stdin": None if "input" in overrides else subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "errors": "surrogateescape",
            **self.user,
            **overrides,
            "env": {**self.env, **overrides.get("env", {})},
        }

    def start(self, *command, **overrides):
        return subprocess.Popen(command, **self.options(overrides))

    def run(self, *command, check=True, **overrides):
        run = subprocess.run(command, timeout=TIMEOUT_S, check=False, **self.options(overrides))
        assert not check or run.returncode == 0, f"exit {run.returncode}: {run.stderr}"
        assert not CRASH.search(run.stderr or ""), run.stderr
        return run

    def wrap(self, *command, options=("-q",)):
        """The command line that records `command` into self.recording."""
        capture = ["--capture", self.method] if self.method else []
        if FILES and self.method != "sample":
            capture += ["--files", FILES]
        return ["buildstat", *capture, "-o", str(self.recording), *options, "--", *command]

    def report(self, *options):
        return json.loads(
            self.run("buildstat", "report", self.recording, "--format", "json", *options).stdout
        )

    def profile(self, *command, **overrides):
        """Records `command` and returns its JSON report."""
        self.run(*self.wrap(*command), **overrides)
        return self.report()

    def query(self, sql):
        with contextlib.closing(sqlite3.connect(self.recording)) as database:
            return database.execute(sql).fetchall()


def invocations_of(report, tool):
    return [invocation for invocation in report["invocations"] if invocation["tool"] == tool]


def edit_recording(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(sql)


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]
