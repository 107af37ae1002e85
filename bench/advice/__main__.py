"""Follows buildstat's advice on many builds, and scores it. Measuring needs root.

Runs that are on disk are reused, and the missing ones are made.
"""

import argparse
import fcntl
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from advice.build import CORES, Build
from advice.catalogue import SETS
from advice.store import NotMeasured, Policy, Store
from advice.targets import print_scores
from advice.tree import HOME, install_tools, missing_parts
from advice.trials import Judge, Trial
from users import AS_USER

# Each keeps an eighth of a core busy at -j4.
STRETCHED_AT_ONCE = 6


def parse_options() -> argparse.Namespace:
    names = [build.name for builds in SETS.values() for build in builds]
    parser = argparse.ArgumentParser(prog="bench/advice", description=__doc__)
    add = parser.add_argument
    add("buildstat", type=Path)
    add("--sets", nargs="+", choices=SETS, default=list(SETS))
    add("--builds", nargs="+", choices=names, metavar="NAME", help=", ".join(names))
    add("--users", nargs="+", choices=AS_USER, default=list(AS_USER))
    add("--recordings", type=Path, default=HOME / "recordings", metavar="DIR")
    add("--reuse-busy", action="store_true", help="also reuse what was timed on a busy host")
    add("--verbose", action="store_true", help="list every trial, not only those that miss")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--judge", action="store_true", help="run no build: only score what is on disk")
    add("--record", action="store_true", help="record again, and reuse the ground truth")
    add("--fresh", action="store_true", help="measure everything again")
    options = parser.parse_args()
    if not options.judge and (os.geteuid() != 0 or len(os.sched_getaffinity(0)) < CORES):
        parser.error(f"measuring needs root and {CORES} cores; --judge does not")
    return options


def record_stretched(stores: list[Store], users: list[str]) -> None:
    def record(store: Store) -> None:
        for case in store.cases(users):
            store.recording(case)

    # Setting up takes whole cores, so it must be over before any is recorded.
    for store in stores:
        store.tree.clean()
    with ThreadPoolExecutor(STRETCHED_AT_ONCE) as pool:
        list(pool.map(record, stores))


def score(name: str, builds: list[Build], policy: Policy, options: argparse.Namespace) -> bool:
    skipped = {build.name: missing for build in builds if (missing := missing_parts(build))}
    stores = [Store(build, policy) for build in builds if build.name not in skipped]
    if policy.measure:
        record_stretched([store for store in stores if store.build.stretched], options.users)

    trials: list[tuple[str, Trial]] = []
    unmeasured = []
    for store in stores:
        for case in store.cases(options.users):
            label = f"{store.build.name} {case}"
            try:
                for trial in Judge(store, store.recording(case)).trials():
                    trials.append((label, trial))
            except NotMeasured as reason:
                unmeasured.append(f"NOT MEASURED {label}: {reason}")

    faulty = sum(bool(store.build.fault) for store in stores)
    print(f"\n== {name}: {len(stores)} builds, {faulty} of them with a planted fault ==\n")
    whole = options.builds is None and set(options.users) == set(AS_USER)
    met = print_scores(trials, options.verbose, needs_trials=whole)
    for build_name, missing in skipped.items():
        print(f"SKIPPED {build_name}: needs {', '.join(missing)}")
    for line in unmeasured:
        print(line)
    return met and bool(trials) and not unmeasured


def score_sets(options: argparse.Namespace) -> bool:
    now_s = time.time()
    policy = Policy(
        buildstat=options.buildstat.resolve(),
        recordings=options.recordings.resolve(),
        measure=not options.judge,
        reuse_busy=options.reuse_busy,
        truth_since_unix_s=now_s if options.fresh else 0,
        recordings_since_unix_s=now_s if options.fresh or options.record else 0,
        started_unix_s=now_s,
    )
    met = []
    for name in options.sets:
        if builds := [b for b in SETS[name] if b.name in (options.builds or [b.name])]:
            met.append(score(name, builds, policy, options))
        else:
            print(f"\n== {name}: no builds ==")
    return bool(met) and all(met)


def main() -> int:
    options = parse_options()
    if options.judge:
        return 0 if score_sets(options) else 1
    HOME.mkdir(parents=True, exist_ok=True)
    # Two runs would share the trees, and spoil each other's timings.
    with (HOME / "measuring.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("waiting for another run to end", flush=True)
            fcntl.flock(lock, fcntl.LOCK_EX)
        install_tools()
        return 0 if score_sets(options) else 1


if __name__ == "__main__":
    sys.exit(main())
