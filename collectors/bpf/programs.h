/* Loads and attaches the BPF programs. This is all that the privileged helper does. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct bpf_object;

/* The ring buffer, the four programs that follow processes, and the one for files. */
enum { MAX_PROGRAM_FDS = 6 };

/* How many sets of programs the helper keeps in the kernel. Each costs some megabytes that cannot
 * be swapped, and a little time at every context switch on the host. */
constexpr int MAX_RINGS_PER_USER = 32;
constexpr int MAX_RINGS = 128;

/* The helper sends this to buildstat as it stands, with the descriptors. */
typedef struct {
    uint32_t checksum;        /* of the programs, whose events another version could misread */
    int fds[MAX_PROGRAM_FDS]; /* the ring buffer, then the links that keep the programs attached */
    uint32_t has_files;       /* without, the last descriptor is -1 */
    uint32_t ring_bytes;
    int error_number; /* 0 on success */
    char failed_step[128];
} Programs;

static inline int programs_fd_count(const Programs *programs)
{
    return programs->has_files ? MAX_PROGRAM_FDS : MAX_PROGRAM_FDS - 1;
}

/* A process in our PID namespace. The first two together tell it from one that reuses its pid. */
typedef struct {
    pid_t pid;
    int64_t started_before_ns;
    bool wants_files;
    bool is_running; /* it is followed from now on, and not from its next exec */
} Target;

/* Loaders differ in who does the CO-RE relocation. Each fills in descriptors, the ring buffer's and
 * then those of the programs, which outlive the object. It returns 0 or a negative errno. An object
 * can be tried only once. */
typedef int Loader(struct bpf_object *object, int *fds);
/* libbpf writes a loader program, and the kernel relocates. It needs Linux 5.17. */
Loader load_in_kernel;
/* libbpf relocates, and spends 25 ms on reading and searching the kernel's types. */
Loader load_with_libbpf;

/* See direct_reads.h. */
bool kernel_has_direct_reads(void);

/* The programs follow `target` from its next exec on, and its descendants. With `bounded`, they
 * are refused past the two bounds above, and tell no more than /proc would. Where the program for
 * files is refused, programs_attach goes on without it. */
Programs programs_attach(Target target, bool bounded);
Programs programs_attach_with(Loader *load, bool reads_directly, Target target, bool bounded);
void programs_detach(const Programs *programs);

Programs programs_failed(int error_number, const char *step);
uint32_t programs_checksum(void);
