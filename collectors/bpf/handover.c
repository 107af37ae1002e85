#include "collectors/bpf/handover.h"

#include <string.h>
#include <sys/socket.h>

enum { FDS_SIZE = PROGRAM_FD_COUNT * sizeof(int) };

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(FDS_SIZE)];
} Rights;

bool handover_send(int socket, const Programs *programs)
{
    Rights rights = {.space = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)programs, sizeof *programs},
                             .msg_iovlen = 1};
    if (programs->error_number == 0) {
        rights.header.cmsg_len = CMSG_LEN(FDS_SIZE);
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&rights.header), programs->fds, FDS_SIZE);
        message.msg_control = &rights;
        message.msg_controllen = sizeof rights;
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL) == sizeof *programs;
}

bool handover_receive(int socket, Programs *programs)
{
    Rights rights = {.space = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){programs, sizeof *programs},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = sizeof rights};
    if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) != sizeof *programs)
        return false;
    programs->failed_step[sizeof programs->failed_step - 1] = '\0';
    memcpy(programs->fds, CMSG_DATA(&rights.header), FDS_SIZE);
    return programs->error_number != 0 || rights.header.cmsg_len == CMSG_LEN(FDS_SIZE);
}
