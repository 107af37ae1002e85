"""What the catalogue says of a build."""

import hashlib
from dataclasses import dataclass, field

from workloads import Package

CORES = 2


@dataclass(frozen=True)
class Setting:
    """One way to run a build."""

    jobs: int
    cpus: int = CORES
    memory_mib: int = 0  # zero is no limit
    fixed: bool = False  # without its planted fault

    def __str__(self) -> str:
        memory = f"-{self.memory_mib}M" if self.memory_mib else ""
        return f"j{self.jobs}-{self.cpus}cpu{memory}{'-fixed' * self.fixed}"


@dataclass(frozen=True)
class Fix:
    """For a fault that no -j removes."""

    command: str
    pattern: str  # a regular expression for the words of a report that names the fault
    changes_work: bool = False  # so a change in its CPU time is no drift


@dataclass(frozen=True)
class Build:
    name: str
    tools: str  # the programs that it needs, its build tool first
    command: str  # VARIABLE=value words, then a program; no shell. {jobs} is the -j
    recorded: tuple[Setting, ...] = (Setting(jobs=2),)
    fault: str = ""  # empty if it is healthy
    fix: Fix | None = None
    cure: str = ""  # the id of the finding that must name the fix, and be the only cure
    twins: tuple[Setting, ...] = ()  # at which no cure may be offered. They are only recorded
    files: dict[str, str] = field(default_factory=dict)
    package: Package | None = None  # unpacked in $SOURCE, and built with Debian's tools
    setup: str = ""  # for the shell. Cleaning deletes every file that was not there after it
    predicted_jobs: tuple[int, ...] = ()  # each is predicted from the recordings, and rerun
    stretched: bool = False  # its compilers take many times their CPU time, asleep
    tight_mib: tuple[int, ...] = ()  # memory limits at which safe_jobs is checked

    @property
    def folder_name(self) -> str:
        """Changes with the recipe, so that nothing measured on an older one is reused."""
        fix = self.fix.command if self.fix else ""
        recipe = self.command, fix, self.files, self.package, self.setup, self.stretched
        return f"{self.name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:6]}"


ONE_JOB = (Setting(jobs=1),)
ONE_CORE = (Setting(jobs=2, cpus=1),)
FOUR_JOBS = (Setting(jobs=4),)
MANY_JOBS = 16, 64

MAKE = "make -j{jobs}"
NINJA = "ninja -j{jobs}"
CMAKE = "cmake --build out -j{jobs}"
# Without CC, Meson uses ccache where it finds one.
MESON_SETUP = "CC=gcc meson setup out"
