/* buildstat ends as the command did. */
#pragma once

/* Makes that hold from now on, even if buildstat is told to end or crashes in its summary. */
void ending_guarantee(int wait_status);

/* Exits with the command's code, or dies of its signal. */
_Noreturn void end_as_command_did(int wait_status);
