#include "collectors/proc/pid_namespace.h"

#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collectors/kernel_text.h"

enum { MAX_NAMESPACE_DEPTH = 32 }; /* the kernel's */

/* A task's number in each of its namespaces, from that of /proc inwards. */
typedef struct {
    int count;
    pid_t in[MAX_NAMESPACE_DEPTH + 1];
    ino_t namespace;
} Numbers;

/* With 0, buildstat's own. */
static Numbers numbers_of(pid_t proc_tid)
{
    static const char KEY[] = "\nNSpid:";
    g_autofree char *folder = proc_tid != 0 ? g_strdup_printf("/proc/%d", proc_tid) : nullptr;
    g_autofree char *path = g_strconcat(folder ?: "/proc/self", "/status", nullptr);
    g_autofree char *link = g_strconcat(folder ?: "/proc/self", "/ns/pid", nullptr);
    g_autofree char *status = nullptr;
    struct stat namespace;
    Numbers numbers = {.namespace = stat(link, &namespace) == 0 ? namespace.st_ino : 0};
    char *at = g_file_get_contents(path, &status, nullptr, nullptr) ? strstr(status, KEY) : nullptr;
    if (at == nullptr)
        return numbers;
    for (at += strlen(KEY); *at == '\t' && numbers.count <= MAX_NAMESPACE_DEPTH;)
        numbers.in[numbers.count++] = (pid_t)strtol(at, &at, 10);
    return numbers;
}

/* How far buildstat's namespace lies inside that of /proc. */
static int depth(void)
{
    static thread_local int levels = -1;
    if (levels < 0)
        levels = MAX(numbers_of(0).count - 1, 0);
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
    g_snprintf(name, sizeof name, "%d", fd);
    kernel_read("/proc/self/fdinfo", name, text, sizeof text);
    close(fd);
    return (pid_t)MAX(kernel_field(text, "Pid"), 0);
}

pid_t pid_from_proc(pid_t proc_tid)
{
    if (depth() == 0 || proc_tid == 0)
        return proc_tid;
    /* A namespace beside ours has the same numbers, for other tasks. */
    pid_t tid = numbers_of(proc_tid).in[depth()];
    return tid != 0 && pid_in_proc(tid) == proc_tid ? tid : 0;
}

pid_t pid_as_seen_by(pid_t viewer, pid_t tid)
{
    Numbers viewers = numbers_of(pid_in_proc(viewer));
    if (viewers.count <= depth() + 1)
        return tid;
    Numbers tasks = numbers_of(pid_in_proc(tid));
    bool is_beside = tasks.count == viewers.count && tasks.namespace != viewers.namespace;
    return is_beside ? 0 : tasks.in[viewers.count - 1];
}
