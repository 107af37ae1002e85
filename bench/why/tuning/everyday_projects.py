"""The projects of everyday_cases.py, in C, C++ and Rust."""

from why.case import Project

# One folder, make's own rule for objects, and headers that are listed by hand.
EDITOR_FILES = {
    "Makefile": """\
VERSION = 2.1
CFLAGS = -O2 -Wall
OBJECTS = main.o buffer.o keys.o screen.o
all: edit edit.1
edit: $(OBJECTS)
\t$(CC) $(LDFLAGS) -o $@ $(OBJECTS) $(LDLIBS)
edit.1: edit.1.in Makefile
\tsed 's/@VERSION@/$(VERSION)/' edit.1.in > $@
config.h: config.def.h
\tcp config.def.h $@
main.o: CPPFLAGS += -DVERSION=\\"$(VERSION)\\"
main.o: buffer.h Makefile
buffer.o: buffer.h
keys.o: buffer.h
screen.o: buffer.h config.h
clean:
\trm -f edit $(OBJECTS)
.PHONY: all clean
""",
    "config.def.h": "#define TAB_WIDTH 8\n",
    "edit.1.in": ".TH EDIT 1 edit-@VERSION@\n",
    "buffer.h": "int line_count(void);\n",
    "buffer.c": '#include "buffer.h"\nint line_count(void) { return 1; }\n',
    "keys.c": '#include "buffer.h"\nint page_down(void) { return line_count() + 24; }\n',
    "screen.c": '#include "buffer.h"\n#include "config.h"\n'
    "int indent(void) { return TAB_WIDTH; }\n",
    "main.c": '#include <stdio.h>\n#include "buffer.h"\n'
    "int main(void) { puts(VERSION); return line_count(); }\n",
}

# Each folder adds its sources. Dependency files have a rule of their own, as in make's manual.
PROXY_FILES = {
    "Makefile": """\
CPPFLAGS = -I. -Ibuild -Ivendor/lz
CXXFLAGS = -O1
SOURCES = main.cpp
include net/module.mk http/module.mk
-include local.mk
OBJECTS = $(SOURCES:%.cpp=build/%.o)
build/proxy: $(OBJECTS) vendor/lz/liblz.a
\t$(CXX) $(CXXFLAGS) $(OBJECTS) -Lvendor/lz -llz -o $@
vendor/lz/liblz.a: $(wildcard vendor/lz/*.[ch])
\t$(MAKE) -C vendor/lz
build/%.o: %.cpp $(MAKEFILE_LIST)
\t$(CXX) $(CPPFLAGS) $(CXXFLAGS) -c $< -o $@
build/%.d: %.cpp | build/mime.hpp
\t@mkdir -p $(@D)
\t$(CXX) $(CPPFLAGS) -MM -MP -MT '$(@:.d=.o) $@' $< > $@
build/mime.hpp: http/mime.types
\t@mkdir -p $(@D)
\tsort -u $< | sed 's/.*/"&",/' > $@
-include $(OBJECTS:.o=.d)
""",
    "main.cpp": '#include "http/router.hpp"\nint main() { return route(); }\n',
    "net/module.mk": "SOURCES += net/socket.cpp net/pool.cpp\n",
    "net/socket.hpp": "#pragma once\nstruct Socket { int fd; };\nint listen_on(int port);\n",
    "net/socket.cpp": '#include "socket.hpp"\nint listen_on(int port) { return port; }\n',
    "net/pool.cpp": '#include "socket.hpp"\nSocket pool[8];\n',
    "http/module.mk": "SOURCES += http/router.cpp http/body.cpp\n",
    "http/mime.types": "text/html\nimage/png\n",
    "http/router.hpp": '#pragma once\n#include "net/socket.hpp"\nint route();\n',
    "http/router.cpp": '#include "router.hpp"\nint route() { return listen_on(80); }\n',
    "http/body.cpp": 'extern "C" {\n#include "lz.h"\n}\nconst char *types[] = {\n'
    '#include "mime.hpp"\n};\nint packed() { return lz_bound(LZ_WINDOW); }\n',
    "vendor/lz/Makefile": "liblz.a: lz.o\n\t$(AR) rcs $@ $^\nlz.o: lz.h\n",
    "vendor/lz/lz.h": "#define LZ_WINDOW 4096\nint lz_bound(int size);\n",
    "vendor/lz/lz.c": '#include "lz.h"\nint lz_bound(int size) { return size + 16; }\n',
}

# Libtool compiles each of the library's sources twice.
CODEC_FILES = {
    "configure.ac": """\
AC_INIT([codec], [1.0])
AM_INIT_AUTOMAKE([foreign subdir-objects])
LT_INIT
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
""",
    "Makefile.am": """\
AM_CPPFLAGS = -I$(srcdir)/include
lib_LTLIBRARIES = libcodec.la
libcodec_la_SOURCES = lib/encode.c lib/decode.c
bin_PROGRAMS = recode
recode_SOURCES = tools/recode.c
recode_LDADD = libcodec.la
""",
    "include/codec.h": "int encode(int);\nint decode(int);\n",
    "lib/tables.h": "#define SHIFT 3\n",
    "lib/encode.c": '#include <codec.h>\n#include "tables.h"\n'
    "int encode(int c) { return c + SHIFT; }\n",
    "lib/decode.c": '#include <codec.h>\n#include "tables.h"\n'
    "int decode(int c) { return c - SHIFT; }\n",
    "tools/recode.c": "#include <codec.h>\nint main(void) { return decode(encode(0)); }\n",
}

# A program that the build links with `base` writes speeds.hpp. CMake asks git for the commit.
PLANNER_FILES = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 4.4)
project(planner CXX)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
execute_process(COMMAND git rev-parse --short HEAD WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE)
add_subdirectory(base)
add_subdirectory(routing)
add_executable(planner app/main.cpp)
target_compile_definitions(planner PRIVATE COMMIT="${commit}")
target_link_libraries(planner routing)
add_executable(route_test tests/route_test.cpp)
target_link_libraries(route_test routing)
""",
    "README.md": "# Planner\n",
    "base/CMakeLists.txt": "add_library(base STATIC units.cpp)\n"
    "target_include_directories(base PUBLIC .)\n",
    "base/units.hpp": "#pragma once\nint to_metres(int km);\n",
    "base/units.cpp": '#include "units.hpp"\nint to_metres(int km) { return km * 1000; }\n',
    "routing/CMakeLists.txt": """\
add_executable(tabulate tabulate.cpp)
target_link_libraries(tabulate base)
set_target_properties(tabulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT speeds.hpp COMMAND tabulate > speeds.hpp DEPENDS tabulate)
add_library(routing SHARED graph.cpp search.cpp speeds.hpp)
target_include_directories(routing PUBLIC include PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
""",
    "routing/tabulate.cpp": '#include <cstdio>\n#include "units.hpp"\n'
    'int main() { std::printf("constexpr int walking = %d;\\n", to_metres(5)); }\n',
    "routing/include/graph.hpp": "#pragma once\nstruct Edge { int length; };\nint edge_count();\n",
    "routing/include/search.hpp": '#pragma once\n#include "graph.hpp"\nint hours(Edge edge);\n',
    "routing/graph.cpp": '#include "graph.hpp"\nint edge_count() { return 12; }\n',
    "routing/search.cpp": '#include "search.hpp"\n#include "speeds.hpp"\n'
    "int hours(Edge edge) { return edge.length / walking; }\n",
    "app/main.cpp": '#include "search.hpp"\nconst char *commit = COMMIT;\n'
    "int main() { return hours({1}); }\n",
    "tests/route_test.cpp": '#include "graph.hpp"\nint main() { return edge_count() != 12; }\n',
}

# It has a subproject, and a header from outside. Only a dependency file names the resources.
PLAYER_FILES = {
    "meson.build": """\
project('player', 'c')
resources = custom_target(input: 'data/resources.txt', output: 'resources.c',
    depfile: 'resources.d',
    command: ['python3', files('embed.py'), '@INPUT@', '@OUTPUT@', '@DEPFILE@'])
executable('player', 'src/main.c', 'src/output.c', 'src/playlist.c', resources,
    dependencies: subproject('tags').get_variable('tags'))
""",
    "embed.py": """\
import json, pathlib, sys
listing, output, depfile = map(pathlib.Path, sys.argv[1:])
paths = [listing.parent / name for name in listing.read_text().split()]
output.write_text(''.join(f'char {p.stem}[] = {json.dumps(p.read_text())};\\n' for p in paths))
depfile.write_text(f'{output}: {" ".join(map(str, paths))}\\n')
""",
    "data/resources.txt": "window.ui\nstyle.css\n",
    "data/window.ui": "<window/>\n",
    "data/style.css": "window { color: black; }\n",
    "src/main.c": "int queued(void);\nint main(void) { return queued(); }\n",
    "src/output.c": "#include <audio.h>\nint rate(void) { return AUDIO_RATE; }\n",
    "src/playlist.c": "#include <tags.h>\nint queued(void) { return tag_count(); }\n",
    "subprojects/tags/meson.build": "project('tags', 'c')\n"
    "tags = declare_dependency(link_with: static_library('tags', 'tags.c'),\n"
    "    include_directories: '.')\n",
    "subprojects/tags/tags.h": "int tag_count(void);\n",
    "subprojects/tags/tags.c": '#include "tags.h"\nint tag_count(void) { return 0; }\n',
}
PLAYER_SETUP = """\
mkdir -p ~/sdk/include
echo '#define AUDIO_RATE 44100' > ~/sdk/include/audio.h
CC=cc CPPFLAGS="-isystem $HOME/sdk/include" meson setup build"""

# As GN lays a build out: one file of rules, and a file and a stamp for each target.
SIMULATOR_FILES = {
    "out/build.ninja": "include toolchain.ninja\nsubninja physics.ninja\nsubninja sim.ninja\n",
    "out/toolchain.ninja": """\
rule cc
  command = gcc -MMD -MF $out.d -I.. $cflags -c $in -o $out
  depfile = $out.d
  deps = gcc
rule stamp
  command = touch $out
rule link
  command = gcc $in -o $out.unstripped && strip $out.unstripped -o $out
""",
    "out/physics.ninja": """\
cflags = -O2 -ffast-math
build obj/physics/body.o: cc ../physics/body.c
build obj/physics/force.o: cc ../physics/force.c
build obj/physics.stamp: stamp obj/physics/body.o obj/physics/force.o
""",
    "out/sim.ninja": """\
cflags = -O2
build obj/sim/main.o: cc ../sim/main.c
build sim: link obj/sim/main.o obj/physics/body.o obj/physics/force.o || obj/physics.stamp
""",
    "physics/body.h": "double mass(void);\ndouble weight(void);\n",
    "physics/body.c": '#include "body.h"\ndouble mass(void) { return 2; }\n',
    "physics/force.c": '#include "body.h"\ndouble weight(void) { return mass() * 9.8; }\n',
    "sim/main.c": '#include "physics/body.h"\nint main(void) { return weight() < 0; }\n',
}


def manifest(name: str, rest: str = "", version: str = "0.1.0") -> str:
    return f'[package]\nname = "{name}"\nversion = "{version}"\nedition = "2024"\n{rest}'


def released_urls(version: str, port: int) -> dict[str, str]:
    folder = f"vendor/urls-{version}"
    return {
        f"{folder}/Cargo.toml": manifest("urls", "[features]\nidna = []\n", version),
        f"{folder}/.cargo-checksum.json": '{"files": {}}\n',
        f"{folder}/src/lib.rs": f"pub fn port() -> u32 {{ {port} }}\n",
    }


# cli needs fetch, which needs tls-sys and `urls` from a vendored registry. report stands alone.
CRAWLER_FILES = released_urls("1.0.0", 80) | released_urls("1.1.0", 443) | {
    "Cargo.toml": '[workspace]\nresolver = "3"\nmembers = ["cli", "fetch", "report", "tls-sys"]\n'
    "[workspace.lints.rust]\n",
    ".cargo/config.toml": 'source.crates-io.replace-with = "vendored"\n'
    'source.vendored.directory = "vendor"\n',
    ".gitignore": "target\n",
    "cli/Cargo.toml": manifest(
        "cli",
        '[dependencies]\nfetch.path = "../fetch"\nurls = { version = "1", features = ["idna"] }\n',
    ),
    "cli/build.rs": """\
fn main() {
    let commit = std::fs::read_to_string("../.git/refs/heads/main").unwrap();
    println!("cargo::rustc-env=COMMIT={}", commit.trim());
    println!("cargo::rerun-if-changed=../.git/refs/heads/main");
}
""",
    "cli/src/main.rs": 'fn main() { println!("{} {}", env!("COMMIT"), fetch::queue::limit()); }\n',
    "fetch/Cargo.toml": manifest(
        "fetch",
        '[dependencies]\ntls-sys.path = "../tls-sys"\nurls = "1"\n[lints]\nworkspace = true\n',
    ),
    "fetch/src/lib.rs": "pub mod queue;\n",
    "fetch/src/queue.rs": "pub fn limit() -> u32 { 64 + urls::port() + tls_sys::VERSION }\n",
    "fetch/tests/common/mod.rs": "pub const LEAST: u32 = 10;\n",
    "fetch/tests/limits.rs": "mod common;\n"
    "#[test]\nfn is_enough() { assert!(fetch::queue::limit() > common::LEAST); }\n",
    "report/Cargo.toml": manifest("report"),
    "report/src/lib.rs": 'pub const TITLE: &str = "Pages";\n',
    "tls-sys/Cargo.toml": manifest("tls-sys"),
    "tls-sys/build.rs": """\
fn main() {
    println!("cargo::rerun-if-env-changed=PKG_CONFIG_PATH");
    println!("cargo::rerun-if-changed=build.rs");
}
""",
    "tls-sys/src/lib.rs": "pub const VERSION: u32 = 3;\n",
}

COMMIT = "git -c user.name=test -c user.email=test@example.org commit -q"
REPOSITORY = f"git init -qb main; git add .; {COMMIT} -m first"
# The lock file is older than the last release of `urls`.
CRAWLER_SETUP = f"""\
export PKG_CONFIG_PATH=/usr/lib/pkgconfig
mv vendor/urls-1.1.0 ~; cargo generate-lockfile --offline; mv ~/urls-1.1.0 vendor
{REPOSITORY}"""

EDITOR = Project(EDITOR_FILES, "make")
PROXY = Project(PROXY_FILES, "make -j4")
CODEC = Project(
    CODEC_FILES, "make -C build -j2", "autoreconf -i; (mkdir build; cd build; ../configure)"
)
PLANNER_MAKE = Project(PLANNER_FILES, "cmake --build build -j2", f"{REPOSITORY}; cmake -B build")
PLANNER = Project(PLANNER_FILES, "cmake --build build", f"{REPOSITORY}; cmake -B build -G Ninja")
PLAYER = Project(PLAYER_FILES, "ninja -C build", PLAYER_SETUP)
SIMULATOR = Project(SIMULATOR_FILES, "ninja -C out")
CRAWLER = Project(CRAWLER_FILES, "cargo build --offline", CRAWLER_SETUP)
CRAWLER_TESTS = Project(CRAWLER_FILES, "cargo test --offline --no-run -p fetch", CRAWLER_SETUP)
