"""Builds through a warm sccache, Bazel and Gradle, and checks what buildstat says of each.

Needs root and two quiet cores. It prints one line for each check, and keeps the recordings.
"""

import argparse
import contextlib
import os
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from daemon_projects import PARTS, PROJECTS, Project, environment_of
from limits import CGROUP_ROOT, MIB, Machine, evict, is_v2, limited_to
from query import ask
from users import AS_USER, NOBODY
from workloads import BENCH

HOME = BENCH / "daemons"
TICK_S = 1 / os.sysconf("SC_CLK_TCK")
CPU_ERROR = 0.05
PREDICTION_ERROR = 0.15
# A shared host's speed drifts by more than that between two runs.
ONE_CORE_PAIRS = 3
# A shortage is the truth only if it makes the build this much slower, or kills a part of it.
LEAST_SLOWDOWN = 1.5
# With so little room beside its anonymous memory, the daemon keeps reading its code again. Each is
# tried until one slows the build.
SPARE_BYTES = (8 * MIB, 5 * MIB, 3 * MIB)
AMPLE_MIB = 8192


@dataclass(frozen=True)
class Run:
    recording: Path
    report: Any
    client_cpu_s: float
    daemon_cpu_s: float  # by /proc

    @property
    def wall_s(self) -> float:
        return float(self.report["totals"]["wall_s"])

    @property
    def claimed_s(self) -> float:
        return float(sum(daemon["cpu_s"] for daemon in self.report["capture"]["daemons"]))


class Bench:
    """One daemon, in a cgroup that holds nothing else."""

    def __init__(self, name: str, user: str, options: argparse.Namespace) -> None:
        self.label = f"{name} {user}"
        self.top = HOME / f"{name}-{user}"
        subprocess.run(["rm", "-rf", self.top], check=True)
        self.top.mkdir(parents=True)
        self.project: Project = PROJECTS[name](self.top, options.tools)
        self.tools: Path = options.tools
        self.environment = environment_of(self.project, self.top, options.tools)
        # The unprivileged user may be unable to reach the checkout.
        self.buildstat = shutil.copy(options.buildstat, self.top)
        self.as_user = AS_USER[user]
        if user != "root":
            subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", self.top], check=True)
        self.memory = Path()
        self.failures = 0

    def check(self, what: str, holds: bool, figures: str) -> None:
        self.failures += not holds
        print(f"{'ok  ' if holds else 'FAIL'} {self.label:21}{what:17}{figures}", flush=True)

    def start(self, *command: str, **options: Any) -> subprocess.Popen[bytes]:
        with (self.top / "log").open("ab") as log:
            options = {"cwd": self.project.directory, "stdout": log, "stderr": log, **options}
            return subprocess.Popen([*self.as_user, *command], env=self.environment, **options)

    def shell(self, script: str, **options: Any) -> None:
        if self.start("sh", "-c", script, **options).wait() != 0:
            raise SystemExit(f"{script} failed: see {self.top}/log")

    def pids(self) -> list[int]:
        return [int(pid) for pid in (self.memory / "cgroup.procs").read_text().split()]

    def daemon_cpu_s(self) -> float:
        """Each process's own time, and that of the children that it has waited for."""
        stats = []
        for pid in self.pids():
            with contextlib.suppress(OSError):
                stats.append(Path(f"/proc/{pid}/stat").read_text())
        return TICK_S * sum(sum(map(int, s.rpartition(")")[2].split()[11:15])) for s in stats)

    def anonymous_bytes(self) -> int:
        figures = dict(map(str.split, (self.memory / "memory.stat").read_text().splitlines()))
        return int(figures["anon" if is_v2() else "rss"])

    def kill_daemon(self) -> None:
        for pid in self.pids():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

    @contextlib.contextmanager
    def warm_daemon(self, machine: Machine) -> Iterator[None]:
        with limited_to(replace(machine, memory_mib=AMPLE_MIB), self.top) as enter:
            lines = subprocess.check_output(["cat", "/proc/self/cgroup"], preexec_fn=enter)
            controller = "" if is_v2() else "memory"
            paths = dict(line.split(":", 2)[1:] for line in lines.decode().split())
            self.memory = CGROUP_ROOT / controller / paths[controller].lstrip("/")
            self.enter = enter
            try:
                # Whoever first reads a page is charged with it.
                java = [*self.tools.glob("lib/jvm"), *self.tools.glob("share/gradle*")]
                evict([*self.top.glob("compilers"), *java])
                self.shell(self.project.start, preexec_fn=enter)
                for _ in range(self.project.warm_up_count):
                    self.shell(f"{self.project.clean}; {self.project.build}")
                yield
            finally:
                self.kill_daemon()

    def begin(self, name: str, script: str, *options: str, **more: Any) -> Callable[[], Run]:
        """Starts a recorded build, and gives the function that waits for it."""
        recording, times = self.top / f"{name}.buildstat", self.top / f"{name}.times"
        timed = ["/usr/bin/time", "-qo", str(times), "-f", "%U %S", "sh", "-c", script]
        before_s = self.daemon_cpu_s()
        command = [self.buildstat, "-q", "-o", str(recording), *options, "--", *timed]
        self.running = process = self.start(*command, **more)

        def finish() -> Run:
            process.wait()
            used_s = self.daemon_cpu_s() - before_s
            report = ask(self.buildstat, "report", recording)
            return Run(recording, report, sum(map(float, times.read_text().split())), used_s)

        return finish

    def clean(self) -> None:
        self.shell(self.project.clean)
        # A JVM goes on compiling itself after a request.
        for _ in range(50):
            before_s = self.daemon_cpu_s()
            time.sleep(0.2)
            if self.daemon_cpu_s() - before_s < 2 * TICK_S:
                break

    def build(self, name: str, *options: str) -> Run:
        self.clean()
        return self.begin(name, self.project.build, *options)()

    def pin(self, cores: list[int]) -> None:
        for pid in self.pids():
            command = ["taskset", "-apc", ",".join(map(str, cores)), str(pid)]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=False)

    def check_total(self, what: str, run: Run) -> None:
        used_s = run.client_cpu_s + run.daemon_cpu_s
        error = run.report["totals"]["cpu_s"] / used_s - 1
        compiles = [each for each in run.report["invocations"] if each["kind"] == "compile"]
        count = self.project.compile_count
        is_once = len(compiles) == len({each["name"] for each in compiles}) == count
        figures = f"CPU {error:+.1%} of {used_s:.1f} s; {len(compiles)} of {count} compiles"
        self.check(what, abs(error) <= CPU_ERROR and is_once, figures)


def check_stages(bench: Bench, run: Run) -> None:
    paths = {"/".join(stage["path"]) for stage in run.report["stages"]}
    says_so = any("cannot be split" in text for text in run.report["capture"]["blind_spots"])
    found = [part for part in PARTS if part in paths]
    holds = len(found) == len(PARTS) or (bench.project.compile_count == 0 and says_so)
    bench.check("stages", holds, ", ".join(found) or "one process, and it says so")


def one_core_error(bench: Bench, cores: list[int]) -> float:
    run = bench.build("all-cores")
    predicted_s = ask(bench.buildstat, "predict", run.recording, "--cpus=1")["wall_s"] or 0
    bench.pin(cores[:1])
    rerun = bench.build("one-core", "--cpus=1")
    bench.pin(cores)
    return float(predicted_s / rerun.wall_s - 1)


def check_cpu(bench: Bench) -> None:
    cores = sorted(os.sched_getaffinity(0))
    errors = [one_core_error(bench, cores) for _ in range(ONE_CORE_PAIRS)]
    error = statistics.median(errors)
    figures = f"{error:+.0%}, the median of {', '.join(f'{each:+.0%}' for each in errors)}"
    bench.check("one core", abs(error) <= PREDICTION_ERROR, figures)
    bench.pin(cores[:1])
    short = bench.build("short-of-cpu").report
    bound, cpus = short["verdict"]["bound"], short["host"]["cpus"]
    bench.check("short of CPU", (bound, cpus) == ("cpu", 1), f"{bound}, on {cpus} core")
    bench.pin(cores)


def check_bystanders(bench: Bench) -> None:
    bench.clean()
    cases: dict[str, list[str]] = {"idle": [], "idle, attached": [f"--attach={bench.pids()[0]}"]}
    for name, options in cases.items():
        run = bench.begin(name.replace(", ", "-"), "sleep 1", *options)()
        holds = run.claimed_s <= run.daemon_cpu_s + 3 * TICK_S and bool(options) == bool(
            run.report["capture"]["daemons"]
        )
        bench.check(name, holds, f"{run.claimed_s:.2f} s claimed")
    with bench.start("sh", "-c", "while :; do :; done") as stranger:
        try:
            bench.check_total("busy stranger", bench.build("stranger"))
        finally:
            stranger.kill()


def check_two_builds(bench: Bench) -> None:
    other = bench.top / "other"
    bench.shell(f"cp -r . {other}; cd {other}; {bench.project.clean}")
    bench.clean()
    first = bench.begin("first", bench.project.build)
    second = bench.begin("second", bench.project.build, cwd=other)
    runs = [first(), second()]
    shares = [run.claimed_s / runs[1].daemon_cpu_s for run in runs]
    is_said = all(run.report["capture"]["daemons"][0]["shared_s"] > 0 for run in runs)
    holds = is_said and all(0.4 <= share <= 0.55 for share in shares)
    bench.check("two builds", holds, f"{shares[0]:.0%} and {shares[1]:.0%} of the server's CPU")


def check_memory(bench: Bench, reference: Run, peak_bytes: int) -> None:
    limit = bench.memory / ("memory.max" if is_v2() else "memory.limit_in_bytes")
    script = f"timeout {4 * reference.wall_s} {bench.project.build}"
    for spare_bytes in SPARE_BYTES:
        bench.clean()
        limit.write_text(str(max(peak_bytes, bench.anonymous_bytes()) + spare_bytes))
        run = bench.begin("short-of-memory", script)()
        limit.write_text(str(AMPLE_MIB * MIB))
        slowdown, bound = run.wall_s / reference.wall_s, run.report["verdict"]["bound"]
        if slowdown >= LEAST_SLOWDOWN or run.report["exit"]["code"] != 0:
            figures = f"{bound}; {slowdown:.1f} times as long, exit {run.report['exit']['code']}"
            bench.check("short of memory", bound == "memory", figures)
            return
    bench.check("short of memory", False, f"not planted: only {slowdown:.1f} times as long")


def check_death(bench: Bench, reference: Run) -> None:
    """The script tries again, which starts a new daemon within the build."""
    if not bench.pids():
        bench.shell(bench.project.start, preexec_fn=bench.enter)
    bench.clean()
    before_s = bench.daemon_cpu_s()
    finish = bench.begin("death", f"{bench.project.build} || {bench.project.build}")
    used_s = 0.0
    while used_s < reference.daemon_cpu_s / 3 and bench.running.poll() is None:
        time.sleep(0.05)
        used_s = bench.daemon_cpu_s() - before_s
    bench.kill_daemon()
    run = finish()
    bench.shell(bench.project.stop)
    holds = run.report["exit"]["code"] == 0 and 0 < run.claimed_s <= used_s * (1 + CPU_ERROR)
    figures = f"exit {run.report['exit']['code']}; {run.claimed_s:.1f} s claimed of {used_s:.1f} s"
    bench.check("dies, restarts", holds, figures)


def run_checks(bench: Bench, wanted: list[str]) -> None:
    bench.clean()
    finish, peak_bytes = bench.begin("warm", bench.project.build), 0
    while bench.running.poll() is None:
        peak_bytes = max(peak_bytes, bench.anonymous_bytes())
        time.sleep(0.05)
    run = finish()
    bench.check_total("totals", run)
    check_stages(bench, run)
    if "cpu" in wanted:
        check_cpu(bench)
    if "bystanders" in wanted:
        check_bystanders(bench)
    if "sharing" in wanted and "SCCACHE_SERVER_PORT" in bench.environment:
        check_two_builds(bench)
    if "memory" in wanted:
        check_memory(bench, run, peak_bytes)
    if "death" in wanted:
        check_death(bench, run)


def main() -> int:
    checks = ["cpu", "bystanders", "sharing", "memory", "death"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("buildstat", type=Path)
    parser.add_argument(
        "--tools",
        type=Path,
        default=HOME / "tools",
        help="a prefix with conda-forge's bazel and gradle, made with micromamba if it is missing",
    )
    parser.add_argument("--daemon", action="append", choices=PROJECTS)
    parser.add_argument("--user", action="append", choices=AS_USER)
    parser.add_argument("--check", action="append", choices=["totals", *checks])
    options = parser.parse_args()
    names = options.daemon or list(PROJECTS)
    if not options.tools.exists() and names != ["sccache"]:
        create = ["micromamba", "create", "-qy", "-p", options.tools]
        create += ["--override-channels", "-c", "conda-forge"]
        subprocess.run([*create, "bazel=9", "gradle=9"], check=True)
    failures = 0
    for name in names:
        for user in options.user or AS_USER:
            bench = Bench(name, user, options)
            with bench.warm_daemon(Machine(read_iops=300)):
                run_checks(bench, options.check or checks)
            failures += bench.failures
    print(f"{failures} failed. The recordings are in {HOME}.")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())
