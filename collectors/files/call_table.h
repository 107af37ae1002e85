/* The system calls that use files. The eBPF programs include this too. */
#pragma once

#include <stdint.h>

typedef enum { X86_64, X86_32, ARM_64, ARM_32, ABI_COUNT } Abi;

enum call_kind { CALL_OTHER, CALL_OPEN, CALL_EXEC, CALL_WRITE, CALL_LINK, CALL_RENAME };
enum { NO_ARGUMENT = 0 };

/* A call, and the places of its arguments, from 1. With a name, a descriptor is that of the
 * directory. */
struct file_call {
    uint8_t kind;
    uint8_t old_fd, old_name;
    uint8_t fd, name;
};

/* Null for any other call. */
const struct file_call *file_call_find(Abi abi, int number);
