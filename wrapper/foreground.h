/* Who has the terminal. A command such as `timeout` starts a process group of its own. Run bare, it
 * would have led the shell's new process group, and so would still be in the foreground. */
#pragma once

#include <sys/types.h>

typedef struct {
    int terminal; /* -1 without one */
    pid_t command;
    bool may_hand_over;
} Foreground;

Foreground foreground_open(pid_t command);
/* Whether our group or the command's has it. */
bool foreground_is_held(const Foreground *foreground);
/* Where we have it and the command leads a group, gives it to that group. */
void foreground_hand_over(const Foreground *foreground);
/* Takes it back. */
void foreground_close(const Foreground *foreground);
