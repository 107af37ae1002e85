"""Times --govern beside the best fixed -j, `make -l` and a jobserver that withholds tokens.

It needs root, to make small machines, and fails while a target is missed. Seeds below 1000 were
used to choose the governor's constants.
"""

import argparse
import random
import statistics
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from govern import builds
from govern.builds import Job
from govern.contenders import CORES, Build, Seconds
from workloads import GOOGLETEST, LIBIBERTY, ZEROMQ, Workload

# These builds mostly sleep.
OOM_BUILDS_AT_ONCE = 8
# `make -l` and the jobserver have no target to meet, so they get one run in so many.
OTHERS_ONE_RUN_IN = 5
FIRST, LATER = "governed, first run", "governed, with history"


@dataclass(frozen=True)
class Options:
    buildstat: Path
    runs: int
    seed: int
    others: bool

    def runs_others(self, run: int) -> bool:
        return self.others and run % OTHERS_ONE_RUN_IN == 0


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


def run_with_history(build: Build, options: Options, run: int) -> dict[str, Seconds]:
    times = {LATER: build.governed(options.buildstat, first=False)}
    if options.runs_others(run):
        times |= {"make -l": build.load_limited(), "jobserver": build.with_jobserver()}
    return times


def run_each_way(build: Build, options: Options, run: int) -> dict[str, Seconds]:
    first = build.governed(options.buildstat, first=True)
    return {FIRST: first} | run_with_history(build, options, run)


def show_all(runs: Sequence[Mapping[str, Seconds]], unit: str = " s") -> dict[str, float]:
    return {name: show(name, [run[name] for run in runs if name in run], unit) for name in runs[0]}


def time_governed(build: Build, options: Options) -> tuple[float, float]:
    """The medians of a first run, and of one with history."""
    medians = show_all([run_each_way(build, options, run) for run in range(options.runs)])
    return medians[FIRST], medians[LATER]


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


def packing(options: Options) -> bool:
    """Random builds in 1 GiB, as multiples of the bound for schedules that set peaks aside."""
    ratios: list[dict[str, Seconds]] = []
    of_use: list[Seconds] = []
    for run in range(options.runs):
        seed = options.seed + run
        choose = random.Random(seed)
        # Filling memory takes a millisecond of CPU for each MiB, so shorter jobs would not sleep.
        jobs = builds.random_jobs(choose, choose.randint(60, 100), 1024, 0.6, scale=2)
        build = builds.made_up(f"packing/{seed}", jobs, choose.randint(16, 64), 1024)
        replace(build, memory_mib=0).governed(options.buildstat, first=True)
        times = run_with_history(build, options, run)
        bound_s = builds.bound_by_peaks_s(jobs, build)
        ratios.append({name: wall_s and wall_s / bound_s for name, wall_s in times.items()})
        governed_s = times[LATER]
        of_use.append(governed_s and governed_s / builds.bound_by_use_s(jobs, build))
    median = show_all(ratios, "")[LATER]
    show("governed, of the bound for any", of_use, "")
    return check(f"{median:.3f} times the bound, of 1.15", median <= 1.15)


def run_small_random(run: int, options: Options) -> dict[str, Seconds]:
    seed = options.seed + run
    choose = random.Random(seed)
    jobs = builds.random_jobs(choose, choose.randint(20, 40), 256, 0.8, scale=0.5)
    build = builds.made_up(f"oom/{seed}", jobs, choose.randint(16, 64), 256)
    return run_each_way(build, options, run)


def oom(options: Options) -> bool:
    """Random builds in 256 MiB, whose largest jobs take up to 80% of it."""
    builds.grow_program()
    with ProcessPoolExecutor(OOM_BUILDS_AT_ONCE) as pool:
        runs = list(pool.map(run_small_random, range(options.runs), options.runs * [options]))
    show_all(runs)
    first, later = (
        [seed for seed, run in enumerate(runs, options.seed) if not run[name]]
        for name in (FIRST, LATER)
    )
    return check(f"no kill with history; seeds {later}", not later) & check(
        f"at most 1 kill in 100 without; seeds {first}", 100 * len(first) <= options.runs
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


def healthy(workload: Workload, options: Options) -> bool:
    """The host's speed drifts by more than the target, so each wall time is set against the CPU
    time of that run's own jobs. Plain times are shown too, over the bare runs on both sides."""
    build = builds.real(workload, 64)
    plain: list[dict[str, Seconds]] = []
    steady: list[dict[str, Seconds]] = []
    before = build.timed_bare()
    outputs, same = builds.outputs_of(build), True
    for _ in range(options.runs):
        plain.append({})
        steady.append({})
        timings = {}
        for name in FIRST, LATER:
            timings[name] = build.timed_governed(options.buildstat, first=name == FIRST)
            same &= builds.outputs_of(build) == outputs
        after = build.timed_bare()
        bare_s, bare_cpu_s = ((a + b) / 2 for a, b in zip(before, after))
        for name, (wall_s, cpu_s) in timings.items():
            plain[-1][name] = wall_s / bare_s
            steady[-1][name] = wall_s / bare_s * bare_cpu_s / cpu_s
        before = after
    print(f"  as timed, where a bare run takes {before[0]:.0f} s")
    show_all(plain, "")
    print("  without the drift")
    slower = max(show_all(steady, "").values())
    return check(f"{slower:.3f} times as long, of 1.02", slower <= 1.02) & check(
        f"{len(outputs)} outputs are identical", same
    )


def libiberty(options: Options) -> bool:
    """Make with memory to spare at -j64, as multiples of a run at one job for each core."""
    return healthy(LIBIBERTY, options)


def googletest(options: Options) -> bool:
    """Ninja with memory to spare at -j64, as multiples of a run at one job for each core."""
    return healthy(GOOGLETEST, options)


def zeromq(options: Options) -> bool:
    """The same, for a build of a minute."""
    return healthy(ZEROMQ, options)


# Each with its number of runs.
CASES = {
    case.__name__: (case, runs)
    for case, runs in [
        (mixed, 3),
        (packing, 10),
        (oom, 200),
        (real, 3),
        (order, 3),
        (libiberty, 10),
        (googletest, 3),
        (zeromq, 3),
    ]
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("buildstat", type=Path)
    parser.add_argument("--case", choices=CASES, action="append", help="default: all")
    parser.add_argument("--runs", type=int, help="default: 3 to 200, by the case")
    parser.add_argument("--seed", type=int, default=1000, help="the first")
    parser.add_argument("--alone", action="store_true", help="without make -l and the jobserver")
    given = parser.parse_args()
    met = True
    for name in given.case or CASES:
        case, runs = CASES[name]
        print(f"{name}: {case.__doc__}", flush=True)
        runs = given.runs or runs
        met &= case(Options(given.buildstat.resolve(), runs, given.seed, not given.alone))
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
