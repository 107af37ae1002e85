# What buildstat costs, and how often it is right. The pages under docs/ have each method and its
# figures. BENCH_FLAGS go to the script; try --help.
BENCH_PACKAGES += python3 strace bear time binutils-source googletest linux-source cmake \
    ninja-build g++ flex bison bc gdb-source fakeroot lld dpkg-dev sccache

.PHONY: bench bench-scale bench-verdict bench-predict bench-advice bench-compare bench-headers \
    bench-why bench-daemons bench-govern bench-trend

bench: all
	$(PYTHON) bench/overhead.py --buildstat $(BUILD)/buildstat $(BENCH_FLAGS)

bench-scale: all
	$(PYTHON) bench/scale.py --buildstat $(BUILD)/buildstat $(BENCH_FLAGS)

bench-verdict: all
	@BUILDSTAT_BUILD=$(abspath $(BUILD)) $(PYTHON) -B bench/verdict.py \
	    --buildstat $(BUILD)/buildstat $(BENCH_FLAGS)

bench-predict: all
	$(PYTHON) bench/predict.py $(BUILD)/buildstat $(BENCH_FLAGS)

bench-advice: all
	PYTHONPATH=bench $(PYTHON) -B -m advice $(BUILD)/buildstat $(BENCH_FLAGS)

bench-compare: all
	$(PYTHON) -B bench/compare.py $(BUILD)/buildstat $(BENCH_FLAGS)

bench-headers: all
	$(PYTHON) -B bench/headers.py $(BUILD)/buildstat $(BENCH_FLAGS)

bench-why: all
	PYTHONPATH=bench $(PYTHON) -B -m why $(BUILD)/buildstat $(BENCH_FLAGS)

bench-daemons: all
	$(PYTHON) -B bench/daemons.py $(BUILD)/buildstat $(BENCH_FLAGS)

bench-govern: all
	PYTHONPATH=bench $(PYTHON) -B -m govern $(BUILD)/buildstat $(BENCH_FLAGS)

bench-trend: all
	PYTHONPATH=bench $(PYTHON) -B -m trend $(BUILD)/buildstat $(BENCH_FLAGS)
