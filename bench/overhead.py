#!/usr/bin/python3
"""Wall time under each wrapper, over the bare build: the median and range of alternating pairs.

Each wrapped run is divided by the mean of the bare runs on either side of it, which takes out the
machine's drift. Every build uses all the cores. The whole process is timed, summary included.
"""

import argparse
import contextlib
import os
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from measure import measure, write_makefile
from workloads import BENCH, GOOGLETEST, KERNEL, LIBIBERTY, PATH, Tree

WORK = BENCH / "overhead"
RECORDING = WORK / "last.buildstat"
ENVIRONMENT = {"PATH": PATH, "HOME": str(WORK)}
JOBS = len(os.sched_getaffinity(0))
METHODS = ("bpf", "ptrace", "slowed")
SLOW_PTRACE = """#include <sys/syscall.h>
#include <unistd.h>
long ptrace(long request, long pid, long address, long data) {
    usleep(500);
    return syscall(SYS_ptrace, request, pid, address, data);
}"""
OTHER_WRAPPERS = {
    "time": ["time", "-o", "/dev/null"],
    "strace": ["strace", "-f", "--seccomp-bpf", "-e", "trace=process", "-o", str(WORK / "strace")],
    "bear": ["bear", "--output", str(WORK / "bear.json"), "--"],
}
# The kernel makes a tracepoint's next user wait until the last has been gone for a grace period.
SETTLING_S = 0.2


@dataclass(frozen=True)
class Case:
    command: list[str]
    directory: Path
    environment: dict[str, str]
    clean: Callable[[], None] = lambda: None
    pairs: int = 5

    def time(self, wrapper: list[str]) -> float:
        self.clean()
        time.sleep(SETTLING_S)
        return measure([*wrapper, *self.command], self.directory, self.environment).wall_s


def generated(name: str, count: int, recipe: str, jobs: int) -> Case:
    write_makefile(WORK / name, count, recipe)
    return Case(["make", f"-j{jobs}"], WORK / name, ENVIRONMENT)


def built(tree: Tree) -> Case:
    return Case(tree.command(JOBS), tree.directory, tree.environment, tree.clean)


def configured(tree: Tree) -> Case:
    command = ["sh", "-c", tree.workload.configure]
    return Case(command, tree.directory, tree.environment, lambda: tree.shell("rm -rf ./*"))


def whole_kernel() -> Case:
    tree = KERNEL.tree("overhead")
    command = ["make", "-s", f"-j{JOBS}"]
    return Case(command, tree.directory, tree.environment, lambda: tree.shell("make -s clean"), 3)


HOLD_4_GIB = "import time; held = b'x' * (4 << 30); time.sleep(30)"
CASES: dict[str, Callable[[], Case]] = {
    "true": lambda: Case(["true"], WORK, ENVIRONMENT, pairs=21),
    "storm": lambda: replace(generated("storm", 4000, "/bin/true", JOBS), pairs=9),
    "configure": lambda: configured(LIBIBERTY.tree("overhead-configure")),
    "googletest": lambda: built(GOOGLETEST.tree("overhead")),
    "kernel": whole_kernel,
    "sleepers": lambda: replace(generated("sleepers", 256, "sleep 30", 256), pairs=1),
    "resident": lambda: Case(["python3", "-c", HOLD_4_GIB], WORK, ENVIRONMENT, pairs=1),
}


def own_wrapper(buildstat: Path, method: str) -> list[str]:
    """The slowed one is ptrace, with each of the tracer's requests made to sleep."""
    words = [str(buildstat), "-o", str(RECORDING), "--capture"]
    if method != "slowed":
        return [*words, method, "--"]
    library = WORK / "slow_ptrace.so"
    compile_library = ["gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", str(library)]
    subprocess.run(compile_library, input=SLOW_PTRACE, text=True, check=True)
    return ["env", f"LD_PRELOAD={library}", *words, "ptrace", "--", "env", "-u", "LD_PRELOAD"]


def own_cost() -> tuple[float, float, int]:
    """buildstat's CPU time in ms, each process's wait for it in µs, and the events that it lost."""
    with contextlib.closing(sqlite3.connect(RECORDING)) as database:
        cpu_ns, stopped_ns, lost = database.execute(
            "SELECT recorder_cpu_ns, stopped_ns / (SELECT count(*) FROM process), lost_events"
            " FROM run"
        ).fetchone()
    return cpu_ns / 1e6, stopped_ns / 1e3, lost


def describe_own(costs: list[tuple[float, float, int]]) -> str:
    if not costs:
        return "- | - | -"
    cpu_ms, stopped_us, lost = zip(*costs)
    median = statistics.median
    return f"{median(cpu_ms):.0f} ms | {median(stopped_us):.0f} µs | {sum(lost)}"


def compare(name: str, case: Case, wrapper_name: str, wrapper: list[str], bare_s: float) -> float:
    """Takes the latest bare time, and returns the next."""
    bare = [bare_s]
    wrapped, own = [], []
    for _ in range(case.pairs):
        wrapped.append(case.time(wrapper))
        own += [own_cost()] if wrapper_name in METHODS else []
        bare.append(case.time([]))
    around = [(before + after) / 2 for before, after in zip(bare, bare[1:])]
    ratios = [run / base for run, base in zip(wrapped, around)]
    added_s = statistics.median(run - base for run, base in zip(wrapped, around))
    print(
        f"| {name} | {statistics.median(bare):.3f} s | {wrapper_name} "
        f"| {statistics.median(ratios):.3f} | {min(ratios):.2f}-{max(ratios):.2f} "
        f"| {added_s * 1000:.0f} ms | {describe_own(own)} |",
        flush=True,
    )
    return bare[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--buildstat", type=Path, required=True)
    parser.add_argument("--pairs", type=int, help="by default, fewer for the longer cases")
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    names = [*METHODS, *OTHER_WRAPPERS]
    parser.add_argument("--wrappers", nargs="+", choices=names, default=names)
    options = parser.parse_args()

    WORK.mkdir(parents=True, exist_ok=True)
    wrappers = {m: own_wrapper(options.buildstat.resolve(), m) for m in METHODS} | OTHER_WRAPPERS
    print("| build | bare | wrapper | ratio | range | added | own CPU | each stopped | lost |")
    print("|---|--:|---|--:|--:|--:|--:|--:|--:|")
    for name in options.cases:
        case = CASES[name]()
        case = replace(case, pairs=options.pairs or case.pairs)
        bare_s = case.time([])
        for wrapper in options.wrappers:
            bare_s = compare(name, case, wrapper, wrappers[wrapper], bare_s)


if __name__ == "__main__":
    main()
