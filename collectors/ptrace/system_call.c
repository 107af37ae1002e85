#include "collectors/ptrace/system_call.h"

#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static const int NUMBERS[] = {[CALL_EXECVE] = SYS_execve, [CALL_PRCTL] = SYS_prctl};

unsigned long peek(pid_t pid, unsigned long address, size_t size)
{
    size_t skipped = address % sizeof(long);
    errno = 0;
    unsigned long word = ptrace(PTRACE_PEEKDATA, pid, address - skipped, 0), value = 0;
    if (errno == 0)
        memcpy(&value, (char *)&word + skipped, size);
    return value;
}

bool call_is_ptrace(uint32_t architecture, uint64_t number)
{
    enum { PTRACE_ON_I386_AND_ARM = 26 };
    return number == (architecture & __AUDIT_ARCH_64BIT ? SYS_ptrace : PTRACE_ON_I386_AND_ARM);
}

#if defined(__x86_64__)

enum { I386_CODE_SEGMENT = 0x23, INSTRUCTION_BYTES = 2 };
enum { I386_CLOSE = 6, I386_EPOLL_WAIT = 256, I386_EPOLL_PWAIT = 319 };
static const int I386_NUMBERS[] = {[CALL_EXECVE] = 11, [CALL_PRCTL] = 172};

Registers registers_of(pid_t tid)
{
    Registers registers = {};
    ptrace(PTRACE_GETREGS, tid, 0, &registers);
    return registers;
}

size_t word_size(const Registers *registers)
{
    return registers->cs == I386_CODE_SEGMENT ? 4 : 8;
}

unsigned long stack_pointer(const Registers *registers)
{
    return registers->rsp;
}

void call_replace(pid_t tid, Call call, const unsigned long arguments[3])
{
    Registers registers = registers_of(tid);
    if (word_size(&registers) == 4) {
        registers.orig_rax = I386_NUMBERS[call];
        registers.rbx = arguments[0];
        registers.rcx = arguments[1];
    } else {
        registers.orig_rax = NUMBERS[call];
        registers.rdi = arguments[0];
        registers.rsi = arguments[1];
    }
    registers.rdx = arguments[2];
    ptrace(PTRACE_SETREGS, tid, 0, &registers);
}

void call_repeat(pid_t tid, Registers entry)
{
    entry.rax = entry.orig_rax;
    entry.rip -= INSTRUCTION_BYTES;
    ptrace(PTRACE_SETREGS, tid, 0, &entry);
}

SystemCall call_of(const Registers *registers)
{
    const Registers r = *registers;
    int number = (int)r.orig_rax;
    bool is_i386 = word_size(registers) == 4;
    /* An interrupted close has already closed. */
    bool is_restartable = number >= 0 && number != (is_i386 ? I386_CLOSE : SYS_close);
    if (!is_i386)
        return (SystemCall){
            number, {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}, (long)r.rax, is_restartable};
    bool is_epoll = number == I386_EPOLL_WAIT || number == I386_EPOLL_PWAIT;
    return (SystemCall){is_epoll ? SYS_epoll_pwait : -1, {[3] = r.rsi}, (int)r.rax, is_restartable};
}

void call_start(pid_t tid, Registers left, const SystemCall *call)
{
    unsigned long long *const places[] = {&left.rdi, &left.rsi, &left.rdx,
                                          &left.r10, &left.r8,  &left.r9};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        *places[i] = call->arguments[i];
    left.orig_rax = call->number;
    call_repeat(tid, left);
}

void call_return(pid_t tid, Registers left, long result, bool entering)
{
    left.rax = result;
    if (entering)
        left.orig_rax = -1;
    ptrace(PTRACE_SETREGS, tid, 0, &left);
}

#elif defined(__aarch64__)

enum { INSTRUCTION_BYTES = 4 };

Registers registers_of(pid_t tid)
{
    Registers registers = {};
    ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &(struct iovec){&registers, sizeof registers});
    return registers;
}

static void set_registers(pid_t tid, Registers registers)
{
    ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &(struct iovec){&registers, sizeof registers});
}

size_t word_size(const Registers *registers)
{
    return sizeof registers->sp;
}

unsigned long stack_pointer(const Registers *registers)
{
    return registers->sp;
}

void call_replace(pid_t tid, Call call, const unsigned long arguments[3])
{
    Registers registers = registers_of(tid);
    int number = NUMBERS[call];
    for (int i = 0; i < 3; i++)
        registers.regs[i] = arguments[i];
    set_registers(tid, registers);
    ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL, &(struct iovec){&number, sizeof number});
}

void call_repeat(pid_t tid, Registers entry)
{
    entry.pc -= INSTRUCTION_BYTES;
    set_registers(tid, entry);
}

SystemCall call_of(const Registers *)
{
    return (SystemCall){.number = -1};
}

/* These two are never reached, since no call is known. */
void call_start(pid_t, Registers, const SystemCall *)
{
}

void call_return(pid_t, Registers, long, bool)
{
}

#else
#error "buildstat supports x86-64 and arm64"
#endif
