#include "collectors/waits/sockets.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "collectors/allowance.h"

/* A busy server has more connections, and more open files, than are worth going through. */
enum { MAX_CONNECTIONS = 1 << 15 };
constexpr int64_t LONGEST_SEARCH_NS = 20 * NS_PER_MS;

/* The fixed part of an answer, and the first attributes. */
typedef union {
    struct inet_diag_msg inet;
    struct {
        struct unix_diag_msg socket;
        struct rtattr attribute;
        uint32_t peer_inode;
    } local;
} Answer;

/* A new array of Answer. The kernel writes them as they are read, so this never waits. */
static GArray *ask_kernel(void *request, size_t size, uint16_t flags)
{
    GArray *answers = g_array_new(false, false, sizeof(Answer));
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
    if (fd < 0)
        return answers;
    struct nlmsghdr header = {NLMSG_LENGTH(size), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | flags, 0, 0};
    struct iovec parts[] = {{&header, sizeof header}, {request, size}};
    alignas(struct nlmsghdr) char buffer[8192];
    ssize_t left = sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0);
    while (answers->len < MAX_CONNECTIONS && (left = recv(fd, buffer, sizeof buffer, 0)) > 0) {
        for (auto at = (struct nlmsghdr *)buffer; NLMSG_OK(at, left); at = NLMSG_NEXT(at, left)) {
            Answer answer = {};
            memcpy(&answer, NLMSG_DATA(at), MIN(NLMSG_PAYLOAD(at, 0), sizeof answer));
            if (at->nlmsg_type == SOCK_DIAG_BY_FAMILY)
                g_array_append_val(answers, answer);
        }
    }
    close(fd);
    return answers;
}

static SocketEnd local_end(uint32_t inode)
{
    return (SocketEnd){inode != 0 ? END_LOCAL : END_PENDING, inode};
}

static GArray *ask_about_unix(uint64_t inode, uint32_t attribute)
{
    struct unix_diag_req request = {.sdiag_family = AF_UNIX,
                                    .udiag_ino = (uint32_t)inode,
                                    .udiag_show = attribute,
                                    .udiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}};
    return ask_kernel(&request, sizeof request, 0);
}

static SocketEnd find_unix_end(uint64_t inode)
{
    g_autoptr(GArray) answers = ask_about_unix(inode, UDIAG_SHOW_PEER);
    const Answer *answer = (const Answer *)answers->data;
    if (answers->len > 0 && answer->local.socket.udiag_state == TCP_LISTEN)
        return (SocketEnd){.place = END_ANY};
    /* A datagram socket, such as the system log's, is not waited on. */
    if (answers->len == 0 || answer->local.attribute.rta_type != UNIX_DIAG_PEER ||
        answer->local.socket.udiag_type == SOCK_DGRAM)
        return (SocketEnd){};
    return local_end(answer->local.peer_inode);
}

/* The other end is on this host if the host has the same connection in reverse. */
static SocketEnd find_reverse(const struct inet_diag_msg *own)
{
    struct inet_diag_req_v2 request = {
        .sdiag_family = own->idiag_family,
        .sdiag_protocol = IPPROTO_TCP,
        .id = {.idiag_sport = own->id.idiag_dport,
               .idiag_dport = own->id.idiag_sport,
               .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}};
    memcpy(request.id.idiag_src, own->id.idiag_dst, sizeof request.id.idiag_src);
    memcpy(request.id.idiag_dst, own->id.idiag_src, sizeof request.id.idiag_dst);
    g_autoptr(GArray) answers = ask_kernel(&request, sizeof request, 0);
    const Answer *answer = (const Answer *)answers->data;
    /* Without such a connection, the kernel answers with whatever listens on that port. */
    if (answers->len == 0 || answer->inet.idiag_state == TCP_LISTEN)
        return (SocketEnd){.place = END_REMOTE};
    return local_end(answer->inet.idiag_inode);
}

/* A TCP socket cannot be asked for by its inode. */
static SocketEnd find_tcp_end(Sockets *sockets, bool is_ipv6, uint64_t inode)
{
    struct inet_diag_req_v2 request = {.sdiag_family = is_ipv6 ? AF_INET6 : AF_INET,
                                       .sdiag_protocol = IPPROTO_TCP,
                                       .idiag_states = 1 << TCP_ESTABLISHED | 1 << TCP_SYN_SENT |
                                                       1 << TCP_FIN_WAIT2 | 1 << TCP_CLOSE_WAIT |
                                                       1 << TCP_LISTEN};
    GArray **connections = &sockets->connections[is_ipv6];
    *connections = *connections ?: ask_kernel(&request, sizeof request, NLM_F_DUMP);
    for (guint i = 0; i < (*connections)->len; i++) {
        const struct inet_diag_msg *each = &g_array_index(*connections, Answer, i).inet;
        if (each->idiag_inode != inode)
            continue;
        if (each->idiag_state == TCP_LISTEN)
            return (SocketEnd){.place = END_ANY};
        SocketEnd end = find_reverse(each);
        bool is_closed = each->idiag_state == TCP_CLOSE_WAIT && end.place != END_LOCAL;
        return is_closed ? (SocketEnd){.place = END_CLOSED} : end;
    }
    return (SocketEnd){};
}

SocketEnd sockets_find_end(Sockets *sockets, const char *path, uint64_t inode)
{
    char protocol[32] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    if (g_str_has_prefix(protocol, "TCP"))
        return find_tcp_end(sockets, g_str_has_suffix(protocol, "v6"), inode);
    return g_str_has_prefix(protocol, "UNIX") ? find_unix_end(inode) : (SocketEnd){};
}

void sockets_forget(Sockets *sockets)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sockets->connections); i++)
        g_clear_pointer(&sockets->connections[i], g_array_unref);
}

bool sockets_was_accepted(const Sockets *sockets, const OpenSocket *socket)
{
    for (size_t family = 0; family < G_N_ELEMENTS(sockets->connections); family++) {
        const GArray *all = sockets->connections[family];
        const Answer *own = nullptr;
        for (guint i = 0; all != nullptr && i < all->len; i++) {
            if (g_array_index(all, Answer, i).inet.idiag_inode == socket->inode)
                own = &g_array_index(all, Answer, i);
        }
        for (guint i = 0; own != nullptr && i < all->len; i++) {
            const struct inet_diag_msg *each = &g_array_index(all, Answer, i).inet;
            if (each->idiag_state == TCP_LISTEN && each->id.idiag_sport == own->inet.id.idiag_sport)
                return true;
        }
        if (own != nullptr)
            return false;
    }
    /* A Unix socket has its listener's name, and one that connects has none. */
    g_autoptr(GArray) answers = ask_about_unix(socket->inode, UDIAG_SHOW_NAME);
    const Answer *answer = (const Answer *)answers->data;
    return answers->len > 0 && answer->local.attribute.rta_len > 0 &&
           answer->local.attribute.rta_type == UNIX_DIAG_NAME;
}

void sockets_list_open(pid_t pid, GArray *open)
{
    ProcPath folder = proc_file(process_directory(pid).path, "fd");
    g_autoptr(GArray) fds = proc_list(folder.path);
    for (guint i = 0; i < fds->len; i++) {
        OpenSocket socket = {.fd = (int)g_array_index(fds, int64_t, i)};
        socket.path = proc_numbered(folder.path, socket.fd);
        char target[32] = "";
        if (readlink(socket.path.path, target, sizeof target - 1) <= 0 ||
            !g_str_has_prefix(target, "socket:["))
            continue;
        socket.inode = g_ascii_strtoull(target + strlen("socket:["), nullptr, 10);
        g_array_append_val(open, socket);
    }
}

static bool has_link(int64_t proc_pid, const char *link, int64_t deadline_ns)
{
    ProcPath folder = proc_file(proc_numbered("/proc", proc_pid).path, "fd");
    g_autoptr(GDir) entries = g_dir_open(folder.path, 0, nullptr);
    for (const char *fd; entries != nullptr && (fd = g_dir_read_name(entries)) != nullptr &&
                         allowance_clock_ns() < deadline_ns;) {
        char target[32] = "";
        if (readlink(proc_file(folder.path, fd).path, target, sizeof target - 1) > 0 &&
            strcmp(target, link) == 0)
            return true;
    }
    return false;
}

ProcStat sockets_find_owner(Sockets *sockets, uint64_t inode)
{
    char link[32];
    g_snprintf(link, sizeof link, "socket:[%" G_GUINT64_FORMAT "]", inode);
    int64_t deadline_ns = allowance_clock_ns() + LONGEST_SEARCH_NS;
    bool found = has_link(sockets->last_owner, link, deadline_ns);
    g_autoptr(GArray) pids = found ? nullptr : proc_list("/proc");
    /* A build's daemon is younger than most of the host's. */
    for (guint i = found ? 0 : pids->len;
         !found && i-- > 0 && allowance_clock_ns() < deadline_ns;) {
        found = has_link(g_array_index(pids, int64_t, i), link, deadline_ns);
        if (found)
            sockets->last_owner = g_array_index(pids, int64_t, i);
    }
    return found ? proc_read_stat(proc_numbered("/proc", sockets->last_owner).path) : (ProcStat){};
}
