"""The system tests that are marked `guest`, on Debian's kernel with cgroup v2. Python starts slowly
under emulation, so conftest.py runs them all at once, and each is reported here by its name."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest
from harness import ROOT

# ptrace as root shows nothing that it does not show unprivileged.
SELECTION = ["-m", "guest", "-k", "not ptrace]", "tests/system"]


def marked_tests():
    command = [sys.executable, "-m", "pytest", "--collect-only", *SELECTION]
    listing = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    return [line for line in listing.stdout.splitlines() if "::" in line]


@pytest.fixture(scope="module")
def results(inner_pytest):
    names, process = inner_pytest
    xml, log = process.communicate()
    assert xml, log
    cases = list(ElementTree.fromstring(xml).iter("testcase"))
    assert len(cases) == len(names), log
    return dict(zip(names, cases))


@pytest.mark.parametrize("system_test", marked_tests())
def test_in_guest(results, system_test):
    for outcome in results[system_test]:
        if outcome.tag == "skipped":
            pytest.skip(outcome.get("message"))
        pytest.fail(outcome.text, pytrace=False)
