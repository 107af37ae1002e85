"""Under any `ulimit`, a subcommand gives its whole answer or says that memory ran out."""

import os

import pytest
from harness import BUILD, MIB, Workspace, edit_recording

pytestmark = pytest.mark.skipif(
    b"libasan.so." in (BUILD / "buildstat").read_bytes(), reason="ASan cannot start under a limit"
)

MORE_COMPILES = """
    CREATE TEMP TABLE n AS
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 10000) SELECT i FROM n;
    INSERT INTO fragment (rowid, text)
        SELECT (SELECT max(rowid) FROM fragment) + i, printf('cc\x1f-c\x1f%d/%d.c\x1f', i % 50, i)
        FROM n;
    INSERT INTO process (id, parent, pid, start_ns) SELECT i, 0, i, i * 100 FROM n;
    INSERT INTO exec (process, time_ns, directory, command)
        SELECT i, i * 100, (SELECT directory FROM exec WHERE process = 0),
            printf('[%d]', (SELECT max(rowid) FROM fragment) - 10000 + i) FROM n;
    INSERT INTO exit (process, end_ns, wait_status, cpu_ns) SELECT i, i * 100 + 90, 0, 80 FROM n;
"""


@pytest.fixture(scope="module")
def large(programs):
    with Workspace(programs) as work:
        work.run(*work.wrap("sleep", "0.1"))
        edit_recording(work.recording, MORE_COMPILES)
        work.write("whole", work.recording.read_bytes())
        edit_recording(work.recording, "UPDATE run SET wait_status = NULL")
        work.write("cut", work.recording.read_bytes())
        work.write("buildstat.yml", "budget: {wall: 1h, regression: {cpu: 10%}}")
        yield work


def limited(work, option, limit, *arguments):
    return work.run("prlimit", f"--{option}={limit}", "buildstat", *arguments, check=False)


@pytest.mark.parametrize("option", ["as", "data"])
@pytest.mark.parametrize(
    "use",
    [
        "report whole",
        "report cut -f json",
        "report whole whole -f html",
        "predict whole -f json",
        "compare whole cut -f html",
        "check whole --baseline whole -f json",
    ],
)
@pytest.mark.slow
def test_the_answer_is_whole_or_refused(large, use, option):
    out = large.path / "out"
    expected = large.run("buildstat", *use.split()).stdout
    least = next(
        limit
        for limit in range(MIB, 1024 * MIB, MIB)
        if limited(large, option, limit, "--version").returncode == 0
    )
    refusals = 0
    for limit in range(least, least + 256 * MIB, 700 << 10):
        out.write_text("")
        run = limited(large, option, limit, *use.split(), "-o", "out")
        if run.returncode == 0:
            break
        assert run.returncode == 2 and "out of memory" in run.stderr, (limit, run.stderr)
        assert out.read_text() == "" and not any(n[0] == "." for n in os.listdir(large.path))
        refusals += 1
    assert refusals > 0 and out.read_text() == expected


@pytest.mark.slow
def test_a_summary_without_memory_says_so_and_keeps_the_builds_status(large):
    # The build puts a recording with 100 MB of text in the place of its own.
    huge = large.write("huge", (large.path / "whole").read_bytes())
    edit_recording(huge, "INSERT INTO fragment SELECT hex(zeroblob(5e6)) FROM fragment LIMIT 10")
    script = "until [ -s own ]; do sleep 0.01; done; mv own first; mv huge own; exit 3"
    run = limited(large, "data", 80 * MIB, "-o", "own", "--", "sh", "-c", script)
    assert run.returncode == 3 and "no summary: " in run.stderr and "out of memory" in run.stderr
