"""Slows a build from outside, with busy programs beside it or with slower cores."""

import contextlib
import ctypes
import os
import platform
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

from limits import Machine, limited_to

# The builds that they disturb run on as many.
NEIGHBOUR_CORES = 2
INTERRUPT_PERIOD_NS = 25_000


@contextlib.contextmanager
def busy_neighbours(count: int) -> Iterator[None]:
    with contextlib.ExitStack() as cleanup:
        for _ in range(count):
            with limited_to(Machine(cpus=NEIGHBOUR_CORES), Path()) as enter:
                neighbour = subprocess.Popen(["md5sum", "/dev/zero"], preexec_fn=enter)
            cleanup.enter_context(neighbour)
            cleanup.callback(neighbour.kill)
        yield


@contextlib.contextmanager
def slower_cores() -> Iterator[None]:
    """Has a timer interrupt each program that is started meanwhile, 40,000 times a second.

    That slows all of their code alike, buildstat's too, and counts as their own CPU time.
    """
    software, cpu_clock = 1, 0
    disabled, inherit, enable_on_exec = 1 << 0, 1 << 1, 1 << 12
    flags = disabled | inherit | enable_on_exec
    layout = struct.Struct("IIQQ16xQ16x")  # the first version of perf_event_attr
    attributes = layout.pack(software, layout.size, cpu_clock, INTERRUPT_PERIOD_NS, flags)
    perf_event_open = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    event = ctypes.CDLL(None, use_errno=True).syscall(perf_event_open, attributes, 0, -1, -1, 0)
    if event < 0:
        raise SystemExit(f"perf_event_open: {os.strerror(ctypes.get_errno())}")
    try:
        yield
    finally:
        os.close(event)
