"""Runs a command on a smaller machine, so that what limits it is known.

The limits are cgroups beneath the caller's own, which needs root. On cgroup v2 the caller's cgroup
must already offer its children the controllers; no existing cgroup is changed.
"""

import argparse
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

MIB = 1 << 20
PERIOD_US = 100_000
CGROUP_ROOT = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class Machine:
    """Zero leaves a resource as it is."""

    cpus: int = 0
    quota_percent: int = 0  # of one core
    memory_mib: int = 0
    swap_mib: int = 0  # with a limit on memory there is otherwise none
    read_iops: int = 0
    read_kib_per_s: int = 0
    write_iops: int = 0
    write_kib_per_s: int = 0


def is_v2() -> bool:
    return (CGROUP_ROOT / "cgroup.controllers").exists()


def own_cgroup(controller: str) -> Path:
    """The caller's directory in a v1 controller's hierarchy, or for "" in that of v2."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            return CGROUP_ROOT / controllers / path.lstrip("/")
    raise OSError(f"this host has no {controller} cgroup")


def disk_under(directory: Path) -> str:
    """Throttles apply to whole disks, by MAJOR:MINOR."""
    number = directory.stat().st_dev
    device = Path("/sys/dev/block", f"{os.major(number)}:{os.minor(number)}").resolve()
    if (device / "partition").exists():
        device = device.parent
    return (device / "dev").read_text().strip()


def settings(machine: Machine, directory: Path) -> Iterator[tuple[str, str, object]]:
    """The controller, file and value of each limit."""
    v2 = is_v2()
    if quota_us := machine.quota_percent * PERIOD_US // 100:
        yield ("", "cpu.max", quota_us) if v2 else ("cpu", "cpu.cfs_quota_us", quota_us)
    if memory := machine.memory_mib * MIB:
        yield ("", "memory.max", memory) if v2 else ("memory", "memory.limit_in_bytes", memory)
        if v2:
            yield "", "memory.swap.max", machine.swap_mib * MIB
        elif not machine.swap_mib:
            yield "memory", "memory.swappiness", 0
    for key, name, value in [
        ("riops", "read_iops", machine.read_iops),
        ("rbps", "read_bps", machine.read_kib_per_s << 10),
        ("wiops", "write_iops", machine.write_iops),
        ("wbps", "write_bps", machine.write_kib_per_s << 10),
    ]:
        if value and v2:
            yield "", "io.max", f"{disk_under(directory)} {key}={value}"
        elif value:
            yield "blkio", f"blkio.throttle.{name}_device", f"{disk_under(directory)} {value}"


def remove_cgroup(group: Path) -> None:
    """A process that was killed stays until its throttled I/O has been done."""
    deadline = time.monotonic() + 60
    while group.exists():
        try:
            for folder, _, _ in os.walk(group, topdown=False):
                os.rmdir(folder)
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)


@contextlib.contextmanager
def limited_to(
    machine: Machine, directory: Path, preload: Sequence[Path] = ()
) -> Iterator[Callable[[], None]]:
    """Yields a `preexec_fn` that enters the machine. Throttles act on the disk of `directory`.

    The files in `preload` are read into its memory first, while its disk is still fast.
    """
    groups: dict[str, Path] = {}

    def enter() -> None:
        for group in groups.values():
            (group / "cgroup.procs").write_text(str(os.getpid()))
        if machine.cpus:
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: machine.cpus])

    def impose(limits: Machine) -> None:
        for controller, name, value in settings(limits, directory):
            if controller not in groups:
                group = Path(tempfile.mkdtemp(prefix="bench-", dir=own_cgroup(controller)))
                cleanup.callback(remove_cgroup, group)
                group.chmod(0o755)
                groups[controller] = group
            (groups[controller] / name).write_text(str(value))

    with contextlib.ExitStack() as cleanup:
        if preload:
            impose(Machine(memory_mib=machine.memory_mib, swap_mib=machine.swap_mib))
            evict(preload)
            read = ["cat", *map(str, preload)]
            subprocess.run(read, stdout=subprocess.DEVNULL, preexec_fn=enter, check=True)
        impose(machine)
        yield enter


def files_in(paths: Iterable[Path]) -> Iterator[Path]:
    for top in paths:
        yield from (p for p in [top, *top.rglob("*")] if p.is_file() and not p.is_symlink())


def evict(paths: Iterable[Path]) -> None:
    """Drops files, and those in folders, from the page cache. Pages that are mapped stay."""
    for path in files_in(paths):
        with path.open("rb") as file:
            os.fdatasync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for field in fields(Machine):
        parser.add_argument("--" + field.name.replace("_", "-"), type=int, default=0)
    parser.add_argument("--cold", type=Path, action="append", default=[], help="evict this first")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    evict(options.cold)
    machine = Machine(**{field.name: getattr(options, field.name) for field in fields(Machine)})
    with limited_to(machine, Path.cwd()) as enter:
        return subprocess.run(options.command, preexec_fn=enter, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
