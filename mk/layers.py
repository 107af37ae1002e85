"""Checks that the product's folders, and the modules in them, depend one way.

A module is x.c with x.h. It depends on the headers that it includes, and on the modules that
define the symbols that it uses, so a forward declaration hides nothing.
"""

import argparse
import graphlib
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ANALYSIS = "report/analysis"
# Each layer may use those that it names, and all that they may use. A module belongs to the
# longest path that it starts with.
LAYERS: dict[str, list[str]] = {
    "base": [],
    "toolchains": ["base"],
    "scheduling": ["toolchains"],
    "recording/model": ["toolchains"],
    "recording/write": ["recording/model"],
    "recording/read": ["recording/model"],
    "collectors": ["recording/write"],
    "wrapper": ["collectors", "scheduling"],
    f"{ANALYSIS}/invocations": ["recording/model"],
    f"{ANALYSIS}/graph": [f"{ANALYSIS}/invocations"],
    f"{ANALYSIS}/plan": [f"{ANALYSIS}/graph", "scheduling"],
    f"{ANALYSIS}/stages": [f"{ANALYSIS}/graph"],
    f"{ANALYSIS}/verdict": [f"{ANALYSIS}/stages"],
    ANALYSIS: [f"{ANALYSIS}/verdict"],
    f"{ANALYSIS}/predict": [ANALYSIS, "scheduling"],
    f"{ANALYSIS}/headers": [f"{ANALYSIS}/predict"],
    f"{ANALYSIS}/cures": [f"{ANALYSIS}/headers"],
    f"{ANALYSIS}/compare": [f"{ANALYSIS}/predict"],
    f"{ANALYSIS}/check": [f"{ANALYSIS}/compare"],
    f"{ANALYSIS}/trend": [f"{ANALYSIS}/compare"],
    f"{ANALYSIS}/rebuild": [f"{ANALYSIS}/compare"],
    f"{ANALYSIS}/findings": [f"{ANALYSIS}/check"],
    f"{ANALYSIS}/query": [ANALYSIS],
    f"{ANALYSIS}/pipeline": [f"{ANALYSIS}/findings", f"{ANALYSIS}/cures", f"{ANALYSIS}/rebuild"],
    "report/format": [f"{ANALYSIS}/pipeline", f"{ANALYSIS}/query", f"{ANALYSIS}/trend"],
    "cli": ["wrapper", "recording/read", "report/format", f"{ANALYSIS}/plan"],
}

Dependencies = dict[str, set[str]]


def module_of(file: str) -> str:
    return file.removesuffix(".c").removesuffix(".h")


def layer_of(module: str) -> str | None:
    paths = [path for path in LAYERS if Path(module).is_relative_to(path)]
    return max(paths, key=len) if paths else None


def may_use(user: str, used: str) -> bool:
    return user == used or any(may_use(below, used) for below in LAYERS[user])


def symbols(objects: list[Path], option: str) -> Iterator[tuple[Path, str]]:
    listing = subprocess.check_output(["nm", "-APg", option, *objects], text=True)
    for file, symbol in re.findall(r"^(.*): (\S+)", listing, re.MULTILINE):
        yield Path(file), symbol


def read_dependencies(files: list[str], build: Path) -> Dependencies:
    uses: Dependencies = defaultdict(set)
    for file in files:
        headers = re.findall(r'^\s*#\s*include\s*"(.*)"', Path(file).read_text(), re.MULTILINE)
        uses[module_of(file)].update(map(module_of, headers))
    modules = {build / f"{module_of(file)}.o": module_of(file) for file in files if file[-1] == "c"}
    defined = {symbol: modules[file] for file, symbol in symbols(list(modules), "--defined-only")}
    for user, symbol in symbols(list(modules), "--undefined-only"):
        if symbol in defined:
            uses[modules[user]].add(defined[symbol])
    return {module: used - {module} for module, used in uses.items()}


def layer_faults(uses: Dependencies) -> Iterator[str]:
    for module in sorted(uses):
        if (layer := layer_of(module)) is None:
            yield f"{module} is in no layer"
            continue
        for other in sorted(uses[module]):
            if not may_use(layer, layer_of(other) or ""):
                yield f"{module} may not use {other}"


def cycle_faults(uses: Dependencies) -> Iterator[str]:
    remaining = {module: set(used) for module, used in uses.items()}
    while True:
        try:
            graphlib.TopologicalSorter(remaining).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            yield "a cycle: " + " -> ".join(cycle)
            remaining[cycle[0]].remove(cycle[1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with the object files")
    parser.add_argument("files", nargs="+", help="the sources and headers")
    options = parser.parse_args()
    uses = read_dependencies(options.files, options.build)
    faults = [*layer_faults(uses), *cycle_faults(uses)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
