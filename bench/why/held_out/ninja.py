"""Ninja's manifests from CMake, from Meson and by hand."""

from why.case import Case, Project

# Two static libraries, a program and a test, in C++.
TELEMETRY_FILES = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 4.4)
project(telemetry VERSION 1.4 LANGUAGES CXX)
configure_file(cmake/version.h.in generated/version.h)
add_subdirectory(metrics)
add_subdirectory(export)
add_executable(agent agent/main.cc)
target_include_directories(agent PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(agent PRIVATE exporter)
enable_testing()
add_executable(counter_test test/counter_test.cc)
target_link_libraries(counter_test PRIVATE metrics)
add_test(NAME counter COMMAND counter_test)
""",
    "cmake/version.h.in": '#define VERSION "@PROJECT_VERSION@"\n',
    "metrics/CMakeLists.txt": "add_library(metrics counter.cc histogram.cc)\n"
    "target_include_directories(metrics PUBLIC ${PROJECT_SOURCE_DIR})\n",
    "metrics/sample.h": "#pragma once\n#include <cstdint>\nusing Sample = std::int32_t;\n",
    "metrics/counter.h": '#pragma once\n#include "metrics/sample.h"\nSample add(Sample step);\n',
    "metrics/counter.cc": '#include "metrics/counter.h"\nstatic Sample total;\n'
    "Sample add(Sample step) { return total += step; }\n",
    "metrics/histogram.cc": '#include "metrics/sample.h"\n'
    "int bucket(Sample value) { return value / 10; }\n",
    "export/CMakeLists.txt": "add_library(exporter text.cc)\n"
    "target_link_libraries(exporter PUBLIC metrics)\n",
    "export/text.h": "#pragma once\nvoid flush();\n",
    "export/text.cc": '#include <cstdio>\n#include "export/text.h"\n#include "metrics/counter.h"\n'
    'void flush() { std::printf("total %ld\\n", long{add(0)}); }\n',
    "agent/main.cc": '#include "export/text.h"\n#include "version.h"\n'
    "const char *version = VERSION;\nint main() { flush(); }\n",
    "test/counter_test.cc": '#include "metrics/counter.h"\nint main() { return add(2) != 2; }\n',
}
# A custom target has no output, so it is never up to date.
MANUAL = {
    "CMakeLists.txt": "add_custom_target(manual ALL\n"
    "    COMMAND gzip -9 -c ${PROJECT_SOURCE_DIR}/doc/agent.1 > agent.1.gz)\n",
    "doc/agent.1": ".TH AGENT 1\n",
}

# A script turns the protocol into a header and a source, for a shared library.
COMPOSITOR_FILES = {
    "meson.build": """\
project('compositor', 'c', version: '0.3', default_options: ['warning_level=2'])
scanner = find_program('python3')
subdir('protocol')
subdir('render')
arguments = get_option('tracing') ? ['-DTRACING'] : []
executable('compositor', 'src/main.c', 'src/input.c', c_args: arguments, dependencies: render)
""",
    "meson.options": "option('tracing', type: 'boolean', value: false)\n",
    "protocol/meson.build": """\
protocol = custom_target(input: ['scan.py', 'shell.txt'], output: ['shell.h', 'shell.c'],
    command: [scanner, '@INPUT@', '@OUTPUT@'])
""",
    "protocol/scan.py": """\
import pathlib, sys
description, header, source = map(pathlib.Path, sys.argv[1:])
requests = description.read_text().split()
header.write_text(''.join(f'int shell_{name}(void);\\n' for name in requests))
bodies = [f'int shell_{name}(void) {{ return {n}; }}\\n' for n, name in enumerate(requests)]
source.write_text('#include "shell.h"\\n' + ''.join(bodies))
""",
    "protocol/shell.txt": "move\nresize\n",
    "render/meson.build": """\
library = shared_library('render', 'surface.c', 'damage.c', protocol, version: '0.3.0')
render = declare_dependency(link_with: library, include_directories: '.', sources: protocol[0])
""",
    "render/region.h": "#pragma once\nstruct region { int width, height; };\n",
    "render/surface.h": '#pragma once\n#include "region.h"\nint draw(struct region region);\n',
    "render/surface.c": '#include "shell.h"\n#include "surface.h"\n'
    "int draw(struct region region) { return region.width + shell_resize(); }\n",
    "render/damage.c": '#include "region.h"\n'
    "int bytes(struct region region) { return region.width * region.height * 4; }\n",
    "src/input.c": '#include "shell.h"\n'
    "int drag(int pixels) { return pixels > 3 && shell_move(); }\n",
    "src/main.c": '#include "surface.h"\n'
    "int main(void) { return draw((struct region){640, 480}); }\n",
}

# The table of opcodes is a header that most sources need.
INTERPRETER_FILES = {
    "build.ninja": """\
builddir = out
cflags = -O2 -Wall -Iout
rule cc
  command = cc $cflags -MMD -MF $out.d -c $in -o $out
  description = CC $out
  depfile = $out.d
  deps = gcc
rule ar
  command = rm -f $out && ar crs $out $in
rule link
  command = cc -o $out $in
rule opcodes
  command = sh tools/opcodes.sh $in > $out
build out/opcodes.h: opcodes vm/opcodes.list | tools/opcodes.sh
build out/run.o: cc vm/run.c || out/opcodes.h
build out/emit.o: cc vm/emit.c || out/opcodes.h
build out/heap.o: cc vm/heap.c
build out/libvm.a: ar out/run.o out/emit.o out/heap.o
build out/repl.o: cc repl.c
build out/repl: link out/repl.o out/libvm.a
default out/repl
""",
    "tools/opcodes.sh": "echo 'enum {'\ntr a-z A-Z < \"$1\" | sed 's/.*/OP_&,/'\necho '};'\n",
    "vm/opcodes.list": "push\nadd\nhalt\n",
    "vm/vm.h": "int run(int opcode);\nint emit(void);\n",
    "vm/run.c": '#include "opcodes.h"\n#include "vm.h"\n'
    "int run(int opcode) { return opcode != OP_HALT; }\n",
    "vm/emit.c": '#include "opcodes.h"\n#include "vm.h"\nint emit(void) { return OP_HALT; }\n',
    "vm/heap.c": "#include <stdlib.h>\nvoid *new_page(void) { return malloc(4096); }\n",
    "repl.c": '#include "vm/vm.h"\nint main(void) { return run(emit()); }\n',
}

TELEMETRY = Project(
    TELEMETRY_FILES, "cmake --build build", "cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Debug"
)
COMPOSITOR = Project(COMPOSITOR_FILES, "meson compile -C build", "CC=cc meson setup build")
INTERPRETER = Project(INTERPRETER_FILES, "ninja")

CASES = [
    Case("telemetry-source", TELEMETRY, "sed -i s/total/sum/ export/text.cc", ("file text.cc",)),
    Case("telemetry-header", TELEMETRY, "sed -i s/32/64/ metrics/sample.h", ("file sample.h",)),
    Case(
        "telemetry-warnings", TELEMETRY,
        "echo 'target_compile_options(metrics PRIVATE -Wshadow)' >> metrics/CMakeLists.txt",
        ("command -Wshadow", "?file metrics/CMakeLists.txt"),
    ),
    Case("telemetry-manual", TELEMETRY, "", ("always manual",), MANUAL),
    Case(
        "telemetry-code-and-test", TELEMETRY,
        "sed -i s/10/20/ metrics/histogram.cc; sed -i s/2/3/g test/counter_test.cc",
        ("file histogram.cc", "file counter_test.cc"),
    ),
    Case("compositor-touched", COMPOSITOR, "touch render/region.h", ("file region.h",)),
    Case(
        "compositor-request", COMPOSITOR, "echo close >> protocol/shell.txt", ("file shell.txt",)
    ),
    Case(
        "compositor-option", COMPOSITOR, "meson configure build -Dtracing=true",
        ("command -DTRACING", "?file coredata.dat"),
    ),
    Case(
        "compositor-fourth-build", COMPOSITOR,
        f"sed -i s/640/800/ src/main.c; record {COMPOSITOR.build}\n"
        f"sed -i s/4/3/ render/damage.c; record {COMPOSITOR.build}\n"
        f"sed -i s/3/5/ src/input.c; record {COMPOSITOR.build}\n"
        "echo 'void hide(void);' >> render/surface.h",
        ("file surface.h",),
    ),
    Case("interpreter-source", INTERPRETER, "sed -i s/4096/8192/ vm/heap.c", ("file heap.c",)),
    Case(
        "interpreter-opcode", INTERPRETER, "sed -i '2a multiply' vm/opcodes.list",
        ("file opcodes.list",),
    ),
    Case(
        "interpreter-comment", INTERPRETER,
        "sed -i '1i # Prints an enum of the opcodes.' tools/opcodes.sh",
        ("file opcodes.h", "file opcodes.sh"),
    ),
    Case("interpreter-program", INTERPRETER, "rm out/repl", ("missing out/repl",)),
]
