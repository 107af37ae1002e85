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
from typing import Any

from workloads import BENCH, KERNEL, LIBIBERTY, ZLIB, Tree, Workload, copy_compilers, made_once

# What the edits are to add: the first a little over the least that must be caught.
GROWTHS = {"header": 0.17, "file": 1.05}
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
    return replace(workload, build=" ".join(["make -s", *map(pattern.format, names.split())]))


LIBIBERTY_PART = part_of(
    LIBIBERTY,
    "{}.o",
    "d-demangle rust-demangle simple-object-elf sha1 hashtab md5 pex-common floatformat splay-tree "
    "dyn-string argv fibheap cplus-dem pex-unix strsignal concat xmalloc",
)
KERNEL_PART = part_of(
    KERNEL, "kernel/time/{}.o", "hrtimer ntp clockevents timer_list jiffies timeconv"
)
# Every compile reads the header of the first two, so that no control is left.
PROJECTS = {
    "libiberty": Project(
        LIBIBERTY_PART, "source/include/ansidecl.h", "source/libiberty/d-demangle.c"
    ),
    "zlib": Project(
        replace(ZLIB, build="ninja zlibstatic"), "build/src/zlib.h", "build/src/trees.c"
    ),
    "kernel": Project(
        KERNEL_PART, "source/kernel/time/tick-internal.h", "source/kernel/time/hrtimer.c"
    ),
}


@dataclass(frozen=True)
class Edit:
    header: int = 0  # how many of its two blocks are on
    comment: int = 0  # in the header: a change that costs nothing
    file: int = 0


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
        "#endif\n"
    )


def file_tail(edit: Edit, sizes: Sizes) -> str:
    return f"#if {edit.file}\n{functions('c', '__attribute__((used))', sizes.file)}#endif\n"


def set_tail(path: Path, tail: str) -> None:
    marker = b"\n/* planted */\n"
    path.write_bytes(path.read_bytes().split(marker)[0] + marker + tail.encode())


class Checkout:
    def __init__(self, project: Project, place: str) -> None:
        self.project = project
        self.top = BENCH / "compare" / place / project.workload.name
        compilers = made_once(BENCH / "compare" / "compilers", copy_compilers)
        self.tree = Tree(project.workload, self.top / "source", self.top / "build", compilers)
        made_once(self.top, self.check_out)

    def check_out(self, _: Path) -> None:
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

    def start(self, wrapper: Sequence[str | Path], jobs: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [*wrapper, "--", *self.tree.command(jobs)],
            cwd=self.tree.directory,
            env=self.tree.environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )


def ask(buildstat: Path, *arguments: object) -> Any:
    command = [str(buildstat), *map(str, arguments), "--format", "json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)


def true_growth(buildstat: Path, checkouts: Sequence[Checkout], edit: Edit, sizes: Sizes) -> float:
    """Of the build's CPU time, or for an edit of the file, of that file's.

    The two builds take turns on one core, so both meet nearly the same machine.
    """
    core = str(min(os.sched_getaffinity(0)))
    paths = [checkout.top / "calibration.buildstat" for checkout in checkouts]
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
            if not edit.file or any(Path(p).name == name for p in invocation["inputs"])
        )
        for path in paths
    )
    return float(after / before - 1)


def fit(buildstat: Path, checkouts: Sequence[Checkout], part: str, sizes: Sizes) -> Sizes:
    """Scales the header's or the file's block to add what it should, by the mean of all rounds."""
    count, growth = 0, 0.0
    for _ in range(CALIBRATION_ROUNDS):
        count += getattr(sizes, part)
        growth += max(true_growth(buildstat, checkouts, Edit(**{part: 1}), sizes), 0.02)
        sizes = replace(sizes, **{part: round(GROWTHS[part] * count / growth)})
    return sizes


def calibrate(buildstat: Path, checkouts: Sequence[Checkout]) -> Sizes:
    """The sizes are measured once, and kept."""
    kept = checkouts[0].top / "sizes.json"
    if not kept.exists():
        sizes = Sizes()
        for part in GROWTHS:
            sizes = fit(buildstat, checkouts, part, sizes)
        kept.write_text(json.dumps(asdict(sizes)))
    return Sizes(**json.loads(kept.read_text()))
