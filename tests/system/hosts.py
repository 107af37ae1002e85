"""What holds on every host that gives the build a cgroup, as shell scripts: the same tests run on
this machine (test_placement.py) and in the guests (tests/guest)."""

import json
import re

import pytest
from harness import MIB

PRELUDE = r"""
set -e
record() { buildstat -q -o build.buildstat "$@"; }
report() { buildstat report --format json "${1:-build.buildstat}"; }
# The cgroups of buildstat's making that the text of a /proc/PID/cgroup names.
named() { grep -Eo 'buildstat-[0-9a-f]{12}' "$1" || true; }
existing() {
    for name in $(named "$1"); do find /sys/fs/cgroup -name "$name" 2>/dev/null || true; done
}
ended() { while grep -qs '^State:.[^Z]' "/proc/$1/status"; do sleep 0.02; done; }
"""


class Host:
    """`execute` runs a shell script in an empty folder, and returns a CompletedProcess."""

    def __init__(self, execute):
        self.execute = execute

    def run(self, script, status=0):
        run = self.execute(PRELUDE + script)
        assert run.returncode == status, f"exit {run.returncode}: {run.stdout}{run.stderr}"
        return run

    def words(self, script):
        return self.run(script).stdout.split()

    def reports(self, script):
        """The JSON documents that the script prints."""
        rest, documents = self.run(script).stdout.strip(), []
        while rest:
            document, end = json.JSONDecoder().raw_decode(rest)
            documents.append(document)
            rest = rest[end:].lstrip()
        return documents

    def refusal(self, options):
        """Why buildstat refuses these options, having run nothing and left no recording."""
        run = self.run(f"record {options} -- touch ran || status=$?; ls; exit $status", 125)
        assert run.stdout == ""
        return run.stderr


class OwnCgroupTests:
    """A subclass supplies the fixture `host`."""

    def test_cgroup_lasts_as_long_as_the_build(self, host):
        run = host.run("record -- cat /proc/self/cgroup >inside; named inside; existing inside")
        assert re.fullmatch(r"(buildstat-\w+\n)+", run.stdout)

    def test_daemon_lives_on_with_the_cpus_that_it_had(self, host):
        before, daemon, *cgroups = host.words(
            """
            mkfifo resume answer
            record --cpus 1 -- sh -c '
                cat /proc/self/cgroup >inside
                (read -r _ <resume; nproc >answer) >/dev/null 2>&1 &'
            existing inside >left
            nproc; echo >resume; cat answer left
            """
        )
        assert (daemon, cgroups) == (before, [])

    def test_orphaned_build_stays_put_and_a_later_run_sweeps_up(self, host):
        run = host.run(
            """
            mkfifo started resume
            buildstat -q -o killed.buildstat -- sh -c '
                cat /proc/self/cgroup >before; echo $$ >started
                read -r _ <resume; cat /proc/self/cgroup >after' &
            build=$(cat started)
            kill -KILL $!; wait $! 2>/dev/null || true
            record -- true
            echo >resume; ended "$build"
            cmp before after; test -n "$(named after)"
            record -- true
            existing after
            """
        )
        assert run.stdout == ""

    def test_nested_buildstats_both_count_the_inner_build(self, host):
        outer, inner = host.reports(
            """
            record -- buildstat -q -o inner.buildstat -- sh -c '
                cat /proc/self/cgroup >inside; i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done'
            report; report inner.buildstat; existing inside
            """
        )
        assert inner["capture"]["cgroup"] is not None
        assert outer["totals"]["cpu_s"] >= inner["totals"]["cpu_s"] > 0

    def test_rehearsal_is_seen_by_the_build_and_the_report(self, host):
        nproc, report = host.reports("record --cpus 0.5 --memory 64M -- nproc; report")
        assert nproc == 1
        assert (report["host"]["cpus"], report["host"]["memory_bytes"]) == (0.5, 64 * MIB)

    def test_fraction_of_a_cpu_is_enforced(self, host):
        (report,) = host.reports(
            "record --cpus 0.1 -- timeout 1 sh -c 'while :; do :; done' || true; report"
        )
        assert report["totals"]["cpu_s"] < 0.1 * report["totals"]["wall_s"] + 0.06

    def test_memory_limit_is_enforced(self, host):
        if host.words("tail -n +2 /proc/swaps"):
            pytest.skip("the build would swap")
        fill = "dd if=/dev/zero of=/dev/null count=1 bs"
        statuses = host.words(
            f"""record --memory 32M -- sh -c '{fill}=8M; echo $?; {fill}=64M; echo $?'"""
        )
        assert statuses == ["0", "137"]

    def test_inner_rehearsal_cannot_outgrow_the_outer(self, host):
        run = host.run(
            "record --memory 100M -- buildstat -o inner.buildstat --memory 200M -- true", 125
        )
        assert "more than the 100.0 MiB" in run.stderr
