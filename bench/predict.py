"""Predicts, then really reruns: the accuracy of `buildstat predict`. Needs root.

Each build is recorded on several machines, and every recording predicts the others.
"""

import argparse
import functools
import itertools
import math
import statistics
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sleepers
from limits import MIB, Machine, evict, limited_to
from query import ask
from workloads import BENCH, WORKLOADS, Tree

CORE_SETTINGS = [
    (1, Machine(cpus=2)),
    (2, Machine(cpus=2)),
    (8, Machine(cpus=2)),
    (2, Machine(cpus=1)),
    (8, Machine(cpus=2, quota_percent=140)),
    (2, Machine(cpus=2, quota_percent=70)),
]
SLEEPER_JOBS = 4, 16, 64
# They need so little CPU that they do not disturb one another.
SLEEPERS_AT_ONCE = 6
# Slow enough to take most of the time of a cold build.
SLOW_IOPS = {"libiberty": 120, "zlib": 100, "kernel": 200, "googletest": 120}
# Between these shares of its peak lies the narrow band in which a build pages and still ends.
SHORT_SHARES = 0.7, 1.1
SHORT_TRIES = 5
MOST_PAGING_SLOWDOWN = 4
# A disk on which a -j that pages cannot pass for one that fits.
PAGING_IOPS = 1000
# Enough for some of the jobs, but not for all.
TIGHT_MIB = {"libiberty": [130, 160], "zlib": [100, 130], "kernel": [250, 370], "googletest": [450]}
MOST_TRIED_JOBS = 32
# A run fits unless it is killed or gives this share of its time to memory.
THRASHING_SHARE = 0.05
TIMEOUT_S = 60
# A run that lost this share of its time to other programs is not on the machine that was asked for.
DISTURBED_SHARE = 0.05
ATTEMPTS = 3
# With its slots this full, a recording of jobs that name no inputs hardly shows their order.
BLIND_FULLNESS = 0.9

MEDIAN_TARGET = 0.08
WORST_TARGET = 0.17
RELIEF_TARGET = 0.25
RANGE_TARGET = 0.9
SAFE_JOBS_TARGET = 0.75


@dataclass(frozen=True)
class Run:
    path: Path
    jobs: int
    report: Any

    @property
    def fitted(self) -> bool:
        paging = self.report["verdict"]["shares"]["memory"]
        return bool(self.report["exit"]["code"] == 0 and paging < THRASHING_SHARE)

    @property
    def wall_s(self) -> float:
        return float(self.report["totals"]["wall_s"])

    @property
    def fullness(self) -> float:
        """Of the slots of a makefile of sleeping jobs."""
        slept_s = sum(i["wall_s"] for i in self.report["invocations"] if i["tool"] == "sleep")
        return float(slept_s / self.jobs / self.wall_s)


@dataclass(frozen=True)
class Trial:
    name: str
    error: float  # of the prediction, over the truth
    in_range: bool
    range_width: float  # high over low
    blind: bool = False  # the recording cannot tell, so only the range is judged


class Bench:
    def __init__(self, buildstat: Path, reuse: bool) -> None:
        self.buildstat = buildstat.resolve()
        self.reuse = reuse
        self.folder = BENCH / "predict" / "recordings"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.recorded: set[Path] = set()

    def ask(self, *arguments: object) -> Any:
        return ask(self.buildstat, *arguments)

    def wrap(self, path: Path, command: list[str], limit_s: float = TIMEOUT_S) -> list[str]:
        record = [str(self.buildstat), "-q", "-o", str(path), "--"]
        return ["timeout", f"{limit_s:.1f}", *record, *command]

    def build(
        self,
        tree: Tree,
        jobs: int,
        machine: Machine,
        cold: bool = False,
        limit_s: float = TIMEOUT_S,
    ) -> Run:
        limits = "".join(f"-{key}{value}" for key, value in vars(machine).items() if value)
        path = self.folder / f"{tree.workload.name}-j{jobs}{limits}{'-cold' * cold}"
        if path in self.recorded or (self.reuse and path.exists()):
            return Run(path, jobs, self.ask("report", path))
        self.recorded.add(path)
        for _ in range(ATTEMPTS):
            tree.clean()
            if cold:
                evict(tree.files)
            with limited_to(machine, tree.directory) as enter:
                subprocess.run(
                    self.wrap(path, tree.command(jobs), limit_s),
                    cwd=tree.directory,
                    env=tree.environment,
                    preexec_fn=enter,
                    capture_output=True,
                    check=not machine.memory_mib,
                )
            run = Run(path, jobs, self.ask("report", path))
            shares = run.report["verdict"]["shares"]
            if shares["contention"] < max(DISTURBED_SHARE, shares["memory"]):
                break
            print(f"  {path.name} was disturbed by other programs")
        return run

    def sleep(self, recipe: str, seed: int, jobs: int) -> Run:
        path = self.folder / f"{recipe}{seed}-j{jobs}"
        if not (self.reuse and path.exists()):
            with TemporaryDirectory() as folder:
                Path(folder, "Makefile").write_text(sleepers.makefile(seed, recipe))
                command = self.wrap(path, ["make", "-s", f"-j{jobs}"])
                subprocess.run(command, cwd=folder, env={"PATH": "/usr/bin:/bin"}, check=True)
        return Run(path, jobs, self.ask("report", path))

    def trial(self, source: Run, truth: Run, *options: object, steady: bool = False) -> Trial:
        """With `steady`, the error leaves out the drift in CPU seconds. The range never does."""
        host, totals = truth.report["host"], truth.report["totals"]
        options += ("--cpus", host["cpus"], "--jobs", truth.jobs)
        answer = plain = self.ask("predict", source.path, *options)
        if steady:
            speed = source.report["totals"]["cpu_s"] / totals["cpu_s"]
            answer = self.ask("predict", source.path, *options, "--cpu-speed", f"{speed:.4f}")
        return Trial(
            f"{source.path.name} -> {truth.path.name}",
            answer["wall_s"] / totals["wall_s"] - 1,
            plain["low_s"] <= totals["wall_s"] <= plain["high_s"],
            plain["high_s"] / plain["low_s"],
        )


def core_trials(bench: Bench, tree: Tree) -> Iterator[Trial]:
    runs = [bench.build(tree, jobs, machine) for jobs, machine in CORE_SETTINGS]
    for source, truth in itertools.permutations(runs, 2):
        yield bench.trial(source, truth, steady=True)


def sleeper_trials(bench: Bench, recipe: str, seeds: list[int]) -> Iterator[Trial]:
    with ThreadPoolExecutor(SLEEPERS_AT_ONCE) as pool:
        groups = [[pool.submit(bench.sleep, recipe, s, j) for j in SLEEPER_JOBS] for s in seeds]
    for group in groups:
        for source, truth in itertools.permutations([run.result() for run in group], 2):
            blind = recipe == "hidden" and source.fullness > BLIND_FULLNESS
            yield replace(bench.trial(source, truth), blind=blind and truth.jobs > source.jobs)


def disk_trials(bench: Bench, tree: Tree) -> Iterator[Trial]:
    iops = SLOW_IOPS[tree.workload.name]
    # This brings in the system's own files, so that the cold runs all read the same ones.
    bench.build(tree, 3, Machine(cpus=2))
    free, faster, slow = (
        bench.build(tree, 2, Machine(cpus=2, read_iops=limit), cold=True)
        for limit in (0, 2 * iops, iops)
    )
    yield bench.trial(slow, faster, "--disk", "2x", steady=True)
    yield bench.trial(slow, free, "--disk", "nvme", steady=True)
    yield bench.trial(faster, free, "--disk", "nvme", steady=True)
    yield bench.trial(free, faster, "--disk", f"{2 * iops}iops", steady=True)


def find_paging_run(bench: Bench, tree: Tree, roomy: Run) -> tuple[Run, Machine] | None:
    low, high = (share * roomy.report["totals"]["peak_memory_bytes"] for share in SHORT_SHARES)
    for _ in range(SHORT_TRIES):
        middle = (low + high) / 2
        machine = Machine(cpus=2, memory_mib=round(middle / MIB))
        run = bench.build(tree, 2, machine, cold=True, limit_s=MOST_PAGING_SLOWDOWN * roomy.wall_s)
        if run.fitted:
            high = middle
        elif run.report["exit"]["code"] != 0:
            low = middle
        else:
            return run, machine
    return None


def memory_trials(bench: Bench, tree: Tree) -> Iterator[Trial]:
    roomy = bench.build(tree, 2, Machine(cpus=2), cold=True)
    if (found := find_paging_run(bench, tree, roomy)) is None:
        print(f"  {tree.workload.name} never paged its way to the end: nothing to relieve")
        return
    short, machine = found
    yield bench.trial(short, roomy, "--memory", "16G")
    if (alone := bench.build(tree, 1, machine, cold=True, limit_s=3 * roomy.wall_s)).fitted:
        yield bench.trial(short, alone)


def judge_safe_jobs(bench: Bench, tree: Tree) -> Iterator[bool]:
    sources = [bench.build(tree, *setting) for setting in CORE_SETTINGS[:3]]

    for memory_mib in TIGHT_MIB[tree.workload.name]:
        machine = Machine(cpus=2, memory_mib=memory_mib, read_iops=PAGING_IOPS)

        @functools.cache
        def fits(jobs: int) -> bool:
            limit_s = 2 * sources[min(jobs, 2) - 1].wall_s
            return jobs == 0 or bench.build(tree, jobs, machine, cold=True, limit_s=limit_s).fitted

        asked = ("--memory", f"{memory_mib}M")
        safe = [bench.ask("predict", source.path, *asked)["safe_jobs"] for source in sources]
        highest = max(safe)
        while not fits(highest):
            highest -= 1
        while highest < MOST_TRIED_JOBS and fits(highest + 1):
            highest += 1
        met = all(jobs >= SAFE_JOBS_TARGET * highest and fits(jobs) for jobs in safe)
        print(
            f"safe_jobs, {tree.workload.name} in {memory_mib} MiB: {safe} from -j1, -j2 and -j8; "
            f"-j{highest} really fits{'' if met else '  MISSED'}"
        )
        yield met


def judge(name: str, trials: list[Trial], median: float, worst: float, verbose: bool) -> bool:
    if not trials:
        print(f"{name}: no trial ran  MISSED")
        return False
    for trial in trials if verbose else []:
        print(f"  {trial.error:+7.1%} {'  in' if trial.in_range else ' OUT'}", end=" ")
        print(f"{trial.range_width:5.2f}  {trial.name}")
    errors = [abs(trial.error) for trial in trials]
    held = sum(trial.in_range for trial in trials)
    width = statistics.median(trial.range_width for trial in trials)
    met = statistics.median(errors) <= median and max(errors) <= worst
    met = met and held >= RANGE_TARGET * len(trials)
    print(
        f"{name}: median {statistics.median(errors):.1%}, worst {max(errors):.1%}; "
        f"{held} of {len(trials)} in range, high/low {width:.2f}{'' if met else '  MISSED'}"
    )
    return met


def main() -> int:
    parts = ["cores", *sleepers.RECIPES, "disk", "memory", "safe"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("buildstat", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--builds", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--seeds", nargs="+", type=int, default=list(range(201, 207)))
    parser.add_argument("--reuse", action="store_true", help="keep the recordings made earlier")
    parser.add_argument("--verbose", action="store_true", help="show every trial")
    options = parser.parse_args()
    bench = Bench(options.buildstat, options.reuse)
    met = []
    for part in options.parts:
        trees = (WORKLOADS[name].tree("predict") for name in options.builds)
        if part == "safe":
            met += [verdict for tree in trees for verdict in judge_safe_jobs(bench, tree)]
            continue
        if part in sleepers.RECIPES:
            trials = list(sleeper_trials(bench, part, options.seeds))
        else:
            run = {"cores": core_trials, "disk": disk_trials, "memory": memory_trials}[part]
            trials = [trial for tree in trees for trial in run(bench, tree)]
        relief = part in ("disk", "memory")
        targets = (RELIEF_TARGET, RELIEF_TARGET) if relief else (MEDIAN_TARGET, WORST_TARGET)
        met.append(judge(part, [t for t in trials if not t.blind], *targets, options.verbose))
        if blind := [trial for trial in trials if trial.blind]:
            met.append(judge(f"{part}, blind", blind, math.inf, math.inf, options.verbose))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
