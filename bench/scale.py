#!/usr/bin/python3
"""Time and memory of each report on very large recordings, and of recording a process storm."""

import argparse
import contextlib
import sqlite3
from pathlib import Path

from enlarge import enlarge
from measure import measure, write_makefile
from workloads import BENCH, LINUX, PATH, made_once

WORK = BENCH / "scale"
ENVIRONMENT = {"PATH": PATH, "HOME": str(WORK)}
SHAPES = {
    "100k": ("repeat", 100_000),
    "1M": ("repeat", 1_000_000),
    "deep": ("deep", 10_000),
    "siblings": ("siblings", 100_000),
    "directories": ("directories", 50_000),
}
FORMATS = ("text", "markdown", "html", "openmetrics", "json", "csv", "trace")


def record_kernel(buildstat: Path) -> Path:
    script = f'make -s -C {LINUX.source()} O="$PWD" tinyconfig && make -s -j"$(nproc)"'
    command: list[str | Path] = [buildstat, "-o", "kernel.buildstat", "--", "sh", "-c", script]
    folder = made_once(WORK / "kernel", lambda to: measure(command, to, ENVIRONMENT))
    return folder / "kernel.buildstat"


def time_reports(buildstat: Path, kernel: Path, shape: str) -> None:
    folder = made_once(WORK / shape, lambda to: enlarge(*SHAPES[shape], kernel, to / "r"))
    commands = [["report", "r", "--format", name] for name in FORMATS]
    commands += [["predict", "r"], ["compare", "r", "r"]]
    costs = [measure([buildstat, *command], folder, ENVIRONMENT) for command in commands]
    cells = " | ".join(f"{cost.wall_s:.1f}" for cost in costs)
    print(f"| {shape} | {cells} | {max(cost.peak_rss_mib for cost in costs):.0f} |", flush=True)


def record_storm(buildstat: Path, method: str, count: int) -> None:
    write_makefile(WORK / "storm", 2, f"seq {count // 2} | xargs -n1 /bin/true")
    command = ["-q", "--capture", method, "-o", "r", "--", "make", "-j2"]
    cost = measure([buildstat, *command], WORK / "storm", ENVIRONMENT)
    with contextlib.closing(sqlite3.connect(WORK / "storm/r")) as database:
        processes, lost, cpu_ns, rss = database.execute(
            "SELECT (SELECT count(*) FROM process), lost_events, recorder_cpu_ns,"
            " recorder_peak_rss_bytes FROM run"
        ).fetchone()
    print(
        f"{method}: {processes} processes in {cost.wall_s:.0f} s, {lost} events lost; buildstat"
        f" used {cpu_ns / processes / 1000:.0f} us a process and {rss >> 20} MiB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--buildstat", type=Path, required=True)
    parser.add_argument("--kernel", type=Path, help="a recording of the kernel's build to reuse")
    parser.add_argument("--shapes", nargs="*", choices=list(SHAPES), default=list(SHAPES))
    parser.add_argument("--storms", nargs="*", type=int, default=[10_000, 1_000_000])
    parser.add_argument("--methods", nargs="+", default=["bpf", "ptrace"])
    options = parser.parse_args()

    buildstat = options.buildstat.resolve()
    if options.shapes:
        kernel = options.kernel or record_kernel(buildstat)
        print(f"| seconds | {' | '.join(FORMATS)} | predict | compare | most MiB |")
        print("|---|" + "--:|" * (len(FORMATS) + 3))
        for shape in options.shapes:
            time_reports(buildstat, kernel, shape)
    for method in options.methods:
        for count in options.storms:
            record_storm(buildstat, method, count)


if __name__ == "__main__":
    main()
