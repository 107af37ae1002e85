"""The GitHub Action and the GitLab example, linted and then run as their runners would run them."""

import json
import re
import shutil

import pytest
from harness import ROOT
from hostile import need

yaml = pytest.importorskip("yaml")
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
GITLAB = yaml.safe_load((ROOT / "examples/ci/gitlab.yml").read_text())["build"]


def test_actionlint_accepts_the_example_and_the_actions_steps(work):
    need("actionlint")
    work.write(".git/HEAD", "")
    work.write("tools/buildstat/action.yml", (ROOT / "action.yml").read_text())
    work.write(".github/workflows/example.yml", (ROOT / "examples/ci/github.yml").read_text())
    # It reads only an action's inputs and outputs, so the steps go into a workflow of their own.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    job = {"runs-on": "ubuntu-24.04", "outputs": outputs, "steps": ACTION["runs"]["steps"]}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"action": job}}
    work.write(".github/workflows/steps.yml", yaml.safe_dump(workflow))
    run = work.run(shutil.which("actionlint"), "-verbose", check=False)
    assert run.returncode == 0 and "Found 0 errors in 2 files" in run.stderr, run.stdout


def run_action(work, **inputs):
    """Returns whether every step passed, the job's summary, and the names of the uploaded files."""
    values = {f"inputs.{name}": given.get("default") for name, given in ACTION["inputs"].items()}
    values.update({f"inputs.{name}": value for name, value in inputs.items()})
    summary, outputs = work.write("summary.md", ""), work.write("outputs", "")
    env = {"RUNNER_TEMP": str(work.home), "GITHUB_ACTION_PATH": str(ROOT)}
    env.update(GITHUB_STEP_SUMMARY=str(summary), GITHUB_OUTPUT=str(outputs))
    env.update({f"GITHUB_{name}": "x" for name in ("REPOSITORY", "JOB", "REF_NAME", "SHA")})

    def expand(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: values[match[1]], text)

    passed, uploaded = True, []
    for step in ACTION["runs"]["steps"]:
        if not passed and not step.get("if", "").startswith("always()"):
            continue
        if "uses" in step:
            uploaded = sorted(
                path.name for path in (work.home / expand(step["with"]["path"])).iterdir()
            )
            continue
        own = {name: expand(value) for name, value in step.get("env", {}).items()}
        run = work.run("bash", "-eo", "pipefail", "-c", step["run"], env=env | own, check=False)
        passed = passed and run.returncode == 0
        for name, value in re.findall("(.*?)=(.*)", outputs.read_text()):
            values[f"steps.record.outputs.{name}"] = value
    return passed, summary.read_text(), uploaded


def test_the_action_publishes_and_checks_a_failed_build(work):
    work.write("budget.yml", "budget: {wall: 1h}\n")
    work.run("buildstat", "-q", "-o", "main.buildstat", "--", "true")
    script = "echo \"'$PWD'\" >ran\nfalse | cat\ntouch not-reached"
    passed, summary, uploaded = run_action(
        work, run=script, name="a b", budget="budget.yml", baseline="main.buildstat"
    )
    assert not passed and "exit 1" in summary and summary.count("### ") == 3
    assert (work.path / "ran").read_text() == f"'{work.path}'\n"
    assert not (work.path / "not-reached").exists()
    assert uploaded == ["a-b-compared.html", "a-b.buildstat", "a-b.html"]


@pytest.mark.parametrize(
    "wall, baseline, kept",
    [("1h", "missing", True), ("1h", "budget.yml", True), ("1ms", "", False)],
)
def test_only_the_budget_fails_a_good_build(work, wall, baseline, kept):
    work.write("budget.yml", f"budget: {{wall: {wall}}}\n")
    passed, summary, uploaded = run_action(
        work, run="sleep 0.01", budget="budget.yml", baseline=baseline
    )
    assert passed == kept and "exit 0" in summary and "build.html" in uploaded


def test_the_gitlab_job_keeps_a_baseline_and_reports_a_failed_build(work):
    work.write("buildstat.yml", "budget: {wall: 1h}\n")
    env = {"CI_COMMIT_REF_NAME": "main", "CI_DEFAULT_BRANCH": "main", "CI_COMMIT_SHA": "abc1234"}
    for recipe, status in ("true", 0), ("false", 2):
        work.write("Makefile", f"all:\n\t{recipe}\n")
        shutil.rmtree(work.path / "buildstat", ignore_errors=True)
        run = work.run("sh", "-ec", "\n".join(GITLAB["script"]), env=env, check=False)
        assert run.returncode == status, run.stderr
        assert f"exit {status}" in (work.path / "buildstat/build.html").read_text()
        assert (work.path / GITLAB["artifacts"]["reports"]["metrics"]).exists()
        baseline = work.run("buildstat", "report", *GITLAB["cache"]["paths"], "-f", "json")
        assert json.loads(baseline.stdout)["exit"]["code"] == 0


def test_the_recordings_of_steps_are_one_build(work):
    work.write("lib/a.c", "int a;\n")
    steps = {"configure": "uname", "build": "cc -c lib/a.c -o lib/a.o", "test": "false"}
    for name, command in steps.items():
        work.run("buildstat", "-q", "-o", f"{name}.buildstat", "--", *command.split(), check=False)
    files = [f"{name}.buildstat" for name in steps]

    def report(*arguments):
        return work.run("buildstat", "report", *arguments).stdout

    whole, *parts = (json.loads(report(*each, "-f", "json")) for each in [files, *zip(files)])
    assert list(dict.fromkeys(stage["path"][0] for stage in whole["stages"])) == list(steps)
    assert whole["exit"]["code"] == 1
    for key in "wall_s", "cpu_s", "write_bytes":
        assert whole["totals"][key] == pytest.approx(sum(part["totals"][key] for part in parts))
    for format in "text", "markdown", "html", "csv", "trace", "openmetrics":
        assert "configure" in report(*files, "-f", format)
