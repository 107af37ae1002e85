/* A stopped tracee's registers and system call. All that depends on the architecture is here. */
#pragma once

#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

typedef struct user_regs_struct Registers;

typedef enum { CALL_EXECVE, CALL_PRCTL } Call;

Registers registers_of(pid_t tid);
/* 4 in a 32-bit program. */
size_t word_size(const Registers *registers);
unsigned long stack_pointer(const Registers *registers);

/* Zero where the memory cannot be read. Unlike process_vm_readv, this works on a tracee that has
 * become another user. It reads whole words, and both architectures are little-endian. */
unsigned long peek(pid_t pid, unsigned long address, size_t size);

/* For the architecture and number that PTRACE_GET_SYSCALL_INFO gives. */
bool call_is_ptrace(uint32_t architecture, uint64_t number);

/* On entering a call: makes another instead. */
void call_replace(pid_t tid, Call call, const unsigned long arguments[3]);
/* On leaving a call: goes back to make the one that was about to be made at `entry`. */
void call_repeat(pid_t tid, Registers entry);

/* By the signal stop, arm64 has overwritten the call's first argument with its result. */
#ifdef __aarch64__
#define CALLS_CAN_BE_RESTARTED false
#else
#define CALLS_CAN_BE_RESTARTED true
#endif

typedef struct {
    long number; /* -1 for none, and where calls cannot be restarted */
    unsigned long arguments[6];
    long result;
    bool is_restartable; /* it can safely be made again, if it was interrupted */
} SystemCall;

/* At a signal stop: the call that the task has just left. Of a 32-bit program, only epoll_wait. */
SystemCall call_of(const Registers *registers);
/* Goes back from the call that was left at `left`, to make another in its place. */
void call_start(pid_t tid, Registers left, const SystemCall *call);
/* Returns from that call after all. One that the task is `entering` is skipped. */
void call_return(pid_t tid, Registers left, long result, bool entering);

/* The kernel's result for a call that starts again, or fails with EINTR if a handler runs. */
enum { RESTART_UNLESS_HANDLED = -514 };
