/* Two ways to fit the programs to the running kernel and load them. */
#pragma once

struct bpf_object;

/* The ring buffer, the four programs that are attached, and the census if it is wanted. */
enum { PROGRAM_FD_COUNT = 5, CENSUS_FD = PROGRAM_FD_COUNT, LOADED_FD_COUNT };

struct bpf_map *ring_of(const struct bpf_object *object);

/* Fills in descriptors, the ring buffer's and then those of the programs, which
 * outlive the object. Returns 0 or a negative errno. An object can be tried only once. */
typedef int Loader(struct bpf_object *object, int *fds);

/* libbpf writes a loader program, and the kernel does the fitting. It needs Linux 5.17. */
Loader load_in_kernel;

/* libbpf does the fitting, and spends 25 ms on reading and searching the kernel's types. */
Loader load_with_libbpf;
