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
METHODS = ("bpf", "ptrace")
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


def own_cost() -> tuple[float, int]:
    """buildstat's CPU seconds while it recorded, and the events that it lost."""
    with contextlib.closing(sqlite3.connect(RECORDING)) as database:
        cpu_ns, lost = database.execute("SELECT recorder_cpu_ns, lost_events FROM run").fetchone()
    return cpu_ns / 1e9, lost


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
    own_ms = f"{statistics.median(cpu for cpu, _ in own) * 1000:.0f} ms" if own else "-"
    print(
        f"| {name} | {statistics.median(bare):.3f} s | {wrapper_name} "
        f"| {statistics.median(ratios):.3f} | {min(ratios):.2f}-{max(ratios):.2f} "
        f"| {added_s * 1000:.0f} ms | {own_ms} | {sum(lost for _, lost in own) if own else '-'} |",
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
    buildstat = [str(options.buildstat.resolve()), "-o", str(RECORDING)]
    wrappers = {m: [*buildstat, "--capture", m, "--"] for m in METHODS} | OTHER_WRAPPERS
    print("| build | bare | wrapper | ratio | range | added | own CPU | lost |")
    print("|---|--:|---|--:|--:|--:|--:|--:|")
    for name in options.cases:
        case = CASES[name]()
        case = replace(case, pairs=options.pairs or case.pairs)
        bare_s = case.time([])
        for wrapper in options.wrappers:
            bare_s = compare(name, case, wrapper, wrappers[wrapper], bare_s)


if __name__ == "__main__":
    main()
