#include "collectors/ptrace/reexec.h"

#include <elf.h>
#include <glib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>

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

static char *peek_path(pid_t pid, unsigned long address)
{
    GString *text = g_string_new(nullptr);
    for (char byte; text->len < PATH_MAX && (byte = (char)peek(pid, address + text->len, 1)) != 0;)
        g_string_append_c(text, byte);
    return g_string_free(text, false);
}

/* fexecve leaves a /dev/fd path, whose descriptor may have closed with the exec. For a script, the
 * path is the script's, and has become the first or second argument of its interpreter. */
static bool can_exec_again(pid_t pid, unsigned long address, unsigned long arguments, size_t word)
{
    g_autofree char *path = peek_path(pid, address);
    for (unsigned long i = 1, at; i <= 2 && (at = peek(pid, arguments + i * word, word)) != 0;
         i++) {
        g_autofree char *argument = peek_path(pid, at);
        if (g_str_equal(argument, path))
            return false;
    }
    return !g_str_has_prefix(path, "/dev/fd/") && !g_str_has_prefix(path, "/proc/");
}

/* Writes over frames that will never be returned to. */
static unsigned long push_own_path(pid_t pid, unsigned long stack)
{
    static const union {
        char text[16];
        long words[2];
    } SELF = {"/proc/self/exe"};
    for (size_t i = 0; i < G_N_ELEMENTS(SELF.words); i++)
        ptrace(PTRACE_POKEDATA, pid, stack - sizeof SELF + i * sizeof(long), SELF.words[i]);
    return stack - sizeof SELF;
}

static void exec_again(pid_t pid, unsigned long stack, size_t word)
{
    unsigned long count = peek(pid, stack, word);
    unsigned long arguments = stack + word, environment = arguments + (count + 1) * word;
    unsigned long path = find_exec_path(pid, environment, word);
    if (path == 0)
        return;
    if (!can_exec_again(pid, path, arguments, word))
        path = push_own_path(pid, stack);
    call_replace(pid, CALL_EXECVE, (unsigned long[]){path, arguments, environment});
}

bool reexec_advance(Reexec *reexec, pid_t pid)
{
    enum { LEAVING_EXEC = 1, ENTERING_FIRST_CALL, LEAVING_PRCTL };
    switch (++reexec->stops) {
    case LEAVING_EXEC:
        reexec->first_call = registers_of(pid);
        reexec->stack = stack_pointer(&reexec->first_call);
        return false;
    case ENTERING_FIRST_CALL:
        reexec->first_call = registers_of(pid);
        if (peek(pid, reexec->stack, 4) != 0)
            break;
        /* The program is unreadable, and so is its stack until it allows otherwise. */
        call_replace(pid, CALL_PRCTL, (unsigned long[]){PR_SET_DUMPABLE, 1, 0});
        return false;
    case LEAVING_PRCTL:
        call_repeat(pid, reexec->first_call);
        return false;
    default:
        break;
    }
    exec_again(pid, reexec->stack, word_size(&reexec->first_call));
    return true;
}
