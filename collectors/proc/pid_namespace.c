#include "collectors/proc/pid_namespace.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/kernel_text.h"

TaskIdentity task_identity(int64_t proc_tid)
{
    static const char KEY[] = "\nNSpid:";
    char path[32] = "/proc/self", *status = nullptr;
    if (proc_tid != 0)
        snprintf(path, sizeof path, "/proc/%lld", (long long)proc_tid);
    /* Through one descriptor, so that all of it is of one process. */
    int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    FILE *file = fdopen(openat(folder, "status", O_RDONLY | O_CLOEXEC), "r");
    /* Read whole: the user's groups come before the pids, and may be thousands. */
    char *text = file != nullptr && getdelim(&status, &(size_t){}, '\0', file) > 0 ? status : "";
    struct stat namespace;
    TaskIdentity task = {
        .parent = kernel_field(text, "PPid"),
        .uid = kernel_field(text, "Uid"),
        .namespace = fstatat(folder, "ns/pid", &namespace, 0) == 0 ? namespace.st_ino : 0,
    };
    char *line = strstr(text, KEY), *at = line != nullptr ? line + strlen(KEY) : "";
    while (*at == '\t' && task.levels <= MAX_NAMESPACE_DEPTH)
        task.pids[task.levels++] = (pid_t)strtol(at, &at, 10);
    if (file != nullptr)
        fclose(file);
    free(status);
    close(folder);
    return task;
}

/* How far buildstat's namespace lies inside that of /proc. */
static int depth(void)
{
    static thread_local int levels = -1;
    if (levels < 0)
        levels = MAX(task_identity(0).levels - 1, 0);
    return levels;
}

pid_t pid_in_proc(pid_t tid)
{
    /* Linux 6.9 added this flag, for a thread that is not the first of its process. */
    enum { ANY_THREAD = O_EXCL };
    if (depth() == 0)
        return tid;
    int fd = (int)syscall(SYS_pidfd_open, tid, 0);
    if (fd < 0)
        fd = (int)syscall(SYS_pidfd_open, tid, ANY_THREAD);
    if (fd < 0)
        return 0;
    char name[16], text[512];
    snprintf(name, sizeof name, "%d", fd);
    kernel_read("/proc/self/fdinfo", name, text, sizeof text);
    close(fd);
    return (pid_t)MAX(kernel_field(text, "Pid"), 0);
}

pid_t pid_from_proc(pid_t proc_tid)
{
    if (depth() == 0 || proc_tid == 0)
        return proc_tid;
    /* A namespace beside ours has the same numbers, for other tasks. */
    pid_t tid = task_identity(proc_tid).pids[depth()];
    return tid != 0 && pid_in_proc(tid) == proc_tid ? tid : 0;
}

pid_t pid_as_seen_by(pid_t viewer, pid_t tid)
{
    TaskIdentity viewers = task_identity(pid_in_proc(viewer));
    if (viewers.levels <= depth() + 1)
        return tid;
    TaskIdentity tasks = task_identity(pid_in_proc(tid));
    bool is_beside = tasks.levels == viewers.levels && tasks.namespace != viewers.namespace;
    return is_beside ? 0 : tasks.pids[viewers.levels - 1];
}
