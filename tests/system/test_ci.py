"""The GitHub Action and the GitLab example, linted and then run as their runners would run them."""

import json
import os
import re
import shutil
import threading
from collections import defaultdict

import pytest
from harness import BUILD, ROOT, Workspace
from skips import need

yaml = pytest.importorskip("yaml")
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
GITLAB = yaml.safe_load((ROOT / "examples/ci/gitlab.yml").read_text())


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


class GitHub:
    """Runs the action's steps as a job would, and keeps its caches from one job to the next."""

    def __init__(self, work):
        self.work, self.caches, self.jobs = work, {}, 0

    def expand(self, text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: self.values[match[1]], text)

    def is_due(self, step):
        terms = step.get("if", "").split(" && ")
        outputs = [term.removesuffix(" != ''") for term in terms if term not in ("", "always()")]
        return (self.passed or "always()" in terms) and all(self.values[name] for name in outputs)

    def use(self, action, given):
        folder = self.work.home / given["path"]
        if "/restore@" in action:
            keys = [key for key in self.caches if key.startswith(given["restore-keys"])]
            for name, contents in self.caches[keys[-1]].items() if keys else ():
                self.work.write(folder / name, contents)
        elif "/save@" in action:
            assert given["key"] not in self.caches
            self.caches[given["key"]] = {path.name: path.read_bytes() for path in folder.iterdir()}
        else:
            self.artifact, self.uploaded = given["name"], sorted(p.name for p in folder.iterdir())

    def shell(self, step, env):
        outputs = self.work.write("outputs", "")
        env = env | {name: self.expand(value) for name, value in step.get("env", {}).items()}
        env["GITHUB_OUTPUT"] = str(outputs)
        run = self.work.run("bash", "-eo", "pipefail", "-c", step["run"], env=env, check=False)
        self.passed &= run.returncode == 0
        self.log += run.stdout + run.stderr
        self.values[f"steps.{step.get('id')}.outcome"] = "failure" if run.returncode else "success"
        for name, value in re.findall("(.*?)=(.*)", outputs.read_text()):
            self.values[f"steps.{step['id']}.outputs.{name}"] = value

    def run(self, event="push", **inputs):
        """Sets whether every step passed, the log, the summary, and what was uploaded."""
        self.jobs += 1
        self.passed, self.log, self.uploaded = True, "", []
        self.values = defaultdict(str, {"job.check_run_id": str(self.jobs)})
        self.values["github.event.repository.default_branch"] = "main"
        for name, given in ACTION["inputs"].items():
            self.values[f"inputs.{name}"] = inputs.get(name, given.get("default"))
        summary = self.work.write("summary.md", "")
        self.temporary = self.work.write(self.work.home / f"{self.jobs}/empty", "").parent
        env = {"RUNNER_TEMP": str(self.temporary), "GITHUB_ACTION_PATH": str(ROOT)}
        env.update(GITHUB_STEP_SUMMARY=str(summary), GITHUB_SHA=f"commit{self.jobs}")
        env.update(GITHUB_REF="refs/heads/main", GITHUB_EVENT_NAME=event)
        for name in "REPOSITORY", "WORKFLOW", "JOB", "REF_NAME", "RUN_ID", "RUN_ATTEMPT":
            env[f"GITHUB_{name}"] = "x"
        for step in filter(self.is_due, ACTION["runs"]["steps"]):
            if "uses" in step:
                self.use(step["uses"], {k: self.expand(str(v)) for k, v in step["with"].items()})
            else:
                self.shell(step, env)
        self.summary = summary.read_text()
        return self

    def report(self):
        recording = self.values["steps.record.outputs.recording"]
        return json.loads(self.work.run("buildstat", "report", recording, "-f", "json").stdout)


def test_the_action_publishes_and_checks_a_failed_build(work):
    work.write("budget.yml", "budget: {wall: 1h}\n")
    work.run("buildstat", "-q", "-o", "main.buildstat", "--", "true")
    script = "echo \"'$PWD'\" >ran\nfalse | cat\ntouch not-reached"
    job = GitHub(work).run(run=script, name="a b", budget="budget.yml", baseline="main.buildstat")
    assert not job.passed and "exit 1" in job.summary and job.summary.count("### ") == 3
    assert (work.path / "ran").read_text() == f"'{work.path}'\n"
    assert not (work.path / "not-reached").exists()
    assert job.uploaded == ["a-b-compared.html", "a-b.buildstat", "a-b.html"]


@pytest.mark.parametrize(
    "wall, baseline, kept",
    [("1h", "missing", True), ("1h", "budget.yml", True), ("1ms", "", False)],
)
def test_only_the_budget_fails_a_good_build(work, wall, baseline, kept):
    work.write("budget.yml", f"budget: {{wall: {wall}}}\n")
    job = GitHub(work).run(run="sleep 0.01", budget="budget.yml", baseline=baseline)
    assert job.passed == kept and "exit 0" in job.summary and "build.html" in job.uploaded


def test_the_action_keeps_the_default_branchs_good_runs_and_judges_against_them(work):
    work.write("budget.yml", "budget: {regression: {wall: 1000000%}}\n")
    github, artifacts = GitHub(work), set()
    for count in 1, 2, 3:
        job = github.run(run="test ! -e broken", history="2", budget="budget.yml")
        assert job.passed and f"· {count} run" in job.summary, job.log
        assert ("Within budget" in job.summary) == (count > 1)
        artifacts.add(job.artifact)
    assert "median of 2 runs" in job.summary and "build-trend.html" in job.uploaded
    assert [len(files) for files in github.caches.values()] == [1, 2, 2] and len(artifacts) == 3
    assert github.run("pull_request_target", run="test ! -e broken", history="2").passed
    work.write("broken", "")
    assert "1 failed" in github.run(run="test ! -e broken", history="2").summary
    assert len(github.caches) == 3


def test_the_action_passes_options_as_words_and_runs_none_of_them(work):
    job = GitHub(work).run(run="true", options="--label 'a=b c'\n--label d=$(touch>ran)")
    labels = job.report()["labels"]
    assert (labels["a"], labels["d"], labels["ci_job"]) == ("b c", "$(touch>ran)", "x")
    assert "job" not in labels and not (work.path / "ran").exists()
    job = GitHub(work).run(run="true", options="--bogus", history="2")
    assert not job.passed and "--bogus" in job.log and "cannot read" not in job.log
    for wrong in {"options": "'"}, {"history": "all"}, {"ebpf": "yes"}:
        job = GitHub(work).run(run="true", **wrong)
        assert not job.passed and f"::error title=buildstat::{next(iter(wrong))}" in job.log


@pytest.fixture
def runner(programs):
    """An unprivileged user, whose sudo notes its command, and reads its status from a file."""
    with Workspace(programs, unprivileged=True) as work:
        if work.run("test", "-x", ROOT / "packaging/action.sh", check=False).returncode != 0:
            pytest.skip("other users cannot read the checkout")
        script = '#!/bin/sh\necho sudo "$@" >asked\nexit $(cat status)\n'
        sudo = work.write("bin/sudo", script, 0o755)
        for name in "buildstat", "buildstat-bpf":
            shutil.copy(BUILD / name, sudo.parent)
        work.env["PATH"] = f"{sudo.parent}:{work.env['PATH']}"
        yield work


@pytest.mark.parametrize("sudo_status", [0, 1])
def test_the_helper_is_a_copy_that_lasts_only_for_the_build(runner, sudo_status):
    runner.write("status", str(sudo_status))
    job = GitHub(runner).run(run="readlink /proc/$PPID/exe >program; false", ebpf="true")
    folder = job.values["steps.prepare.outputs.helper"]
    asked = f"sudo -n setcap cap_bpf,cap_perfmon+ep {folder}/buildstat-bpf\n"
    assert (runner.path / "asked").read_text() == asked
    assert (runner.path / "program").read_text() == f"{folder}/buildstat\n"
    # Even where sudo succeeds, the helper has got no capabilities.
    assert "could not be set up" in job.log and "exit 1" in job.summary
    assert not list(job.temporary.glob("**/buildstat-bpf"))


def test_with_a_real_setcap_the_build_is_recorded_with_ebpf(runner, programs):
    if not runner.user or os.statvfs(runner.home).f_flag & os.ST_NOSUID:
        pytest.skip("giving capabilities needs root, and a folder that is not mounted nosuid")
    with Workspace(programs, method="bpf") as as_root:
        as_root.require_method()
    runner.run("mkfifo", "asked", "status")

    def answer_as_root():
        command = (runner.path / "asked").read_text().split()[2:]
        run = runner.run(*command, user=0, group=0, check=False)
        (runner.path / "status").write_text(str(run.returncode))

    threading.Thread(target=answer_as_root, daemon=True).start()
    job = GitHub(runner).run(run="true", ebpf="true")
    assert job.passed and "::warning" not in job.log, job.log
    assert job.report()["capture"]["method"] == "bpf"
    assert not list(job.temporary.glob("**/buildstat-bpf"))


def test_the_gitlab_job_keeps_a_history_and_reports_a_failed_build(work):
    build, page = GITLAB["build"], GITLAB["buildstat-page"]
    work.write("buildstat.yml", "budget: {regression: {wall: 1000000%}}\n")
    for job, status in enumerate([0, 0, 0, 2]):
        work.write("Makefile", f"all:\n\texit {status}\n")
        shutil.rmtree(work.path / "buildstat", ignore_errors=True)
        env = {"HISTORY_RUNS": "2", "CI_JOB_ID": str(job), "CI_COMMIT_SHA": f"commit{job}"}
        run = work.run("sh", "-ec", "\n".join(build["script"]), env=env, check=False)
        assert run.returncode == status, run.stderr
        assert ("Within budget" in run.stdout) == (job in (1, 2))
        assert f"exit {status}" in (work.path / page["artifacts"]["paths"][0]).read_text()
        assert (work.path / build["artifacts"]["reports"]["metrics"]).exists()
    kept = json.loads(work.run("buildstat", "trend", *build["cache"]["paths"], "-f", "json").stdout)
    assert [run["labels"]["commit"] for run in kept["runs"]] == ["commit1", "commit2"]
