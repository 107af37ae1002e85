#!/usr/bin/python3
"""Makes a recording of many compiles that read a thousand headers each.

    many_headers.py 100000 any.buildstat large.buildstat

Every compile reads the system's headers, a header of its own, and some packages that this one
includes. No two read the same set. Only the tables and the host are taken from the given recording.
"""

import functools
import json
import random
import shutil
import sqlite3
import sys
from pathlib import Path

from enlarge import EVENT_TABLES, MS, add_fragment, add_process

SLOTS = 64
COMPILE_NS = 3000 * MS
COMPILES_PER_TARGET = 50
SYSTEM_HEADERS = 299
PACKAGES, PACKAGES_PER_COMPILE, HEADERS_PER_PACKAGE = 200, 7, 100
# A set is stored as runs of files, and a package's are numbered apart in runs this long.
RUN_LENGTH = 10
INCLUDES_PER_HEADER = 5
DAY_US = 86_400_000_000


def add_file(database: sqlite3.Connection, path: str, includes: list[str], tokens: int) -> int:
    directory, _, name = path.rpartition("/")
    file = shared_fragment(database, directory), add_fragment(database, name)
    lines = json.dumps([shared_fragment(database, line) for line in includes]).replace(" ", "")
    database.execute(
        "INSERT INTO input (directory, name, tokens, template_tokens, body_tokens, cxx20_tokens,"
        " templates, classes, functions, evaluations, macros, is_guarded, includes)"
        " VALUES (?, ?, ?, 0, 0, 0, 0, 2, 20, 0, 1, 1, ?)",
        (*file, tokens, lines if includes else None),
    )
    row = database.execute("INSERT INTO file (directory, name) VALUES (?, ?)", file)
    return row.lastrowid or 0


@functools.cache
def shared_fragment(database: sqlite3.Connection, text: str) -> int | None:
    return add_fragment(database, text)


def following(index: int, count: int) -> range:
    return range(index + 1, min(index + 1 + INCLUDES_PER_HEADER, count))


def add_shared_headers(database: sqlite3.Connection) -> list[list[str]]:
    """Returns each package's runs."""
    for index in range(SYSTEM_HEADERS):
        includes = [f"<s{n}>" for n in following(index, SYSTEM_HEADERS)]
        add_file(database, f"/usr/include/s{index}", includes, 2000)
    runs: list[list[str]] = [[] for _ in range(PACKAGES)]
    for first in range(0, HEADERS_PER_PACKAGE, RUN_LENGTH):
        for package in range(PACKAGES):
            for index in range(first, first + RUN_LENGTH):
                includes = [f'"p{package}/h{n}.h"' for n in following(index, HEADERS_PER_PACKAGE)]
                path = f"/src/p{package}/h{index}.h"
                last = add_file(database, path, [*includes, f"<s{index}>"], 500)
            runs[package].append(f"{last - RUN_LENGTH + 1},{last}")
    return runs


def make_recording(count: int, source: Path, target: Path) -> None:
    shutil.copy(source, target)
    database = sqlite3.connect(target)
    database.execute("PRAGMA journal_mode = OFF")
    for table in *EVENT_TABLES, "file", "file_use", "input", "wait", "job_limit":
        database.execute(f"DELETE FROM {table}")
    wall_ns = -(-count // SLOTS) * COMPILE_NS + MS
    database.execute(
        f"UPDATE run SET wall_ns = {wall_ns}, directory = '/src', reaped_cpu_ns = 0,"
        " wait_status = 0, files = 'declared'"
    )
    database.execute(f"UPDATE host SET online_cpus = {SLOTS}, allowed_cpus = {SLOTS}")
    make = add_process(database, None, (0, wall_ns), "/src", f"make -j{SLOTS}")
    runs = add_shared_headers(database)
    chance = random.Random(0)
    for index in range(count):
        packages = sorted(chance.sample(range(PACKAGES), PACKAGES_PER_COMPILE))
        folder = f"/src/t{index // COMPILES_PER_TARGET}"
        own = add_file(database, f"{folder}/f{index}.h", [f'"p{p}/h0.h"' for p in packages], 500)
        add_file(database, f"{folder}/f{index}.cc", [f'"f{index}.h"', "<s0>"], 3000)
        start_ns = index // SLOTS * COMPILE_NS + MS
        command = f"cc -O2 -I/src -MD -c f{index}.cc -o f{index}.o"
        process = add_process(database, make, (start_ns, start_ns + COMPILE_NS), folder, command)
        shared = ",".join(run for row in zip(*(runs[p] for p in packages)) for run in row)
        database.execute(
            "INSERT INTO file_use (process, time_ns, access, is_declared, files)"
            " VALUES (?, ?, 0, 1, ?)",
            (process, start_ns, f"[1,{SYSTEM_HEADERS},{shared},{own},{own + 1}]"),
        )
    database.commit()
    database.close()


def touch_headers(first: Path, second: Path) -> None:
    """Makes `second` a rebuild a day later, after every one of the project's files was touched."""
    for days, path in enumerate((first, second), start=1):
        database = sqlite3.connect(path)
        database.executescript(
            f"""UPDATE run SET started_unix_us = {days * DAY_US};
            UPDATE file SET size_bytes = 1,
                modified_unix_us = (rowid > {SYSTEM_HEADERS}) * {days * DAY_US - DAY_US // 2};"""
        )
        database.close()


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    make_recording(int(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]))
