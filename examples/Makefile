# A small build to try buildstat on: `buildstat -- make -j4 check`.
# It sorts numbers with generated sorting networks, which keep a compiler busy for a few seconds.
CFLAGS ?= -O2
SIZES := 16 24 32 40 48 56

NETWORKS := $(SIZES:%=build/networks/sort%.o) build/networks/sort.o
NUMBERS := build/numbers/random.o build/numbers/order.o

all: build/sorter

check: build/sorter
	build/sorter $(SIZES)

clean:
	$(RM) -r build

build/sorter: build/app/main.o build/libnetworks.a build/libnumbers.a
	$(CC) -o $@ $^

build/libnetworks.a: $(NETWORKS)
build/libnumbers.a: $(NUMBERS)
build/%.a:
	$(AR) rcs $@ $^

build/%.o: %.c $(wildcard */*.h)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<

build/networks/%.o: build/networks/%.c
	$(CC) $(CFLAGS) -Inetworks -c -o $@ $<

$(SIZES:%=build/networks/sort%.c): build/networks/sort%.c: build/tools/write-network
	@mkdir -p $(@D)
	$< $* -o $@

build/tools/write-network: build/tools/write_network.o
	$(CC) -o $@ $^

.PHONY: all check clean
.DELETE_ON_ERROR:
