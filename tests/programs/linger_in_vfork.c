/* Holds open the moment between vfork and exec, until a line can be read. */
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static int linger(void *)
{
    static const char TEXT[] = "lingering\n";
    char key;
    return write(STDOUT_FILENO, TEXT, sizeof TEXT - 1) < 0 || read(STDIN_FILENO, &key, 1) != 1;
}

int main(void)
{
    alignas(16) static char stack[1 << 16];
    int status = 0;
    pid_t child = clone(linger, stack + sizeof stack, CLONE_VFORK | SIGCHLD, nullptr);
    return waitpid(child, &status, 0) != child || status != 0;
}
