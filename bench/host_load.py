"""Tells whether other programs took enough of the host to spoil a timing."""

import os
from pathlib import Path

# Neighbours that use this much can cost a build on two full cores 5% of its time.
BUSY_CORES = 0.1
# The kernel counts the host's time in ticks, which is rough over a short run.
TICK_ERROR_S = 0.1


def host_cpu_s() -> float:
    """All that was not idle, and so also what the hypervisor took."""
    user, nice, system, _, _, irq, softirq, steal = map(
        int, Path("/proc/stat").read_text().split()[1:9]
    )
    return (user + nice + system + irq + softirq + steal) / os.sysconf("SC_CLK_TCK")


def is_busy(others_cpu_s: float, wall_s: float, spare_cores: float = 0) -> bool:
    """Other programs may use `spare_cores` without counting."""
    return others_cpu_s > (BUSY_CORES + spare_cores) * wall_s + TICK_ERROR_S
