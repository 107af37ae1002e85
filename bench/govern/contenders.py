"""The ways to run one build that are compared."""

import contextlib
import os
import re
import resource
import select
import shutil
import sqlite3
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from limits import CGROUP_ROOT, MIB, Machine, is_v2, limited_to
from workloads import PATH

CORES = len(os.sched_getaffinity(0))
# The jobserver gives out one token at a time, so that each job shows its size before the next.
TOKEN_INTERVAL_S = 0.03
LEAST_FREE_SHARE = 0.5

Seconds = float | None  # None for a build that the OOM killer ended


def anonymous_bytes(pid: int) -> int:
    """In the memory cgroup of a process."""
    for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers == ("" if is_v2() else "memory"):
            stat = (CGROUP_ROOT / controllers / path.lstrip("/") / "memory.stat").read_text()
            return int(re.findall(r"^(?:anon|total_rss) (\d+)", stat, re.M)[0])
    return 0


def oom_kills() -> int:
    return int(re.findall(r"^oom_kill (\d+)", Path("/proc/vmstat").read_text(), re.M)[0])


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class Build:
    directory: Path
    slots: int
    memory_mib: int = 0
    clean: Callable[[], None] = lambda: None
    tool: Sequence[str] = ("make", "-s")
    environment: Mapping[str, str] = field(default_factory=lambda: {"PATH": PATH})

    def run(
        self,
        command: Sequence[str],
        variables: Mapping[str, str] = {},
        descriptors: Sequence[int] = (),
        on_poll: Callable[[int], None] | None = None,
    ) -> Seconds:
        self.clean()
        kills = oom_kills()
        with limited_to(Machine(memory_mib=self.memory_mib), self.directory) as enter:
            started = time.perf_counter()
            process = subprocess.Popen(
                command,
                cwd=self.directory,
                env={**self.environment, **variables},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=descriptors,
                preexec_fn=enter,
            )
            while on_poll and process.poll() is None:
                on_poll(process.pid)
            status = process.wait()
            wall_s = time.perf_counter() - started
        if status != 0 and oom_kills() == kills:
            raise SystemExit(f"exit {status} in {self.directory}: {' '.join(command)}")
        return wall_s if status == 0 else None

    def fixed(self, jobs: int) -> Seconds:
        return self.run([*self.tool, f"-j{jobs}"])

    def best_fixed(self) -> tuple[int, float]:
        """Tries each -j up to the second in a row that is killed."""
        times: dict[int, Seconds] = {}
        for jobs in range(1, self.slots + 1):
            times[jobs] = self.fixed(jobs)
            if jobs > 1 and not times[jobs] and not times[jobs - 1]:
                break
        wall_s, jobs = min((wall_s, jobs) for jobs, wall_s in times.items() if wall_s)
        return jobs, wall_s

    def load_limited(self) -> Seconds:
        return self.run([*self.tool, f"-j{self.slots}", f"-l{CORES}"])

    def with_jobserver(self) -> Seconds:
        """It takes back the tokens that nobody holds while too little memory is free."""
        reader, writer = os.pipe()
        own_reader = os.open(f"/proc/self/fd/{reader}", os.O_RDONLY | os.O_NONBLOCK)
        given = 0

        def adjust_tokens(pid: int) -> None:
            nonlocal given
            time.sleep(TOKEN_INTERVAL_S)
            used = anonymous_bytes(pid) / (self.memory_mib * MIB) if self.memory_mib else 0
            if used > 1 - LEAST_FREE_SHARE:
                with contextlib.suppress(BlockingIOError):
                    given -= len(os.read(own_reader, self.slots))
            elif given < self.slots - 1 and not select.select([reader], [], [], 0)[0]:
                given += os.write(writer, b"+")

        try:
            flags = {"MAKEFLAGS": f" -j{self.slots} --jobserver-auth={reader},{writer}"}
            return self.run(self.tool, flags, (reader, writer), adjust_tokens)
        finally:
            for descriptor in reader, writer, own_reader:
                os.close(descriptor)

    def governed(self, buildstat: Path, first: bool) -> Seconds:
        """A run that is not the `first` learns from those before it."""
        state = self.directory / "state"
        if first:
            shutil.rmtree(state, ignore_errors=True)
        command = [str(buildstat), "--govern", "--", *self.tool, f"-j{self.slots}"]
        return self.run(command, {"XDG_STATE_HOME": str(state)})

    def timed_bare(self) -> tuple[float, float]:
        """The wall and CPU time at one job for each core."""
        self.clean()
        before_s = children_cpu_s()
        wall_s = replace(self, clean=lambda: None).fixed(CORES)
        assert wall_s
        return wall_s, children_cpu_s() - before_s

    def timed_governed(self, buildstat: Path, first: bool) -> tuple[float, float]:
        """The wall time, and the CPU time without buildstat's own."""
        wall_s = self.governed(buildstat, first)
        assert wall_s
        latest = max((self.directory / "state").rglob("*.buildstat"), key=os.path.getmtime)
        with contextlib.closing(sqlite3.connect(latest)) as database:
            return wall_s, database.execute("SELECT reaped_cpu_ns FROM run").fetchone()[0] / 1e9
