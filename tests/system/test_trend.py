"""`buildstat trend` on copies of one real recording, whose figures are set, and so are known."""

import contextlib
import json
import re
import shutil
import sqlite3

import pytest
from harness import ROOT
from hostile import LABEL, hostile_build
from skips import need

RUNS, STEP_AT = 10, 6


@pytest.fixture(scope="module")
def history(programs):
    """From STEP_AT on, every process takes twice the CPU time. The names sort against the times."""
    for work in hostile_build(programs):
        (work.path / "runs").mkdir()
        for index in range(RUNS):
            copy = shutil.copy(work.recording, work.path / f"runs/{RUNS - index}.buildstat")
            factor = 20 if index >= STEP_AT else 10
            with contextlib.closing(sqlite3.connect(copy)) as database, database:
                database.execute(f"UPDATE run SET started_unix_us = started_unix_us + {index}")
                database.execute(
                    f"UPDATE exit SET cpu_ns = cpu_ns * {factor} + {factor}000000,"
                    f" minor_faults = minor_faults * {factor}"
                )
                commit = LABEL if index == STEP_AT else f"{index:x}" * 40
                database.execute("UPDATE label SET value = ? WHERE key = 'commit'", (commit,))
        yield work


def trend(work, *arguments, **overrides):
    return work.run("buildstat", "trend", *arguments, **overrides)


def test_json_has_the_runs_in_order_of_time_and_the_step(history):
    answer = json.loads(trend(history, "runs", "-f", "json").stdout)
    names = [run["name"] for run in answer["runs"]]
    assert names == [f"runs/{RUNS - index}.buildstat" for index in range(RUNS)]
    (step,) = answer["steps"]
    assert (step["run"], step["cause"], step["commit"]) == (STEP_AT, "work", LABEL)
    assert step["cpu_ratio"] == pytest.approx(2, rel=0.1)
    assert answer["runs"][STEP_AT]["labels"]["commit"] == LABEL
    assert "lib compile" in [stage["name"] for stage in answer["series"][0]["stages"]]


def test_a_runs_figures_are_those_of_its_report(history):
    (run,) = json.loads(trend(history, history.recording, "-f", "json").stdout)["runs"]
    for key in "wall_s", "cpu_s", "peak_memory_bytes":
        assert run[key] == pytest.approx(history.profiled["totals"][key], rel=1e-4)


@pytest.mark.parametrize("columns, language", [(60, "C"), (80, "C.UTF-8"), (200, "C.UTF-8")])
def test_text_fits_the_terminal_and_its_locale(history, columns, language):
    text = trend(history, "runs", env={"COLUMNS": str(columns), "LANG": language}).stdout
    assert max(map(len, text.splitlines())) <= columns and "\x1b" not in text
    assert "One step" in text and text.isascii() == (language == "C")
    assert re.search(r"CPU time +(______\|\^\^\^\^|▁▁▁▁▁▁│████) ", text)


def test_users_text_stays_text(history):
    assert "\\<script\\>" in trend(history, "runs", "-f", "markdown").stdout
    trend(history, "runs", "-o", "trend.html")
    page = (history.path / "trend.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and "5555555<" in page
    assert page.count('class="number"') == 3 and not re.search(r"\b(nan|inf)\b", page)
    need("tidy")
    assert "Error" not in history.run("tidy", "-qe", "trend.html", check=False).stderr


def test_a_damaged_run_is_left_out_but_a_wrong_name_is_refused(history):
    history.write("cut.buildstat", history.recording.read_bytes()[:5000])
    answer = json.loads(trend(history, "cut.buildstat", "runs", "-f", "json").stdout)
    assert len(answer["runs"]) == RUNS and "cut.buildstat" in answer["warnings"][0]
    for names in ["runs", "missing"], ["runs", "Makefile"], ["cut.buildstat"], ["lib"]:
        run = trend(history, *names, check=False)
        assert run.returncode == 2 and names[-1] in run.stderr and not run.stdout


def test_baselines_go_back_to_the_step(history):
    listed = trend(history, "runs", "--baselines", "5").stdout.split()
    assert listed == [f"runs/{name}.buildstat" for name in (4, 3, 2)]


def test_the_default_is_this_directorys_recordings_even_if_all_failed(work):
    assert "no recording" in trend(work, check=False).stderr
    work.run("buildstat", "-q", "--", "false", check=False)
    for format in "text", "html":
        assert "1 failed" in trend(work, "-f", format).stdout


def test_recordings_of_the_first_format_have_a_trend(work):
    answer = json.loads(trend(work, ROOT / "tests/system/format1", "-f", "json").stdout)
    assert sorted(str(run["left_out"]) for run in answer["runs"]) == ["None"] * 3 + ["incomplete"]
