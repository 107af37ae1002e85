"""Each export is loaded into a program that people really use with it."""

import contextlib
import csv
import io
import json
import re
import subprocess
import time
import urllib.parse
import urllib.request
from pathlib import Path

import pytest
from browser import chromium
from harness import ROOT, TIMEOUT_S, Workspace, free_port, invocations_of
from holds import record_paused_sleep
from hostile import FOLDER, LABEL, NAMES, export, hostile_build
from processes import background
from skips import need


@pytest.fixture(scope="module")
def build(programs):
    yield from hostile_build(programs)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text), strict=True))


def test_csv_has_the_figures_of_the_json(build):
    for name in "invocations", "stages":
        rows = rows_of(export(build, "csv", "--rows", name))
        assert len(rows) == len(build.profiled[name])
        for row, expected in zip(rows, build.profiled[name]):
            assert row["host"] == build.profiled["host"]["name"] and row["label_project"] == "demo"
            for key in "weighted_s", "cpu_s", "io_wait_s", "write_bytes":
                figure = float(row[key]) if row[key] else None
                assert figure == pytest.approx(expected[key], abs=1e-6)
                assert figure is not None or key == "io_wait_s", "unknown equals unknown"


def test_held_time_is_no_work_in_any_export(programs):
    with Workspace(programs) as work:
        report = record_paused_sleep(work)
        events = json.loads(export(work, "trace"))["traceEvents"]
        (row,) = [row for row in rows_of(export(work, "csv")) if row["tool"] == "sleep"]
        assert "Governed: 1 job was held for" in export(work, "text")
    (sleep,) = invocations_of(report, "sleep")
    held_s = report["governor"]["held_s"]
    assert held_s == sleep["held_s"] == pytest.approx(sleep["wall_s"] / 2)
    assert float(row["wall_s"]) == pytest.approx(sleep["wall_s"], abs=1e-6)
    first, second = [e for e in events if e["ph"] == "X" and e["name"] == sleep["name"]]
    assert first["dur"] + second["dur"] == pytest.approx(sleep["wall_s"] * 1e6, abs=2)
    assert second["ts"] - first["ts"] - first["dur"] == pytest.approx(held_s * 1e6, abs=2)


def test_csv_holds_no_formula_and_no_escape(build):
    text = export(build, "csv")
    rows = rows_of(text)
    assert len(text.splitlines()) == len(rows) + 1 and not re.search("[\x1b\u202e]", text)
    assert not [cell for row in rows for cell in row.values() if re.match(r"\s*[-=+@]", cell)]
    assert rows[0]["label_odd name"] == f"'{LABEL}"
    assert f"'{FOLDER}" in [row["stage"] for row in rows]
    assert {Path(row["input"]).name for row in rows} >= set(NAMES[:4])


def test_duckdb_queries_many_builds(build):
    need("duckdb")
    other = build.top / "other.buildstat"
    build.run("buildstat", "-q", "-o", other, "--label", "runner=small", "--", "sleep", "0.01")
    for name, recording in ("a", build.recording), ("b", other):
        build.run("buildstat", "report", recording, "--format", "csv", "-o", f"{name}.csv")
    script = (ROOT / "examples/fleet.sql").read_text() + (
        "SELECT count(*) AS n, sum(cpu_s) AS cpu_s, count(label_runner) AS small,"
        " any_value(typeof(started)) AS type FROM invocation;"
    )
    command = ["duckdb", "-bail", "-cmd", ".mode jsonlines"]
    output = subprocess.check_output(command, input=script, text=True, cwd=build.path)
    *answers, total = map(json.loads, output.splitlines())
    invocations = build.profiled["invocations"]
    assert total["n"] == len(invocations) + 1 and total["small"] == 1
    assert total["type"].startswith("TIMESTAMP")
    assert total["cpu_s"] >= sum(each["cpu_s"] for each in invocations) - 1e-3
    assert str(build.path / "lib/slow.c") in [answer.get("input") for answer in answers]


IMPORT_TRACE = """
const model = new tr.Model(), options = new tr.importer.ImportOptions();
options.showImportWarnings = false;
new tr.importer.Import(model, options).importTraces([arguments[0]]);
return {
    warnings: model.importWarnings,
    slices: model.getAllThreads().flatMap((thread) => thread.sliceGroup.topLevelSlices)
        .map((slice) => [slice.title, slice.start, slice.duration, slice.args.cpu_s]),
    counters: Object.fromEntries(model.getAllCounters().map((c) => [c.name, c.maxTotal])),
    arrows: model.flowEvents.map((flow) => flow.endSlice.title),
};"""


def test_chromes_trace_viewer_imports_the_trace(build):
    # Debian's Chromium is built without chrome://tracing, but Go ships the same viewer.
    viewers = sorted(Path("/usr/share").glob("go-*/src/**/trace_viewer_full.html"))
    if not viewers:
        pytest.skip("needs golang-src")
    polyfill = viewers[-1].with_name("webcomponents.min.js").read_text()
    viewer = build.write("viewer.html", f"<script>{polyfill}</script>{viewers[-1].read_text()}")
    with chromium() as driver:
        driver.get(viewer.as_uri())
        model = driver.execute_script(IMPORT_TRACE, export(build, "trace"))
    assert model["warnings"] == []
    expected = sorted(
        (e["start_s"], e["wall_s"], e["cpu_s"]) for e in build.profiled["invocations"]
    )
    found = sorted((start / 1000, wall / 1000, cpu) for _, start, wall, cpu in model["slices"])
    assert sum(found, ()) == pytest.approx(sum(expected, ()), abs=2e-6)
    assert {f"cc {name}" for name in NAMES} <= {title for title, *_ in model["slices"]}
    assert model["counters"]["cores"] > 0 and 97 <= model["counters"]["bound_percent"] <= 103
    assert model["arrows"][-1] == "cc program"


def test_openmetrics_passes_strict_parsers(build):
    need("promtool")
    parser = pytest.importorskip("prometheus_client.openmetrics.parser")
    text = export(build, "openmetrics")
    build.run("promtool", "check", "metrics", input=text)
    samples = [s for family in parser.text_string_to_metric_families(text) for s in family.samples]
    assert all(sample.timestamp is None for sample in samples)
    assert all(s.labels["odd_name"] == LABEL and s.labels["label_stage"] == "prod" for s in samples)
    assert [sample.name for sample in samples if "commit" in sample.labels] == [
        "buildstat_build_info"
    ]


def test_openmetrics_has_few_series_for_many_stages(work):
    for number in range(60):
        work.write(f"part{number}/Makefile", "all:\n\t@/bin/true\n")
    report = work.profile("sh", "-c", "for part in part*; do make -sC $part; done")
    assert len({stage["path"][0] for stage in report["stages"]}) >= 60
    text = export(work, "openmetrics")
    walls = [float(v) for v in re.findall(r"^buildstat_stage_wall_seconds\S+ (\S+)", text, re.M)]
    assert len(walls) == 21 and sum(walls) == pytest.approx(report["totals"]["wall_s"])


def serving(work, *command):
    return background(work, *command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def once_answered(ask):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + TIMEOUT_S
    while time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            if answer := ask(opener.open):
                return answer
        time.sleep(0.05)
    pytest.fail("no answer")


@pytest.mark.slow
def test_prometheus_scrapes_it_from_a_pushgateway(build):
    need("prometheus", "prometheus-pushgateway")
    gateway, server = (f"127.0.0.1:{free_port()}" for _ in range(2))
    scrape = {
        "job_name": "builds",
        "honor_labels": True,
        "static_configs": [{"targets": [gateway]}],
    }
    config = {"global": {"scrape_interval": "100ms"}, "scrape_configs": [scrape]}
    build.write("prometheus.yml", json.dumps(config))
    body = export(build, "openmetrics").encode()

    def query(expression):
        url = f"http://{server}/api/v1/query?query={urllib.parse.quote(expression)}"
        return once_answered(lambda open: json.load(open(url))["data"]["result"])

    with serving(
        build, "prometheus-pushgateway", f"--web.listen-address={gateway}", "--persistence.file="
    ), serving(
        build,
        "prometheus",
        f"--web.listen-address={server}",
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=tsdb",
    ):
        once_answered(lambda open: open(f"http://{gateway}/metrics/job/ci", data=body))
        (cpu,) = query('sum(buildstat_stage_cpu_seconds{project="demo"})')
        stages = query("buildstat_stage_wall_seconds")
    assert float(cpu["value"][1]) == pytest.approx(build.profiled["totals"]["cpu_s"])
    assert FOLDER in [series["metric"]["stage"] for series in stages]
    assert stages[0]["metric"]["odd_name"] == LABEL


def test_markdown_renders_names_as_text(build):
    need("cmark-gfm")
    extensions = "-e table -e autolink -e strikethrough".split()
    markdown = export(build, "markdown", "--all", "--top", "100")
    html = build.run("cmark-gfm", "--unsafe", *extensions, input=markdown).stdout
    known = {"h3", "p", "strong", "ul", "li", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"<(\w+)", html)) <= known
    for cell in "cc &lt;script&gt;alert(1)&lt;x&gt;.c", "cc a|b.c", r"cc esc\x1b[31m\u202e.c":
        assert f">{cell}</td>" in html
