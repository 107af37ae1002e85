"""One feature of make, Automake or Ninja at a time, each in a build file of its own."""

from why.case import Case, Project

SOURCES = {
    "src/x.h": "int a(void);\n",
    "src/a.c": '#include "x.h"\nint a(void) { return 0; }\n',
    "src/m.c": "int a(void);\nint main(void) { return a(); }\n",
    "in.txt": "extern int n;\n",
}
LINK = "app: a.o m.o\n\t$(CC) $^ -o $@\n"
COMPILE = "\t$(CC) $(CFLAGS) -MMD -MP -c $< -o $@\n-include *.d\n"
PLAIN = f"{LINK}%.o: src/%.c\n{COMPILE}"
EDIT_HEADER = "echo 'int b;' >> src/x.h"
EDIT_INPUT = "echo 'extern int k;' >> in.txt"


def make(makefile: str, build: str = "make -j2", setup: str = "") -> Project:
    return Project(SOURCES | {"Makefile": makefile}, build, setup)


def ninja(edges: str) -> Project:
    rules = (
        "rule cc\n  command = cc -MMD -MF $out.d -c $in -o $out\n  depfile = $out.d\n  deps = gcc\n"
        "rule run\n  command = $line\nbuild a.o: cc src/a.c\n"
    )
    return Project(SOURCES | {"build.ninja": rules + edges}, "ninja")


PARTLY_LISTED = make(
    "app: o/m.o $(patsubst src/%.c,o/%.o,$(wildcard src/a*.c))\n\t$(CC) $^ -o $@\n"
    f"o/%.o: src/%.c\n\t@mkdir -p $(dir $@)\n\t@rm -f log\n{COMPILE}"
)
ORDER_ONLY = make(f"{PLAIN}a.o m.o: | dirs\n.PHONY: dirs\ndirs:\n\tmkdir -p o\n")
STATIC = make(f"{LINK}a.o m.o: %.o: src/%.c in.txt\n{COMPILE}")
SPECIFIC = make(f"{PLAIN}a.o: CFLAGS += -O1\na.o m.o: Makefile\n")
SEARCHED = make(f"VPATH = src\n{LINK}%.o: %.c x.h\n\t$(CC) -c $< -o $@\n")
SEARCHED_INPUT = make(
    "vpath %.txt data\nout.txt: in.txt more.txt\n\tcat $< > $@\n",
    setup="mkdir data; touch data/more.txt",
)
OUT_OF_TREE = make(
    f"VPATH = ../src\n{LINK}%.o: %.c\n{COMPILE}", "make -C o -f ../Makefile", "mkdir o"
)
STAMP = make(
    f"{PLAIN}CFLAGS = -include g.h\na.o m.o: stamp\nstamp: in.txt\n\tcp in.txt g.h\n\ttouch $@\n"
)
TWO_OUTPUTS = "\tcp in.txt g.c; cp in.txt g.h\n"
GROUPED = make(f"g.o: g.c g.h\n\t$(CC) -c g.c\ng.c g.h &: in.txt\n{TWO_OUTPUTS}")
DOUBLE_COLON = make("log:: in.txt\n\tcat in.txt >> $@\nlog:: src/x.h\n\tcat src/x.h >> $@\n")
BARE_DOUBLE_COLON = make(f"{PLAIN}a.o: g.h\ng.h::\n\tcp in.txt $@\n")
INTERMEDIATE = make(
    "lib.a: in.o\n\t$(AR) r $@ $^\n%.o: %.c\n\t$(CC) -c $< -o $@\n%.c: %.txt\n\tcp $< $@\n"
)
NEWER_ONLY = make(f"lib.a: a.o m.o\n\t$(AR) r $@ $?\n%.o: src/%.c\n{COMPILE}")
NEWER_COPIED = make("done: in.txt src/x.h\n\tcp $? o\n\ttouch $@\n", setup="mkdir o")
LINKED_SOURCE = make(PLAIN, setup="mv src/a.c real.c; ln -s ../real.c src/a.c")
AUTOMAKE = Project(
    SOURCES
    | {
        "configure.ac": "AC_INIT([p],[1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_CC\n"
        "AC_CONFIG_HEADERS([config.h])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "bin_PROGRAMS = app\napp_SOURCES = src/a.c src/m.c\n",
    },
    "make",
    "autoreconf -i; ./configure",
)
RESTAT = ninja(
    "build g.c: run in.txt\n  line = cmp -s in.txt g.c || cp in.txt g.c\n  restat = 1\n"
    "build g.o: cc g.c\n"
)
DROP_HEADER = "rm src/x.h; sed -i 1d src/a.c"

CASES = [
    Case("partly-listed", PARTLY_LISTED, "touch src/a.c", ("file a.c",)),
    Case("order-only", ORDER_ONLY, EDIT_HEADER, ("file x.h",)),
    Case("static-pattern", STATIC, EDIT_INPUT, ("file in.txt",)),
    Case(
        "target-variable", SPECIFIC, "sed -i s/-O1/-O2/ Makefile", ("command -O2", "file Makefile")
    ),
    Case("vpath-header", SEARCHED, EDIT_HEADER, ("file x.h",)),
    Case("vpath-input", SEARCHED_INPUT, "touch data/more.txt", ("file more.txt",)),
    Case("out-of-tree", OUT_OF_TREE, EDIT_HEADER, ("file x.h",)),
    Case("dropped-header", make(PLAIN), DROP_HEADER, ("file a.c",)),
    Case("stamp", STAMP, EDIT_INPUT, ("file in.txt",)),
    Case("stamp-removed", STAMP, "rm stamp", ("missing stamp",)),
    Case("grouped", GROUPED, EDIT_INPUT, ("file in.txt",)),
    Case("grouped-removed", GROUPED, "rm g.h", ("missing g.h",)),
    Case("double-colon", DOUBLE_COLON, EDIT_HEADER, ("file x.h",)),
    Case("double-colon-bare", BARE_DOUBLE_COLON, "", ("always g.h",)),
    Case("intermediate", INTERMEDIATE, EDIT_INPUT, ("file in.txt",)),
    Case("intermediate-object", INTERMEDIATE, "rm in.o", ("missing in.o",)),
    Case("newer-only", NEWER_ONLY, EDIT_HEADER, ("file x.h",)),
    Case("newer-copied", NEWER_COPIED, EDIT_INPUT, ("file in.txt",)),
    Case("linked-source", LINKED_SOURCE, "echo 'int r;' >> real.c", ("file .c",)),
    Case("automake-touched", AUTOMAKE, "sleep 1; touch Makefile.am", ("file Makefile.am",)),
    Case("restat-kept", RESTAT, "touch in.txt", ("file in.txt",)),
    Case("restat-history", RESTAT, f"touch in.txt; record ninja; {EDIT_HEADER}", ("file x.h",)),
    Case("ninja-log", RESTAT, "rm .ninja_log", ("missing .ninja_log",)),
    Case("ninja-deps", RESTAT, "rm .ninja_deps", ("missing .ninja_deps",)),
]
