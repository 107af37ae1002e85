/* Holds open the moment between vfork and exec, until a line can be read. */
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int linger(__attribute__((unused)) void *unused)
{
    static const char TEXT[] = "lingering\n";
    char key;
    return write(STDOUT_FILENO, TEXT, sizeof TEXT - 1) < 0 || read(STDIN_FILENO, &key, 1) != 1;
}

int main(void)
{
    static _Alignas(16) char stack[1 << 16];
    int status = 0;
    pid_t child = clone(linger, stack + sizeof stack, CLONE_VFORK | SIGCHLD, NULL);
    return waitpid(child, &status, 0) != child || status != 0;
}
