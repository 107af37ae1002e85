"""Times --govern beside the best fixed -j, `make -l` and a jobserver that withholds tokens.

It needs root, to make small machines, and fails while a target is missed. Seeds below 1000 were
used to choose the governor's constants.
"""

import argparse
import random
import statistics
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from govern import builds
from govern.builds import Job
from govern.contenders import CORES, Build, Seconds
from workloads import GOOGLETEST, LIBIBERTY

# These builds mostly sleep.
OOM_BUILDS_AT_ONCE = 8


@dataclass(frozen=True)
class Options:
    buildstat: Path
    runs: int
    seed: int
    builds: int
    others: bool


def show(name: str, figures: Sequence[Seconds], unit: str = " s") -> float:
    """Returns the median, which is infinite if any run was killed."""
    done = [figure for figure in figures if figure]
    text = ""
    if done:
        text = f"median {statistics.median(done):.3f}{unit}, worst {max(done):.3f}{unit}"
    killed = len(figures) - len(done)
    print(f"  {name:34}{text:36}{killed} of {len(figures)} killed", flush=True)
    return statistics.median(done) if not killed else float("inf")


def check(target: str, met: bool) -> bool:
    print(f"  {'met' if met else 'MISSED'}: {target}", flush=True)
    return met


def time_governed(build: Build, options: Options) -> tuple[float, float]:
    """The medians of a first run, and of one with history."""
    pairs = [
        [build.governed(options.buildstat, first) for first in (True, False)]
        for _ in range(options.runs)
    ]
    first, later = zip(*pairs)
    if options.others:
        show("make -l", [build.load_limited() for _ in range(options.runs)])
        show("jobserver", [build.with_jobserver() for _ in range(options.runs)])
    return show("governed, first run", first), show("governed, with history", later)


def time_best_fixed(build: Build) -> tuple[int, float]:
    jobs, wall_s = build.best_fixed()
    return jobs, show(f"best fixed, -j{jobs}", [wall_s])


def mixed(options: Options) -> bool:
    """Six jobs of 400 MiB and sixty of 20 MiB, mostly asleep, in 1 GiB."""
    build = builds.made_up("mixed", 6 * [Job(400, 1000)] + 60 * [Job(20, 500)], 64, 1024)
    first, later = time_governed(build, options)
    _, fixed = time_best_fixed(build)
    return check(f"{fixed / later:.2f} times as fast, of 3.5", fixed / later >= 3.5) & check(
        f"{fixed / first:.2f} times as fast on a first run, of 2", fixed / first >= 2
    )


def run_again_each_way(build: Build, options: Options) -> dict[str, Seconds]:
    times = {"governed, with history": build.governed(options.buildstat, first=False)}
    if options.others:
        times |= {"make -l": build.load_limited(), "jobserver": build.with_jobserver()}
    return times


def packing(options: Options) -> bool:
    """Random builds in 1 GiB, as multiples of a lower bound."""
    ratios: dict[str, list[Seconds]] = {}
    for seed in range(options.seed, options.seed + options.runs):
        choose = random.Random(seed)
        # Filling memory takes a millisecond of CPU for each MiB, so shorter jobs would not sleep.
        jobs = builds.random_jobs(choose, choose.randint(60, 100), 1024, 0.6, scale=2)
        build = builds.made_up("packing", jobs, choose.randint(16, 64), 1024)
        bound_s = builds.lower_bound_s(jobs, build)
        replace(build, memory_mib=0).governed(options.buildstat, first=True)
        for name, wall_s in run_again_each_way(build, options).items():
            ratios.setdefault(name, []).append(wall_s and wall_s / bound_s)
    medians = {name: show(name, figures, "") for name, figures in ratios.items()}
    return check("within 15% of the bound", medians["governed, with history"] <= 1.15)


def run_small_random(seed: int, options: Options) -> dict[str, Seconds]:
    choose = random.Random(seed)
    jobs = builds.random_jobs(choose, choose.randint(20, 40), 256, 0.8, scale=0.5)
    build = builds.made_up(f"oom/{seed}", jobs, choose.randint(16, 64), 256)
    first = build.governed(options.buildstat, first=True)
    return {"governed, first run": first} | run_again_each_way(build, options)


def oom(options: Options) -> bool:
    """Random builds in 256 MiB, whose largest jobs take up to 80% of it."""
    builds.grow_program()
    seeds = range(options.seed, options.seed + options.builds)
    with ProcessPoolExecutor(OOM_BUILDS_AT_ONCE) as pool:
        results = list(pool.map(run_small_random, seeds, [options] * len(seeds)))
    killed = {}
    for name in results[0]:
        show(name, [result[name] for result in results])
        killed[name] = [seed for seed, result in zip(seeds, results) if not result[name]]
    first, later = killed["governed, first run"], killed["governed, with history"]
    return check(f"no kill with history; seeds {later}", not later) & check(
        f"at most 1 kill in 100 without; seeds {first}", 100 * len(first) <= len(seeds)
    )


def real(options: Options) -> bool:
    """Three large compiles and many small ones, at -j16, where -j2 is killed."""
    build = builds.large_and_small()
    _, later = time_governed(build, options)
    jobs, fixed = time_best_fixed(build)
    return check(f"{fixed / later:.2f} times as fast, of 1.4", jobs == 1 and fixed / later >= 1.4)


def order(options: Options) -> bool:
    """A long job that Make starts last."""
    jobs = 8 * (CORES - 1) * [Job(8, 500, manner="spin")] + [Job(8, 4000, manner="spin")]
    build, best = builds.made_up("last", jobs, 64, 0), builds.made_up("first", jobs[::-1], 64, 0)
    _, later = time_governed(build, options)
    show(f"-j{CORES}", [build.fixed(CORES) for _ in range(options.runs)])
    best_s = show("the best order", [best.fixed(CORES) for _ in range(options.runs)])
    return check(f"{later / best_s:.3f} times the best order, of 1.1", later / best_s <= 1.1)


def healthy(options: Options) -> bool:
    """Real builds with memory to spare at -j64, as multiples of a run at one job for each core."""
    met = True
    for workload in LIBIBERTY, GOOGLETEST:
        build = builds.real(workload, 64)
        ways: dict[str, Callable[[], Seconds]] = {
            "first run": lambda: build.governed(options.buildstat, first=True),
            "with history": lambda: build.governed(options.buildstat, first=False),
        }
        if options.others and build.tool[0] == "make":
            ways |= {"make -l": build.load_limited, "jobserver": build.with_jobserver}
        ratios: dict[str, list[Seconds]] = {name: [] for name in ways}
        # The host's speed drifts, so each run goes by the bare ones on both sides of it.
        before = build.fixed(CORES)
        outputs, same = builds.outputs_of(build), True
        for name in options.runs * list(ways):
            wall_s = ways[name]()
            same &= builds.outputs_of(build) == outputs
            after = build.fixed(CORES)
            assert before and wall_s and after
            ratios[name].append(2 * wall_s / (before + after))
            before = after
        medians = {name: show(f"{workload.name}, {name}", ratios[name], "") for name in ways}
        slowest = max(medians["first run"], medians["with history"])
        met &= check(f"at most 1.02, and {len(outputs)} outputs alike", same and slowest <= 1.02)
    return met


CASES = {case.__name__: case for case in (mixed, packing, oom, real, order, healthy)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("buildstat", type=Path)
    parser.add_argument("--case", choices=CASES, action="append", help="default: all")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1000, help="the first")
    parser.add_argument("--builds", type=int, default=200, help="in the case oom")
    parser.add_argument("--alone", action="store_true", help="without make -l and the jobserver")
    given = parser.parse_args()
    options = Options(
        given.buildstat.resolve(), given.runs, given.seed, given.builds, not given.alone
    )
    met = True
    for name in given.case or CASES:
        print(f"{name}: {CASES[name].__doc__}", flush=True)
        met &= CASES[name](options)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
