"""Recordings come from strangers. Each one opens, or is refused with the reason."""

import contextlib
import random
import re
import sqlite3
import struct

import pytest
from harness import Workspace, edit_recording

PAGE_BYTES = 4096
# Takes hours, so a test that lets SQLite compute it runs out of time.
COSTLY = "instr(hex(zeroblob(1e7)), hex(zeroblob(5e6)) || 1)"
EDIT_SCHEMA = "PRAGMA writable_schema = ON"


def numbers(count):
    return f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {count})"


def generated(table, column):
    return (
        f"ALTER TABLE {table} RENAME {column} TO old; ALTER TABLE {table} ADD {column} AS (old);"
        f"{EDIT_SCHEMA}; UPDATE sqlite_schema SET sql = replace(sql, '(old)', '({COSTLY})')"
    )


@pytest.fixture(scope="module")
def sound(programs):
    """The bytes of a real recording, whose tables span several pages."""
    with Workspace(programs) as work:
        script = "for i in $(seq 300); do /bin/true $i-first $i-second $i-third; done; sleep 0.1"
        work.run(*work.wrap("sh", "-c", script))
        return work.recording.read_bytes()


def edited(work, sound, sql):
    path = work.write("edited", sound)
    edit_recording(path, sql)
    return path.read_bytes()


def every_use(work, sound):
    """Command lines that read the file `bad`, in each subcommand, position and format."""
    work.write("good", sound)
    work.write("budget.yml", "budget: {wall: 1000h, regression: {cpu: 1000%}}")
    refusal = work.run("buildstat", "report", "good", "--format", "?", check=False).stderr
    formats = re.findall(r"\b(?:text|json|markdown|html|csv|trace|openmetrics)\b", refusal)
    assert "json" in formats
    lines = [f"report bad --format {name}" for name in formats] + [
        "report good bad",
        "headers bad",
        "why bad",
        "why good --baseline bad",
        "predict bad",
        "predict good --host bad",
        "compare good bad",
        "compare bad good --format json",
        "check bad --budget budget.yml",
        "check good --budget budget.yml --baseline bad",
    ]
    return [["buildstat", *line.split()] for line in lines]


def assert_refused(work, command, reason):
    run = work.run(*command, check=False)
    assert (run.returncode, run.stdout) == (2, ""), command
    assert "bad" in run.stderr and re.search(reason, run.stderr), command


def assert_opens_or_is_refused(work, data):
    work.write("bad", data)
    run = work.run("buildstat", "report", "bad", "--format", "json", check=False)
    assert run.returncode in (0, 2), run.stderr
    assert run.returncode == 0 or re.search("truncated|damaged|not a|newer", run.stderr)
    return run.returncode == 0


def lengths(data, count):
    pages = list(range(0, len(data), PAGE_BYTES))
    return pages + random.Random(1).sample(range(len(data)), count - len(pages))


@pytest.mark.slow
def test_a_recording_truncated_anywhere_is_refused(work, sound):
    for length in lengths(sound, 200):
        work.write("bad", sound[:length])
        assert_refused(work, ["buildstat", "report", "bad"], "truncated")


def test_a_cut_through_the_row_of_the_run_is_not_taken_for_a_crash(work, sound):
    work.recording = work.write("good", sound)
    [(page,)] = work.query("SELECT rootpage FROM sqlite_schema WHERE name = 'run'")
    for lost in range(0, 160, 5):
        work.write("bad", sound[: page * PAGE_BYTES - lost])
        assert_refused(work, ["buildstat", "report", "bad"], "truncated")


def test_a_recording_torn_by_a_crash_opens_as_far_as_it_goes(work, sound):
    unfinished = edited(work, sound, "UPDATE run SET wait_status = NULL, wall_ns = NULL")
    # A commit writes whole pages in order, and those of the first commit are always there.
    work.recording = work.path / "edited"
    [(first_pages,)] = work.query(
        "SELECT max(pageno) FROM dbstat WHERE path = '/' OR name LIKE 'sqlite%'"
    )
    for length in lengths(unfinished, 60):
        opened = assert_opens_or_is_refused(work, unfinished[:length])
        assert opened or length % PAGE_BYTES != 0 or length < first_pages * PAGE_BYTES


def test_flipped_bytes_never_crash(work, sound):
    choose = random.Random(2)
    for _ in range(30):
        data = bytearray(sound)
        for _ in range(choose.choice([1, 10, 100])):
            data[choose.randrange(len(data))] = choose.randrange(256)
        assert_opens_or_is_refused(work, bytes(data))


def test_each_subcommand_and_format_says_what_is_wrong(work, sound):
    cases = {
        "truncated": sound[: len(sound) // 2],
        "newer buildstat": edited(work, sound, "PRAGMA user_version = 99"),
        "not a buildstat recording": edited(work, sound, "PRAGMA application_id = 1"),
        "damaged": edited(work, sound, "UPDATE process SET parent = 2 WHERE id = 1"),
    }
    commands = every_use(work, sound)
    for reason, data in cases.items():
        work.write("bad", data)
        for command in commands:
            # A host may be described in YAML too, so there a foreign file is bad YAML.
            assert_refused(work, command, "." if "--host" in command else reason)


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE process SET parent = id WHERE id = 3",
        "UPDATE process SET parent = 1 WHERE id = 0",
        "UPDATE process SET start_ns = -5 WHERE id = 3",
        "UPDATE process SET id = 1 << 40 WHERE id = 3",
        "DELETE FROM process",
        "DELETE FROM run",
        "UPDATE run SET wall_ns = 1 << 62",
        "UPDATE exit SET end_ns = 0",
        "UPDATE exit SET cpu_ns = 1 << 59",
        "UPDATE exit SET cpu_ns = 'much'",
        "UPDATE exit SET process = 1 << 40",
        "UPDATE exec SET command = '[0]'",
        "UPDATE exec SET command = '[1,'",
        "UPDATE exec SET directory = 1 << 40",
        "INSERT INTO memory_sample SELECT 1 << 40, id, 1 << 59, 0, 0 FROM process",
        "UPDATE host SET allowed_cpus = 1 << 40",
        "UPDATE sample SET time_ns = 1000 - rowid",
        "DROP TABLE exit; CREATE VIEW exit AS WITH RECURSIVE n(process) AS"
        " (SELECT 0 UNION ALL SELECT 0 FROM n) SELECT * FROM n",
        "ALTER TABLE exit ADD COLUMN bomb AS (hex(zeroblob(1e9)))",
        "ALTER TABLE exit ADD COLUMN copy AS (cpu_ns)",
        "DELETE FROM fragment WHERE rowid = 2; INSERT INTO fragment VALUES ('shifted')",
    ],
    ids=lambda sql: sql[:48],
)
def test_an_inconsistent_recording_is_refused(work, sound, sql):
    work.write("bad", edited(work, sound, sql))
    assert_refused(work, ["buildstat", "report", "bad"], "damaged: .")


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM exec; DELETE FROM exit; DELETE FROM sample; DELETE FROM host",
        "UPDATE run SET wall_ns = 0, command = NULL, directory = NULL, method = NULL",
        "UPDATE fragment SET text = x'1b5b324a80ff'",
        "UPDATE process SET parent = id - 1 WHERE id > 0",
        "ALTER TABLE exit ADD COLUMN novelty; CREATE TABLE later (a); DROP TABLE neighbour",
    ],
    ids=lambda sql: sql[:48],
)
def test_an_odd_but_consistent_recording_works_everywhere(work, sound, sql):
    work.write("bad", edited(work, sound, sql))
    for command in every_use(work, sound):
        run = work.run(*command, check=False, errors="strict")
        assert run.returncode in ((0,) if command[1] == "report" else (0, 1, 2)), run.stderr
        assert "\x1b" not in run.stdout + run.stderr


@pytest.mark.parametrize(
    "sql",
    [
        generated("run", "wait_status"),
        generated("run", "command"),
        generated("sample", "memory_bytes"),
        f"DROP TABLE run; CREATE VIEW run AS SELECT {COSTLY} AS wait_status, 1 AS command",
        f"DROP TABLE label; CREATE TABLE label (value); {numbers(20000)} INSERT INTO label"
        f" SELECT 1 FROM n; ALTER TABLE label ADD key DEFAULT '{'x' * 20000}'",
        f"{EDIT_SCHEMA}; {numbers(200000)} INSERT INTO sqlite_schema SELECT 'index', 'i' || i,"
        " 'exit', 100 + i, 'CREATE INDEX i' || i || ' ON exit (process)' FROM n",
    ],
    ids="status command sample view default indexes".split(),
)
def test_a_schema_that_makes_work_is_refused_before_any_is_done(work, sound, sql):
    work.write("bad", edited(work, sound, sql))
    assert_refused(work, ["buildstat", "report", "bad"], "damaged: .")


@pytest.mark.parametrize(
    "sql",
    [
        # SQLite reads this table by itself.
        f"ANALYZE; {EDIT_SCHEMA}; UPDATE sqlite_schema"
        f" SET sql = 'CREATE TABLE sqlite_stat1 (tbl, idx, old, stat AS ({COSTLY}))'"
        " WHERE name = 'sqlite_stat1'",
        f"CREATE TABLE mine (a, b AS ({COSTLY})); CREATE INDEX i ON exit (cpu_ns * 2); ANALYZE",
    ],
    ids=["statistics", "additions"],
)
def test_expressions_outside_the_recordings_own_tables_are_ignored(work, sound, sql):
    work.recording = work.write("good", sound)
    totals = work.report()["totals"]
    work.write("good", edited(work, sound, sql))
    assert work.report()["totals"] == totals


@pytest.mark.parametrize(
    "sql",
    [
        "PRAGMA page_size = 512; PRAGMA auto_vacuum = FULL; VACUUM",
        "PRAGMA journal_mode = WAL",
        "ALTER TABLE exec ADD note; UPDATE exec SET note = zeroblob(process * 31)",
        "ALTER TABLE exit RENAME cpu_ns TO CPU_NS; ALTER TABLE exit DROP instructions",
    ],
    ids=["pages", "log", "column", "names"],
)
def test_a_recording_that_a_client_has_stored_otherwise_says_the_same(work, sound, sql):
    work.recording = work.write("good", edited(work, sound, "UPDATE exit SET instructions = NULL"))
    report = work.report()
    work.write("good", edited(work, work.recording.read_bytes(), sql))
    assert work.report() == report


@pytest.mark.parametrize("sql", ["", "UPDATE run SET wait_status = NULL"], ids=["whole", "cut"])
def test_pages_that_are_reached_again_and_again_are_refused(work, sound, sql):
    data = bytearray(edited(work, sound, sql))
    work.recording = work.path / "edited"
    [(root,)] = work.query("SELECT rootpage FROM sqlite_schema WHERE name = 'host'")

    def interior_page(child, cells=400):
        cell_at = PAGE_BYTES - 5
        header = struct.pack(">BHHHBI", 5, 0, cells, cell_at, 0, child)
        pointers = struct.pack(">H", cell_at) * cells
        return (header + pointers).ljust(cell_at, b"\0") + struct.pack(">IB", child, 1)

    # Five levels lead to the table's one leaf in 400 to the power of 5 ways.
    place = slice((root - 1) * PAGE_BYTES, root * PAGE_BYTES)
    data += data[place]
    for _ in range(4):
        data += interior_page(len(data) // PAGE_BYTES)
    data[place] = interior_page(len(data) // PAGE_BYTES)
    data[28:32] = struct.pack(">I", len(data) // PAGE_BYTES)
    work.write("bad", bytes(data))
    assert_refused(work, ["buildstat", "report", "bad"], "out of order|lead back")


def test_edits_that_are_still_in_a_write_ahead_log_are_not_passed_over(work, sound):
    path = work.write("edited", sound)
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA journal_mode = WAL; INSERT INTO label VALUES ('a', 'b')")
        run = work.run("buildstat", "report", "edited", check=False)
        assert run.returncode == 2 and "has yet to close it" in run.stderr
    assert '"a":"b"' in work.run("buildstat", "report", "edited", "--format", "json").stdout
