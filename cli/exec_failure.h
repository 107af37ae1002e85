#pragma once

/* Says why `program` failed to exec with the errno `cause`. Returns the status that a shell would.
 */
int refuse_command(const char *program, int cause);
