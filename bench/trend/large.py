"""Times `buildstat trend` on a long history of the kernel's build."""

import contextlib
import json
import random
import shutil
import sqlite3
from functools import partial
from pathlib import Path

from measure import measure
from scale import ENVIRONMENT, record_kernel
from workloads import BENCH, made_once

GOAL_S = 30
HOUR_S = 3600
# The share of the history at which each step comes. Each adds a tenth.
STEPS_AT = (0.1, 0.3, 0.5, 0.7, 0.9)


def make_history(kernel: Path, count: int, folder: Path) -> None:
    """Copies, an hour apart. A step adds to every process's CPU time and page faults."""
    chance = random.Random(0)
    for index in range(count):
        work = 1.1 ** sum(index >= share * count for share in STEPS_AT)
        cpu = work * chance.gauss(1, 0.02)
        copy = shutil.copy(kernel, folder / f"{index}.buildstat")
        with contextlib.closing(sqlite3.connect(copy)) as database:
            database.executescript(
                f"""PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
                INSERT INTO label VALUES ('commit', '{index}');
                UPDATE run SET started_unix_s = started_unix_s + {index * HOUR_S},
                    started_unix_us = started_unix_us + {index * HOUR_S} * 1000000;
                UPDATE exit SET cpu_ns = CAST(cpu_ns * {1.1 * cpu} AS INTEGER),
                    minor_faults = CAST(minor_faults * {work} AS INTEGER);"""
            )


def time_history(buildstat: Path, kernel: Path | None, count: int) -> bool:
    kernel = kernel or record_kernel(buildstat)
    folder = made_once(BENCH / "trend" / f"kernel-{count}", partial(make_history, kernel, count))
    output = folder.with_suffix(".json")
    cost = measure([buildstat, "trend", folder, "-o", output], folder, ENVIRONMENT)
    found = [step["run"] for step in json.loads(output.read_text())["steps"]]
    print(
        f"{count} recordings of {kernel.stat().st_size / 1e6:.1f} MB: {cost.wall_s:.1f} s,"
        f" {cost.peak_rss_mib:.0f} MiB; steps at {found}"
    )
    return cost.wall_s < GOAL_S and len(found) == len(STEPS_AT)
