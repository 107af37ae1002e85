"""Holds what buildstat says of a recording against the ground truth."""

import bisect
import enum
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from advice.build import CORES, Build, Setting
from advice.store import NotMeasured, Recording, Store
from advice.tree import Timing
from limits import MIB
from workloads import LINUX

GAIN_TOLERANCE = 0.10
WORTHWHILE_GAIN = 0.20
# Two runs of one build differ by about this much. A smaller change is none.
NOISE = 0.04
SAFE_JOBS_SHARE = 0.75
# The search for the highest -j that fits ends here.
MOST_TRIED_JOBS = 15
# A -j that is killed only now and then does not fit.
FITTING_RUNS = 3
# Reading a page in again costs about half a millisecond, so this many take a tenth of the time.
THRASHING_FAULTS_PER_S = 200
# A limit that no build nears, for a run that starts as cold as the others.
AMPLE_MIB = 4096
OBSERVED_FILES = "all", "declared"


class Kind(enum.Enum):
    GAIN = enum.auto()
    HARM = enum.auto()
    MISSED_GAIN = enum.auto()
    CURE_NAMED = enum.auto()
    NO_FALSE_CURE = enum.auto()
    SCALING_OBSERVED = enum.auto()
    SCALING_UNSEEN = enum.auto()
    SAFE_JOBS_FITS = enum.auto()
    SAFE_JOBS_USEFUL = enum.auto()
    SIZE = enum.auto()
    UNTRIED = enum.auto()


@dataclass(frozen=True)
class Trial:
    kind: Kind
    text: str
    passed: bool = True  # where the target is for all trials together, it goes by `value`
    value: float | None = None  # the larger, the worse
    busy: bool = False


def wall_at_speed(timing: Timing, cpu_s: float) -> float:
    """Its wall time, had the same work taken `cpu_s`. Time asleep does not drift."""
    computing_s = min(timing.wall_s, timing.cpu_s)
    return timing.wall_s + computing_s * (cpu_s / timing.cpu_s - 1)


def fits(timing: Timing, ample: Timing) -> bool:
    allowed = THRASHING_FAULTS_PER_S * max(ample.cpu_s, ample.wall_s)
    return timing.status == 0 and timing.major_faults - ample.major_faults < allowed


def names_fault(build: Build, row: Any) -> bool:
    """The row is a remedy or a finding."""
    words = f"{row['text']} {row.get('remark') or ''}"
    return build.fix is not None and re.search(build.fix.pattern, words) is not None


def changed_fields(old: Setting, new: Setting) -> set[str]:
    return {name for name, value in vars(new).items() if value != getattr(old, name)}


class Judge:
    """The trials of one recording."""

    def __init__(self, store: Store, recording: Recording) -> None:
        self.store = store
        self.build = store.build
        self.recording = recording
        self.setting = recording.setting
        self.report = recording.report
        self.ended_well = recording.timing.status == 0

    def trials(self) -> Iterator[Trial]:
        if self.build.cure:
            yield from self.cure_trials()
        if self.setting in self.build.twins:
            return
        # A stretched build's reruns are slow, and say little that its predictions do not.
        if not self.build.stretched:
            followed = [(remedy, self.follow(remedy)) for remedy in self.report["remedies"]]
            for remedy, changed in followed:
                yield from self.remedy_trials(remedy, changed)
            advised = [s for remedy, s in followed if s and self.promises_gain(remedy)]
            for changed in self.obvious_changes():
                yield self.missed_gain_trial(changed, advised)
        for jobs in self.build.predicted_jobs:
            yield self.scaling_trial(jobs)
        for memory_mib in self.build.tight_mib:
            yield from self.safe_jobs_trials(memory_mib)
        if self.build.package == LINUX:
            size = self.recording.path.stat().st_size / self.report["totals"]["processes"]
            yield Trial(Kind.SIZE, f"{size:.0f} bytes a process", value=size)

    def cure_trials(self) -> Iterator[Trial]:
        cures = [row for row in self.report["findings"] if "fix" in row["evidence"]]
        wanted = "" if self.setting in self.build.twins else self.build.cure
        busy = self.recording.timing.busy
        false = " ".join(row["text"] for row in cures if row["id"] != wanted)
        yield Trial(Kind.NO_FALSE_CURE, false or "none", not false, busy=busy)
        if wanted:
            found = " ".join(row["text"] for row in cures if row["id"] == wanted)
            named = bool(found) and any(names_fault(self.build, r) for r in self.report["remedies"])
            yield Trial(Kind.CURE_NAMED, found or f"no {wanted}", named, busy=busy)

    def follow(self, remedy: Any) -> Setting | None:
        """What its reader would run, or None if that cannot be tried here."""
        # The truth is timed without buildstat, where a governor's -j would be killed.
        if remedy["govern"]:
            return None
        # buildstat may see another -j than the one given, as under a pool. Only changes count.
        seen = self.recording.ask("predict", "--cpus", self.report["host"]["cpus"])["machine"]
        changes: dict[str, Any] = {}
        if remedy["cpus"] != seen["cpus"]:
            if remedy["cpus"] not in range(1, CORES + 1):
                return None
            changes["cpus"] = int(remedy["cpus"])
        if remedy["memory_bytes"] != seen["memory_bytes"]:
            changes["memory_mib"] = (remedy["memory_bytes"] or 0) // MIB
        if remedy["jobs"] != seen["jobs"]:
            commands = self.build.command + (self.build.fix.command if self.build.fix else "")
            if remedy["jobs"] is None or "{jobs}" not in commands:
                return None
            changes |= {"jobs": remedy["jobs"], "fixed": "{jobs}" not in self.build.command}
        elif remedy["inner_jobs"] and not self.build.fix and "{jobs}" in self.build.command:
            # Such a build hands its number on to the tool, perhaps in a way that does not show.
            changes["jobs"] = remedy["inner_jobs"]
        if names_fault(self.build, remedy):
            changes["fixed"] = True
        return replace(self.setting, **changes) if changes else None

    def promised_gain(self, remedy: Any) -> float | None:
        if remedy["wall_s"] is None:
            return None
        return float(1 - remedy["wall_s"] / self.report["totals"]["wall_s"])

    def promises_gain(self, remedy: Any) -> bool:
        """A remedy without a figure is still advice."""
        promised = self.promised_gain(remedy)
        return promised is None or promised >= NOISE

    def real_gain(self, changed: Setting) -> tuple[float, bool]:
        """And whether the host was busy. A build that fails has an endless wall time."""
        before, after = self.store.truth(self.setting), self.store.truth(changed)
        busy = before.busy or after.busy or self.recording.timing.busy
        if after.status != 0:
            return float("-inf"), busy
        if before.status != 0:
            return 1, busy
        if changed.fixed and self.build.fix and self.build.fix.changes_work:
            return 1 - after.wall_s / before.wall_s, busy
        return 1 - wall_at_speed(after, before.cpu_s) / before.wall_s, busy

    def remedy_trials(self, remedy: Any, changed: Setting | None) -> Iterator[Trial]:
        if changed is None:
            yield Trial(Kind.UNTRIED, f"'{remedy['text']}'")
            return
        name = f"'{remedy['text']}' as {changed}"
        real, busy = self.real_gain(changed)
        failed = self.store.truth(changed).status != 0
        outcome = "fails" if failed else f"gains {real:.0%}" if self.ended_well else "succeeds"
        if self.promises_gain(remedy):
            yield Trial(Kind.HARM, f"{name} {outcome}", real > -NOISE, busy=busy)
        if (promised := self.promised_gain(remedy)) is not None and not failed:
            miss = abs(promised - real)
            text = f"{name} promises {promised:.0%}, {outcome}"
            yield Trial(Kind.GAIN, text, miss <= GAIN_TOLERANCE, miss, busy)

    def obvious_changes(self) -> Iterator[Setting]:
        setting = self.setting
        if setting.memory_mib:
            yield replace(setting, memory_mib=0)
        elif "{jobs}" in self.build.command and not self.build.cure:
            # More jobs can gain no more than the cores' idle share.
            truth = self.store.truth(setting)
            if 1 - truth.cpu_s / (setting.cpus * truth.wall_s) >= WORTHWHILE_GAIN:
                yield replace(setting, jobs=2 * setting.jobs)
        if setting.cpus < CORES:
            yield replace(setting, cpus=CORES, jobs=max(setting.jobs, CORES))
        if self.build.fix:
            yield replace(setting, fixed=True)

    def missed_gain_trial(self, changed: Setting, advised: list[Setting]) -> Trial:
        """A remedy covers a change if it alters the same things, or for a -j, only that."""
        wanted = changed_fields(self.setting, changed)
        offered = [changed_fields(self.setting, setting) for setting in advised]
        if wanted == {"jobs"}:
            told = wanted in offered
        else:
            told = any(wanted - {"jobs"} <= fields for fields in offered)
        if changed.fixed:
            told = told or any(names_fault(self.build, row) for row in self.report["findings"])
        real, busy = self.real_gain(changed)
        outcome = f"gains {real:.0%}" if self.ended_well else "succeeds" if real > 0 else "fails"
        text = f"{changed} {outcome}, and was {'' if told else 'not '}advised"
        passed = told or real < WORTHWHILE_GAIN
        return Trial(Kind.MISSED_GAIN, text, passed, None if told else max(real, 0), busy)

    def scaling_trial(self, jobs: int) -> Trial:
        truth = self.store.truth(replace(self.setting, jobs=jobs))
        if self.build.stretched:
            cpus, real_s = jobs, truth.wall_s
        else:
            cpus, real_s = self.setting.cpus, wall_at_speed(truth, self.report["totals"]["cpu_s"])
        answer = self.recording.ask("predict", "--cpus", cpus, "--jobs", jobs)
        files = self.report["capture"].get("files", "none")
        kind = Kind.SCALING_OBSERVED if files in OBSERVED_FILES else Kind.SCALING_UNSEEN
        busy = truth.busy or self.recording.timing.busy
        if answer["wall_s"] is None:
            return Trial(kind, f"-j{jobs} got no prediction", False, float("inf"), busy)
        error = answer["wall_s"] / real_s - 1
        text = (
            f"-j{jobs} takes {real_s:.2f} s, predicted {answer['wall_s']:.2f} ({error:+.0%}; "
            f"{answer['low_s']:.2f} to {answer['high_s']:.2f}), files {files}"
        )
        return Trial(kind, text, answer["low_s"] <= real_s <= answer["high_s"], abs(error), busy)

    def safe_jobs_trials(self, memory_mib: int) -> Iterator[Trial]:
        ample = self.store.truth(Setting(CORES, memory_mib=AMPLE_MIB))
        runs = [ample]

        def overflows(jobs: int) -> bool:
            for rerun in range(FITTING_RUNS):
                runs.append(self.store.truth(Setting(jobs, memory_mib=memory_mib), rerun))
                if not fits(runs[-1], ample):
                    return True
            return False

        highest = bisect.bisect_left(range(1, MOST_TRIED_JOBS + 1), True, key=overflows)
        if highest in (0, MOST_TRIED_JOBS):
            raise NotMeasured(f"{memory_mib} MiB must fit some -j, but not all")
        machine = "--cpus", CORES, "--memory", f"{memory_mib}M"
        safe = self.recording.ask("predict", *machine)["safe_jobs"] or 0
        text = f"safe_jobs in {memory_mib} MiB is {safe}, and -j{highest} fits"
        busy = any(run.busy for run in [*runs, self.recording.timing])
        yield Trial(Kind.SAFE_JOBS_FITS, text, safe <= highest, busy=busy)
        # After a kill the peaks are unknown, so caution is right.
        if self.ended_well:
            useful = safe >= SAFE_JOBS_SHARE * highest
            yield Trial(Kind.SAFE_JOBS_USEFUL, text, useful, max(1 - safe / highest, 0), busy)
