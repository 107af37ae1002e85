/* Two ways to load the programs, which differ in who does the CO-RE relocation. */
#pragma once

struct bpf_object;

/* The ring buffer, the four programs that are attached, and list_maps if it is wanted. */
enum { PROGRAM_FD_COUNT = 5, LIST_MAPS_FD = PROGRAM_FD_COUNT, LOADED_FD_COUNT };

struct bpf_map *ring_of(const struct bpf_object *object);

/* Fills in descriptors, the ring buffer's and then those of the programs, which outlive
 * the object. Returns 0 or a negative errno. An object can be tried only once. */
typedef int Loader(struct bpf_object *object, int *fds);

/* libbpf writes a loader program, and the kernel relocates. It needs Linux 5.17. */
Loader load_in_kernel;

/* libbpf relocates, and spends 25 ms on reading and searching the kernel's types. */
Loader load_with_libbpf;
