"""Records real builds commit by commit, each commit with and without a planted regression."""

import random
from pathlib import Path

from checkouts import Checkout, Edit, Growths, calibrate, check_out
from query import ask

from .projects import PROJECTS

PLAIN, HEADER, FILE = VARIANTS = ("plain", "header", "file")
EDITS = {PLAIN: Edit(), HEADER: Edit(header=1), FILE: Edit(file=1)}
GROWTHS = Growths(header=0.1, file=0.1)
# So many commits also touch the common header, which leaves their build without controls.
HEADER_EDIT_SHARE = 0.15


def compiled_sources(buildstat: Path, checkout: Checkout) -> list[Path]:
    invocations = ask(buildstat, "report", checkout.calibration)["invocations"]
    inputs = [each["inputs"][0] for each in invocations if each["kind"] == "compile"]
    return sorted(checkout.tree.directory / path for path in inputs)


def commit(sources: list[Path], header: Path, chance: random.Random) -> None:
    """Changes one to three files, and not what they cost."""
    edited = chance.sample(sources, chance.randint(1, 3))
    for path in edited + [header] * (chance.random() < HEADER_EDIT_SHARE):
        path.write_bytes(f"/* {chance.random()} */\n".encode() + path.read_bytes())


def recording(pool: Path, variant: str, number: int) -> Path:
    return pool / f"{number:03}-{variant}.buildstat"


def record_pool(buildstat: Path, name: str, commits: int, pool: Path) -> None:
    checkouts, chance = check_out(PROJECTS[name], "trend"), random.Random(str(pool))
    sizes, checkout = calibrate(buildstat, checkouts, GROWTHS), checkouts[0]
    sources = compiled_sources(buildstat, checkout)
    for number in range(commits):
        commit(sources, checkout.top / checkout.project.header, chance)
        for variant in chance.sample(VARIANTS, len(VARIANTS)):
            checkout.prepare(EDITS[variant], sizes)
            to = recording(pool, variant, number)
            checkout.record([buildstat, "-q", "-o", to, "--label", f"commit={number}"])
