"""The generated projects of the held-out set. Each function gives the text of its files, by path.

Sizes are counts of functions, each of which takes GCC about 10 ms at -O2.
"""

import random
from collections.abc import Mapping, Sequence

from advice.projects import Files, Graph, c_code, names, words

Sizes = Sequence[int]
Folders = Mapping[str, Sizes]

MAIN = "int main(void) { return 0; }\n"
CMAKE_HEADER = "cmake_minimum_required(VERSION 4.4)\n"
MESON_OPTIONS = "default_options: ['optimization=2', 'debug=false']"
# A program that the build compiles, and then runs to write a header.
GENERATOR = '#include <stdio.h>\nint main(void) { puts("enum { TABLE_SIZE = 64 };"); }\n'
# It computes as it grows to the MiB that it is given.
CONVERTER = (
    "import sys\nheld = []\nfor step in range(int(sys.argv[1])):\n"
    "    held.append(b'x' * 2**20)\n    sum(range(50000))\nsum(range(2000000))\n"
)


def skewed(count: int, most: int, seed: int) -> list[int]:
    """Many small files and a few large ones, as in most projects."""
    chance = random.Random(seed)
    return [min(most, round(chance.paretovariate(1.2))) for _ in range(count)]


def growing_graph(count: int, seed: int) -> Graph:
    """A part needs up to two of the first third, so there are no even layers."""
    chance = random.Random(seed)
    parts = names(count)
    core = parts[: count // 3]
    return {
        part: chance.sample(core[:n], min(n, chance.randint(0, 2))) for n, part in enumerate(parts)
    }


def sources(stem: str, sizes: Sizes, first_line: str = "", suffix: str = "c") -> Files:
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


def make_folders(folders: Folders, top_makefile: str) -> Files:
    """Each folder has a Makefile for its archive, and reads nothing of another's."""
    files = {"Makefile": top_makefile}
    for folder, sizes in folders.items():
        own = sources(folder, sizes)
        makefile = f"CFLAGS = -O2 -MMD\nlib{folder}.a: {objects(own)}\n\t$(AR) rcs $@ $^\n"
        files |= inside(folder, own | {"Makefile": makefile})
    return files


def make_program(own: Files, rules: str = "") -> Files:
    """Make's built-in rules compile the sources."""
    linked = own | {"main.c": MAIN}
    makefile = f"CFLAGS = -O2 -MMD\nprogram: {objects(linked)}\n\t$(CC) $(CFLAGS) $^ -o $@\n"
    return linked | {"Makefile": makefile + rules}


def make_interpreter(sizes: Sizes) -> Files:
    """The last file needs a header from Bison, as does the scanner."""
    own = sources("eval", sizes) | sources("syntax", [6], '#include "parser.h"')
    rules = (
        "program: parser.o scanner.o\nsyntax0.o scanner.o: parser.h\n"
        "parser.c parser.h &: parser.y\n\tbison -d -o parser.c $<\n"
        "scanner.c: scanner.l\n\tflex -o $@ $<\n"
    )
    return make_program(own, rules) | {
        "parser.y": "%{\nint yylex(void);\nstatic void yyerror(const char *) {}\n%}\n"
        "%token NUMBER\n%%\nsum: NUMBER | sum '+' NUMBER;\n",
        "scanner.l": '%option noyywrap\n%{\n#include "parser.h"\n%}\n'
        "%%\n[0-9]+ return NUMBER;\n. return *yytext;\n",
    }


def make_fortran(graph: Graph, functions: int) -> Files:
    files = {"Makefile": f"all: {words('{}.o', graph)}\n%.o: %.f90\n\tgfortran -O2 -c $<\n"}
    for part, needs in graph.items():
        uses = "".join(f"use {need}\n" for need in needs)
        body = "".join(
            f"real function {part}_{n}(v)\nreal :: v(:, :)\n"
            f"{part}_{n} = sum(v * {n + 2}) + maxval(v)\nend function\n"
            for n in range(functions)
        )
        files[f"{part}.f90"] = f"module {part}\n{uses}contains\n{body}end module\n"
        files["Makefile"] += f"{part}.o: {words('{}.o', needs)}\n"
    return files


def automake_project(library: Sizes, program: Sizes) -> Files:
    shared, own = sources("shared", library), sources("tool", program) | {"main.c": MAIN}
    library_rules = f"lib_LTLIBRARIES = libshared.la\nlibshared_la_SOURCES = {' '.join(shared)}\n"
    program_rules = (
        f"bin_PROGRAMS = tool\ntool_SOURCES = {' '.join(own)}\ntool_LDADD = ../lib/libshared.la\n"
    )
    return inside("lib", shared) | inside("src", own) | {
        "configure.ac": "AC_INIT([tool], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nLT_INIT\n"
        "AC_CONFIG_FILES([Makefile lib/Makefile src/Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "SUBDIRS = lib src\n",
        "lib/Makefile.am": library_rules,
        "src/Makefile.am": program_rules,
    }


def ninja_program(own: Files, compiler: str, pool: str = "") -> str:
    """A manifest that compiles the sources, in `pool` if there is one, and links them."""
    return (
        f"rule compile\n  command = {compiler} -fPIC -MMD -MF $out.d -c $in -o $out\n"
        f"  depfile = $out.d\n  deps = gcc\n  pool = {pool}\n"
        f"rule link\n  command = {compiler} -shared $in -o $out\n"
        + "".join(f"build {path}.o: compile {path}\n" for path in own)
        + f"build all.so: link {words('{}.o', own)}\n"
    )


def ninja_project(own: Files, compiler: str) -> Files:
    return own | {"build.ninja": ninja_program(own, compiler)}


def ninja_console(sizes: Sizes) -> Files:
    own = sources("unit", sizes)
    return own | {
        "build.ninja": ninja_program(own, "gcc -O2", pool="console"),
        "fixed.ninja": ninja_program(own, "gcc -O2"),
    }


def ninja_assets(sizes_mib: Sizes) -> Files:
    rule = "rule convert\n  command = python3 -S convert.py $mib && touch $out\n"
    jobs = (f"build asset{n}: convert\n  mib = {mib}\n" for n, mib in enumerate(sizes_mib))
    return {"build.ninja": rule + "".join(jobs), "convert.py": CONVERTER}


def cmake_tested_library(library: Sizes, tests: Sizes) -> Files:
    """One static library, and a program for each of its tests."""
    own, checks = sources("core", library), sources("check", tests, MAIN)
    text = f"{CMAKE_HEADER}project(core C)\nadd_library(core STATIC {' '.join(own)})\n"
    for path in checks:
        name = path.removesuffix(".c")
        text += f"add_executable({name} {path})\ntarget_link_libraries({name} core)\n"
    return own | checks | {"CMakeLists.txt": text}


def cmake_cxx_library(headers: Sequence[str]) -> Files:
    own = cxx_sources(headers)
    text = f"{CMAKE_HEADER}project(units CXX)\nadd_library(units SHARED {' '.join(own)})\n"
    return own | {"CMakeLists.txt": text}


def meson_generated_table(plain: Sizes, users: Sizes) -> Files:
    early, late = sources("base", plain), sources("user", users, '#include "table.h"')
    text = (
        f"project('table', 'c', {MESON_OPTIONS})\n"
        "table = custom_target(output: 'table.h', capture: true,\n"
        "    command: executable('generate', 'generate.c'))\n"
        f"base = static_library('base', {list(early)})\n"
        f"executable('program', 'main.c', {list(late)}, table, link_with: base)\n"
    )
    return early | late | {"meson.build": text, "generate.c": GENERATOR, "main.c": MAIN}


def meson_tools(sizes: Sizes) -> Files:
    own = sources("tool", sizes, MAIN)
    text = (
        f"project('tools', 'c', {MESON_OPTIONS})\n"
        f"foreach source : {list(own)}\n  executable(source.split('.')[0], source)\nendforeach\n"
    )
    return own | {"meson.build": text}


def cargo_application(libraries: Sizes) -> Files:
    """A program with a build script, in Cargo's default profile."""
    parts = names(len(libraries))
    manifest = "[package]\nname = '{}'\nedition = '2024'\n"
    files = {
        "Cargo.toml": manifest.format("application")
        + "[dependencies]\n"
        + "".join(f"{part}.path = '{part}'\n" for part in parts),
        "build.rs": 'fn main() { let out = std::env::var("OUT_DIR").unwrap();\n'
        'std::fs::write(out + "/seed.rs", "const SEED: u32 = 7;").unwrap(); }\n',
        "src/main.rs": 'include!(concat!(env!("OUT_DIR"), "/seed.rs"));\n'
        f"fn main() {{ {words('{}::f0(&[SEED]);', parts)} }}\n",
    }
    for part, size in zip(parts, libraries):
        files[f"{part}/Cargo.toml"] = manifest.format(part)
        files[f"{part}/src/lib.rs"] = "".join(
            f"pub fn f{n}(v: &[u32]) -> Vec<u32> {{ v.iter().map(|x| x / {n + 2}).collect() }}\n"
            for n in range(size)
        )
    return files


def go_packages(graph: Graph, sizes: Sizes) -> Files:
    """Each package calls those that it imports."""
    files = {"go.mod": "module service\ngo 1.26\n"}
    for (part, needs), size in zip(graph.items(), sizes, strict=True):
        imports = "".join(f'import "service/internal/{need}"\n' for need in needs)
        calls = "".join(f" + {need}.F0(m)" for need in needs)
        files[f"internal/{part}/{part}.go"] = f"package {part}\n{imports}" + "".join(
            f"//go:noinline\nfunc F{n}(m map[int]int) (s int) {{\n"
            f"for k, v := range m {{ s += k * v / {n + 2} }}; return s{calls} }}\n"
            for n in range(size)
        )
    return files


def setuptools_package(extensions: Folders) -> Files:
    """Extensions of several sources each, beside a module in Python."""
    files = {"package/__init__.py": ""}
    listed = []
    for name, sizes in extensions.items():
        own = inside("src", sources(name, sizes))
        files |= own
        listed.append(f"Extension('package.{name}', {list(own)})")
    files["setup.py"] = (
        "from setuptools import Extension, setup\n"
        f"setup(name='package', packages=['package'], ext_modules=[{', '.join(listed)}])\n"
    )
    return files


def script_release(sizes: Sizes) -> Files:
    """Probes, Make and a compressed archive, one after another."""
    script = (
        "for header in stdio stdlib string unistd fcntl signal; do\n"
        '    echo "#include <$header.h>" | gcc -fsyntax-only -xc -\ndone\n'
        'make -j"$1"\nseq 100000 >data\ntar cf - program data | xz -T1 >release.tar.xz\n'
    )
    return make_program(sources("unit", sizes)) | {"release.sh": script}


def script_assets(sizes_mib: Sizes) -> Files:
    """A pool of threads runs the converters."""
    driver = (
        "import subprocess, sys\nfrom concurrent.futures import ThreadPoolExecutor\n"
        "def convert(mib):\n"
        "    subprocess.run([sys.executable, '-S', 'convert.py', str(mib)], check=True)\n"
        "with ThreadPoolExecutor(int(sys.argv[2])) as pool:\n"
        f"    list(pool.map(convert, {list(sizes_mib)}))\n"
    )
    return {"assets.py": driver, "convert.py": CONVERTER}
