"""Draws histories from a pool of runs, and counts the steps that `buildstat trend` gets right."""

import random
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from query import ask

from .pools import FILE, HEADER, PLAIN, VARIANTS, recording
from .projects import PROJECTS

HISTORY_COMMITS = 30
FOUND_GOAL = 0.9


@dataclass
class Tally:
    histories: int = 0
    right: int = 0  # the planted step and no other, or no step where none is planted
    named: int = 0  # of those, with the cause `work` and the planted file first
    with_growth: int = 0
    ratios: list[float] = field(default_factory=list)


class Pool:
    def __init__(self, buildstat: Path, name: str, folder: Path, verbose: bool) -> None:
        self.buildstat, self.name, self.folder, self.verbose = buildstat, name, folder, verbose
        self.commits = len(list(folder.glob(f"*-{PLAIN}.buildstat")))
        self.starts = range(self.commits - HISTORY_COMMITS + 1)

    def trend(self, variants: list[str], start: int) -> Any:
        paths = [recording(self.folder, each, start + at) for at, each in enumerate(variants)]
        return ask(self.buildstat, "trend", *paths)

    def cpu_times(self, variant: str) -> list[float]:
        return [run["cpu_s"] for run in self.trend([variant] * self.commits, 0)["runs"]]

    def planted_ratio(self, variant: str) -> float:
        """Each commit's two runs were seconds apart, so this owes nothing to `trend`'s method."""
        pairs = zip(self.cpu_times(variant), self.cpu_times(PLAIN))
        return statistics.median(planted / plain for planted, plain in pairs)

    def judge(self, tally: Tally, variants: list[str], start: int, expected: list[int]) -> Any:
        answer = self.trend(variants, start)
        found = [step["run"] for step in answer["steps"]]
        tally.histories += 1
        tally.right += found == expected
        tally.with_growth += bool(answer["growth"])
        if self.verbose and (found != expected or answer["growth"]):
            seen = [(s["run"], s["metric"], s["ratio"]) for s in answer["steps"] + answer["growth"]]
            print(f"{self.name} {variants[-1]} from {start}: planted {expected}, found {seen}")
        return answer["steps"][0] if expected and found == expected else None

    def score_steps(self, variant: str) -> Tally:
        """One history for each commit at which there can be a step, the last one included."""
        tally, chance, project = Tally(), random.Random(variant), PROJECTS[self.name]
        culprit = Path({HEADER: project.header, FILE: project.file}[variant]).name
        for at in range(1, HISTORY_COMMITS):
            variants = [PLAIN] * at + [variant] * (HISTORY_COMMITS - at)
            if step := self.judge(tally, variants, chance.choice(self.starts), [at]):
                files = [Path(path).name for path in step["files"]]
                tally.named += step["cause"] == "work" and files[:1] == [culprit]
                tally.ratios.append(step["cpu_ratio"])
        return tally

    def score_flat(self) -> Tally:
        tally = Tally()
        for variant in VARIANTS:
            for start in self.starts:
                self.judge(tally, [variant] * HISTORY_COMMITS, start, [])
        return tally

    def score(self) -> bool:
        times, met = self.cpu_times(PLAIN), True
        print(f"{self.name}: the plain runs took {min(times):.2f} to {max(times):.2f} s of CPU")
        for variant in HEADER, FILE:
            tally = self.score_steps(variant)
            met &= tally.right >= FOUND_GOAL * tally.histories
            sizes = sorted(tally.ratios) or [float("nan")]
            print(
                f"  {variant:7}{self.planted_ratio(variant):.3f}x: that commit alone in"
                f" {tally.right} of {tally.histories}, file named in {tally.named}, given as"
                f" {sizes[0]:.2f}x to {sizes[-1]:.2f}x; growth in {tally.with_growth}"
            )
        flat = self.score_flat()
        print(f"  flat   no step in {flat.right} of {flat.histories}; growth in {flat.with_growth}")
        return met and flat.right == flat.histories
