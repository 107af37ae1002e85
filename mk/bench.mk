# What buildstat costs. docs/performance.md has the method and the figures.
BENCH_PACKAGES += python3 strace bear time binutils-source googletest linux-source cmake \
    ninja-build g++ flex bison bc

.PHONY: bench bench-scale

bench: all
	$(PYTHON) bench/overhead.py --buildstat $(BUILD)/buildstat $(BENCH_FLAGS)

bench-scale: all
	$(PYTHON) bench/scale.py --buildstat $(BUILD)/buildstat $(BENCH_FLAGS)
