"""Few hosts of CI have hardware counters, so a shim has the kernel count software events instead.

Page faults stand in for instructions, because the kernel's own tally says what they must be.
"""

import json
import os

import pytest
from harness import Workspace

SHIM = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    struct perf_event_attr *event = (struct perf_event_attr *)a;
    if (number == SYS_perf_event_open && event->type == PERF_TYPE_HARDWARE) {
        if (getenv("REFUSAL")) {
            errno = atoi(getenv("REFUSAL"));
            return -1;
        }
        event->type = PERF_TYPE_SOFTWARE;
        event->config = event->config == PERF_COUNT_HW_INSTRUCTIONS ? PERF_COUNT_SW_PAGE_FAULTS
                                                                    : PERF_COUNT_SW_TASK_CLOCK;
    }
    return real(number, a, b, c, d, e, f);
}
"""
TOUCH = r"""
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void *touch(void *pages)
{
    size_t page = getpagesize(), bytes = page * atoi(pages);
    char *memory = mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < bytes; at += page)
        memory[at] = 1;
    return 0;
}

int main(int count, char **words)
{
    pthread_t thread;
    pthread_create(&thread, 0, touch, words[count - 1]);
    touch(words[count - 1]);
    return pthread_join(thread, 0);
}
"""
START_UP_FAULTS = 500


@pytest.fixture(scope="module", params=[False, True], ids=["caller", "nobody"])
def shimmed(request, programs):
    with Workspace(programs, unprivileged=request.param) as work:
        work.run("cc", "-shared", "-fPIC", "-o", "shim.so", work.write("shim.c", SHIM))
        work.run("cc", "-pthread", "-o", "touch", work.write("touch.c", TOUCH))
        work.env["LD_PRELOAD"] = str(work.path / "shim.so")
        work.env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        yield work


def counters_check(work, **env):
    run = work.run("buildstat", "doctor", "--format", "json", env=env)
    return json.loads(run.stdout)["checks"]["hardware_counters"]


def test_each_invocation_gets_the_counts_of_all_its_threads(shimmed):
    check = counters_check(shimmed)
    if "forbid" in (check["detail"] or "") or "no performance events" in (check["detail"] or ""):
        pytest.skip(check["detail"])
    assert check["available"] == "yes"
    if os.sysconf("SC_NPROCESSORS_CONF") > 8:
        pytest.skip("with so many cores, only the whole build is counted")
    sizes = 1000, 2000, 3000, 4000
    report = shimmed.profile("sh", "-c", "".join(f"./touch {n} & " for n in sizes) + "wait")
    shell, *touches = report["invocations"]
    if int(os.uname().release.split(".")[0]) < 7 and touches[0]["instructions"] is None:
        assert report["totals"]["instructions"] == shell["instructions"] >= 2 * sum(sizes)
        pytest.skip("this kernel reports only the whole build's count")
    counts = sorted(each["instructions"] for each in touches)
    for count, pages in zip(counts, sizes, strict=True):
        assert 2 * pages <= count < 2 * pages + START_UP_FAULTS
    assert 0 < shell["instructions"] < START_UP_FAULTS
    assert report["totals"]["instructions"] == sum(counts) + shell["instructions"]
    assert all(each["cycles"] > 0 for each in touches)
    assert "per cycle" in shimmed.run("buildstat", "report", shimmed.recording).stdout


@pytest.mark.parametrize("errno, reason", [("2", "hypervisor"), ("13", "forbids")])
def test_without_counters_they_are_unknown_and_doctor_says_why(shimmed, errno, reason):
    check = counters_check(shimmed, REFUSAL=errno)
    assert check["available"] == "no" and reason in check["detail"]
    assert shimmed.profile("true", env={"REFUSAL": errno})["totals"]["instructions"] is None
