"""The build's cgroup on the machine that runs the tests. tests/guest has the other layouts."""

import os
import re
from pathlib import Path

import pytest
from harness import MIB, Workspace
from hosts import Host, OwnCgroupTests

pytestmark = pytest.mark.alone

V1_MEMORY = Path("/sys/fs/cgroup/memory")
needs_v1_root = pytest.mark.skipif(
    not os.access(V1_MEMORY, os.W_OK), reason="needs root on cgroup v1 or hybrid"
)


def host_of(workspace):
    return Host(lambda script: workspace.run("sh", "-c", script, check=False))


def need_mount_namespace(host):
    if host.execute("unshare --mount true").returncode != 0:
        pytest.skip("needs a mount namespace")


@pytest.fixture
def host(work):
    return host_of(work)


@pytest.fixture
def nobody(programs):
    with Workspace(programs, unprivileged=True) as workspace:
        yield host_of(workspace)


@needs_v1_root
class TestChildOnV1(OwnCgroupTests):
    def test_cpu_weight_against_neighbours_is_kept(self, host):
        bare, wrapped = host.words(
            "cpu='grep -E [:,]cpu[:,] /proc/self/cgroup'; $cpu; record -- $cpu"
        )
        assert wrapped == bare

    def test_build_reads_the_callers_limit_in_its_own_cgroup(self, host):
        limit, report = host.reports(
            f"""
            record --memory 200M -- buildstat -q -o inner.buildstat -- sh -c '
                cd "{V1_MEMORY}$(grep :memory: /proc/self/cgroup | cut -d: -f3)"
                cat memory.limit_in_bytes'
            report inner.buildstat
            """
        )
        assert limit == report["host"]["memory_bytes"] == 200 * MIB
        assert report["capture"]["cgroup"] == "v1"

    def test_empty_cgroup_of_a_live_buildstat_survives_a_sweep_from_a_pid_namespace(self, host):
        need_mount_namespace(host)
        survivors = host.words(
            f"""
            record -- sh -ec '
                own={V1_MEMORY}$(grep :memory: /proc/self/cgroup | cut -d: -f3)
                echo $$ >"$own/../cgroup.procs"
                unshare --pid --fork --mount-proc buildstat -q -o inner.buildstat -- true
                ls -d "$own"'
            """
        )
        assert len(survivors) == 1

    def test_limits_show_through_a_cgroup_namespace_with_the_hosts_mounts(self, host):
        (report,) = host.reports(
            """
            record --cpus 0.9 --memory 200M -- unshare --cgroup \
                buildstat -q -o inner.buildstat -- true
            report inner.buildstat
            """
        )
        assert (report["host"]["cpus"], report["host"]["memory_bytes"]) == (0.9, 200 * MIB)

    def test_limit_is_set_where_a_covered_mount_defeats_libcgroup(self, host):
        need_mount_namespace(host)
        if host.execute("findmnt -t cgroup2").returncode != 0:
            pytest.skip("needs a cgroup2 mount")
        (report,) = host.reports(
            """
            mkdir covered
            unshare --mount sh -ec '
                mount --bind "$(findmnt -nfo TARGET -t cgroup2)" covered
                mount -t tmpfs none covered
                buildstat -q -o build.buildstat --memory 64M -- cat /proc/self/cgroup >inside'
            report; existing inside
            """
        )
        assert report["host"]["memory_bytes"] == 64 * MIB


@pytest.mark.slow
def test_twenty_at_once_each_count_their_own_build(host):
    reports = host.reports(
        """
        for n in $(seq 20); do
            buildstat -q -o $n.buildstat -- sh -c "
                cat /proc/self/cgroup >$n.inside; for i in $(seq -s ' ' $n); do /bin/true; done" &
        done
        wait
        for n in $(seq 20); do report $n.buildstat; existing $n.inside; done
        """
    )
    assert [report["totals"]["processes"] for report in reports] == list(range(3, 23))
    assert len({report["capture"]["cgroup"] for report in reports}) == 1


def test_whole_cpus_need_no_privilege(nobody):
    nproc, report = nobody.reports("record --cpus 1 -- nproc; report")
    assert nproc == report["host"]["cpus"] == 1


@needs_v1_root
@pytest.mark.parametrize("option", ["--memory 100M", "--cpus 0.5"])
def test_limit_that_needs_a_cgroup_is_refused_without_one(nobody, option):
    assert re.search(f"{option.split()[0]} needs .*Permission denied", nobody.refusal(option))


@pytest.mark.parametrize(
    "option, reason",
    [
        ("--cpus 9999", "more than the"),
        ("--memory 900T", "more than the"),
        ("--cpus 0.001", "at least 0.01"),
        ("--memory 512K", "too little"),
    ],
)
def test_impossible_machine_is_refused(host, option, reason):
    assert reason in host.refusal(option)


def test_build_runs_without_any_cgroup_file_system(host):
    need_mount_namespace(host)
    (report,) = host.reports(
        """
        unshare --mount sh -c '
            mount -t tmpfs none /sys/fs/cgroup && buildstat -q -o build.buildstat -- true'
        report
        """
    )
    assert (report["capture"]["cgroup"], report["exit"]["code"]) == (None, 0)
