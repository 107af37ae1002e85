"""Plants known bottlenecks in real builds, and prints how often the verdict names them.

Needs root and two quiet cores. Recordings are kept: a later run records only those that are
missing, and judges them all again. Delete the folder that it names to start afresh.
"""

import argparse
import contextlib
import functools
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bottlenecks import BOTTLENECKS, HALVES, REFERENCE, Bottleneck, Recorder
from query import ask
from users import AS_USER
from workloads import BENCH, BINUTILS, WORKLOADS, Tree

ROOT = Path(__file__).resolve().parents[1]
HOME = BENCH / "verdict"
RECORDINGS = BENCH / "verdict-recordings"
BOUNDS = ("cpu", "memory", "disk", "serial", "contention", "waiting")
TARGET_SHARE = 0.95

# A bottleneck is the truth only if relieving it makes the build this much faster. A third of the
# time is then lost to it, which is as much as twice the CPU would gain on the rest.
LEAST_SLOWDOWN = 1.5

# The guest is emulated and some ten times slower, so it gets the smallest build, and longer.
BUILDS = {"host": ("libiberty", "zlib", "kernel"), "guest": ("zlib",)}
LIMIT_S = {"host": 4.0, "guest": 9.0}
SLOWNESS = {"host": 1, "guest": 10}


def has_swap() -> bool:
    return len(Path("/proc/swaps").read_text().splitlines()) > 1


def record(options: argparse.Namespace, machine: str, folder: Path) -> None:
    # The unprivileged user may be unable to reach the checkout.
    buildstat = Path(shutil.copy(options.buildstat, HOME))
    for user in options.users:
        recorder = Recorder(buildstat, user != "root", LIMIT_S[machine], SLOWNESS[machine])
        for name in options.builds or BUILDS[machine]:
            tree = WORKLOADS[name].tree(HOME.name)
            prefix = f"{machine}.{user}.{name}"
            reference = recorder.reference(tree, folder / f"{prefix}.{REFERENCE}.buildstat")
            for bottleneck in BOTTLENECKS:
                recording = folder / f"{prefix}.{bottleneck.name}.buildstat"
                wanted = not options.bottlenecks or bottleneck.name in options.bottlenecks
                if wanted and not recording.exists() and (has_swap() or not bottleneck.needs_swap):
                    print(f"recording {recording.stem}", file=sys.stderr)
                    recorder.record(tree, functools.partial(bottleneck.plan, reference), recording)


def record_in_guest(options: argparse.Namespace) -> None:
    """The guest gets the configured trees at the same paths, on a disk of its own."""
    trees: list[Tree] = [WORKLOADS[name].tree(HOME.name) for name in BUILDS["guest"]]
    parts = [trees[0].compilers, BINUTILS.source(), *(tree.directory for tree in trees)]
    stamps = [part.with_name(part.name + ".made") for part in parts]
    selection = [f"--user={user}" for user in options.users]
    selection += [f"--build={name}" for name in options.builds]
    selection += [f"--bottleneck={name}" for name in options.bottlenecks]
    # Only the root cgroup can both hold a process and give controllers to its children.
    # Each read of the shared folder is slow, hence the large blocks.
    script = """echo $$ >/sys/fs/cgroup/cgroup.procs; tar xPf trees.tar -b 2048
        export BUILDSTAT_BENCH=$0
        exec python3 -B bench/verdict.py --inside-guest --buildstat "$(command -v buildstat)" "$@"
    """
    try:
        pack: list[Any] = ["tar", "cPf", RECORDINGS / "trees.tar", "--exclude=cc1plus"]
        subprocess.run([*pack, *parts, *stamps], check=True)
        shutil.copytree(ROOT / "bench", RECORDINGS / "bench", dirs_exist_ok=True)
        guest = [sys.executable, ROOT / "tests/guest/machine.py", "--swap=512", "--timeout=3600"]
        command: list[Any] = [*guest, "--", "sh", "-ec", script, BENCH, *selection]
        subprocess.run(command, cwd=RECORDINGS, check=True)
    finally:
        (RECORDINGS / "trees.tar").unlink(missing_ok=True)
        shutil.rmtree(RECORDINGS / "bench", ignore_errors=True)


@dataclass(frozen=True)
class Outcome:
    run: str
    truth: str
    verdict: Any

    def __str__(self) -> str:
        shares = sorted(self.verdict["shares"].items(), key=lambda share: -float(share[1]))
        shown = ", ".join(f"{bound} {share:.0%}" for bound, share in shares if share >= 0.05)
        return f"{self.run}: {self.truth}, judged {shown}"


def speed(report: Any) -> float:
    """Most runs are cut short, so progress is user time. System time grows with paging."""
    totals = report["totals"]
    return float((totals["cpu_s"] - totals["system_s"]) / totals["wall_s"])


@contextlib.contextmanager
def without_pressure(recording: Path) -> Iterator[Path]:
    """A copy with what a kernel without pressure files would have recorded."""
    stalls = [f"{r}_{kind}_ns = NULL" for r in ("cpu", "memory", "io") for kind in ("some", "full")]
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(shutil.copy(recording, folder))
        with contextlib.closing(sqlite3.connect(copy)) as database:
            database.executescript(
                f"UPDATE host SET pressure_scope = NULL; UPDATE sample SET {', '.join(stalls)}"
            )
        yield copy


def judge(buildstat: Path, recording: Path, bottleneck: Bottleneck) -> list[Outcome]:
    if len(bottleneck.truths) == 1:
        verdict = ask(buildstat, "report", recording)["verdict"]
        return [Outcome(recording.stem, bottleneck.truths[0], verdict)]
    with tempfile.NamedTemporaryFile("w") as config:
        rules = ", ".join(f"{{name: {half}, command: {half}_half}}" for half in HALVES)
        print(f"stages: [{rules}]", file=config, flush=True)
        stages = ask(buildstat, "report", recording, "--config", config.name)["stages"]
    outcomes = [
        Outcome(f"{recording.stem}.{half}", truth, stage)
        for half, truth in zip(HALVES, bottleneck.truths)
        for stage in stages
        if stage["path"] == [half] and stage["phase"] == "compile"
    ]
    if len(outcomes) < len(HALVES):
        print(f"left out, cut short before it began: {recording.stem}.{HALVES[-1]}")
    return outcomes


def planted(buildstat: Path) -> Iterator[tuple[Path, Bottleneck]]:
    """The recordings whose bottleneck is confirmed by the gain from relieving it."""
    for reference in sorted(RECORDINGS.glob(f"*.{REFERENCE}.buildstat")):
        relieved = speed(ask(buildstat, "report", reference))
        for bottleneck in BOTTLENECKS:
            recording = reference.with_name(reference.name.replace(REFERENCE, bottleneck.name))
            if not recording.exists():
                continue
            slowdown = relieved / speed(ask(buildstat, "report", recording))
            if bottleneck.slows and slowdown < LEAST_SLOWDOWN:
                print(f"left out, only {slowdown:.2f} times slower: {recording.stem}")
            else:
                yield recording, bottleneck


def print_matrix(title: str, outcomes: list[Outcome], verbose: bool) -> bool:
    """Returns whether the target is met."""
    counts = Counter((outcome.truth, outcome.verdict["bound"]) for outcome in outcomes)
    right = sum(counts[bound, bound] for bound in BOUNDS)
    print(f"\n{title}: {right} of {len(outcomes)} right\n")
    print("| truth \\ verdict | " + " | ".join(BOUNDS) + " |\n|---" + "|--:" * len(BOUNDS) + "|")
    for truth in BOUNDS:
        print(f"| {truth} | " + " | ".join(str(counts[truth, b] or "") for b in BOUNDS) + " |")
    print()
    for group in sorted({".".join(outcome.run.split(".")[:2]) for outcome in outcomes}):
        marks = [o.truth == o.verdict["bound"] for o in outcomes if o.run.startswith(group)]
        print(f"{group}: {sum(marks)} of {len(marks)}")
    for outcome in outcomes:
        if verbose or outcome.truth != outcome.verdict["bound"]:
            print("     " if outcome.truth == outcome.verdict["bound"] else "wrong", outcome)
    confused = counts["memory", "disk"] + counts["disk", "memory"]
    return bool(outcomes) and right >= TARGET_SHARE * len(outcomes) and not confused


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--buildstat", type=Path, default=ROOT / "build/buildstat")
    parser.add_argument("--judge", action="store_true", help="record nothing")
    parser.add_argument("--verbose", action="store_true", help="list the right verdicts too")
    parser.add_argument("--inside-guest", action="store_true", help=argparse.SUPPRESS)
    for name, choices in [
        ("machine", list(BUILDS)),
        ("user", list(AS_USER)),
        ("build", list(BUILDS["host"])),
        ("bottleneck", [bottleneck.name for bottleneck in BOTTLENECKS]),
    ]:
        parser.add_argument(
            f"--{name}", dest=f"{name}s", choices=choices, action="append", default=[]
        )
    options = parser.parse_args()
    options.machines = [] if options.judge else options.machines or list(BUILDS)
    options.users = options.users or list(AS_USER)
    if options.machines and os.geteuid() != 0:
        parser.error("planting a bottleneck needs root")
    return options


def main() -> int:
    options = parse_options()
    if options.inside_guest:
        record(options, "guest", Path.cwd())
        return 0
    for folder in HOME, RECORDINGS:
        folder.mkdir(parents=True, exist_ok=True)
    if "host" in options.machines:
        record(options, "host", RECORDINGS)
    if "guest" in options.machines:
        record_in_guest(options)

    print(f"The recordings are in {RECORDINGS}")
    as_recorded, stripped = [], []
    for recording, bottleneck in planted(options.buildstat):
        as_recorded += judge(options.buildstat, recording, bottleneck)
        with without_pressure(recording) as copy:
            stripped += judge(options.buildstat, copy, bottleneck)
    met = print_matrix("With pressure files", as_recorded, options.verbose)
    print_matrix("Without pressure files", stripped, options.verbose)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
