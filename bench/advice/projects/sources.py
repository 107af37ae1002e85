"""Source files and dependency graphs for generated projects.

Sizes are counts of functions, each of which takes GCC about 10 ms at -O2.
"""

import random
from collections.abc import Iterable, Mapping, Sequence

Files = dict[str, str]
Graph = dict[str, list[str]]  # what each part needs
Sizes = Sequence[int]
Folders = Mapping[str, Sizes]
# GCC takes about a fifth of a second over so many at -O2.
FUNCTIONS = 20
MAIN = "int main(void) { return 0; }\n"


def names(count: int) -> list[str]:
    return [f"part{n}" for n in range(count)]


def words(pattern: str, parts: Iterable[str]) -> str:
    return " ".join(pattern.format(part) for part in parts)


def independent(count: int) -> Graph:
    return {part: [] for part in names(count)}


def chain(count: int) -> Graph:
    parts = names(count)
    return {part: parts[:n][-1:] for n, part in enumerate(parts)}


def layers(widths: Sequence[int], seed: int) -> Graph:
    """Each part needs one or two of the layer before its own."""
    chance = random.Random(seed)
    graph: Graph = {}
    before: list[str] = []
    for width in widths:
        layer = names(len(graph) + width)[len(graph) :]
        for part in layer:
            graph[part] = chance.sample(before, min(chance.randint(1, 2), len(before)))
        before = layer
    return graph


def growing_graph(count: int, seed: int) -> Graph:
    """A part needs up to two of the first third, so there are no even layers."""
    chance = random.Random(seed)
    parts = names(count)
    core = parts[: count // 3]
    return {
        part: chance.sample(core[:n], min(n, chance.randint(0, 2))) for n, part in enumerate(parts)
    }


def skewed(count: int, most: int, seed: int) -> list[int]:
    """Many small files and a few large ones, as in most projects."""
    chance = random.Random(seed)
    return [min(most, round(chance.paretovariate(1.2))) for _ in range(count)]


def c_code(part: str, functions: int = FUNCTIONS) -> str:
    return "".join(
        f"int {part}_{n}(int *v, int n) {{ int s = {n}; for (int i = 0; i < n; i++) "
        f"for (int j = 0; j < i; j++) s += v[i] % {n + 3} * v[j] ^ s >> 3; return s; }}\n"
        for n in range(functions)
    )


def c_files(count: int, first_line: str = "", suffix: str = "c") -> Files:
    return {f"{part}.{suffix}": f"{first_line}\n{c_code(part)}" for part in names(count)}


def c_sources(stem: str, sizes: Sizes, first_line: str = "", suffix: str = "c") -> Files:
    return {
        f"{stem}{n}.{suffix}": f"{first_line}\n{c_code(f'{stem}{n}', size)}"
        for n, size in enumerate(sizes)
    }


def cxx_sources(headers: Sequence[str]) -> Files:
    """A file's standard header decides how much memory its compiler takes."""
    return {
        f"unit{n}.cc": f"#include <{header}>\n{c_code(f'unit{n}', 4)}"
        for n, header in enumerate(headers)
    }


def inside(folder: str, files: Files) -> Files:
    return {f"{folder}/{path}": text for path, text in files.items()}


def objects(files: Files) -> str:
    return words("{}.o", (path.rpartition(".")[0] for path in files))
