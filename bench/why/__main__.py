"""Plants a cause in a tiny build, and scores `buildstat why` as right, unknown or wrong."""

import argparse
import fnmatch
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from advice.tree import TOOLS, install_tools
from users import AS_USER, NOBODY
from why import held_out, tuning
from why.case import Case
from workloads import PATH

SETS = {"tuning": tuning.CASES, "held-out": held_out.CASES}
LEAST_RIGHT_SHARE = 19 / 20
# Files are stamped by a coarse clock, and a change must be later than the build before it.
SCRIPT = """\
set -e
record() {{ buildstat -q -- "$@"; status=$?; sleep 0.02; return $status; }}
{setup}
{first}
sleep 0.02
{change}
record {last}
"""


def ask(case: Case, user: str, buildstat: Path, top: Path) -> list[Any]:
    """The unprivileged user can reach nothing but `top`."""
    work = top / "work"
    for name in case.project.files | case.files:
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(case.project.files.get(name, "") + case.files.get(name, ""))
    shutil.copy(buildstat, top / "buildstat")
    if user != "root":
        for path in [top, *top.rglob("*")]:
            os.chown(path, NOBODY, NOBODY)
    script = SCRIPT.format(
        setup=case.project.setup,
        first="record " * case.has_baseline + case.project.build,
        change=case.change,
        last=case.build or case.project.build,
    )
    environment = {"HOME": str(top), "PATH": f"{top}:{TOOLS}/bin:/usr/local/bin:{PATH}"}
    for command in ["sh", "-c", script], ["buildstat", "why", "--format", "json"]:
        run = subprocess.run(
            [*AS_USER[user], *command], cwd=work, env=environment, capture_output=True, text=True
        )
        if run.returncode != 0:
            raise SystemExit(f"{case.name} failed as {user}:\n{run.stdout}{run.stderr}")
    causes: list[Any] = json.loads(run.stdout)["causes"]
    return causes


def is_root(cause: Any, root: str) -> bool:
    kind, _, text = root.lstrip("?").partition(" ")
    flags = cause.get("added", []) + cause.get("removed", []) + [cause.get("variable", "")]
    return bool(cause["kind"] == kind) and (
        (cause["path"] or "").endswith(text) or any(text in flag for flag in flags)
    )


def score(case: Case, causes: list[Any]) -> str:
    strays = {c["kind"] for c in causes if not any(is_root(c, root) for root in case.roots)}
    has_all = all(root[0] == "?" or any(is_root(c, root) for c in causes) for root in case.roots)
    if has_all and not strays:
        return "right"
    return "unknown" if strays == {"unknown"} else "wrong"


def run_set(name: str, user: str, options: argparse.Namespace) -> bool:
    """Returns whether it met the target."""
    scores: Counter[str] = Counter()
    for case in SETS[name]:
        if not any(fnmatch.fnmatch(case.name, pattern) for pattern in options.cases):
            continue
        top = Path(tempfile.mkdtemp(prefix="why-"))
        causes = ask(case, user, options.buildstat, top)
        if not options.keep:
            shutil.rmtree(top)
        scores[result := score(case, causes)] += 1
        said = "; ".join(cause["text"] for cause in causes)
        print(f"{result:8}{user:13}{case.name:24}{said}{f' in {top}' * options.keep}", flush=True)
    counts = ", ".join(f"{scores[result]} {result}" for result in ("right", "unknown", "wrong"))
    print(f"{name}, {user}: {counts if scores else 'no cases'}\n")
    return scores["wrong"] == 0 and scores["right"] >= LEAST_RIGHT_SHARE * scores.total()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("buildstat", type=Path)
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=list(SETS))
    parser.add_argument("--users", nargs="+", choices=list(AS_USER), default=list(AS_USER))
    parser.add_argument("--cases", nargs="+", default=["*"], help="patterns of their names")
    parser.add_argument("--keep", action="store_true", help="leave each case's folder")
    options = parser.parse_args()
    if os.geteuid() != 0:
        raise SystemExit("this benchmark needs root, to record as both users")
    install_tools()
    met = [run_set(name, user, options) for name in options.sets for user in options.users]
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
