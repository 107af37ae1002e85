# How often the verdict names a bottleneck that was planted. See docs/verdict.md.
BENCH_PACKAGES += binutils-source linux-source googletest cmake ninja-build flex bison bc

.PHONY: bench-verdict

bench-verdict: all
	@BUILDSTAT_BUILD=$(abspath $(BUILD)) $(PYTHON) -B bench/verdict.py \
	    --buildstat $(BUILD)/buildstat $(BENCH_FLAGS)
