/* long_transfer CALL ignore|handle: makes one long call, while its peer sends SIGUSR1 before each
 * small step. Prints whether the call was whole, and whether its count and its data were true. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 1 << 20, STEP_BYTES = 50000, RANDOM_BYTES = 32 << 20, PAUSE_US = 1000 };
static char sent[BYTES], received[RANDOM_BYTES];

static void notice(int)
{
}

static void disturb(pid_t caller)
{
    usleep(PAUSE_US);
    kill(caller, SIGUSR1);
    usleep(PAUSE_US);
}

/* Returns how many bytes it has read, or -1 if they were wrong. */
static ssize_t be_peer(const char *call, int socket, pid_t caller)
{
    ssize_t count = 0;
    for (ssize_t length = 1; length > 0; count += length > 0 ? length : 0) {
        disturb(caller);
        size_t step = BYTES - count < STEP_BYTES ? BYTES - count : STEP_BYTES;
        if (strcmp(call, "recv") == 0)
            length = send(socket, sent + count, step, MSG_NOSIGNAL);
        else if (strstr(call, "random") != nullptr)
            length = recv(socket, received, 1, MSG_DONTWAIT) < 0;
        else
            length = read(socket, received + count, STEP_BYTES);
    }
    return count <= BYTES && memcmp(sent, received, count) == 0 ? count : -1;
}

static ssize_t transfer(const char *call, int socket)
{
    struct iovec parts[] = {
        {sent, 10}, {sent + 10, BYTES / 2}, {sent, 0}, {sent + 10 + BYTES / 2, BYTES / 2 - 10}};
    if (strcmp(call, "writev") == 0)
        return writev(socket, parts, 4);
    if (strcmp(call, "sendmsg") == 0)
        return sendmsg(socket, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 4}, 0);
    if (strcmp(call, "recv") == 0)
        return recv(socket, received, BYTES, MSG_WAITALL);
    if (strcmp(call, "getrandom") == 0)
        return getrandom(received, RANDOM_BYTES, 0);
    if (strcmp(call, "urandom") == 0)
        return read(open("/dev/urandom", O_RDONLY), received, RANDOM_BYTES);
    return write(socket, sent, BYTES);
}

int main(int argc, char **argv)
{
    int data[2], answer[2];
    if (argc != 3 || socketpair(AF_UNIX, SOCK_STREAM, 0, data) != 0 || pipe(answer) != 0)
        return 2;
    for (int i = 0; i < BYTES; i++)
        sent[i] = (char)(i % 251);
    signal(SIGUSR1, *argv[2] == 'i' ? SIG_IGN : notice);
    pid_t caller = getpid();
    ssize_t peers_count = 0;
    if (fork() == 0) {
        close(data[1]);
        peers_count = be_peer(argv[1], data[0], caller);
        return write(answer[1], &peers_count, sizeof peers_count) < 0;
    }
    ssize_t count = transfer(argv[1], data[1]);
    close(data[1]);
    if (count < 0 || read(answer[0], &peers_count, sizeof peers_count) < 0)
        return 2;
    bool is_random = strstr(argv[1], "random") != nullptr, is_true = count == peers_count;
    if (is_random)
        is_true = memmem(received, count, (char[16]){}, 16) == nullptr;
    else if (strcmp(argv[1], "recv") == 0)
        is_true = memcmp(sent, received, count) == 0;
    printf("%s %s\n", count == (is_random ? RANDOM_BYTES : BYTES) ? "whole" : "short",
           is_true ? "true" : "false");
    return 0;
}
