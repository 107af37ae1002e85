/* Waits in known ways, all at once. For each case it prints "NAME WAITER_PID PEER_PID".
 *
 *   sleepers cases MS       both ends of each wait are its own processes
 *   sleepers serve PATH     a server, on that Unix socket and on a TCP port, which it prints
 *   sleepers ask ADDRESS MS has the server at a path or a port take that long to answer */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static int duration_ms;

static int must(long result)
{
    if (result < 0) {
        perror("sleepers");
        exit(1);
    }
    return (int)result;
}

static void in_read(int fd)
{
    must(read(fd, &(char){}, 1));
}

static void in_poll(int fd)
{
    must(poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1));
}

static void in_select(int fd)
{
    fd_set set = {};
    FD_SET(fd, &set);
    must(select(fd + 1, &set, nullptr, nullptr, nullptr));
}

static void in_epoll(int fd)
{
    int epoll = must(epoll_create1(0));
    struct epoll_event event = {.events = EPOLLIN};
    must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event));
    must(epoll_wait(epoll, &event, 1, -1));
}

static void *read_in_thread(void *fd)
{
    in_read(*(int *)fd);
    return nullptr;
}

static void in_thread(int fd)
{
    pthread_t thread;
    pthread_create(&thread, nullptr, read_in_thread, &fd);
    pthread_join(thread, nullptr);
}

static int listen_on_any_port(struct sockaddr_in *address)
{
    *address = (struct sockaddr_in){AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = must(socket(AF_INET, SOCK_STREAM, 0));
    must(bind(fd, address, sizeof *address));
    must(listen(fd, 16));
    must(getsockname(fd, address, &(socklen_t){sizeof *address}));
    return fd;
}

static void make_pipe(int ends[2])
{
    must(pipe(ends));
}

static void make_unix(int ends[2])
{
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
}

static void make_tcp(int ends[2])
{
    struct sockaddr_in address;
    int listener = listen_on_any_port(&address);
    ends[0] = must(socket(AF_INET, SOCK_STREAM, 0));
    must(connect(ends[0], &address, sizeof address));
    ends[1] = must(accept(listener, nullptr, nullptr));
    close(listener);
}

static void start_reader(const char *name, void (*make)(int[2]), void (*wait_for)(int))
{
    int ends[2];
    make(ends);
    pid_t peer = must(fork());
    if (peer == 0) {
        close(ends[0]);
        usleep(duration_ms * 1000);
        _exit(0);
    }
    close(ends[1]);
    pid_t waiter = must(fork());
    if (waiter == 0) {
        wait_for(ends[0]);
        _exit(0);
    }
    close(ends[0]);
    dprintf(STDOUT_FILENO, "%s %d %d\n", name, waiter, peer);
}

/* With 0 for `command`, by flock. */
static void take_lock(const char *path, int command)
{
    int fd = must(open(path, O_RDWR | O_CREAT, 0600));
    must(command == 0 ? flock(fd, LOCK_EX)
                      : fcntl(fd, command, &(struct flock){.l_type = F_WRLCK}));
}

static void start_lockers(const char *name, int command)
{
    int taken[2];
    make_pipe(taken);
    pid_t holder = must(fork());
    if (holder == 0) {
        take_lock(name, command);
        close(taken[1]);
        usleep(duration_ms * 1000);
        _exit(0);
    }
    close(taken[1]);
    in_read(taken[0]);
    close(taken[0]);
    pid_t waiter = must(fork());
    if (waiter == 0) {
        take_lock(name, command);
        _exit(0);
    }
    dprintf(STDOUT_FILENO, "%s %d %d\n", name, waiter, holder);
}

static void run_cases(void)
{
    start_lockers("lock-flock", 0);
    start_lockers("lock-posix", F_SETLKW);
    start_lockers("lock-ofd", F_OFD_SETLKW);
    start_reader("pipe-read", make_pipe, in_read);
    start_reader("pipe-select", make_pipe, in_select);
    start_reader("socket-unix", make_unix, in_read);
    start_reader("socket-tcp", make_tcp, in_read);
    start_reader("socket-poll", make_unix, in_poll);
    start_reader("socket-epoll", make_tcp, in_epoll);
    start_reader("socket-thread", make_unix, in_thread);
    while (wait(nullptr) > 0)
        continue;
}

static struct sockaddr_un unix_address(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    return address;
}

static void *answer(void *connection)
{
    int fd = (int)(intptr_t)connection, delay_ms = 0;
    must(read(fd, &delay_ms, sizeof delay_ms));
    usleep(delay_ms * 1000);
    close(fd);
    return nullptr;
}

static void serve(const char *path)
{
    struct sockaddr_un local = unix_address(path);
    struct sockaddr_in tcp;
    struct pollfd listeners[] = {{must(socket(AF_UNIX, SOCK_STREAM, 0)), POLLIN, 0},
                                 {listen_on_any_port(&tcp), POLLIN, 0}};
    must(bind(listeners[0].fd, &local, sizeof local));
    must(listen(listeners[0].fd, 16));
    dprintf(STDOUT_FILENO, "%d\n", ntohs(tcp.sin_port));
    for (pthread_t thread; poll(listeners, 2, -1) > 0; pthread_detach(thread)) {
        intptr_t fd = must(accept(listeners[listeners[0].revents == 0].fd, nullptr, nullptr));
        pthread_create(&thread, nullptr, answer, (void *)fd);
    }
}

static void ask(const char *address)
{
    struct sockaddr_un local = unix_address(address);
    struct sockaddr_in tcp = {AF_INET, htons(strtol(address, nullptr, 10)),
                              .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = must(socket(tcp.sin_port != 0 ? AF_INET : AF_UNIX, SOCK_STREAM, 0));
    must(tcp.sin_port != 0 ? connect(fd, &tcp, sizeof tcp) : connect(fd, &local, sizeof local));
    must(write(fd, &duration_ms, sizeof duration_ms));
    in_read(fd);
}

int main(int argc, char **argv)
{
    duration_ms = (int)strtol(argv[argc - 1], nullptr, 10);
    if (argc == 3 && strcmp(argv[1], "cases") == 0)
        run_cases();
    else if (argc == 3 && strcmp(argv[1], "serve") == 0)
        serve(argv[2]);
    else if (argc == 4 && strcmp(argv[1], "ask") == 0)
        ask(argv[2]);
    else
        return 2;
    return 0;
}
