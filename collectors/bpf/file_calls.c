#include "collectors/bpf/file_calls.h"

#include <stddef.h>

enum { X86_64, X86_32, ARM_64, ARM_32, ABI_COUNT };
enum { ABSENT = -1 };

/* Where struct pt_regs has each argument, in words, from the first at index 1. ARM's first register
 * holds the result by then, but the kernel keeps a copy. */
static const __u8 REGISTERS[ABI_COUNT][5] = {
    [X86_64] = {NO_REGISTER, 14, 13, 12, 7},
    [X86_32] = {NO_REGISTER, 5, 11, 12, 13},
    [ARM_64] = {NO_REGISTER, 34, 1, 2, 3},
    [ARM_32] = {NO_REGISTER, 34, 1, 2, 3},
};

static const struct {
    short numbers[ABI_COUNT];
    struct file_call call; /* with arguments, counted from 1, in place of registers */
} CALLS[] = {
    {{2, 5, ABSENT, 5}, {CALL_OPEN, .name = 1}},                     /* open */
    {{85, 8, ABSENT, 8}, {CALL_OPEN, .name = 1}},                    /* creat */
    {{257, 295, 56, 322}, {CALL_OPEN, .fd = 1, .name = 2}},          /* openat */
    {{437, 437, 437, 437}, {CALL_OPEN, .fd = 1, .name = 2}},         /* openat2 */
    {{59, 11, 221, 11}, {.kind = CALL_EXEC}},                        /* execve */
    {{322, 358, 281, 387}, {.kind = CALL_EXEC}},                     /* execveat */
    {{1, 4, 64, 4}, {CALL_WRITE, .fd = 1}},                          /* write */
    {{20, 146, 66, 146}, {CALL_WRITE, .fd = 1}},                     /* writev */
    {{18, 181, 68, 181}, {CALL_WRITE, .fd = 1}},                     /* pwrite64 */
    {{296, 334, 70, 362}, {CALL_WRITE, .fd = 1}},                    /* pwritev */
    {{328, 379, 287, 393}, {CALL_WRITE, .fd = 1}},                   /* pwritev2 */
    {{77, 93, 46, 93}, {CALL_WRITE, .fd = 1}},                       /* ftruncate */
    {{ABSENT, 194, ABSENT, 194}, {CALL_WRITE, .fd = 1}},             /* ftruncate64 */
    {{40, 187, 71, 187}, {CALL_WRITE, .fd = 1}},                     /* sendfile */
    {{ABSENT, 239, ABSENT, 239}, {CALL_WRITE, .fd = 1}},             /* sendfile64 */
    {{275, 313, 76, 340}, {CALL_WRITE, .fd = 3}},                    /* splice */
    {{326, 377, 285, 391}, {CALL_WRITE, .fd = 3}},                   /* copy_file_range */
    {{88, 83, ABSENT, 83}, {CALL_LINK, .name = 2}},                  /* symlink */
    {{266, 304, 36, 331}, {CALL_LINK, .fd = 2, .name = 3}},          /* symlinkat */
    {{86, 9, ABSENT, 9}, {CALL_LINK, .old_name = 1, .name = 2}},     /* link */
    {{265, 303, 37, 330}, {CALL_LINK, 1, 2, 3, 4}},                  /* linkat */
    {{82, 38, ABSENT, 38}, {CALL_RENAME, .old_name = 1, .name = 2}}, /* rename */
    {{264, 302, 38, 329}, {CALL_RENAME, 1, 2, 3, 4}},                /* renameat */
    {{316, 353, 276, 382}, {CALL_RENAME, 1, 2, 3, 4}},               /* renameat2 */
};

static void describe_abi(int abi, struct file_call *by_number)
{
    const __u8 *at = REGISTERS[abi];
    for (size_t i = 0; i < sizeof CALLS / sizeof *CALLS; i++) {
        struct file_call call = CALLS[i].call;
        if (CALLS[i].numbers[abi] != ABSENT)
            by_number[CALLS[i].numbers[abi]] = (struct file_call){
                call.kind, at[call.old_fd], at[call.old_name], at[call.fd], at[call.name]};
    }
}

bool file_calls_describe(struct settings *settings)
{
#if defined __aarch64__
    settings->is_arm = true;
#elif !defined __x86_64__
    return false;
#endif
    describe_abi(settings->is_arm ? ARM_64 : X86_64, settings->calls_64);
    describe_abi(settings->is_arm ? ARM_32 : X86_32, settings->calls_32);
    return true;
}
