# Other kinds of host, as QEMU guests. tests/guest/machine.py runs any command in one.
GUEST_PACKAGES += qemu-system-x86 busybox-static kmod e2fsprogs systemd dbus \
    dbus-user-session libpam-systemd
SERVER_PACKAGES += systemd-oomd

.PHONY: test-guest

test-guest: test-programs
	@BUILDSTAT_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest tests/guest $(PYTEST_FLAGS)
