# `make fuzz` runs each fuzzer for FUZZ_SECONDS, and `make fuzz FUZZERS=commands` just one. What
# they learn, and any input that fails, stays under build/fuzz.
TEST_PACKAGES += libclang-rt-22-dev
FUZZERS ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SECONDS ?= 60
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_RECORDING := $(BUILD)/seeds/recording/small.buildstat
FUZZ_CFLAGS = -O1 -g $(SANITIZERS) -fsanitize=fuzzer-no-link,float-cast-overflow \
    -Wno-unused-variable # clang says that of variables with a cleanup

.PHONY: fuzz

fuzz: $(FUZZ_RECORDING)
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=$(CLANG) CFLAGS='$(FUZZ_CFLAGS)' \
	    FUZZ_RECORDING=$(FUZZ_RECORDING) $(FUZZERS:%=run-fuzzer-%)

$(FUZZ_RECORDING): tests/fuzz/seed.mk | $(BUILD)/buildstat
	$(RM) -r $(BUILD)/seeds
	@mkdir -p $(@D)
	XDG_STATE_HOME=$(abspath $(BUILD)/seeds) MAKEFLAGS= $(BUILD)/buildstat -q -o $@ --label a=b \
	    --config tests/fuzz/seeds/config/budget.yml -- make -s -j2 -C $(BUILD)/seeds -f $(abspath $<)

# The rest runs in the make that `fuzz` starts.
$(BUILD)/tests/fuzz/%.o $(BUILD)/tidy/tests/fuzz/%: \
    PROJECT_FLAGS += -DFUZZ_RECORDING='"$(FUZZ_RECORDING)"'

$(BUILD)/fuzz_%: $(addprefix $(BUILD)/tests/,fuzz/fuzz_%.o fuzz/fuzz.o unit/sketch.o) $(OBJECTS)
	$(call BRIEF,LD)$(LINK) -fsanitize=fuzzer -o $@ $^ $(LDLIBS) -lcmocka

$(BUILD)/fuzz_manifests: $(BUILD)/tests/unit/fake_driver.o

run-fuzzer-recording: FUZZ_FLAGS += -close_fd_mask=3 -max_len=131072
run-fuzzer-%: $(BUILD)/fuzz_%
	@mkdir -p $(BUILD)/corpus/$*
	G_SLICE=always-malloc G_DEBUG=fatal-warnings $< -max_total_time=$(FUZZ_SECONDS) -timeout=10 \
	    $(FUZZ_FLAGS) -verbosity=0 -print_final_stats=1 -artifact_prefix=$(BUILD)/$*- \
	    $(BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$* $(dir $(FUZZ_RECORDING))../$*)
