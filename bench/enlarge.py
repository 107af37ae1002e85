#!/usr/bin/python3
"""Makes very large recordings, to time the reports on.

    enlarge.py repeat 1000000 kernel.buildstat large.buildstat
    enlarge.py repeat-files 1000000 kernel.buildstat large.buildstat
    enlarge.py deep|siblings|directories COUNT any.buildstat large.buildstat

`repeat` runs a real recording again and again, each time in a directory of its own and on files of
other names. `repeat-files` also repeats its record of those files, and gives each copy other
figures, since equal ones would compress to nothing. The others make an awkward shape, and take
only the tables and the host from it.
"""

import json
import math
import re
import shutil
import sqlite3
import sys
from pathlib import Path

SHAPES = ("repeat", "repeat-files", "deep", "siblings", "directories")
MS = 1_000_000
LEVELS = ("memory_bytes", "cache_bytes", "dirty_bytes", "swap_bytes", "_threads")
EVENT_TABLES = ("process", "exec", "exit", "sample", "core_sample", "memory_sample", "neighbour")
# The sampler lengthens its tick in a long build, so samples do not multiply as processes do.
MAX_SAMPLES = 20_000
END_OF_STEM = re.compile(r"(?<=\w)(?=\.[acosS]\b)")


def scalar(database: sqlite3.Connection, sql: str) -> int:
    return int(database.execute(sql).fetchone()[0] or 0)


def shift_command(command: str | None, offset: int) -> str | None:
    if command is None:
        return None
    return json.dumps([index + offset for index in json.loads(command)], separators=(",", ":"))


def rename_files(text: str, top: str, copy: int) -> str:
    return END_OF_STEM.sub(f"_{copy}", text.replace(top, f"{top}/copy{copy}"))


def copy_rows(database: sqlite3.Connection, table: str, changes: dict[str, str], keep: str) -> None:
    columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
    values = ", ".join(changes.get(column, column) for column in columns)
    database.execute(f"INSERT INTO {table} SELECT {values} FROM original.{table} WHERE {keep}")


def repeat(database: sqlite3.Connection, count: int, with_files: bool) -> None:
    processes = scalar(database, "SELECT count(*) FROM process")
    fragments = scalar(database, "SELECT count(*) FROM fragment")
    files = scalar(database, "SELECT count(*) FROM file") if with_files else 0
    wall_ns = scalar(database, "SELECT wall_ns FROM run")
    last = database.execute("SELECT * FROM sample ORDER BY time_ns DESC LIMIT 1")
    final = dict(zip((column[0] for column in last.description), last.fetchone()))
    copies = math.ceil(count / processes)
    stride = 1 + scalar(database, "SELECT count(*) FROM sample") * copies // MAX_SAMPLES
    database.create_function("shift", 2, shift_command)
    database.create_function("rename_files", 3, rename_files)
    # The last samples are taken after the end, when the next copy has begun.
    times = {name: f"min({name}, {wall_ns})" for name in ("start_ns", "end_ns", "time_ns")}
    for table in "sample", "memory_sample":
        database.execute(f"UPDATE {table} SET time_ns = {times['time_ns']}")
    for copy in range(1, copies):
        changes = {
            **{name: f"{time} + {copy * wall_ns}" for name, time in times.items()},
            **{name: f"{name} + {copy * processes}" for name in ("id", "process")},
            **{name: f"shift({name}, {copy * fragments})" for name in ("command", "expanded")},
            "parent": f"coalesce(parent + {copy * processes}, 0)",
            "directory": f"directory + {copy * fragments}",
            "text": f"rename_files(text, (SELECT directory FROM run), {copy})",
        }
        for table in "fragment", "process", "exec", "exit":
            copy_rows(database, table, changes, "true")
        if with_files:
            pace = 1 - copy / copies / 5
            for name, time in times.items():
                changes[name] = f"CAST({time} * {pace} AS INTEGER) + {copy * wall_ns}"
            for name in "cpu_ns", "peak_rss_bytes":
                changes[name] = f"CAST({name} * {pace} AS INTEGER)"
            changes["name"] = f"name + {copy * fragments}"
            changes["files"] = f"shift(files, {copy * files})"
            changes["includes"] = f"shift(includes, {copy * fragments})"
            for table in "file", "file_use", "input", "rule_file":
                copy_rows(database, table, changes, "true")
        copy_rows(database, "memory_sample", changes, f"rowid % {stride} = 0")
        for name, total in final.items():
            if total is not None and name != "time_ns" and not name.endswith(LEVELS):
                changes[name] = f"{name} + {copy * total}"
        copy_rows(database, "sample", changes, f"rowid % {stride} = 0 OR time_ns >= {wall_ns}")
    database.execute(f"UPDATE exit SET end_ns = {copies * wall_ns} WHERE process = 0")
    database.execute(f"UPDATE run SET wall_ns = {copies * wall_ns}")


def add_fragment(database: sqlite3.Connection, text: str) -> int | None:
    return database.execute("INSERT INTO fragment VALUES (?)", (text,)).lastrowid


def add_process(
    database: sqlite3.Connection, parent: int | None, span: tuple[int, int], cwd: str, command: str
) -> int:
    number = scalar(database, "SELECT max(id) + 1 FROM process")
    words = add_fragment(database, command.replace(" ", "\x1f") + "\x1f")
    cpu_ns = span[1] - span[0] if command.startswith("cc") else MS // 10
    database.execute("INSERT INTO process VALUES (?, ?, ?, ?)", (number, parent, number, span[0]))
    database.execute(
        "INSERT INTO exec (process, time_ns, directory, command) VALUES (?, ?, ?, ?)",
        (number, span[0], add_fragment(database, cwd), f"[{words}]"),
    )
    database.execute(
        "INSERT INTO exit (process, end_ns, wait_status, cpu_ns, peak_rss_bytes)"
        " VALUES (?, ?, 0, ?, 8000000)",
        (number, span[1], cpu_ns),
    )
    return number


def make_shape(database: sqlite3.Connection, shape: str, count: int) -> None:
    for table in EVENT_TABLES:
        database.execute(f"DELETE FROM {table}")
    wall_ns = (count + 1) * 10 * MS
    database.execute(f"UPDATE run SET wall_ns = {wall_ns}, directory = '/src', reaped_cpu_ns = 0")
    parent = add_process(database, None, (0, wall_ns), "/src", "make -j2")
    for index in range(count):
        start_ns, directory = index * 10 * MS + MS, "/src"
        if shape == "deep":
            parent = add_process(database, parent, (start_ns, wall_ns), directory, "make")
        elif shape == "directories":
            directory = f"/src/group{index // 250}/part{index}"
        # Siblings are all alive at once.
        span = (
            (index + MS, wall_ns - index) if shape == "siblings" else (start_ns, start_ns + 9 * MS)
        )
        add_process(database, parent, span, directory, f"cc -c f{index}.c -o f{index}.o")


def enlarge(shape: str, count: int, source: Path, target: Path) -> None:
    shutil.copy(source, target)
    database = sqlite3.connect(target)
    database.execute("PRAGMA journal_mode = OFF")
    database.execute("ATTACH ? AS original", (str(source),))
    if shape.startswith("repeat"):
        repeat(database, count, shape == "repeat-files")
    else:
        make_shape(database, shape, count)
    database.commit()
    database.close()


def rerun(source: Path, target: Path) -> None:
    """The same build once more: with other temporary names, and CPU times up to a tenth longer."""
    shutil.copy(source, target)
    database = sqlite3.connect(target)
    database.executescript(
        """PRAGMA journal_mode = OFF;
        UPDATE exit SET cpu_ns = cpu_ns + cpu_ns * (process * 7919 % 101) / 1000;
        UPDATE fragment SET text = replace(replace(text, '/tmp/cc', '/tmp/cX'), '.tmp_1', '.tmp_2')
            WHERE text GLOB '*tmp[/_][c1]*';"""
    )
    database.close()


if __name__ == "__main__":
    if len(sys.argv) != 5 or sys.argv[1] not in SHAPES:
        sys.exit(__doc__)
    enlarge(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]), Path(sys.argv[4]))
