# `make` builds build/buildstat, and `make V=1` prints each command in full. The other targets live
# in mk/, one topic a file.
VERSION := 0.1.0
BUILD ?= build
CLANG ?= clang-22
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g

GCC_VERSION := 16
HAS_GCC = test "0$$($(CC) -dumpversion 2>/dev/null | cut -d. -f1)" -ge $(GCC_VERSION)

LIBRARIES := glib-2.0 sqlite3 json-c yaml-0.1 libcgroup libproc2 libbpf libelf
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
# Expanded at each use, because `make deps all` installs the libraries after this is read.
LIBRARY_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES)))
PROJECT_FLAGS = -std=gnu23 -D_GNU_SOURCE -DBUILDSTAT_VERSION='"$(VERSION)"' -iquote . \
    $(LIBRARY_FLAGS) $(WARNINGS)
COMPILE = $(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -pthread -MMD -MP
# Binding a symbol late would page in every library's tables, when memory may have run out.
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--as-needed,-z,now
LDLIBS = $(shell pkg-config --libs $(LIBRARIES)) -lm
# For a make that we start, unless the caller has chosen.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# A command that starts with $(call BRIEF,LABEL) is printed as that label and its target. make puts
# its one-letter options, such as -s, in the first word of MAKEFLAGS.
ifneq ($(filter 1,$(V))$(findstring s,$(firstword -$(MAKEFLAGS))),)
BRIEF :=
else
BRIEF = @printf '  %-4s %s\n' $(1) $@;
endif

LAYERS := cli wrapper collectors report recording scheduling toolchains base
MAINS := cli/main.c cli/bpf_helper.c
SOURCES := $(filter-out %.bpf.c $(MAINS),$(sort $(shell find $(LAYERS) -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
ARCHIVE := $(BUILD)/libbuildstat.a

.PHONY: all clean compiler
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/buildstat

$(BUILD)/buildstat: $(BUILD)/cli/main.o $(OBJECTS)
	$(call BRIEF,LD)$(LINK) -o $@ $^ $(LDLIBS)

$(ARCHIVE): $(OBJECTS)
	@$(RM) $@
	$(call BRIEF,AR)$(AR) rcs $@ $^

compiler:
	@$(HAS_GCC) || { echo "buildstat needs GCC $(GCC_VERSION) or later, which $(CC) is not." \
	    "Run 'make deps', or name one with CC=."; exit 1; }

$(BUILD)/%.o: %.c | compiler
	@mkdir -p $(@D)
	$(call BRIEF,CC)$(COMPILE) -c -o $@ $<

# Its times are compared between hosts, whichever way buildstat was built on each.
$(BUILD)/collectors/speed/probe.o: override CFLAGS += -O2 -fno-sanitize=all -fno-lto

clean:
	$(RM) -r $(BUILD)

include $(sort $(wildcard mk/*.mk))
-include $(wildcard $(patsubst %.c,$(BUILD)/%.d,$(C_FILES:%.h=)))
