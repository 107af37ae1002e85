"""Runs the cmocka programs as pytest items, and ends the run with one line of totals."""

import fcntl
import functools
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from browser import Chromium, Firefox, Page
from harness import BROWSERS, BUILD, ROOT, Workspace


class UnitProgram(pytest.File):
    def collect(self):
        program = BUILD / self.path.relative_to(ROOT).with_suffix("")
        for name in re.findall(r"cmocka_unit_test\w*\(\s*(\w+)", self.path.read_text()):
            yield UnitTest.from_parent(self, name=name, program=program)


class UnitTest(pytest.Item):
    runs = {}

    def __init__(self, *, program, **arguments):
        super().__init__(**arguments)
        self.program = program

    def runtest(self):
        if self.program not in self.runs:
            self.runs[self.program] = subprocess.run(
                [self.program],
                env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "STDOUT"},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                timeout=300,
            )
        run = self.runs[self.program]
        if f"[  SKIPPED ] {self.name}\n" in run.stdout:
            pytest.skip("cannot run on this host")
        # A sanitizer's report at exit names no test, so it fails them all.
        unexplained = run.returncode != 0 and "[  FAILED  ]" not in run.stdout
        if unexplained or f"[       OK ] {self.name}\n" not in run.stdout:
            pytest.fail(run.stdout, pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name


def pytest_collect_file(parent, file_path):
    if file_path.suffix == ".c" and file_path.name.startswith("test_"):
        return UnitProgram.from_parent(parent, path=file_path)
    return None


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    """Workers share a lock on this file, which a test that must be alone takes for itself."""
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        yield


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is not None:
        count = {key: len(reports) for key, reports in reporter.stats.items()}
        failed = count.get("failed", 0) + count.get("error", 0)
        skipped = f", {count['skipped']} skipped" if "skipped" in count else ""
        print(f"{count.get('passed', 0)} passed, {failed} failed{skipped}")


@pytest.fixture(scope="session")
def programs():
    """A copy of buildstat and the test programs where an unprivileged user can run them."""
    folder = Path(tempfile.mkdtemp(prefix="buildstat-programs-"))
    folder.chmod(0o755)
    for program in [BUILD / "buildstat", *(BUILD / "tests/programs").glob("*")]:
        shutil.copy(program, folder)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def go(programs):
    """Builds each source text once, and gives its program."""
    if shutil.which("go") is None:
        pytest.skip("go is not installed")

    @functools.cache
    def build(source):
        program = programs / f"go{build.cache_info().currsize}"
        program.with_suffix(".go").write_text(source)
        subprocess.run(["go", "build", f"{program}.go"], cwd=programs, check=True)
        return program

    return build


@pytest.fixture
def work(programs):
    """A workspace for the user who runs the tests, with the best capture method."""
    with Workspace(programs) as workspace:
        yield workspace


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    started = {"chromium": Chromium, "firefox": Firefox}[request.param]()
    with started.driver:
        yield started


@pytest.fixture
def visit(browser):
    """Opens a Page. A script's error fails the test, as does any breach of the page's policy."""
    browser.complaints()
    yield functools.partial(Page, browser)
    assert browser.complaints() == []


def captured_workspace(programs, name):
    method, _, user = name.partition("-")
    if user and os.geteuid() != 0 and method == "ptrace":
        pytest.skip("the plain ptrace variant is already unprivileged")
    with Workspace(programs, method=method, unprivileged=bool(user)) as workspace:
        workspace.require_method()
        yield workspace


# Root's run under sanitizers leaves out its own ptrace: that of nobody covers the same code.
OWN_PTRACE = pytest.param("ptrace", marks=[pytest.mark.slow] if os.geteuid() == 0 else [])


@pytest.fixture(params=["bpf", OWN_PTRACE, "ptrace-nobody"])
def exact(request, programs):
    """A workspace for each method that sees every process."""
    yield from captured_workspace(programs, request.param)


@pytest.fixture(params=["bpf", OWN_PTRACE, "ptrace-nobody", "sample-nobody"])
def every(request, programs):
    """A workspace for each capture method."""
    yield from captured_workspace(programs, request.param)
