"""Times one whole process, and makes the process storms that several benchmarks use."""

import os
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    wall_s: float
    peak_rss_mib: float


def measure(command: Sequence[str | Path], directory: Path, environment: dict[str, str]) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(
        command,
        cwd=directory,
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise SystemExit(f"exit {process.returncode}: {' '.join(map(str, command))}")
    return Cost(wall_s, usage.ru_maxrss / 1024)


def write_makefile(directory: Path, jobs: int, recipe: str) -> None:
    """So many independent jobs, each with the same recipe."""
    directory.mkdir(parents=True, exist_ok=True)
    targets = " ".join(f"job{n}" for n in range(jobs))
    (directory / "Makefile").write_text(
        f".PHONY: all {targets}\nall: {targets}\n{targets}:\n\t@{recipe}\n"
    )
