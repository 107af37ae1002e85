#include "wrapper/foreground.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_pipe(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
}

Foreground foreground_open(pid_t command)
{
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    /* The rest of a pipeline, such as a pager, is in our group and needs the terminal too. */
    bool alone = getpgrp() == getpid() && !is_pipe(STDOUT_FILENO) && !is_pipe(STDERR_FILENO);
    return (Foreground){terminal, command, terminal >= 0 && alone};
}

bool foreground_is_held(const Foreground *foreground)
{
    pid_t holder = tcgetpgrp(foreground->terminal);
    return holder == getpgrp() || (foreground->may_hand_over && holder == foreground->command);
}

void foreground_hand_over(const Foreground *foreground)
{
    pid_t group = foreground->command;
    /* One of the group may have touched the terminal already, and been stopped for it. */
    if (foreground->may_hand_over && getpgid(group) == group &&
        tcgetpgrp(foreground->terminal) == getpgrp() && tcsetpgrp(foreground->terminal, group) == 0)
        kill(-group, SIGCONT);
}

void foreground_close(const Foreground *foreground)
{
    if (foreground->may_hand_over && tcgetpgrp(foreground->terminal) == foreground->command)
        tcsetpgrp(foreground->terminal, getpgrp());
    if (foreground->terminal >= 0)
        close(foreground->terminal);
}
