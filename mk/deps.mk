# Installs Debian's or Ubuntu's packages, and conda-forge's where those are too old. Other files in
# mk/ add to these lists.
BUILD_PACKAGES += gcc libc6-dev clang-22 pkg-config libglib2.0-dev libsqlite3-dev libjson-c-dev \
    libyaml-dev libcgroup-dev libproc2-dev libbpf-dev libelf-dev zlib1g-dev

INSTALL_PACKAGES = @mk/install_packages.sh '$(sort $(BUILD_PACKAGES) $(1))' '$(sort $(2))'

# In the checkout, not in a home, so that `sudo make install` finds the same compiler.
TOOLCHAIN := $(CURDIR)/.toolchain
export PATH := $(TOOLCHAIN)/bin:$(PATH)
INSTALL_GCC = @$(HAS_GCC) || mk/install_toolchain.sh '$(TOOLCHAIN)' gcc $(GCC_VERSION)
CMAKE_VERSION := 4.4
INSTALL_CMAKE = @{ echo $(CMAKE_VERSION); cmake --version 2>&1 | grep -o -m1 '[0-9]*\.[0-9.]*' || echo 0; } | \
    sort -CV || mk/install_toolchain.sh '$(TOOLCHAIN)' cmake $(CMAKE_VERSION) || \
    echo "Going on without it: the tests that use CMake are skipped."

.PHONY: deps test-deps guest-deps lint-deps bench-deps ci-deps demo

deps:
	$(call INSTALL_PACKAGES)
	$(INSTALL_GCC)

test-deps: deps
	$(call INSTALL_PACKAGES,$(TEST_RUNNER_PACKAGES),$(TEST_PACKAGES))
	$(INSTALL_CMAKE)

guest-deps: test-deps
	$(call INSTALL_PACKAGES,$(GUEST_PACKAGES))

lint-deps: test-deps
	$(call INSTALL_PACKAGES,$(LINT_PACKAGES))

bench-deps: deps
	$(call INSTALL_PACKAGES,$(BENCH_PACKAGES))

ci-deps: deps
	$(call INSTALL_PACKAGES,$(TEST_RUNNER_PACKAGES) $(TEST_PACKAGES) $(SERVER_PACKAGES) \
	    $(GUEST_PACKAGES) $(LINT_PACKAGES))
	$(INSTALL_CMAKE)

# In `make -j deps demo`, nothing may be built while the packages are still arriving.
ifneq ($(filter %deps,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif

# The example is built in a copy, by a make that inherits nothing from this one.
demo:
	@echo "Building $(BUILD)/buildstat"
	@$(MAKE) -s $(PARALLEL) all
	@$(RM) -r $(BUILD)/demo && cp -r examples $(BUILD)/demo
	cd $(BUILD)/demo && env -u MAKEFLAGS -u MAKELEVEL ../buildstat -- make -s -j$$(nproc)
