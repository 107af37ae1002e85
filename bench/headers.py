#!/usr/bin/python3
"""Holds `buildstat headers` against what headers and precompiled headers really cost and gain."""

import argparse
import contextlib
import hashlib
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from header_projects import SETS, Project
from interleave import Command, Timing, time_in_turns
from query import ask
from workloads import BENCH, Tree

JOBS = 2
OURS, REAL, LEAST_HITS = 5, 10, 4
GAIN_TOLERANCE = 1 / 3
# Long beside refilling a core's caches, and short beside changes in the host's speed.
TURN_S = 0.1
ROUNDS = 3
# A busy host only ever adds to a time, so the least of a few is taken.
TIMINGS_PER_HEADER = 2
OUTPUT_OPTIONS = "-o", "-MF", "-MT", "-MQ"


@dataclass(frozen=True)
class Compile:
    directory: str
    source: str
    flags: tuple[str, ...]  # from the compiler's name on
    cpu_s: float


def compile_of(invocation: Any) -> Compile:
    words, source = invocation["command"], invocation["inputs"][0]
    flags = [
        word
        for before, word in zip(["", *words], words)
        if not {before, word} & set(OUTPUT_OPTIONS)
        and not word.startswith("-M")
        and Path(word).name != Path(source).name
    ]
    return Compile(invocation["directory"], source, tuple(flags), invocation["cpu_s"])


def clean_build(tree: Tree, turn_s: float) -> Command:
    tree.clean()
    tree.shell("find . -name '*.gch' -delete")
    return Command(tree.command(JOBS), tree.directory, tree.environment, turn_s)


class Trial:
    """The runs of one project. Each result is kept on disk."""

    def __init__(self, project: Project, buildstat: Path, record_again: bool) -> None:
        self.project = project
        self.buildstat = buildstat
        self.tree = project.workload.tree("headers")
        self.kept = BENCH / "headers" / f"{project.workload.name}.kept"
        self.kept.mkdir(exist_ok=True)
        self.recording = self.kept / "build.buildstat"
        if record_again or not self.recording.exists():
            partial = self.recording.with_suffix(".partial")
            build = clean_build(self.tree, TURN_S).words
            self.tree.shell(shlex.join([str(buildstat), "-q", "-o", str(partial), "--", *build]))
            partial.replace(self.recording)
        self.answer = self.ask("headers")

    def ask(self, subcommand: str) -> Any:
        return ask(self.buildstat, subcommand, self.recording)

    def once(self, question: object, measure: Callable[[], Any], again: bool = False) -> Any:
        path = self.kept / f"{hashlib.sha256(repr(question).encode()).hexdigest()[:16]}.json"
        if again or not path.exists():
            path.write_text(json.dumps(measure()))
        return json.loads(path.read_text())

    def cpu_s(self, command: Sequence[str], directory: str) -> float:
        process = subprocess.Popen(
            command, cwd=directory, env=self.tree.environment, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        return float(usage.ru_utime + usage.ru_stime)

    def headers_read(self, compile: Compile) -> list[str]:
        rule = subprocess.check_output(
            [*compile.flags, "-M", compile.source],
            cwd=compile.directory,
            env=self.tree.environment,
            text=True,
        )
        names = re.split(r"[\s\\]+", rule.split(":", 1)[1].strip())[1:]
        return [os.path.realpath(Path(compile.directory, name)) for name in names]

    def include_s(self, compile: Compile, *headers: str) -> float:
        """What a source takes that only includes these. Errors do not stop the compiler."""
        source = self.kept / f"only{Path(compile.source).suffix}"
        source.write_text("".join(f"#include {header}\n" for header in headers if header))
        quiet = "-w", "-fno-diagnostics-show-caret", "-S", "-o", "/dev/null"
        command = [*compile.flags, f"-iquote{Path(compile.source).parent}", *quiet, str(source)]
        return float(
            self.once(
                (compile.flags, headers),
                lambda: min(
                    self.cpu_s(command, compile.directory) for _ in range(TIMINGS_PER_HEADER)
                ),
            )
        )

    def real_costs(self) -> dict[str, float]:
        """Of the direct headers that may be among the costliest, and of those that we put first."""
        readers: dict[str, list[Compile]] = {}
        for invocation in self.ask("report")["invocations"]:
            if invocation["kind"] == "compile" and invocation["phase"] == "compile":
                each = compile_of(invocation)
                for path in self.once((each.flags, each.source), lambda: self.headers_read(each)):
                    readers.setdefault(path, []).append(each)
        direct = [row["path"] for row in self.answer["headers"] if row["direct"]]
        # No header takes longer than the quickest compile that reads it.
        bounds = {
            path: len(compiles) * min(each.cpu_s for each in compiles)
            for path in direct
            if (compiles := readers.get(os.path.realpath(path)))
        }
        costs: dict[str, float] = {}
        prelude = self.project.prelude
        for path in sorted(bounds, key=lambda path: -bounds[path]):
            if path in direct[:OURS] or sum(s > bounds[path] for s in costs.values()) < REAL:
                compiles = readers[os.path.realpath(path)]
                usual = statistics.mode(each.flags for each in compiles)
                each = next(each for each in compiles if each.flags == usual)
                before = "" if prelude.strip('"<>') == Path(path).name else prelude
                once_s = self.include_s(each, before, f'"{path}"') - self.include_s(each, before)
                costs[path] = once_s * len(compiles)
        return costs

    @contextlib.contextmanager
    def edited(self) -> Iterator[None]:
        """With the suggested lines added, word for word."""
        texts: dict[Path, str] = {}
        script = self.kept / "precompile.cmake"
        for target in self.answer["precompiled_headers"]:
            for edit in target["edits"]:
                folder = edit["place"].partition("makefile of ")[2]
                path = Path(edit["path"] or (f"{folder}/Makefile" if folder else str(script)))
                texts[path] = texts.get(path, "") + "\n".join(["", *edit["lines"], ""])
        originals = {path: path.read_text() if path.exists() else "" for path in texts}
        hook = self.kept / "hook.cmake"
        hook.write_text(f'cmake_language(DEFER CALL include "{script}" OPTIONAL)\n')
        try:
            for path, text in texts.items():
                path.write_text(originals[path] + text)
            if script in texts:
                self.tree.shell(f"cmake -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES={hook} .")
            yield
        finally:
            for path, text in originals.items():
                path.write_text(text)
            if script in texts:
                self.tree.shell("cmake .")

    def time_edits(self, rounds: int) -> list[list[dict[str, Any]]]:
        """For each round, of a tree without them and of the one with them."""
        plain = self.project.workload.tree("headers-plain")
        ratio = self.answer["precompiled_wall_s"] / self.answer["wall_s"]
        timings = []
        with self.edited():
            for _ in range(rounds):
                builds = clean_build(plain, TURN_S), clean_build(self.tree, ratio * TURN_S)
                before, after = time_in_turns(builds)
                ratio = after.wall_s / before.wall_s
                timings.append([asdict(before), asdict(after)])
        return timings


def score_ranking(trial: Trial, verbose: bool) -> tuple[bool, str]:
    costs = trial.real_costs()
    real = sorted(costs, key=lambda path: -costs[path])
    ours = {row["path"]: row["parse_s"] for row in trial.answer["headers"]}
    first = list(ours)[:OURS]
    for path in dict.fromkeys(real[:REAL] + first) if verbose else ():
        print(
            f"  {list(ours).index(path) + 1:3} {ours[path]:6.2f} s, really"
            f" {real.index(path) + 1:3} {costs[path]:6.2f} s  {path}",
            file=sys.stderr,
        )
    hits = len(set(first) & set(real[:REAL]))
    ratio = statistics.median(ours[path] / costs[path] for path in real[:REAL])
    return hits >= LEAST_HITS, f"{hits} of {OURS} | {ratio:.2f}"


def score_gain(trial: Trial, rounds: int, again: bool) -> tuple[bool, str]:
    """On a busy host only CPU time can be compared."""
    answer, targets = trial.answer, trial.answer["precompiled_headers"]
    if not targets:
        return True, "none suggested | -"
    question = rounds, [target["edits"] for target in targets]
    timings = trial.once(question, lambda: trial.time_edits(rounds), again)
    pairs = [(Timing(**before), Timing(**after)) for before, after in timings]
    if any(before.busy for before, _ in pairs):
        saved_s = sum(target["saved_cpu_s"] for target in targets)
        promised = saved_s / trial.ask("report")["totals"]["cpu_s"]
        gains = [1 - after.cpu_s / before.cpu_s for before, after in pairs]
        of = "CPU time, on a busy host"
    else:
        promised = 1 - answer["precompiled_wall_s"] / answer["wall_s"]
        gains = [1 - after.wall_s / before.wall_s for before, after in pairs]
        of = "wall time"
    real = statistics.median(gains)
    cells = f"{promised:.1%} | {real:.1%} ({min(gains):.1%} to {max(gains):.1%}) of {of}"
    return abs(real - promised) <= GAIN_TOLERANCE * promised, cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("buildstat", type=Path)
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=list(SETS))
    parser.add_argument("--projects", nargs="+", help="only these")
    parser.add_argument("--record", action="store_true", help="record, and time the gains, again")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="of timing each gain")
    parser.add_argument("--no-gains", action="store_true", help="try no precompiled header")
    parser.add_argument("--verbose", action="store_true", help="list the costliest headers")
    options = parser.parse_args()

    print("| set | project | in the real top ten | estimate / real | promised | gained | |")
    print("|---|---|--:|--:|--:|---|---|")
    missed = False
    for name in options.sets:
        for project in SETS[name]:
            if options.projects and project.workload.name not in options.projects:
                continue
            trial = Trial(project, options.buildstat.resolve(), options.record)
            ranks, ranking = score_ranking(trial, options.verbose)
            gains, gain = True, "- | -"
            if not options.no_gains:
                gains, gain = score_gain(trial, options.rounds, options.record)
            missed |= not (ranks and gains)
            result = "met" if ranks and gains else "missed"
            cells = name, project.workload.name, ranking, gain, result
            print(f"| {' | '.join(cells)} |", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
