"""Runs the system tests that are marked `guest` on Linux 6.1 with cgroup v2. Python starts slowly
under emulation, so they all run at once, and each is reported here by its own name."""

import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from harness import BUILD, ROOT

PYTEST = [sys.executable, "-m", "pytest", "--assert=plain"]
# ptrace as root shows nothing that it does not show unprivileged.
SELECTION = ["-m", "guest", "-k", "not ptrace]", "tests/system"]


def marked_tests():
    listing = subprocess.run(
        [*PYTEST, "--collect-only", *SELECTION], cwd=ROOT, capture_output=True, text=True
    )
    assert listing.returncode == 0, listing.stdout
    return [line for line in listing.stdout.splitlines() if "::" in line]


TESTS = marked_tests()


@pytest.fixture(scope="module")
def results(on):
    run = on("root").run(
        f"""
        export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 BUILDSTAT_EMULATED=1
        export BUILDSTAT_BUILD={shlex.quote(str(BUILD))}
        cd {shlex.quote(str(ROOT))}
        {shlex.join([*PYTEST, *TESTS])} --junit-xml /tmp/results.xml >&2 || true
        cat /tmp/results.xml
        """
    )
    cases = list(ElementTree.fromstring(run.stdout).iter("testcase"))
    assert len(cases) == len(TESTS), run.stderr
    return dict(zip(TESTS, cases))


@pytest.mark.parametrize("name", TESTS)
def test_in_guest(results, name):
    for outcome in results[name]:
        if outcome.tag == "skipped":
            pytest.skip(outcome.get("message"))
        pytest.fail(outcome.text, pytrace=False)
