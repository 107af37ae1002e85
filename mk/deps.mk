# Installs Debian's or Ubuntu's packages. Other files in mk/ add to these lists.
BUILD_PACKAGES += gcc libc6-dev clang pkg-config libglib2.0-dev libsqlite3-dev libjson-c-dev \
    libyaml-dev libcgroup-dev libproc2-dev libbpf-dev libelf-dev zlib1g-dev
TEST_PACKAGES += libcmocka-dev python3 python3-pytest g++ strace gdb libcap2-bin util-linux
LINT_PACKAGES += clang-format clang-tidy shellcheck flake8 mypy

SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
missing = $(shell for package in $(sort $(1)); do \
    dpkg-query -W -f '$${db:Status-Status}' $$package 2>/dev/null | grep -qx installed || \
    echo $$package; done)
apt_install = $(if $(1),$(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends $(1),@:)
install_packages = $(if $(shell command -v apt-get),$(call apt_install,$(call missing,$(1))), \
    @echo "This system has no apt-get. Install its equivalents of: $(sort $(1))")

.PHONY: deps test-deps lint-deps bench-deps demo

deps:
	$(call install_packages,$(BUILD_PACKAGES))

test-deps:
	$(call install_packages,$(BUILD_PACKAGES) $(TEST_PACKAGES))

lint-deps:
	$(call install_packages,$(BUILD_PACKAGES) $(TEST_PACKAGES) $(LINT_PACKAGES))

bench-deps:
	$(call install_packages,$(BUILD_PACKAGES) $(BENCH_PACKAGES))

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
