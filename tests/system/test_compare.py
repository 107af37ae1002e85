"""`buildstat compare` and `buildstat check` as commands. The unit tests judge their analyses."""

import json
import shutil

import pytest
from harness import ROOT, Workspace, edit_recording

SOURCE = "int main(void) { return 0; }\n"
ODD_NAME = "<b>|\x1b[31m.c"


@pytest.fixture(scope="module")
def recorded(programs):
    """Each build is `sh build.sh` in a checkout of its own."""
    scripts = {
        "quick": "cc -c main.c; sleep 0.01; sleep 0.01",
        "asleep": "cc -c main.c; sleep 0.01; sleep 1.5",
        "other": f"cc -c '{ODD_NAME}'; exit 3",
    }
    with Workspace(programs) as work:
        for price, (name, script) in enumerate(scripts.items()):
            work.write(f"{name}/main.c", SOURCE)
            work.write(f"{name}/{ODD_NAME}", SOURCE)
            work.write(f"{name}/build.sh", script)
            options = ["-q", "-o", f"../{name}.buildstat", "--label", f"price_per_hour=${price}.5"]
            work.run(
                "buildstat", *options, "--", "sh", "build.sh", cwd=work.path / name, check=False
            )
        yield work


def answer(work, *arguments):
    return json.loads(work.run("buildstat", *arguments, "--format", "json", check=False).stdout)


def check(work, budget, *arguments):
    work.write("budget.yml", f"budget: {budget}\n")
    return work.run("buildstat", "check", "--budget", "budget.yml", *arguments, check=False)


def test_a_sleep_is_found_and_the_causes_add_up(recorded):
    result = answer(recorded, "compare", "quick.buildstat", "asleep.buildstat")
    a, b = result["sides"]
    assert result["wall_ratio"] == pytest.approx(b["wall_s"] / a["wall_s"])
    assert sum(result["causes"].values()) == pytest.approx(b["wall_s"] - a["wall_s"])
    assert result["causes"]["waiting"] > 1
    moves = {move["name"]: move for move in result["invocations"]}
    assert moves["sleep 1.5"]["change_s"] > 1
    assert moves["cc main.c"]["a"] and moves["cc main.c"]["b"]


def test_a_folder_of_the_same_run_has_no_cause(recorded):
    recorded.write("runs/build.log", "not a recording")
    for name in "1.buildstat", "2.db":
        shutil.copy(recorded.path / "quick.buildstat", recorded.path / "runs" / name)
    result = answer(recorded, "compare", "runs", "quick.buildstat")
    assert (result["cause"], result["wall_ratio"], result["warnings"]) == ("noise", 1, [])
    assert len(result["sides"][0]["walls_s"]) == 2
    text = recorded.run("buildstat", "compare", "runs", "quick.buildstat").stdout
    assert "within noise" in text and "main.c" not in text


def test_three_sides_are_ranked_with_their_cost(recorded):
    prices = {"asleep.buildstat": 1.5, "other.buildstat": 2.5, "quick.buildstat": 0.5}
    sides = answer(recorded, "compare", *prices)["sides"]
    assert sides[0]["wall_s"] < sides[1]["wall_s"]
    assert [side["failed"] for side in sides] == [False, False, True]
    for side in sides:
        assert side["cost_per_build"] == pytest.approx(prices[side["name"]] * side["wall_s"] / 3600)
    assert "The cheapest is" in recorded.run("buildstat", "compare", *prices).stdout


def test_unrelated_failed_and_incomplete_builds_are_called_so(recorded):
    text = recorded.run("buildstat", "compare", "quick.buildstat", "other.buildstat").stdout
    assert "unrelated" in text.splitlines()[0] and "other.buildstat: the build failed" in text
    growth = ["{regression: {cpu: 10%}}", "other.buildstat", "--baseline", "other.buildstat"]
    assert check(recorded, *growth).returncode == 2
    cut = shutil.copy(recorded.path / "quick.buildstat", recorded.top / "cut")
    edit_recording(cut, "UPDATE run SET wait_status = NULL")
    assert "incomplete" in recorded.run("buildstat", "compare", "quick.buildstat", "../cut").stdout
    assert check(recorded, "{wall: 1h}", "../cut").returncode == 2


def test_next_to_no_work_is_related_only_through_a_driver_and_gives_no_core_speed(work):
    work.write("Makefile", "out:\n\t/bin/true\n\tawk 'BEGIN { while (i++ < 3e7); }' >$@\n")
    for name, command in {"full": "make", "again": "make -j3", "true": "true"}.items():
        work.run("buildstat", "-q", "-o", name, "--", *command.split())
    assert answer(work, "compare", "full", "again")["related"]
    assert not answer(work, "compare", "full", "true")["related"]
    for host in ("again", "true"):
        assert answer(work, "predict", "full", "--host", host)["machine"]["cpu_speed"] == 1
    work.run("buildstat", "-q", "-o", "wide", "--", "make", "-B", "-j3")
    growth = check(work, "{regression: {wall: 10%}}", "wide", "--baseline", "full")
    assert "-j3, but the baseline had" in " ".join(growth.stdout.split())


def test_a_folder_of_different_builds_is_not_called_noise(recorded):
    (recorded.top / "mixed").mkdir()
    for name in ("asleep", "other"):
        shutil.copy(recorded.path / f"{name}.buildstat", recorded.top / "mixed")
    edit_recording(recorded.top / "mixed/other.buildstat", "UPDATE run SET wait_status = 0")
    text = recorded.run("buildstat", "compare", "quick.buildstat", "../mixed").stdout
    assert text.startswith("B mixes runs of different things")


@pytest.mark.parametrize(
    "operands, cause",
    [
        (["quick.buildstat"], "two or more"),
        (["quick.buildstat", "missing"], "missing"),
        (["quick.buildstat", "quick/main.c"], "not a"),
        (["quick.buildstat", "quick"], "holds no recording"),
    ],
)
def test_bad_operands_are_refused(recorded, operands, cause):
    run = recorded.run("buildstat", "compare", *operands, check=False)
    assert (run.returncode, run.stdout) == (2, "") and cause in run.stderr


@pytest.mark.parametrize(
    "budget, status, says",
    [
        ("{wall: 1h}", 0, "Within budget"),
        ("{invocation: {wall: 1.4s}}", 1, "sleep 1.5"),
        ("{stages: {docs: {wall: 1h}}}", 2, "no such stage"),
        ("{regression: {cpu: 10%}}", 2, "no --baseline"),
        ("{wall: 1h, regression: {cpu: 10%}}", 0, "no --baseline"),
        ("{}", 2, "sets no limit"),
        ("{wal: 1h}", 2, "budget.yml:1: unknown key 'wal'"),
    ],
)
def test_check_exits_by_its_result(recorded, budget, status, says):
    run = check(recorded, budget, "asleep.buildstat")
    assert run.returncode == status and says in run.stdout + run.stderr


def test_growth_is_counted_from_the_baseline(recorded):
    arguments = ["asleep.buildstat", "--baseline", "quick.buildstat", "--format", "json"]
    run = check(recorded, "{regression: {invocation: {wall: 50%}}}", *arguments)
    offender = json.loads(run.stdout)["limits"][0]["offenders"][0]
    assert run.returncode == 1 and offender["name"] == "sleep 1.5"
    assert offender["baseline"] < offender["allowed"] < offender["actual"]


def test_a_baseline_folder_goes_without_damaged_runs_and_the_build_itself(recorded):
    recorded.write("history/damaged.buildstat", "not a recording")
    arguments = ["asleep.buildstat", "--baseline", "history"]
    assert check(recorded, "{regression: {wall: 50%}}", *arguments).returncode == 2
    for name in "quick", "asleep":
        shutil.copy(recorded.path / f"{name}.buildstat", recorded.path / "history")
    run = check(recorded, "{regression: {invocation: {wall: 50%}}}", *arguments)
    assert run.returncode == 1 and "sleep 1.5" in run.stdout and "damaged" in run.stderr


def test_a_file_that_is_built_twice_has_grown(work):
    work.write("lib.c", "".join(f"int f{i}(int x) {{ return x * {i}; }}\n" for i in range(900)))
    build = "cc -O2 -c lib.c; ar rc lib.a lib.o"
    for name, script in {"once": build, "often": "cc -O2 -c lib.c; " * 4 + build}.items():
        work.run("buildstat", "-q", "-o", name, "--", "sh", "-c", script)
    run = check(work, "{regression: {invocation: {cpu: 50%}}}", "often", "--baseline", "once")
    assert run.returncode == 1 and "cc lib.c" in run.stdout


def test_a_file_name_stays_text(recorded):
    for form, raw in ("text", "\x1b"), ("markdown", "<b>|"):
        run = check(recorded, "{invocation: {peak_rss: 1K}}", "other.buildstat", "--format", form)
        assert run.returncode == 1 and "31m.c" in run.stdout and raw not in run.stdout


@pytest.mark.slow
def test_the_example_keeps_its_own_budget(work):
    shutil.copytree(ROOT / "examples", work.path, dirs_exist_ok=True)
    work.run("make", "clean")
    work.run("buildstat", "-q", "--", "make", "-j2", "CFLAGS=-O0")
    assert answer(work, "check")["passed"]
    stages = {stage["path"][0] for stage in answer(work, "report")["stages"]}
    assert {"generator", "support", "networks"} <= stages


def test_a_config_without_rules_replaces_the_recorded_ones(work):
    work.write("buildstat.yml", "stages:\n  - {name: naps, command: sleep}\n")
    work.write("plain.yml", "budget: {wall: 1h}\n")
    work.run(*work.wrap("sleep", "0.1"))
    for command in ["report", work.recording], ["compare", work.recording, work.recording]:
        assert "naps" in json.dumps(answer(work, *command))
        assert "naps" not in json.dumps(answer(work, *command, "--config", "plain.yml"))
