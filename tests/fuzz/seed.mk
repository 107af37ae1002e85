# A small build with a bit of everything, whose recording the fuzzer starts from.
app: main.o lib/libpart.a
	$(CC) -o $@ $^
	./app; sleep 0.2

lib/libpart.a: lib/part.o
	$(AR) rcs $@ $^

main.c:
	printf '#include <stddef.h>\nint main(void) { return 0; }' | cat >$@

lib/part.c:
	mkdir -p lib && echo 'int part;' >$@
