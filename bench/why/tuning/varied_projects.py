"""A tiny virtual machine and a calculator in C, a renderer in C++, and a shop in Rust."""

from why.case import Project

# opcodes.h and version.h are generated. types.h arrives only through stack.h.
MACHINE = {
    "include/vm/types.h": "#pragma once\ntypedef long value;\n",
    "include/vm/stack.h": '#pragma once\n#include "types.h"\nvalue top(void);\nvalue step(void);\n',
    "src/stack.c": "#include <vm/stack.h>\nvalue top(void) { return 0; }\n",
    "src/step.c": '#include <vm/stack.h>\n#include "opcodes.h"\n'
    "value step(void) { return top() + OP_add; }\n",
    "src/names.c": '#include "opcodes.h"\nint last_opcode(void) { return OP_mul; }\n',
    "cli/main.c": '#include <stdio.h>\n#include <vm/stack.h>\n#include "version.h"\n'
    "int main(void) { puts(VERSION); return step(); }\n",
    "data/opcodes.def": "# One on each line.\nadd\nmul\n",
    "tools/opcodes.awk": '!/^#/ { print "#define OP_" $1, n++ }\n',
    "version.h.in": '#define VERSION "@VERSION@"\n',
}

MAKEFILE = """\
include config.mk
CPPFLAGS += -Iinclude -Iout -MMD -MP
LIBRARY := $(patsubst %.c,out/%.o,$(wildcard src/*.c))
.PHONY: all
all: out/vm
out/vm: out/cli/main.o out/libvm.so
\t$(CC) $(LDFLAGS) $< -Lout -lvm -o $@
out/libvm.so: $(LIBRARY)
\t$(CC) $(LDFLAGS) -shared $(LIBRARY) -o $@
out/%.o: %.c config.mk | out/opcodes.h out/version.h
\t@mkdir -p $(@D)
\t$(CC) $(CPPFLAGS) $(CFLAGS) -c $< -o $@
out/opcodes.h: data/opcodes.def tools/opcodes.awk | out
\tawk -f tools/opcodes.awk $< >$@
out/version.h: version.h.in VERSION | out
\tsed "s/@VERSION@/$$(cat VERSION)/" $< >$@
out:
\tmkdir $@
-include $(wildcard out/*/*.d)
"""

MESON_BUILD = """\
project('vm', 'c', version: '1.0')
configure_file(input: 'version.h.in', output: 'version.h',
    configuration: {'VERSION': meson.project_version()})
opcodes = custom_target(input: ['tools/opcodes.awk', 'data/opcodes.def'], output: 'opcodes.h',
    command: ['awk', '-f', '@INPUT@'], capture: true)
headers = include_directories('include')
vm = static_library('vm', 'src/stack.c', 'src/step.c', 'src/names.c', opcodes,
    include_directories: headers)
executable('vm', 'cli/main.c', include_directories: headers, link_with: vm)
"""

CALCULATOR = {
    "Makefile": ".PHONY: all\nall:\n\tset -e; for d in lib app; do $(MAKE) -C $$d; done\n",
    "lib/Makefile": "CFLAGS = -O2 -MD\nlibcalc.a: number.o parser.o\n\t$(AR) rcs $@ $?\n"
    "parser.c: parser.y\n\tbison -o $@ $<\n-include *.d\n",
    "lib/number.h": "int yylex(void);\nvoid yyerror(const char *);\nint yyparse(void);\n",
    "lib/number.c": '#include "number.h"\nint yylex(void) { return 0; }\n'
    "void yyerror(const char *text) {}\n",
    "lib/parser.y": '%{\n#include "number.h"\n%}\n%token NUMBER\n%%\nsum: NUMBER;\n',
    "app/Makefile": "CFLAGS = -O2 -MD -I../lib\ncalc: calc.o usage.o ../lib/libcalc.a\n"
    "-include *.d\n",
    "app/calc.c": '#include "number.h"\nint main(void) { return yyparse(); }\n',
    "app/usage.c": 'const char *usage = "calc";\n',
}

# shaders.inc is generated. vector.inl arrives only through vector.hpp.
RENDERER = {
    "geometry/vector.hpp": '#pragma once\nstruct Vector { int x; };\n#include "vector.inl"\n',
    "geometry/vector.inl": "inline int length(Vector v) { return v.x; }\n",
    "geometry/mesh.cpp": '#include "vector.hpp"\nint area() { return length({2}); }\n',
    "geometry/clip.cpp": "int clip(int x) { return x < 0 ? 0 : x; }\n",
    "viewer/draw.cpp": '#include "geometry/vector.hpp"\nconst char *shader =\n'
    '#include "shaders.inc"\n;\n',
    "viewer/main.cpp": "int area();\nint main() { return area(); }\n",
    "shaders/flat.glsl": "void main() {}\n",
    "embed.py": "import json, sys\nlines = [s for s in open(sys.argv[1]) if s[:2] != '//']\n"
    "with open(sys.argv[2], 'w') as out:\n    out.write(json.dumps(''.join(lines)))\n",
}

BUILD_NINJA = """\
builddir = out
rule cxx
  command = c++ -I. -Iout $defines -MD -MF $out.d -c $in -o $out
  depfile = $out.d
  deps = gcc
rule link
  command = c++ $ldflags @$out.rsp -o $out
  rspfile = $out.rsp
  rspfile_content = $in
rule embed
  command = python3 embed.py $in $out
ldflags = -pie
build out/shaders.inc: embed shaders/flat.glsl | embed.py
build out/mesh.o: cxx geometry/mesh.cpp
build out/clip.o: cxx geometry/clip.cpp
  defines = -DMARGIN=1
build out/draw.o: cxx viewer/draw.cpp || out/shaders.inc
build out/main.o: cxx viewer/main.cpp
build out/viewer: link out/main.o out/draw.o out/mesh.o out/clip.o
"""

CMAKE_LISTS = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 4.4)
project(viewer CXX)
add_subdirectory(geometry)
add_custom_command(OUTPUT shaders.inc DEPENDS embed.py shaders/flat.glsl
    COMMAND python3 ${PROJECT_SOURCE_DIR}/embed.py ${PROJECT_SOURCE_DIR}/shaders/flat.glsl
    shaders.inc)
add_executable(viewer viewer/main.cpp viewer/draw.cpp shaders.inc)
target_include_directories(viewer PRIVATE . ${PROJECT_BINARY_DIR})
target_link_libraries(viewer geometry)
""",
    "geometry/CMakeLists.txt": "add_library(geometry SHARED mesh.cpp clip.cpp)\n",
}

# server needs store, which needs model. schema.rs is generated.
SHOP = {
    "Cargo.toml": '[workspace]\nresolver = "3"\nmembers = ["crates/*"]\n',
    "crates/model/Cargo.toml": '[package]\nname = "model"\nedition = "2024"\n',
    "crates/model/src/lib.rs": "pub mod money;\n",
    "crates/model/src/money/mod.rs": "pub mod tax;\n",
    "crates/model/src/money/tax.rs": "pub fn rate() -> usize { 20 }\n",
    "crates/store/Cargo.toml": '[package]\nname = "store"\nedition = "2024"\n'
    '[features]\naudit = []\n[dependencies]\nmodel = { path = "../model" }\n',
    "crates/store/build.rs": """\
fn main() {
    println!("cargo::rerun-if-changed=schema.sql");
    let tables = std::fs::read_to_string("schema.sql").unwrap().matches("create").count();
    let path = std::env::var("OUT_DIR").unwrap() + "/schema.rs";
    std::fs::write(path, format!("const TABLES: usize = {tables};")).unwrap();
}
""",
    "crates/store/schema.sql": "create table orders (id int);\n",
    "crates/store/src/lib.rs": 'include!(concat!(env!("OUT_DIR"), "/schema.rs"));\n'
    "pub fn total() -> usize { TABLES * model::money::tax::rate() }\n",
    "crates/server/Cargo.toml": '[package]\nname = "server"\nedition = "2024"\n'
    '[dependencies]\nstore = { path = "../store" }\n',
    "crates/server/index.html": "<p>Shop</p>\n",
    "crates/server/src/main.rs": "fn main() {\n"
    '    println!("{} {}", include_str!("../index.html"), store::total());\n}\n',
}

MAKE = Project(
    MACHINE | {"Makefile": MAKEFILE, "config.mk": "CFLAGS = -O2 -fPIC\n", "VERSION": "1.0\n"},
    "make -j3",
)
RECURSIVE_MAKE = Project(CALCULATOR, "make")
MESON = Project(MACHINE | {"meson.build": MESON_BUILD}, "ninja -C out", "CC=cc meson setup out")
NINJA = Project(RENDERER | {"build.ninja": BUILD_NINJA}, "ninja")
CMAKE = Project(RENDERER | CMAKE_LISTS, "cmake --build out", "cmake -B out -G Ninja")
CARGO = Project(SHOP, "cargo build --offline")
