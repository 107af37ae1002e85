"""The build's cgroup on each kind of host, on a real kernel."""

import re

import pytest
from hosts import MIB, OwnCgroupTests


class TestChildOnV2(OwnCgroupTests):
    @pytest.fixture
    def host(self, on):
        return on("root", bpf=False)

    def test_memory_limit_is_enforced(self, host):
        """This guest has swap, so the build pages where elsewhere it is killed."""
        (report,) = host.reports(
            "record --memory 24M -- dd if=/dev/zero of=/dev/null bs=48M count=3; report"
        )
        assert report["verdict"]["bound"] == "memory"
        assert report["totals"]["major_faults"] > 100

    def test_limited_caller_gets_no_child_that_would_hide_its_limit(self, host):
        limit, report = host.reports(
            """
            record --memory 200M -- buildstat -q -o inner.buildstat -- sh -c '
                cat "/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/memory.max"'
            report inner.buildstat
            """
        )
        assert limit == report["host"]["memory_bytes"] == 200 * MIB
        assert report["capture"]["cgroup"] is None

    def test_sibling_keeps_the_callers_other_limits_and_changes_no_cgroup(self, host):
        limits = host.run(
            """
            caller=/sys/fs/cgroup/limited; mkdir $caller; cd $caller
            echo 150000 100000 >cpu.max; echo 0 >memory.swap.max; echo 99 >pids.max
            echo 1 >cpuset.cpus; echo "$(cat /sys/block/vda/dev) riops=5000" >io.max
            echo $$ >cgroup.procs; cd - >/dev/null
            state() { cat /sys/fs/cgroup/cgroup.subtree_control $caller/cgroup.subtree_control; }
            state >before
            record --memory 64M -- sh -c '
                cd "/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)"
                cat cpu.max memory.swap.max pids.max cpuset.cpus memory.max; cut -d" " -f4 io.max'
            state | cmp - before
            """
        ).stdout.splitlines()
        assert limits == ["150000 100000", "0", "99", "1", str(64 * MIB), "riops=5000"]


def test_v1_rehearsal_makes_one_group_for_cpu_and_cpuacct(on):
    (report,) = on("v1", bpf=False).reports(
        "record --cpus 0.5 --memory 64M -- cat /proc/self/cgroup >inside; report; existing inside"
    )
    assert (report["host"]["cpus"], report["host"]["memory_bytes"]) == (0.5, 64 * MIB)
    assert report["capture"]["cgroup"] == "v1"


class TestScope(OwnCgroupTests):
    @pytest.fixture
    def host(self, on):
        return on("login")

    def test_environment_and_descriptors_are_untouched(self, host):
        host.run(
            """
            show='env; ls /proc/self/fd; grep -E "^Sig[BI]|^Cpus_allowed" /proc/self/status'
            sh -c "$show" 7</dev/null >bare
            record -- sh -c "$show; grep -q .scope/ /proc/self/cgroup" 7</dev/null >wrapped
            diff bare wrapped
            """
        )

    def test_final_counts_outlast_the_build(self, host):
        (report,) = host.reports("record -- dd if=/dev/zero of=/dev/null bs=50M count=2; report")
        assert report["capture"]["cgroup"] == "v2"
        assert report["totals"]["cpu_s"] >= sum(row["cpu_s"] for row in report["invocations"]) > 0

    def test_build_stays_in_a_session_that_has_a_limit(self, on):
        bare, wrapped = on("root-login").words(
            """
            systemd-run --quiet --scope --slice user-1000.slice -p MemoryMax=300M \
                setpriv --reuid 1000 --regid 1000 --clear-groups \
                env XDG_RUNTIME_DIR=/run/user/1000 sh -c '
                    cat /proc/self/cgroup; buildstat -q -o build.buildstat -- cat /proc/self/cgroup'
            """
        )
        assert wrapped == bare

    def test_systemd_is_not_given_pids_from_another_namespace(self, host):
        run = host.run(
            """
            unshare --map-current-user --pid --fork --mount-proc \
                buildstat -o build.buildstat --memory 64M -- true
            """,
            125,
        )
        assert "for a sandbox" in run.stderr

    def test_root_rehearses_in_a_scope_of_its_own_slice(self, on):
        root = on("root-login", bpf=False)
        cgroup = root.run("record --memory 64M -- cat /proc/self/cgroup").stdout
        assert re.match(r"0::/user.slice/user-0.slice/buildstat-[^/]*\.scope/", cgroup)


@pytest.mark.parametrize(
    "name, option, reason",
    [
        ("user", "--memory 64M", "Permission denied"),
        ("container", "--memory 64M", "--memory needs a cgroup"),
        ("container", "--cpus 1", "more than the 0.5"),
        ("v1-container", "--cpus 0.25", "Read-only file system"),
    ],
)
def test_rehearsal_that_cannot_be_honoured_is_refused(on, name, option, reason):
    assert reason in on(name).refusal(option)


def test_yama_admits_the_recorder_and_nobody_else(on):
    """It lets only an ancestor trace, and the recorder is the command's sibling."""
    user = "setpriv --reuid 1000 --regid 1000 --clear-groups"
    refused, report = on("root").reports(
        f"""
        scope=/proc/sys/kernel/yama/ptrace_scope; before=$(cat $scope); echo 1 >$scope
        {user} buildstat -q -o build.buildstat --capture ptrace -- sh -c '
            known burn 10; strace -o /dev/null -p $$ 2>/dev/null; echo $?' || true
        echo $before >$scope; report
        """
    )
    assert refused == 1
    assert ["known", "burn", "10"] in [each["command"] for each in report["invocations"]]
