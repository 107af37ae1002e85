"""The builds: made-up ones of known jobs, and real ones from Debian's packages."""

import functools
import hashlib
import random
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from govern.contenders import Build
from workloads import BENCH, GOOGLETEST_SOURCE, LIBIBERTY, Workload

TOP = BENCH / "govern"


@dataclass(frozen=True)
class Job:
    mib: int
    milliseconds: int
    ramp_percent: int = 100
    manner: str = "sleep"


@functools.cache
def grow_program() -> Path:
    TOP.mkdir(parents=True, exist_ok=True)
    source = Path(__file__).with_name("grow.c")
    subprocess.run(["cc", "-std=gnu23", "-O1", "-o", TOP / "grow", source], check=True)
    return TOP / "grow"


def made_up(name: str, jobs: Sequence[Job], slots: int, memory_mib: int) -> Build:
    directory = TOP / name
    directory.mkdir(parents=True, exist_ok=True)
    rules = [
        f"j{i}: ; {grow_program()} $@ {job.mib} {job.milliseconds} {job.ramp_percent} {job.manner}"
        for i, job in enumerate(jobs)
    ]
    goal = "all: " + " ".join(f"j{i}" for i in range(len(jobs)))
    (directory / "Makefile").write_text("\n".join([goal, *rules, ""]))
    return Build(directory, slots, memory_mib)


def random_jobs(
    choose: random.Random, count: int, memory_mib: int, largest_share: float, scale: float
) -> list[Job]:
    """One in ten is large. Each grows for at least 40% of its life, as a compiler does."""
    jobs = []
    for _ in range(count):
        large = choose.random() < 0.1
        share = choose.uniform(0.15, largest_share) if large else choose.uniform(0.008, 0.08)
        length_s = choose.uniform(0.5, 1.5) if large else choose.uniform(0.2, 0.8)
        milliseconds = 10 * round(100 * scale * length_s)
        jobs.append(Job(round(share * memory_mib), milliseconds, choose.randint(40, 100)))
    return jobs


def bound_by_area_s(jobs: Sequence[Job], build: Build, mib_ms: float) -> float:
    by_slots = sum(job.milliseconds for job in jobs) / build.slots
    return max(mib_ms / build.memory_mib, by_slots, *(job.milliseconds for job in jobs)) / 1000


def bound_by_peaks_s(jobs: Sequence[Job], build: Build) -> float:
    """A lower bound for any schedule that sets each job's peak aside while it runs."""
    # No two of these fit together.
    in_turn_ms = sum(job.milliseconds for job in jobs if 2 * job.mib > build.memory_mib)
    mib_ms = sum(job.mib * job.milliseconds for job in jobs)
    return max(bound_by_area_s(jobs, build, mib_ms), in_turn_ms / 1000)


def bound_by_use_s(jobs: Sequence[Job], build: Build) -> float:
    """A lower bound for any schedule at all. It needs every byte in use from first to last."""
    mib_ms = sum(job.mib * job.milliseconds * (1 - job.ramp_percent / 200) for job in jobs)
    return bound_by_area_s(jobs, build, mib_ms)


def real(workload: Workload, slots: int) -> Build:
    tree = workload.tree("govern")
    return Build(tree.directory, slots, 0, tree.clean, workload.build.split(), tree.environment)


def outputs_of(build: Build) -> dict[Path, str]:
    paths = build.directory.rglob("*.[oa]")
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


LARGE_AND_SMALL = """\
VPATH = {source}/googletest/src:{source}/googlemock/src
CPPFLAGS = $(foreach part,googletest googlemock,-I{source}/$(part) -I{source}/$(part)/include)
all: gtest-all.o gmock-all.o gmock-spec-builders.o {small}
.PHONY: {small}
{small}: ; $(MAKE) -C $@
"""
# Any one of the large compiles fits, and the first two do not fit together.
LARGE_AND_SMALL_MIB = 380


def large_and_small() -> Build:
    """Three C++ files of googletest's, and two copies of libiberty, which are as much work."""
    small = [LIBIBERTY.tree(purpose) for purpose in ("govern", "govern-copy")]
    folders = " ".join(str(tree.directory) for tree in small)
    directory = TOP / "large-and-small"
    directory.mkdir(exist_ok=True)
    text = LARGE_AND_SMALL.format(source=GOOGLETEST_SOURCE.source(), small=folders)
    (directory / "Makefile").write_text(text)

    def clean() -> None:
        for tree in small:
            tree.clean()
        for path in directory.glob("*.o"):
            path.unlink()

    return Build(directory, 16, LARGE_AND_SMALL_MIB, clean, environment=small[0].environment)
