#!/usr/bin/python3
"""Time and memory of each report on very large recordings, and of recording a process storm."""

import argparse
import contextlib
import sqlite3
from functools import partial
from pathlib import Path

from enlarge import enlarge, rerun
from many_headers import make_recording, touch_headers
from measure import measure, write_makefile
from workloads import BENCH, LINUX, PATH, made_once

WORK = BENCH / "scale"
ENVIRONMENT = {"PATH": PATH, "HOME": str(WORK)}
SHAPES = {
    "100k": ("repeat-files", 100_000),
    "1M": ("repeat-files", 1_000_000),
    "deep": ("deep", 10_000),
    "siblings": ("siblings", 100_000),
    "directories": ("directories", 50_000),
    "headers": ("headers", 100_000),
}
FORMATS = ("text", "markdown", "html", "openmetrics", "json", "csv", "trace")
COMMANDS = {
    **{name: f"report first --format {name}" for name in FORMATS},
    "headers": "headers first",
    "headers-json": "headers first --format json",
    "why": "why second --baseline first",
    "predict": "predict first",
    "what-if": "predict first --cpus 64 --jobs 96 --memory 2G",
    "other-host": "predict first --host second",
    "compare": "compare first second",
    "check": "check second --baseline first --budget budget.yml",
}
BUDGET = """budget:
  wall: 1000h
  stages: {compile: {peak_memory: 1T}}
  invocation: {peak_rss: 1T}
  regression: {cpu: 50%, invocation: {cpu: 50%}}
"""


def record_kernel(buildstat: Path) -> Path:
    script = f'make -s -C {LINUX.source()} O="$PWD" tinyconfig && make -s -j"$(nproc)"'
    command: list[str | Path] = [buildstat, "-o", "kernel.buildstat", "--", "sh", "-c", script]
    folder = made_once(WORK / "kernel", lambda to: measure(command, to, ENVIRONMENT))
    return folder / "kernel.buildstat"


def make_inputs(kernel: Path, shape: str, folder: Path) -> None:
    if shape == "headers":
        make_recording(SHAPES[shape][1], kernel, folder / "first")
    else:
        enlarge(*SHAPES[shape], kernel, folder / "first")
    rerun(folder / "first", folder / "second")
    if shape == "headers":
        touch_headers(folder / "first", folder / "second")
    (folder / "budget.yml").write_text(BUDGET)


def time_commands(buildstat: Path, kernel: Path, shapes: list[str], names: list[str]) -> None:
    folders = [made_once(WORK / shape, partial(make_inputs, kernel, shape)) for shape in shapes]
    print(f"| | {' | '.join(shapes)} |\n|---|" + "--:|" * len(shapes))
    for name in names:
        costs = [measure([buildstat, *COMMANDS[name].split()], at, ENVIRONMENT) for at in folders]
        cells = " | ".join(f"{cost.wall_s:.2f} s, {cost.peak_rss_mib:.0f} MiB" for cost in costs)
        print(f"| {name} | {cells} |", flush=True)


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
    parser.add_argument("--commands", nargs="+", choices=list(COMMANDS), default=list(COMMANDS))
    parser.add_argument("--storms", nargs="*", type=int, default=[10_000, 1_000_000])
    parser.add_argument("--methods", nargs="+", default=["bpf", "ptrace"])
    options = parser.parse_args()

    buildstat = options.buildstat.resolve()
    if options.shapes:
        kernel = options.kernel or record_kernel(buildstat)
        time_commands(buildstat, kernel, options.shapes, options.commands)
    for method in options.methods:
        for count in options.storms:
            record_storm(buildstat, method, count)


if __name__ == "__main__":
    main()
