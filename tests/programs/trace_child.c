/* Has a child ask to be traced, through a system call of which its file shows no sign. Exits 0 if
 * the child's exec then stops. */
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(syscall(SYS_ptrace, PTRACE_TRACEME, 0, 0, 0) != 0 || execlp("true", "true", nullptr));
    int status = 0;
    if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status))
        return 1;
    syscall(SYS_ptrace, PTRACE_CONT, child, 0, 0);
    return waitpid(child, &status, 0) != child || status != 0;
}
