# The eBPF programs, and the optional helper that loads them for unprivileged users.
BPF_FOLDER := $(BUILD)/collectors/bpf
BPF_OBJECTS := $(BPF_FOLDER)/events.bpf.o $(BPF_FOLDER)/direct_reads.bpf.o
# From version 20, clang would by default use instructions that Linux 5.8 lacks.
BPF_FLAGS = -target bpf -mcpu=v1 -ffreestanding -std=gnu23 -O2 -g -Wall -Wextra \
    $(filter -Werror,$(CFLAGS)) -iquote . -idirafter /usr/include/$(shell uname -m)-linux-gnu
HELPER_SOURCES := cli/bpf_helper.c collectors/kernel_text.c collectors/proc/pid_namespace.c \
    collectors/files/call_table.c \
    $(addprefix collectors/bpf/,programs.c file_calls.c handover.c)
PROJECT_FLAGS += --embed-dir=$(BPF_FOLDER)

all: $(BUILD)/buildstat-bpf

$(BPF_FOLDER)/direct_reads.bpf.o: BPF_FLAGS += -mcpu=v3 -include collectors/bpf/direct_reads.h
$(BPF_OBJECTS): $(addprefix collectors/bpf/,events.bpf.c direct_reads.h events.h file_hook.h \
    kernel.h sending.h threads.h) $(addprefix recording/model/,observations.h samples.h usage.h) \
    collectors/files/call_table.h
	@mkdir -p $(@D)
	$(call BRIEF,BPF)$(CLANG) $(BPF_FLAGS) -fdebug-compilation-dir=. -c -o $@ $<

$(BUILD)/collectors/bpf/programs.o $(BUILD)/tidy/collectors/bpf/programs.c.ok: $(BPF_OBJECTS)

# It may hold capabilities, so it loads no library that it can do without.
$(BUILD)/buildstat-bpf: $(HELPER_SOURCES:%.c=$(BUILD)/%.o)
	$(call BRIEF,LD)$(LINK) -o $@ $^ $(shell pkg-config --libs libbpf zlib)

$(BUILD)/tidy/%.bpf.c.ok: TIDY_FLAGS = $(BPF_FLAGS)
