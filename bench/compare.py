"""Plants known differences in real builds, and scores `buildstat compare` and `buildstat check`.

Recordings are kept, and only missing ones are made, so a second run only judges again.
"""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bottlenecks import busy_neighbours
from squeeze import Machine, evict, squeeze
from workloads import BENCH, WORKLOADS, Tree

# Memory has a sharp cliff, beyond which a build takes minutes. One that is cut short still counts.
LONGEST_BUILD_S = 10
BUDGET = "budget: {regression: {cpu: 10%, invocation: {cpu: 50%}}}\n"


@dataclass(frozen=True)
class Target:
    """What to plant in one workload."""

    file: str
    memory_mib: int  # too little for two compilers and their files
    reruns: int = 1


TARGETS = {
    "libiberty": Target("d-demangle.c", 64),
    "zlib": Target("trees.c", 52, reruns=20),
    "kernel": Target("hrtimer.c", 95),
}


@dataclass(frozen=True)
class Plant:
    name: str
    cause: str
    jobs: int = 2
    machine: Machine = Machine()
    cold: bool = False
    neighbours: int = 0
    elsewhere: bool = False  # in another build directory
    # Shell code that runs before the compiler proper, which `compile` would run an extra time.
    for_one_file: str = ""
    for_every_file: str = ""


def plants(target: Target) -> Iterator[Plant]:
    yield from (Plant(f"rerun-{index}", "noise") for index in range(target.reruns + 1))
    yield Plant("elsewhere", "noise", elsewhere=True)
    yield Plant("doubled-file", "", for_one_file="compile")
    heavy = "for _ in 1 2 3 4 5; do compile; done"
    yield Plant("heavy-file", "work", elsewhere=True, for_one_file=heavy)
    # A slower core cannot be had at will, but to a profiler this is one.
    yield Plant("all-files-twice", "cpu_speed", for_every_file="compile")
    yield Plant("one-core", "cpus", machine=Machine(cpus=1))
    yield Plant("quota", "cpus", machine=Machine(quota_percent=120))
    yield Plant("one-job", "jobs", jobs=1)
    starved = Machine(memory_mib=target.memory_mib, read_iops=500)
    yield Plant("little-memory", "memory", machine=starved, cold=True)
    yield Plant("slow-disk", "disk", machine=Machine(read_kib_per_s=10_000), cold=True)
    yield Plant("neighbours", "contention", neighbours=2)
    yield Plant("sleeping-file", "waiting", for_one_file="sleep 2")


@contextlib.contextmanager
def environment_of(tree: Tree, plant: Plant, target: Target) -> Iterator[dict[str, str]]:
    """gcc finds cc1 through COMPILER_PATH, so a script there changes no command of the build."""
    if not plant.for_one_file and not plant.for_every_file:
        yield tree.environment
        return
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "cc1")
        script.write_text(
            f"#!/bin/sh\narguments=$(printf '%s\\n' \"$@\")\n"
            f"compile() (IFS='\n'; set -f; exec {tree.compilers}/cc1 $arguments)\n"
            f'case "$* " in *"/{target.file} "*) {plant.for_one_file};; esac\n'
            f'{plant.for_every_file}\nexec {tree.compilers}/cc1 "$@"\n'
        )
        script.chmod(0o755)
        yield {**tree.environment, "COMPILER_PATH": folder}


def record(buildstat: Path, workload: str, plant: Plant, path: Path) -> None:
    tree = WORKLOADS[workload].tree("compare-elsewhere" if plant.elsewhere else "compare")
    tree.clean()
    for file in tree.compilers.iterdir():
        file.read_bytes()
    if plant.cold:
        evict(tree.files)
    partial = path.with_suffix(".partial")
    with contextlib.ExitStack() as stack:
        stack.enter_context(busy_neighbours(plant.neighbours))
        build = subprocess.Popen(
            [str(buildstat), "-q", "-o", str(partial), "--", *tree.command(plant.jobs)],
            cwd=tree.directory,
            env=stack.enter_context(environment_of(tree, plant, TARGETS[workload])),
            preexec_fn=stack.enter_context(squeeze(plant.machine, tree.directory)),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        try:
            if build.wait(LONGEST_BUILD_S if plant.machine.memory_mib else None) != 0:
                print(f"{workload:10}{plant.name:22}the build failed")
        except subprocess.TimeoutExpired:
            print(f"{workload:10}{plant.name:22}cut short after {LONGEST_BUILD_S} s")
        finally:
            if build.poll() is None:
                os.killpg(build.pid, signal.SIGTERM)
                build.wait()
    partial.rename(path)


def ask(buildstat: Path, *arguments: object) -> Any:
    command = [str(buildstat), *map(str, arguments), "--format", "json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)


class Judge:
    def __init__(self, buildstat: Path, folder: Path, workload: str, score: Counter[str]) -> None:
        self.buildstat, self.folder, self.workload, self.score = buildstat, folder, workload, score
        count = TARGETS[workload].reruns + 1
        self.reruns = [folder / f"rerun-{index}.buildstat" for index in range(count)]
        self.budget = folder / "budget.yml"
        self.budget.write_text(BUDGET)

    def count(self, measure: str, right: bool) -> None:
        self.score[measure] += 1
        self.score[measure + " right"] += right

    def planted(self, plant: Plant) -> None:
        other = self.folder / f"{plant.name}.buildstat"
        answer = ask(self.buildstat, "compare", self.reruns[-1], other)
        right = answer["cause"] == plant.cause
        if plant.cause == "work":
            right &= TARGETS[self.workload].file in answer["invocations"][0]["name"]
        self.count("same build" if plant.cause == "noise" else "planted cause", right)
        parts = " ".join(f"{cause} {s:+.2f}" for cause, s in answer["causes"].items() if s)
        print(
            f"{self.workload:10}{plant.name:22}{answer['wall_ratio']:5.2f}x  "
            f"{answer['cause']:11}{'' if right else 'WRONG':6}{parts}"
        )

    def check(self, build: Path, baseline: Path) -> Any:
        return ask(self.buildstat, "check", build, "--budget", self.budget, "--baseline", baseline)

    def reran(self) -> None:
        """Each rerun is set against the first, and serves as a baseline for the doubled file."""
        ratios = []
        for rerun in self.reruns[1:]:
            answer = ask(self.buildstat, "compare", self.reruns[0], rerun)
            ratios.append(answer["wall_ratio"])
            self.count("same build", answer["cause"] == "noise")
            if answer["cause"] != "noise":
                print(f"{self.workload:10}{rerun.stem:22}{ratios[-1]:5.2f}x  {answer['cause']}")
            self.count("no false alarm", self.check(rerun, self.reruns[0])["passed"])
            limits = self.check(self.folder / "doubled-file.buildstat", rerun)["limits"]
            named = [offender["name"] for offender in limits[1]["offenders"]]
            file = TARGETS[self.workload].file
            self.count("doubled file", bool(named) and all(file in name for name in named))
        print(f"{self.workload:10}{'reruns':22}{min(ratios):5.2f}x to {max(ratios):.2f}x")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("buildstat", type=Path)
    parser.add_argument("--workload", choices=TARGETS, action="append")
    parser.add_argument("--recordings", type=Path, default=BENCH / "compare" / "recordings")
    options = parser.parse_args()
    buildstat = options.buildstat.resolve()
    score: Counter[str] = Counter()
    for workload in options.workload or TARGETS:
        folder = options.recordings.resolve() / workload
        folder.mkdir(parents=True, exist_ok=True)
        judge = Judge(buildstat, folder, workload, score)
        for plant in plants(TARGETS[workload]):
            if not (path := folder / f"{plant.name}.buildstat").exists():
                record(buildstat, workload, plant, path)
            if plant.cause and path not in judge.reruns:
                judge.planted(plant)
        judge.reran()

    goals = {"planted cause": 0.9, "same build": 0.9, "no false alarm": 1, "doubled file": 1}
    for measure in goals:
        print(f"{measure:16}{score[measure + ' right']:3} of {score[measure]}")
    # A measure that was never tried has not met its goal.
    return not all(0 < goal * score[name] <= score[name + " right"] for name, goal in goals.items())


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
