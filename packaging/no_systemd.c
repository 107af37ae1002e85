/* For the static build only. libproc2 and libcgroup 3 can talk to systemd, which buildstat never
 * asks of them, and Debian 12 has no static libsystemd. This stands for each of its functions. */
#include <errno.h>

int no_systemd(void);

int no_systemd(void)
{
    return -ENOSYS;
}
