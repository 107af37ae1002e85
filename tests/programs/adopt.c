/* adopt COMMAND...: runs COMMAND, and reaps its orphans as init or a user's systemd would. */
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 2 || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        return 2;
    pid_t command = fork();
    if (command == 0)
        _exit(execvp(argv[1], argv + 1));
    int status = -1;
    for (pid_t ended = 0; ended != command && ended >= 0;)
        ended = wait(&status);
    return status != 0;
}
