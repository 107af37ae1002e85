"""The targets, and the table of how far they are met."""

import math
import statistics
from dataclasses import dataclass

from advice.trials import Kind, Trial


@dataclass(frozen=True)
class Target:
    kind: Kind
    claim: str
    passing_share: float = 0
    median: float = math.inf
    worst: float = math.inf
    value_format: str = ".0%"

    def __str__(self) -> str:
        limits = {"median": self.median, "worst": self.worst}
        parts = [f"{name} {v:{self.value_format}}" for name, v in limits.items() if v < math.inf]
        return ", ".join(parts) or f"{self.passing_share:.0%} pass"

    def accepts(self, trial: Trial) -> bool:
        return trial.passed if self.passing_share else (trial.value or 0) <= self.worst


TARGETS = [
    Target(Kind.GAIN, "a promised gain is within 10 points", 0.95),
    Target(Kind.HARM, "advice neither slows the build nor is killed", 1),
    Target(Kind.MISSED_GAIN, "a gain of 20% is advised", 1),
    Target(Kind.CURE_NAMED, "a flag at fault is a finding and a remedy", 1),
    Target(Kind.NO_FALSE_CURE, "no cure is offered that would not help", 1),
    Target(Kind.SCALING_OBSERVED, "another -j, files observed: error", median=0.05, worst=0.15),
    Target(Kind.SCALING_UNSEEN, "another -j, order unseen: the range holds", 0.9),
    Target(Kind.SAFE_JOBS_FITS, "safe_jobs is not too high", 1),
    Target(Kind.SAFE_JOBS_USEFUL, "safe_jobs is 3/4 of what fits", 0.9),
    Target(Kind.SIZE, "the kernel's recording: bytes a process", worst=1000, value_format=".0f"),
]
ROW = "{:45}{:>22}{:>11}{:>8}{:>7}  {}"


def print_row(target: Target, trials: list[Trial], needs_trials: bool) -> bool:
    passed = sum(map(target.accepts, trials))
    values = [trial.value for trial in trials if trial.value is not None]
    # The kernel is in only one of the sets.
    may_be_empty = not needs_trials or target.kind == Kind.SIZE
    met = passed >= target.passing_share * len(trials) and (bool(trials) or may_be_empty)
    figures = ["-", "-"]
    if values:
        median, worst = statistics.median(values), max(values)
        met = met and median <= target.median and worst <= target.worst
        figures = [f"{value:{target.value_format}}" for value in (median, worst)]
    count = f"{passed} of {len(trials)}" if trials else "no trial"
    print(ROW.format(target.claim, str(target), count, *figures, "" if met else "MISSED").rstrip())
    return met


def print_scores(trials: list[tuple[str, Trial]], verbose: bool, needs_trials: bool) -> bool:
    """Each trial comes with its recording's name. Those that fail are always listed."""
    for target in TARGETS:
        shown = [
            f"  {'ok  ' if target.accepts(t) else 'MISS'} {name}: {t.text}{' [busy]' * t.busy}"
            for name, t in trials
            if t.kind == target.kind and (verbose or not target.accepts(t))
        ]
        if shown:
            print(target.claim, *shown, "", sep="\n")
    untried = [f"  {name}: {t.text}" for name, t in trials if t.kind == Kind.UNTRIED]
    if verbose and untried:
        print("remedies that cannot be tried here", *untried, "", sep="\n")

    print(ROW.format("", "target", "passed", "median", "worst", "").rstrip())
    met = [
        print_row(target, [t for _, t in trials if t.kind == target.kind], needs_trials)
        for target in TARGETS
    ]
    print("The two targets for overhead are not judged here: see `make bench`.")
    print(f"Remedies that cannot be tried here: {len(untried)}.")
    if busy := sum(trial.busy for _, trial in trials):
        print(f"Trials that rest on timings from a busy host: {busy}.")
    return all(met)
