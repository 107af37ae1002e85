"""Two objects with a shared header, one with a generated header, an archive and a program."""

from why.case import Project

SOURCES = {
    "common.h": "int a(void);\nint b(void);\n",
    "a.c": '#include "common.h"\nint a(void) { return 1; }\n',
    "b.c": '#include "common.h"\nint b(void) { return 2; }\n',
    "main.c": '#include "table.h"\nint a(void);\nint main(void) { return a() - SIZE; }\n',
    "table.txt": "1\n",
    # It reads a file that no command names.
    "table.sh": 'echo "#define SIZE $(head -n1 "$(dirname "$0")/table.txt")"\n',
}

MAKEFILE = """\
CFLAGS ?= -O1
DEPFLAGS = -MMD
OBJECTS = $(patsubst %.c,%.o,$(filter-out main.c,$(wildcard *.c)))
app: main.o libab.a
\t$(CC) -o $@ $^
libab.a: $(OBJECTS)
\trm -f $@
\t$(AR) rcs $@ $^
%.o: %.c
\t$(CC) $(CFLAGS) $(DEPFLAGS) -c $< -o $@
main.o: table.h
table.h: table.sh table.txt
\tsh table.sh > $@
-include $(wildcard *.d)
"""

BUILD_NINJA = """\
flags = -O1
rule cc
  command = cc $flags -MMD -MF $out.d -c $in -o $out
  depfile = $out.d
  deps = gcc
rule run
  command = $command_line
build table.h: run table.sh table.txt
  command_line = sh table.sh > table.h
build a.o: cc a.c
build b.o: cc b.c
build main.o: cc main.c || table.h
build libab.a: run a.o b.o
  command_line = rm -f libab.a && ar rcs libab.a a.o b.o
build app: run main.o libab.a
  command_line = cc -o app main.o libab.a
"""

CMAKE_LISTS = """\
cmake_minimum_required(VERSION 4.4)
set(CMAKE_C_COMPILER_WORKS ON)
project(app C)
add_custom_command(OUTPUT table.h COMMAND sh ${CMAKE_SOURCE_DIR}/table.sh > table.h
    DEPENDS table.sh table.txt)
add_library(ab a.c b.c)
add_executable(app main.c table.h)
target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR})
target_link_libraries(app ab)
"""

CRATES = {
    "Cargo.toml": '[package]\nname = "app"\nedition = "2024"\n[workspace]\n'
    '[features]\nfast = ["util/fast"]\n[dependencies]\nutil = { path = "util" }\n',
    "src/main.rs": "fn main() { println!(\"{}\", util::size()); }\n",
    "util/Cargo.toml": '[package]\nname = "util"\nedition = "2024"\n[features]\nfast = []\n',
    "util/src/lib.rs": "mod part;\npub fn size() -> u32 { part::SIZE }\n",
    "util/src/part.rs": "pub const SIZE: u32 = 1;\n",
}

BUILD_SCRIPT = """\
fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    std::fs::copy("table.txt", out + "/table.rs").unwrap();
    print!("{}", include_str!("follows.txt"));
}
"""

MAKE = Project(SOURCES | {"Makefile": MAKEFILE}, "make -j2")
NINJA = Project(SOURCES | {"build.ninja": BUILD_NINJA}, "ninja -j2")
CMAKE_FILES = SOURCES | {"CMakeLists.txt": CMAKE_LISTS}
CMAKE_NINJA = Project(CMAKE_FILES, "cmake --build build", "cmake -B build -G Ninja")
CMAKE_MAKE = Project(CMAKE_FILES, "cmake --build build", "cmake -B build")
CARGO = Project(CRATES, "cargo build --offline")
CARGO_SCRIPT = Project(
    CRATES
    | {
        "build.rs": BUILD_SCRIPT,
        "follows.txt": "",
        "table.txt": "const _N: u32 = 1;\n",
        "src/main.rs": 'include!(concat!(env!("OUT_DIR"), "/table.rs"));\nfn main() {}\n',
    },
    CARGO.build,
)
