"""Projects that Make builds. Each function gives the text of its files, by path."""

import random
from collections.abc import Sequence

from advice.projects.sources import (
    MAIN, Files, Folders, Graph, Sizes, c_code, c_files, c_sources, chain, cxx_sources, inside,
    names, objects, words,
)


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


def make_folders(folders: Folders, top_makefile: str) -> Files:
    """Each folder has a Makefile for its archive, and reads nothing of another's."""
    files = {"Makefile": top_makefile}
    for folder, sizes in folders.items():
        own = c_sources(folder, sizes)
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
    own = c_sources("eval", sizes) | c_sources("syntax", [6], '#include "parser.h"')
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
    shared, own = c_sources("shared", library), c_sources("tool", program) | {"main.c": MAIN}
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


def make_cxx_library(headers: str) -> Files:
    own = cxx_sources(headers.split())
    rules = f"CXXFLAGS = -std=c++17 -O2 -g -MMD\nlibunits.a: {objects(own)}\n\t$(AR) rcs $@ $^\n"
    return own | {"Makefile": rules}
