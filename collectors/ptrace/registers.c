#include "collectors/ptrace/registers.h"

#include <elf.h>
#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

typedef struct user_regs_struct Registers;

#if defined(__x86_64__)

enum { ERESTARTNOHAND = 514, I386_CODE_SEGMENT = 0x23 };
enum { I386_CLOSE = 6, I386_EXECVE = 11, I386_PRCTL = 172 };

static Registers get_registers(pid_t tid)
{
    Registers registers = {0};
    ptrace(PTRACE_GETREGS, tid, 0, &registers);
    return registers;
}

static size_t word_size(const Registers *registers)
{
    return registers->cs == I386_CODE_SEGMENT ? 4 : 8;
}

static unsigned long stack_pointer(const Registers *registers)
{
    return registers->rsp;
}

static void replace_call(pid_t tid, long number, const unsigned long argument[3])
{
    Registers registers = get_registers(tid);
    if (word_size(&registers) == 4) {
        registers.orig_rax = number == SYS_execve ? I386_EXECVE : I386_PRCTL;
        registers.rbx = argument[0];
        registers.rcx = argument[1];
    } else {
        registers.orig_rax = number;
        registers.rdi = argument[0];
        registers.rsi = argument[1];
    }
    registers.rdx = argument[2];
    ptrace(PTRACE_SETREGS, tid, 0, &registers);
}

void restart_interrupted_call(pid_t tid)
{
    Registers registers = get_registers(tid);
    long call = (long)registers.orig_rax;
    /* An interrupted close has already closed. */
    if ((int)registers.rax == -EINTR && call >= 0 &&
        call != (word_size(&registers) == 4 ? I386_CLOSE : SYS_close))
        ptrace(PTRACE_POKEUSER, tid, offsetof(Registers, rax), (long)-ERESTARTNOHAND);
}

#elif defined(__aarch64__)

static Registers get_registers(pid_t tid)
{
    Registers registers = {0};
    ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &(struct iovec){&registers, sizeof registers});
    return registers;
}

static size_t word_size(const Registers *registers)
{
    return sizeof registers->sp;
}

static unsigned long stack_pointer(const Registers *registers)
{
    return registers->sp;
}

static void replace_call(pid_t tid, long number, const unsigned long argument[3])
{
    Registers registers = get_registers(tid);
    int call = (int)number;
    for (int i = 0; i < 3; i++)
        registers.regs[i] = argument[i];
    ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &(struct iovec){&registers, sizeof registers});
    ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &(struct iovec){&call, sizeof call});
}

/* By the signal stop, arm64 has overwritten the call's first argument with its result. */
void restart_interrupted_call(__attribute__((unused)) pid_t tid)
{
}

#else
#error "buildstat supports x86-64 and arm64"
#endif

/* Both architectures are little-endian. Zero where the memory cannot be read. */
static unsigned long peek(pid_t pid, unsigned long address, size_t size)
{
    unsigned long value = 0;
    process_vm_readv(pid, &(struct iovec){&value, size}, 1, &(struct iovec){(void *)address, size},
                     1, 0);
    return value;
}

/* The address of the path that the kernel was asked to exec. */
static unsigned long find_exec_path(pid_t pid, unsigned long environment, size_t word)
{
    unsigned long at = environment;
    while (peek(pid, at, word) != 0)
        at += word;
    for (at += word; peek(pid, at, word) != AT_NULL; at += 2 * word) {
        if (peek(pid, at, word) == AT_EXECFN)
            return peek(pid, at + word, word);
    }
    return 0;
}

/* For a script, the path names the script, whose interpreter is already in the arguments. */
static bool is_script(pid_t pid, unsigned long path, unsigned long arguments, size_t word)
{
    for (unsigned long index = 1; index <= 2; index++) {
        unsigned long argument = peek(pid, arguments + index * word, word), at = 0;
        if (argument == 0)
            return false;
        while (peek(pid, path + at, 1) == peek(pid, argument + at, 1) && peek(pid, path + at, 1))
            at++;
        if (peek(pid, path + at, 1) == peek(pid, argument + at, 1))
            return true;
    }
    return false;
}

static void exec_again(pid_t pid, unsigned long stack)
{
    static const char SELF[] = "/proc/self/exe";
    Registers registers = get_registers(pid);
    size_t word = word_size(&registers);
    unsigned long count = peek(pid, stack, word);
    unsigned long arguments = stack + word, environment = arguments + (count + 1) * word;
    unsigned long path = find_exec_path(pid, environment, word);
    if (path == 0)
        return;
    /* fexecve leaves a /dev/fd path, whose descriptor may have closed with the exec. */
    bool by_descriptor = memcmp(&(unsigned long){peek(pid, path, 8)}, "/dev/fd/", 8) == 0;
    if (by_descriptor || is_script(pid, path, arguments, word)) {
        path = stack - sizeof SELF; /* frames that will never be returned to */
        process_vm_writev(pid, &(struct iovec){(void *)SELF, sizeof SELF}, 1,
                          &(struct iovec){(void *)path, sizeof SELF}, 1, 0);
    }
    replace_call(pid, SYS_execve, (unsigned long[]){path, arguments, environment});
}

Reexec reexec_begin(pid_t pid)
{
    Registers registers = get_registers(pid);
    return (Reexec){.stack = stack_pointer(&registers)};
}

bool reexec_advance(Reexec *reexec, pid_t pid)
{
    /* Stops alternate between leaving a call, starting with the exec itself, and entering one. */
    if (++reexec->stops % 2 == 1)
        return false;
    if (reexec->stops == 2 && peek(pid, reexec->stack, 4) == 0) {
        /* The program is unreadable, and so is its stack until it allows otherwise. */
        replace_call(pid, SYS_prctl, (unsigned long[]){PR_SET_DUMPABLE, 1, 0});
        return false;
    }
    exec_again(pid, reexec->stack);
    return true;
}
