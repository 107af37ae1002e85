"""Small generated projects. Each function gives the text of its files, by path."""

import random
from collections.abc import Iterable, Sequence

Files = dict[str, str]
Graph = dict[str, list[str]]  # what each part needs

# GCC takes about a fifth of a second over so many at -O2.
FUNCTIONS = 20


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


def c_code(part: str, functions: int = FUNCTIONS) -> str:
    return "".join(
        f"int {part}_{n}(int *v, int n) {{ int s = {n}; for (int i = 0; i < n; i++) "
        f"for (int j = 0; j < i; j++) s += v[i] % {n + 3} * v[j] ^ s >> 3; return s; }}\n"
        for n in range(functions)
    )


def c_files(count: int, first_line: str = "", suffix: str = "c") -> Files:
    return {f"{part}.{suffix}": f"{first_line}\n{c_code(part)}" for part in names(count)}


def make_objects(count: int, extra: str = "", first_line: str = "", suffix: str = "c") -> Files:
    """Independent compiles, each of which runs under $(LAUNCHER)."""
    compiler = "gcc" if suffix == "c" else "g++"
    makefile = (
        f"OBJECTS = {words('{}.o', names(count))}\nall: $(OBJECTS)\n"
        f"%.o: %.{suffix}\n\t$(LAUNCHER) {compiler} -O2 -MMD -c $< -o $@\n{extra}\n"
    )
    return c_files(count, first_line, suffix) | {"Makefile": makefile}


def make_precompiled_header(count: int) -> Files:
    rules = "$(OBJECTS): all.h.gch\nall.h.gch: all.h\n\tg++ -O2 -x c++-header $<"
    header = {"all.h": "#include <map>\n#include <string>\n#include <vector>\n"}
    return make_objects(count, rules, '#include "all.h"', "cc") | header


def make_modules(graph: Graph) -> Files:
    files = {"Makefile": f"all: {words('{}.o', graph)}\n"}
    for part, needs in graph.items():
        imports = "".join(f"import {need};\n" for need in needs)
        files[f"{part}.cc"] = f"export module {part};\n{imports}{c_code(part)}"
        files["Makefile"] += f"{part}.o: {part}.cc {words('{}.o', needs)}\n"
        files["Makefile"] += "\tg++ -std=c++23 -fmodules -O2 -c $< -o $@\n"
    return files


def make_generated_headers(graph: Graph, seed: int) -> Files:
    """Each part's header is written from its object. No command line names a header."""
    chance = random.Random(seed)
    files = {"Makefile": f"all: {words('{}.o', graph)}\n%.h: %.o\n\tnm $< | sed 's|^|// |' >$@\n"}
    for part, needs in graph.items():
        includes = "".join(f'#include "{need}.h"\n' for need in needs)
        files[f"{part}.c"] = includes + c_code(part, chance.randint(1, 8))
        files["Makefile"] += f"{part}.o: {part}.c {words('{}.h', needs)}\n"
        files["Makefile"] += "\tgcc -O2 -MMD -c $< -o $@\n"
    return files


def make_configure_chain(steps: int, count: int) -> Files:
    """Only phony prerequisites chain the configure steps, as at the top of GNU's toolchain."""
    graph = chain(steps)
    script = (
        "for probe in 1 2 3 4 5 6; do\n"
        "    echo 'int main(void) {}' >conftest.c; gcc conftest.c -o conftest; sleep 0.03\n"
        "done\ncp Makefile.in Makefile\n"
    )
    files = {"Makefile": f"all: {words('all-{}', graph)}\n"}
    for part, needs in graph.items():
        files["Makefile"] += (
            f"configure-{part}: {words('configure-{}', needs)}\n\tcd {part} && sh ./configure\n"
            f"all-{part}: configure-{part}\n\t$(MAKE) -C {part}\n"
        )
        inner = make_objects(count) | {"configure": script}
        inner["Makefile.in"] = inner.pop("Makefile")
        files |= {f"{part}/{path}": text for path, text in inner.items()}
    return files


def make_growing_jobs(sizes_mib: Sequence[int]) -> Files:
    """Each job grows to its size in steps, so one that is killed has not shown its peak."""
    script = (
        "import sys, time\nheld = []\nfor step in range(10):\n"
        "    held.append(b'x' * (int(sys.argv[1]) * 2**20 // 10))\n    time.sleep(0.015)\n"
        "time.sleep(0.1)\n"
    )
    parts = names(len(sizes_mib))
    rules = (f"{part}:\n\tpython3 -S grow.py {mib}\n" for part, mib in zip(parts, sizes_mib))
    return {"grow.py": script, "Makefile": f"all: {' '.join(parts)}\n{''.join(rules)}"}


def ninja_jobs(parts: Sequence[str], command: str, pool_depth: int = 0) -> str:
    """A manifest of independent jobs. In `command`, $out is the name of the part."""
    pool = f"pool narrow\n  depth = {pool_depth}\n" if pool_depth else ""
    rule = f"rule job\n  command = {command}\n" + ("  pool = narrow\n" if pool_depth else "")
    return pool + rule + "".join(f"build {part}: job\n" for part in parts)


def cmake_libraries(graph: Graph, sources: int) -> Files:
    files = {"CMakeLists.txt": "cmake_minimum_required(VERSION 4.4)\nproject(parts C)\n"}
    for part, needs in graph.items():
        own = {f"{part}_{n}.c": c_code(f"{part}_{n}", 2 + 2 * n) for n in range(sources)}
        files |= own
        files["CMakeLists.txt"] += f"add_library({part} SHARED {' '.join(own)})\n"
        files["CMakeLists.txt"] += f"target_link_libraries({part} {' '.join(needs)})\n"
    return files


def meson_libraries(graph: Graph) -> Files:
    lines = ["project('parts', 'c', default_options: ['optimization=2', 'debug=false'])"]
    for part, needs in graph.items():
        lines += [f"{part} = library('{part}', '{part}.c', link_with: [{', '.join(needs)}])"]
    return c_files(len(graph)) | {"meson.build": "\n".join(lines) + "\n"}


def cargo_workspace(graph: Graph, functions: int) -> Files:
    """One unit of code generation each, so that a crate takes one core."""
    profile = "[profile.dev]\nopt-level = 2\ncodegen-units = 1\nincremental = false\n"
    files = {"Cargo.toml": f"[workspace]\nresolver = '3'\nmembers = {list(graph)}\n{profile}"}
    for part, needs in graph.items():
        files[f"{part}/Cargo.toml"] = (
            f"[package]\nname = '{part}'\nedition = '2024'\n[dependencies]\n"
            + "".join(f"{need}.path = '../{need}'\n" for need in needs)
        )
        files[f"{part}/src/lib.rs"] = words("pub use {};", needs) + "".join(
            f"\npub fn f{n}(v: &[u32]) -> u32 {{ v.iter().map(|x| x % {n + 3}).sum() }}"
            for n in range(functions)
        )
    return files


def go_module(graph: Graph, functions: int) -> Files:
    files = {"go.mod": "module parts\ngo 1.26\n"}
    for part, needs in graph.items():
        imports = "".join(f'import _ "parts/{need}"\n' for need in needs)
        files[f"{part}/{part}.go"] = f"package {part}\n{imports}" + "".join(
            f"func F{n}(v []int) (s int) {{ for _, x := range v {{ s += x % {n + 3} }}; return }}\n"
            for n in range(functions)
        )
    return files


def setuptools_extensions(count: int) -> Files:
    script = (
        "from setuptools import Extension, setup\n"
        f"setup(name='parts', ext_modules=[Extension(n, [n + '.c']) for n in {names(count)}])\n"
    )
    sources = {f"{part}.c": c_code(part, 2 * FUNCTIONS) for part in names(count)}
    return sources | {"setup.py": script}
