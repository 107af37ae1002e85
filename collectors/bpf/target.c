#include "collectors/bpf/target.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "collectors/kernel_text.h"

/* In /proc/PID/status, the user's groups come before the pids, and may be thousands. */
enum { STATUS_BYTES = 1 << 16 };

typedef struct {
    int64_t parent; /* as /proc numbers it */
    int64_t uid;
    int64_t own_pid; /* in its own namespace */
    ino_t namespace; /* 0 unless the kernel lets us inspect the process, as ptrace(2) describes */
} Identity;

static int64_t last_number_of_line(const char *text, const char *start)
{
    const char *line = strstr(text, start);
    const char *tab = line != nullptr ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : nullptr;
    return tab != nullptr ? kernel_number(tab) : -1;
}

/* Through one descriptor, so that all of it is of one process. */
static Identity identify(int64_t pid)
{
    char path[32] = "/proc/self", status[STATUS_BYTES];
    if (pid != 0)
        snprintf(path, sizeof path, "/proc/%lld", (long long)pid);
    int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int file = openat(folder, "status", O_RDONLY | O_CLOEXEC);
    kernel_reread(file, status, sizeof status);
    struct stat namespace;
    Identity identity = {
        .parent = kernel_field(status, "PPid"),
        .uid = kernel_field(status, "Uid"),
        .own_pid = last_number_of_line(status, "\nNSpid:"),
        .namespace = fstatat(folder, "ns/pid", &namespace, 0) == 0 ? namespace.st_ino : 0,
    };
    close(file);
    close(folder);
    return identity;
}

static bool use_capabilities(bool use)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {};
    if (syscall(SYS_capget, &header, data) != 0)
        return false;
    for (int i = 0; i < _LINUX_CAPABILITY_U32S_3; i++)
        data[i].effective = use ? data[i].permitted : 0;
    return syscall(SYS_capset, &header, data) == 0;
}

bool target_permit(const char *name, Target *target)
{
    /* Taken first: a process that is older than this, and still has the pid when it execs, is the
     * one that we are about to inspect. */
    target->started_before_ns = clock_now_ns();
    int64_t pid = kernel_number(name);
    if (pid <= 0 || geteuid() != getuid() || !use_capabilities(false))
        return false;
    Identity self = identify(0), caller = identify(self.parent), wanted = identify(pid);
    bool is_child_or_sibling = self.parent > 0 && wanted.parent > 0 &&
                               (wanted.parent == self.parent || wanted.parent == caller.parent);
    target->pid = (pid_t)wanted.own_pid;
    return use_capabilities(true) && is_child_or_sibling && wanted.uid == getuid() &&
           wanted.own_pid > 0 && wanted.namespace != 0 && wanted.namespace == self.namespace;
}
