#include "collectors/ptrace/new_stack.h"

#include <string.h>
#include <sys/uio.h>

#include "collectors/ptrace/system_call.h"

/* The stack holds argc, then argv and envp, each ending with null. Further up are their strings,
 * one after another. */
void new_stack_read(NewStack *stack, pid_t pid, RawExec *exec)
{
    Registers registers = registers_of(pid);
    uint64_t base = stack_pointer(&registers);
    /* The read stops short at the top of the stack. */
    ssize_t size = process_vm_readv(pid, &(struct iovec){stack, sizeof *stack}, 1,
                                    &(struct iovec){(void *)base, sizeof *stack}, 1, 0);
    if (size < (ssize_t)sizeof(uint64_t) || word_size(&registers) != sizeof(uint64_t))
        return;
    const uint64_t *words = stack->words;
    size_t word_count = (size_t)size / sizeof *words, first_variable = words[0] + 2;
    if (words[0] == 0 || words[0] >= word_count)
        return;
    size_t end = first_variable;
    while (end < word_count && words[end] != 0)
        end++;
    if (end == first_variable || end >= word_count)
        return;

    size_t arguments = words[1] - base, environment = words[first_variable] - base;
    size_t last = words[end - 1] - base;
    if (arguments > environment || environment > last || last >= (size_t)size)
        return;
    const char *text = (const char *)words, *text_end = memchr(text + last, '\0', size - last);
    if (text_end == nullptr)
        return;
    exec->arguments = (Strings){text + arguments, environment - arguments};
    exec->environment = (Strings){text + environment, (size_t)(text_end + 1 - text) - environment};
}
