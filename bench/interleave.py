"""Times commands in short turns, so that a change in the host's speed affects all of them alike.

On a shared host, the same build takes a tenth more or less from one minute to the next.
"""

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from host_load import host_cpu_s, is_busy


@dataclass(frozen=True)
class Command:
    words: Sequence[str]
    directory: Path
    environment: Mapping[str, str]
    turn_s: float  # best in proportion to its length, so that all end together


@dataclass
class Timing:
    wall_s: float = 0  # of its own turns
    cpu_s: float = 0
    busy: bool = False  # other programs took enough of the host to matter


def signal_session(session: int, number: signal.Signals) -> None:
    """Ninja gives each job its own process group. A process may fork before it is reached."""
    reached: set[int] = set()
    count = -1
    while count < len(reached):
        count = len(reached)
        for pid in {int(name) for name in os.listdir("/proc") if name.isdigit()} - reached:
            with contextlib.suppress(ProcessLookupError):
                if os.getsid(pid) == session:
                    os.kill(pid, number)
                    reached.add(pid)


class Run:
    def __init__(self, command: Command) -> None:
        self.command = command
        self.timing = Timing()
        self.process: subprocess.Popen[bytes] | None = None
        self.ended = False

    def take_turn(self) -> None:
        command, started = self.command, time.perf_counter()
        self.process = self.process or subprocess.Popen(
            command.words,
            cwd=command.directory,
            env=command.environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        signal_session(self.process.pid, signal.SIGCONT)
        with open(os.pidfd_open(self.process.pid)) as end:
            self.ended = bool(select.select([end], [], [], command.turn_s)[0])
        signal_session(self.process.pid, signal.SIGSTOP)
        self.timing.wall_s += time.perf_counter() - started
        if self.ended:
            _, status, usage = os.wait4(self.process.pid, 0)
            self.process.returncode = code = os.waitstatus_to_exitcode(status)
            self.timing.cpu_s = usage.ru_utime + usage.ru_stime
            if code != 0:
                raise SystemExit(f"exit {code} in {command.directory}: {' '.join(command.words)}")

    def kill(self) -> None:
        if self.process and not self.ended:
            signal_session(self.process.pid, signal.SIGKILL)
            self.process.wait()


def time_in_turns(commands: Sequence[Command]) -> list[Timing]:
    """Only for commands that keep the CPU busy, since a sleep goes on during others' turns."""
    runs = [Run(command) for command in commands]
    host_before_s = host_cpu_s() - time.process_time()
    with contextlib.ExitStack() as cleanup:
        for run in runs:
            cleanup.callback(run.kill)
        while unfinished := [run for run in runs if not run.ended]:
            for run in unfinished:
                run.take_turn()
    timings = [run.timing for run in runs]
    others_s = host_cpu_s() - time.process_time() - host_before_s - sum(t.cpu_s for t in timings)
    for timing in timings:
        timing.busy = is_busy(others_s, sum(t.wall_s for t in timings))
    return timings
