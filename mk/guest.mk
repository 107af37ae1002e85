# Other kinds of host, as QEMU guests. tests/guest/machine.py runs any command in one.
TEST_PACKAGES += qemu-system-x86 busybox-static kmod e2fsprogs bubblewrap libcap2-bin \
    systemd dbus dbus-user-session libpam-systemd

.PHONY: test-guest

test-guest: test-programs
	@BUILDSTAT_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest tests/guest $(PYTEST_FLAGS)
