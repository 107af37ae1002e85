"""The CPU time of a recorded build, buildstat's included, over that of a bare one.

The two run at once in twin trees, so both meet the same machine from one millisecond to the next.
That shows a cost of a few tenths of a percent, which timing whole runs in turn cannot. Each takes
twice as long as it would alone, so what buildstat does by the clock counts double.
"""

import argparse
import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from measure import measure
from workloads import BENCH, GOOGLETEST, KERNEL, LIBIBERTY, LIBXML2, ZEROMQ, Tree, Workload

JOBS = len(os.sched_getaffinity(0))
WHOLE_KERNEL = replace(KERNEL, build="make -s", clean="make -s clean")
BUILDS = {each.name: each for each in (GOOGLETEST, LIBIBERTY, ZEROMQ, LIBXML2, WHOLE_KERNEL)}
TWINS = "side-a", "side-b"
# `time` adds next to nothing, so it shows the method's own error.
WRAPPERS = "bpf", "ptrace", "time"


def wrapper_words(name: str, buildstat: Path) -> list[str]:
    if name == "time":
        return ["time", "-o", "/dev/null"]
    return [str(buildstat), "-o", str(BENCH / "side.buildstat"), "--capture", name, "--"]


def cpu_s(tree: Tree, wrapper: list[str]) -> float:
    return measure([*wrapper, *tree.command(JOBS)], tree.directory, tree.environment).cpu_s


def compare(workload: Workload, wrapper: list[str], pairs: int) -> str:
    trees = [workload.tree(twin) for twin in TWINS]
    bare_times, ratios = [], []
    for _ in range(pairs):
        trees.reverse()
        for tree in trees:
            tree.clean()
        with ThreadPoolExecutor() as pool:
            bare_s, wrapped_s = pool.map(cpu_s, trees, [[], wrapper])
        bare_times.append(bare_s)
        ratios.append(wrapped_s / bare_s)
    return (
        f"{statistics.median(bare_times):.0f} s | {statistics.median(ratios):.4f}"
        f" | {min(ratios):.3f}-{max(ratios):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("buildstat", type=Path)
    parser.add_argument("--pairs", type=int, default=4, help="best even, since the trees swap")
    parser.add_argument("--builds", nargs="+", choices=BUILDS, default=list(BUILDS))
    parser.add_argument("--wrappers", nargs="+", choices=WRAPPERS, default=WRAPPERS)
    options = parser.parse_args()
    print("| build | wrapper | bare CPU | ratio | range |\n|---|---|--:|--:|--:|")
    for name in options.builds:
        for wrapper in options.wrappers:
            words = wrapper_words(wrapper, options.buildstat.resolve())
            figures = compare(BUILDS[name], words, options.pairs)
            print(f"| {name} | {wrapper} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
