"""Every kind of cause, planted in one minimal project under each build tool."""

from why.case import Case, Project
from why.tuning.minimal_projects import (
    CARGO,
    CARGO_SCRIPT,
    CMAKE_MAKE,
    CMAKE_NINJA,
    MAKE,
    NINJA,
    SOURCES,
)

EDIT_HEADER = "echo 'int c(void);' >> common.h"
EDIT_TABLE = "echo 2 > table.txt"
EDIT_PART = "echo '// more' >> util/src/part.rs"
NEW_SOURCE = "echo 'int c;' > c.c"
ON_MAKEFILE = {"Makefile": "a.o b.o main.o: Makefile\n"}
FORCED_TABLE = {"Makefile": "table.h: FORCE\nFORCE:\n"}
FLAGS_STAMP = {
    "Makefile": "a.o b.o: flags\n.PHONY: force\n"
    "flags: force\n\t@echo '$(CFLAGS)' | cmp -s - $@ || echo '$(CFLAGS)' > $@\n"
}
DATED_HEADER = {
    "Makefile": "a.o: date.h\n.PHONY: date.h\ndate.h:\n\techo '#define T $(shell date +%N)' > $@\n"
}
MOVED_HEADER = {
    "Makefile": "a.o: v.h\nv.h: v.txt\n\tsed s/x/y/ v.txt > v.h.tmp\n\tmv v.h.tmp v.h\n",
    "v.txt": "x\n",
}
NEVER_MADE = {"Makefile": "main.o: docs\ndocs:\n\tsh table.sh > docs.txt\n"}
ON_DIRECTORY = {"Makefile": "a.o: out\n", "out/keep": ""}
IF_CHANGED = {
    "Makefile": "a.o: v.h\nv.h: FORCE\n\tcmp -s v.txt $@ || cp v.txt $@\nFORCE:\n",
    "v.txt": "x\n",
}
RECURSIVE = {
    "Makefile": "app: sub/s.o\nsub/s.o: FORCE\n\t$(MAKE) -C sub s.o\nFORCE:\n",
    "sub/s.c": "int s;\n",
}
WILDCARD = {"Makefile": "DEPFLAGS =\na.o b.o: $(wildcard c*.h */*.h)\n", "sub/x.h": ""}
AT_PARSE_TIME = {"Makefile": "$(shell sh table.sh > table.h)\n"}
NINJA_FORCED = {
    "build.ninja": "build always: phony\nbuild v.txt: run | always\n  command_line = date > v.txt\n"
}
CUSTOM_TARGET = {"CMakeLists.txt": "add_custom_target(stamp ALL COMMAND date > stamp.txt)\n"}
ADD_DEFINE = "echo 'target_compile_definitions(ab PRIVATE FAST)' >> CMakeLists.txt"
LIST_SOURCE = f"{NEW_SOURCE}; sed -i 's/b.c/b.c c.c/' CMakeLists.txt"
SET_VERSION = "sed -i '2a version = \"2.0.0\"' util/Cargo.toml"
FOLLOWS_TABLE = {"follows.txt": "cargo::rerun-if-changed=table.txt\n"}
FOLLOWS_NOTHING = {"follows.txt": "cargo::rerun-if-changed=absent.txt\n"}
FOLLOWS_VARIABLE = {"follows.txt": "cargo::rerun-if-env-changed=V\n"}
FOLLOWS_DIRECTORY = {"follows.txt": "cargo::rerun-if-changed=data\n", "data/a/b": ""}
DOCUMENTED = {"README": "", ".gitignore": "*.log\n"}
EDIT_README = "echo more >> README; touch notes.log util/notes"
EDIT_RUST_TABLE = "echo 'const _M: u32 = 2;' >> table.txt"
READS_VARIABLE = {"util/src/lib.rs": 'pub const V: Option<&str> = option_env!("V");\n'}
OPTIMISE = "printf '[profile.dev]\\nopt-level = 1\\n' >> Cargo.toml"
CONFIGURED = {
    "CMakeLists.txt": "configure_file(v.in v.h)\n",
    "main.c": '#include "v.h"\n',
    "v.in": "",
}
EDIT_CONFIGURED = "echo 'int v;' > v.in"
# As automake keeps config.h up to date.
STAMPED = {"Makefile": "a.o: c.h\nc.h: stamp\n\t@test -f $@ || rm stamp\n", "c.h": "", "stamp": ""}
MESON = Project(
    SOURCES | {"meson.build": "project('p', 'c')\nstatic_library('ab', 'a.c', 'b.c')\n"},
    "ninja -C build",
    "CC=cc meson setup build",  # or it would use any compiler cache that is installed
)
MESON_DEFINE = "sed -i \"2s/)/, c_args: '-DFAST')/\" meson.build"
MESON_OPTION = "meson configure build -Doptimization=1"

CASES = [
    Case("make-header", MAKE, EDIT_HEADER, ("file common.h",)),
    Case("make-touch", MAKE, "touch a.c", ("file a.c",)),
    Case("make-two-roots", MAKE, "touch common.h a.c", ("file common.h", "file a.c")),
    Case("make-no-baseline", MAKE, EDIT_HEADER, ("file common.h",), has_baseline=False),
    Case("make-history", MAKE, "touch a.c; record make; touch b.c", ("file b.c",)),
    Case("make-unrecorded", MAKE, f"{EDIT_HEADER}; make; touch b.c", ("file b.c",)),
    Case("make-generator", MAKE, EDIT_TABLE, ("file table.txt",)),
    Case("make-two-lines", MAKE, "echo z > v.txt", ("file v.txt",), MOVED_HEADER),
    Case("make-rewritten", MAKE, "touch table.txt", ("file table.h", "file table.txt")),
    Case("make-just-ahead", MAKE, "touch -d +1second common.h", ("file common.h",)),
    Case("make-future", MAKE, "touch -d tomorrow b.c; record make", ("file b.c",)),
    Case("make-backdated", MAKE, "touch -d yesterday b.o", ("file b.o",)),
    Case("make-new", MAKE, NEW_SOURCE, ("file c.c",)),
    Case("make-makefile", MAKE, "touch Makefile", ("file Makefile",), ON_MAKEFILE),
    Case("make-flag", MAKE, "sed -i s/-O1/-O2/ Makefile", ("command -O2",), ON_MAKEFILE),
    Case("make-stamp", MAKE, "", ("command -g",), FLAGS_STAMP, "make CFLAGS=-g"),
    Case("make-everything", MAKE, "", ("command",), build="make -B"),
    Case("make-object", MAKE, "rm b.o", ("missing b.o",)),
    Case("make-program", MAKE, "rm app", ("missing app",)),
    Case("make-one-by-one", MAKE, "rm app; record make; rm b.o", ("missing b.o",)),
    Case("make-generated", MAKE, "rm table.h", ("missing table.h",)),
    Case("make-clean", MAKE, f"rm *.o *.a app table.h; {EDIT_HEADER}", ("missing",)),
    Case("make-failed", MAKE, "echo x >> a.c; ! record make; sed -i 3d a.c", ("file a.c",)),
    Case("make-forced", MAKE, "", ("always table.h",), FORCED_TABLE),
    Case("make-forced-object", MAKE, "", ("always b.o",), {"Makefile": "b.o: FORCE\nFORCE:\n"}),
    Case("make-date", MAKE, "", ("always date.h",), DATED_HEADER),
    Case("make-never-made", MAKE, "", ("always docs",), NEVER_MADE),
    Case("make-directory", MAKE, "touch out/x", ("file out",), ON_DIRECTORY),
    Case("make-if-changed", MAKE, "echo y > v.txt", ("file v.txt",), IF_CHANGED),
    Case("make-wildcard", MAKE, "touch common.h", ("file common.h",), WILDCARD),
    Case("make-recursive", MAKE, "touch sub/s.c", ("file s.c",), RECURSIVE),
    Case("make-shell", MAKE, "", ("always table.h",), AT_PARSE_TIME),
    Case("make-stamped", MAKE, "touch stamp; record make", (), STAMPED),
    Case("make-nothing", MAKE, "", ()),
    Case("make-no-depfiles", MAKE, "touch b.c", ("file b.c",), {"Makefile": "DEPFLAGS =\n"}),
    Case("ninja-header", NINJA, EDIT_HEADER, ("file common.h",)),
    Case("ninja-generator", NINJA, EDIT_TABLE, ("file table.txt",)),
    Case("ninja-rewritten", NINJA, "touch table.sh", ("file table.h", "file table.sh")),
    Case("ninja-flag", NINJA, "sed -i s/-O1/-O2/ build.ninja", ("command -O2",)),
    Case("ninja-script", NINJA, "sed -i 's/= sh/= sh -e/' build.ninja", ("command -e", "?file")),
    Case("ninja-archive", NINJA, "rm libab.a", ("missing libab.a",)),
    Case("ninja-mixed", NINJA, "rm a.o; touch main.c", ("missing a.o", "file main.c")),
    Case("ninja-forced", NINJA, "", ("always v.txt",), NINJA_FORCED),
    Case("ninja-partial", NINJA, "touch common.h; record ninja a.o", ("file common.h",)),
    Case("cmake-header", CMAKE_NINJA, "touch common.h", ("file common.h",)),
    Case("cmake-generator", CMAKE_NINJA, EDIT_TABLE, ("file table.txt",)),
    Case("cmake-define", CMAKE_NINJA, ADD_DEFINE, ("command -DFAST", "?file CMakeLists.txt")),
    Case("cmake-cache", CMAKE_NINJA, "cmake -DCMAKE_C_FLAGS=-g build", ("command -g",)),
    Case("cmake-target", CMAKE_NINJA, "", ("always stamp",), CUSTOM_TARGET),
    Case("cmake-source", CMAKE_NINJA, LIST_SOURCE, ("file c.c", "?file CMakeLists.txt")),
    Case("cmake-make-target", CMAKE_MAKE, "", ("always stamp",), CUSTOM_TARGET),
    Case("cmake-make-generator", CMAKE_MAKE, EDIT_TABLE, ("file table.txt",)),
    Case("cmake-make-header", CMAKE_MAKE, EDIT_HEADER, ("file common.h",)),
    Case("cmake-make-define", CMAKE_MAKE, ADD_DEFINE, ("command -DFAST", "?file CMakeLists.txt")),
    Case("cmake-make-program", CMAKE_MAKE, "rm build/app", ("missing app",)),
    Case("cmake-configured", CMAKE_NINJA, EDIT_CONFIGURED, ("file v.in",), CONFIGURED),
    Case("cmake-make-configured", CMAKE_MAKE, EDIT_CONFIGURED, ("file v.in",), CONFIGURED),
    Case("meson-define", MESON, MESON_DEFINE, ("command -DFAST", "?file meson.build")),
    Case("meson-option", MESON, MESON_OPTION, ("command -O1", "?file coredata.dat")),
    Case("cargo-module", CARGO, EDIT_PART, ("file part.rs",)),
    Case("cargo-no-baseline", CARGO, "touch src/main.rs", ("file main.rs",), has_baseline=False),
    Case("cargo-rustflags", CARGO, "export RUSTFLAGS='--cfg x'", ("command --cfg x",)),
    Case("cargo-feature", CARGO, "", ("command fast",), build=f"{CARGO.build} -F fast"),
    Case("cargo-profile", CARGO, OPTIMISE, ("command opt-level=1",)),
    Case("cargo-version", CARGO, SET_VERSION, ("file Cargo.toml",)),
    Case("cargo-library", CARGO, "rm target/debug/deps/*.rlib", ("missing .rlib",)),
    Case("cargo-clean", CARGO, "cargo clean", ("missing",)),
    Case("cargo-variable", CARGO, "export V=1", ("environment V",), READS_VARIABLE),
    Case("cargo-script-variable", CARGO_SCRIPT, "export V=1", ("environment V",), FOLLOWS_VARIABLE),
    Case("cargo-readme", CARGO_SCRIPT, EDIT_README, ("file README",), DOCUMENTED),
    Case("cargo-directory", CARGO_SCRIPT, "touch data/a/b", ("file a/b",), FOLLOWS_DIRECTORY),
    Case("cargo-script", CARGO_SCRIPT, EDIT_RUST_TABLE, ("file table.txt",), FOLLOWS_TABLE),
    Case("cargo-package", CARGO_SCRIPT, "touch src/main.rs", ("file main.rs",)),
    Case("cargo-always", CARGO_SCRIPT, "", ("always absent.txt",), FOLLOWS_NOTHING),
]
