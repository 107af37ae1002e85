# The threaded code under ThreadSanitizer, in a build of its own.
.PHONY: test-threads thread-programs

$(BUILD)/tests/threads/planted_race: %: %.o $(ARCHIVE)
	$(call BRIEF,LD)$(LINK) -o $@ $^ $(LDLIBS)

thread-programs: all $(BUILD)/tests/threads/planted_race \
    $(addprefix $(BUILD)/tests/programs/,known worker_server)

# GLib's slice allocator hands memory between threads under locks that the sanitizer cannot see.
test-threads: export G_SLICE = always-malloc
test-threads:
	@echo "Building with ThreadSanitizer"
	@$(MAKE) -s $(PARALLEL) BUILD=$(BUILD)/threads CFLAGS='-O0 -g1 -fsanitize=thread' \
	    PRECOMPILE=1 thread-programs
	@BUILDSTAT_BUILD=$(abspath $(BUILD)/threads) $(PYTHON) -m pytest tests/threads $(PYTEST_FLAGS)
