"""Plants known differences in real builds, and scores `buildstat compare` and `buildstat check`.

Recordings are kept, and only missing ones are made, so a second run only judges again.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from interference import busy_neighbours, slower_cores
from limits import Machine, evict, limited_to
from query import ask
from regression_projects import HELD_OUT, PROJECTS
from regressions import meets_targets
from workloads import BENCH, WORKLOADS, Tree

# Memory has a sharp cliff, beyond which a build takes minutes. One that is cut short still counts.
LONGEST_BUILD_S = 10
LEAST_RIGHT_SHARE = 0.9


@dataclass(frozen=True)
class Target:
    """What to plant in one workload."""

    file: str
    memory_mib: int  # too little for two compilers and their files


TARGETS = {
    "libiberty": Target("d-demangle.c", 64),
    "zlib": Target("trees.c", 52),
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
    slow: bool = False
    elsewhere: bool = False  # in another build directory
    # Shell code that runs before the compiler proper, which `compile` would run an extra time.
    for_one_file: str = ""


def plants(target: Target) -> Iterator[Plant]:
    heavy = "for _ in 1 2 3 4 5; do compile; done"
    yield Plant("heavy-file", "work", elsewhere=True, for_one_file=heavy)
    yield Plant("slower-cores", "cpu_speed", slow=True)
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
    if not plant.for_one_file:
        yield tree.environment
        return
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "cc1")
        script.write_text(
            f"#!/bin/sh\narguments=$(printf '%s\\n' \"$@\")\n"
            f"compile() (IFS='\n'; set -f; exec {tree.compilers}/cc1 $arguments)\n"
            f'case "$* " in *"/{target.file} "*) {plant.for_one_file};; esac\n'
            f'exec {tree.compilers}/cc1 "$@"\n'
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
        if plant.slow:
            stack.enter_context(slower_cores())
        build = subprocess.Popen(
            [str(buildstat), "-q", "-o", str(partial), "--", *tree.command(plant.jobs)],
            cwd=tree.directory,
            env=stack.enter_context(environment_of(tree, plant, TARGETS[workload])),
            preexec_fn=stack.enter_context(limited_to(plant.machine, tree.directory)),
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


def is_named_rightly(buildstat: Path, workload: str, plant: Plant, folder: Path) -> bool:
    plain, planted = folder / "plain.buildstat", folder / f"{plant.name}.buildstat"
    for each, path in (Plant("plain", "noise"), plain), (plant, planted):
        if not path.exists():
            record(buildstat, workload, each, path)
    answer = ask(buildstat, "compare", plain, planted)
    right: bool = answer["cause"] == plant.cause
    if plant.cause == "work":
        right &= TARGETS[workload].file in answer["invocations"][0]["name"]
    parts = " ".join(f"{cause} {s:+.2f}" for cause, s in answer["causes"].items() if s)
    print(
        f"{workload:10}{plant.name:22}{answer['wall_ratio']:5.2f}x  "
        f"{answer['cause']:11}{'' if right else 'WRONG':6}{parts}"
    )
    return right


def names_causes(buildstat: Path, workloads: Sequence[str], recordings: Path) -> bool:
    results = []
    for workload in workloads:
        folder = recordings / workload / "causes"
        folder.mkdir(parents=True, exist_ok=True)
        for plant in plants(TARGETS[workload]):
            results.append(is_named_rightly(buildstat, workload, plant, folder))
    print(f"{'planted cause':40}{sum(results):4} of {len(results)}")
    return sum(results) >= LEAST_RIGHT_SHARE * len(results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("buildstat", type=Path)
    parser.add_argument("--workload", choices=PROJECTS, action="append")
    parser.add_argument("--only", choices=("causes", "regressions"))
    parser.add_argument("--recordings", type=Path, default=BENCH / "compare" / "recordings")
    options = parser.parse_args()
    if os.geteuid() != 0:
        raise SystemExit("this benchmark needs root")
    buildstat, recordings = options.buildstat.resolve(), options.recordings.resolve()
    passed = True
    if options.only != "regressions":
        planted = [name for name in options.workload or TARGETS if name in TARGETS]
        passed &= names_causes(buildstat, planted, recordings)
    if options.only != "causes":
        projects = [PROJECTS[name] for name in options.workload or HELD_OUT]
        passed &= meets_targets(buildstat, projects, recordings)
    return not passed


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
