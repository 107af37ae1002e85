#include "collectors/waits/channels.h"

#include <string.h>

#include "collectors/kernel_text.h"
#include "collectors/proc/files.h"

/* A JVM has hundreds of threads, and starts those that matter early. */
enum { MAX_THREADS_READ = 64 };

/* Parts of functions' names, which vary with the kernel's version and with what its compiler
 * inlined. The first that matches counts. */
static const struct {
    const char *part;
    Channel channel;
} FUNCTIONS[] = {
    {"do_wait", IN_CHILD},
    {"nanosleep", IN_TIMER},
    {"lock_inode_wait", IN_LOCK},
    {"setlk", IN_LOCK},
    {"lock_file_wait", IN_LOCK},
    {"sys_flock", IN_LOCK},
    {"pipe_write", IN_PIPE_WRITE},
    {"pipe_wait_writable", IN_PIPE_WRITE},
    {"pipe_read", IN_PIPE_READ},
    {"pipe_wait", IN_PIPE_READ},
    {"wait_for_partner", IN_PIPE_OPEN},
    {"fifo_open", IN_PIPE_OPEN},
    {"ep_poll", IN_EPOLL},
    {"epoll", IN_EPOLL},
    {"do_poll", IN_POLL},
    {"sys_poll", IN_POLL},
    {"poll_schedule", IN_POLL},
    {"_select", IN_POLL},
    {"unix_", IN_SOCKET},
    {"inet_", IN_SOCKET},
    {"sk_wait", IN_SOCKET},
    {"sk_stream_wait", IN_SOCKET},
    {"sock_alloc_send", IN_SOCKET},
    {"wait_for_more_packets", IN_SOCKET},
    {"wait_woken", IN_SOCKET}, /* TCP, but also a terminal */
};

static unsigned read_thread(const char *thread)
{
    char function[128];
    kernel_read(thread, "wchan", function, sizeof function);
    for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++) {
        if (strstr(function, FUNCTIONS[i].part) != nullptr)
            return FUNCTIONS[i].channel;
    }
    return 0;
}

unsigned channels_read(pid_t pid)
{
    ProcPath tasks = proc_file(process_directory(pid).path, "task");
    g_autoptr(GArray) tids = proc_list(tasks.path);
    unsigned channels = 0;
    for (guint i = 0; i < MIN(tids->len, MAX_THREADS_READ); i++)
        channels |= read_thread(proc_numbered(tasks.path, g_array_index(tids, int64_t, i)).path);
    return channels;
}
