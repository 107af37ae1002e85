"""The probe of the cores' speed runs only within its share of the build's CPU time."""


def test_a_busy_build_has_a_core_speed_for_little_cost_and_an_idle_one_has_none(work):
    report = work.profile("sh", "-c", "ulimit -t 2; md5sum /dev/zero; true")
    columns = "cache_ns + branch_ns + fault_ns"
    [(count, probe_ns)] = work.query(f"SELECT count(*), sum({columns}) FROM speed_sample")
    assert count > 0 and probe_ns / 1e9 < 0.003 * report["totals"]["cpu_s"]
    work.run(*work.wrap("sleep", "0.2"))
    assert work.query("SELECT count(*) FROM speed_sample") == [(0,)]
