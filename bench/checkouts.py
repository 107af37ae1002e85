"""Private checkouts of the workloads, with edits that add a known amount of work.

A common header and one source file each end in blocks of functions that an `#if` turns off. An edit
changes one digit there, so it keeps the file's size.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from query import ask
from workloads import BENCH, Tree, Workload, copy_compilers, made_once

PLACES = ("first", "second/and/deeper")
CALIBRATION_ROUNDS = 3

FUNCTION = """static {kind} int planted_{name}(const int *values, int count)
{{
    int total = {number}, i;
    for (i = 0; i < count; i++)
        total = values[i] > total ? total * 3 + values[i] : total - (values[i] >> 2);
    return total;
}}
"""


@dataclass(frozen=True)
class Project:
    """Paths are from the top of a checkout."""

    workload: Workload
    header: str
    file: str


def part_of(workload: Workload, pattern: str, names: str) -> Workload:
    """Many builds are needed, so each is kept to some seconds of CPU time."""
    tool = workload.build.split()[0]
    return replace(workload, build=" ".join([tool, *map(pattern.format, names.split())]))


@dataclass(frozen=True)
class Edit:
    header: int = 0  # how many of its two blocks are on
    light: int = 0  # a third block there, with a third of the first's functions
    comment: int = 0  # in the header: a change that costs nothing
    file: int = 0


@dataclass(frozen=True)
class Growths:
    """The share of the build's CPU time that each edit is to add."""

    header: float
    file: float
    of_file_alone: bool = False  # the second is a share of that file's


@dataclass(frozen=True)
class Sizes:
    """How many functions each block has."""

    header: int = 500
    file: int = 100


def functions(prefix: str, kind: str, count: int) -> str:
    return "".join(FUNCTION.format(kind=kind, name=f"{prefix}{n}", number=n) for n in range(count))


def header_tail(edit: Edit, sizes: Sizes) -> str:
    return (
        f"#if !defined PLANTED && !defined __ASSEMBLY__\n#define PLANTED /* {edit.comment} */\n"
        f"#if {edit.header} >= 1\n{functions('a', '__inline__', sizes.header)}#endif\n"
        f"#if {edit.header} >= 2\n{functions('b', '__inline__', sizes.header * 2 // 3)}#endif\n"
        f"#if {edit.light}\n{functions('l', '__inline__', sizes.header // 3)}#endif\n"
        "#endif\n"
    )


def file_tail(edit: Edit, sizes: Sizes) -> str:
    return f"#if {edit.file}\n{functions('c', '__attribute__((used))', sizes.file)}#endif\n"


def set_tail(path: Path, tail: str) -> None:
    marker = b"\n/* planted */\n"
    path.write_bytes(path.read_bytes().split(marker)[0] + marker + tail.encode())


class Checkout:
    def __init__(self, project: Project, purpose: str, place: str) -> None:
        self.project = project
        self.top = BENCH / purpose / place / project.workload.name
        self.calibration = self.top / "calibration.buildstat"
        compilers = made_once(BENCH / purpose / "compilers", copy_compilers)
        self.tree = Tree(project.workload, self.top / "source", self.top / "build", compilers)
        made_once(self.top, self.set_up)

    def set_up(self, _: Path) -> None:
        """What the build reads is copied, and so gets new times. The rest is only linked."""
        original = self.project.workload.package.source()
        subprocess.run(["cp", "-al", original, self.tree.source], check=True)
        for part in self.project.workload.inputs:
            shutil.rmtree(self.tree.source / part)
            subprocess.run(["cp", "-r", original / part, self.tree.source / part], check=True)
        self.tree.directory.mkdir()
        self.tree.shell(self.project.workload.configure)

    def prepare(self, edit: Edit, sizes: Sizes) -> None:
        set_tail(self.top / self.project.file, file_tail(edit, sizes))
        set_tail(self.top / self.project.header, header_tail(edit, sizes))
        self.tree.clean()

    def record(self, wrapper: Sequence[str | Path]) -> None:
        if self.start(wrapper, jobs=2).wait() != 0:
            raise SystemExit(f"the build in {self.top} failed")

    def start(self, wrapper: Sequence[str | Path], jobs: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [*wrapper, "--", *self.tree.command(jobs)],
            cwd=self.tree.directory,
            env=self.tree.environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )


def check_out(project: Project, purpose: str) -> list[Checkout]:
    return [Checkout(project, purpose, place) for place in PLACES]


def true_growth(
    buildstat: Path, checkouts: Sequence[Checkout], edit: Edit, sizes: Sizes, of_file_alone: bool
) -> float:
    """Of the build's CPU time, or of the file's.

    The two builds take turns on one core, so both meet nearly the same machine.
    """
    core = str(min(os.sched_getaffinity(0)))
    paths = [checkout.calibration for checkout in checkouts]
    for checkout, own in zip(checkouts, (Edit(), edit), strict=True):
        checkout.prepare(own, sizes)
    builds = [
        checkout.start(["taskset", "-c", core, buildstat, "-q", "-o", path], jobs=1)
        for checkout, path in zip(checkouts, paths, strict=True)
    ]
    if any([build.wait() for build in builds]):
        raise SystemExit(f"a build in {checkouts[0].top} or {checkouts[1].top} failed")
    name = Path(checkouts[0].project.file).name
    before, after = (
        sum(
            invocation["cpu_s"] or 0
            for invocation in ask(buildstat, "report", path)["invocations"]
            if not of_file_alone or any(Path(p).name == name for p in invocation["inputs"])
        )
        for path in paths
    )
    return float(after / before - 1)


def block_size(buildstat: Path, checkouts: Sequence[Checkout], part: str, growths: Growths) -> int:
    """Scales the header's or the file's block to add what it should, by the mean of all rounds."""
    count, growth, sizes = 0, 0.0, Sizes()
    edit, alone = Edit(**{part: 1}), part == "file" and growths.of_file_alone
    for _ in range(CALIBRATION_ROUNDS):
        count += getattr(sizes, part)
        growth += max(true_growth(buildstat, checkouts, edit, sizes, alone), 0.02)
        sizes = replace(sizes, **{part: round(getattr(growths, part) * count / growth)})
    return int(getattr(sizes, part))


def calibrate(buildstat: Path, checkouts: Sequence[Checkout], growths: Growths) -> Sizes:
    """The sizes are measured once, and kept."""
    kept = checkouts[0].top / "sizes.json"
    if not kept.exists():
        sizes = {part: block_size(buildstat, checkouts, part, growths) for part in asdict(Sizes())}
        kept.write_text(json.dumps(sizes))
    return Sizes(**json.loads(kept.read_text()))
