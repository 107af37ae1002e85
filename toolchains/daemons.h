/* What a sleeping program is waiting for, by its name. */
#pragma once

/* It hands its work to a server, which may have been running before the build. */
bool is_daemon_client(const char *name);
/* It waits for nothing but the clock. */
bool is_timer_program(const char *name);
