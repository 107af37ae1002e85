"""Builds with a flag or rule at fault, and their twins, on which its cure must not be offered."""

from dataclasses import replace

from advice.build import NINJA, Build, Fix, Setting
from advice.projects.applications import cargo_assembler
from advice.projects.sources import Files, c_code, names, words

FIXED = Setting(jobs=2, fixed=True)
ONE_CORE = Setting(jobs=2, cpus=1)
CARGO = "cargo build --offline --release -j{jobs}"
MANY_UNITS = "CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16 "


def twin(build: Build, name: str, files: Files) -> Build:
    """The same fault in a project where it costs nothing."""
    return replace(build, name=name, files=files, recorded=(), twins=(Setting(jobs=2),), fault="")


def branching_code(part: str, functions: int) -> str:
    """Like most code, it takes GCC's LTO a time in proportion to its size."""
    steps = "".join(f"if (v[{i}] > s) s = put(s * {i + 3}, v + {i}); " for i in range(8))
    return "int put(int, int *);\n" + "".join(
        f"int {part}_{n}(int *v) {{ int s = {n}; {steps}return s; }}\n" for n in range(functions)
    )


def libraries(compiler: str, count: int, sources: int, functions: int) -> Files:
    """Ninja builds each library with the flags in $FLAGS."""
    files = {
        "build.ninja": f"rule cc\n  command = {compiler} -O2 -fPIC $$FLAGS -c $in -o $out\n"
        f"rule link\n  command = {compiler} -O2 -shared $$FLAGS $in -o $out\n"
    }
    for library in names(count):
        parts = [f"{library}_{n}" for n in range(sources)]
        files |= {f"{part}.c": branching_code(part, functions) for part in parts}
        files["build.ninja"] += "".join(f"build {part}.o: cc {part}.c\n" for part in parts)
        files["build.ninja"] += f"build {library}.so: link {words('{}.o', parts)}\n"
    return files


def crate(modules: int, functions: int, profile: str) -> Files:
    body = "".join(
        f"#[inline(never)] pub fn f{n}(v: &[u32]) -> String {{ let mut w: Vec<_> = "
        f"v.iter().map(|x| x % {n + 3}).filter(|x| *x != {n}).collect(); w.rotate_left(1); "
        f'format!("{{:?}} {{}}", w, w.iter().map(|x| x / {n + 2}).sum::<u32>()) }}\n'
        for n in range(functions)
    )
    parts = names(modules)
    calls = "".join(f'println!("{{}}", {p}::f{n}(&v));\n' for p in parts for n in range(functions))
    # Equal functions would be merged.
    return {f"src/{p}.rs": body.replace("% ", f"% {k}") for k, p in enumerate(parts, 1)} | {
        "Cargo.toml": f"[package]\nname = 'app'\nedition = '2024'\n[profile.release]\n{profile}",
        "src/main.rs": words("mod {};", parts)
        + "\nfn main() { let v: Vec<u32> = std::env::args().map(|a| a.len() as u32).collect();\n"
        + f"{calls}}}\n",
    }


def many_sections(count: int) -> Files:
    """One source to compile, and a large object that is left from an earlier build."""
    name = "_ZN7project6detail9ContainerIiE6insertE{}".format
    sections = (
        f'.section .text.{name(n)},"axG",@progbits,{name(n)},comdat\n'
        f".weak {name(n)}\n{name(n)}: call {name(n * 7 % count)}\nret\n"
        for n in range(count)
    )
    return {
        "large.s": "".join(sections) + '.section .note.GNU-stack,"",@progbits\n',
        "main.c": "int main(void) {}\n" + c_code("part"),
        "Makefile": "app: main.o large.o\n\tgcc $(LDFLAGS) $^ -o $@\nCFLAGS = -O2\n",
    }


def one_long_source(others: int) -> Files:
    """Each build file lists it last, unless FIRST is set."""
    short = names(others)
    sources = words("{}.c", short)
    return {f"{part}.c": c_code(part) for part in short} | {
        "long.c": c_code("long", 100),
        "Makefile": "CFLAGS = -O2 -MMD\n"
        f"all: $(if $(FIRST),long.o) {words('{}.o', short)} long.o\n",
        "CMakeLists.txt": "cmake_minimum_required(VERSION 4.4)\nproject(parts C)\n"
        f"if(FIRST)\nadd_library(parts long.c {sources})\n"
        f"else()\nadd_library(parts {sources} long.c)\nendif()\n",
    }


def long_source_in_program(others: int) -> Files:
    """Ninja starts the library's sources before it, unless FIRST makes it a deeper library."""
    return one_long_source(others) | {
        "main.c": "int main(void) {}\n",
        "CMakeLists.txt": "cmake_minimum_required(VERSION 4.4)\nproject(parts C)\n"
        f"add_executable(app main.c)\nadd_library(parts {words('{}.c', names(others))})\n"
        "target_link_libraries(app parts)\n"
        "if(FIRST)\nadd_library(long long.c)\ntarget_link_libraries(parts long)\n"
        "else()\ntarget_sources(app PRIVATE long.c)\nendif()\n",
    }


def extensions(count: int, sources: int) -> Files:
    modules = {part: [f"{part}_{n}.c" for n in range(sources)] for part in names(count)}
    script = (
        "import os\nfrom setuptools import Extension, setup\n"
        "if 'JOBS' in os.environ:\n    from pybind11.setup_helpers import ParallelCompile\n"
        "    ParallelCompile('JOBS').install()\n"
        f"setup(name='parts', ext_modules=[Extension(*each) for each in {modules}.items()])\n"
    )
    files = {name: c_code(name[:-2]) for each in modules.values() for name in each}
    return files | {"setup.py": script}


SERIAL_LTO = Build(
    "gcc-serial-lto", "ninja gcc make", "FLAGS=-flto " + NINJA,
    files=libraries("gcc", 1, sources=4, functions=130),
    fault="-flto without a jobserver", fix=Fix("FLAGS=-flto=auto " + NINJA, "-flto=auto"),
    cure="serial_lto", twins=(FIXED, ONE_CORE),
)
SLOW_LINKER = Build(
    "bfd-linker", "make gcc ld.lld", "make -j{jobs}",
    files=many_sections(100_000), setup="gcc -c large.s",
    fix=Fix("make -j{jobs} LDFLAGS=-fuse-ld=lld", "-fuse-ld=lld", changes_work=True),
    fault="BFD ld", cure="slow_linker", twins=(FIXED,),
)
LATE_START = Build(
    "make-late-start", "make gcc", "make -j{jobs}", files=one_long_source(6),
    fault="the longest compile is listed last", fix=Fix("make -j{jobs} FIRST=1", r"long\.c first"),
    cure="late_start", twins=(FIXED, ONE_CORE),
)
CMAKE_LATE_START = Build(
    "cmake-late-start", "cmake ninja gcc", NINJA + " -C last", files=one_long_source(6),
    setup="export CMAKE_GENERATOR=Ninja CFLAGS=-O2; cmake -B last; cmake -B first -DFIRST=1",
    fault=LATE_START.fault, fix=Fix(NINJA + " -C first", r"long\.c first"), cure="late_start",
)

CURES = [
    SERIAL_LTO,
    twin(SERIAL_LTO, "gcc-small-lto", libraries("gcc", 1, sources=2, functions=60)),
    twin(
        replace(SERIAL_LTO, command="FLAGS='-flto --param=lto-min-partition=500' " + NINJA),
        "gcc-lto-on-full-cores", libraries("gcc", 2, sources=2, functions=60),
    ),
    replace(
        SERIAL_LTO, name="gcc-one-partition", fault="-flto-partition=one", twins=(),
        command="FLAGS='-flto=auto -flto-partition=one' " + NINJA,
        fix=Fix("FLAGS=-flto=auto " + NINJA, "-flto-partition=balanced"),
    ),
    Build(
        "clang-full-lto", "ninja clang-22", "FLAGS=-flto " + NINJA,
        files=libraries("clang-22", 1, sources=4, functions=100),
        fault="full LTO", fix=Fix("FLAGS=-flto=thin " + NINJA, "-flto=thin", changes_work=True),
        cure="full_lto", twins=(FIXED,),
    ),
    Build(
        "cargo-one-unit", "cargo", CARGO, files=crate(8, 12, "codegen-units = 1"),
        fault="one codegen unit", cure="serial_crate", twins=(FIXED,),
        fix=Fix(MANY_UNITS + CARGO, "codegen-units = 16", changes_work=True),
    ),
    Build(
        "cargo-fat-lto", "cargo", CARGO, files=crate(8, 6, "lto = 'fat'\ncodegen-units = 1"),
        fault="fat LTO, mostly of the standard library", cure="serial_crate",
        fix=Fix(
            "CARGO_PROFILE_RELEASE_LTO=false " + MANY_UNITS + CARGO,
            "lto = false and codegen-units = 16", changes_work=True,
        ),
    ),
    Build(
        "cargo-large-fat-lto", "cargo", CARGO, files=crate(16, 20, "lto = true\ncodegen-units = 1"),
        fault="fat LTO", cure="serial_crate",
        fix=Fix(
            "CARGO_PROFILE_RELEASE_LTO=thin " + MANY_UNITS + CARGO,
            'lto = "thin" and codegen-units = 16', changes_work=True,
        ),
    ),
    Build(
        "cargo-small-binary", "cargo", CARGO,
        files=crate(5, 16, "codegen-units = 1\nopt-level = 's'\npanic = 'abort'\nstrip = true"),
        fault="a profile for a small program", cure="serial_crate",
        fix=Fix(MANY_UNITS + CARGO, "codegen-units = 16", changes_work=True),
    ),
    SLOW_LINKER,
    twin(SLOW_LINKER, "bfd-tiny-link", many_sections(100)),
    LATE_START,
    CMAKE_LATE_START,
    replace(
        CMAKE_LATE_START, name="cmake-shallow-start", files=long_source_in_program(6),
        fault="the longest compile has the fewest steps after it",
    ),
    Build(
        "setuptools-packages", "python3 gcc", "python3 setup.py build_ext", files=extensions(2, 3),
        fault="a serial driver", fix=Fix("python3 setup.py build_ext -j{jobs}", "build_ext -j"),
        cure="serial_extensions", twins=(FIXED, ONE_CORE),
    ),
    Build(
        "setuptools-one-extension", "python3 gcc pybind11-config", "python3 setup.py build_ext",
        files=extensions(1, 6), fault="a serial driver", cure="serial_extensions",
        fix=Fix("JOBS={jobs} python3 setup.py build_ext", "ParallelCompile"),
    ),
    Build(
        "cargo-assembler", "cargo", CARGO, files=cargo_assembler(passes=7, rules=10),
        fault="one codegen unit for a library", cure="serial_crate", twins=(FIXED,),
        fix=Fix(MANY_UNITS + CARGO, "codegen-units = 16", changes_work=True),
    ),
]
