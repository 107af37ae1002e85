# pytest runs everything: the cmocka programs in tests/unit and the system tests in tests/system.
TEST_RUNNER_PACKAGES += libcmocka-dev python3 python3-pytest python3-pytest-xdist

# A test that lacks one of these is skipped. So are those that use Cargo, duckdb or actionlint,
# unless that is on PATH. First what the builds under test run, then what exports are loaded into.
TEST_PACKAGES += g++ clang strace gdb libcap2-bin util-linux automake ccache cmake libtool locales \
    meson ninja-build golang-go procps bindfs sccache
TEST_PACKAGES += cmark-gfm golang-src python3-prometheus-client python3-yaml
# These start services once installed, so only `make ci-deps` installs them.
SERVER_PACKAGES += prometheus prometheus-pushgateway

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,\
    $(filter-out tests/unit/test_% tests/unit/fake_%,$(wildcard tests/unit/*.c)))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: test test-programs test-sanitized

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(ARCHIVE)
	$(call BRIEF,LD)$(LINK) -o $@ $(filter %.o,$^) $(ARCHIVE) $(LDLIBS) -lcmocka

# A fake defines a module's functions, so the linker leaves the real module in the archive.
$(BUILD)/tests/unit/test_tracer: $(addprefix $(BUILD)/tests/unit/,fake_ptrace.o fake_tasks.o \
    fake_files.o fake_holder.o)
$(BUILD)/tests/unit/test_bpf_tracker: $(BUILD)/tests/unit/fake_bpf.o
$(addprefix $(BUILD)/tests/unit/,test_job_settings test_declared_order test_make_jobs \
    test_triggers): \
    $(BUILD)/tests/unit/fake_driver.o

# These stand for a user's build, so they are never sanitized.
$(TEST_PROGRAMS): $(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(call BRIEF,CC)$(CC) $(PROJECT_FLAGS) -O1 -pthread -o $@ $<

test-programs: all $(UNIT_TESTS) $(TEST_PROGRAMS)

# Two files run at a time, because most system tests sleep more than they compute.
test:
	@echo "Building the tests"
	@$(MAKE) -s $(PARALLEL) test-programs
	@BUILDSTAT_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -n2 --dist loadfile $(PYTEST_FLAGS)

# Optimising would take longer than it saves.
test-sanitized:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitized CFLAGS='-O0 -g1 $(SANITIZERS)' \
	    PRECOMPILE=1 PYTEST_FLAGS='-m "not slow" $(PYTEST_FLAGS)' test
