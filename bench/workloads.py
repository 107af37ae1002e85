"""Real builds of a few seconds each, from Debian's source packages.

Sources are unpacked once and trees are configured once, under $BUILDSTAT_BENCH.

    tree = LIBIBERTY.tree("overhead")
    tree.clean()
    subprocess.run(tree.command(jobs=2), cwd=tree.directory, env=tree.environment)
"""

import fcntl
import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(os.environ.get("BUILDSTAT_BENCH", "/var/tmp/buildstat-bench"))
# The distribution's own tools: a GCC that was moved from its prefix finds cc1 before COMPILER_PATH.
PATH = "/usr/bin:/bin"


def made_once(folder: Path, make: Callable[[Path], object]) -> Path:
    """Starts again where an earlier attempt was cut short."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(folder.name + ".made").open("a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        if os.fstat(stamp.fileno()).st_size == 0 or not folder.exists():
            stamp.truncate(0)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            stamp.write("made\n")
    return folder


@dataclass(frozen=True)
class Package:
    name: str
    pattern: str  # of its archive or folder in /usr/src
    members: tuple[str, ...] = ()  # to unpack, where not all are needed

    def source(self) -> Path:
        found = sorted(Path("/usr/src").glob(self.pattern))
        if not found:
            raise SystemExit(f"this benchmark needs: apt-get install {self.name}")
        if found[-1].is_dir():
            return found[-1]
        members = ["--wildcards", "--no-wildcards-match-slash", *(f"*/{m}" for m in self.members)]
        unpack = ["tar", "xf", str(found[-1]), "--strip-components=1", "--no-same-owner", *members]
        return made_once(
            BENCH / "source" / self.name, lambda to: subprocess.run(unpack, cwd=to, check=True)
        )


@dataclass(frozen=True)
class SourcePackage(Package):
    """One that only `apt-get source` has. The host's own lists of packages stay as they are."""

    pattern: str = ""

    def source(self) -> Path:
        lists = made_once(BENCH / "source" / "apt", list_source_packages)
        fetch = [*apt_get(lists), "source", "--only-source", self.name]
        folder = made_once(
            BENCH / "source" / self.name, lambda to: subprocess.run(fetch, cwd=to, check=True)
        )
        return next(path for path in folder.iterdir() if path.is_dir())


def apt_get(folder: Path) -> list[str]:
    settings = {
        "Dir::Etc::SourceList": "/dev/null",
        "Dir::Etc::SourceParts": folder,
        "Dir::State::Lists": folder / "lists",
        "Dir::Cache": folder / "cache",
    }
    return ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]


def list_source_packages(folder: Path) -> None:
    binaries = Path("/etc/apt/sources.list.d/debian.sources").read_text()
    (folder / "debian.sources").write_text(binaries.replace("Types: deb\n", "Types: deb-src\n"))
    (folder / "lists/partial").mkdir(parents=True)
    (folder / "cache").mkdir()
    subprocess.run([*apt_get(folder), "update"], check=True)


@dataclass(frozen=True)
class Workload:
    """The commands are for the shell, in the build directory, with the sources in $SOURCE."""

    name: str
    package: Package
    configure: str
    build: str  # takes -j
    clean: str
    inputs: tuple[str, ...] = (".",)  # the parts of the sources that it reads

    def tree(self, purpose: str) -> "Tree":
        """A configured build directory. Each purpose has its own, so they can run at once."""
        top = BENCH / purpose
        tree = Tree(self, self.package.source(), top / self.name, top / "compilers")
        made_once(tree.compilers, copy_compilers)
        made_once(tree.directory, lambda _: tree.shell(self.configure))
        return tree


def copy_compilers(folder: Path) -> None:
    """Copies that nothing else has mapped can be evicted, and then count against a memory limit."""
    for name in "cc1", "cc1plus":
        found = subprocess.check_output(
            ["gcc", f"-print-prog-name={name}"], text=True, env={"PATH": PATH}
        )
        shutil.copy(found.strip(), folder)


@dataclass(frozen=True)
class Tree:
    workload: Workload
    source: Path
    directory: Path
    compilers: Path

    @property
    def environment(self) -> dict[str, str]:
        return {
            "PATH": PATH,
            "HOME": str(self.directory),
            "SOURCE": str(self.source),
            "COMPILER_PATH": str(self.compilers),
        }

    @property
    def files(self) -> list[Path]:
        """What to evict for a cold build."""
        sources = [self.source / part for part in self.workload.inputs]
        return [self.compilers, self.directory, *sources]

    def command(self, jobs: int) -> list[str]:
        program, *arguments = self.workload.build.split()
        return [program, f"-j{jobs}", *arguments]

    def clean(self) -> None:
        self.shell(self.workload.clean)

    def shell(self, script: str) -> None:
        subprocess.run(
            ["sh", "-ec", script],
            cwd=self.directory,
            env=self.environment,
            stdout=subprocess.DEVNULL,
            check=True,
        )


BINUTILS_PARTS = ("libiberty", "zlib", "include", "config*", "install-sh", "move-if-change")
BINUTILS = Package("binutils-source", "binutils/binutils-*.tar.*", BINUTILS_PARTS)
LINUX = Package("linux-source", "linux-source-*.tar.*")
GOOGLETEST_SOURCE = Package("googletest", "googletest")

DELETE_OBJECTS = "find . -name '*.[oa]' -delete"

# Autoconf and Make: about seventy small C files in one directory.
LIBIBERTY = Workload(
    "libiberty",
    BINUTILS,
    configure='"$SOURCE"/libiberty/configure CFLAGS=-O2 2>configure.log',
    build="make -s",
    clean=DELETE_OBJECTS,
    inputs=("libiberty", "include"),
)

# CMake and Ninja: fifteen C files, compiled twice. This CMake project edits its source tree.
ZLIB = Workload(
    "zlib",
    BINUTILS,
    configure='cp -r "$SOURCE"/zlib src; CMAKE_POLICY_VERSION_MINIMUM=3.5 '
    "cmake -Wno-deprecated -GNinja -DCMAKE_C_FLAGS=-O2 src",
    build="ninja zlib zlibstatic",
    clean="ninja -t clean",
    inputs=(),
)

# Kbuild: recursive Make, heavy on headers, with several helper programs to each object.
KERNEL = Workload(
    "kernel",
    LINUX,
    configure='make -s -C "$SOURCE" O="$PWD" tinyconfig; make -s -j2 prepare',
    build="make -s kernel/time/",
    clean="rm -rf kernel/time",
    inputs=("kernel/time", "include", "arch/x86/include", "scripts"),
)

# CMake and Ninja: four C++ files, of which one takes most of the time and memory.
GOOGLETEST = Workload(
    "googletest",
    GOOGLETEST_SOURCE,
    configure='cmake -Wno-deprecated -GNinja "$SOURCE"',
    build="ninja",
    clean="ninja -t clean",
)


def by_cmake(package: str, target: str, options: str = "", name: str = "") -> Workload:
    configure = "cmake -Wno-deprecated -GNinja -DCMAKE_POLICY_VERSION_MINIMUM=3.5"
    return Workload(
        name or package,
        SourcePackage(package),
        configure=f'{configure} {options} "$SOURCE" 2>configure.log',
        build=f"ninja {target}",
        clean="ninja -t clean",
    )


def by_own_makefile(package: str, target: str, prepare: str = "", name: str = "") -> Workload:
    """It builds beside its sources, so those are copied."""
    return Workload(
        name or package,
        SourcePackage(package),
        configure=f'cp -r "$SOURCE"/. .; {prepare}',
        build=f"make -s {target}",
        clean=DELETE_OBJECTS,
        inputs=(),
    )


# Automake: each compile runs under Libtool's script.
LIBXML2 = Workload(
    "libxml2",
    SourcePackage("libxml2"),
    configure='"$SOURCE"/configure --disable-maintainer-mode --without-python --disable-static '
    "CFLAGS=-O2 2>configure.log",
    build="make -s",
    clean="rm -f ./*.lo .libs/*.o",
)

# Autoconf and Make, without dependency files: thirty-five C files.
READLINE = Workload(
    "readline",
    SourcePackage("readline"),
    configure='"$SOURCE"/configure --disable-shared CFLAGS=-O2 2>configure.log',
    build="make -s libreadline.a",
    clean=DELETE_OBJECTS,
)

# C, in four hundred files, with dependency files.
GIT = by_own_makefile(
    "git",
    "git",
    "printf '%s = 1\\n' NO_CURL NO_EXPAT NO_GETTEXT NO_OPENSSL >config.mak; "
    "make -s GIT-CFLAGS GIT-VERSION-FILE 2>configure.log",
)

# C, in seven to a hundred and twenty files.
BZIP2 = by_own_makefile("bzip2", "libbz2.a")
C_ARES = by_cmake("c-ares", "c-ares", "-DCMAKE_C_FLAGS=-O2")
CMARK = by_cmake("cmark", "cmark_static", "-DCMARK_TESTS=OFF")
JANSSON = by_cmake("jansson", "jansson", "-DCMAKE_C_FLAGS='-O2 -g' -DJANSSON_BUILD_DOCS=OFF")
JANSSON_HEADER = "build/private_include/jansson_private_config.h"
LIBARCHIVE = by_cmake("libarchive", "archive_static", "-DCMAKE_C_FLAGS=-O2 -DENABLE_TEST=OFF")
LIBARCHIVE_HEADER = "source/libarchive/archive_platform.h"
LIBARCHIVE_OBJECT = "libarchive/CMakeFiles/archive_static.dir/archive_{}.c.o"
LIBEVENT = by_cmake(
    "libevent",
    "event_core_static",
    "-DEVENT__DISABLE_OPENSSL=ON -DEVENT__DISABLE_TESTS=ON -DEVENT__LIBRARY_TYPE=STATIC",
)
LIBPNG = by_own_makefile(
    "libpng1.6", "libpng.a", "cp scripts/makefile.gcc Makefile; make -s pnglibconf.h", name="libpng"
)
LIBUV = by_cmake("libuv1", "uv_a", "-DBUILD_TESTING=OFF -DCMAKE_C_FLAGS=-O2", name="libuv")
LIBUV_OBJECT = "CMakeFiles/uv_a.dir/src/{}.c.o"
LIBYAML = by_cmake("libyaml", "yaml", "-DCMAKE_C_FLAGS='-O2 -g' -DBUILD_TESTING=OFF")
MUJS = by_own_makefile("mujs", "static")
PCRE2 = by_cmake("pcre2", "pcre2-8-static", "-DCMAKE_C_FLAGS=-O2 -DPCRE2_BUILD_TESTS=OFF")

# C++, in eight to a hundred files.
DOUBLE_CONVERSION = by_cmake("double-conversion", "double-conversion", "-DCMAKE_BUILD_TYPE=Release")
LEVELDB = by_cmake(
    "leveldb",
    "leveldb",
    "-DCMAKE_BUILD_TYPE=Release -DLEVELDB_BUILD_TESTS=OFF -DLEVELDB_BUILD_BENCHMARKS=OFF",
)
MUPARSER = by_cmake("muparser", "muparser", "-DENABLE_OPENMP=OFF")
RE2 = by_own_makefile("re2", "obj/libre2.a")
YAML_CPP = by_cmake("yaml-cpp", "yaml-cpp", "-DCMAKE_BUILD_TYPE=Release -DYAML_CPP_BUILD_TESTS=OFF")
ZEROMQ = by_cmake(
    "zeromq3",
    "libzmq",
    "-DCMAKE_BUILD_TYPE=Release -DBUILD_STATIC=OFF -DBUILD_TESTS=OFF -DWITH_DOCS=OFF "
    "-DENABLE_DRAFTS=OFF -DWITH_LIBSODIUM=OFF -DWITH_TLS=OFF",
    name="zeromq",
)
ZEROMQ_OBJECT = "CMakeFiles/objects.dir/src/{}.cpp.o"

WORKLOADS = {workload.name: workload for workload in (LIBIBERTY, ZLIB, KERNEL, GOOGLETEST)}
