/* After the command has ended, nothing may change the status that the caller sees. */
#pragma once

/* Runs `conclude` in a child, which a signal such as Ctrl-C cuts short. */
void ending_run(void (*conclude)(const void *data), const void *data);

_Noreturn void end_as_command_did(int wait_status);
