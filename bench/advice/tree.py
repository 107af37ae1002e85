"""Sets a build up, cleans it and times it."""

import contextlib
import functools
import itertools
import json
import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from advice.build import CORES, Build, Setting
from host_load import host_cpu_s, is_busy
from limits import Machine, evict, limited_to
from users import NOBODY
from workloads import BENCH, PATH, made_once

HOME = BENCH / "advice"
TOOLS = HOME / "tools"
CONDA_PACKAGES = (
    "make>=4.4", "ninja>=1.13", "cmake>=4.4", "meson", "go-nocgo", "rust", "setuptools",
    "pybind11",
)
# So many jobs at once can then share two cores, and 64 is the most that is predicted.
STRETCH_FACTOR = 64 // CORES
STRETCHED_COMPILERS = "cc", "gcc", "c++", "g++"
# Under TOOLS: the code that a tool runs, beyond its own program.
CODE_OF_TOOL = {
    "cargo": ("lib/librustc_driver-*", "lib/libLLVM*"),
    "go": ("go/pkg/tool/*/compile", "go/pkg/tool/*/link"),
}
COMPILER_OF_DRIVER = {"gcc": "cc1", "g++": "cc1plus"}
# Several times the longest build, so that only one that hangs or thrashes is ended.
TIMEOUT_S = 600


@dataclass(frozen=True)
class Timing:
    status: int
    wall_s: float
    cpu_s: float
    major_faults: int
    others_cpu_s: float  # of the host's other programs, meanwhile
    busy: bool  # they took enough to matter


@functools.cache
def install_tools() -> None:
    """Without micromamba, the builds that need these are skipped."""
    if not (TOOLS / "bin").exists() and shutil.which("micromamba"):
        channel = ["--override-channels", "-c", "conda-forge"]
        create = ["micromamba", "create", "-qy", "-p", str(TOOLS), *channel, *CONDA_PACKAGES]
        subprocess.run(create, check=True)


def search_path(build: Build) -> str:
    """Debian's sources are of an age with its compiler."""
    return PATH if build.package else f"{TOOLS}/bin:/usr/local/bin:{PATH}"


def missing_parts(build: Build) -> list[str]:
    missing = [t for t in build.tools.split() if not shutil.which(t, path=search_path(build))]
    if build.package is None and not (TOOLS / "bin").exists():
        missing.append("conda-forge's tools")
    # One without a pattern is fetched when it is first needed.
    package = build.package
    if package and package.pattern and not any(Path("/usr/src").glob(package.pattern)):
        missing.append(package.name)
    return missing


def code_files(build: Build) -> Iterator[Path]:
    """The large programs that it runs."""
    path = search_path(build)
    for tool in build.tools.split():
        if program := shutil.which(tool, path=path):
            yield Path(program).resolve()
        for pattern in CODE_OF_TOOL.get(tool, ()):
            yield from TOOLS.glob(pattern)
        if tool in COMPILER_OF_DRIVER:
            ask = [tool, f"-print-prog-name={COMPILER_OF_DRIVER[tool]}"]
            yield Path(subprocess.check_output(ask, text=True, env={"PATH": path}).strip())


@contextlib.contextmanager
def uncached(files: Sequence[Path]) -> Iterator[None]:
    """A page is charged to the cgroup that first read it, so cached code escapes a new limit."""
    evict(files)
    yield
    for file in files:
        file.read_bytes()  # the runs that follow are warm


class Tree:
    def __init__(self, build: Build) -> None:
        self.build = build
        self.top = HOME / "trees" / build.folder_name
        self.directory = self.top / "work"
        self.log = self.top / "last.log"
        # With the ground truth, which holds only for these times.
        self.job_times = HOME / "truth" / build.folder_name / "job-times"
        self.environment = {
            "PATH": f"{self.top}/bin:" * build.stretched + search_path(build),
            "HOME": str(self.directory),
            "SOURCE": str(build.package.source()) if build.package else "",
            "STRETCH_TIMES": str(self.job_times),
            "GOTOOLCHAIN": "local",
        }
        made_once(self.top, lambda _: self.set_up())
        if build.stretched:
            made_once(
                self.job_times, lambda _: self.require(self.run(Setting(CORES), stretch_factor="0"))
            )

    def set_up(self) -> None:
        print(f"setting up {self.build.name}", flush=True)
        self.directory.mkdir()
        for name, text in self.build.files.items():
            (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
            (self.directory / name).write_text(text)
        if self.build.stretched:
            (self.top / "bin").mkdir()
            shutil.copy(Path(__file__).with_name("stretch.bash"), self.top / "bin/stretch")
            for compiler in STRETCHED_COMPILERS:
                (self.top / "bin" / compiler).symlink_to("stretch")
        self.require(self.time(["sh", "-ec", self.build.setup], {}, Machine()))
        (self.top / "kept.json").write_text(json.dumps([str(p) for p in self.directory.rglob("*")]))
        # This warms the page cache.
        self.require(self.run(Setting(CORES), stretch_factor=""))

    def require(self, timing: Timing) -> None:
        if timing.status != 0:
            raise SystemExit(f"{self.build.name} failed with status {timing.status}: {self.log}")

    def clean(self) -> None:
        kept = set(json.loads((self.top / "kept.json").read_text()))
        for path in sorted(self.directory.rglob("*"), reverse=True) + [self.directory]:
            if str(path) in kept or path == self.directory:
                os.lchown(path, NOBODY, NOBODY)
            elif path.is_dir() and not path.is_symlink():
                path.rmdir()
            else:
                path.unlink()

    def run(
        self,
        setting: Setting,
        prefix: Sequence[str] = (),
        spare_cores: float = 0,
        stretch_factor: str = str(STRETCH_FACTOR),
        limit_s: float = TIMEOUT_S,
    ) -> Timing:
        """A clean build. Other programs may use `spare_cores` before the host counts as busy."""
        self.clean()
        fix = self.build.fix
        template = fix.command if fix and setting.fixed else self.build.command
        words = shlex.split(template.format(jobs=setting.jobs))
        assignments = list(itertools.takewhile(lambda word: "=" in word, words))
        variables = dict(word.split("=", 1) for word in assignments)
        variables["STRETCH_FACTOR"] = stretch_factor
        machine = Machine(cpus=setting.cpus, memory_mib=setting.memory_mib)
        command = [*prefix, *words[len(assignments) :]]
        with uncached(list(code_files(self.build)) if setting.memory_mib else []):
            return self.time(command, variables, machine, spare_cores, limit_s)

    def time(
        self,
        words: list[str],
        variables: dict[str, str],
        machine: Machine,
        spare_cores: float = 0,
        limit_s: float = TIMEOUT_S,
    ) -> Timing:
        with limited_to(machine, self.directory) as enter, self.log.open("w") as log:
            host_before_s, started = host_cpu_s(), time.perf_counter()
            process = subprocess.Popen(
                ["timeout", f"{limit_s:.1f}", *words],
                cwd=self.directory,
                env=self.environment | variables,
                preexec_fn=enter,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall_s = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            cpu_s = usage.ru_utime + usage.ru_stime
            others_s = host_cpu_s() - host_before_s - cpu_s
        busy = is_busy(others_s, wall_s, spare_cores)
        return Timing(process.returncode, wall_s, cpu_s, usage.ru_majflt, others_s, busy)
