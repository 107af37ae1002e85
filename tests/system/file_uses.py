"""Reads which files a recording says that each program used."""

import json
import os
from collections import namedtuple

READ, RAN, WROTE, RENAMED, NEEDED = range(5)

# `files` gives the size and the time of change of each absolute path.
Use = namedtuple("Use", "program access is_declared files")


def file_rows(runs):
    """The rowids in `file` that a use names. It has the first and the last of each run."""
    bounds = json.loads(runs or "[]")
    return [row for first, last in zip(bounds[::2], bounds[1::2]) for row in range(first, last + 1)]


def uses(work):
    texts = dict(work.query("SELECT rowid, text FROM fragment"))
    files = [
        (os.path.join(texts[directory], texts[name]), tuple(figures))
        for directory, name, *figures in work.query(
            "SELECT directory, name, size_bytes, modified_unix_us FROM file ORDER BY rowid"
        )
    ]
    rows = work.query(
        "SELECT (SELECT command FROM exec WHERE process = u.process AND time_ns <= u.time_ns"
        " ORDER BY time_ns DESC), access, is_declared, files FROM file_use u ORDER BY time_ns"
    )
    found = []
    for command, access, is_declared, runs in rows:
        words = "".join(texts[i] for i in json.loads(command or "[]")).split("\x1f")
        used = [files[row - 1] for row in file_rows(runs)]
        found.append(Use(os.path.basename(words[0]), access, bool(is_declared), dict(used)))
    return found


def paths(work, access, program=None):
    """Those in the workspace, relative to it."""
    return {
        os.path.relpath(path, work.path)
        for use in uses(work)
        if use.access == access and program in (None, use.program)
        for path in use.files
        if path.startswith(f"{work.path}/")
    }
