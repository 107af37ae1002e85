"""One small project, two libraries and a program, described for each build system."""

SOURCES = {
    "core/core.c": "int core(void) { return 0; }\n",
    "net/net.c": "int net(void) { return 0; }\n",
    "app/main.c": "int core(void), net(void);\nint main(void) { return core() + net(); }\n",
}

RECURSIVE_MAKE = {
    "Makefile": "app: core net\napp core net:\n\t$(MAKE) -C $@\n.PHONY: app core net\n",
    "core/Makefile": "libcore.a: core.o\n\tar rcs $@ $^\n",
    "net/Makefile": "libnet.a: net.o\n\tar rcs $@ $^ && ranlib $@\n",
    "app/Makefile": "app: main.o\n\tcc -o $@ $^ ../core/libcore.a ../net/libnet.a\n",
}

FLAT_MAKE = {
    "Makefile": """
VPATH = $(addprefix $(dir $(MAKEFILE_LIST)),core net app)
program: main.o libcore.a libnet.a
\tcc -o $@ $^
lib%.a: %.o
\tar rcs $@ $^
.SECONDARY:
""",
}

CMAKE = {
    "CMakeLists.txt": """
cmake_minimum_required(VERSION 4.4)
project(demo C)
add_library(core core/core.c)
add_subdirectory(net)
add_executable(app app/main.c)
target_link_libraries(app core net)
enable_testing()
add_test(NAME runs COMMAND app)
install(TARGETS app)
""",
    "net/CMakeLists.txt": "add_library(net net.c)\n",
}

MESON = {
    "meson.build": """
project('demo', 'c')
core = static_library('core', 'core/core.c')
subdir('net')
test('runs', executable('app', 'app/main.c', link_with: [core, net]))
""",
    "net/meson.build": "net = static_library('net', 'net.c')\n",
}

AUTOTOOLS = {
    "configure.ac": """
AC_INIT([demo], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
LT_INIT
AC_CONFIG_FILES([Makefile core/Makefile net/Makefile app/Makefile])
AC_OUTPUT
""",
    "Makefile.am": "SUBDIRS = core net app\n",
    "core/Makefile.am": "lib_LTLIBRARIES = libcore.la\nlibcore_la_SOURCES = core.c\n",
    "net/Makefile.am": "noinst_LTLIBRARIES = libnet.la\nlibnet_la_SOURCES = net.c\n",
    "app/Makefile.am": """
bin_PROGRAMS = app
app_SOURCES = main.c
app_LDADD = ../core/libcore.la ../net/libnet.la
TESTS = app
""",
}

CARGO = {
    "Cargo.toml": """
[package]
name = "app"
version = "0.1.0"
edition = "2018"
[dependencies]
net-io = { path = "crates/net-io" }
""",
    "src/main.rs": "fn main() { net_io::run() }\n",
    "crates/net-io/Cargo.toml": '[package]\nname = "net-io"\nversion = "0.1.0"\n',
    "crates/net-io/build.rs": "fn main() {}\n",
    "crates/net-io/src/lib.rs": "pub fn run() {}\n",
}

GO = {
    "go.mod": "module example.com/demo\n\ngo 1.18\n",
    "net/net.go": "package net\n\nfunc Run() {}\n",
    "cmd/app/main.go": 'package main\nimport "example.com/demo/net"\nfunc main() { net.Run() }\n',
}

# As in GCC's bootstrap, each stage builds in the same directories, which are renamed in between.
# The stage shows only in a goal, and the outermost goal names the last stage.
BOOTSTRAP = {
    "Makefile": """
SOURCE := $(abspath $(dir $(MAKEFILE_LIST)))
AGAIN = $(MAKE) -f $(SOURCE)/Makefile
bootstrap:
\t$(AGAIN) stage3-bubble
\t$(AGAIN) compare
stage3-bubble: stage2-bubble
stage2-bubble: stage1-bubble
stage1-bubble stage2-bubble stage3-bubble: stage%-bubble:
\t$(AGAIN) all-stage$* && for d in libiberty gcc x86_64-pc-linux-gnu; do mv $$d stage$*-$$d; done
all-stage%:
\tfor d in libiberty gcc x86_64-pc-linux-gnu/libgcc; do \\
\t    mkdir -p $$d && (cd $$d && $(SOURCE)/$${d#*/}/configure && $(MAKE) all) || exit; done
compare:
\tcmp stage2-gcc/part.o stage3-gcc/part.o
""",
    **{
        f"{component}/{name}": text
        for component, product in [
            ("libiberty", "ar rc libiberty.a part.o"),
            ("gcc", "cc -o cc1 part.o"),
            ("libgcc", "ar rc libgcc.a part.o"),
        ]
        for name, text in [
            ("part.c", "int main(void) { return 0; }\n"),
            (
                "configure",
                f"""#!/bin/sh
echo 'int x;' >conftest.c && cc -c conftest.c && rm conftest.c conftest.o
printf 'VPATH = %s\\nall: part.o\\n\\t{product}\\n' "${{0%/*}}" >Makefile
""",
            ),
        ]
    },
}
