"""-o replaces buildstat's own output, and nothing else."""

import os

import pytest
from harness import Workspace, edit_recording

FORMATS = "text", "json", "markdown"
USES = {
    "report good": (*FORMATS, "html", "csv", "trace", "openmetrics"),
    "report failed cut": FORMATS,
    "headers good": (*FORMATS, "html"),
    "why slow --baseline good": (*FORMATS, "html"),
    "why good": FORMATS,
    "predict good": FORMATS,
    "predict failed --cpus 4": FORMATS,
    "check good --budget kept.yml": FORMATS,
    "check good --budget broken.yml": FORMATS,
    "check cut --budget kept.yml": FORMATS,
    "check good --budget several.yml": FORMATS,
    "compare good good": (*FORMATS, "html"),
    "compare good slow": FORMATS,
    "compare good failed": (*FORMATS, "html"),
    "compare cut good": FORMATS,
    "compare good unrelated": FORMATS,
    "compare good slow failed": (*FORMATS, "html"),
    "list": FORMATS,
    "doctor": FORMATS,
}


@pytest.fixture(scope="module")
def folder(programs):
    with Workspace(programs) as work:
        for name, script in {"good": "sleep 0.01", "slow": "sleep 0.2", "failed": "exit 1"}.items():
            work.write("build.sh", script)
            work.run("buildstat", "-q", "-o", name, "--", "sh", "build.sh", check=False)
        work.run("buildstat", "-q", "-o", "unrelated", "--", "ls")
        cut = work.write("cut", (work.path / "good").read_bytes())
        edit_recording(cut, "UPDATE run SET wait_status = NULL")
        work.write("kept.yml", "budget: {wall: 1h}")
        work.write("broken.yml", "budget: {wall: 1ms}")
        work.write("several.yml", "budget: {wall: 1ms, cpu: 1h}")
        yield work


def write_over(work, use, **overrides):
    """Whether the file `result` was replaced."""
    before = (work.path / "result").stat().st_ino
    work.run("buildstat", *use.split(), "-o", "result", check=False, **overrides)
    return (work.path / "result").stat().st_ino != before


@pytest.mark.parametrize("use", USES)
def test_an_output_is_known_by_how_it_starts(folder, use):
    for format in USES[use]:
        run = folder.run("buildstat", *use.split(), "--format", format, check=False)
        assert run.stdout
        (folder.path / "result").unlink(missing_ok=True)
        folder.write("result", run.stdout)
        assert write_over(folder, f"{use} --format {format}"), run.stdout
        assert write_over(folder, "report good")


def test_the_lack_of_recordings_is_an_output_too(work):
    for use in "list", "list --all", "list --format markdown":
        work.write("result", work.run("buildstat", *use.split()).stdout)
        assert write_over(work, use)


def test_any_output_is_known_by_its_mark_until_it_is_edited(folder):
    result = folder.write("result", "")
    try:
        os.setxattr(result, "user.trial", b"")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    for use in USES:
        assert write_over(folder, use, env={"COLUMNS": "20"})
        assert write_over(folder, "report good")
    result.write_text("My own notes\n")
    assert not write_over(folder, "report good")


@pytest.mark.parametrize(
    "text",
    ["B took the last train\n", "Over budget: 3 projects\n", "Notes\n  A: apples\n", "{}\n"],
)
def test_a_file_that_only_resembles_an_output_is_kept(folder, text):
    folder.write("result", text)
    assert not write_over(folder, "check good --budget kept.yml")


def test_a_recording_is_kept_even_where_it_took_an_outputs_place(folder):
    folder.write("result", "")
    assert write_over(folder, "report good")
    folder.write("result", (folder.path / "good").read_bytes())
    assert not write_over(folder, "report good")
