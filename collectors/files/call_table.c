#include "collectors/files/call_table.h"

#include <stddef.h>

enum { ABSENT = -1 };

static const struct {
    short numbers[ABI_COUNT];
    struct file_call call;
} CALLS[] = {
    {{2, 5, ABSENT, 5}, {CALL_OPEN, .name = 1}},                     /* open */
    {{85, 8, ABSENT, 8}, {CALL_OPEN, .name = 1}},                    /* creat */
    {{257, 295, 56, 322}, {CALL_OPEN, .fd = 1, .name = 2}},          /* openat */
    {{437, 437, 437, 437}, {CALL_OPEN, .fd = 1, .name = 2}},         /* openat2 */
    {{59, 11, 221, 11}, {CALL_EXEC, .name = 1}},                     /* execve */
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

const struct file_call *file_call_find(Abi abi, int number)
{
    for (size_t i = 0; i < sizeof CALLS / sizeof *CALLS && number != ABSENT; i++) {
        if (CALLS[i].numbers[abi] == number)
            return &CALLS[i].call;
    }
    return nullptr;
}
