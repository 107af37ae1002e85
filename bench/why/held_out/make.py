"""Plain, recursive and generated makefiles."""

from why.case import Case, Project

# Objects go to a folder of their own, and depend on the settings in config.mk.
SCHEDULER_FILES = {
    "Makefile": """\
include config.mk
BUILD := build
SOURCES := $(wildcard src/*.c)
OBJECTS := $(SOURCES:src/%.c=$(BUILD)/%.o)
.PHONY: all
all: $(BUILD)/schedule
$(BUILD)/schedule: $(OBJECTS)
\t@echo "  LD  $@"
\t@$(CC) $(LDFLAGS) -o $@ $^ $(LDLIBS)
$(BUILD)/%.o: src/%.c config.mk | $(BUILD)
\t@echo "  CC  $<"
\t@$(CC) -Iinclude -I$(BUILD) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<
$(BUILD)/parse.o: $(BUILD)/keywords.inc
$(BUILD)/keywords.inc: src/keywords.txt scripts/keywords.awk | $(BUILD)
\t@echo "  GEN $@"
\t@awk -f scripts/keywords.awk $< > $@.tmp && mv $@.tmp $@
$(BUILD):
\t@mkdir -p $@
-include $(OBJECTS:.o=.d)
""",
    "config.mk": "CPPFLAGS = -D_GNU_SOURCE\nCFLAGS = -O2 -Wall\nLDLIBS = -lm\n",
    "scripts/keywords.awk": '{ printf "{\\"%s\\", %d},\\n", $1, $2 }\n',
    "include/job.h": "#pragma once\n#include <time.h>\nstruct job { time_t due; };\n",
    "include/queue.h": '#pragma once\n#include "job.h"\nint push(struct job job);\n',
    "include/log.h": "#pragma once\nvoid note(const char *text);\n",
    "src/keywords.txt": "hourly 3600\ndaily 86400\n",
    "src/parse.c": "const struct { const char *word; int seconds; } keywords[] = {\n"
    '#include "keywords.inc"\n};\n',
    "src/queue.c": '#include "queue.h"\nstatic struct job jobs[32];\nstatic int count;\n'
    "int push(struct job job) { jobs[count] = job; return count++; }\n",
    "src/log.c": '#include <stdio.h>\n#include "log.h"\n'
    "void note(const char *text) { fputs(text, stderr); }\n",
    "src/main.c": '#include "log.h"\n#include "queue.h"\n'
    'int main(void) { note("started"); return push((struct job){time(0)}); }\n',
}

# Two programs and their library each have a folder, and share rules.mk.
MAILER_FILES = {
    "Makefile": """\
SUBDIRS = lib server client
all:
\t@set -e; for dir in $(SUBDIRS); do $(MAKE) -C $$dir; done
.PHONY: all
""",
    "rules.mk": """\
CFLAGS = -O2 -g -I../lib
%.o: %.c
\t$(CC) $(CFLAGS) -MD -MF .$*.d -c $<
-include $(wildcard .*.d)
""",
    "lib/Makefile": "libmail.a: address.o header.o\n\trm -f $@\n\t$(AR) cr $@ $^\n\tranlib $@\n"
    "include ../rules.mk\n",
    "lib/address.h": "int is_local(const char *address);\n",
    "lib/address.c": '#include <string.h>\n#include "address.h"\n'
    "int is_local(const char *address) { return !strchr(address, '@'); }\n",
    "lib/header.h": "#define LINE_BYTES 78\nint folds(int bytes);\n",
    "lib/header.c": '#include "header.h"\nint folds(int bytes) { return bytes / LINE_BYTES; }\n',
    "server/Makefile": "OBJECTS = main.o spool.o banner.o\n"
    "maild: $(OBJECTS) ../lib/libmail.a\n\t$(CC) -o $@ $(OBJECTS) -L../lib -lmail\n"
    "include ../rules.mk\n",
    "server/spool.h": "#define RETRIES 5\nint deliver(const char *to);\n",
    "server/spool.c": '#include "address.h"\n#include "spool.h"\n'
    "int deliver(const char *to) { return is_local(to) ? 0 : RETRIES; }\n",
    "server/banner.c": 'const char banner[] = "maild, built " __DATE__ " " __TIME__;\n',
    "server/main.c": '#include "spool.h"\nint main(void) { return deliver("root"); }\n',
    "client/Makefile": "OBJECTS = main.o compose.o\n"
    "send: $(OBJECTS) ../lib/libmail.a\n\t$(CC) -o $@ $(OBJECTS) -L../lib -lmail\n"
    "include ../rules.mk\n",
    "client/compose.c": '#include "header.h"\nint compose(void) { return folds(200); }\n',
    "client/main.c": "int compose(void);\nint main(void) { return compose(); }\n",
}
FRESH_BANNER = {"server/Makefile": "banner.o: FORCE\nFORCE:\n"}

# Automake, with a convenience library, config.h and a built source.
ARCHIVER_FILES = {
    "configure.ac": """\
AC_INIT([archiver], [0.9])
AM_INIT_AUTOMAKE([foreign])
AM_SILENT_RULES([yes])
AC_PROG_CC
AC_PROG_RANLIB
AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile lib/Makefile src/Makefile])
AC_OUTPUT
""",
    "Makefile.am": "SUBDIRS = lib src\n",
    "lib/Makefile.am": "noinst_LIBRARIES = libblock.a\nlibblock_a_SOURCES = block.c block.h\n",
    "lib/block.h": "int padded(int bytes);\n",
    "lib/block.c": '#include <config.h>\n#include "block.h"\n'
    "int padded(int bytes) { return (bytes + 511) & ~511; }\n",
    "src/Makefile.am": """\
AM_CPPFLAGS = -I$(top_srcdir)/lib
bin_PROGRAMS = pack
pack_SOURCES = pack.c list.c errors.c
pack_LDADD = ../lib/libblock.a
BUILT_SOURCES = codes.h
codes.h: codes.txt
\t$(AM_V_GEN)sed -e '/^#/d' -e 's/^/#define /' $(srcdir)/codes.txt > $@
""",
    "src/codes.txt": "# Exit codes\nDAMAGED 2\nTRUNCATED 3\n",
    "src/errors.c": '#include <config.h>\n#include "codes.h"\n'
    "int is_fatal(int code) { return code == DAMAGED; }\n",
    "src/list.c": '#include <config.h>\n#include "block.h"\n#include "codes.h"\n'
    "int list(int bytes) { return padded(bytes) == bytes ? 0 : TRUNCATED; }\n",
    "src/pack.c": "#include <config.h>\nint list(int);\nint main(void) { return list(0); }\n",
}

# CMake's makefiles, for a shared library and a program.
BARCODE_FILES = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 4.4)
project(barcode C)
option(WITH_QR "Also read QR codes" OFF)
add_library(barcode SHARED src/image.c src/decode.c)
target_include_directories(barcode PUBLIC include)
if(WITH_QR)
    target_compile_definitions(barcode PRIVATE HAVE_QR)
endif()
add_subdirectory(cli)
""",
    "include/barcode/barcode.h": "int decode(const char *pixels);\n",
    "src/image.h": "#define THRESHOLD 100\nint is_dark(char pixel);\n",
    "src/image.c": '#include "image.h"\nint is_dark(char pixel) { return pixel < THRESHOLD; }\n',
    "src/decode.c": '#include <barcode/barcode.h>\n#include "image.h"\n'
    "int decode(const char *pixels) { return is_dark(*pixels); }\n",
    "cli/CMakeLists.txt": "add_executable(scan scan.c)\ntarget_link_libraries(scan barcode)\n",
    "cli/scan.c": '#include <barcode/barcode.h>\nint main(void) { return decode(""); }\n',
}

SCHEDULER = Project(SCHEDULER_FILES, "make -j4")
MAILER = Project(MAILER_FILES, "make -j2")
ARCHIVER = Project(ARCHIVER_FILES, "make -j2", "autoreconf -i; ./configure")
BARCODE = Project(BARCODE_FILES, "make -C build -j2", "cmake -B build -DCMAKE_BUILD_TYPE=Release")

CASES = [
    Case("scheduler-source", SCHEDULER, "sed -i s/32/64/ src/queue.c", ("file src/queue.c",)),
    Case(
        "scheduler-header", SCHEDULER, "sed -i 's/due;/& int owner;/' include/job.h",
        ("file job.h",),
    ),
    Case(
        "scheduler-keyword", SCHEDULER, "echo 'weekly 604800' >> src/keywords.txt",
        ("file keywords.txt",),
    ),
    Case(
        "scheduler-debugging", SCHEDULER, "sed -i 's/-O2/-Og -g/' config.mk",
        ("command -Og", "?file config.mk"),
    ),
    Case(
        "scheduler-third-build", SCHEDULER,
        "sed -i s/started/ready/ src/main.c; record make -j4\n"
        "echo 'int pop(void);' >> include/queue.h; record make -j4\n"
        "sed -i s/stderr/stdout/ src/log.c",
        ("file src/log.c",),
    ),
    Case("mailer-header", MAILER, "sed -i s/78/998/ lib/header.h", ("file header.h",)),
    Case("mailer-touched", MAILER, "touch lib/address.c", ("file address.c",)),
    Case("mailer-library", MAILER, "rm lib/libmail.a", ("missing libmail.a",)),
    Case("mailer-banner", MAILER, "", ("always banner.o",), FRESH_BANNER),
    Case(
        "mailer-both-programs", MAILER,
        "sed -i s/5/8/ server/spool.h; sed -i s/200/300/ client/compose.c",
        ("file spool.h", "file compose.c"),
    ),
    # Automake's rule for config.h runs every time, but only tests that the file is there.
    Case(
        "archiver-source", ARCHIVER, "sed -i s/511/4095/g lib/block.c",
        ("file block.c", "?always config.h"),
    ),
    Case(
        "archiver-comment", ARCHIVER, "sed -i 's/Exit codes/Exit statuses/' src/codes.txt",
        ("file codes.h", "file codes.txt", "?always config.h"),
    ),
    Case("barcode-touched", BARCODE, "touch include/barcode/barcode.h", ("file barcode.h",)),
    Case(
        "barcode-option", BARCODE, "cmake -B build -DWITH_QR=ON",
        ("command -DHAVE_QR", "?file flags.make"),
    ),
]
