"""Builds of Debian's sources, of which most take about a minute as they are recorded."""

from advice.build import CMAKE, MAKE, NINJA, ONE_CORE, ONE_JOB, Build
from advice.projects.sources import words
from workloads import SourcePackage, GOOGLETEST_SOURCE, LINUX, Package

GDB = Package("gdb-source", "gdb.tar.*")

GIT_SETUP = (
    'cp -a "$SOURCE"/. .\n'
    "printf '%s = 1\\n' NO_CURL NO_EXPAT NO_GETTEXT NO_OPENSSL >config.mak\n"
)
GIT_COMMANDS = "add branch clean config describe gc init-db mv notes reset rm tag".split()
ZEROMQ_SETUP = (
    "cmake -GNinja -DCMAKE_BUILD_TYPE=Release -DBUILD_STATIC=OFF -DBUILD_TESTS=OFF "
    '-DWITH_DOCS=OFF -DENABLE_DRAFTS=OFF -DWITH_LIBSODIUM=OFF -DWITH_TLS=OFF "$SOURCE"'
)
ZEROMQ_SOCKETS = "dealer pair pub pull push rep req sub".split()

REAL = [
    Build(
        "gdb-libraries", "make gcc",
        MAKE + " MAKEINFO=true all-libiberty all-bfd all-opcodes all-readline all-libdecnumber",
        ONE_JOB, package=GDB, setup='"$SOURCE"/configure --disable-nls',
    ),
    Build(
        "googletest-samples", "cmake make g++", CMAKE, ONE_JOB,
        package=GOOGLETEST_SOURCE,
        setup='cmake -B out -Wno-deprecated -DCMAKE_BUILD_TYPE=RelWithDebInfo '
        '-DCMAKE_CXX_STANDARD=23 -Dgtest_build_samples=ON "$SOURCE"',
    ),
    Build(
        "kernel", "make gcc flex bison bc", MAKE + " kernel/ mm/", ONE_CORE,
        package=LINUX, setup='make -C "$SOURCE" O="$PWD" tinyconfig; make -j2 prepare',
    ),
    Build(
        "kernel-platform", "make gcc flex bison bc", MAKE + " arch/x86/ drivers/ fs/ lib/",
        package=LINUX, setup='make -C "$SOURCE" O="$PWD" tinyconfig; make -j2 prepare',
    ),
    Build(
        "git-commands", "make gcc", f"{MAKE} {words('builtin/{}.o', GIT_COMMANDS)}", ONE_JOB,
        package=SourcePackage("git"), setup=GIT_SETUP, tight_mib=(160,),
    ),
    Build(
        "zeromq-sockets", "ninja g++ cmake",
        f"{NINJA} {words('CMakeFiles/objects.dir/src/{}.cpp.o', ZEROMQ_SOCKETS)}",
        package=SourcePackage("zeromq3"), setup=ZEROMQ_SETUP, tight_mib=(384,),
    ),
]
