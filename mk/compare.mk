# Scores compare and check on planted differences. It needs root, and about four minutes at first.
BENCH_PACKAGES += binutils-source linux-source cmake ninja-build flex bison bc

.PHONY: bench-compare

bench-compare: all
	$(PYTHON) bench/compare.py $(BUILD)/buildstat $(BENCH_FLAGS)
