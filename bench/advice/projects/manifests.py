"""Projects for Ninja, CMake and Meson. Each function gives the text of its files, by path."""

from collections.abc import Sequence

from advice.projects.sources import (
    MAIN, Files, Folders, Graph, Sizes, c_code, c_files, c_sources, cxx_sources, inside, words,
)

NINJA_COMPILE = "gcc -O2 -c $out.c -o $out"
CMAKE_HEADER = "cmake_minimum_required(VERSION 4.4)\n"
MESON_OPTIONS = "default_options: ['optimization=2', 'debug=false']"
# A program that the build compiles, and then runs to write a header.
GENERATOR = '#include <stdio.h>\nint main(void) { puts("enum { TABLE_SIZE = 64 };"); }\n'
# It computes as it grows to the MiB that it is given.
CONVERTER = (
    "import sys\nheld = []\nfor step in range(int(sys.argv[1])):\n"
    "    held.append(b'x' * 2**20)\n    sum(range(50000))\nsum(range(2000000))\n"
)


def ninja_jobs(parts: Sequence[str], command: str, pool_depth: int = 0) -> str:
    """A manifest of independent jobs. In `command`, $out is the name of the part."""
    pool = f"pool narrow\n  depth = {pool_depth}\n" if pool_depth else ""
    rule = f"rule job\n  command = {command}\n" + ("  pool = narrow\n" if pool_depth else "")
    return pool + rule + "".join(f"build {part}: job\n" for part in parts)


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
    own = c_sources("unit", sizes)
    return own | {
        "build.ninja": ninja_program(own, "gcc -O2", pool="console"),
        "fixed.ninja": ninja_program(own, "gcc -O2"),
    }


def ninja_assets(sizes_mib: Sizes) -> Files:
    rule = "rule convert\n  command = python3 -S convert.py $mib && touch $out\n"
    jobs = (f"build asset{n}: convert\n  mib = {mib}\n" for n, mib in enumerate(sizes_mib))
    return {"build.ninja": rule + "".join(jobs), "convert.py": CONVERTER}


def cmake_libraries(graph: Graph, sources: int) -> Files:
    files = {"CMakeLists.txt": "cmake_minimum_required(VERSION 4.4)\nproject(parts C)\n"}
    for part, needs in graph.items():
        own = {f"{part}_{n}.c": c_code(f"{part}_{n}", 2 + 2 * n) for n in range(sources)}
        files |= own
        files["CMakeLists.txt"] += f"add_library({part} SHARED {' '.join(own)})\n"
        files["CMakeLists.txt"] += f"target_link_libraries({part} {' '.join(needs)})\n"
    return files


def cmake_tested_library(library: Sizes, tests: Sizes) -> Files:
    """One static library, and a program for each of its tests."""
    own, checks = c_sources("core", library), c_sources("check", tests, MAIN)
    text = f"{CMAKE_HEADER}project(core C)\nadd_library(core STATIC {' '.join(own)})\n"
    for path in checks:
        name = path.removesuffix(".c")
        text += f"add_executable({name} {path})\ntarget_link_libraries({name} core)\n"
    return own | checks | {"CMakeLists.txt": text}


def cmake_cxx_library(headers: Sequence[str]) -> Files:
    own = cxx_sources(headers)
    text = f"{CMAKE_HEADER}project(units CXX)\nadd_library(units SHARED {' '.join(own)})\n"
    return own | {"CMakeLists.txt": text}


def meson_libraries(graph: Graph) -> Files:
    lines = ["project('parts', 'c', default_options: ['optimization=2', 'debug=false'])"]
    for part, needs in graph.items():
        lines += [f"{part} = library('{part}', '{part}.c', link_with: [{', '.join(needs)}])"]
    return c_files(len(graph)) | {"meson.build": "\n".join(lines) + "\n"}


def meson_generated_table(plain: Sizes, users: Sizes) -> Files:
    early, late = c_sources("base", plain), c_sources("user", users, '#include "table.h"')
    text = (
        f"project('table', 'c', {MESON_OPTIONS})\n"
        "table = custom_target(output: 'table.h', capture: true,\n"
        "    command: executable('generate', 'generate.c'))\n"
        f"base = static_library('base', {list(early)})\n"
        f"executable('program', 'main.c', {list(late)}, table, link_with: base)\n"
    )
    return early | late | {"meson.build": text, "generate.c": GENERATOR, "main.c": MAIN}


def meson_tools(sizes: Sizes) -> Files:
    own = c_sources("tool", sizes, MAIN)
    text = (
        f"project('tools', 'c', {MESON_OPTIONS})\n"
        f"foreach source : {list(own)}\n  executable(source.split('.')[0], source)\nendforeach\n"
    )
    return own | {"meson.build": text}


def meson_components(folders: Folders) -> Files:
    """Each folder has a library and a test program, which also links the libraries before it."""
    files = {"meson.build": f"project('suite', 'c', {MESON_OPTIONS})\nlibraries = []\n"}
    for folder, sizes in folders.items():
        own = c_sources(folder, sizes)
        text = (
            f"libraries += static_library('{folder}', {list(own)})\n"
            f"executable('test-{folder}', 'test.c', link_with: libraries)\n"
        )
        files |= inside(folder, own | {"test.c": MAIN, "meson.build": text})
        files["meson.build"] += f"subdir('{folder}')\n"
    return files
