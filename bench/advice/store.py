"""Keeps ground truth and recordings on disk, and measures those that are missing."""

import json
import os
import shutil
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from advice.build import Build, Setting
from advice.tree import HOME, TIMEOUT_S, Timing, Tree
from query import ask
from users import AS_USER, NOBODY

# Stretched builds mostly sleep, and are recorded side by side. They need only a core to be free.
STRETCHED_SPARE_CORES = 1
# A build that thrashes may never end. It is given this many times what one job at a time takes.
THRASHING_SLOWDOWN = 3


class NotMeasured(Exception):
    """A trial lacks the runs that it needs."""


@dataclass(frozen=True)
class Policy:
    buildstat: Path
    recordings: Path
    measure: bool
    reuse_busy: bool
    truth_since_unix_s: float  # what is older is measured again
    recordings_since_unix_s: float
    started_unix_s: float


@dataclass(frozen=True)
class Case:
    """One way to record a build."""

    user: str
    setting: Setting
    with_files: bool

    def __str__(self) -> str:
        return f"{self.user}-{self.setting}{'' if self.with_files else '-no-files'}"


@dataclass(frozen=True)
class Recording:
    buildstat: Path
    path: Path
    setting: Setting
    timing: Timing

    def ask(self, subcommand: str, *options: object) -> Any:
        return ask(self.buildstat, subcommand, self.path, *options)

    @cached_property
    def report(self) -> Any:
        return self.ask("report")


class Store:
    """The runs of one build."""

    def __init__(self, build: Build, policy: Policy) -> None:
        self.build = build
        self.policy = policy

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.build)

    def kept(self, path: Path, since_unix_s: float) -> Timing | None:
        """None if it is to be measured."""
        reason = "is missing"
        if path.exists() and (made_unix_s := path.stat().st_mtime) >= since_unix_s:
            timing = Timing(**json.loads(path.read_text()))
            if not timing.busy or self.policy.reuse_busy:
                return timing
            if made_unix_s >= self.policy.started_unix_s:
                return timing
            reason = "was timed on a busy host"
        if not self.policy.measure:
            raise NotMeasured(f"{path.stem} {reason}")
        return None

    def keep(self, path: Path, timing: Timing) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(asdict(timing)) + "\n")
        partial.replace(path)
        remark = ", busy host" * timing.busy + f", status {timing.status}" * (timing.status != 0)
        print(f"ran {self.build.name} {path.stem}: {timing.wall_s:.1f} s{remark}", flush=True)

    def truth(self, setting: Setting, rerun: int = 0) -> Timing:
        """The build without buildstat."""
        name = f"{setting}-rerun{rerun}" if rerun else str(setting)
        path = HOME / "truth" / self.build.folder_name / f"{name}.json"
        if (timing := self.kept(path, self.policy.truth_since_unix_s)) is None:
            limit_s = self.thrashing_s() if setting.memory_mib else TIMEOUT_S
            timing = self.tree.run(setting, limit_s=limit_s)
            self.check(setting, timing)
            self.keep(path, timing)
        return timing

    def thrashing_s(self) -> float:
        roomy = replace(self.build.recorded[0], memory_mib=0)
        return min(THRASHING_SLOWDOWN * roomy.jobs * self.truth(roomy).wall_s, TIMEOUT_S)

    def cases(self, users: list[str]) -> list[Case]:
        """A stretched build is also recorded without files, which hides the order of its jobs."""
        return [
            Case(user, setting, with_files)
            for with_files in ([True, False] if self.build.stretched else [True])
            for setting in self.build.recorded + self.build.twins
            for user in users
        ]

    def recording(self, case: Case) -> Recording:
        path = self.policy.recordings / self.build.folder_name / f"{case}.buildstat"
        timing_path = path.with_suffix(".json")
        if (timing := self.kept(timing_path, self.policy.recordings_since_unix_s)) is None:
            timing = self.record(case, path)
            self.keep(timing_path, timing)
        return Recording(self.policy.buildstat, path, case.setting, timing)

    def record(self, case: Case, path: Path) -> Timing:
        # The unprivileged user can reach neither the checkout nor the kept recordings.
        folder = self.tree.top / "recorder"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        os.chown(folder, NOBODY, NOBODY)
        program = shutil.copy(self.policy.buildstat, folder)
        options = [] if case.with_files else ["--files", "none"]
        prefix = [*AS_USER[case.user], program, *options, "-q", "-o", str(folder / path.name), "--"]
        timing = self.tree.run(case.setting, prefix, STRETCHED_SPARE_CORES * self.build.stretched)
        self.check(case.setting, timing)
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(folder / path.name, path)
        return timing

    def check(self, setting: Setting, timing: Timing) -> None:
        """Only a lack of memory is a reason to fail."""
        if not setting.memory_mib:
            self.tree.require(timing)
