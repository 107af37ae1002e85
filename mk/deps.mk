# Installs Debian's or Ubuntu's packages. Other files in mk/ add to these lists.
BUILD_PACKAGES += gcc libc6-dev clang-22 pkg-config libglib2.0-dev libsqlite3-dev libjson-c-dev \
    libyaml-dev libcgroup-dev libproc2-dev libbpf-dev libelf-dev zlib1g-dev

INSTALL_PACKAGES = @mk/install_packages.sh '$(sort $(BUILD_PACKAGES) $(1))' '$(sort $(2))'

.PHONY: deps test-deps guest-deps lint-deps bench-deps ci-deps demo

deps:
	$(call INSTALL_PACKAGES)

test-deps:
	$(call INSTALL_PACKAGES,$(TEST_RUNNER_PACKAGES),$(TEST_PACKAGES))

guest-deps: test-deps
	$(call INSTALL_PACKAGES,$(GUEST_PACKAGES))

lint-deps: test-deps
	$(call INSTALL_PACKAGES,$(LINT_PACKAGES))

bench-deps:
	$(call INSTALL_PACKAGES,$(BENCH_PACKAGES))

ci-deps:
	$(call INSTALL_PACKAGES,$(TEST_RUNNER_PACKAGES) $(TEST_PACKAGES) $(SERVER_PACKAGES) \
	    $(GUEST_PACKAGES) $(LINT_PACKAGES))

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
