"""Hardware threads, as a real kernel lists them."""

import machine
from hosts import Host


def test_threads_are_told_from_cores():
    with machine.boot("v2", threads=2) as guest:
        reports = Host(lambda script: guest.run("root", script)).reports(
            """
            for cpus in 0-3 0,1 1,2; do
                taskset -c $cpus buildstat -q --capture sample -o build.buildstat -- true; report
            done
            """
        )
    hosts = [(report["host"]["cpus"], report["host"]["physical_cores"]) for report in reports]
    assert hosts == [(4, 2), (2, 1), (2, 2)]
