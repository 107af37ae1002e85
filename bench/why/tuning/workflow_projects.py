"""Firmware, a filter, a game, a protocol, a resolver and a journal."""

from why.case import Project

# autoconf.h comes from board.conf, and crc.h from a program that the build compiles.
FIRMWARE_FILES = {
    "Makefile": """\
CFLAGS = -Os
CPPFLAGS = -Iinclude -Igen -MMD -MP
OBJECTS := obj/boot/start.o $(patsubst %.c,obj/%.o,$(wildcard kernel/*.c drivers/*.c))
ifneq ($(file <.flags),$(CC) $(CFLAGS))
$(file >.flags,$(CC) $(CFLAGS))
endif
firmware.bin: firmware.elf
\tobjcopy -O binary -j .text $< $@
firmware.elf: $(OBJECTS) boot/layout.ld
\t$(CC) -nostdlib -static -T boot/layout.ld $(OBJECTS) -o $@
obj/%.o: %.c .flags | gen/autoconf.h gen/crc.h
\t@mkdir -p $(@D)
\t$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<
obj/%.o: %.S
\t@mkdir -p $(@D)
\t$(CC) $(CPPFLAGS) -c -o $@ $<
gen/autoconf.h: board.conf
\t@mkdir -p gen
\tgrep -v '^#' $< | sed 's/^/#define CONFIG_/; s/=/ /' >$@
gen/crc.h: gen/mkcrc
\t$< >$@
gen/mkcrc: tools/mkcrc.c
\t@mkdir -p gen
\tcc -o $@ $<
-include $(OBJECTS:.o=.d)
""",
    "board.conf": "BAUD=9600\nTASKS=4\n",
    "boot/layout.ld": "SECTIONS { . = 0x10000; .text : { *(.text*) } }\n",
    "boot/start.S": '#include "memory.h"\n.globl _start\n_start: .long STACK_TOP\n',
    "include/memory.h": "#define STACK_TOP 0x8000\n",
    "include/serial.h": "int baud(void);\n",
    "include/task.h": '#include "memory.h"\nint tasks(void);\n',
    "kernel/task.c": '#include "autoconf.h"\n#include "task.h"\n'
    "int tasks(void) { return STACK_TOP / CONFIG_TASKS; }\n",
    "kernel/verify.c": '#include "crc.h"\nint polynomial(void) { return POLYNOMIAL; }\n',
    "drivers/uart.c": '#include "autoconf.h"\n#include "serial.h"\n'
    "int baud(void) { return CONFIG_BAUD; }\n",
    "drivers/timer.c": '#include "task.h"\nint slice(void) { return 100 / tasks(); }\n',
    "tools/mkcrc.c": "#include <stdio.h>\n"
    'int main(void) { printf("#define POLYNOMIAL %d\\n", 0x1021); }\n',
}

FILTER_FILES = {
    "configure.ac": """\
AC_INIT([filter], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_PROG_LEX([noyywrap])
AC_ARG_ENABLE([colour], [], [AC_DEFINE([COLOUR], [1], [Colour the output.])])
AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile src/Makefile])
AC_OUTPUT
""",
    "Makefile.am": "SUBDIRS = src\n",
    "src/Makefile.am": "bin_PROGRAMS = filter\nfilter_SOURCES = filter.c style.c words.l\n",
    "src/filter.c": "#include <config.h>\nint yylex(void);\nint main(void) { return yylex(); }\n",
    "src/style.c": "#include <config.h>\nconst char *title = PACKAGE_STRING;\n",
    "src/words.l": "%option noyywrap\n%%\n[a-z]+ ECHO;\n",
}

# The engine has a precompiled header, and CMake writes release.h.
GAME_FILES = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 4.4)
project(game VERSION 0.3 LANGUAGES CXX)
option(CHEATS "" OFF)
configure_file(release.h.in release.h)
include_directories(engine ${PROJECT_BINARY_DIR})
add_library(engine STATIC engine/world.cpp engine/input.cpp)
target_precompile_headers(engine PRIVATE engine/base.h)
file(GLOB screens CONFIGURE_DEPENDS screens/*.cpp)
add_custom_command(OUTPUT levels.pak DEPENDS levels/cave.map levels/town.map
    COMMAND tar cf levels.pak -C ${PROJECT_SOURCE_DIR} levels)
add_custom_target(levels ALL DEPENDS levels.pak)
add_executable(game main.cpp ${screens})
target_link_libraries(game engine)
if(CHEATS)
    target_compile_definitions(game PRIVATE WITH_CHEATS)
endif()
""",
    "release.h.in": '#define RELEASE "@PROJECT_VERSION@"\n',
    "engine/base.h": '#pragma once\n#include <cstdint>\n#include "units.h"\n',
    "engine/units.h": "#pragma once\nconstexpr int tile = 16;\n",
    "engine/world.cpp": "int width() { return 40 * tile; }\n",
    "engine/input.cpp": "std::uint8_t key() { return 0; }\n",
    "screens/title.cpp": '#include "release.h"\nconst char *release = RELEASE;\n',
    "screens/map.cpp": '#include "units.h"\nint zoom() { return tile; }\n',
    "main.cpp": "int width();\nint main() { return width(); }\n",
    "levels/cave.map": "#..#\n",
    "levels/town.map": "....\n",
}

# A script writes the manifest. One step makes both messages.h and messages.c.
PROTOCOL_FILES = {
    "configure.py": """\
FLAGS = '-O2 -fPIC -Igen'
text = f'''rule configure
  command = python3 configure.py
  generator = 1
rule schema
  command = python3 -B compiler/main.py $in gen/messages
rule cc
  command = gcc {FLAGS} -MD -MF $out.d -c $in -o $out
  depfile = $out.d
rule shared
  command = gcc -shared -Wl,--version-script=exports.map $in -o $out
rule program
  command = gcc $in -Wl,-rpath,. -o $out
build build.ninja: configure configure.py
build gen/messages.h gen/messages.c: schema chat.schema | compiler/main.py compiler/emit.py
build libchat.so: shared obj/messages.o obj/session.o | exports.map
build selftest: program obj/selftest.o libchat.so
'''
for folder, name in ('gen', 'messages'), ('src', 'session'), ('src', 'selftest'):
    text += f'build obj/{name}.o: cc {folder}/{name}.c || gen/messages.h\\n'
with open('build.ninja', 'w') as out:
    out.write(text + 'include local.ninja\\n')
""",
    "local.ninja": "",
    "chat.schema": "hello\ngoodbye\n",
    "compiler/main.py": """\
import sys, emit
names = open(sys.argv[1]).read().split()
for suffix, text in ('.h', emit.header(names)), ('.c', emit.source(names)):
    with open(sys.argv[2] + suffix, 'w') as out:
        out.write(text)
""",
    "compiler/emit.py": """\
def header(names):
    return ''.join(f'extern int {name};\\n' for name in names)
def source(names):
    return ''.join(f'int {name};\\n' for name in names)
""",
    "exports.map": "{ global: greet; local: *; };\n",
    "src/session.c": '#include "messages.h"\nint greet(void) { return hello; }\n',
    "src/selftest.c": "int greet(void);\nint main(void) { return greet(); }\n",
}

RESOLVER_FILES = {
    "meson.build": """\
project('resolver', 'c')
settings = configuration_data()
settings.set10('IPV6', get_option('ipv6'))
configure_file(output: 'settings.h', configuration: settings)
subdir('lib')
lookup = executable('lookup', 'lookup.c', dependencies: resolver)
""",
    "meson.options": "option('ipv6', type: 'boolean', value: true)\n",
    "lib/meson.build": """\
to_c = generator(find_program('sed'), output: '@BASENAME@.c', capture: true,
    arguments: ['s/.*/int port_&;/', '@INPUT@'])
shared = shared_library('resolver', 'query.c', 'cache.c', to_c.process('services.list'),
    include_directories: '..', soversion: 1)
resolver = declare_dependency(link_with: shared, include_directories: '.')
""",
    "lib/services.list": "domain\nmdns\n",
    "lib/resolver.h": "int query(void);\n",
    "lib/query.c": '#include "resolver.h"\n#include "settings.h"\n'
    "int query(void) { return IPV6; }\n",
    "lib/cache.c": "int cached;\n",
    "lookup.c": '#include "resolver.h"\nint main(void) { return query(); }\n',
}

# journal uses a procedural macro, and a crate whose script compiles C.
JOURNAL_FILES = {
    "Cargo.toml": """\
[package]
name = "journal"
edition = "2024"
[features]
default = ["colour"]
colour = []
[dependencies]
hash-sys.path = "hash-sys"
macros.path = "macros"
dates.path = "dates"
[workspace]
""",
    "README.md": "# Journal\n",
    "src/main.rs": "mod entry;\n"
    'fn main() { println!("{} {}", entry::size(), dates::WEEK + hash_sys::seed()); }\n',
    "src/entry.rs": "pub fn size() -> u32 { macros::page_size!() }\n",
    "dates/Cargo.toml": '[package]\nname = "dates"\nedition = "2024"\n',
    "dates/src/lib.rs": "pub const WEEK: u32 = 7;\n",
    "macros/Cargo.toml": '[package]\nname = "macros"\nedition = "2024"\n[lib]\nproc-macro = true\n',
    "macros/src/lib.rs": "use proc_macro::TokenStream;\n#[proc_macro]\n"
    'pub fn page_size(_: TokenStream) -> TokenStream { "4096".parse().unwrap() }\n',
    "hash-sys/Cargo.toml": '[package]\nname = "hash-sys"\nedition = "2024"\n',
    "hash-sys/build.rs": """\
fn main() {
    let out = std::env::var("OUT_DIR").unwrap();
    let object = format!("{out}/hash.o");
    let run = |tool, words: &[&str]| std::process::Command::new(tool).args(words).status();
    assert!(run("cc", &["-fPIC", "-c", "c/hash.c", "-o", &object]).unwrap().success());
    assert!(run("ar", &["crs", &format!("{out}/libhash.a"), &object]).unwrap().success());
    println!("cargo::rustc-link-search={out}\\ncargo::rustc-link-lib=static=hash");
    println!("cargo::rerun-if-changed=c/hash.c\\ncargo::rerun-if-changed=c/hash.h");
}
""",
    "hash-sys/c/hash.h": "#define SEED 31\n",
    "hash-sys/c/hash.c": '#include "hash.h"\nunsigned hash_seed(void) { return SEED; }\n',
    "hash-sys/src/lib.rs": 'unsafe extern "C" { safe fn hash_seed() -> u32; }\n'
    "pub fn seed() -> u32 { hash_seed() }\n",
}

COMMIT = "git -c user.name=test -c user.email=test@example.org commit -q"
REPOSITORY = f"git init -q; git add .; {COMMIT} -m first"

FIRMWARE = Project(FIRMWARE_FILES, "make -j2", REPOSITORY)
FILTER = Project(FILTER_FILES, "make", "autoreconf -i; ./configure")
GAME_MAKE = Project(GAME_FILES, "make -C build -j2", "cmake -B build")
GAME_NINJA = Project(GAME_FILES, "ninja -C build", "cmake -B build -G Ninja")
PROTOCOL = Project(PROTOCOL_FILES, "ninja", "python3 configure.py")
RESOLVER = Project(RESOLVER_FILES, "meson compile -C build", "CC=cc meson setup build")
JOURNAL = Project(JOURNAL_FILES, "cargo build --offline", REPOSITORY)
