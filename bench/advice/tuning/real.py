"""Builds of Debian's sources, which take about a minute each as they are recorded."""

from advice.build import CMAKE, MAKE, ONE_CORE, ONE_JOB, Build
from workloads import GOOGLETEST_SOURCE, LINUX, Package

GDB = Package("gdb-source", "gdb.tar.*")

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
]
