"""Each kind of host gives a summary and a verdict. These need both cores, so they come last."""

import json

import pytest
from hosts import MIB

# More jobs than cores, for a fixed time however slow the emulation: two long processes, and two
# streams of short ones. The first line loads the programs, which come slowly from the host.
BUSY_BUILD = r"""
timeout 9 make --version >/dev/null; /bin/true
printf 'all: a b c d\na b: STEP = :\nc d: STEP = /bin/true\na b c d:\n\t@%s\n' \
    'timeout 3 sh -c "while :; do $(STEP); done" || true' >Makefile
"""


@pytest.mark.parametrize(
    "name, method, cgroup, limited",
    [
        ("root", "bpf", "v2", False),
        ("user", "ptrace", None, False),
        ("login", "ptrace", "v2", False),
        ("container", "ptrace", None, True),
        ("locked-container", "sample", None, True),
        ("v1", "bpf", "v1", False),
        ("v1-container", "ptrace", None, True),
    ],
)
def test_host_gives_a_summary_and_a_verdict(on, name, method, cgroup, limited):
    run = on(name).run(BUSY_BUILD + "buildstat -o build.buildstat -- make -j4; report")
    report = json.loads(run.stdout)
    assert (report["capture"]["method"], report["capture"]["cgroup"]) == (method, cgroup)
    assert report["verdict"]["bound"] == "cpu", run.stderr
    assert "CPU-bound" in run.stderr and "Stage" in run.stderr
    assert report["host"]["cpus"] == (0.5 if limited else 2)
    assert (report["host"]["memory_bytes"] == 200 * MIB) == limited
    assert report["totals"]["cpu_s"] > 0.6 * 3 * report["host"]["cpus"]
    assert report["totals"]["peak_memory_bytes"] > 0
