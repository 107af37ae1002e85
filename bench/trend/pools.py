"""Records real builds commit by commit, each commit with and without a planted regression."""

import random
import subprocess
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from workloads import BENCH, BINUTILS, DELETE_OBJECTS, PATH, Package, SourcePackage, made_once

PLAIN, HEADER, FILE = VARIANTS = ("plain", "header", "file")
# So many commits also touch the common header, which leaves their build without controls.
HEADER_EDIT_SHARE = 0.15


@dataclass(frozen=True)
class Project:
    """The paths are in the build directory, to which `prepare` copies the sources from $SOURCE."""

    package: Package
    prepare: str
    build: str
    sources: list[str]  # that commits edit
    header: str  # that most of them include
    file: str
    # How many functions in the header, or in the file, add about a tenth to the CPU time.
    header_functions: int
    file_functions: int


ZLIB_OBJECTS = (
    "adler32 compress crc32 deflate gzclose gzlib gzread gzwrite infback inffast inflate inftrees"
    " trees uncompr zutil"
).split()
LIBIBERTY_OBJECTS = (
    "argv dyn-string fibheap hashtab md5 objalloc obstack partition pex-common sort splay-tree"
).split()
LUA_OBJECTS = (
    "lapi lauxlib lcode ldebug ldo ldump lfunc lgc llex lmem lobject lparser ltable"
).split()

PROJECTS = {
    "zlib": Project(
        BINUTILS,
        'cp -r "$SOURCE"/zlib src; CMAKE_POLICY_VERSION_MINIMUM=3.5 '
        "cmake -Wno-deprecated -GNinja -DCMAKE_C_FLAGS=-Og src",
        "ninja -j2 zlibstatic",
        [f"src/{name}.c" for name in ZLIB_OBJECTS],
        "src/zlib.h",
        "src/trees.c",
        150,
        67,
    ),
    "libiberty": Project(
        BINUTILS,
        'cp -r "$SOURCE"/. src; src/libiberty/configure CFLAGS=-O2 2>configure.log',
        "make -s -j2 " + " ".join(f"./{name}.o" for name in LIBIBERTY_OBJECTS),
        [f"src/libiberty/{name}.c" for name in LIBIBERTY_OBJECTS],
        "src/include/ansidecl.h",
        "src/libiberty/hashtab.c",
        200,
        24,
    ),
    "lua": Project(
        SourcePackage("lua5.4"),
        'cp -r "$SOURCE"/src .; echo \'#define DEB_HOST_MULTIARCH ""\' >src/lua5.4-deb-multiarch.h',
        "make -s -j2 -C src -f /dev/null " + " ".join(f"{name}.o" for name in LUA_OBJECTS),
        [f"src/{name}.c" for name in LUA_OBJECTS],
        "src/lprefix.h",
        "src/ltable.c",
        170,
        100,
    ),
}


def functions(count: int, linkage: str) -> str:
    body = "for (int i = 0; i < n; i++) sum = sum * {0} + (a[i] > {0} ? a[i] / 3 : a[n - i]);"
    text = "".join(
        f"{linkage} int planted{n}(const int *a, int n) {{ int sum = 0; {body.format(n + 3)}"
        " return sum; }\n"
        for n in range(count)
    )
    return f"#ifndef PLANTED\n#define PLANTED\n{text}#endif\n"


def shell(script: str, folder: Path, source: Path) -> None:
    environment = {"PATH": PATH, "HOME": str(folder), "SOURCE": str(source)}
    subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True
    )


class Checkout:
    def __init__(self, name: str) -> None:
        self.project = project = PROJECTS[name]
        self.source = project.package.source()
        prepare = partial(shell, project.prepare, source=self.source)
        self.folder = made_once(BENCH / "trend" / name, prepare)
        self.sources = [self.folder / path for path in project.sources]
        self.header, self.file = self.folder / project.header, self.folder / project.file

    def append(self, path: Path, text: str) -> None:
        with path.open("a") as file:
            file.write(text)

    def commit(self, chance: random.Random) -> None:
        """Changes one to three files, and not what they cost."""
        edited = chance.sample(self.sources, chance.randint(1, 3))
        for path in edited + [self.header] * (chance.random() < HEADER_EDIT_SHARE):
            self.append(path, f"/* {chance.random()} */\n")

    def record(self, buildstat: Path, variant: str, commit: int, to: Path) -> None:
        path = self.header if variant == HEADER else self.file
        unplanted = path.read_bytes()
        if variant == HEADER:
            self.append(path, functions(self.project.header_functions, "static __inline__"))
        elif variant == FILE:
            self.append(path, functions(self.project.file_functions, ""))
        try:
            record = f"{buildstat} -q -o {to} --label commit={commit} -- {self.project.build}"
            shell(f"{DELETE_OBJECTS}; {record}", self.folder, self.source)
        finally:
            if variant != PLAIN:
                path.write_bytes(unplanted)


def recording(pool: Path, variant: str, commit: int) -> Path:
    return pool / f"{commit:03}-{variant}.buildstat"


def record_pool(buildstat: Path, name: str, commits: int, pool: Path) -> None:
    checkout, chance = Checkout(name), random.Random(str(pool))
    for commit in range(commits):
        checkout.commit(chance)
        for variant in chance.sample(VARIANTS, len(VARIANTS)):
            checkout.record(buildstat, variant, commit, recording(pool, variant, commit))
