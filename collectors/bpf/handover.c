#include "collectors/bpf/handover.h"

#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

enum { FDS_SIZE = MAX_PROGRAM_FDS * sizeof(int) };

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(FDS_SIZE)];
} Rights;

bool handover_send(int socket, const Programs *programs)
{
    Rights rights = {.space = {}};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)programs, sizeof *programs},
                             .msg_iovlen = 1};
    if (programs->error_number == 0) {
        size_t fds_size = programs_fd_count(programs) * sizeof(int);
        rights.header.cmsg_len = CMSG_LEN(fds_size);
        rights.header.cmsg_level = SOL_SOCKET;
        rights.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&rights.header), programs->fds, fds_size);
        message.msg_control = &rights;
        message.msg_controllen = CMSG_SPACE(fds_size);
    }
    return sendmsg(socket, &message, MSG_NOSIGNAL) == sizeof *programs;
}

const char *handover_receive(int socket, Programs *programs)
{
    Rights rights = {.space = {}};
    struct msghdr message = {.msg_iov = &(struct iovec){programs, sizeof *programs},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = sizeof rights};
    ssize_t size = recvmsg(socket, &message, MSG_CMSG_CLOEXEC | MSG_TRUNC);
    if (size <= 0)
        return "gave no answer";
    size_t fds_size = MAX(rights.header.cmsg_len, CMSG_LEN(0)) - CMSG_LEN(0);
    memset(programs->fds, -1, FDS_SIZE);
    memcpy(programs->fds, CMSG_DATA(&rights.header), MIN(fds_size, FDS_SIZE));
    programs->failed_step[sizeof programs->failed_step - 1] = '\0';
    bool same_version = size == sizeof *programs && programs->checksum == programs_checksum();
    if (same_version &&
        (programs->error_number != 0 || fds_size == programs_fd_count(programs) * sizeof(int)))
        return nullptr;
    programs_detach(programs);
    return same_version ? "gave no answer" : "is from another version of buildstat";
}
