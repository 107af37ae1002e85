"""Scores `buildstat trend` on planted steps in real builds, and times it on a long history.

Recordings are kept, and only missing pools are made, so a second run only judges again.
"""

import argparse
import sys
from functools import partial
from pathlib import Path

from workloads import BENCH, made_once

from .large import time_history
from .pools import record_pool
from .projects import HELD_OUT, PROJECTS
from .steps import Pool


def main() -> int:
    parser = argparse.ArgumentParser(prog="trend", description=__doc__)
    parser.add_argument("buildstat", type=Path)
    parser.add_argument("--projects", nargs="*", choices=PROJECTS, default=HELD_OUT)
    parser.add_argument("--pools", type=Path, default=BENCH / "trend" / "pools")
    parser.add_argument("--commits", type=int, default=34, help="in a new pool")
    parser.add_argument("--large", type=int, default=1000, help="recordings to time; 0 for none")
    parser.add_argument("--kernel", type=Path, help="a recording of the kernel's build to reuse")
    parser.add_argument("--verbose", action="store_true", help="list the wrong answers")
    options = parser.parse_args()
    buildstat, met = options.buildstat.resolve(), True
    for name in options.projects:
        record = partial(record_pool, buildstat, name, options.commits)
        folder = made_once(options.pools.resolve() / name, record)
        met &= Pool(buildstat, name, folder, options.verbose).score()
    if options.large > 0:
        met &= time_history(buildstat, options.kernel, options.large)
    return not met


if __name__ == "__main__":
    sys.exit(main())
