"""Recordings made by version 0.1.0 open whole, with the totals that it gave for them.

Those in format1/ are of `make -s -j2` in examples/: one for each capture method, and one whose
recorder was killed. reported.json holds what that version reported. Never make them anew.
"""

import json
import shutil
from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("format1")
REPORTED = json.loads((FOLDER / "reported.json").read_text())
LISTED_NAME = "20200101T000000.000000-0123456789ab.buildstat"
ANSWER_FORMATS = "text", "json", "markdown"
USES = {
    "report OLD --all --helpers": (*ANSWER_FORMATS, "html", "csv", "trace", "openmetrics"),
    "report OLD NEW": ANSWER_FORMATS,
    "headers OLD": (*ANSWER_FORMATS, "html"),
    "predict OLD": ANSWER_FORMATS,
    "predict OLD --cpus 8 --jobs 8 --memory 1G": ANSWER_FORMATS,
    "predict NEW --host OLD": ANSWER_FORMATS,
    "compare OLD NEW": (*ANSWER_FORMATS, "html"),
    "compare NEW OLD OLD": (*ANSWER_FORMATS, "html"),
    "check OLD --baseline OLD": ANSWER_FORMATS,
    "why OLD": (*ANSWER_FORMATS, "html"),
    "why NEW --baseline OLD": ANSWER_FORMATS,
    "trend OLD NEW --all": (*ANSWER_FORMATS, "html"),
    "list --all": ANSWER_FORMATS,
}


@pytest.fixture(params=REPORTED)
def name(request, work):
    shutil.copy(FOLDER / f"{request.param}.buildstat", work.recording)
    return request.param


def test_the_totals_are_the_same(work, name):
    found = work.report()
    for key, expected in REPORTED[name].items():
        if isinstance(expected, dict):
            assert {field: found[key][field] for field in expected} == expected
        else:
            assert found[key] == expected
    assert len(found["invocations"]) == found["totals"]["invocations"]
    assert "generator" in {stage["path"][0] for stage in found["stages"]}, "its own stage rule"


def test_every_subcommand_and_format_reads_it(work, name):
    before = work.recording.read_bytes()
    work.run("buildstat", "-q", "-o", "NEW", "--", "sleep", "0.05")
    work.write("OLD", before)
    work.write(work.home / ".local/state/buildstat" / LISTED_NAME, before)
    work.write("buildstat.yml", "budget: {wall: 1h, regression: {cpu: 10%}}")
    for use, formats in USES.items():
        for format in formats:
            run = work.run("buildstat", *use.split(), "--format", format, check=False)
            # A build that was cut short cannot be held to a budget.
            status = 2 if name == "killed" and use.startswith("check") else 0
            assert run.returncode == status and run.stdout, (use, format, run.stderr)
            assert format != "json" or json.loads(run.stdout)
            assert not use.startswith("list") or "make" in run.stdout
    assert (work.path / "OLD").read_bytes() == before
