"""Scores how `check` and `compare` tell heavier code from a slower machine, on real edits."""

import contextlib
import itertools
import os
import shutil
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from checkouts import Checkout, Edit, Growths, Project, Sizes, calibrate, check_out
from interference import busy_neighbours, slower_cores
from query import ask
from users import AS_USER, NOBODY

BUDGET = "budget: {regression: {cpu: 10%, invocation: {cpu: 50%}}}\n"
# The first is the least that must be caught.
GROWTHS = Growths(header=0.15, file=1.05, of_file_alone=True)
# The least share of each measure that must be right. The rest are shown, and have no target.
TARGETS = {
    "header: caught and named": 0.95,
    "doubled file: caught": 0.95,
    "rerun: no false alarm": 0.99,
    "slower cores or more work": 0.95,
}
# The machine's own drift can undo a planted slowdown, and then there is nothing to tell apart.
LEAST_SLOWDOWN = 1.15


@dataclass(frozen=True)
class Run:
    kind: str
    edit: Edit = Edit()
    neighbours: int = 0
    slow: bool = False


PLAIN = Run("plain")
HEADER = Run("header", Edit(header=1))
DOUBLED = Run("doubled", Edit(file=1))
COMMENT = Run("comment", Edit(comment=1))
# Like runs are kept apart, so that the machine's drift falls between them.
SCHEDULE = (
    *(PLAIN, HEADER, DOUBLED, PLAIN, Run("neighbour", neighbours=2), COMMENT),
    *(HEADER, Run("slow", slow=True), PLAIN, Run("header-more", Edit(header=2))),
    *(Run("slow-comment", Edit(comment=1), slow=True), DOUBLED, HEADER, PLAIN),
    Run("light", Edit(light=1)),
)


def record(
    buildstat: Path, checkout: Checkout, sizes: Sizes, run: Run, user: str, to: Path
) -> None:
    checkout.prepare(run.edit, sizes)
    subprocess.run(["chown", "-R", str(NOBODY), checkout.tree.directory], check=True)
    scratch = checkout.tree.directory / "planted.buildstat"
    with busy_neighbours(run.neighbours), slower_cores() if run.slow else contextlib.nullcontext():
        checkout.record([*AS_USER[user], buildstat, "-q", "-o", scratch])
    shutil.move(scratch, to)


class Score:
    """Whether each trial was right, by measure and then by project and user."""

    def __init__(self) -> None:
        self.trials: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
        self.growths: dict[tuple[str, str], list[float]] = defaultdict(list)

    def show(self) -> bool:
        """Whether every target is met. One that was never tried is not."""
        for (project, kind), growths in sorted(self.growths.items()):
            print(
                f"{project:20}{kind:14}work {statistics.mean(growths):+6.1%}, "
                f"from {min(growths):+6.1%} to {max(growths):+6.1%}"
            )
        met = set()
        for measure, groups in self.trials.items():
            trials = list(itertools.chain(*groups.values()))
            if sum(trials) >= TARGETS.get(measure, 0) * len(trials):
                met.add(measure)
            misses = [f"{name} {len(g) - sum(g)}" for name, g in groups.items() if not all(g)]
            print(
                f"{measure:40}{sum(trials):4} of {len(trials):<4}"
                f"{'' if measure in met else 'MISSED':7}{', '.join(misses)}"
            )
        return met >= TARGETS.keys()


class Judge:
    """Sets the recordings of one project and user against each other."""

    def __init__(self, buildstat: Path, project: Project, folder: Path, score: Score) -> None:
        self.buildstat, self.project, self.folder, self.score = buildstat, project, folder, score
        self.name = f"{project.workload.name} as {folder.name}"
        self.budget = folder / "budget.yml"
        self.budget.write_text(BUDGET)

    def runs(self, *kinds: str) -> list[Path]:
        return sorted(path for kind in kinds for path in self.folder.glob(f"??-{kind}.buildstat"))

    def count(self, measure: str, right: bool) -> None:
        self.score.trials[measure][self.name].append(right)

    def check(self, build: Path, baseline: Path) -> Any:
        """A broken budget is an answer too, though its exit status is not 0."""
        options = "--budget", self.budget, "--baseline", baseline
        return ask(self.buildstat, "check", build, *options, check=False)

    def against(self, baseline: Path, suffix: str) -> None:
        header, file = (Path(path).name for path in (self.project.header, self.project.file))
        for build in self.runs("header", "header-more"):
            answer = self.check(build, baseline)
            named = [Path(each["path"]).name for each in answer["files"]]
            caught = answer["limits"][0]["result"] == "broken"
            self.count("header: caught and named" + suffix, caught and named == [header])
        for build in self.runs("doubled"):
            offenders = self.check(build, baseline)["limits"][1]["offenders"]
            named = [offender["name"] for offender in offenders]
            right = bool(named) and all(file in name for name in named)
            self.count("doubled file: caught" + suffix, right)
        for build in self.runs("comment", "slow-comment"):
            self.count("comment: no false alarm" + suffix, self.check(build, baseline)["passed"])
        for build in self.runs("light"):
            self.count("light header: no alarm" + suffix, self.check(build, baseline)["passed"])

    def reruns(self) -> None:
        for build, baseline in itertools.permutations(self.runs("plain", "neighbour", "slow"), 2):
            self.count("rerun: no false alarm", self.check(build, baseline)["passed"])

    def causes(self, baseline: Path) -> None:
        for build in self.runs("comment", "slow", "slow-comment", "light", "header", "header-more"):
            answer = ask(self.buildstat, "compare", baseline, build)
            parts = answer["causes"]
            kind = build.stem.split("-", 1)[1]
            self.score.growths[self.project.workload.name, kind].append(answer["work_ratio"] - 1)
            if "header" in kind:
                self.count("slower cores or more work", parts["work"] > 0)
            elif "slow" in kind and answer["wall_ratio"] >= LEAST_SLOWDOWN:
                self.count("slower cores or more work", parts["work"] <= 0 < parts["cpu_speed"])

    def judge(self) -> None:
        self.reruns()
        for baseline in self.runs("plain"):
            self.against(baseline, "")
            self.causes(baseline)
        with tempfile.TemporaryDirectory() as folder:
            for run in self.runs("plain"):
                shutil.copy(run, folder)
            self.against(Path(folder), ", by a folder")


def record_missing(buildstat: Path, project: Project, folder: Path) -> None:
    paths = {
        (index, user): folder / user / f"{index:02}-{run.kind}.buildstat"
        for index, run in enumerate(SCHEDULE)
        for user in AS_USER
    }
    missing = {key: path for key, path in paths.items() if not path.exists()}
    if not missing:
        return
    checkouts = check_out(project, "compare")
    sizes = calibrate(buildstat, checkouts, GROWTHS)
    for (index, user), path in missing.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        record(buildstat, checkouts[index % 2], sizes, SCHEDULE[index], user, path)


def meets_targets(buildstat: Path, projects: Sequence[Project], recordings: Path) -> bool:
    score = Score()
    with tempfile.TemporaryDirectory() as public:
        os.chmod(public, 0o755)
        copy = Path(shutil.copy(buildstat, public))
        for project in projects:
            record_missing(copy, project, recordings / project.workload.name)
    for project, user in itertools.product(projects, AS_USER):
        Judge(buildstat, project, recordings / project.workload.name / user, score).judge()
    return score.show()
