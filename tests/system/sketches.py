"""Recordings whose every time is known, made by rewriting a real one."""

import contextlib
import os
import sqlite3
from types import SimpleNamespace

from bench.enlarge import EVENT_TABLES, add_process
from harness import MIB


def ns(seconds):
    return round(seconds * 1e9)


class Sketch:
    """A build in /src on two cores. Process 0 is `command`."""

    def __init__(self, database, command, wall_s):
        self.database, self.wall_s = database, wall_s
        for table in *EVENT_TABLES, "file_use", "rule_file", "wait", "tmpfs_sample":
            self.execute(f"DELETE FROM {table}")
        self.execute(
            """UPDATE run SET wall_ns = ?, directory = '/src', method = 'bpf', cgroup = 'v2',
               reaped_cpu_ns = 0""",
            ns(wall_s),
        )
        self.execute(
            """UPDATE host SET online_cpus = 2, allowed_cpus = 2, physical_cores = 2,
               small_cores = 0, quota_millicpus = NULL, memory_bytes = 16 << 30"""
        )
        self.job(0, wall_s, command, parent=None)

    def execute(self, sql, *values):
        self.database.execute(sql, values)

    def job(self, start_s, end_s, command, directory="/src", parent=0):
        return add_process(self.database, parent, (ns(start_s), ns(end_s)), directory, command)

    def insert(self, table, **row):
        marks = ", ".join("?" * len(row))
        self.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", *row.values())

    def sample(self, time_s, cpu_s, memory_mib, **others):
        row = {"time_ns": ns(time_s), "cpu_ns": ns(cpu_s), "memory_bytes": memory_mib * MIB}
        self.insert("sample", **row, **others)

    def fail(self, process):
        self.execute("UPDATE exit SET wait_status = 256 WHERE process = ?", process)
        self.execute("UPDATE exit SET wait_status = 512 WHERE process = 0")
        self.execute("UPDATE run SET wait_status = 512")


@contextlib.contextmanager
def sketch(work, name, command, wall_s, options=()):
    path = work.top / f"{name}.buildstat"
    path.parent.mkdir(exist_ok=True)
    work.run("buildstat", "-q", "--capture", "sample", *options, "-o", path, "--", "true")
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        yield Sketch(database, command, wall_s)


def page_of(work, name, subcommand="report", *others):
    """`name` and `others` are sketches, or folders of them."""
    paths = [work.top / each for each in (name, *others)]
    paths = [path if path.is_dir() else path.with_name(f"{path.name}.buildstat") for path in paths]
    page = paths[0].with_name(f"{paths[0].stem}-{subcommand}.html")
    work.run("buildstat", subcommand, *paths, "-o", page)
    return page


def sketch_usual_build(work, name="usual", failed=False):
    """20 s: 200 probes, then lib/ until 8 s and app/ until 12 s, and a long lone link."""
    with sketch(work, name, "make -j2", 20) as build:
        script = build.job(0, 2, "/bin/sh ./configure")
        for n in range(200):
            build.job(n / 100, (n + 0.9) / 100, "cc -c conftest.c", parent=script)
        build.job(2, 8, "cc -c big.c -o big.o", "/src/lib")
        for n in range(3):
            build.job(2 + 2 * n, 4 + 2 * n, f"cc -c part{n}.c -o part{n}.o", "/src/lib")
        for source in "main", "view":
            build.job(8, 12, f"cc -c ../app/{source}.c -o {source}.o", "/src/app")
        objects = "main.o view.o ../lib/big.o ../lib/part0.o"
        link = build.job(12, 20, f"cc -o program {objects}", "/src/app")
        # The kernel charges CPU time in ticks, so a sample can have more than the cores could do.
        samples = (2, 2, 9), (4, 6.2, 200), (12, 22, 300), (16, 26, 500), (20, 30, 0)
        for sample in samples:
            build.sample(*sample)
        if failed:
            build.fail(link)
    return page_of(work, name)


SMALL_PROJECT = {
    "Makefile": """
program: one.o two.o
\tcc -shared -o $@ $^
%.o: %.c
\tcc -MD -DAPI_TOKEN=q8Zr1vKx7Lm3Np5Tb9Wd -c $<
-include *.d
""",
    "one.c": '#include "outer.h"\nint one;\n',
    "two.c": '#include "outer.h"\n#include <math.h>\nint two;\n',
    "outer.h": '#include "inner.h"\n',
    "inner.h": "#include <stdio.h>\n",
}


def record_small_project(work):
    """For what cannot be sketched: pages of a real build, its headers, and a rebuild."""
    for name, text in SMALL_PROJECT.items():
        os.utime(work.write(name, text), (1e9, 1e9))
    work.run("buildstat", "-q", "-o", work.top / "full.buildstat", "--", "make")
    # Files are stamped by a coarse clock.
    header, program = work.path / "inner.h", work.path / "program"
    while header.stat().st_mtime_ns <= program.stat().st_mtime_ns:
        header.touch()
    work.run("buildstat", "-q", "-o", work.top / "rebuild.buildstat", "--", "make")
    return SimpleNamespace(
        full=page_of(work, "full"),
        headers=page_of(work, "full", "headers"),
        rebuild=page_of(work, "rebuild"),
    )
