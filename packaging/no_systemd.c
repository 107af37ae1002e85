/* For the static build only. libproc2 can ask libsystemd about a process's unit and session, which
 * buildstat never wants, and distributions ship no static libsystemd. */
#include <errno.h>

static int unsupported(void)
{
    return -ENOSYS;
}

#define UNSUPPORTED(name) int name(void) __attribute__((alias("unsupported")))

UNSUPPORTED(sd_pid_get_machine_name);
UNSUPPORTED(sd_pid_get_owner_uid);
UNSUPPORTED(sd_pid_get_session);
UNSUPPORTED(sd_pid_get_slice);
UNSUPPORTED(sd_pid_get_unit);
UNSUPPORTED(sd_pid_get_user_unit);
UNSUPPORTED(sd_session_get_seat);
/* Later versions of libproc2 count the users who are logged in. */
UNSUPPORTED(sd_booted);
UNSUPPORTED(sd_get_sessions);
UNSUPPORTED(sd_session_get_class);
