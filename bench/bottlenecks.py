"""Plants known bottlenecks in real builds, and records them."""

import contextlib
import os
import shlex
import sqlite3
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from interference import busy_neighbours
from limits import MIB, Machine, evict, files_in, limited_to
from query import ask
from users import AS_USER, NOBODY
from workloads import Tree

CORES = 2
HALVES = ("first", "second")


@dataclass(frozen=True)
class Reference:
    """The build on two quiet cores with a warm cache: every bottleneck, relieved."""

    tree: Tree
    slowness: int
    wall_s: float
    usual_memory_mib: float
    compiles: list[tuple[str, str]]  # the command, and its output

    @property
    def build(self) -> list[str]:
        return self.tree.command(CORES)

    def makefile(self, recipes: list[str], chained_from: int | None = None) -> list[str]:
        """A command that runs `recipes` as jobs, of which the later ones may form a chain."""
        lines = ["all: " + " ".join(f"job{i}" for i in range(len(recipes)))]
        for i, recipe in enumerate(recipes):
            chained = chained_from is not None and i >= chained_from
            needs = " ".join(f"job{earlier}" for earlier in range(i if chained else 0))
            lines.append(f"job{i}: {needs}\n\t{recipe.replace('$', '$$')}")
        (self.tree.directory / "planted.mk").write_text("\n".join(lines) + "\n")
        for _, output in self.compiles:
            Path(output).parent.mkdir(parents=True, exist_ok=True)
        return ["make", "-s", f"-j{CORES}", "-f", "planted.mk"]


@dataclass(frozen=True)
class Plan:
    command: list[str]
    limits: dict[str, int] = field(default_factory=dict)  # fields of Machine
    cold: bool = False
    neighbours: int = 0


def chain(reference: Reference) -> Plan:
    return Plan(reference.makefile([command for command, _ in reference.compiles], chained_from=0))


def with_memory(share: float, iops: int = 0, swap_mib: int = 0) -> Callable[[Reference], Plan]:
    """A share of the memory that the build usually holds, and a disk in step with the CPU."""

    def plan(reference: Reference) -> Plan:
        limits = {
            "memory_mib": round(reference.usual_memory_mib * share),
            "read_iops": iops // reference.slowness,
            "swap_mib": swap_mib,
        }
        return Plan(reference.build, limits)

    return plan


def slow_writes(reference: Reference) -> Plan:
    """Each object is padded, as if with debug information, and then flushed."""
    kib_per_s = 2000
    kib = round(3 * reference.wall_s * kib_per_s / len(reference.compiles))
    recipes = [
        f"{run} && head -c {kib}K /dev/zero >>{output} && sync {output}"
        for run, output in reference.compiles
    ]
    return Plan(reference.makefile(recipes), {"write_kib_per_s": kib_per_s})


def sleeping(reference: Reference) -> Plan:
    sleep_s = 3 * CORES * reference.wall_s / len(reference.compiles)
    return Plan(
        reference.makefile([f"{run} && sleep {sleep_s:.2f}" for run, _ in reference.compiles])
    )


def changing(reference: Reference) -> Plan:
    """Half of the compiles run in parallel, and then the rest in a chain."""
    commands = [command for command, _ in reference.compiles]
    middle = len(commands) // 2
    recipes = [f"{run} -D{HALVES[i >= middle]}_half" for i, run in enumerate(commands)]
    return Plan(reference.makefile(recipes, chained_from=middle))


@dataclass(frozen=True)
class Bottleneck:
    name: str
    truths: tuple[str, ...]  # of the build, or of each of its halves
    plan: Callable[[Reference], Plan]
    slows: bool = True  # the reference is this build with the bottleneck relieved
    needs_swap: bool = False


REFERENCE = "two-cores"
BOTTLENECKS = [
    Bottleneck(REFERENCE, ("cpu",), lambda r: Plan(r.build), slows=False),
    Bottleneck("one-core", ("cpu",), lambda r: Plan(r.build, {"cpus": 1})),
    Bottleneck("quota", ("cpu",), lambda r: Plan(r.build, {"quota_percent": 50})),
    Bottleneck("one-job", ("serial",), lambda r: Plan(r.tree.command(1))),
    Bottleneck("chain", ("serial",), chain),
    Bottleneck("enough-memory", ("cpu",), with_memory(2.2), slows=False),
    Bottleneck("little-memory", ("memory",), with_memory(0.75, iops=200)),
    Bottleneck("little-memory-fast-disk", ("memory",), with_memory(0.6)),
    Bottleneck("swapping", ("memory",), with_memory(0.5, iops=400, swap_mib=256), needs_swap=True),
    Bottleneck("slow-reads", ("disk",), lambda r: Plan(r.build, {"read_iops": 20}, cold=True)),
    Bottleneck("slow-writes", ("disk",), slow_writes),
    Bottleneck("neighbour", ("contention",), lambda r: Plan(r.build, neighbours=CORES)),
    Bottleneck("sleeping", ("waiting",), sleeping),
    Bottleneck("changing", ("cpu", "serial"), changing, slows=False),
]


@dataclass(frozen=True)
class Recorder:
    buildstat: Path
    unprivileged: bool
    limit_s: float  # a bottleneck shows long before the slowed build would end
    slowness: int  # of the CPU, beside a real one

    def record(self, tree: Tree, make_plan: Callable[[], Plan], recording: Path) -> None:
        tree.clean()
        plan = make_plan()
        machine = Machine(**{"cpus": CORES, **plan.limits})
        scratch = tree.directory / "planted.buildstat"
        command = [str(self.buildstat), "-q", "-o", str(scratch), "--"]
        command += ["timeout", str(self.limit_s), *plan.command]
        if self.unprivileged:
            subprocess.run(["chown", "-R", str(NOBODY), tree.directory], check=True)
            command = [*AS_USER["unprivileged"], *command]
        # A file counts against the limit of whoever read it first. Reading the compiler inside the
        # limit also means that more RAM would have saved every later read of it.
        preload = [tree.compilers / "cc1"] if machine.memory_mib else []
        evicted = tree.files if plan.cold else []
        evict(evicted)
        with (
            limited_to(machine, tree.directory, preload) as enter,
            busy_neighbours(plan.neighbours),
        ):
            subprocess.run(
                command,
                cwd=tree.directory,
                env=tree.environment,
                preexec_fn=enter,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                check=False,
            )
        recording.write_bytes(scratch.read_bytes())
        scratch.unlink()
        for path in files_in(evicted + preload):
            path.read_bytes()

    def reference(self, tree: Tree, recording: Path) -> Reference:
        """Records the reference if it is missing, and leaves the cache warm."""
        self.record(tree, lambda: Plan(tree.command(CORES)), Path(os.devnull))
        if not recording.exists():
            longer = replace(self, limit_s=2 * self.limit_s)
            longer.record(tree, lambda: Plan(tree.command(CORES)), recording)
        report = ask(self.buildstat, "report", recording)
        with contextlib.closing(sqlite3.connect(recording)) as database:
            levels = database.execute("SELECT memory_bytes FROM sample WHERE time_ns > 1e9")
            usual_mib = statistics.median(level for level, in levels) / MIB
        compiles = [
            (shlex.join(run["command"]), run["output"])
            for run in report["invocations"]
            if run["kind"] == "compile" and run["exit"] == 0 and run["output"]
            if run["output"].endswith(".o") and os.path.isfile(run["inputs"][0])
        ]
        if len(compiles) < 2 * CORES:
            recording.unlink()
            raise SystemExit(f"too few compiles ended in {recording.stem}: is the machine busy?")
        return Reference(tree, self.slowness, report["totals"]["wall_s"], usual_mib, compiles)
