"""The idioms of plain makefiles and of Automake, and what people do to them."""

from why.case import Case, Project
from why.tuning.construct_cases import (
    AUTOMAKE, COMPILE, EDIT_HEADER, EDIT_INPUT, LINK, PLAIN, SOURCES, make,
)
from why.tuning.workflow_projects import COMMIT, REPOSITORY

BARE = f"{LINK}%.o: src/%.c\n\t$(CC) $(CFLAGS) -c $< -o $@\n"
AS_IN_MANUAL = make(
    f"{BARE}%.d: src/%.c\n\t@set -e; rm -f $@; $(CC) -M $< > $@.$$$$; "
    "sed 's,\\($*\\)\\.o[ :]*,\\1.o $@ : ,g' < $@.$$$$ > $@; rm -f $@.$$$$\n-include a.d m.d\n"
)
PIPED = make(
    f"{BARE}%.d: src/%.c\n\t$(CC) -MM $< | sed 's|:| $@:|' > $@\ninclude a.d m.d\n"
)
ONE_LIST = make(f"{BARE}.depend: src/a.c src/m.c\n\t$(CC) -MM $^ > $@\n-include .depend\n")
KEPT_LIST = make(f"{BARE}-include deps.d\n", setup="cc -MM src/*.c > deps.d")
LISTED_AFTER = make(f"{BARE}\t$(CC) -MM $< > $*.d\n-include $(wildcard *.d)\n")
MOVED_LIST = make(
    f"{LINK}%.o: src/%.c .deps/%.d | .deps\n\t$(CC) -MT $@ -MMD -MP -MF .deps/$*.Td -c $< -o $@\n"
    "\t@mv -f .deps/$*.Td .deps/$*.d && touch $@\n.deps: ; @mkdir -p $@\n"
    ".deps/a.d .deps/m.d:\ninclude $(wildcard .deps/*.d)\n"
)
FOUND_HEADERS = make(f"HEADERS := $(shell find src -name '*.h')\n{BARE}a.o m.o: $(HEADERS)\n")
FOUND_SOURCES = make(
    "OBJECTS := $(patsubst src/%.c,o/%.o,$(shell find src -name '*.c'))\n"
    "app: $(OBJECTS)\n\t@echo LD $@\n\t@$(CC) $^ -o $@\n"
    "o/%.o: src/%.c Makefile\n\t@mkdir -p $(dir $@)\n\t@echo CC $<\n"
    "\t@$(CC) -MMD -c $< -o $@\n-include $(OBJECTS:.o=.d)\n"
)
WILDCARD_SOURCES = make(
    "OBJECTS := $(notdir $(patsubst %.c,%.o,$(wildcard src/*.c)))\n"
    "HEADERS := $(wildcard src/*.h)\napp: $(OBJECTS)\n\t$(CC) $^ -o $@\n"
    "%.o: src/%.c $(HEADERS)\n\t$(CC) -c $< -o $@\n"
)
TEMPLATED = make(
    f"{LINK}define object\n$(1).o: src/$(1).c in.txt\n\t$$(CC) -MMD -c $$< -o $$@\nendef\n"
    "$(foreach name,a m,$(eval $(call object,$(name))))\n-include *.d\n"
)
CANNED = make(
    f"{PLAIN}define generate\n@echo GEN $@\n@sed s/^e/e/ $< > $@.tmp\n@mv $@.tmp $@\nendef\n"
    "CFLAGS = -include g.h\na.o m.o: g.h\ng.h: in.txt\n\t$(generate)\n"
)
ONE_STEP = make("app: src/a.c src/m.c src/x.h\n\t$(CC) $(filter %.c,$^) -o $@\n")
ARCHIVED = make(
    "app: m.o liba.a\n\t$(CC) m.o -L. -la -o $@\n\tstrip $@\n"
    f"liba.a: a.o\n\trm -f $@\n\t$(AR) rc $@ $^\n\tranlib $@\n%.o: src/%.c\n{COMPILE}"
)
SHARED = make(
    "app: m.o liba.so\n\t$(CC) m.o -L. -la -o $@\nliba.so: liba.so.1\n\tln -sf $< $@\n"
    f"liba.so.1: a.o\n\t$(CC) -shared $^ -o $@\n%.o: src/%.c\n{COMPILE}"
)
MEMBERS = make(
    "VPATH = src\napp: m.o liba.a\n\t$(CC) $^ -o $@\nliba.a: liba.a(a.o)\nARFLAGS = rU\n"
)
DESCRIBED = "echo \\#define V \\\"$$(git describe --always --dirty)\\\""
VERSIONED = f"{PLAIN}m.o: CFLAGS = -include v.h\nm.o: v.h\n"
IF_CHANGED = make(
    f"{VERSIONED}v.h: FORCE\n\t@{DESCRIBED} > $@.tmp\n\t@cmp -s $@.tmp $@ || mv $@.tmp $@\n"
    "\t@rm -f $@.tmp\nFORCE:\n", setup=REPOSITORY,
)
ON_GIT = make(f"{VERSIONED}v.h: .git/HEAD .git/index\n\t{DESCRIBED} > $@\n", setup=REPOSITORY)
NEW_COMMIT = f"echo > NEWS; git add NEWS; {COMMIT} -m news"
SCRIPTED = make(
    f"{VERSIONED}v.h: in.txt\n\t./gen.sh\n",
    setup="printf '#!/bin/sh\\ncat in.txt > v.h\\n' > gen.sh; chmod +x gen.sh",
)
KEPT_HEADER = make(
    f"{VERSIONED}v.h: stamp ; @true\nstamp: in.txt\n\tgrep -v '^//' $< > v.tmp\n"
    "\tcmp -s v.tmp v.h || mv v.tmp v.h\n\ttouch $@\n"
)
CONFIGURED = make(
    f"{BARE}include config.mk\na.o m.o: config.mk\nconfig.mk: in.txt\n"
    "\techo CFLAGS = -DLINES=$$(wc -l < $<) > $@\n"
)
OUTSIDE = make(
    f"CFLAGS = -isystem $(HOME)/sdk -include s.h\n{BARE}".replace("-c", "-MD -c")
    + "app: $(HOME)/sdk/libs.a\n-include *.d\n",
    setup="mkdir ~/sdk; echo > ~/sdk/s.h; cc -c -xc /dev/null -o ~/s.o; ar rc ~/sdk/libs.a ~/s.o",
)
IN_FOLDERS = Project(
    SOURCES
    | {
        "Makefile": ".PHONY: all src\nall: app\napp: src/liba.a m.o\n\t$(CC) m.o src/liba.a -o $@\n"
        "src/liba.a: src ;\nsrc:\n\tcd src && $(MAKE)\nm.o: src/m.c\n\t$(CC) -c $<\n",
        "src/Makefile": "include ../rules.mk\nliba.a: a.o\n\t$(AR) rcs $@ $^\n"
        "a.o: x.h ../rules.mk\n",
        "rules.mk": "CFLAGS = -O1\n",
    },
    "make",
)
LOOPED = Project(
    IN_FOLDERS.files | {"Makefile": "all:\n\tfor d in src; do $(MAKE) -C $$d || exit 1; done\n"},
    "make",
)
PHONY_LINK = make(f"all: a.o m.o\n\t$(CC) $^ -o app\n%.o: src/%.c\n{COMPILE}")
PHONY_FOLDER = make(
    f"{LINK}%.o: src/%.c dirs\n{COMPILE}.PHONY: dirs\ndirs:\n\t@mkdir -p o\n"
)
ALL_FOLDER = make(f".PHONY: all dirs\nall: dirs app\n\t@echo done\ndirs:\n\tmkdir -p o\n{PLAIN}")
IN_FOLDER = make(
    "o/app: o/a.o o/m.o\n\t$(CC) $^ -o $@\no/%.o: src/%.c | o\n\t$(CC) -MMD -c $< -o $@\n"
    "o:\n\tmkdir $@\n-include o/*.d\n"
)
TESTED = make(f"all: app passed\npassed: app in.txt\n\t./app\n\t@touch $@\n{PLAIN}")
COPIED = make(f"all: app o/in.txt\no/%: %\n\tinstall -D $< $@\n{PLAIN}")
PRESERVED = make(f"{VERSIONED}v.h: in.txt\n\tcp -p $< $@\n")
PRECOMPILED = make(
    f"{PLAIN}a.o m.o: src/x.h.gch\nsrc/x.h.gch: src/x.h\n\t$(CC) -x c-header $< -o $@\n"
)
BY_PROFILE = make(
    "O = o-$(MODE)\n$(O)/app: $(O)/a.o $(O)/m.o\n\t$(CC) $^ -o $@\n"
    "$(O)/%.o: src/%.c\n\t@mkdir -p $(O)\n\t$(CC) -DMODE_$(MODE) -c $< -o $@\n", "make MODE=a",
)
ONE_SHELL = make(f".ONESHELL:\n{VERSIONED}v.h: in.txt\n\techo > $@\n\tcat $< >> $@\n")
APPENDED = make(f"{VERSIONED}v.h: in.txt\n\techo '// Made.' > $@\n\tcat $< >> $@\n\techo >> $@\n")
SECOND = make(f".SECONDEXPANSION:\nM = in.txt\n{PLAIN}a.o: $$(M)\n")
UNPACKED = make(
    f"{PLAIN}CFLAGS = -include dep/in.txt\na.o m.o: dep/.done\ndep/.done: dep.tar\n"
    "\trm -rf dep; mkdir dep\n\ttar xf $< -C dep\n\ttouch $@\n", setup="tar cf dep.tar in.txt",
)
WITH_GENERATOR = make(
    f"{VERSIONED}v.h: gen in.txt\n\t./gen < in.txt > $@\ngen: gen.c\n\tcc $< -o $@\n",
    setup="echo 'int main(void) {}' > gen.c",
)
ON_COMPILER = make(
    f"CC = $(HOME)/cc\n{PLAIN}a.o m.o: $(CC)\n",
    setup="printf '#!/bin/sh\\nexec gcc \"$@\"\\n' > ~/cc; chmod +x ~/cc",
)
ON_READING = make(
    f"V = v.h\n$(shell cat in.txt > v.new; cmp -s v.new $(V) || cp v.new $(V))\n{VERSIONED}"
)
READING_SCRIPT = make(
    f"_ := $(shell sh v.sh)\n{VERSIONED}", setup="echo 'cmp in.txt v.h || cp in.txt v.h' > v.sh"
)
BREAK_AND_MEND = "echo x >> src/m.c; ! record make; sed -i '$d' src/m.c"
DEFINE = "sleep 1; echo 'AC_DEFINE([X],[1],[X])' > x; sed -i '3r x' configure.ac"
BUILT_SOURCES = {
    "Makefile.am": "BUILT_SOURCES = v.h\nv.h: in.txt\n\t$(AM_V_GEN)cp $(srcdir)/in.txt $@\n",
    "src/m.c": '#include "config.h"\n#include "v.h"\n',
}

CASES = [
    Case("manual-header", AS_IN_MANUAL, EDIT_HEADER, ("file x.h",)),
    Case("manual-source", AS_IN_MANUAL, "echo >> src/m.c", ("file m.c",)),
    Case("piped-header", PIPED, EDIT_HEADER, ("file x.h",)),
    Case("piped-removed", PIPED, "rm a.d", ("missing a.d",)),
    Case("one-list-header", ONE_LIST, EDIT_HEADER, ("file x.h",)),
    Case("one-list-source", ONE_LIST, "echo >> src/m.c", ("file m.c",)),
    Case("kept-list", KEPT_LIST, EDIT_HEADER, ("file x.h",)),
    Case("listed-after", LISTED_AFTER, EDIT_HEADER, ("file x.h",)),
    Case("moved-list", MOVED_LIST, EDIT_HEADER, ("file x.h",)),
    Case("moved-list-removed", MOVED_LIST, "rm .deps/a.d", ("missing a.d",)),
    Case("found-headers", FOUND_HEADERS, EDIT_HEADER, ("file x.h",)),
    Case("found-makefile", FOUND_SOURCES, "echo '#' >> Makefile", ("file Makefile",)),
    Case("found-renamed", FOUND_SOURCES, "mv src/a.c src/b.c", ("file b.c",)),
    Case("found-object", FOUND_SOURCES, "rm o/a.o; echo >> src/m.c", ("missing a.o", "file m.c")),
    Case("wildcard-header", WILDCARD_SOURCES, EDIT_HEADER, ("file x.h",)),
    Case("wildcard-new-header", WILDCARD_SOURCES, "echo > src/y.h", ("file y.h",)),
    Case("templated", TEMPLATED, EDIT_INPUT, ("file in.txt",)),
    Case("canned", CANNED, EDIT_INPUT, ("file in.txt",)),
    Case("canned-removed", CANNED, "rm g.h", ("missing g.h",)),
    Case("one-step", ONE_STEP, EDIT_HEADER, ("file x.h",)),
    Case("one-step-removed", ONE_STEP, "rm app", ("missing app",)),
    Case("archived", ARCHIVED, EDIT_HEADER, ("file x.h",)),
    Case("archived-removed", ARCHIVED, "rm liba.a", ("missing liba.a",)),
    Case("archived-program", ARCHIVED, "rm app", ("missing app",)),
    Case("archived-touched", ARCHIVED, "touch a.o", ("file a.o",)),
    Case("shared", SHARED, EDIT_HEADER, ("file x.h",)),
    Case("shared-link", SHARED, "rm liba.so", ("missing liba.so",)),
    Case("members", MEMBERS, "sleep 2; echo >> src/a.c", ("file a.c",)),
    Case("if-changed-commit", IF_CHANGED, NEW_COMMIT, ("always v.h",)),
    Case("if-changed-nothing", IF_CHANGED, "", ("?always v.h",)),
    Case("on-git-commit", ON_GIT, NEW_COMMIT, ("file index",)),
    Case("scripted", SCRIPTED, EDIT_INPUT, ("file in.txt",)),
    Case("scripted-removed", SCRIPTED, "rm v.h", ("missing v.h",)),
    Case("kept-header", KEPT_HEADER, EDIT_INPUT, ("file in.txt",)),
    Case("kept-header-comment", KEPT_HEADER, "echo // >> in.txt", ("file in.txt",)),
    Case("configured", CONFIGURED, EDIT_INPUT, ("file in.txt", "?command LINES")),
    Case("configured-touched", CONFIGURED, "touch in.txt", ("file in.txt", "?file config.mk")),
    Case("outside-header", OUTSIDE, "echo >> ~/sdk/s.h", ("file s.h",)),
    Case("outside-library", OUTSIDE, "touch ~/sdk/libs.a", ("file libs.a",)),
    Case("outside-both", OUTSIDE, "touch ~/sdk/libs.a src/m.c", ("?file libs.a", "file m.c")),
    Case("folders", IN_FOLDERS, EDIT_HEADER, ("file x.h",)),
    Case("folders-rules", IN_FOLDERS, "sed -i s/1/2/ rules.mk", ("command -O2", "?file rules.mk")),
    Case("folders-nothing", IN_FOLDERS, "", ()),
    Case("looped", LOOPED, EDIT_HEADER, ("file x.h",)),
    Case("phony-link", PHONY_LINK, "", ("always all",)),
    Case("phony-link-edit", PHONY_LINK, EDIT_HEADER, ("file x.h", "?always all")),
    Case("phony-folder", PHONY_FOLDER, "", ("always .o", "?always dirs")),
    Case("all-folder", ALL_FOLDER, EDIT_HEADER, ("file x.h",)),
    Case("in-folder-removed", IN_FOLDER, "rm -r o", ("missing",)),
    Case("tested", TESTED, EDIT_HEADER, ("file x.h",)),
    Case("tested-input", TESTED, EDIT_INPUT, ("file in.txt",)),
    Case("copied", COPIED, EDIT_INPUT, ("file in.txt",)),
    Case("copied-removed", COPIED, "rm o/in.txt", ("missing o/in.txt",)),
    Case("preserved", PRESERVED, EDIT_INPUT, ("file in.txt",)),
    Case("precompiled", PRECOMPILED, EDIT_HEADER, ("file x.h",)),
    Case("other-mode", BY_PROFILE, "", ("?command MODE", "?missing"), build="make MODE=b"),
    Case("one-shell", ONE_SHELL, EDIT_INPUT, ("file in.txt",)),
    Case("appended", APPENDED, EDIT_INPUT, ("file in.txt",)),
    Case("second-expansion", SECOND, EDIT_INPUT, ("file in.txt",)),
    Case("unpacked", UNPACKED, f"{EDIT_INPUT}; tar cf dep.tar in.txt", ("file dep.tar",)),
    Case("generator-removed", WITH_GENERATOR, "rm gen", ("missing gen", "?file v.h")),
    Case("new-compiler", ON_COMPILER, "echo >> ~/cc", ("file cc",)),
    Case("mended", make(PLAIN), f"{EDIT_HEADER}; {BREAK_AND_MEND}", ("file m.c",)),
    Case("on-reading", ON_READING, EDIT_INPUT, ("always v.h",)),
    Case("on-reading-kept", ON_READING, EDIT_HEADER, ("file x.h",)),
    Case("reading-script", READING_SCRIPT, EDIT_INPUT, ("always v.h",)),
    Case("unused-flag", make(PLAIN), EDIT_HEADER, ("file x.h",), build="make CFLAGS=-g"),
    Case(
        "clean-all", make(f"{PLAIN}clean:\n\trm -f *.o app\n"), "",
        ("missing",), build="make clean app",
    ),
    Case("automake-define", AUTOMAKE, DEFINE, ("file configure.ac",), BUILT_SOURCES),
    Case("automake-built", AUTOMAKE, EDIT_INPUT, ("file in.txt",), BUILT_SOURCES),
    Case("automake-object", AUTOMAKE, "rm src/a.o", ("missing a.o",)),
    Case("automake-config", AUTOMAKE, "rm config.h", ("missing config.h",), BUILT_SOURCES),
]
